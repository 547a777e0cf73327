"""`roost worktrees`."""

import sys

import click

from roost.cli.output import json_option, note, pass_down, print_json, print_table
from roost.cli.work import note_trashed
from roost.client import Client

NONE = "No worktrees. `roost new VENDOR --worktree BRANCH` makes one."


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def worktrees(ctx: click.Context, as_json: bool) -> None:
    """List the git worktrees made for panes, or prune them."""
    if ctx.invoked_subcommand is None:
        ctx.invoke(list_, as_json=as_json)
    else:
        pass_down(ctx, as_json=as_json)


@worktrees.command("list")
@json_option
def list_(as_json: bool) -> None:
    """Each worktree, with its panes, changed files and unmerged commits."""
    trees = Client().worktrees()
    if as_json:
        return print_json(trees)
    rows = [(t["branch"], ", ".join(t["panes"]) or None, t["changes"], t["unmerged"], t["path"]) for t in trees]
    return print_table(("BRANCH", "PANES", "CHANGES", "UNMERGED", "PATH"), rows) if rows else note(NONE)


@worktrees.command()
@click.argument("branches", metavar="[BRANCH]...", nargs=-1)
@json_option
def prune(branches: tuple[str, ...], as_json: bool) -> None:
    """Remove those that no pane uses and that hold no work.

    Nothing is forced. Exits 1 if one that you named has to stay.
    """
    trees = Client().prune_worktrees(*branches)
    if as_json:
        print_json(trees)
    elif trees:
        print_table(None, [(tree["branch"], f"Kept. {tree['kept']}" if tree["kept"] else "Removed.") for tree in trees])
        for tree in trees:
            note_trashed(tree)
    else:
        note(NONE)
    sys.exit(1 if branches and any(tree["kept"] for tree in trees) else 0)
