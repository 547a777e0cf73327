"""All that is known of one pane afterwards, as plain values: from roost, the CLI's store, the model and the disk."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from benchmarks.soak.faults import Faults
from benchmarks.soak.prompts import WORD, Sent
from benchmarks.soak.users import Users
from benchmarks.soak.world import Seat
from roost import shapes
from roost.errors import RoostError
from roost.stores import open_store
from roost.stores.location import locate
from roost.vendor import Event, Prompted, Usage
from roost.verify.model import ServedCall
from roost.verify.model.protocols import total
from roost.verify.trial import RECENT, subsets


@dataclass
class Evidence:
    # What was done to it
    sent: list[Sent]
    approved: set[str]  # words
    gateway_kills: list[float]  # when, if it uses the gateway
    # What roost says
    turns: list[shapes.Turn]
    linked: dict[str, int]  # by word, the turn that `send --wait` gives
    uncertain: list[str]  # the texts of such prompts
    announced: dict[int, float]  # by turn, when roost told of its end
    diffs: dict[int, set[str]]  # by turn, the files
    usage: shapes.Usage
    relayed: list[shapes.Usage]  # the calls that its gateway counted
    # What others say
    answers: list[ServedCall]  # the model's, to this pane's prompts and their subagents, less side calls
    billed: set[int] | None  # input tokens, in which no two calls are alike; None if the CLI only estimates
    stored_prompts: list[str]
    stored_calls: list[shapes.Usage]
    files: set[str]  # in its worktree
    refusals: Sequence[float] = ()  # when the model answered any pane with a rate limit


def gather(seat: Seat, users: Users, faults: Faults) -> Evidence:
    client, pane, sent = users.client, seat.address, users.sent[seat.address]
    view, turns = client.pane(pane), client.turns(pane)
    uncertain = [each["text"] for each in client.queue(pane) if each["state"] == "uncertain"]
    stored = _stored(seat, view["cwd"], {turn["session"] for turn in turns})
    own_events = (each for each in seat.stage.client.events() if each["pane"] == seat.name)
    return Evidence(
        sent=sent,
        approved=users.approved,
        gateway_kills=[kill.at for kill in faults.kills if seat.gateway and kill.victim == "gateway"],
        turns=turns,
        linked={each.word: turn for each in sent if (turn := _turn_of(users, each))},
        uncertain=uncertain,
        announced={each["data"]["turn"]: each["at"] for each in own_events if each["kind"] == "turn.ended"},
        diffs={turn["id"]: _diff(users, pane, turn) for turn in turns if turn["changes"] is not None},
        usage=view["usage"],
        relayed=[call["usage"] for call in client.calls(pane) if call["usage"]] if seat.gateway else [],
        answers=_answers(seat),
        billed=None if seat.vendor.estimates else _billed(seat),
        stored_prompts=list({each.key: each.text for each in stored if isinstance(each, Prompted)}.values()),
        stored_calls=[
            shapes.Usage(input=call.input or 0, cached=call.cached or 0, output=call.output or 0)
            for call in {each.key: each for each in stored if isinstance(each, Usage)}.values()
        ],
        files={path.name for path in Path(view["cwd"]).glob("[!.]*")},
        refusals=[call.at for call in seat.stage.model.calls if call.status == 429],
    )


def _turn_of(users: Users, prompt: Sent) -> int | None:
    with suppress(RoostError):
        return (turn := users.client.turn_of(prompt.id, timeout=0)) and turn["id"]
    return None


def _diff(users: Users, pane: str, turn: shapes.Turn) -> set[str]:
    if turn["changes"] and turn["changes"]["files"]:
        return {file["path"] for file in users.client.diff(pane, turn["id"], patch=False)["files"]}
    return set()


def _stored(seat: Seat, cwd: str, sessions: set[str]) -> list[Event]:
    store = seat.vendor.store
    assert store
    with closing(open_store(store, locate(store, seat.stage.env, cwd, seat.stage.paths))) as reader:
        return [event for session in sessions for batch in reader.batches(session, {}) for event in batch.events]


def _billed(seat: Seat) -> set[int]:
    """Of each call, and of each prompt's calls together, as grok stores only a turn's sum."""
    calls, by_word = seat.stage.model.calls, defaultdict[str, list[ServedCall]](list)
    for call in calls:
        if call.status == 200 and (words := WORD.findall(call.prompt)) and words[-1].startswith(f"{seat.name}x"):
            by_word[words[-1]].append(call)
    sums = {total(some).input for own in by_word.values() for some in subsets(own[-RECENT:])}
    return sums | {call.input or call.begun for call in calls}


def _answers(seat: Seat) -> list[ServedCall]:
    """A side call, as for a title, is offered one tool at most. Where none is offered any, it goes to another model."""
    calls = [call for call in seat.stage.model.calls if call.reply and f"{seat.name}x" in call.reply]
    usual = [model for model, _ in Counter(call.model for call in calls).most_common(1)]
    return [call for call in calls if len(call.offered) > 1] or [call for call in calls if call.model in usual]
