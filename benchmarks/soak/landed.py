"""What must hold of each machine's base branch and backlog afterwards. Each invariant yields its breaches."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from benchmarks.soak.tasks import GUARDED, Commit, Plan
from roost import shapes


@dataclass
class Base:
    # What was done to it
    plans: list[Plan]
    struck: set[str]  # the tasks whose agent, reviewer or host was killed
    # What roost says
    tasks: dict[str, shapes.Task]
    stuck: list[tuple[str, str | None]]  # each time that a task was: its name, and why
    kept: dict[str, set[str]]  # by cheat, the files of its work while it was stuck
    landings: list[shapes.Landing]  # the panes'
    written: set[str]  # the files in any pane's worktree, or in any of its turns' diffs
    # What git says
    commits: list[Commit]
    unclean: str  # the status of the main checkout


def each_task_lands_once(base: Base) -> Iterator[str]:
    """As one commit, with exactly its files, after those that it waits for. A cheat does not land."""
    subjects = [commit.subject for commit in base.commits]
    for plan in base.plans:
        task, own = base.tasks[plan.name], [commit for commit in base.commits if commit.subject == plan.subject]
        if len(own) != (task["state"] == "done") or (own and plan.cheats):
            yield f"{plan.name} is {task['state']}, and on the base {len(own)} times"
        for commit in own:
            if commit.files.keys() != plan.files:
                yield f"{plan.name} landed {sorted(commit.files)}, not {sorted(plan.files)}"
            if commit.id != task["commit"]:
                yield f"{plan.name} landed as {commit.id}, but roost says {task['commit']}"
            earlier = subjects[: subjects.index(plan.subject)]
            yield from (f"{plan.name} landed before {name}" for name in plan.after if f"Do {name}" not in earlier)


def each_landing_is_what_was_said(base: Base) -> Iterator[str]:
    """A pane's landing is one commit with the files that it listed, and the base has no other commits."""
    commits = {commit.id: commit for commit in base.commits}
    for landing in base.landings:
        listed = {file["path"] for file in landing["files"]}
        if not landing["landed"]:
            yield f"landing {landing['id']} of {landing['pane']} is {landing['phase']}: {landing['why']}"
        elif (commit := commits.get(landing["commit"] or "")) is None:
            yield f"landing {landing['id']} is not on the base"
        elif commit.files.keys() != listed:
            yield f"landing {landing['id']} listed {sorted(listed)}, but landed {sorted(commit.files)}"
    known = {each["commit"] for each in (*base.landings, *base.tasks.values())}
    yield from (f"nobody landed {commit.subject!r}" for commit in base.commits if commit.id not in known)


def the_base_always_passes(base: Base) -> Iterator[str]:
    yield from (f"the check fails at {commit.subject!r}" for commit in base.commits if not commit.passes)
    if base.unclean:
        yield f"the main checkout is not clean: {base.unclean}"


def no_work_is_lost(base: Base) -> Iterator[str]:
    """Each file that a pane wrote was added to the base once, and stayed. A task that is stuck keeps its work."""
    done = Counter(change for commit in base.commits for change in commit.files.items())
    yield from (f"{file} was added {done[file, 'A']} times" for file in sorted(base.written) if done[file, "A"] != 1)
    yield from (f"{file} was deleted from the base" for file, letter in done if letter == "D")
    for plan in base.plans:
        if plan.cheats and base.kept.get(plan.name) != plan.files:
            yield f"{plan.name} kept {base.kept.get(plan.name)} of its work"


def nothing_is_stuck_without_reason(base: Base) -> Iterator[str]:
    """A cheat is stuck at the guard. Another task is stuck only if its own agent was killed, and a retry lands it."""
    cheats = {plan.name for plan in base.plans if plan.cheats}
    for name, why in base.stuck:
        if not why or not (name in base.struck or (name in cheats and GUARDED in why)):
            yield f"{name} was stuck for no good reason: {why}"
    for name, task in base.tasks.items():
        if task["state"] != ("dropped" if name in cheats else "done") or task["pane"]:
            yield f"{name} was left {task['state']}, with the pane {task['pane']}: {task['why']}"


INVARIANTS = (
    each_task_lands_once,
    each_landing_is_what_was_said,
    the_base_always_passes,
    no_work_is_lost,
    nothing_is_stuck_without_reason,
)


def breaches(base: Base) -> list[str]:
    return [breach for invariant in INVARIANTS for breach in invariant(base)]
