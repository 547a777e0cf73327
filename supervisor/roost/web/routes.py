"""The few routes that only the page has. They concern the device that calls, and change no pane."""

import asyncio
from typing import Annotated, Any

from fastapi import APIRouter, Body, Header, Request
from starlette.types import ASGIApp

from roost.records import web
from roost.records.database import Database
from roost.web import markdown, projects, push
from roost.web.devices import Devices, view


def build_router(api: ASGIApp, db: Database, devices: Devices) -> APIRouter:
    """Every request but `pair` must come with its `device` in the scope."""
    router = APIRouter(prefix="/web")

    @router.post("/pair")
    async def pair(code: Annotated[str, Body(embed=True)], user_agent: Annotated[str, Header()] = "") -> dict[str, str]:
        return {"secret": devices.pair(code, user_agent)}

    @router.get("/device")
    async def show_device(request: Request) -> dict[str, Any]:
        return {**view(request["device"]), "push_key": push.public_key(web.site(db).push_key)}

    @router.delete("/device")
    async def unpair(request: Request) -> None:
        devices.revoke(request["device"].name)

    @router.put("/push")
    async def subscribe(request: Request, subscription: web.Subscription) -> None:
        push.check(subscription)
        db.update(request["device"], push=subscription)

    @router.delete("/push")
    async def unsubscribe(request: Request) -> None:
        db.update(request["device"], push=None)

    @router.get("/projects")
    async def list_projects(request: Request, past: bool = False) -> list[projects.Project]:
        return await projects.known(api, request.scope, past=past)

    @router.post("/markdown", response_model=None)
    async def parse(texts: Annotated[list[str], Body(embed=True, max_length=100)]) -> list[list[markdown.Node]]:
        return await asyncio.to_thread(lambda: [markdown.tree(text) for text in texts])

    return router
