"""The check on settings of the kind that users make."""

from contextlib import suppress

from roost.verify.checks import turns
from roost.verify.model import say
from roost.verify.trial import Inapplicable, Trial, needs


def customised(trial: Trial) -> None:
    """With vim keys, a status line or another look, a turn, a tool and an interrupt still work."""
    setup = needs(trial.rehearsal.customised, "Its plugin names no such settings.")
    trial.remove_panes()
    with trial.stage.changed(setup):
        trial.converse(trial.pane)
        with suppress(Inapplicable):
            turns.tool(trial)
        prompt = trial.client.send(trial.pane, f"[[think:{turns.FOREVER}]] {say(trial.word('never'))}")
        trial.heard(prompt["text"])
        trial.client.interrupt(trial.pane)
        trial.ending(prompt, "interrupted")
        trial.converse(trial.pane)
        trial.remove_panes()
