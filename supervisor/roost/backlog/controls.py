"""What a user does to a backlog and its tasks."""

import asyncio
import os
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace

from roost import shapes
from roost.backlog import adding, queries, views, wording
from roost.backlog.decisions import ACTIVE, Changes
from roost.backlog.rows import BacklogRow, Pending, TaskRow
from roost.backlog.runner import Runner
from roost.catalog import probe, registry
from roost.checkouts import project as projects
from roost.checkouts.changeset import bare_environment
from roost.checkouts.location import locate, project_of
from roost.checkouts.project import Project
from roost.checkouts.queries import worktree_at
from roost.errors import Conflict, Forbidden, Invalid, NotFound, TooLarge
from roost.limits import budget_queries, budgets
from roost.panes import controls
from roost.panes.pane import Pane
from roost.prompts import vetted
from roost.review.subjects import environment_of
from roost.sandbox.launcher import Environment
from roost.text import excerpt, suggestion

MOST_JOBS, MOST_PROPOSALS = 50, 50
OPTIONS = {  # each of a request's, and the field of a task that it sets
    "vendor": "vendors",
    "review": "reviewer",
    "then": "ending",
    "attempts": "most_tries",
    "budget": "budget",
    "sandbox": "sandbox",
    "also": "also",
}
NO_CHECK = (
    "The project has no check, so roost cannot tell whether a task is right. Each waits for you to read and land it."
)


def named(runner: Runner, name: str) -> TaskRow:
    if task := queries.named(runner.db, name):
        return task
    advice = suggestion(name, queries.states(runner.db)) or "See `roost tasks`."
    raise NotFound(f"No task is named '{excerpt(name, 80)}'.", advice)


def home_of(runner: Runner, folder: str) -> tuple[Project, str]:
    folder = os.path.normpath(os.path.join(os.path.expanduser("~"), os.path.expanduser(folder)))
    return projects.require(folder, runner.context.paths), project_of(folder)


async def add(runner: Runner, request: shapes.NewTasks) -> shapes.Added:
    project, home = home_of(runner, request["folder"])
    like = await adding.template(runner.fleet, project, home, request)
    return await add_like(runner, project, request, request["tasks"], like)


async def add_like(
    runner: Runner,
    project: Project,
    request: shapes.NewTasks | shapes.ImportIssues,
    wanted: Sequence[shapes.NewTask],
    like: TaskRow,
    adapt: Callable[[TaskRow], TaskRow] = lambda task: task,
) -> shapes.Added:
    home = like.project
    if not queries.open_count(runner.db, home):  # an earlier night's branch has no say in this one
        runner.db.update(_backlog(runner, project, home), branch=_branch(project))
    added = await adding.add(runner.fleet, project, _environment(request), wanted, like, adapt)
    changed = _give_options(runner, {each.get("source") for each in wanted} - {None}, request, like)
    warning = _not_installed(runner, (*like.vendors, like.reviewer), request)
    runner.wake()
    return shapes.Added(
        tasks=await views.listed(runner.context, added),
        changed=changed,
        backlog=_view(runner, _backlog(runner, project, home), project, warning),
    )


def _give_options(
    runner: Runner, sources: Collection[str | None], asked: shapes.TaskOptions, like: TaskRow
) -> list[str]:
    """Importing again is how to mend an import's options. Returns the names of the tasks that this changed."""
    given = [field for option, field in OPTIONS.items() if asked.get(option) not in (None, [])]
    changed = []
    with runner.db.transaction():
        for task in queries.open_in(runner.db, like.project) if given and sources else ():
            if task.source in sources and task.state in ("waiting", "stuck") and task.first_pane is None:
                changes = {
                    field: getattr(like, field) for field in given if getattr(like, field) != getattr(task, field)
                }
                if changes and runner.change(task, changes | {"vendor": 0}):
                    changed.append(task.name)
    return changed


async def propose(runner: Runner, pane: Pane, text: str) -> shapes.Task:
    """It has the project's own options, and the proposer's vendor if the project names none."""
    if not pane.row.mcp:
        raise Forbidden("Only an agent that was started with --mcp may propose tasks.")
    project, home = home_of(runner, pane.row.cwd)
    if queries.proposals(runner.db, home) >= MOST_PROPOSALS:
        raise TooLarge(f"{MOST_PROPOSALS} proposed tasks are already waiting for the user.")
    like = await adding.template(
        runner.fleet, project, home, {"vendor": [*project.settings.tasks.vendor] or [pane.row.vendor]}
    )
    wanted = [shapes.NewTask(text=text)]
    added = await adding.add(runner.fleet, project, _environment({}), wanted, replace(like, proposed_by=pane.row.name))
    _backlog(runner, project, home)
    return (await views.listed(runner.context, added))[0]


async def start(runner: Runner, request: shapes.StartBacklog) -> shapes.Backlog:
    db, (project, home) = runner.db, home_of(runner, request["folder"])
    jobs = project.settings.tasks.jobs if (asked := request.get("jobs")) is None else asked
    if not 0 < jobs <= MOST_JOBS:
        raise Invalid(f"From 1 to {MOST_JOBS} tasks may run at once.")
    project.refuse_untrusted_check()
    backlog, budget = _backlog(runner, project, home), budgets.checked(request.get("budget"))
    if "env" in request or not backlog.names:  # a phone has none to give
        await runner.environments.keep(backlog, environment_of(request) or Environment(os.environ))
    with db.transaction():
        if budget:
            budget_queries.begin_team_budget(db, backlog.team, budget, "The backlog")
        for task in queries.open_in(db, home):
            if task.state == "stuck" and task.first_pane is None:  # it could not start
                runner.change(task, {"state": "waiting", "why": None, "vendor": 0})
            elif budget and task.stuck_on == "backlog_budget":
                runner.change(task, {"state": "waiting", "why": None, "pending": wording.pending("task")})
        backlog = db.update(backlog, running=True, jobs=jobs, branch=_branch(project))
        db.emit("backlog.changed", None, project=home, running=True)
    warning = _not_installed(runner, queries.awaited_vendors(db, home), request)
    runner.context.landings.forget_failures()
    _end_waits_for_forge(runner, home)
    runner.wake()
    if budget:  # so that none is still held by the old one
        members = filter(None, map(runner.fleet.panes.get, budget_queries.members(db, backlog.team)))
        await asyncio.gather(*(pane.catch_up() for pane in members), return_exceptions=True)  # one may be removed
    return _view(runner, backlog, project, warning)


async def pause(runner: Runner, folder: str) -> shapes.Backlog:
    """No more tasks start. Those under way go on."""
    db, (project, home) = runner.db, home_of(runner, folder)
    with db.transaction():
        backlog = db.update(_backlog(runner, project, home), running=False)
        db.emit("backlog.changed", None, project=home, running=False)
    _end_waits_for_forge(runner, home)
    if all(task.state == "waiting" for task in queries.open_in(db, home)):
        await runner.environments.release(backlog)
    runner.wake()
    return _view(runner, backlog, project)


async def retry(runner: Runner, task: TaskRow, note: str | None) -> TaskRow:
    """Its work so far stays, and it has all its attempts again. Work that was whole is only judged anew."""
    if task.state in (*ACTIVE, "done") or (task.state == "waiting" and not (task.proposed_by or note)):
        raise Conflict(f"{task.name} is {task.state}, so there is nothing to retry.")
    if task.unread:
        raise Conflict(wording.by_outsider(task), f"Read it first, with `roost tasks show {task.name}`.")
    if task.state == "dropped" and not task.cleaned:
        raise Conflict(f"{task.name} is still being dropped.", "Try again in a moment.")
    if note and len(note) > shapes.LONGEST_TASK:
        raise TooLarge(f"A note has at most {shapes.LONGEST_TASK:,} characters.")
    told, finding = vetted(note) if note else "", task.finding
    pending: Pending | None = wording.pending("other" if told else "task", told and f"A note from the user:\n\n{told}")
    if not told and finding and not finding["empty"] and task.state != "dropped":
        pending = wording.pending("other", wording.guarded(finding["guard"])) if finding["guard"] else finding["fault"]
    changes: Changes = {"state": "waiting", "why": None, "proposed_by": None, "cleaned": False, "sent_back": None}
    changes |= {"pending": pending, "on_any_base": task.on_any_base or task.stuck_on == "base", "finding": None}
    if worktree_at(runner.db, task.path or "") is None:
        changes |= {"path": None, "vendor": 0, "started_at": None, "pull_work": None, "pushes": 0}
    runner.context.landings.forget_failures()
    with runner.db.transaction():
        queries.forget_undecided(runner.db, task.id)
        if pull := runner.pull_of(task):
            runner.forge.follow_afresh(pull.work)
        task = runner.change(task, changes) or task
    if (pane := runner.fleet.panes.get(task.pane or 0)) and pane.row.state == "working":  # it had fallen silent
        await controls.interrupt(pane)
    return task


def note_read(runner: Runner, task: TaskRow) -> TaskRow:
    """Its text is being shown to the user."""
    if not task.unread:
        return task
    with runner.db.transaction():
        task = runner.change(task, {"unread": False}) or task
        runner.db.emit("task.changed", None, task=task.name, state=task.state, why=task.why)
    return task


def drop(runner: Runner, task: TaskRow) -> TaskRow:
    if task.state == "done":
        raise Conflict(f"{task.name} is done, so it cannot be dropped.")
    landing = views.own_landing(runner.context, task)
    if landing and landing.ended_at is None and not runner.context.landings.call_off(landing.id):
        raise Conflict(f"It is too late to drop {task.name}, which is landing.")
    runner.interrupt(task)
    return task if task.state == "dropped" else runner.change(task, {"state": "dropped", "why": None}) or task


def _end_waits_for_forge(runner: Runner, home: str) -> None:
    for task in queries.open_in(runner.db, home):
        if task.state == "waiting" and task.why:
            runner.interrupt(task)
            runner.change(task, {"why": None})


def _backlog(runner: Runner, project: Project, home: str) -> BacklogRow:
    return queries.backlog(runner.db, home) or runner.db.insert(
        BacklogRow(project=home, jobs=project.settings.tasks.jobs)
    )


def _branch(project: Project) -> str | None:
    location = locate(project.root)
    return location.branch if location else None


def _environment(caller: shapes.Caller) -> Environment:
    return environment_of(caller) or bare_environment()


def _not_installed(runner: Runner, vendors: Iterable[str | None], caller: shapes.Caller) -> str | None:
    """This is no refusal, as they may yet be there when a task starts."""
    if not (env := caller.get("env")):  # a phone has none
        return None
    settings, absent = runner.context.config().vendors, []
    for vendor in filter(None, (registry.if_present(name) for name in dict.fromkeys(vendors) if name)):
        try:
            command = settings[vendor.name].command if vendor.name in settings else None
            probe.find(vendor.program, env, command)
        except probe.NotInstalled:
            absent.append(vendor.name)
    if absent:
        return f"Not installed, or not on PATH: {', '.join(absent)}. `roost vendors` says how to install each."
    return None


def _view(runner: Runner, backlog: BacklogRow, project: Project, warning: str | None = None) -> shapes.Backlog:
    note = " ".join(filter(None, (None if project.settings.check else NO_CHECK, warning))) or None
    if overspent := queries.overspent(runner.db, backlog):
        note = f"{overspent} {wording.RAISE_BUDGET}"
    return shapes.Backlog(project=backlog.project, running=backlog.running, jobs=backlog.jobs, note=note)
