"""A row of the screen as a string, the form in which it travels from a host to a viewer.

A row is one code point per cell, without trailing blanks, mixed with SGR and OSC 8 sequences. Each SGR states a whole
style, and a row starts and ends in the default one. Three marks carry what only the engine knows, so that nobody
downstream has to guess a character's width.
"""

import re
from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

TAIL = "\x01"  # the right half of a wide character
JOIN = "\x02"  # the next code point shares the cell before
WRAP = "\x03"  # ends a row of history whose line goes on in the next row

RESET = "\x1b[0m"
UNLINK = "\x1b]8;;\x1b\\"

_CONTROLS = "[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"  # slow to compile, and seldom needed
_SEQUENCE = r"(\x1b\[[0-9;:]*m)|\x1b\]8;;([^\x1b]*)\x1b\\"
_TOKEN = re.compile(rf"{_SEQUENCE}|([^\x1b{WRAP}](?:{JOIN}.)*)")
_NARROW = re.compile("[ -~\xa0-\xac\xae-\u02ff\u2010-\u2027\u2030-\u205e\u2190-\u21ff\u2500-\u25fc✓✗]*")
_MARKS = re.compile(f"[{TAIL}{JOIN}{WRAP}]")
_MARKUP = re.compile(f"{_SEQUENCE}|{_MARKS.pattern}")


class Cell(NamedTuple):
    text: str = " "
    style: str = RESET
    link: str = ""


def printable(text: str, instead: str = "") -> str:
    """`text` without anything that a terminal would act on."""
    return text if text.isprintable() else re.sub(_CONTROLS, instead, text)


def join(runs: Iterable[tuple[str, str, str]]) -> str:
    """The row made of these cells, or of longer runs of text in one style and link."""
    parts = []
    style, link = RESET, ""
    for text, its_style, its_link in runs:
        if its_style != style:
            parts.append(style := its_style)
        if its_link != link:
            parts.append(f"\x1b]8;;{(link := its_link)}\x1b\\")
        parts.append(text)
    return "".join(parts) + (UNLINK if link else "") + (RESET if style != RESET else "")


def split(row: str) -> list[Cell]:
    cells = []
    style, link = RESET, ""
    for sgr, uri, text in _TOKEN.findall(row):
        if text:
            cells.append(Cell(text, style, link))
        elif sgr:
            style = sgr
        else:
            link = uri
    return cells


def crop(row: str, start: int, end: int) -> str:
    """Columns `start` to `end`. A wide character that is cut in two becomes a blank."""
    cells = split(row)
    if start < end < len(cells) and cells[end].text == TAIL:
        cells[end - 1] = cells[end - 1]._replace(text=" ")
    if start < len(cells) and cells[start].text == TAIL:
        cells[start] = cells[start]._replace(text=" ")
    return join(cells[start:end])


def fold(cells: list[Cell], cols: int) -> list[str]:
    """A line's cells as rows."""
    folded, at = [], 0
    while len(cells) - at > cols:
        end = at + cols - (cells[at + cols].text == TAIL)
        folded.append(join(cells[at:end]) + WRAP)
        at = end
    return [*folded, join(cells[at:])]


def to_ansi(row: str) -> str:
    return _MARKS.sub("", row)


def to_text(row: str) -> str:
    return _MARKUP.sub("", row)


def measure(text: str) -> list[str]:
    """The cells that printable text takes, where no engine has laid it out."""
    if _NARROW.fullmatch(text):
        return list(text)
    from wcwidth import wcwidth  # slow to import, and seldom needed

    cells: list[str] = []
    for character in text:
        if (columns := wcwidth(character)) > 0:
            cells += [character, TAIL][:columns]
        elif cells:
            cells[-1 - (cells[-1] == TAIL)] += JOIN + character
    return cells


def from_ansi(line: str) -> str:
    """The reverse of `to_ansi`."""
    runs = groupby(split(line), key=lambda cell: (cell.style, cell.link))
    return join(("".join(measure(printable("".join(cell.text for cell in run)))), *look) for look, run in runs)
