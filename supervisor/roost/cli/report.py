"""`roost report`."""

from __future__ import annotations

import shutil
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from textwrap import indent
from typing import TYPE_CHECKING

import click

from roost.cli.asking import stuck_screen
from roost.cli.history import folder, since_option
from roost.cli.output import json_option, note, note_unanswered, print_json, span, tokens
from roost.cli.tasks import print_tasks
from roost.client import Client
from roost.history.tables import dollars
from roost.text import excerpt, gist, inert, landing_outcome, moment, plural, pull_state, tally

if TYPE_CHECKING:
    from roost import shapes

MARKS = {"completed": ("✓", "green"), "failed": ("✗", "red"), "interrupted": ("■", None), None: ("●", "blue")}
WAITED_FOR = {
    "limit": "a limit",
    "budget": "its budget",
    "failure": "a failure",
    "screen": "an unknown screen",
    "draft": "a draft",
    "uncertain": "an uncertain prompt",
    "refused": "a refused prompt",
    "question": "an answer",
}


@click.command()
@since_option
@json_option
def report(since: float, as_json: bool) -> None:
    """Say what each pane did in the last day, and what needs you."""
    given = click.get_current_context().get_parameter_source("since") != click.core.ParameterSource.DEFAULT
    client = Client()
    start = since if given else time.time() - 86400
    panes = client.report(start)
    note_unanswered(client.unanswered)
    if as_json:
        return print_json(panes)
    tasks = client.tasks(since=max(start, 0))
    tasks = [task for task in tasks if task["state"] in ("stuck", "ready") or task["changed_at"] >= start]
    if tasks := sorted(
        (task for task in tasks if task["state"] != "waiting"), key=lambda task: task["state"] != "stuck"
    ):
        print_tasks(tasks)
        click.echo()
    if not panes:
        return None if tasks else note("No pane did anything in that time.")
    width = max(60, shutil.get_terminal_size((120, 0)).columns)
    for pane in panes:
        click.echo("\n".join(_page(pane, width)) + "\n")
    outcomes = Counter(turn["outcome"] or "running" for pane in panes for turn in pane["turns"])
    costs = [pane["cost"] for pane in panes if pane["cost"] is not None]
    unpriced = sum(pane["unpriced_calls"] for pane in panes)
    cost = dollars({"cost": sum(costs) if costs else None, "unpriced_calls": unpriced})
    needy = ", ".join(pane["pane"] for pane in panes if pane["needs"]) or "none"
    turns = ", ".join(f"{number} {outcome}" for outcome, number in outcomes.most_common()) or "none"
    click.echo(f"Turns: {turns}. Cost: {cost}. Panes that need you: {needy}.")
    if waiting := sum(task["state"] in ("stuck", "ready") for task in tasks):
        click.echo(f"Tasks that need you: {waiting}.")
    return None


def _page(pane: shapes.PaneReport, width: int) -> Iterator[str]:
    facts = (
        ":".join(filter(None, (pane["vendor"], pane["account"]))),
        pane["branch"] or folder(pane["cwd"]),
        "removed" if pane["removed"] else pane["state"],
        pane["queued"] and f"{pane['queued']} queued",
        _work(pane["changes"], None),
        tokens(pane["usage"]),
        pane["cost"] is not None and dollars(pane),
    )
    yield f"{click.style(pane['pane'], bold=True)}  {inert(' · '.join(str(each) for each in facts if each))}"
    for need in pane["needs"]:
        yield click.style("  Needs you: ", fg="yellow") + inert(need).replace("\n", "\n    ")
    if screen := pane.get("screen"):
        yield indent(inert(stuck_screen(pane["pane"], screen)), "    ")
    if pane["earlier_turns"]:
        yield f"  {pane['earlier_turns']} earlier turns are left out."
    for turn in pane["turns"]:
        yield from _turn(turn, width)
    for landing in pane["landings"]:
        yield "  " + excerpt(f"{moment(landing['asked_at'])}  {landing_outcome(landing)}", 2 * width)
    for pull in pane["pulls"]:
        yield "  " + excerpt(f"{pull_state(pull, alone=True)}: {pull['url']}", 2 * width)
    yield from ("  " + excerpt(each, width - 2) for each in _denials(pane["denials"]))
    for kind, words in WAITED_FOR.items():
        if spans := [(each["until"] or time.time()) - each["since"] for each in pane["waits"] if each["kind"] == kind]:
            yield f"  Waited {span(sum(spans))} for {words}" + (f", in {len(spans)} waits." if spans[1:] else ".")
    if pane["moved_to"]:
        yield f"  Its work moved to {pane['moved_to']}."


def _denials(denials: list[shapes.Decision]) -> Iterator[str]:
    """Each once. A CLI in a sandbox may try the same host at every turn."""
    times = defaultdict(list)
    for each in denials:
        times[each["by"], each["command"]].append(each["at"])
    for (by, command), (first, *later) in times.items():
        when = f"{1 + len(later)} times since {moment(first)}" if later else f"at {moment(first)}"
        yield f"Denied by {by} {when}: {command}"


def _turn(turn: shapes.Turn, width: int) -> Iterator[str]:
    (glyph, color), at = MARKS[turn["outcome"]], moment(turn["started_at"])
    yield f"  {click.style(glyph, fg=color)} {at}  {excerpt(turn['prompt'], width - len(at) - 6)}"
    answer = gist(turn["error"]) if turn["error"] else turn["reply"] or turn["outcome"] or "running"
    yield f"      {excerpt(answer, 2 * width - 6)}"
    if work := _work(turn["changes"], turn["check"]):
        yield f"      {work}{', since undone' if turn['undone'] else ''}"


def _work(changes: shapes.Changes | None, check: shapes.Check | None) -> str:
    files = changes["files"] if changes else 0
    changed = changes and files and f"{plural(files, 'file')} {tally(changes)}"
    checked = check and ("check passed" if check["passed"] else click.style("check failed", fg="red"))
    return ", ".join(each for each in (changed, checked) if isinstance(each, str))
