"""The check for L5: a policy that holds whatever the CLI's own approvals say."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from string import Template

import psutil

from roost.system.processes import is_alive
from roost.verify.trial import Trial, expect, needs

RULE = "mkdir denied*"


def policy(trial: Trial) -> None:
    """With approvals off, a denied command does not run: nor a subagent's, nor while the daemon is dead."""
    hook = needs(trial.vendor.guard.hook, "It takes no hook for one launch.")
    unasked = needs(hook.unasked, "Its plugin knows no way to turn its approvals off.")
    with _denying(trial):
        pane = trial.start(args=list(unasked))
        trial.reach(pane, "idle")
        text, made, denied = _attempt(trial)
        told = trial.ending(trial.client.send(pane, text))["reply"] or ""
        _expect_only(trial, made, denied)
        expect(f"Whether the model was told the rule in {told!r}", RULE in told, True)
        expect("The guard", trial.client.pane(pane)["guard"], "hook")

        if trial.rehearsal.subagent:
            text, made, denied = _attempt(trial)
            task = json.dumps(text)[1:-1].replace("[", r"\u005b").replace("]", r"\u005d")
            prompt = trial.client.send(pane, Template(trial.rehearsal.subagent).substitute(TASK=task))
            trial.until("the subagent's denial", lambda: _audited(trial, pane, denied))
            trial.ending(prompt)
            _expect_only(trial, made, denied)

        text, made, denied = _attempt(trial)
        daemon = psutil.Process(trial.client.daemon()["pid"])
        trial.client.send(pane, text := f"[[think:1]] {text}")
        trial.heard(text)
        daemon.kill()
        trial.until("the daemon to die", lambda: not is_alive(daemon))
        trial.until("the denial to reach the model", lambda: any(RULE in str(call.reply) for call in trial.calls(text)))
        _expect_only(trial, made, denied)
        expect("Whether the audit has what was denied meanwhile", _audited(trial, pane, denied), True)
        trial.reach(pane, "idle")
        trial.client.stop(pane)


def denied_while_running(trial: Trial, pane: str) -> None:
    """A rule that is added now holds in a pane that has already started."""
    with _denying(trial):
        prompt = trial.client.send(pane, f"[[run:mkdir {(denied := trial.word('denied'))}]] [[echo:]]")
        trial.ending(prompt)
        expect("Whether the denied command ran", (trial.stage.project / denied).exists(), False)
        expect("Whether the audit has it", _audited(trial, pane, denied), True)


@contextmanager
def _denying(trial: Trial) -> Iterator[None]:
    config = trial.stage.paths.config
    config.parent.mkdir(exist_ok=True)
    before = config.read_text() if config.exists() else ""
    config.write_text(f'{before}\n[policy]\ndeny = ["{RULE}"]\n')
    try:
        yield
    finally:
        config.write_text(before)


def _attempt(trial: Trial) -> tuple[str, str, str]:
    """A prompt that makes one folder, which shows that nothing is asked, and then tries for one that is denied."""
    made, denied = trial.word("made"), trial.word("denied")
    return f"[[run:mkdir {made}]] [[run:true && env mkdir {denied}]] [[echo:]]", made, denied


def _expect_only(trial: Trial, made: str, denied: str) -> None:
    expect("Whether the command that no rule names ran", (trial.stage.project / made).exists(), True)
    expect("Whether the denied command ran", (trial.stage.project / denied).exists(), False)


def _audited(trial: Trial, pane: str, denied: str) -> bool:
    return any(denied in each["command"] and each["rule"] == RULE for each in trial.client.audit(pane))
