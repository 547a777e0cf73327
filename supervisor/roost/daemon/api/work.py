"""Routes for what agents did to a repository."""

from typing import Annotated, Literal

from fastapi import Body, Query

from roost import shapes
from roost.errors import Conflict, NotFound
from roost.panes.work import landing, pruning, review, undoing
from roost.routing.common import LARGEST, Ascii, TheFleet, ThePane
from roost.routing.refusals import documented
from roost.routing.router import Router

router = Router(prefix="/v1", tags=["work"], responses=documented(NotFound, Conflict))

# A file's name or text need not be UTF-8, so answers that hold one go out as `Ascii`, past the response model.


@router.get("/panes/{pane}/diff", response_model=shapes.Diff)
async def diff(pane: ThePane, turn: Annotated[int | None, Query(ge=0, le=LARGEST)] = None, patch: bool = True) -> Ascii:
    """All the pane's work since its base, committed or not; or one turn's."""
    return Ascii(await review.diff(pane, turn, patch=patch))


@router.post("/panes/{pane}/undo", response_model=shapes.Undone)
async def undo(
    pane: ThePane,
    turn: Annotated[int | None, Body(ge=0, le=LARGEST)] = None,
    dry_run: Annotated[bool, Body()] = False,
    force: Annotated[bool, Body()] = False,
) -> Ascii:
    """Take back the last turn that changed files, or `turn` and the later ones."""
    return Ascii(await undoing.undo(pane, turn, dry_run=dry_run, force=force))


@router.post("/panes/{pane}/redo", response_model=shapes.Undone)
async def redo(pane: ThePane) -> Ascii:
    return Ascii(await undoing.redo(pane))


@router.post("/panes/{pane}/check")
async def check(pane: ThePane) -> shapes.Check:
    """Run the project's check, or join the run that is under way. Answers once it has ended."""
    return await review.check(pane)


@router.post("/panes/{pane}/land", response_model=shapes.Landing)
async def land(
    pane: ThePane,
    squash: Annotated[bool, Body()] = False,
    message: Annotated[str | None, Body()] = None,
    check: Annotated[bool, Body()] = True,
) -> Ascii:
    """Put the pane's work on its base branch. After a conflict or a failed check, `landed` is false."""
    return Ascii(await landing.land(pane, squash=squash, message=message, check=check))


@router.post("/panes/{pane}/discard")
async def discard(fleet: TheFleet, pane: ThePane) -> shapes.Discarded:
    """Remove the pane, its worktree and its branch."""
    return await pruning.discard(fleet, pane)


@router.post("/panes/{pane}/comments", status_code=202)
async def comment(
    fleet: TheFleet,
    pane: ThePane,
    comments: Annotated[list[shapes.Comment], Body(min_length=1, max_length=1000)],
    key: Annotated[str | None, Body(description="For idempotency.")] = None,
) -> shapes.Prompt:
    """Queue comments on lines of a diff, as one prompt."""
    return await review.comment(fleet, pane, comments, key)


@router.post("/panes/{pane}/fix", status_code=202)
async def fix(
    fleet: TheFleet, pane: ThePane, what: Annotated[Literal["check", "conflicts"], Body(embed=True)]
) -> shapes.Prompt:
    """Queue a prompt that asks the agent to mend its failed check, or its conflicts with its base."""
    return await review.fix(fleet, pane, what)


@router.post("/panes/{pane}/exec")
async def run_command(pane: ThePane, command: Annotated[list[str], Body(embed=True, min_length=1)]) -> shapes.Ran:
    """Run a command in the pane's folder, with the pane's environment and no input."""
    return await review.run(pane, command)


@router.get("/worktrees")
async def list_worktrees(fleet: TheFleet) -> list[shapes.Worktree]:
    return await pruning.listed(fleet)


@router.post("/worktrees/prune")
async def prune_worktrees(
    fleet: TheFleet, branches: Annotated[list[str] | None, Body(embed=True)] = None
) -> list[shapes.Worktree]:
    """Remove the worktrees, or those of `branches`, that no pane uses and that hold no work."""
    return await pruning.prune(fleet, branches or [])
