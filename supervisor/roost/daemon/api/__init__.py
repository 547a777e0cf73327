"""The HTTP routes. Each is a thin door to one operation."""

from fastapi import FastAPI

import roost
from roost.daemon.api import events, failures, panes, prompts, system
from roost.daemon.fleet import Fleet


def build_app(fleet: Fleet) -> FastAPI:
    app = FastAPI(title="roost", version=roost.__version__, docs_url=None, redoc_url=None, openapi_url=None)
    app.state.fleet = fleet
    failures.install(app)
    for module in (panes, prompts, events, system):
        app.include_router(module.router)
    return app
