"""Routes for the daemon as a whole."""

import json
from typing import Annotated

from fastapi import Body, Depends, Request, Response
from pydantic_core import from_json

import roost
from roost import shapes, versions
from roost.daemon import diagnostics
from roost.daemon.api.machines import TheRoster
from roost.daemon.api.web import TheSite
from roost.daemon.listener import Listener
from roost.errors import Conflict, Invalid
from roost.records import layout as layouts
from roost.routing.common import TheFleet
from roost.routing.refusals import documented
from roost.routing.router import Router

router = Router(tags=["system"])


async def _listener(request: Request) -> Listener:
    listener: Listener = request.app.state.listener
    return listener


TheListener = Annotated[Listener, Depends(_listener)]


@router.get("/health", openapi_extra={"security": []})
async def health(response: Response) -> dict[str, str]:
    """The one route that needs no token."""
    response.headers[versions.HEADER] = roost.__version__
    return {"status": "ok"}


@router.get("/v1/daemon")
async def daemon_status(fleet: TheFleet) -> shapes.Daemon:
    """The daemon's pid, version and socket."""
    return diagnostics.daemon(fleet)


@router.get("/v1/user/{command}", include_in_schema=False)
async def check_is_user(command: str, request: Request) -> dict[str, bool]:
    """For a command that does its work without the daemon. Like any route, this is refused to an agent."""
    return {"inside": request.scope["inside"]}


@router.get("/v1/diagnostics")
async def diagnose(
    fleet: TheFleet, listener: TheListener, site: TheSite, roster: TheRoster, path: str | None = None
) -> shapes.Diagnostics:
    """Vendors, store readers, stuck prompts, and what the last start adopted, lost or repaired."""
    found = await diagnostics.diagnose(fleet, listener, site, path)
    found["problems"] += roster.problems()
    return found


@router.get("/v1/vendors")
async def list_vendors(fleet: TheFleet, path: str | None = None) -> list[shapes.Vendor]:
    """Every vendor, as found on `path`, or else on the daemon's PATH."""
    return await diagnostics.vendors(fleet, path)


@router.put("/v1/listener", include_in_schema=False)
async def open_listener(
    listener: TheListener, port: Annotated[int | None, Body(embed=True, ge=0, le=65535)] = None
) -> shapes.Listener:
    return await listener.open(port)


@router.delete("/v1/listener", include_in_schema=False)
async def close_listener(listener: TheListener) -> None:
    await listener.close()


@router.get("/v1/layout")
async def layout(fleet: TheFleet) -> shapes.Layout:
    """The workspace's tabs and splits."""
    return layouts.load(fleet.db)


@router.put("/v1/layout", responses=documented(Conflict))
async def save_layout(fleet: TheFleet, new: shapes.Layout) -> shapes.Layout:
    """Replace the workspace's layout. 409 unless `revision` is the latest."""
    if new["revision"] != (await layout(fleet))["revision"]:
        raise Conflict("The layout has changed since it was read.", "Read it again.")
    try:  # what could not be given back must not be stored
        from_json(json.dumps(new["document"], allow_nan=False))
    except (ValueError, RecursionError) as error:
        raise Invalid(f"The layout cannot be kept: {error}.") from None
    layouts.save(fleet.db, new["document"])
    return await layout(fleet)
