"""Commands that review, undo and land an agent's work."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

import click

from roost.catalog import SHELL
from roost.cli.arguments import pane_argument, panes_named
from roost.cli.output import json_option, note, print_json, print_table, print_text
from roost.client import Client
from roost.errors import Invalid
from roost.text import tally

if TYPE_CHECKING:
    from roost import shapes

send_option = click.option("--send", is_flag=True, help="Hand a failure to the agent, without asking.")


@click.command()
@pane_argument
@click.option("--turn", type=click.IntRange(0), metavar="ID", help="Only this turn's changes.")
@click.option("--stat", is_flag=True, help="List the files instead.")
@json_option
def diff(pane: str, turn: int | None, stat: bool, as_json: bool) -> None:
    """Show all of a pane's work, committed or not; or one turn's."""
    client = Client()
    found = client.diff(pane, turn, patch=not stat)
    if as_json:
        return print_json(found)
    if sys.stdout.isatty():
        client.seen(pane)
    if not found["files"]:
        note("No changes.")
    elif stat:
        _print_files(found["files"])
    else:
        from roost.cli.paging import show_patch

        show_patch(found["patch"])
    _note_left_out(found["left_out"])
    for words in (found["doubt"], None if found["whole"] else "The patch is cut at 8 MiB; --stat lists every file."):
        if words:
            note(words)
    return None


@click.command()
@pane_argument
@click.option("--turn", type=click.IntRange(0), metavar="ID", help="This turn and the later ones.")
@click.option("--dry-run", is_flag=True, help="Only list what would change.")
@click.option("--force", is_flag=True, help="Even if some of the changes may be someone else's.")
@json_option
def undo(pane: str, turn: int | None, dry_run: bool, force: bool, as_json: bool) -> None:
    """Take back the last turn that changed files. Your own edits stay."""
    done = Client().undo(pane, turn, dry_run=dry_run, force=force)
    _print_undone(done, "Would undo" if dry_run else "Undid", as_json)
    if done["committed"] and not as_json:
        note("The agent's commits stay; what reverses them is left uncommitted.")
    if not (dry_run or as_json):
        note(f"`roost redo {pane}` brings it back.")


@click.command()
@pane_argument
@json_option
def redo(pane: str, as_json: bool) -> None:
    """Bring back what the last undo took away."""
    _print_undone(Client().redo(pane), "Redid", as_json)


@click.command()
@pane_argument
@send_option
@json_option
def check(pane: str, send: bool, as_json: bool) -> None:
    """Run the project's check on a pane's work. Exits 1 if it fails."""
    client = Client()
    verdict = client.check(pane)
    if as_json:
        print_json(verdict)
    else:
        if verdict["output"]:
            print_text(verdict["output"])
        note(f"The check {'passed' if verdict['passed'] else 'failed'}.")
    if not verdict["passed"]:
        _offer(client, pane, "check", send, asking=not as_json)
        sys.exit(1)


@click.command()
@pane_argument
@click.option("--squash", is_flag=True, help="As one commit.")
@click.option("-m", "--message", metavar="TEXT", help="For the commit; by default, the prompt that began the work.")
@click.option("--no-check", is_flag=True, help="Do not run the project's check.")
@send_option
@json_option
def land(pane: str, squash: bool, message: str | None, no_check: bool, send: bool, as_json: bool) -> None:
    """Put a worktree's work on its base branch, if its check passes.

    It is all or nothing, and never pushes. Exits 1 after a conflict or a failed check.
    """
    client = Client()
    done = client.land(pane, squash=squash, message=message, check=not no_check)
    if as_json:
        print_json(done)
    elif done["commit"]:
        print_text(f"Landed {done['branch']} on {done['base']}: {done['before'][:10]}..{done['commit'][:10]}")
        note(done["note"] or f"To take it back, on {done['base']}: git reset --keep {done['before'][:10]}")
    elif done["check"]:
        note(done["check"]["output"])
    if not done["landed"]:
        note(f"roost: {done['why']} Nothing was changed.")
        _offer(client, pane, "conflicts" if done["conflicts"] else "check", send, asking=not as_json)
        sys.exit(1)
    client.seen(pane)  # or it would stay among those that wait for you


@click.command("exec", context_settings={"ignore_unknown_options": True})
@pane_argument
@click.argument("command", nargs=-1, required=True)
@json_option
def exec(pane: str, command: tuple[str, ...], as_json: bool) -> None:
    """Run a command in a pane's folder, with its ROOST_PORT.

    COMMAND goes after --. The exit status is the command's.
    """
    client = Client()
    found = client.pane(pane)
    if as_json or found.get("machine"):
        ran = client.exec(pane, command)
        print_json(ran) if as_json else print_text(ran["output"].removesuffix("\n"))
        sys.exit(124 if ran["exit_code"] is None else ran["exit_code"])
    import signal

    try:  # here it can have the terminal itself
        os.chdir(found["cwd"])
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        ours = {"PWD": found["cwd"], "ROOST_PANE": found["name"], "ROOST_PORT": str(found["port"] or "")}
        os.execvpe(command[0], command, os.environ | ours)
    except (OSError, ValueError) as error:
        why = error.strerror if isinstance(error, OSError) else error
        fix = f"For a line of shell: `roost exec {pane} -- sh -c LINE`." if " " in command[0] else ""
        raise Invalid(f"Cannot run {command[0]!r} in {found['cwd']}: {why}.", fix) from None


def discard_each(names: Sequence[str], as_json: bool) -> None:
    """`roost rm --discard`. The way back is printed as each goes, in case a later one is refused."""
    client, results = Client(), []
    for pane in panes_named(client, names):
        results.append(gone := client.discard(pane["name"]))
        (note if as_json else print_text)(f"Discarded {pane['name']}. To get its work back: {gone['restore']}")
    if as_json:
        print_json(results)


def _offer(client: Client, pane: str, what: Literal["check", "conflicts"], send: bool, *, asking: bool) -> None:
    if client.pane(pane)["vendor"] == SHELL:
        return
    if asking and not send and sys.stdin.isatty() and sys.stderr.isatty():
        send = click.confirm(f"Hand it to {pane}?", err=True)
    elif not send:
        note("With --send, this is handed to the agent.")
    if send:
        note(f"Sent to {pane}, as prompt {client.fix(pane, what)['id']}.")


def _print_files(files: Sequence[shapes.ChangedFile]) -> None:
    def row(file: shapes.ChangedFile) -> tuple[str, str, str]:
        path = f"{file['was']} → {file['path']}" if file["was"] else file["path"]
        return file["status"], "binary" if file["binary"] else tally(file), path

    print_table(None, map(row, files))


def _print_undone(done: shapes.Undone, verb: str, as_json: bool) -> None:
    if as_json:
        return print_json(done)
    note(f"{verb} turn{'s' * (len(done['turns']) > 1)} {', '.join(map(str, sorted(done['turns'])))}.")
    _print_files(done["files"])
    return _note_left_out(done["left_out"])


def _note_left_out(paths: Sequence[str]) -> None:
    if paths:
        note(f"Left out, as over 10 MiB, ignored, or a repository of its own: {', '.join(paths)}")
