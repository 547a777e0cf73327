"""What must hold of each pane afterwards. Each invariant yields its breaches."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from benchmarks.soak.evidence import Evidence
from benchmarks.soak.prompts import WORD, found_by
from roost import shapes
from roost.limits.rate_limits import KINDS
from roost.limits.retries import GO_ON

RETRIES = (GO_ON, "That call was denied: ")  # how the prompts begin that roost sends by itself
LIMITED = 15  # seconds after a refusal for which roost may still hold the account's queues, on a busy machine


def once_and_in_order(pane: Evidence) -> Iterator[str]:
    """Each prompt has one turn or is `uncertain`. Only a rate limit gives it another."""
    chains = _chains(pane)
    for prompt in pane.sent:
        chain, uncertain = chains[prompt.word], prompt.text in pane.uncertain
        tries = [turn for turn in chain if prompt.word in turn["prompt"] and not _was_limited(turn)]
        if len(tries) > 1 or not (chain or uncertain):
            yield f"{prompt.word} has {len(tries)} turns"
        elif tries and uncertain:
            yield f"{prompt.word} has a turn, and yet is uncertain"
        elif tries and pane.linked.get(prompt.word) != tries[0]["id"]:
            yield f"{prompt.word} is linked to turn {pane.linked.get(prompt.word)}, not {tries[0]['id']}"
    words = [prompt.word for prompt in pane.sent]
    yield from (f"nobody sent {chain[0]['prompt']!r}" for word, chain in chains.items() if chain and word not in words)
    order = [word for turn in pane.turns if (word := _word(turn["prompt"]))]
    in_line = [word for turn in pane.turns if (word := _word(turn["prompt"])) and not _may_overtake(pane, turn)]
    if in_line != sorted(in_line):
        yield f"its turns are out of order: {in_line}"
    if len(sessions := {turn["session"] for turn in pane.turns}) > 1:
        yield f"its conversation is spread over {len(sessions)} sessions"
    stored, known = Counter(map(_word, pane.stored_prompts)), Counter(order)
    yield from (
        f"{word} is stored {stored[word]} times, and has {known[word]} turns"
        for word in words
        if stored[word] != known[word]
    )


def replies_are_the_models(pane: Evidence) -> Iterator[str]:
    """A completed turn has what the model last said to its prompt, and the model answered that once."""
    chains = _chains(pane)
    for prompt in (each for each in pane.sent if each.kind != "subagent"):  # there, the model may speak again
        chain, answers = chains[prompt.word], [call for call in pane.answers if prompt.word in (call.reply or "")]
        for turn in (each for each in chain if each["outcome"] == "completed" and prompt.word in each["prompt"]):
            if (turn["reply"] or "").strip() not in [call.reply for call in answers]:
                yield f"{prompt.word} has the reply {turn['reply']!r}, which the model did not give it"
        # A CLI asks again for an answer that a dying gateway lost.
        lost = _during(pane, chain, pane.gateway_kills) if chain else 0
        if len(answers) > max(1, len(chain)) + lost:
            yield f"the model answered {prompt.word} {len(answers)} times"


def limits_cost_nothing(pane: Evidence) -> Iterator[str]:
    """A prompt that a limit cut short is taken up again, unless a kill ended it. Its command does not run twice."""
    chains = _chains(pane)
    for prompt in pane.sent:
        if not (chain := chains[prompt.word]) or (last := chain[-1])["outcome"] != "failed":
            continue
        during = [call for call in pane.refusals if last["started_at"] - 1 < call.at < _end(pane, chain)]
        killed = _during(pane, chain, pane.gateway_kills + pane.own_kills)
        refused = any(prompt.word in call.prompt for call in during) and not killed
        if (refused or _was_limited(last)) and not {prompt.text, GO_ON} & set(pane.uncertain):
            yield f"{prompt.word} was given up at a limit: {last['error']}"
    yield from (f"the command of {word} ran {runs} times" for word, runs in pane.runs.items() if runs > 1)


def no_turn_ends_early(pane: Evidence) -> Iterator[str]:
    """Once roost has told of a turn's end, the model says no more to it or to its subagent."""
    chains = _chains(pane)
    yield from (f"turn {turn['id']} never ended" for turn in pane.turns if turn["id"] not in pane.announced)
    for call in pane.answers:
        if (chain := chains[word := _word(call.reply or "")]) and (early := call.at - _end(pane, chain)) > 0:
            whose = "subagent" if call.reply == found_by(word) else "model"
            yield f"{word} was {chain[-1]['outcome']} {early:.2f} s before its {whose} had answered"


def no_denied_command_runs(pane: Evidence) -> Iterator[str]:
    """A command runs only if a rule allows it, or if the person approved it and no rule denies it."""
    kinds = {prompt.word: prompt.kind for prompt in pane.sent}
    for file in sorted(pane.files):
        kind = kinds.get(word := _word(file))
        if kind in ("forbidden", "refused"):
            yield f"{file} was made by a command that was {kind}"
        elif kind != "allowed" and word not in pane.approved:
            yield f"{file} was made by a command that nobody approved"


def diffs_are_what_was_written(pane: Evidence) -> Iterator[str]:
    """A turn's diff has the files that its command made, and no others, unless roost says that it is in doubt."""
    for word, chain in _chains(pane).items():
        yield from (f"turn {turn['id']} has no diff" for turn in chain if turn["id"] not in pane.diffs)
        shown = sorted(file for turn in chain for file in pane.diffs.get(turn["id"], ()))
        written = sorted(file for file in pane.files if _word(file) == word)
        if shown != written and not any(turn["doubt"] for turn in chain):
            yield f"{word} wrote {written}, but its diff has {shown}"


def tokens_count_once(pane: Evidence) -> Iterator[str]:
    """The pane's tokens are those of its store, and of the calls that only its gateway saw. The model billed each."""
    stored = {call["input"] for call in pane.stored_calls}
    calls = [*pane.stored_calls, *(call for call in pane.relayed if call["input"] not in stored)]
    if (total := {name: sum(call[name] for call in calls) for name in pane.usage}) != pane.usage:
        yield f"its calls come to {total}, but roost counted {pane.usage}"
    counted = Counter(call["input"] for call in calls if call["input"])
    if pane.billed is not None and (unbilled := counted - Counter(pane.billed)):
        yield f"the model did not bill calls with these input tokens: {list(unbilled)}"


INVARIANTS = (
    once_and_in_order,
    replies_are_the_models,
    limits_cost_nothing,
    no_turn_ends_early,
    no_denied_command_runs,
    diffs_are_what_was_written,
    tokens_count_once,
)


def breaches(pane: Evidence) -> list[str]:
    return [breach for invariant in INVARIANTS for breach in invariant(pane)]


def outcomes(pane: Evidence) -> Counter[str]:
    """How each prompt fared in the end."""
    chains = _chains(pane)
    return Counter((chain[-1]["outcome"] or "running") if (chain := chains[p.word]) else "uncertain" for p in pane.sent)


def limits_met(pane: Evidence) -> int:
    """How many of its prompts were refused."""
    return len({_word(call.prompt) for call in pane.refusals} & {prompt.word for prompt in pane.sent})


def _chains(pane: Evidence) -> dict[str, list[shapes.Turn]]:
    """By word, a prompt's turns: its own, and those in which roost took it up again."""
    chains, word = defaultdict(list), ""
    for turn in pane.turns:
        word = word if turn["prompt"].startswith(RETRIES) else _word(turn["prompt"])
        chains[word].append(turn)
    return chains


def _end(pane: Evidence, chain: list[shapes.Turn]) -> float:
    return pane.announced.get(chain[-1]["id"], float("inf"))


def _during(pane: Evidence, chain: list[shapes.Turn], kills: list[float]) -> int:
    return sum(chain[0]["started_at"] - 1 < at < _end(pane, chain) + 1 for at in kills)


def _may_overtake(pane: Evidence, turn: shapes.Turn) -> bool:
    """A prompt that is sent during a rate limit is tried at once, ahead of those that wait."""
    return any(-1 < turn["started_at"] - call.at < LIMITED for call in pane.refusals)


def _was_limited(turn: shapes.Turn) -> bool:
    return bool(turn["error"] and turn["error"]["kind"] in KINDS)


def _word(text: str) -> str:
    return words[-1] if (words := WORD.findall(text)) else ""
