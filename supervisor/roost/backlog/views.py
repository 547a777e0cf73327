"""Tasks as the JSON that clients get."""

from collections.abc import Iterator, Mapping
from contextlib import suppress

from roost import shapes
from roost.backlog import queries, reviewing, wording
from roost.backlog.rows import TaskRow
from roost.checkouts import diffs, hunks
from roost.checkouts.changeset import bare_environment, prefix_of
from roost.checkouts.git import Git
from roost.checkouts.landing import queue
from roost.checkouts.queries import last_landing
from roost.checkouts.rows import Landing
from roost.errors import RoostError
from roost.limits import budget_queries
from roost.limits.budget_queries import PaneBudget
from roost.panes.context import Context
from roost.records import pulls, spending, stamps, turns, views
from roost.records.database import Database
from roost.records.pulls import PullWork
from roost.records.rows import PaneRow


async def listed(context: Context, tasks: list[TaskRow]) -> list[shapes.Task]:
    db, states = context.db, queries.states_of(context.db, [name for task in tasks for name in task.after])
    halted = {project: _why_halted(db, project) for project in {task.project for task in tasks}}
    budgets = {project: _budget_of(db, project) for project in halted}
    return [
        shapes.Task(
            name=task.name,
            title=task.title,
            project=task.project,
            state=task.state,
            why=_waits_for(task, states, halted[task.project]) if task.state == "waiting" else task.why,
            actions=_actions(db, task, halted[task.project]),
            stamp=stamp(task),
            after=task.after,
            attempts=task.attempts,
            vendor=task.vendors[task.vendor],
            pane=pane.name if task.pane and (pane := db.find(PaneRow, task.pane)) else None,
            branch=task.name if task.path else None,
            commit=task.landed_as,
            pr=pulls.view(db, db.find(PullWork, task.pull_work)) if task.pull_work else None,
            cost=task.cost if task.cleaned else await cost(context, task),
            backlog_budget=budgets[task.project],
            issue=task.issue,
            proposed_by=task.proposed_by,
            changed_at=task.changed_at,
        )
        for task in tasks
    ]


def stamp(task: TaskRow) -> str:
    return stamps.of(task.id, task.state, task.attempts, task.why if task.state == "stuck" else None)


def _actions(db: Database, task: TaskRow, halted: str | None) -> list[str]:
    pane = db.find(PaneRow, task.pane) if task.pane else None
    landing = ["land"] if pane else []
    if task.unread:
        return ["drop"] if task.state == "waiting" else []
    if task.state in ("done", "dropped"):
        return ["retry"] if task.state == "dropped" and task.cleaned else []
    if task.state == "waiting" and task.proposed_by:
        return ["accept", "drop"]
    if task.state == "waiting" and halted:
        return [
            "backlog_budget" if (backlog := queries.backlog(db, task.project)) and backlog.running else "start",
            "drop",
        ]
    if task.stuck_on == "backlog_budget":
        return ["backlog_budget", *landing, "drop"]
    if task.state == "ready" and task.pull_work:  # it waits for the forge
        return ["drop"]
    if task.state == "ready":
        return [*landing, "drop"]
    if task.state != "stuck":
        return ["drop"]
    if pane and pane.hold and pane.hold["kind"] == "budget":
        return ["budget", *landing, "drop"]
    return ["start", "retry", "drop"] if task.stuck_on == "base" else ["retry", *landing, "drop"]


async def detail(context: Context, task: TaskRow, *, parsed: bool = False) -> shapes.TaskDetail:
    db, patch, files, landing = context.db, None, None, own_landing(context, task)
    if task.landed_as and task.landed_on:
        with suppress(RoostError):  # the repository no longer has them
            patch, whole, changed = await _landed(task, landing)
            files = hunks.of_files(changed, patch, whole=whole)[0] if parsed else None
    pane = db.find(PaneRow, task.pane or 0)
    return shapes.TaskDetail(
        **(await listed(context, [task]))[0],
        text=queries.text_of(db, task.id),
        turns=[*queries.kept_turns(db, task.id), *(turns_of(db, pane) if pane else ())],
        reviews=[reviewing.view(each) for each in queries.reviews(db, task.id)],
        landing=queue.view(landing) if landing else None,
        patch=None if parsed else patch,
        files=files,
    )


async def _landed(task: TaskRow, landing: Landing | None) -> tuple[str, bool, list[shapes.ChangedFile]]:
    """The patch, whether that is whole, and the files, of all its repositories."""
    git, patch, whole, files = Git(task.project, bare_environment()), "", True, []
    spans = [(git, "", task.landed_on or "", task.landed_as or "")]
    for each in landing.repositories[1:] if landing else ():
        spans.append(
            (git.at(each["path"]), prefix_of(each["worktree"]), each["before"], each["commit"] or each["before"])
        )
    for there, prefix, old, new in spans:
        files += diffs.under(prefix, await diffs.files(there, old, new))
        if whole:
            more, whole = await diffs.patch(there, old, new, (), binary=False, prefix=prefix)
            patch += more
    return patch, whole, files


def own_landing(context: Context, task: TaskRow) -> Landing | None:
    """Another branch may have had the same folder."""
    row = last_landing(context.db, task.path or "")
    own = row and row.branch == task.name and row.asked_at >= (task.started_at or 0)
    return context.landings.get(row.id) if row and own else None


def turns_of(db: Database, pane: PaneRow) -> Iterator[shapes.Turn]:
    return (views.turn(db, pane, turn, steps=0) for page in turns.pages(db, pane.id) for turn in page)


async def cost(context: Context, task: TaskRow) -> float | None:
    """All its panes derive from its first."""

    def read(db: Database, first: int, prices: spending.Prices) -> float | None:
        calls = budget_queries.spent_under(db, PaneBudget(pane=first, budget={}))
        return spending.total(spending.cost(call, prices) for call in calls)

    return await context.db.read_aside(read, task.first_pane, context.config().prices) if task.first_pane else None


def _waits_for(task: TaskRow, states: Mapping[str, shapes.TaskState], halted: str | None) -> str | None:
    if task.unread:
        return f"{wording.by_outsider(task)} Read it before you accept it. `roost tasks show {task.name}` has its text."
    if task.issue and task.proposed_by:
        return f"{wording.by_outsider(task)} `roost tasks retry {task.name}` accepts it."
    if task.proposed_by:
        return f"{task.proposed_by} proposed it. `roost tasks retry {task.name}` accepts it."
    if dropped := next((name for name in task.after if states[name] == "dropped"), None):
        return f"After {dropped}, which was dropped. `roost tasks retry {dropped}` takes that up again."
    if unmet := [f"{name} ({states[name]})" for name in task.after if states[name] != "done"]:
        return f"After {diffs.listed(unmet, 3)}."
    return halted or task.why


def _budget_of(db: Database, project: str) -> shapes.Budget | None:
    backlog = queries.backlog(db, project)
    shared = budget_queries.team_budget(db, backlog.team) if backlog else None
    return shared.budget if shared else None


def _why_halted(db: Database, project: str) -> str | None:
    if not ((backlog := queries.backlog(db, project)) and backlog.running):
        return "The backlog is not running. `roost tasks start` sets it going."
    overspent = queries.overspent(db, backlog)
    return overspent and f"{overspent} {wording.RAISE_BUDGET}"
