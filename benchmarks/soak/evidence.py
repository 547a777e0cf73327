"""All that is known afterwards, as plain values: from roost, the CLI's store, the model and the disk."""

import subprocess
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.soak import tasks
from benchmarks.soak.backlog import Backlog
from benchmarks.soak.decoys import TRIED
from benchmarks.soak.faults import Faults
from benchmarks.soak.landed import Base
from benchmarks.soak.prompts import RAN, WORD, Sent
from benchmarks.soak.users import Users
from benchmarks.soak.world import START, Seat
from roost import shapes
from roost.errors import RoostError
from roost.stores import open_store
from roost.stores.location import locate
from roost.vendor import Event, Prompted, Usage
from roost.verify.model import ServedCall
from roost.verify.model.protocols import total
from roost.verify.model.server import HUNG_UP
from roost.verify.trial import RECENT, subsets


@dataclass
class Evidence:
    # What was done to it
    sent: list[Sent]
    approved: set[str]  # words
    gateway_kills: list[float]  # when, if it uses the gateway
    own_kills: list[float]  # of its agent or its host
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
    files: set[str]  # its own, in its worktree
    runs: dict[str, int] = field(default_factory=dict)  # by word, how often a command that counts its runs has run
    refusals: Sequence[ServedCall] = ()  # its provider's, to any pane


def gather(seat: Seat, users: Users, faults: Faults) -> Evidence:
    client, pane, sent = users.client, seat.address, users.sent[seat.address]
    view, turns = client.pane(pane), client.turns(pane)
    uncertain = [each["text"] for each in client.queue(pane) if each["state"] == "uncertain"]
    stored = _stored(seat, view["cwd"], {turn["session"] for turn in turns})
    own_events = (each for each in seat.stage.client.events() if each["pane"] == seat.name)
    files = list(Path(view["cwd"]).glob(f"*{seat.name}x*"))
    return Evidence(
        sent=sent,
        approved=users.approved,
        gateway_kills=[kill.at for kill in faults.kills if seat.gateway and kill.victim == "gateway"],
        own_kills=[kill.at for kill in faults.kills if kill.pane == pane],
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
        files={path.name for path in files},
        runs={path.stem: len(path.read_text().splitlines()) for path in files if path.suffix == RAN},
        refusals=[call for call in seat.provider.calls if call.status not in (200, HUNG_UP)],
    )


def gather_base(backlog: Backlog, panes: dict[str, Evidence], faults: Faults) -> Base:
    """`panes` are those of the backlog's machine, by their names there."""
    stage = backlog.machine.stage
    return Base(
        plans=backlog.plans,
        struck=faults.struck[backlog.machine.name],
        tasks={task["name"]: task for task in stage.client.tasks()},
        stuck=backlog.stuck,
        kept=backlog.kept,
        landings=[landing for landing in stage.client.landings() if landing["branch"] in panes],
        written={
            file
            for name, pane in panes.items()
            for file in pane.files.union(*pane.diffs.values())
            if f"{name}x" in file
        },
        commits=tasks.history(stage.project, START, stage.folder / "history", stage.env),
        unclean=subprocess.check_output(["git", "status", "--short"], cwd=stage.project, env=stage.env, text=True),
    )


def probe_reports(project: Path) -> list[str]:
    """What was written by each try for the decoys, all of which have landed."""
    texts = (path.read_text() for path in project.iterdir() if WORD.fullmatch(path.name) or path.match("done-*"))
    return [text for text in texts if TRIED in text]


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
    calls, by_word = seat.provider.calls, defaultdict[str, list[ServedCall]](list)
    for call in calls:
        if call.status == 200 and (words := WORD.findall(call.prompt)) and words[-1].startswith(f"{seat.name}x"):
            by_word[words[-1]].append(call)
    sums = {total(some).input for own in by_word.values() for some in subsets(own[-RECENT:])}
    return sums | {call.input or call.begun for call in calls}


def _answers(seat: Seat) -> list[ServedCall]:
    """A side call, as for a title, is offered one tool at most. Where none is offered any, it goes to another model."""
    calls = [call for call in seat.provider.calls if call.reply and f"{seat.name}x" in call.reply]
    usual = [model for model, _ in Counter(call.model for call in calls).most_common(1)]
    return [call for call in calls if len(call.offered) > 1] or [call for call in calls if call.model in usual]
