"""Checks on which session a pane has."""

import subprocess
import time
import uuid
from contextlib import closing

from roost import shapes
from roost.errors import NotFound
from roost.stores import open_store
from roost.verify import replay
from roost.verify.model import say
from roost.verify.model.protocols import total
from roost.verify.trial import FILLER, RECENT, Breach, Trial, expect, needs, subsets, usage_of


def bind(trial: Trial) -> None:
    """The pane is bound to the session that holds its prompt."""
    store = needs(trial.vendor.store, "It has no store.")
    prompt = trial.client.send(trial.pane, say(trial.word("first")))["text"]
    trial.heard(prompt)
    session = trial.until("a session", lambda: trial.client.pane(trial.pane)["session"])
    trial.until("a turn to end", lambda: any(turn["outcome"] for turn in trial.client.turns(trial.pane)))
    stored = replay.read_session(store, trial.store, session).turns.values()
    expect("How often the session holds the prompt", sum(prompt in turn.prompt for turn in stored), 1)


def compact(trial: Trial) -> None:
    """Compaction counts no turn and no token twice."""
    command = needs(trial.rehearsal.compact, "It has no such command.")
    for reply in (None, FILLER):  # enough to be worth compacting
        trial.converse(trial.pane, reply)
    turns, before, since = trial.client.turns(trial.pane), trial.client.pane(trial.pane), len(trial.model.calls)
    trial.command(trial.pane, command)
    trial.until("the call for a summary", lambda: trial.served(since))
    last = trial.converse(trial.pane)
    now = [(turn["prompt"], turn["reply"]) for turn in trial.client.turns(trial.pane)]
    expect("The list of turns", now, [(turn["prompt"], turn["reply"]) for turn in [*turns, last]])
    trial.expect_tokens(last)
    # A CLI stores some of its side calls, and not others.
    grown = trial.client.pane(trial.pane)["usage"]["input"] - before["usage"]["input"]
    calls = trial.served(since) + trial.served(aside=True)[-RECENT:]
    sums = {total(some).input for some in subsets(calls) if some}
    if grown not in sums and not trial.vendor.estimates:
        raise Breach(f"The pane's input grew by {grown}, which is no sum of {[call.input for call in calls]}.")


def resume(trial: Trial) -> None:
    """A stopped pane goes on with its session, and counts nothing again."""
    needs(trial.vendor.resume, "It cannot resume.")
    session = trial.converse(trial.pane)["session"]
    turns = _stop_and_resume(trial, trial.pane)
    trial.see(trial.pane, "resumed", "ready")
    last = trial.converse(trial.pane)
    expect("The session", last["session"], session)
    expect("The list of earlier turns", trial.client.turns(trial.pane)[:-1], turns)
    trial.expect_tokens(last)


def new_session(trial: Trial) -> None:
    """The pane follows `/new` or `/clear`, and resumes the newer session."""
    command = needs(trial.rehearsal.fresh, "It has no such command.")
    old = trial.converse(trial.pane)["session"]
    trial.command(trial.pane, command)
    new = trial.converse(trial.pane)["session"]
    expect("Whether the session changed", new != old, True)
    if trial.vendor.resume:
        _stop_and_resume(trial, trial.pane)
        expect("The resumed session", trial.converse(trial.pane)["session"], new)


def unknown_id(trial: Trial) -> None:
    """Resuming a session that does not exist is refused, and starts nothing."""
    needs(trial.vendor.resume, "It cannot resume.")
    before = len(trial.client.panes())
    try:
        trial.start(session=str(uuid.uuid4()))
    except NotFound:
        return expect("The number of panes", len(trial.client.panes()), before)
    raise Breach("A pane was started.")


def neighbours(trial: Trial) -> None:
    """Two panes started at once in one folder, with one prompt, each get their own session."""
    trial.remove_panes()
    prompt = say(reply := trial.word("twin"))
    panes = [trial.start(prompt=prompt) for _ in range(2)]
    lasts = [trial.converse(pane) for pane in panes]
    expect("The number of sessions", len({turn["session"] for turn in lasts}), 2)
    for pane, last in zip(panes, lasts, strict=True):
        expect("The replies", [turn["reply"] for turn in trial.client.turns(pane)], [reply, last["reply"]])
    trial.remove_panes()


def by_hand(trial: Trial) -> None:
    """A first prompt that a person types binds the pane; `--model` holds, and outlasts a resume."""
    trial.remove_panes()
    pane = trial.start(model=trial.rehearsal.model)
    trial.reach(pane, "idle")
    trial.client.keys(pane, [prompt := say(reply := trial.word("typed"))])
    trial.until("the text to show", lambda: reply in trial.client.screen(pane)["text"])
    time.sleep(0.5)  # as a person would: some CLIs take a quick Enter for part of a paste
    trial.client.keys(pane, ["Enter"])
    trial.until("its turn", lambda: [turn for turn in trial.client.turns(pane) if turn["reply"] == reply])
    if model := trial.rehearsal.model:
        _stop_and_resume(trial, pane)
        for call in trial.calls(prompt) + trial.calls(trial.converse(pane)["prompt"].strip()):
            expect(f"Whether {call.model} is the model {model}", model.endswith(call.model), True)
    trial.remove_panes()


def given_task(trial: Trial) -> None:
    """A task among the CLI's own arguments is a turn, and is not sent again on a resume."""
    grammar = trial.vendor.task
    needs(grammar.positional or grammar.flags, "Its arguments cannot give it a first prompt and leave it running.")
    trial.remove_panes()
    task = say(reply := trial.word("given"))
    pane = trial.start(args=[*trial.args, *grammar.flags[:1], task])
    trial.until("its turn", lambda: [turn for turn in trial.client.turns(pane) if turn["reply"] == reply])
    first, *_ = _stop_and_resume(trial, pane)
    last = trial.converse(pane)
    expect("The replies", [turn["reply"] for turn in trial.client.turns(pane)], [reply, last["reply"]])
    expect("The session", last["session"], first["session"])
    trial.remove_panes()


def headless(trial: Trial) -> None:
    """The store of a run without a terminal gives its prompt, reply, outcome and tokens."""
    store = needs(trial.vendor.store, "It has no store.")
    for directive, outcome in (("", "completed"), ("[[run:ls]] ", "completed"), ("[[fail:401]] ", "failed")):
        prompt = directive + say(reply := trial.word("headless"))
        argv = [trial.vendor.program.name, *trial.rehearsal.headless, prompt]
        stage = trial.stage
        subprocess.run(argv, env=stage.env, cwd=stage.project, input=b"", capture_output=True, timeout=trial.patience)
        with closing(open_store(store, trial.store)) as reader:
            sessions = {found.id: replay.read_session(store, trial.store, found.id) for found in reader.sessions()}
        turns = [
            (id, turn) for id, stored in sessions.items() for turn in stored.turns.values() if turn.prompt == prompt
        ]
        wanted = (outcome, reply if outcome == "completed" else None)
        expect("The stored turns", [(turn.outcome, turn.reply) for _, turn in turns], [wanted])
        session = turns[0][0]
        expect("The usage", usage_of([sessions[session].tokens]), usage_of(trial.calls(prompt)))
        trial.keep(session, prompt, *wanted)


def _stop_and_resume(trial: Trial, pane: str) -> list[shapes.Turn]:
    """Returns its turns as they stood in between."""
    expect("The stopped pane's state", trial.client.stop(pane)["state"], "exited")
    turns = trial.client.turns(pane)
    trial.client.resume(pane)
    trial.reach(pane, "idle")
    return turns
