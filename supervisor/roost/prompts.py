"""What may be typed as a prompt."""

import re

from roost import marker, shapes
from roost.errors import Invalid, TooLarge
from roost.text import CONTROL

COMMAND = re.compile(r"/[\w:-]+(\s|$)|!")  # for the CLI itself, or for its shell


def vetted(text: str) -> str:
    """`text` as it will be typed, or the reason it cannot be."""
    if len(text.encode(errors="replace")) > shapes.LONGEST_PROMPT:
        raise TooLarge("The prompt is over 1 MiB.", "Put the text in a file, and name the file in the prompt.")
    text = text.replace("\r\n", "\n")
    if not text.strip():
        raise Invalid("The prompt is empty.")
    if found := CONTROL.search(text):
        raise Invalid(
            f"The prompt holds the control character {found[0]!a} at offset {found.start()}, which would act as a key.",
            "Remove it, or press keys with `roost keys`.",
        )
    return marker.escaped(text)


def enterable(text: str) -> str:
    """After a backslash or an `@path`, several CLIs take Enter as a new line or a completion. They trim the space."""
    return f"{text} " if text.endswith("\\") or text.rsplit(maxsplit=1)[-1].startswith("@") else text


def is_command(text: str) -> bool:
    return COMMAND.match(text.lstrip()) is not None
