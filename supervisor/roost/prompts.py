"""What may be sent as a prompt, and how to write it so that a CLI takes text as text."""

import os
import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from roost import marker, shapes
from roost.errors import Invalid, TooLarge
from roost.text import control_in, excerpt
from roost.vendor import Composer

COMMAND = re.compile(r"\s*/[\w:.-]+(\s|\Z)|!(?!\[)[^\n]*+\s*+\Z")  # for the CLI itself, or for its shell
# Commands that no CLI hands to its model. Any other may be the user's own, which starts a turn.
BUILT_IN = re.compile(r"\s*/(clear|compact|compress|exit|help|model|new|quit|resume|status)(\s|\Z)")
# Alone, these make several CLIs quit, and aider begin a block.
KEYWORD = re.compile(r"(?i)(exit|quit|:w?q!?|\{\w*+)[^\w!-~]*+")
COMPLETABLE = re.compile(r"[@:#$/~].*|.*\\")
IMAGE = re.compile(r"(?im)^(/[^\n]{1,4000}\.(?:png|jpe?g|gif|webp))$")
SIGNATURE = re.compile(rb"\x89PNG|\xff\xd8\xff|GIF8|RIFF....WEBP", re.DOTALL)
MOST_IMAGES = 20
FILLERS = "\u115f\u1160\u2800\u3164\uffa0"  # letters and signs that show nothing


class Part(NamedTuple):
    """One paste. After an image's, the host waits for the screen to show one more of `shown`."""

    text: str
    shown: str | None = None


def vetted(text: str) -> str:
    """`text` as it will be typed, or the reason it cannot be."""
    if len(text.encode(errors="replace")) > shapes.LONGEST_PROMPT:
        raise TooLarge("The prompt is over 1 MiB.", "Put the text in a file, and name the file in the prompt.")
    text = text.replace("\r\n", "\n")
    if not text.strip():
        raise Invalid("The prompt is empty.")
    if found := control_in(text):
        raise Invalid(
            f"The prompt holds the control character {found[0]!a} at offset {found.start()}, which would act as a key.",
            "Remove it, or press keys with `roost keys`.",
        )
    return marker.escaped(text)


def with_images(text: str, paths: Sequence[str]) -> str:
    """An image is attached by a line that holds its absolute path and nothing else."""
    if len(paths) > MOST_IMAGES:
        raise TooLarge(f"A prompt takes at most {MOST_IMAGES} images.")
    for path in paths:
        if control_in(path) or not (os.path.isabs(path) and os.path.exists(path)):
            raise Invalid(f"Cannot attach {excerpt(path, 200)}: no file has that absolute path.")
        if not (IMAGE.fullmatch(path) and _is_image(path)):
            raise Invalid(f"Cannot attach {excerpt(path, 200)}: it is not a readable PNG, JPEG, GIF or WebP image.")
    return "\n".join([text.rstrip("\n"), *paths]) if paths else text


def images_in(text: str) -> list[str]:
    return [path for path in IMAGE.findall(text)[:MOST_IMAGES] if _is_image(path)]


def with_notes(text: str, notes: Sequence[str]) -> str:
    """They go above its attachments, which must stay its last lines."""
    lines, attached = text.split("\n"), list[str]()
    while notes and lines[1:] and IMAGE.fullmatch(lines[-1]):
        attached.insert(0, lines.pop())
    return "\n".join(["\n\n".join(["\n".join(lines), *notes]), *attached])


def is_command(text: str) -> bool:
    return COMMAND.match(text) is not None


def is_built_in(text: str) -> bool:
    return BUILT_IN.match(text) is not None


def shielded(text: str, composer: Composer) -> str:
    """`text`, with a character ahead of it if it would pass for a command. CLIs trim it, and drop invisible ones."""
    start = next((at for at, each in enumerate(text) if _is_visible(each)), 0)
    if text[start] in "!/":
        return (" " if start == 0 and text[0] in composer.spaced else "\\") + text
    return "\\" + text if KEYWORD.fullmatch(text, start) else text


def enterable(text: str) -> str:
    """After a backslash, an `@path` or a `:name`, Enter can be a new line or a completion. CLIs trim the space."""
    *before, last = text.rsplit(maxsplit=1)
    return f"{text} " if COMPLETABLE.fullmatch(last) and (before or not is_command(text)) else text


def parts_of(text: str, images: Sequence[str], composer: Composer, ending: str = "") -> list[Part]:
    """`text` and its `ending` as pastes, of which each image is one."""
    if not (images and composer.images):
        return [Part(enterable(text + ending))]
    shown, written = composer.images.shown, composer.images.written
    pieces = re.split(f"(?m)(?:^|(?<=\\A[ \\\\]))({'|'.join(map(re.escape, images))})$", text)
    pieces[-1] = enterable(last) if (last := pieces[-1] + ending).strip() else " "
    return [Part(written(piece), shown) if at % 2 else Part(piece) for at, piece in enumerate(pieces) if piece]


def _is_visible(character: str) -> bool:
    return unicodedata.category(character)[0] in "LNPS" and character not in FILLERS


def _is_image(path: str) -> bool:
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return False
    with open(path, "rb") as file:
        return SIGNATURE.match(file.read(12)) is not None
