"""Draws the rows of the review view."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from roost.terminal import rows
from roost.text import inert
from roost.ui.diff_lines import Line
from roost.ui.spans import Span, cells, line, wrap
from roost.ui.theme import BOLD, REVERSE, Theme
from roost.ui.work_rows import tally

if TYPE_CHECKING:
    from roost.shapes import ChangedFile

GUTTER = 9  # columns: the cursor, a line's number and its sign
MOST_ROWS = 8  # for one line


def file_row(file: ChangedFile, cols: int, edge: Span, theme: Theme, style: str = "", under: str = "") -> str:
    letter = {"added": theme.done, "deleted": theme.failed}.get(file["status"], theme.asking)
    path = inert(f"{file['was']} → {file['path']}" if file["was"] else file["path"])
    size = [("binary", theme.muted)] if file["binary"] else tally(file, theme)
    room = cols - 6 - sum(len(text) for text, _ in size)
    path = path if len(path) <= room else "…" + path[-max(1, room - 1) :]
    left = [edge, (f" {file['status'][0].upper()} ", letter), (path, style)]
    return line(cols, left, [(" ", ""), *size, (" ", "")], under=under)


def drawn(item: Line, files: Sequence[ChangedFile], cols: int, chosen: bool, theme: Theme) -> list[str]:
    edge, under = ("▌" if chosen else " ", theme.accent), theme.highlight * chosen
    if item.kind == "listed":
        return [file_row(files[item.file], cols, edge, theme, under=under)]
    if item.kind == "file":
        return [file_row(files[item.file], cols, edge, theme, BOLD, theme.highlight)]
    if item.kind == "note":
        texts = wrap(inert(item.text), cols - 3, MOST_ROWS)
        return [line(cols, [edge, (f" {text}", getattr(theme, item.role, ""))], under=under) for text in texts]
    if item.kind == "gap":
        return [line(cols, [edge, (" " * (GUTTER - 1) + item.text, theme.muted)], under=under)]
    color, tint = {"+": (theme.done, theme.added), "-": (theme.failed, theme.removed)}.get(item.kind, ("", ""))
    gutter = [
        edge,
        (f"{item.number:>5} ", REVERSE if chosen else color or theme.muted),
        (f"{item.kind} ", color + BOLD),
    ]
    folded = _folded([(text, getattr(theme, role, "")) for text, role in item.pieces], max(2, cols - GUTTER))
    margins = [gutter, *[[edge, (" " * (GUTTER - 1), "")]] * (len(folded) - 1)]
    return [line(cols, [*margin, *spans], under=tint or under) for margin, spans in zip(margins, folded, strict=True)]


def comment_rows(text: str, cols: int, theme: Theme) -> list[str]:
    edge = (" " * (GUTTER - 2) + "┃ ", theme.asking)
    return [line(cols, [edge, (each, theme.asking)]) for each in wrap(inert(text), cols - GUTTER - 1, MOST_ROWS)]


def _folded(spans: Sequence[Span], room: int) -> list[list[Span]]:
    """The last row takes all that is left, and so ends in an ellipsis."""
    folded: list[list[Span]] = [[]]
    left = room
    for text, style in spans:
        columns = cells(inert(text[: room * (MOST_ROWS + 1)]))
        while len(columns) > left and len(folded) < MOST_ROWS:
            cut = left - (columns[left] == rows.TAIL)
            folded[-1].append((rows.to_text("".join(columns[:cut])), style))
            folded.append([])
            columns, left = columns[cut:], room
        folded[-1].append((rows.to_text("".join(columns)), style))
        left -= len(columns)
    return folded
