"""The HTTP routes. Each is a thin door to one operation."""

from typing import Any

from fastapi import Depends, FastAPI, Request
from pydantic import with_config

import roost
from roost import shapes
from roost.daemon.api import (
    asks,
    changes,
    events,
    failures,
    forwarding,
    gateway,
    history,
    limits,
    machines,
    panes,
    projects,
    prompts,
    system,
    web,
    work,
)
from roost.daemon.api.common import Ascii, secret_of
from roost.daemon.api.limit import BodyLimit
from roost.errors import Forbidden, Invalid, Unauthorized, Unavailable
from roost.panes.starting import spawning

# A misspelt option is refused, as it would otherwise pass for a default.
for shape in (
    shapes.NewPane,
    shapes.Message,
    shapes.Caller,
    shapes.Budget,
    shapes.Handoff,
    shapes.Fork,
    shapes.NewMachine,
):
    with_config(extra="forbid")(shape)


class App(FastAPI):
    def openapi(self) -> dict[str, Any]:
        document = super().openapi()
        document["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        return {**document, "security": [{"token": []}]}


def build_app() -> FastAPI:
    """Its `state` needs a `fleet`, a `roster`, a `listener` and a `site` before it serves."""
    other = {"model": failures.Refusal, "description": "Another refusal. 424 means that a CLI, a store or git failed."}
    app = App(
        title="roost",
        summary="Start coding agents, prompt them, and follow what they do.",
        version=roost.__version__,
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        default_response_class=Ascii,
        generate_unique_id_function=lambda route: route.name,
        dependencies=[Depends(_check_caller), Depends(forwarding.forward)],
        responses={**failures.documented(Invalid, Unauthorized, Forbidden, Unavailable), "4XX": other},
    )
    app.add_middleware(BodyLimit)
    failures.install(app)
    forwarding.install(app)
    for module in (
        panes,
        prompts,
        asks,
        work,
        projects,
        events,
        changes,
        gateway,
        history,
        limits,
        machines,
        system,
        web,
    ):
        app.include_router(module.router)
    return app


async def _check_caller(request: Request) -> None:
    if secret := secret_of(request):
        spawning.check_caller(request.app.state.fleet, secret, acts=request.method != "GET")
