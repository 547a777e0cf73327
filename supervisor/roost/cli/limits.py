"""`roost limits`, and the options by which a pane is told what to do at a limit or a failure."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from roost.cli.output import json_option, note, print_json, print_table, span
from roost.client import Client
from roost.text import moment, retries

if TYPE_CHECKING:
    from roost import shapes

account_option = click.option("--account", metavar="A", help="One of the config's accounts.")
on_limit_option = click.option(
    "--on-limit",
    metavar="pause|continue|VENDOR[:ACCOUNT]",
    help="At a rate limit: hold the queue, also finish the turn later, or move the work.",
)
on_fail_option = click.option(
    "--on-fail", type=click.Choice(("go", "hold")), help="After a failed turn: go on, which is the default, or stop."
)


@click.command()
@json_option
def limits(as_json: bool) -> None:
    """Show each account's rate limit and quota."""
    found = Client().limits()
    if as_json:
        return print_json(found)
    if not found:
        return note("No account has been used yet, and the config names none.")
    rows = [
        (each["vendor"], each["account"], _state(each), " ".join(each["panes"]) or None, _windows(each))
        for each in found
    ]
    return print_table(("VENDOR", "ACCOUNT", "LIMIT", "PANES", "USED"), rows)


def limit_notes(pane: shapes.Pane) -> list[str | None]:
    """For `ls`."""
    hold, until, retrying, successor = pane["hold"], pane["limited_until"], pane["retrying"], pane["moved_to"]
    return [
        retries(retrying) if retrying else None,
        hold["why"] if hold else pane["held"],
        f"Limited until {moment(until)}." if until and not (hold and hold["kind"] == "limit") else None,
        f"Its work moved to {successor}." if successor else None,
    ]


def _state(account: shapes.AccountLimit) -> str:
    if (until := account["limited_until"]) is None:
        return "none"
    return f"resets {moment(until)}" if account["resets_at"] == until else f"next try {moment(until)}"


def _windows(account: shapes.AccountLimit) -> str | None:
    def told(window: shapes.LimitWindow) -> str:
        length = f" of {span(window['minutes'] * 60)}" if window["minutes"] else ""
        ends = f" until {moment(window['resets_at'])}" if window["resets_at"] else ""
        return f"{window['used_percent']:.0f}%{length}{ends}"

    return ", ".join(map(told, account["windows"])) or None
