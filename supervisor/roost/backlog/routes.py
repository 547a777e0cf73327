"""Routes for the backlog, and for reviews. With `?machine=`, those of the backlog go to that machine."""

import asyncio
from typing import Annotated

from fastapi import Body, Depends, Path, Query, Request

from roost import shapes
from roost.backlog import adding, controls, issues, queries, reviewing, views
from roost.backlog.rows import ReviewRow, TaskRow
from roost.backlog.runner import Runner
from roost.errors import Conflict, Forbidden, NotFound, Taken, TimedOut
from roost.review import subjects
from roost.routing.common import LARGEST, Ascii, Since, TheAgent, Timeout, while_connected
from roost.routing.refusals import documented
from roost.routing.router import Router

router = Router(prefix="/v1", tags=["tasks"], responses=documented(NotFound, Conflict))


async def _runner(
    request: Request, machine: Annotated[str | None, Query(description="Whose backlog; by default this one's.")] = None
) -> Runner:
    runner: Runner = request.app.state.backlog
    return runner


TheRunner = Annotated[Runner, Depends(_runner)]


async def _task(runner: TheRunner, task: str) -> TaskRow:
    return controls.named(runner, task)


async def _home(
    runner: TheRunner, folder: Annotated[str | None, Query(description="Of one project; by default, all.")] = None
) -> str | None:
    return None if folder is None else controls.home_of(runner, folder)[1]


TheTask = Annotated[TaskRow, Depends(_task)]
TheHome = Annotated[str | None, Depends(_home)]


@router.get("/tasks", response_model=list[shapes.Task])
async def list_tasks(runner: TheRunner, home: TheHome, since: Since = 0) -> Ascii:
    """Those of the project that has `folder`, or of all projects, less those that were over before `since`."""
    found = []
    for page in queries.pages(runner.db, home, since):
        found += await views.listed(runner.context, page)
        await asyncio.sleep(0)
    return Ascii(found)


@router.post("/tasks", status_code=201, responses=documented(Taken))
async def add_tasks(runner: TheRunner, request: shapes.NewTasks) -> shapes.Added:
    """All of them, or none. One whose `source` the project has had before is passed over."""
    return await controls.add(runner, request)


@router.get("/tasks/{task}", response_model=shapes.TaskDetail)
async def show_task(runner: TheRunner, task: TheTask, hunks: bool = False, shown: bool = False) -> Ascii:
    """`shown` says that you put its text before the user. Until then, an outsider's issue cannot be accepted."""
    return Ascii(await views.detail(runner.context, controls.note_read(runner, task) if shown else task, parsed=hunks))


@router.post("/tasks/{task}/retry")
async def retry_task(
    runner: TheRunner, task: TheTask, note: Annotated[str | None, Body(embed=True)] = None
) -> shapes.Task:
    """Set a task going that is stuck, ready, dropped or proposed."""
    return (await views.listed(runner.context, [await controls.retry(runner, task, note)]))[0]


@router.post("/tasks/{task}/drop")
async def drop_task(runner: TheRunner, task: TheTask) -> shapes.Task:
    """Its pane and worktree then go, and `why` says how to get its work back."""
    return (await views.listed(runner.context, [controls.drop(runner, task)]))[0]


@router.post("/backlog/issues", status_code=201)
async def import_issues(runner: TheRunner, request: shapes.ImportIssues) -> shapes.Imported:
    """Add the forge's open issues with a label, less those that the project has had before."""
    return await issues.add(runner, request)


@router.post("/backlog/start")
async def start_backlog(runner: TheRunner, request: shapes.StartBacklog) -> shapes.Backlog:
    """Its agents get the caller's environment."""
    return await controls.start(runner, request)


@router.post("/backlog/pause")
async def pause_backlog(runner: TheRunner, folder: Annotated[str, Body(embed=True)]) -> shapes.Backlog:
    """No more tasks start. Those under way go on."""
    return await controls.pause(runner, folder)


@router.get("/backlog/wait", response_model=list[shapes.Task], responses=documented(TimedOut))
async def wait_for_backlog(request: Request, runner: TheRunner, home: TheHome, timeout: Timeout = None) -> Ascii:
    """Answers once no task can move without a person."""
    await while_connected(request, runner.at_rest(home, timeout))
    return await list_tasks(runner, home)


@router.post("/backlog/proposals", status_code=201)
async def propose_task(runner: TheRunner, agent: TheAgent, text: Annotated[str, Body(embed=True)]) -> shapes.Task:
    """For an agent. The task waits until the user accepts it."""
    if agent is None or agent.pane not in runner.fleet.panes:
        raise Forbidden("Only an agent proposes a task.", "Add it with `roost tasks add`.")
    return await controls.propose(runner, runner.fleet.panes[agent.pane or 0], text)


@router.post("/panes/{pane:path}/reviews", status_code=202)
async def review(runner: TheRunner, pane: str, request: shapes.NewReview) -> shapes.Review:
    """Have another agent judge the work as it is now."""
    subject, sandbox = await subjects.named(runner.fleet, pane), request.get("sandbox") is not False
    adding.check_vendor(request["by"])
    if sandbox:
        await adding.check_sandbox(runner.fleet)
    changeset, author = subject.changeset, subject.pane.id if subject.pane else None
    task = queries.of_pane(runner.db, author or 0)
    asked = ReviewRow(
        changeset=changeset.id,
        task=task.id if task else None,
        author=author,
        vendor=request["by"],
        revision="",
        sandbox=sandbox,
        branch="",
    )
    environment = subjects.environment_of(request) or changeset.environment()
    return reviewing.view(await runner.reviews.begin(changeset, asked, environment, None))


@router.get("/reviews/{review}", responses=documented(TimedOut))
async def wait_for_review(
    request: Request,
    runner: TheRunner,
    review: Annotated[int, Path(ge=0, le=LARGEST)],
    pane: Annotated[str | None, Query(description="For another machine's review, the pane's address.")] = None,
    timeout: Timeout = None,
) -> shapes.Review:
    """Answers once it has ended."""
    return reviewing.view(await while_connected(request, runner.reviews.ended(review, timeout)))
