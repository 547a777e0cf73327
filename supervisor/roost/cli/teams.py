"""Commands for several panes at once: a race, its comparison, and waiting for or resuming a team."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from roost.cli.arguments import budget_option, on_ask_option, panes_named, read_text, sandbox_option
from roost.cli.output import json_option, note, print_json, print_table, span
from roost.cli.work_notes import changes_cell, note_warnings
from roost.client import Client
from roost.client.base import LEAST_PATIENCE
from roost.errors import RoostError
from roost.text import count, verdict

if TYPE_CHECKING:
    from roost import shapes


@click.command()
@click.argument("vendors", metavar="VENDOR[:MODEL],...")
@click.argument("prompt")
@click.option("--team", metavar="T", help="By default, race.")
@click.option("--base", metavar="REF", help="What their branches start from.")
@on_ask_option
@sandbox_option
@budget_option
@json_option
def race(vendors: str, prompt: str, as_json: bool, **options: Any) -> None:
    """Give one task to several agents, each in a worktree.

    PROMPT of - reads it from stdin. A vendor may be named twice, as in claude:opus,claude:sonnet. The budget is for
    each agent.
    """
    names = [name.strip() for name in vendors.split(",")]
    panes = Client().race(names, read_text(prompt), **options)
    note_warnings(panes)
    if as_json:
        return print_json(panes)
    click.echo("\n".join(pane["name"] for pane in panes))
    return note(f"`roost compare @{panes[0]['team']}` sets their results side by side.")


@click.command()
@click.argument("team", metavar="@TEAM")
@json_option
def compare(team: str, as_json: bool) -> None:
    """Set a team's changes, checks, cost and time side by side."""

    def row(each: shapes.Standing) -> Sequence[object]:
        check = verdict(each["check"], checking=each["checking"])
        return (
            each["pane"] + (f" ({each['model']})" if each["model"] else ""),
            each["outcome"] if each["outcome"] and each["state"] in ("idle", "exited") else each["state"],
            each["changes"] and each["changes"]["files"],
            changes_cell(each["changes"]),
            check and check.removeprefix("check "),
            count(each["tokens"]),
            None if each["cost"] is None else f"${each['cost']:.{2 if each['cost'] >= 0.1 else 4}f}",
            f"{each['seconds'] // 60:.0f}m {span(each['seconds'] % 60)}".removeprefix("0m "),
        )

    standings = Client().compare(team.removeprefix("@"))
    if as_json:
        return print_json(standings)
    return print_table(("PANE", "STATE", "FILES", "CHANGES", "CHECK", "TOKENS", "COST", "TIME"), map(row, standings))


def wait_for_several(
    names: Sequence[str], states: Sequence[shapes.Awaited], timeout: float | None, *, first: bool, as_json: bool
) -> None:
    """For each pane, or with `first` for one. One that exits fails the wait, unless another may yet end it."""
    import queue
    import threading

    client = Client()
    panes = panes_named(Client(patience=None if timeout is None else max(timeout, LEAST_PATIENCE)), names)
    results: queue.SimpleQueue[shapes.Pane | RoostError] = queue.SimpleQueue()

    def wait(name: str) -> None:
        try:
            results.put(client.wait(name, *states, timeout=timeout))
        except RoostError as error:
            results.put(error)

    for pane in panes:
        threading.Thread(target=wait, args=[pane["name"]], daemon=True).start()
    reached: list[shapes.Pane] = []
    for left in reversed(range(len(panes))):
        if not isinstance(result := results.get(), RoostError):
            reached.append(result)
            if first:
                break
        elif not (first and left):
            raise result
    if as_json:
        print_json(reached[0] if first else sorted(reached, key=lambda pane: pane["id"]))
    else:
        print_table(None, [(pane["name"], pane["state"]) for pane in reached])


def resume_team(client: Client, team: str, as_json: bool) -> None:
    """Those that have exited. One that cannot be resumed holds up no other."""
    resumed, status = [], 0
    for pane in panes_named(client, [team]):
        try:
            resumed += [client.resume(pane["name"])] if pane["state"] == "exited" else []
        except RoostError as error:
            note(f"roost: {pane['name']}: {error}")
            status = 1
    if as_json:
        print_json(resumed)
    elif resumed:
        click.echo("\n".join(pane["name"] for pane in resumed))
    elif not status:
        note("Every member is running.")
    sys.exit(status)
