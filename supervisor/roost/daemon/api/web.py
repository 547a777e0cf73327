"""Routes that set up the web page. Like the listener's, they are for the unix socket alone."""

from typing import Annotated

from fastapi import Body, Depends, Request

from roost import shapes
from roost.daemon.site import Site
from roost.routing.router import Router

router = Router(prefix="/v1/web", include_in_schema=False)


async def _site(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


TheSite = Annotated[Site, Depends(_site)]


@router.put("")
async def open_web(
    site: TheSite,
    host: Annotated[str | None, Body()] = None,
    port: Annotated[int | None, Body(ge=0, le=65535)] = None,
    url: Annotated[str | None, Body()] = None,
    read_only: Annotated[bool, Body()] = False,
) -> shapes.Web:
    return await site.open(host, port, url, read_only=read_only)


@router.delete("")
async def close_web(site: TheSite) -> None:
    await site.close()


@router.get("/devices")
async def list_devices(site: TheSite) -> list[shapes.Device]:
    return site.devices.listed()


@router.delete("/devices/{device}")
async def revoke_device(site: TheSite, device: str) -> shapes.Device:
    return site.devices.revoke(device)
