"""`roost pr`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from roost.cli.arguments import name_argument
from roost.cli.output import json_option, note, print_json, print_text
from roost.cli.work import mark_seen, print_files, revision_option
from roost.client import Client
from roost.errors import Invalid
from roost.text import excerpt, pull_state, push_outcome

if TYPE_CHECKING:
    from roost import shapes


@click.command()
@name_argument
@revision_option
@click.option("--title", metavar="T", help="By default, the task's title or the first commit's subject.")
@click.option("--body", metavar="T", help="By default, the repository's template or the commits' messages.")
@click.option("--draft", is_flag=True, help="Open it as a draft.")
@click.option("--follow", is_flag=True, help="Give the agent its failed checks, comments and conflicts from now on.")
@click.option("--no-check", is_flag=True, help="Do not run the project's check.")
@click.option("--status", is_flag=True, help="Push nothing: show its state, failed checks and comments.")
@click.option("--unfollow", is_flag=True, help="Push nothing: stop following it.")
@json_option
def pr(pane: str, no_check: bool, status: bool, unfollow: bool, as_json: bool, **options: Any) -> None:
    """Push a worktree's work, and open or update its pull request.

    NAME is a pane or a branch. The work is committed, and is pushed only if its check passes.
    """
    client = Client()
    if status or unfollow:
        if no_check or any(value not in (None, False) for value in options.values()):
            raise Invalid("--status and --unfollow push nothing, so they take no option for a push.")
        return _show(client.unfollow(pane) if unfollow else client.pull_requests(pane), pane, as_json)
    done = client.pr(pane, check=not no_check, **options)
    if as_json:
        print_json(done)
    else:
        print_files(done["files"])
        for each in done["pulls"]:
            print_text(push_outcome(each))
        if done["note"]:
            note(done["note"])
        if done["following"]:
            note(f"roost follows it, until `roost pr {pane} --unfollow`.")
    return mark_seen(client, pane)


def _show(found: list[shapes.PullDetail], name: str, as_json: bool) -> None:
    if as_json:
        return print_json(found)
    if not found:
        return note(f"{name} has no pull request. `roost pr {name}` opens one.")
    return print_text("\n\n".join("\n".join(_lines(pull)) for pull in found))


def _lines(pull: shapes.PullDetail) -> Iterator[str]:
    yield f"{pull_state(pull, alone=True)}: {excerpt(pull['title'], 200)}"
    yield pull["url"]
    if pull["why"]:
        yield pull["why"]
    for check in pull["failed"]:
        yield f"\nFailed: {excerpt(' · '.join(filter(None, (check['name'], check['summary'], check['url']))), 500)}"
    for comment in pull["comments"]:
        place = ":".join(str(each) for each in (comment["path"], comment["line"]) if each)
        yield f"\n{excerpt(' · '.join(filter(None, (comment['author'], place, _who_has(comment)))), 500)}"
        yield from (f"> {line}" for line in comment["text"].splitlines())


def _who_has(comment: shapes.PullComment) -> str | None:
    if comment["edited"]:
        return "edited since it was sent to the agent"
    if comment["sent"]:
        return "sent to the agent"
    return None if comment["trusted"] else "shown to you only"
