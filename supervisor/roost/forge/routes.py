"""Routes for pull requests. None is open to an agent: they push as the user, and show what strangers wrote."""

from typing import Annotated

from fastapi import Depends, Request

from roost import shapes
from roost.errors import Conflict, NotFound
from roost.forge.feature import Forge
from roost.forge.pushing import PushOptions
from roost.review import subjects
from roost.review.subjects import Subject, environment_of
from roost.routing.common import Ascii, TheFleet, while_connected
from roost.routing.refusals import documented
from roost.routing.router import Router

router = Router(prefix="/v1/panes/{pane:path}/pr", tags=["work"], responses=documented(NotFound, Conflict))


async def _forge(request: Request) -> Forge:
    forge: Forge = request.app.state.forge
    return forge


async def _subject(fleet: TheFleet, pane: str) -> Subject:
    return await subjects.named(fleet, pane)


TheForge = Annotated[Forge, Depends(_forge)]
TheSubject = Annotated[Subject, Depends(_subject)]


@router.post("", response_model=shapes.Pushed)
async def push_pull_request(
    request: Request, forge: TheForge, subject: TheSubject, asked: shapes.PushRequest | None = None
) -> Ascii:
    """Commit a revision, check it, push it, and open or update its pull request. A hang-up cancels it.

    With `detach`, it goes on after a hang-up. A failed check gives 409.
    """
    asked = asked or {}
    options = PushOptions(
        name=subject.name,
        revision=asked.get("revision"),
        by_user=True,
        title=asked.get("title"),
        body=asked.get("body"),
        draft=asked.get("draft", False),
        follow=asked.get("follow", False),
        check=asked.get("check", True),
        caller=environment_of(asked),
    )
    pushing = forge.push(subject.changeset, options)
    return Ascii(await (pushing if asked.get("detach") else while_connected(request, pushing)))


@router.get("", response_model=list[shapes.PullDetail])
async def list_pull_requests(forge: TheForge, subject: TheSubject) -> Ascii:
    """One for each repository, as of the last poll, with its failed checks and everyone's comments."""
    return Ascii(forge.details(subject.changeset))


@router.post("/unfollow", response_model=list[shapes.PullDetail])
async def unfollow_pull_request(forge: TheForge, subject: TheSubject) -> Ascii:
    """Its agent is told no more, and roost pushes no more."""
    forge.unfollow(subject.changeset, subject.name)
    return Ascii(forge.details(subject.changeset))
