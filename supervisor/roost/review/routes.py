"""Routes for what agents did to a repository. Here a `pane` may also be a worktree's branch."""

import asyncio
from typing import Annotated, Literal

from fastapi import Body, Depends, Path, Query, Request

from roost import shapes
from roost.checkouts import checks, commands, expiry, revisions
from roost.checkouts.comments import MOST
from roost.checkouts.hunks import with_hunks
from roost.checkouts.landing import admission, queue
from roost.checkouts.undo import undoing
from roost.checkouts.worktrees import pruning
from roost.errors import Conflict, NotFound, TimedOut, error_class
from roost.records import panes
from roost.review import commenting, removal, status, subjects, telling
from roost.review.subjects import Subject, environment_of
from roost.routing.common import LARGEST, Ascii, TheAgent, TheFleet, Timeout, while_connected
from roost.routing.refusals import documented
from roost.routing.router import Router
from roost.sandbox.environment import MARK

router = Router(prefix="/v1", tags=["work"], responses=documented(NotFound, Conflict))

# A file's name or text need not be UTF-8, so answers that hold one go out as `Ascii`, past the response model.


async def _subject(fleet: TheFleet, pane: str) -> Subject:
    return await subjects.named(fleet, pane)


TheSubject = Annotated[Subject, Depends(_subject)]
Comments = Annotated[list[shapes.Draft], Body(embed=True, min_length=1, max_length=MOST)]
LandingId = Annotated[int, Path(ge=0, le=LARGEST)]
Whose = Annotated[str | None, Query(description="The pane or branch. For another machine's landing, its address.")]


@router.get("/panes/{pane:path}/diff", response_model=shapes.Diff)
async def diff(
    fleet: TheFleet,
    agent: TheAgent,
    subject: TheSubject,
    turn: Annotated[int | None, Query(ge=0, le=LARGEST)] = None,
    patch: bool = True,
    binary: Annotated[bool, Query(description="With the content of binary files, for `git apply`.")] = False,
    hunks: Annotated[bool, Query(description="Give each file its hunks, in place of the patch.")] = False,
    shown: Annotated[bool, Query(description="False if no person will read it.")] = True,
) -> Ascii:
    """All the work since its base, committed or not; or one turn's.

    With `hunks`, each file has its numbered lines, for up to 100,000 in all, and there is no patch. Here and in the
    other routes for work, `pane` may also be a worktree's branch.
    """
    checkouts, changeset = fleet.context.checkouts, subject.changeset_of(turn)
    patch = patch or hunks
    found = await revisions.diff(checkouts, changeset, turn, patch=patch, binary=binary, shown=shown and not agent)
    return Ascii(await asyncio.to_thread(with_hunks, found) if hunks else found)


@router.get("/panes/{pane:path}/work", response_model=shapes.WorkStatus)
async def work_status(fleet: TheFleet, subject: TheSubject) -> Ascii:
    """Its latest landing, what a redo would bring back, and whether it conflicts with its base."""
    return Ascii(status.of(subject.changeset, fleet.context.landings))


@router.post("/panes/{pane:path}/undo", response_model=shapes.Undone)
async def undo(
    fleet: TheFleet,
    subject: TheSubject,
    turn: Annotated[int | None, Body(ge=0, le=LARGEST)] = None,
    revision: Annotated[str | None, Body()] = None,
    dry_run: Annotated[bool, Body()] = False,
    force: Annotated[bool, Body()] = False,
) -> Ascii:
    """Take back the last turn that changed files, or `turn` and the later ones, if the work is at `revision`."""
    author = subject.pane.id if subject.pane and subject.by_pane else None
    options = undoing.UndoOptions(subject.name, author, turn, revision, dry_run, force)
    return Ascii(await undoing.undo(fleet.context.checkouts, subject.changeset, options))


@router.post("/panes/{pane:path}/redo", response_model=shapes.Undone)
async def redo(
    fleet: TheFleet, subject: TheSubject, turns: Annotated[list[int] | None, Body(embed=True)] = None
) -> Ascii:
    """Take back the last undo; with `turns`, only if it is the one that undid those."""
    return Ascii(await undoing.redo(fleet.context.checkouts, subject.changeset, subject.name, turns))


@router.post("/panes/{pane:path}/check")
async def check(subject: TheSubject, caller: shapes.Caller | None = None) -> shapes.Check:
    """Run the project's check, or join the run that is under way. Answers once it has ended."""
    return await checks.now(subject.changeset, environment_of(caller))


@router.post("/panes/{pane:path}/land", response_model=shapes.Landing)
async def land(fleet: TheFleet, subject: TheSubject, request: shapes.LandRequest | None = None) -> Ascii:
    """Put a revision on its base branch. After a conflict or a failed check, `landed` is false.

    The status is then still 200. With `wait` false, it answers once the landing is queued.
    """
    landings, asked = fleet.context.landings, request or {}
    options = admission.LandOptions(
        name=subject.name,
        author=subject.pane.id if subject.pane else subject.changeset.row.author,
        revision=asked.get("revision"),
        message=asked.get("message"),
        squash=asked.get("squash", False),
        check=asked.get("check", True),
        remove=asked.get("remove", False),
    )
    if asked.get("dry_run"):
        return Ascii(await landings.plan(subject.changeset, options))
    row = await landings.add(subject.changeset, options, environment_of(asked))
    if asked.get("wait", True) and (refusal := (row := await landings.ended(row.id, None)).refusal):
        raise error_class(refusal["code"])(refusal["message"], refusal["fix"])
    return Ascii(queue.view(row))


@router.get("/landings", response_model=list[shapes.Landing])
async def list_landings(fleet: TheFleet, pane: Whose = None) -> Ascii:
    """Those that are under way, and those of the last 30 days, oldest first."""
    author = panes.id_of(fleet.db, pane or "")
    rows = fleet.context.landings.since(0)
    return Ascii(
        [queue.view(row) for row in rows if pane in (None, row.name, row.branch) or row.author == (author or 0)]
    )


@router.get("/landings/{landing}", response_model=shapes.Landing, responses=documented(TimedOut))
async def wait_for_landing(
    request: Request, fleet: TheFleet, landing: LandingId, pane: Whose = None, timeout: Timeout = None
) -> Ascii:
    """Answers once it has ended, or with 408 at the timeout.

    For another machine's landing, give its `pane`.
    """
    return Ascii(queue.view(await while_connected(request, fleet.context.landings.ended(landing, timeout))))


@router.post("/landings/{landing}/cancel", response_model=shapes.Landing)
async def cancel_landing(fleet: TheFleet, landing: LandingId, pane: Whose = None) -> Ascii:
    """Refused once it has begun to move the base."""
    return Ascii(queue.view(await fleet.context.landings.cancel(landing)))


@router.post("/panes/{pane:path}/discard", response_model=shapes.Discarded)
async def discard(fleet: TheFleet, subject: TheSubject) -> Ascii:
    """Remove the pane, its worktree and its branch."""
    return Ascii(await removal.discard(fleet, subject))


@router.post("/panes/{pane:path}/drafts", response_model=list[shapes.WaitingComment])
async def draft_comments(
    subject: TheSubject,
    comments: Comments,
    turn: Annotated[int | None, Body(ge=0, le=LARGEST)] = None,
    revision: Annotated[str | None, Body()] = None,
) -> Ascii:
    """Write, edit or delete comments on the diff of that turn or revision. Answers with all that wait.

    A comment is known by its `id`. With `was`, 409 if its text has been edited since.
    """
    return Ascii(await commenting.draft(subject, comments, turn, revision))


@router.post("/panes/{pane:path}/comments", status_code=202)
async def comment(
    fleet: TheFleet,
    subject: TheSubject,
    comments: Comments,
    key: Annotated[str | None, Body(description="For idempotency.")] = None,
) -> shapes.Prompt:
    """Queue comments on lines of a diff, as one prompt. Those with an `id` then wait no longer, and need no key.

    The same ids and texts again give the same prompt, and 409 if only some of them still wait.
    """
    return await commenting.send(fleet, subject, comments, key)


@router.post("/panes/{pane:path}/fix", status_code=202)
async def fix(
    fleet: TheFleet, subject: TheSubject, what: Annotated[Literal["check", "conflicts"], Body(embed=True)]
) -> shapes.Prompt:
    """Queue a prompt that asks the agent to mend its failed check, or its conflicts with its base."""
    return await telling.fix(fleet, subject, what)


@router.post("/panes/{pane:path}/exec")
async def run_command(fleet: TheFleet, pane: str, request: shapes.ExecRequest) -> shapes.Ran:
    """Run a command in the pane's folder, with the pane's environment and sandbox, and no input.

    It may take an hour. The answer has the last 1 MiB of its output.
    """
    folder, environment = await subjects.place_of(fleet, pane, environment_of(request))
    sandbox = fleet.context.paths if environment.variables.get(MARK) else None
    return await commands.run(request["command"], folder, environment, sandbox)


@router.get("/worktrees", response_model=list[shapes.Worktree])
async def list_worktrees(fleet: TheFleet) -> Ascii:
    """Each worktree that roost made, with its panes, changed files and unmerged commits."""
    return Ascii(await pruning.listed(fleet.context.checkouts, fleet.users))


@router.post("/worktrees/prune", response_model=list[shapes.Worktree])
async def prune_worktrees(fleet: TheFleet, branches: Annotated[list[str] | None, Body(embed=True)] = None) -> Ascii:
    """Remove the worktrees, or those of `branches`, that no pane uses and that hold no work."""
    pruned = await pruning.prune(fleet.context.checkouts, branches or [], fleet.users)
    await expiry.remove_clean_checkouts(fleet.context.landings)
    return Ascii(pruned)
