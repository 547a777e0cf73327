"""Routes for the daemon as a whole."""

import asyncio
import os

from fastapi import APIRouter

import roost
from roost import shapes
from roost.catalog.survey import survey
from roost.daemon.api.common import TheFleet
from roost.errors import Conflict

router = APIRouter()


@router.get("/health")
async def health() -> dict[str, str]:
    return {"status": "ok"}


@router.get("/v1/daemon")
async def daemon_status(fleet: TheFleet) -> shapes.Daemon:
    return shapes.Daemon(pid=os.getpid(), version=roost.__version__, socket=str(fleet.context.paths.socket))


@router.get("/v1/vendors")
async def list_vendors(fleet: TheFleet, path: str | None = None) -> list[shapes.Vendor]:
    """Every vendor, as found on `path`, or else on the daemon's PATH."""
    env = os.environ | ({"PATH": path.replace("\0", "")} if path else {})
    return await asyncio.to_thread(survey, fleet.context.paths, env)


@router.get("/v1/layout")
async def layout(fleet: TheFleet) -> shapes.Layout:
    revision, document = fleet.db.run("SELECT revision, document FROM layout").fetchone()
    return shapes.Layout(revision=revision, document=document)


@router.put("/v1/layout")
async def save_layout(fleet: TheFleet, new: shapes.Layout) -> shapes.Layout:
    """Replace the workspace's layout. 409 unless `revision` is the latest."""
    if new["revision"] != (await layout(fleet))["revision"]:
        raise Conflict("The layout has changed since it was read.", "Read it again.")
    with fleet.db.transaction():
        fleet.db.run("UPDATE layout SET revision = revision + 1, document = ?", new["document"])
        fleet.db.emit("layout.saved", None, revision=new["revision"] + 1)
    return await layout(fleet)
