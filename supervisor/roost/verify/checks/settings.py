"""Checks under other settings than those that the rest of the contract is tuned with."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial

from roost import shapes
from roost.vendor import Setup
from roost.verify.checks import background, prompts, turns
from roost.verify.model import say
from roost.verify.trial import Inapplicable, Trial, expect, needs, usage_of


def stock(trial: Trial) -> None:
    """On its stock settings, turns, tokens, a tool, a custom command, a subagent and an interrupt hold."""
    with _started(trial, needs(trial.rehearsal.stock, "Its plugin does not say what those are."), []):
        for _ in range(2):
            _tokens(trial)
        subagent = partial(background.subagent, count_tokens=False)  # its side calls now look like the turn's own
        for check in (_tool, prompts.custom_command, subagent, _interrupt):
            with suppress(Inapplicable):
                check(trial)


def customised(trial: Trial) -> None:
    """With vim keys, a status line or another look, a turn, a tool and an interrupt still work."""
    with _started(trial, needs(trial.rehearsal.customised, "Its plugin names no such settings."), trial.args):
        trial.converse(trial.pane)
        for check in (_tool, _interrupt):
            with suppress(Inapplicable):
                check(trial)


@contextmanager
def _started(trial: Trial, setup: Setup, args: list[str]) -> Iterator[None]:
    def idle() -> bool:
        if (pane := trial.client.pane(name))["ask"]:  # such as whether to show its release notes
            trial.client.deny(name)
        return pane["state"] == "idle"

    trial.remove_panes()
    with trial.stage.changed(setup):
        trial.share(name := trial.start(args=args))
        trial.until("its prompt", idle)
        yield
        trial.remove_panes()


def _tokens(trial: Trial) -> None:
    """A call for a summary or a suggestion may follow, with the same prompt and tools. It is not the turn's."""
    turn = trial.converse(trial.pane)
    if not trial.vendor.estimates:
        expect("The turn's usage", turn["usage"], usage_of(trial.calls(turn["prompt"].strip())[:1]))


def _tool(trial: Trial) -> None:
    """It may ask or not."""
    text, file = trial.tool_prompt()
    prompt = trial.client.send(trial.pane, text)

    def ended() -> shapes.Turn | None:
        if trial.client.pane(trial.pane)["ask"]:
            trial.client.approve(trial.pane)
        last = trial.client.turns(trial.pane)[-1]
        return last if file.name in last["prompt"] and last["outcome"] else None

    trial.until("the turn to end", ended)
    trial.ending(prompt)
    expect("Whether the tool ran", file.exists(), True)


def _interrupt(trial: Trial) -> None:
    prompt = trial.client.send(trial.pane, f"[[think:{turns.FOREVER}]] {say(trial.word('never'))}")
    trial.heard(prompt["text"])
    trial.client.interrupt(trial.pane)
    trial.ending(prompt, "interrupted")
    trial.converse(trial.pane)
