"""The HTTP routes. Each is a thin door to one operation."""

from typing import Any

from fastapi import Depends, FastAPI, Request
from pydantic import with_config

import roost
from roost import shapes
from roost.backlog import routes as backlog
from roost.daemon.api import (
    agents,
    asks,
    changes,
    events,
    failures,
    forwarding,
    gateway,
    history,
    machines,
    panes,
    projects,
    prompts,
    shown,
    system,
    web,
)
from roost.daemon.api.body_size import BodyLimit
from roost.daemon.api.repeats import Once
from roost.errors import Forbidden, Invalid, Unauthorized, Unavailable
from roost.forge import routes as forge
from roost.limits import routes as limits
from roost.review import routes as review
from roost.routing.common import Ascii
from roost.routing.refusals import Refusal, documented

# A misspelt option is refused, as it would otherwise pass for a default.
for shape in (
    shapes.NewPane,
    shapes.Restrictions,
    shapes.Message,
    shapes.Caller,
    shapes.Budget,
    shapes.Handoff,
    shapes.Fork,
    shapes.NewMachine,
    shapes.LandRequest,
    shapes.PushRequest,
    shapes.NewTasks,
    shapes.NewTask,
    shapes.StartBacklog,
):
    with_config(extra="forbid")(shape)


# `forwarding` comes first, as the others' paths would match its own too.
MODULES = (
    forwarding,
    panes,
    prompts,
    asks,
    review,
    forge,
    backlog,
    projects,
    events,
    changes,
    gateway,
    history,
    limits,
    machines,
    system,
    web,
)


class App(FastAPI):
    def openapi(self) -> dict[str, Any]:
        self.openapi_schema = self.openapi_schema or document()
        return self.openapi_schema


def build_app() -> FastAPI:
    """Its `state` needs a `fleet`, a `backlog`, a `forge`, a `roster`, a `listener` and a `site` before it serves.

    Each request's scope needs an `agent`, which `daemon/callers.py` finds.
    """
    app = App(
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        telemetry={"tracing": False, "metrics": False, "logs": False},
    )
    app.state.versions = changes.Versions()
    app.add_middleware(Once)
    app.add_middleware(BodyLimit)
    failures.install(app)
    agents.install(app)
    forwarding.install(app)
    for module in MODULES:
        app.routes.extend(module.router.to_serve(default_response_class=Ascii, dependencies=[Depends(_receive)]))
    return app


def document() -> dict[str, Any]:
    """The routes, in OpenAPI."""
    other = {"model": Refusal, "description": "Another refusal. 424 means that a CLI, a store or git failed."}
    app = FastAPI(
        title="roost",
        summary="Start coding agents, prompt them, and follow what they do.",
        version=roost.__version__,
        generate_unique_id_function=lambda route: route.name,
        responses={**documented(Invalid, Unauthorized, Forbidden, Unavailable), "4XX": other},
    )
    for module in MODULES:
        app.include_router(module.router.to_document())
    described = app.openapi()
    described["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    return {**described, "security": [{"token": []}]}


async def _receive(request: Request) -> None:
    """Refuse an agent what it may not do, pass on what is for another machine, and refuse what is out of date."""
    agents.check_route(request)
    await forwarding.forward(request)
    await shown.check(request)
