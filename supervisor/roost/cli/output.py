"""Printing: JSON for scripts, and tables for people. Results go to stdout, and the rest to stderr."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

import click

from roost.text import count, inert

if TYPE_CHECKING:
    from roost import shapes

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
COLORS = {
    "awaiting_input": "yellow",
    "working": "blue",
    "idle": "green",
    "failed": "red",
    "uncertain": "red",
    "refused": "red",
}


def pass_down(ctx: click.Context, **options: object) -> None:
    """A group's options may come before its subcommand's name, as well as after it."""
    ctx.default_map = {ctx.invoked_subcommand or "": {name: value for name, value in options.items() if value}}


def print_json(value: object) -> None:
    click.echo(json.dumps(value))


def print_json_list(items: Iterable[object], before: str = "", after: str = "") -> None:
    """A list that may be too long to hold. Nothing is printed until its first item has come."""
    opening = before + "["
    for item in items:
        sys.stdout.write((opening or ", ") + json.dumps(item))
        opening = ""
    click.echo(f"{opening}]{after}")


def print_text(text: str) -> None:
    """An agent's text: exact for a pipe, and inert for a terminal."""
    click.echo(inert(text) if sys.stdout.isatty() else text, color=True)


def note(text: str) -> None:
    click.echo(inert(text), err=True)


def note_unanswered(machines: Mapping[str, str]) -> None:
    for why in machines.values():
        note(f"roost: {why}")


def print_table(header: Sequence[str] | None, rows: Iterable[Sequence[object]]) -> None:
    """Each cell is one inert line. On a terminal the last column is cut to fit."""
    cells = [[inert(" ".join(str("-" if cell is None else cell).split())) for cell in row] for row in rows]
    table = [list(header), *cells] if header else cells
    widths = [max(map(_width, column)) for column in zip(*table, strict=True)]
    room = max(20, _columns() - sum(widths[:-1]) - 2 * len(widths[:-1])) if header and sys.stdout.isatty() else None
    lines = []
    for row in table:
        last = _fit(row[-1], room) if room else row[-1]
        padded = [
            (click.style(cell, fg=COLORS[cell]) if cell in COLORS else cell) + " " * (width - _width(cell))
            for cell, width in zip(row[:-1], widths, strict=False)
        ]
        line = "  ".join([*padded, last]).rstrip()
        lines.append(click.style(click.unstyle(line), bold=True) if header and row is table[0] else line)
    if lines:
        click.echo("\n".join(lines))


def tokens(usage: shapes.Usage, *, estimated: bool = False) -> str:
    return f"{'~' if estimated else ''}{count(usage['input'] + usage['output'])} tokens"


def span(seconds: float) -> str:
    for size, unit in ((86400, "d"), (3600, "h"), (60, "m")):
        if seconds >= size:
            return f"{int(seconds // size)}{unit}"
    return f"{max(0, int(seconds))}s"


def _columns() -> int:
    import shutil  # which loads three compression libraries

    return shutil.get_terminal_size().columns


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from wcwidth import wcswidth

    return wcswidth(text)


def _fit(text: str, room: int) -> str:
    if _width(text) <= room:
        return text
    text = text[:room]
    while _width(text) >= room:
        text = text[:-1]
    return text + "…"
