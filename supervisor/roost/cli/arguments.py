"""Arguments that several commands take."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING

import click

from roost.cli.output import note
from roost.client import Client
from roost.errors import Invalid, NotFound, RoostError, TooLarge
from roost.text import read_budget

if TYPE_CHECKING:
    from roost import shapes

SECONDS = {"s": 1, "m": 60, "h": 3600}
also_option = click.option(
    "--also",
    metavar="PATH",
    multiple=True,
    type=click.Path(readable=False),
    help="A further repository, to get a worktree on the same branch. May be repeated.",
)


def complete_pane(ctx: click.Context, param: click.Parameter, start: str) -> list[str]:
    try:
        return [pane["name"] for pane in Client(start=False).panes() if pane["name"].startswith(start)]
    except RoostError:
        return []


def panes_named(client: Client, names: Iterable[str]) -> list[shapes.Pane]:
    """Each once, with `@TEAM` standing for its members."""
    found: list[shapes.Pane] = []
    for name in names:
        if not name.startswith("@"):
            found.append(client.pane(name))
        elif members := [pane for pane in client.panes() if pane["team"] == name[1:]]:
            found += members
        else:
            raise NotFound(f"No pane is in the team '{name[1:]}'.", "`roost new --team` puts one there.")
    return list({pane["name"]: pane for pane in found}.values())


def complete_vendor(ctx: click.Context, param: click.Parameter, start: str) -> list[str]:
    from roost.catalog import SHELL, registry

    return [name for name in (*registry.names(), SHELL) if name.startswith(start)]


def _seconds(ctx: click.Context, param: click.Parameter, value: str | None) -> float | None:
    if value is None:
        return None
    unit = SECONDS.get(value[-1:])
    with suppress(ValueError):
        if (number := float(value[:-1] if unit else value)) >= 0:
            return number * (unit or 1)
    raise click.BadParameter("give seconds, as 90, or a time with its unit, as 10m or 2h.")


def parse_budget(ctx: click.Context, param: click.Parameter, value: str | None) -> shapes.Budget | None:
    text = (value or "none").strip().lower()
    if re.fullmatch(r"[1-9]\d{0,2}", text):
        note(f"A budget of {text} is in tokens. For dollars, write {text}usd.")
    if budget := read_budget(text):
        return budget
    if text == "none" and value != "":
        return None
    raise click.BadParameter("give tokens, as 50000 or 50k, or dollars, as 2.50usd or '$2.50'.")


def read_text(text: str) -> str:
    """The text itself, or for `-` standard input, less the newline that ends a file."""
    if text != "-":
        return text
    from roost.shapes import LONGEST_PROMPT

    raw = sys.stdin.buffer.read(LONGEST_PROMPT + 8)  # room for a BOM and a line's end
    if len(raw) == LONGEST_PROMPT + 8:
        raise TooLarge("The prompt is over 1 MiB.", "Put the text in a file, and name the file in the prompt.")
    try:
        return raw.decode("utf-8-sig").removesuffix("\n").removesuffix("\r")
    except UnicodeDecodeError as error:
        raise Invalid(f"The prompt is not UTF-8: byte {error.start} is {error.reason}.") from None


pane_argument = click.argument("pane", shell_complete=complete_pane)
name_argument = click.argument("pane", metavar="NAME", shell_complete=complete_pane)
panes_argument = click.argument("panes", metavar="PANE...", nargs=-1, required=True, shell_complete=complete_pane)
timeout_option = click.option(
    "--timeout", callback=_seconds, metavar="S", help="Give up, with exit 124: after seconds, or as 10m or 2h."
)
sandbox_option = click.option("--sandbox/--no-sandbox", default=None, help="Confine it to its checkout and its model.")
gateway_option = click.option("--gateway/--no-gateway", default=None, help="Lead its model calls through roost.")
on_ask_option = click.option(
    "--on-ask",
    type=click.Choice(("wait", "deny", "approve")),
    default="wait",
    help="For a tool call that the policy leaves open.",
)
budget_option = click.option(
    "--budget", callback=parse_budget, metavar="N", help="Stop past this: 50k tokens, or 2usd."
)
