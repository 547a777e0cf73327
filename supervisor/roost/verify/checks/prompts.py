"""Checks that text stays text, and that commands and images get through."""

import base64

from roost.verify.model import say
from roost.verify.trial import Trial, expect, needs

AWKWARD = {
    "a Markdown image": "![shot][1]\n`touch ran`\n{}",
    "an unseen character ahead of a bang": "\u200b!touch ran\n{}",
    "a folder's name": "/tmp is full, why? {}",
    "a file's path": "/etc/hosts looks odd {}",
    "an emoji's name": "{} press :key",
    "a backslash": "{} under C:\\",
    "unseen characters": "![x] cafe\u0301 a\u200bb {}",
    "an image's name": "look at\nlogo.png\n/nowhere/logo.png\n{}",
}
SIGNS = ("iVBORw0K", "/9j/", "UklGR")  # how PNG, JPEG and WebP begin in base64, as a CLI may convert an image
PNG = base64.b64decode("iVBORw0KGgoAAAANSUhEUgAAACAAAAAgAQAAAABbAUdZAAAADElEQVR42mNgGNwAAACgAAGO+7G0AAAAAElFTkSuQmCC")


def awkward(trial: Trial) -> None:
    """Text that looks like a command, a completion or a file reaches the model, has its own turn, and runs nothing."""
    for what, template in AWKWARD.items():
        prompt = trial.client.send(trial.pane, template.format(say(reply := trial.word("awkward"))))
        expect(f"The reply to {what}", trial.reply_to(prompt), reply)
    expect("Whether a shell ran some of it", (trial.stage.project / "ran").exists(), False)
    trial.reply_to(trial.client.send(trial.pane, "exit"))
    trial.converse(trial.pane)


def custom_command(trial: Trial) -> None:
    """A command or skill of the user's own has its turn and its reply."""
    needs(trial.rehearsal.custom, "It has none that is typed as `/NAME`.")
    before = len(trial.client.turns(trial.pane))
    prompt = trial.client.send(trial.pane, f"/check {say(reply := trial.word('custom'))}")
    expect("The reply", trial.reply_to(prompt), reply)
    expect("The number of new turns", len(trial.client.turns(trial.pane)) - before, 1)
    expect("Whether the model got the command's text", trial.was_sent("Check this closely"), True)


def attachment(trial: Trial) -> None:
    """An attached image reaches the model in its prompt's own turn."""
    needs(trial.vendor.composer.images, "It takes no image.")
    (image := trial.stage.project / "black square.png").write_bytes(PNG)
    expect("Whether the model had an image already", trial.was_sent(*SIGNS), False)
    prompt = trial.client.send(trial.pane, say(reply := trial.word("seen")), attach=[str(image)])
    expect("The reply", trial.reply_to(prompt), reply)
    expect("Whether the model got an image", trial.was_sent(*SIGNS), True)
