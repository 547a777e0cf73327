"""Checks on work that a turn starts and does not wait for."""

import json
import time
from functools import partial
from string import Template

from roost import shapes
from roost.records.conversation import UNPROMPTED
from roost.verify import replay
from roost.verify.model import say
from roost.verify.model.protocols import Tokens
from roost.verify.trial import WATCH, Trial, expect, needs, usage_of

THINKS = 5  # seconds for which the subagent is at work
ENDLESS = 3600  # the same, for one that must be stopped
BRIEF = "Look into it. " * 10  # a CLI may quote the start of a task in later prompts, and the model would obey that


def subagent(trial: Trial) -> None:
    """A turn lasts until its subagent is done. It is one turn, with the last reply and the tokens of both."""
    needs(trial.rehearsal.subagent, "It has no subagents.")
    pane, found = trial.pane, trial.word("found")
    turns, calls = len(trial.client.turns(pane)), len(trial.model.calls)
    prompt = trial.client.send(pane, _delegating(trial, f"[[think:{THINKS}]] {say(found)}"))
    trial.approving("the subagent to be counted", lambda now: now["subagents"] == 1)
    trial.approving("the turn to end", lambda now: now["state"] == "idle")
    ended = trial.ending(prompt)
    # Any other side call, as for a title, is offered one tool at most.
    made = [each for each in trial.served(calls) if len(each.offered) > 1]
    own = [each for each in made if say(found) not in each.prompt]
    expect("Whether the subagent had answered", len(own) < len(made), True)
    expect("The reply", ended["reply"], own[-1].reply)
    trial.expect_usage("The turn's usage", ended["usage"], made)
    expect("The subagents at work", trial.reach(pane, "idle")["subagents"], 0)
    trial.converse(pane)
    expect("The number of new turns", len(trial.client.turns(pane)) - turns, 2)
    _expect_stored_alike(trial, ended["session"], 2)


def subagent_stopped(trial: Trial) -> None:
    """An interrupt stops a subagent, and so does a spent budget. The session goes on."""
    needs(trial.rehearsal.subagent, "It has no subagents.")
    pane, client = trial.pane, trial.client
    session = trial.converse(pane)["session"]
    for stop in (partial(client.interrupt, pane), partial(client.set_budget, pane, {"tokens": 1})):
        task = f"[[think:{ENDLESS}]] {say(trial.word('endless'))}"
        prompt = client.send(pane, _delegating(trial, task))
        trial.approving("the subagent to call the model", partial(_is_calling, trial, task))
        stop()
        trial.until("the subagent to hang up", partial(_has_hung_up, trial, task))
        trial.ending(prompt, "interrupted")
        client.set_budget(pane, None)
        expect("The session", trial.converse(pane)["session"], session)
        expect("Whether the subagent is still stopped", _has_hung_up(trial, task), True)


def _delegating(trial: Trial, task: str) -> str:
    hidden = json.dumps(f"{BRIEF} {task}")[1:-1].replace("[", r"\u005b").replace("]", r"\u005d")
    return f"{Template(trial.rehearsal.subagent or '').substitute(TASK=hidden)} {say(trial.word('started'))}"


def _open_calls(trial: Trial, task: str) -> int:
    ended = sum(task in call.prompt for call in list(trial.model.calls))
    return sum(task in prompt for prompt in list(trial.model.prompts)) - ended


def _is_calling(trial: Trial, task: str, pane: shapes.Pane) -> bool:
    return pane["subagents"] == 1 and _open_calls(trial, task) > 0


def _has_hung_up(trial: Trial, task: str) -> bool:
    return _open_calls(trial, task) == 0


def background_command(trial: Trial) -> None:
    """A command left running holds up neither its turn nor the next prompt, and what its end sets off is a turn."""
    call = Template(needs(trial.rehearsal.background, "It cannot leave a command running."))
    pane, script = trial.pane, trial.stage.project / trial.word("serve")
    running, turns, calls = script.with_suffix(".running"), len(trial.client.turns(pane)), len(trial.model.calls)
    script.write_text(f"touch {running}; while [ -e {running} ]; do sleep 0.2; done; rm {script}")
    prompt = trial.client.send(
        pane, f"{call.substitute(COMMAND=f'sh {script.name}')} {say(reply := trial.word('left'))}"
    )
    trial.approving("the command to start", lambda _: running.exists())
    expect("The reply", trial.ending(prompt)["reply"], reply)
    trial.reach(pane, "idle")
    trial.converse(pane)
    running.unlink()
    trial.until("the command to end", lambda: not script.exists())
    if trial.rehearsal.wakes:
        trial.until("a turn of its own", lambda: trial.client.turns(pane)[-1]["prompt"] == UNPROMPTED)
    else:
        time.sleep(WATCH)
    trial.reach(pane, "idle")
    last = trial.converse(pane)
    new = trial.client.turns(pane)[turns:]
    own = [turn for turn in new if turn["prompt"] == UNPROMPTED]
    expect("The number of prompted turns", len(new) - len(own), 3)
    expect("How the turns that it began itself ended", {turn["outcome"] for turn in own} - {"completed"}, set())
    if not trial.vendor.estimates:
        made = [each for each in trial.served(calls) if len(each.offered) > 1]
        trial.expect_usage("The usage of these turns", _sum([turn["usage"] for turn in new]), made)
    _expect_stored_alike(trial, last["session"], len(new))


def _sum(usages: list[shapes.Usage]) -> shapes.Usage:
    return usage_of(Tokens(input=each["input"], cached=each["cached"], output=each["output"]) for each in usages)


def _expect_stored_alike(trial: Trial, session: str, count: int) -> None:
    """An export has no screen and no clock to go by, and must find the same turns."""
    stored = replay.read_session(needs(trial.vendor.store, "It has no store."), trial.store, session).turns.values()
    seen = [turn["reply"] for turn in trial.client.turns(trial.pane)]
    expect("The replies in the store", [turn.reply for turn in stored][-count:], seen[-count:])
