"""Commands that carry a conversation over to a new pane."""

import click

from roost.cli.arguments import complete_vendor, pane_argument
from roost.cli.limits import account_option
from roost.cli.output import json_option
from roost.cli.panes import print_started
from roost.client import Client

name_option = click.option("--name", metavar="N", help="For the new pane.")


@click.command()
@pane_argument
@click.argument("vendor", shell_complete=complete_vendor)
@account_option
@name_option
@json_option
def handoff(pane: str, vendor: str, account: str | None, name: str | None, as_json: bool) -> None:
    """Go on with a conversation in another vendor or account."""
    print_started(Client().handoff(pane, vendor, account=account, name=name), as_json)


@click.command()
@pane_argument
@name_option
@click.option("--worktree", metavar="BRANCH", help="Work in a new worktree, with a copy of the uncommitted changes.")
@json_option
def fork(pane: str, name: str | None, worktree: str | None, as_json: bool) -> None:
    """Start a second pane with a copy of a conversation."""
    print_started(Client().fork(pane, name=name, worktree=worktree), as_json)
