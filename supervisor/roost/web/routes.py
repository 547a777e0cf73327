"""The few routes that only the page has. They concern the device that calls, and change no pane."""

import asyncio
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Body, Header, Request
from starlette.types import ASGIApp

from roost.records import web
from roost.records.database import Database
from roost.web import markdown, projects, push
from roost.web.devices import Devices, record_push, view

FILES = Path(__file__).with_name("page")
KEPT = (".js", ".css", ".svg")


def build_router(api: ASGIApp, db: Database, devices: Devices) -> APIRouter:
    """Every request but `pair` must come with its `device` in the scope."""
    router = APIRouter(prefix="/web")

    @router.post("/pair")
    async def pair(
        code: Annotated[str, Body(embed=True)],
        user_agent: Annotated[str, Header()] = "",
        authorization: Annotated[str, Header()] = "",
        idempotency_key: Annotated[str | None, Header(min_length=16)] = None,
    ) -> dict[str, str]:
        return {"secret": devices.pair(code, user_agent, authorization, idempotency_key)}

    @router.get("/device")
    async def show_device(request: Request) -> dict[str, Any]:
        return {**view(request["device"]), "push_key": push.public_key(web.site(db).push_key)}

    @router.delete("/device")
    async def unpair(request: Request) -> None:
        devices.revoke(request["device"].name)

    @router.put("/push")
    async def subscribe(request: Request, subscription: web.Subscription) -> None:
        push.check(subscription)
        devices.subscribe(request["device"], subscription)

    @router.delete("/push")
    async def unsubscribe(request: Request, withdrawn: bool = False) -> None:
        record_push(db, request["device"], None, "The browser no longer allows them." if withdrawn else None)

    @router.get("/files")
    async def list_files() -> list[str]:
        """What a browser keeps, so that every view opens while roost is out of reach."""
        return ["/", *(f"/{file.relative_to(FILES)}" for file in FILES.rglob("*") if file.suffix in KEPT)]

    @router.get("/projects")
    async def list_projects(request: Request, past: bool = False) -> list[projects.Project]:
        return await projects.known(api, request.scope, db, past=past)

    @router.post("/markdown", response_model=None)
    async def parse(texts: Annotated[list[str], Body(embed=True, max_length=100)]) -> list[list[markdown.Node]]:
        return await asyncio.to_thread(lambda: [markdown.tree(text) for text in texts])

    return router
