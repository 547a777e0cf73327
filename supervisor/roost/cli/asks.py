"""Commands that answer an agent's questions."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import click

from roost.cli.arguments import pane_argument, panes_named
from roost.cli.output import json_option, note, print_json
from roost.cli.panes import print_pane
from roost.client import Client
from roost.errors import Conflict, Invalid
from roost.text import excerpt

if TYPE_CHECKING:
    from roost import shapes

ask_option = click.option("--ask", metavar="ID", help="Only if this is still the question.")


@click.command()
@pane_argument
@ask_option
@click.option(
    "--always", is_flag=True, help="From now on, allow this very call in this pane, or this host in this project."
)
@json_option
def approve(pane: str, ask: str | None, always: bool, as_json: bool) -> None:
    """Say yes, this once, to what a pane asks.

    For a @TEAM, it approves every tool call that its panes ask about.
    """
    _answer(pane, ask, as_json, partial(Client.approve, always=always))


@click.command()
@pane_argument
@ask_option
@click.option("--reason", metavar="T", help="Tell the model why.")
@json_option
def deny(pane: str, ask: str | None, reason: str | None, as_json: bool) -> None:
    """Say no to what a pane asks.

    For a @TEAM, it denies every tool call that its panes ask about.
    """
    _answer(pane, ask, as_json, partial(Client.deny, reason=reason))


@click.command()
@pane_argument
@click.argument("choices", metavar="CHOICE...", nargs=-1)
@click.option("--text", metavar="T", help="An answer in your own words.")
@ask_option
@json_option
def answer(pane: str, choices: tuple[str, ...], text: str | None, ask: str | None, as_json: bool) -> None:
    """Answer a pane's question. A CHOICE is an option's number or label."""
    if not (choices or text):
        raise click.UsageError("Give a CHOICE, or --text.")
    print_pane(Client().answer(pane, *choices, text=text, ask=ask), as_json)


def _answer(name: str, ask: str | None, as_json: bool, give: Callable[[Client, str, str | None], shapes.Pane]) -> None:
    client = Client()
    if not name.startswith("@"):
        return print_pane(give(client, name, ask), as_json)
    if ask:
        raise Invalid("--ask names one pane's question, so it does not go with a team.")
    asks = {pane["name"]: asked for pane in panes_named(client, [name]) if (asked := pane["ask"])}
    if not (calls := {member: asked for member, asked in asks.items() if asked["kind"] == "tool"}):
        raise Conflict(f"Nobody in {name} is asking about a tool call.")
    answered = []
    for member, asked in calls.items():
        try:
            answered.append(give(client, member, asked["id"]))
            note(f"{member}: {excerpt(asked['command'] or asked['text'], 200)}")
        except Conflict as error:
            note(f"roost: {member}: {error}")
    if as_json:
        print_json(answered)
    raise SystemExit(0 if len(answered) == len(calls) else 1)
