"""Commands about the policy, and what was decided by it."""

from datetime import datetime
from typing import Final

import click

from roost.cli.arguments import complete_pane, pane_argument, panes_named, read_text
from roost.cli.history import parse_since
from roost.cli.output import json_option, note, pass_down, print_json, print_table
from roost.client import Client

COLUMNS: Final = ("pane", "decision", "by", "rule", "command")


@click.group()
@json_option
@click.pass_context
def policy(ctx: click.Context, as_json: bool) -> None:
    """Try the rules for what agents may run, and revoke approvals."""
    pass_down(ctx, as_json=as_json)


@policy.command()
@click.argument("command")
@click.option("--pane", metavar="P", shell_complete=complete_pane, help="Use its rules, not this folder's.")
@click.option("--json", is_flag=True, expose_value=False, help="The result is always JSON.")
def test(command: str, pane: str | None) -> None:
    """Say whether a COMMAND would be allowed, denied or asked about.

    It also says why. Nothing is run. Quote the whole command; - reads it from stdin.
    """
    print_json(Client().test_policy(read_text(command), pane=pane))


@policy.command()
@pane_argument
@click.option("--revoke", metavar="ID", help="Take that one back. A running sandbox keeps a host until it stops.")
@json_option
def allowed(pane: str, revoke: str | None, as_json: bool) -> None:
    """List what was approved with --always in a pane."""
    found = Client().allowed(pane) if revoke is None else Client().revoke_allowed(pane, revoke)
    if as_json:
        print_json(found)
    elif found:
        print_table(("ID", "KIND", "ALLOWED"), [(each["id"], each["kind"], each["text"]) for each in found])
    else:
        note(f"Nothing is always allowed in {pane}.")


@click.command()
@click.argument("pane", required=False, shell_complete=complete_pane)
@click.option("--since", callback=parse_since, metavar="WHEN", help="An age, as 7d, a date, as 2026-01-31, or today.")
@json_option
def audit(pane: str | None, since: float, as_json: bool) -> None:
    """List what was allowed and denied, and by whom."""
    client = Client()
    if pane and pane.startswith("@"):
        members = {each["name"] for each in panes_named(client, [pane])}
        decisions = [each for each in client.audit(None, max(since, 0)) if each["pane"] in members]
    else:
        decisions = client.audit(pane, max(since, 0))
    if as_json:
        print_json(decisions)
    elif decisions:
        rows = (
            (f"{datetime.fromtimestamp(each['at']):%m-%d %H:%M:%S}", *(each[key] for key in COLUMNS))
            for each in decisions
        )
        print_table(("WHEN", *map(str.upper, COLUMNS)), rows)
    else:
        note("Nothing has been decided in that time." if since else "Nothing has been decided.")
