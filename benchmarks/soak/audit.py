"""What must hold afterwards, checked against the scripted model's ledger and a fresh read of each CLI's store."""

from collections import Counter
from collections.abc import Iterator

from benchmarks.soak.load import Load
from roost.catalog import registry
from roost.stores import open_store
from roost.stores.location import locate
from roost.vendor import Prompted, Usage


def fates(load: Load) -> Counter[str]:
    client = load.stage.client
    found: Counter[str] = Counter()
    for pane in load.sent:
        found.update(turn["outcome"] or "running" for turn in client.turns(pane))
        found.update(prompt["state"] for prompt in client.queue(pane))
    return found


def breaches(load: Load) -> Iterator[str]:
    for pane in load.sent:
        yield from (f"{pane}: {breach}" for breach in (*_prompts(load, pane), *_store(load, pane)))
    words = {each.word for sent in load.sent.values() for each in sent}
    ran = {path.name for path in load.stage.project.iterdir()} & words
    yield from (f"{word} ran, but nobody approved it" for word in ran - load.approved)
    if load.approved and not ran:
        yield "no approved command ran"


def _prompts(load: Load, pane: str) -> Iterator[str]:
    client, sent = load.stage.client, load.sent[pane]
    turns = client.turns(pane)
    uncertain = {prompt["id"] for prompt in client.queue(pane) if prompt["state"] == "uncertain"}
    answers = Counter(call.reply.split()[-1] for call in load.stage.model.calls if call.offered and call.reply)
    for prompt in sent:
        own = [turn for turn in turns if turn["prompt"].strip() == prompt.text]
        if len(own) != (prompt.id not in uncertain):
            yield f"{prompt.word} has {len(own)} turns, and is {'' if prompt.id in uncertain else 'not '}uncertain"
        elif own and client.turn_of(prompt.id, timeout=0) != own[0]:
            yield f"{prompt.word} is linked to another turn"
        elif own and own[0]["outcome"] == "completed" and not (own[0]["reply"] or "").endswith(prompt.word):
            yield f"{prompt.word} has the reply {own[0]['reply']!r}"
        elif own and own[0]["outcome"] == "completed" and not answers[prompt.word]:
            yield f"{prompt.word} completed, but the model never answered it"
        if answers[prompt.word] > 1:
            yield f"the model answered {prompt.word} {answers[prompt.word]} times"
    texts = {prompt.text for prompt in sent}
    yield from (f"nobody sent {turn['prompt']!r}" for turn in turns if turn["prompt"].strip() not in texts)
    words = {prompt.word for prompt in sent}
    if (order := [word for word in answers if word in words]) != sorted(order):
        yield f"the model answered out of order: {order}"


def _store(load: Load, pane: str) -> Iterator[str]:
    stage, view = load.stage, load.stage.client.pane(pane)
    store = registry.vendor(view["vendor"]).store
    assert store
    reader = open_store(store, locate(store, stage.env, view["cwd"], stage.paths))
    sessions = {turn["session"] for turn in stage.client.turns(pane)}
    if len(sessions) != 1:
        yield f"its conversation is spread over {len(sessions)} sessions"
    events = [event for session in sessions for batch in reader.batches(session, {}) for event in batch.events]
    prompts = Counter({event.key: event.text for event in events if isinstance(event, Prompted)}.values())
    yield from (f"{text!r} is stored {count} times" for text, count in prompts.items() if count > 1)
    calls = {event.key: event for event in events if isinstance(event, Usage)}.values()
    stored = {name: sum(getattr(call, name) for call in calls) for name in view["usage"]}
    if stored != view["usage"]:
        yield f"its store has {stored}, but roost counted {view['usage']}"
    billed = Counter(call.input for call in stage.model.calls)
    if unbilled := Counter(call.input for call in calls if call.input) - billed:
        yield f"calls with these input tokens are not in the ledger: {list(unbilled)}"
