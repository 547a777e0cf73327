"""Commands that review, undo and check an agent's work. Their NAME is a pane, or a worktree's branch."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Literal

import click

from roost.catalog import SHELL
from roost.cli.arguments import name_argument, panes_named
from roost.cli.output import json_option, note, print_json, print_table, print_text
from roost.client import Client
from roost.errors import Invalid, NotFound
from roost.text import tally

if TYPE_CHECKING:
    from roost import shapes

revision_option = click.option(
    "--revision", metavar="R|latest", help="Refuse unless the work is at R; by default, the one that was last shown."
)
send_option = click.option("--send", is_flag=True, help="Hand a failure to the agent, without asking.")


@click.command()
@name_argument
@click.option("--turn", type=click.IntRange(0), metavar="ID", help="Only this turn's changes.")
@click.option("--stat", is_flag=True, help="List the files instead.")
@json_option
def diff(pane: str, turn: int | None, stat: bool, as_json: bool) -> None:
    """Show the work of a pane or a branch.

    That is all of it, committed or not; or one turn's.
    """
    client = Client()
    try:
        found = client.diff(pane, turn, patch=not stat, binary=not (as_json or sys.stdout.isatty()))
    except NotFound:
        if turn or not (landed := _landed(client, pane)):
            raise
        found = landed
    if as_json:
        return print_json(found)
    if sys.stdout.isatty():
        mark_seen(client, pane)
    if not found["files"]:
        note("No changes.")
    elif stat:
        print_files(found["files"])
    else:
        from roost.cli.paging import show_patch

        show_patch(found["patch"])
    _note_left_out(found["left_out"])
    for words in (found["doubt"], None if found["whole"] else "The patch is cut at 8 MiB; --stat lists every file."):
        if words:
            note(words)
    if found["revision"] and found["files"] and sys.stderr.isatty():
        note(f"Revision {found['revision'][:10]}.")
    if not (found["whole"] or sys.stdout.isatty()):
        sys.exit(1)  # or a script would apply a part
    return None


@click.command()
@name_argument
@click.option("--turn", type=click.IntRange(0), metavar="ID", help="This turn and the later ones.")
@revision_option
@click.option("--dry-run", is_flag=True, help="Only list what would change.")
@click.option("--force", is_flag=True, help="Even if some of the changes may be someone else's.")
@json_option
def undo(pane: str, turn: int | None, revision: str | None, dry_run: bool, force: bool, as_json: bool) -> None:
    """Take back the last turn that changed files.

    What you edited before or after that turn stays. What you edited during it counts as the turn's.
    """
    client = Client()
    if not (dry_run or revision or force or as_json) and on_terminal():
        revision = _confirmed(client, pane, turn)
    done = client.undo(pane, turn, revision=revision, dry_run=dry_run, force=force)
    _print_undone(done, "Would undo" if dry_run else "Undid", as_json)
    if done["committed"] and not as_json:
        note("The agent's commits stay; what reverses them is left uncommitted.")
    if not (dry_run or as_json):
        kept = f" The files as they were are in {done['trash']}." if done["trash"] else ""
        note(f"`roost redo {pane}` brings it back.{kept}")


@click.command()
@name_argument
@json_option
def redo(pane: str, as_json: bool) -> None:
    """Bring back what the last undo took away."""
    _print_undone(Client().redo(pane), "Redid", as_json)


@click.command()
@name_argument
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
        offer(client, pane, "check", send, asking=not as_json)
        sys.exit(1)


@click.command("exec", context_settings={"ignore_unknown_options": True})
@name_argument
@click.argument("command", nargs=-1, required=True)
@json_option
def exec(pane: str, command: tuple[str, ...], as_json: bool) -> None:
    """Run a command in a pane's folder, with its ROOST_PORT.

    COMMAND goes after --. The exit status is the command's.
    """
    client = Client()
    found = None if as_json or ":" in pane else _place(client, pane)
    if found is None:
        ran = client.exec(pane, command)
        if as_json:
            print_json(ran)
        else:
            print_text(ran["output"].removesuffix("\n"))
        sys.exit(124 if ran["exit_code"] is None else ran["exit_code"])
    import signal

    from roost.checkouts import import_path

    found |= import_path.variables([found["PWD"]], os.environ)
    try:  # here it can have the terminal itself
        os.chdir(found["PWD"])
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        os.execvpe(command[0], command, os.environ | found)
    except (OSError, ValueError) as error:
        why = error.strerror if isinstance(error, OSError) else error
        fix = f"For a line of shell: `roost exec {pane} -- sh -c LINE`." if " " in command[0] else ""
        raise Invalid(f"Cannot run {command[0]!r} in {found['PWD']}: {why}.", fix) from None


def discard_each(names: Sequence[str], as_json: bool) -> None:
    """`roost rm --discard`. The way back is printed as each goes, in case a later one is refused."""
    client, results = Client(), []
    branches = {name for tree in client.worktrees() for name in (tree["branch"], tree["path"])}
    known = [[name] if name in branches else [each["name"] for each in panes_named(client, [name])] for name in names]
    for name in dict.fromkeys(name for each in known for name in each):
        results.append(gone := client.discard(name))
        (note if as_json else print_text)(f"Discarded {name}. To get its work back: {gone['restore']}")
        note_trashed(gone)
    if as_json:
        print_json(results)


def note_trashed(gone: shapes.Discarded | shapes.Worktree) -> None:
    if gone["trash"]:
        note(f"No commit has these, so they are kept in {gone['trash']}: {', '.join(gone['trashed'])}")


def mark_seen(client: Client, name: str) -> None:
    """Or the pane would stay among those that wait for you. A branch has no such mark."""
    with suppress(NotFound):
        client.seen(name)


def on_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def _landed(client: Client, name: str) -> shapes.Diff | None:
    """A task that is done has no worktree any more, but has what it landed."""
    with suppress(NotFound):
        if (landing := (task := client.task(name))["landing"]) and (patch := task["patch"]):
            base, files = landing["before"], landing["files"]
            return {
                "base": base,
                "revision": None,
                "files": files,
                "patch": patch,
                "whole": True,
                "left_out": [],
                "doubt": None,
                "comments": [],
                "repositories": [],
            }
    return None


def _confirmed(client: Client, name: str, turn: int | None) -> str | None:
    """In a checkout that the user works in too, the files are named first, as some may be the user's own."""
    if any(name in (tree["branch"], *tree["panes"]) for tree in client.worktrees()):
        return None
    plan = client.undo(name, turn, dry_run=True)
    _print_undone(plan, "Would undo", as_json=False)
    click.confirm("What you changed here during the turn goes too. Go on?", abort=True)
    return plan["revision"]


def _place(client: Client, name: str) -> dict[str, str] | None:
    """The variables of a command that runs there; None if only the daemon can run it, in a sandbox."""
    try:
        pane = client.pane(name)
    except NotFound:
        if not (trees := [tree for tree in client.worktrees() if name in (tree["branch"], tree["path"])]):
            raise
        if trees[1:]:  # the daemon knows whether they are one piece of work
            return {"PWD": client.diff(name, patch=False)["repositories"][0]["worktree"]}
        return {"PWD": trees[0]["path"]}
    if pane["sandbox"]:
        return None
    return {"PWD": pane["cwd"], "ROOST_PANE": pane["name"], "ROOST_PORT": str(pane["port"] or "")}


def offer(client: Client, pane: str, what: Literal["check", "conflicts"], send: bool, *, asking: bool) -> None:
    agents = (each for each in client.panes() if each["vendor"] != SHELL)
    if not (send or any(pane in (each["name"], each["branch"]) for each in agents)):
        return
    if asking and not send and sys.stdin.isatty() and sys.stderr.isatty():
        send = click.confirm(f"Hand it to {pane}?", err=True)
    elif not send:
        note("With --send, this is handed to the agent.")
    if send:
        note(f"Sent to {pane}, as prompt {client.fix(pane, what)['id']}.")


def print_files(files: Sequence[shapes.ChangedFile]) -> None:
    def row(file: shapes.ChangedFile) -> tuple[str, str, str]:
        path = f"{file['was']} → {file['path']}" if file["was"] else file["path"]
        return file["status"], "binary" if file["binary"] else tally(file), path

    print_table(None, map(row, files))


def _print_undone(done: shapes.Undone, verb: str, as_json: bool) -> None:
    if as_json:
        return print_json(done)
    note(f"{verb} {'turns' if done['turns'][1:] else 'turn'} {', '.join(map(str, sorted(done['turns'])))}.")
    print_files(done["files"])
    return _note_left_out(done["left_out"])


def _note_left_out(paths: Sequence[str]) -> None:
    if paths:
        note(f"Left out, as over 10 MiB, unreadable, ignored, or a repository of its own: {', '.join(paths)}")
