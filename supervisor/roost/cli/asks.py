"""Commands that answer an agent's questions."""

import click

from roost.cli.arguments import pane_argument
from roost.cli.output import json_option
from roost.cli.panes import print_pane
from roost.client import Client

ask_option = click.option("--ask", metavar="ID", help="Only if this is still the question.")


@click.command()
@pane_argument
@ask_option
@click.option("--always", is_flag=True, help="Allow this very call in this pane from now on.")
@json_option
def approve(pane: str, ask: str | None, always: bool, as_json: bool) -> None:
    """Say yes, this once, to what a pane asks."""
    print_pane(Client().approve(pane, ask, always=always), as_json)


@click.command()
@pane_argument
@ask_option
@click.option("--reason", metavar="T", help="Tell the model why.")
@json_option
def deny(pane: str, ask: str | None, reason: str | None, as_json: bool) -> None:
    """Say no to what a pane asks."""
    print_pane(Client().deny(pane, ask, reason=reason), as_json)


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
