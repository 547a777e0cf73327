"""Adding tasks: all of a request's, or none."""

import asyncio
import itertools
import re
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from typing import cast

from roost import shapes
from roost.backlog import queries
from roost.backlog.rows import TaskRow
from roost.catalog import registry
from roost.checkouts.git import Git
from roost.checkouts.project import Project
from roost.checkouts.worktrees import further
from roost.errors import Invalid, Taken, TooLarge, Unavailable
from roost.limits import budgets
from roost.panes.fleet import Fleet
from roost.panes.starting.creation import NAME
from roost.prompts import vetted
from roost.sandbox import proof
from roost.sandbox.launcher import Environment
from roost.text import excerpt, suggestion

MOST_TRIES, MOST_VENDORS = 20, 5


async def add(
    fleet: Fleet,
    project: Project,
    environment: Environment,
    wanted: Sequence[shapes.NewTask],
    like: TaskRow,
    adapt: Callable[[TaskRow], TaskRow] = lambda task: task,
) -> list[TaskRow]:
    """Each is as `like`, with a name, a text and what `adapt` gives it. Returns those that are new."""
    db, git = fleet.db, Git(str(project.root), environment)
    if len(wanted) > shapes.MOST_TASKS:
        raise _too_many()
    listing = ("list branches", "for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads")
    branches = [name for each in (git, *map(git.at, like.also)) for name in (await each.do(*listing)).split("\n")]
    known, by_source = queries.states(db), queries.sources(db, like.project)
    taken = {*known, *(name.partition("/")[0] for name in branches), *(pane.row.name for pane in fleet.panes.values())}
    fresh: list[tuple[TaskRow, str]] = []
    for each in wanted:
        if (source := each.get("source")) not in by_source and by_source.keys().isdisjoint(each.get("part_of", ())):
            text = _text(each["text"])
            title = excerpt(each.get("title") or re.sub(r"^#+\s", "", text.partition("\n")[0]), 200) or "A task"
            taken.add(name := _name(each.get("name"), title, taken))
            by_source |= {source: name} if source else {}
            fresh.append((replace(like, name=name, title=title, source=source, after=each.get("after", [])), text))
    if queries.open_count(db, like.project) + len(fresh) > shapes.MOST_TASKS:
        raise _too_many()
    order = _ordered({task.name: [by_source.get(each, each) for each in task.after] for task, _ in fresh}, known)
    with db.transaction():
        added = [queries.add(db, adapt(replace(task, after=order[task.name])), text) for task, text in fresh]
        db.emit("tasks.added", None, tasks=[task.name for task in added[:100]])
    return added


async def template(fleet: Fleet, project: Project, home: str, asked: shapes.TaskOptions) -> TaskRow:
    """A task with these options, and the project's for the rest. Only a trusted file may have work land or go out."""
    usual = project.settings.tasks
    vendors, reviewer = list(dict.fromkeys(asked.get("vendor") or usual.vendor)), asked.get("review") or usual.review
    if not 0 < len(vendors) <= MOST_VENDORS:
        fix = f'Give --vendor, or put vendor = ["NAME"] under [tasks] in {project.file}.'
        raise Invalid(f"A task needs from 1 to {MOST_VENDORS} vendors.", fix)
    for vendor in filter(None, (*vendors, reviewer)):
        check_vendor(vendor)
    tries = usual.attempts if (given := asked.get("attempts")) is None else given
    if not 0 < tries <= MOST_TRIES:
        raise Invalid(f"A task has from 1 to {MOST_TRIES} attempts for each vendor.")
    if sandbox := asked.get("sandbox") is not False:
        await check_sandbox(fleet)
    return TaskRow(
        project=home,
        name="",
        title="",
        vendors=vendors,
        reviewer=reviewer,
        ending=asked.get("then") or cast("shapes.Then", usual.then if project.trusted else "wait"),
        most_tries=tries,
        budget=budgets.checked(asked.get("budget")),
        sandbox=sandbox,
        also={str(each.project): each.branch for each in further.located(home, asked.get("also") or ()).values()},
        changed_at=time.time(),
    )


def check_vendor(name: str) -> None:
    if registry.vendor(name).store is None:
        raise Invalid(f"roost cannot read the turns of {name}, so it cannot give it a task or a review.")


async def check_sandbox(fleet: Fleet) -> None:
    try:
        await asyncio.to_thread(proof.proven, fleet.context.paths)
    except Unavailable as lack:
        raise Unavailable(lack.message, f"{lack.fix} Or pass --no-sandbox, and answer what the agent asks.") from None


def _text(text: str) -> str:
    """An error names the task, which may be one of many."""
    if not text.strip():
        raise Invalid("The task is empty.")
    which = f"The task '{excerpt(text, 60)}'"
    if len(text) > shapes.LONGEST_TASK:
        raise TooLarge(f"{which} is over {shapes.LONGEST_TASK:,} characters.", "Put the rest in a file, and name that.")
    try:
        return vetted(text).strip()
    except Invalid as error:
        raise Invalid(f"{which} cannot be typed. {error.message}", "Remove it.") from None


def _name(asked: str | None, title: str, taken: Collection[str]) -> str:
    """It is also that of its pane and its branch."""
    if asked is None:
        stem = "-".join(re.findall(r"\w+", title.partition("[[")[0].lower())[:4])[:32].strip("-") or "task"
        names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
        return next(name for name in names if name not in taken)
    if not NAME.fullmatch(asked) or len(asked) > 48 or re.search(r"\.\.|\.$|\.lock$|^HEAD$", asked):
        raise Invalid(f"'{excerpt(asked, 80)}' cannot be a task's name.", "Use up to 48 letters, digits, `_` and `-`.")
    if asked in taken:
        raise Taken(f"A task, a pane or a branch is already named {asked}.", "Choose another name.")
    return asked


def _ordered(after: dict[str, list[str]], known: Mapping[str, object]) -> dict[str, list[str]]:
    if missing := {each for names in after.values() for each in names} - after.keys() - known.keys():
        unknown = min(missing)
        raise Invalid(f"No task is named '{excerpt(unknown, 80)}'.", suggestion(unknown, known) or "See `roost tasks`.")
    try:
        TopologicalSorter(after).prepare()
    except CycleError as error:
        raise Invalid(f"These tasks would wait for each other: {excerpt(' → '.join(error.args[1]), 300)}.") from None
    return after


def _too_many() -> TooLarge:
    return TooLarge(f"A project may have at most {shapes.MOST_TASKS:,} tasks that are neither done nor dropped.")
