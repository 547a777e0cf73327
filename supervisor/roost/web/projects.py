"""The folders in which a device may start an agent: those where one has worked before."""

import asyncio
import json
import os
from collections.abc import Iterable, Mapping
from typing import Any

from starlette.types import ASGIApp, Message, Scope
from typing_extensions import TypedDict

from roost.catalog import SHELL
from roost.checkouts import queries
from roost.checkouts.location import locate, project_of
from roost.errors import Forbidden, Invalid
from roost.records.database import Database

FIELDS = {"vendor", "cwd", "machine", "name", "model", "prompt", "worktree", "sandbox", "session", "account"}


class Project(TypedDict):
    machine: str | None
    path: str
    repository: bool  # it may be one; only another machine can tell of its own folders


async def known(api: ASGIApp, scope: Scope, db: Database, *, past: bool) -> list[Project]:
    """Those of the panes; with `past`, then those of stored sessions, which may take a scan of every store."""
    places = [(pane["machine"], pane["project"]) for pane in await _get(api, scope, "/v1/panes")]
    if past:
        places += [(None, session["cwd"]) for session in await _get(api, scope, "/v1/sessions") if session["cwd"]]
    return await asyncio.to_thread(_projects, places, queries.repositories(db))


def _projects(places: Iterable[tuple[str | None, str]], worktrees: Mapping[str, str]) -> list[Project]:
    """A worktree is some agent's own, so its repository takes its place. A folder that is gone is left out."""
    roots = ((machine, path if machine else project_of(path, worktrees)) for machine, path in dict.fromkeys(places))
    return [
        Project(machine=machine, path=path, repository=bool(machine or locate(path)))
        for machine, path in dict.fromkeys(roots)
        if machine or os.path.isdir(path)
    ]


async def check_start(api: ASGIApp, scope: Scope, db: Database, body: bytes) -> None:
    try:
        request = dict(json.loads(body))
    except (ValueError, TypeError, RecursionError):
        raise Invalid("The body is not a JSON object.") from None
    if request.keys() - FIELDS or request.get("vendor") == SHELL:
        raise Forbidden(f"The page starts only agents, and takes only {', '.join(sorted(FIELDS))}.")
    if request.get("sandbox", True) is not True:
        raise Forbidden("The page can ask for a sandbox, but cannot turn one off.")
    if request.get("session") and "cwd" not in request and "worktree" not in request:
        return  # it goes on in its own folder
    wanted = request.get("machine"), request.get("cwd")
    for past in (False, True):
        if wanted in [(each["machine"], each["path"]) for each in await known(api, scope, db, past=past)]:
            return
    raise Forbidden("roost does not know that project.", "Start the first agent there from a terminal.")


async def _get(api: ASGIApp, scope: Scope, path: str) -> list[dict[str, Any]]:
    """A list from one of the daemon's routes, or nothing if it fails."""
    sent: list[Message] = []

    async def receive() -> Message:
        return {"type": "http.request"}

    async def send(message: Message) -> None:
        sent.append(message)

    request = {"method": "GET", "path": path, "raw_path": path.encode(), "query_string": b"", "headers": []}
    await api({"type": "http", "asgi": scope["asgi"], "agent": scope["agent"], **request}, receive, send)
    return json.loads(b"".join(each.get("body", b"") for each in sent)) if sent[0]["status"] == 200 else []
