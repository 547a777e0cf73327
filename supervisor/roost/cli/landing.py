"""`roost land` and `roost landings`."""

from __future__ import annotations

import os
import subprocess
import sys
from typing import TYPE_CHECKING, Any

import click

from roost.cli.arguments import complete_pane, name_argument
from roost.cli.output import json_option, note, print_json, print_table, print_text
from roost.cli.work import mark_seen, offer, on_terminal, print_files, revision_option, send_option
from roost.client import Client
from roost.errors import Conflict, Invalid
from roost.text import excerpt, landing_outcome, moment, moved_bases, why_not_landed

if TYPE_CHECKING:
    from roost import shapes

SCISSORS = "# ------------------------ >8 ------------------------"


@click.command()
@name_argument
@revision_option
@click.option("--squash", is_flag=True, help="As one commit.")
@click.option("-m", "--message", metavar="TEXT", help="For the commit. Without it, on a terminal, git's editor opens.")
@click.option("--no-edit", is_flag=True, help="Open no editor: the message names the branch and the files.")
@click.option("--no-check", is_flag=True, help="Do not run the project's check.")
@click.option("--rm", "remove", is_flag=True, help="Then remove the pane, the worktree and the branch.")
@click.option("--cancel", is_flag=True, help="Cancel its landing that is under way, instead.")
@send_option
@json_option
def land(pane: str, no_edit: bool, no_check: bool, cancel: bool, send: bool, as_json: bool, **options: Any) -> None:
    """Put a worktree's work on its base branch, if its check passes.

    NAME is a pane or a branch. It is all or nothing, and never pushes. Exits 1 after a conflict or a failed check.
    """
    client = Client()
    if cancel:
        done = _cancel(client, pane)
        return print_json(done) if as_json else note(landing_outcome(done))
    options["check"] = not no_check
    if options["message"] is None and not (no_edit or as_json) and on_terminal():
        plan = client.land(pane, dry_run=True, **options)
        options |= {"revision": plan["revision"], "message": None if plan["id"] else plan["message"] and _edited(plan)}
    queued = client.land(pane, wait=False, **options)
    if not as_json:
        print_files(queued["files"])
    done = _awaited(client, queued["id"] or 0, pane)
    if as_json:
        print_json(done)
    elif done["landed"]:
        print_text(landing_outcome(done))
        if done["note"]:
            note(done["note"])
        for each in moved_bases(done):
            note(f"To take it back, on {each['base']} in {each['path']}: git reset --keep {each['before'][:10]}")
        if not moved_bases(done):
            note(f"To take it back, on {done['base']}: git reset --keep {done['before'][:10]}")
    elif done["check"] and not done["check"]["passed"]:
        note(done["check"]["output"])
    if not done["landed"]:
        note(f"roost: {why_not_landed(done)}")
        if done["phase"] == "failed":
            offer(client, pane, "conflicts" if done["conflicts"] else "check", send, asking=not as_json)
        sys.exit(1)
    return mark_seen(client, pane)


@click.command()
@click.argument("name", required=False, shell_complete=complete_pane)
@json_option
def landings(name: str | None, as_json: bool) -> None:
    """List the landings of the last 30 days.

    With a pane or a branch, list only its own.
    """
    found = Client().landings(name)
    if as_json:
        return print_json(found)
    rows = [
        (
            each["id"],
            moment(each["asked_at"]),
            each["revision"][:10],
            each["phase"],
            excerpt(landing_outcome(each), 200),
        )
        for each in found
    ]
    return print_table(("ID", "ASKED", "REVISION", "PHASE", "RESULT"), rows) if rows else note("No landings.")


def _awaited(client: Client, landing: int, name: str) -> shapes.Landing:
    """Ctrl+C cancels it, unless it is too late for that."""
    try:
        return client.landing(landing, name)
    except KeyboardInterrupt:
        try:
            return client.cancel_landing(landing, name)
        except Conflict:
            return client.landing(landing, name)


def _cancel(client: Client, name: str) -> shapes.Landing:
    for landing in client.landings(name):
        if landing["id"] and landing["ended_at"] is None:
            return client.cancel_landing(landing["id"], name)
    raise Conflict(f"{name} is not being landed.", "`roost landings` lists the landings.")


def _edited(plan: shapes.Landing) -> str:
    """The message, from the editor that git would open. A line of it may begin with `#`."""
    files = "".join(f"#   {file['status']:9} {excerpt(file['path'], 200)}\n" for file in plan["files"][:500])
    about = f"# What is below this line is dropped. With no message, nothing lands.\n# To land on {plan['base']}:\n"
    asked = subprocess.run(["git", "var", "GIT_EDITOR"], capture_output=True)
    editor = os.fsdecode(asked.stdout).strip() or None
    text = click.edit(f"{plan['message']}\n\n{SCISSORS}\n{about}{files}", editor=editor, require_save=False)
    if message := (text or "").partition(SCISSORS)[0].strip():
        return message
    raise Invalid("The message is empty, so nothing landed.")
