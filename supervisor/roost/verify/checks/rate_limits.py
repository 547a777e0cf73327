"""The checks on a provider's refusals, and on a queue that meets one."""

import time

from roost.vendor import Setup
from roost.verify.model import say
from roost.verify.model.refusals import every
from roost.verify.trial import Breach, Trial, expect, needs

LIMIT = 4  # seconds
RESETS_IN = 7200  # seconds
ROUNDING = 65  # seconds by which a reset time may be off, as some CLIs give only the minute


def rate_limit(trial: Trial) -> None:
    """A prompt that is queued behind a rate limit waits until that lifts, and is then answered once."""
    needs(any(each.kind == "rate_limited" for each in trial.vendor.failures), "Its plugin knows no rate limit.")
    pane, since, replies = trial.pane, len(trial.model.calls), [trial.word("limited"), trial.word("waited")]
    with trial.stage.changed(Setup(files={str(trial.stage.paths.config): f"[limits]\ndelay = {LIMIT}\n"})):
        first = trial.client.send(pane, f"[[think:1]] [[limit:{LIMIT}]] {say(replies[0])}")
        second = trial.client.send(pane, say(replies[1]))
        if (met := trial.client.turn_of(first["id"], timeout=trial.patience)) is None:
            raise Breach("The prompt made no turn.")
        if met["outcome"] != "completed":  # or else the CLI has waited by itself
            expect("The kind of failure", met["error"] and met["error"]["kind"], "rate_limited")
            expect("Whether the account is limited", any(each["limited"] for each in trial.client.limits()), True)
        expect("The reply", trial.ending(second)["reply"], replies[1])
    expect("Whether the model refused", any(call.status == 429 for call in trial.model.calls[since:]), True)
    expect("How often it was answered", [turn["reply"] for turn in trial.client.turns(pane)].count(replies[1]), 1)


def refusals(trial: Trial) -> None:
    """Each real refusal of its providers is a limit, with its time. No dialog stays open, and the model is the same."""
    names = needs(trial.rehearsal.refusals, "Its plugin names no refusal.")
    trial.remove_panes()
    with trial.stage.changed(trial.rehearsal.refused or Setup()):
        before = trial.converse(trial.pane)
        for name in names:
            _refuse(trial, name)
            trial.converse(trial.pane)
        for number, name in enumerate(trial.rehearsal.waits_out, 1):
            _wait_out(trial, name, LIMIT + number)  # the model gives each length of limit only once
        after = trial.converse(trial.pane)
        first, last = (trial.calls(turn["prompt"].strip())[-1].model for turn in (before, after))
        expect("The model", last, first)
        trial.remove_panes()


def _wait_out(trial: Trial, name: str, seconds: int) -> None:
    pane, reply, since = trial.pane, trial.word("waited"), len(trial.model.calls)
    turn = trial.ending(trial.client.send(pane, f"[[limit:{seconds} {name}]] {say(reply)}"))
    expect(f"The reply after {name}", turn["reply"], reply)
    expect("Whether the model refused", any(call.status != 200 for call in trial.model.calls[since:]), True)
    trial.see(pane, f"waited out {name}", "ready")


def _refuse(trial: Trial, name: str) -> None:
    pane, refusal = trial.pane, every(int(time.time()), RESETS_IN)[name]
    prompt = trial.client.send(pane, f"[[fail:{name} {RESETS_IN}]] {say(trial.word('refused'))}")
    if (error := trial.ending(prompt, "failed")["error"]) is None:
        raise Breach(f"The turn that failed with {name} does not say why.")
    expect(f"The kind of {name}, {error['said']!r},", error["kind"], refusal.kind)
    [limit] = trial.until("a limit", lambda: [each for each in trial.client.limits() if each["limited"]])
    if refusal.resets_at and abs((limit["resets_at"] or 0) - refusal.resets_at) > ROUNDING:
        raise Breach(f"The reset of {name}, {error['said']!r}, is at {limit['resets_at']}, not {refusal.resets_at}.")
    trial.see(pane, f"refused with {name}", "ready")
