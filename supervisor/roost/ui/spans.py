"""Rows of the workspace's own text. Whatever the text holds, it comes out inert and of a known width."""

import re
from collections.abc import Sequence
from functools import lru_cache

from roost.terminal import rows

Span = tuple[str, str]  # text, and its style from the theme


@lru_cache(maxsize=4096)
def cells(text: str) -> Sequence[str]:
    """One string a column, as in a row."""
    return rows.measure(rows.printable(text, " "))


def width(*spans: Span) -> int:
    return sum(len(cells(text)) for text, _ in spans)


def line(cols: int, left: Sequence[Span], right: Sequence[Span] = (), fill: Span = (" ", ""), under: str = "") -> str:
    """A row of exactly `cols` columns. `left` is cut to make room for `right`, which goes if it would leave little."""
    return _line(cols, tuple(left), tuple(right), fill, under)


@lru_cache(maxsize=1024)  # a redraw holds up the keys, and nearly all of its rows are as they were
def _line(cols: int, left: tuple[Span, ...], right: tuple[Span, ...], fill: Span, under: str) -> str:
    if width(*right) > cols - min(width(*left), cols // 3):
        right = ()
    room = cols - width(*right)
    runs = [*_cut(left, room), (fill[0] * (room - width(*left)), fill[1]), *_cut(right, cols)]
    return rows.join((text, f"\x1b[0{under}{style}m", "") for text, style in runs if text)


def wrap(text: str, cols: int, most: int) -> list[str]:
    """`text` in at most `most` lines, the last ending in an ellipsis if there was more."""
    lines = []
    for paragraph in text[: (most + 1) * (cols + 1) * 2].strip().split("\n"):
        rest = list(cells(paragraph.rstrip()))
        while len(rest) > cols > 1:
            end = next((x for x in range(cols, cols // 5, -1) if rest[x] == " "), cols - (rest[cols] == rows.TAIL))
            lines.append(rows.to_text("".join(rest[:end])))
            rest = rest[end + (rest[end] == " ") :]
        lines.append(rows.to_text("".join(rest)))
    cut = len(lines) > most or len(text) > (most + 1) * (cols + 1) * 2
    return [*lines[:most][:-1], lines[:most][-1] + " …"] if cut else lines


def one_line(text: str) -> str:
    return re.sub(r"\s+", " ", text[:1000]).strip()


def _cut(spans: Sequence[Span], room: int) -> list[Span]:
    if width(*spans) <= room:
        return [("".join(cells(text)), style) for text, style in spans]
    kept = []
    for text, style in spans if room > 0 else ():
        columns = cells(text)
        if len(columns) >= room:
            ending = "… " if columns[room - 1] == rows.TAIL else "…"  # a wide character is not cut in half
            kept.append(("".join(columns[: room - len(ending)]) + ending, style))
            break
        kept.append(("".join(columns), style))
        room -= len(columns)
    return kept
