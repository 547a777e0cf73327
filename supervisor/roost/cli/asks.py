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
@json_option
def approve(pane: str, ask: str | None, as_json: bool) -> None:
    """Say yes, this once, to what a pane asks."""
    print_pane(Client().approve(pane, ask), as_json)


@click.command()
@pane_argument
@ask_option
@json_option
def deny(pane: str, ask: str | None, as_json: bool) -> None:
    """Say no to what a pane asks."""
    print_pane(Client().deny(pane, ask), as_json)
