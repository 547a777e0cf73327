"""Routes that are built when they are first asked for.

FastAPI makes a route's validators as the route is declared. That would be a third of the daemon's start, and most
routes are never called.
"""

from collections.abc import Callable, Mapping
from functools import cached_property
from re import Pattern
from typing import Any, NamedTuple

from fastapi import APIRouter
from starlette.routing import BaseRoute, Match, compile_path
from starlette.types import Receive, Scope, Send


class Declared(NamedTuple):
    path: str
    endpoint: Callable[..., Any]
    options: Mapping[str, Any]


class Router(APIRouter):
    """Its decorators only take notes."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self._settings, self._declared = settings, list[Declared]()

    def add_api_route(self, path: str, endpoint: Callable[..., Any], **options: Any) -> None:
        self._declared.append(Declared(path, endpoint, options))

    def to_serve(self, **shared: Any) -> list[BaseRoute]:
        return [LazyRoute(self.prefix, declared, shared) for declared in self._declared]

    def to_document(self) -> APIRouter:
        router = APIRouter(**self._settings)
        for path, endpoint, options in self._declared:
            router.add_api_route(path, endpoint, **options)
        return router


class LazyRoute(BaseRoute):
    def __init__(self, prefix: str, declared: Declared, shared: Mapping[str, Any]) -> None:
        self._path, self._declared, self._shared = prefix + declared.path, declared, shared
        self._start = self._path.partition("{")[0]

    def matches(self, scope: Scope) -> tuple[Match, Scope]:
        if scope["path"].startswith(self._start) and self._pattern.match(scope["path"]):
            return self._route.matches(scope)
        return Match.NONE, {}

    async def handle(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._route.handle(scope, receive, send)

    @cached_property
    def _pattern(self) -> Pattern[str]:
        return compile_path(self._path)[0]

    @cached_property
    def _route(self) -> BaseRoute:
        router = APIRouter(**self._shared)
        options: dict[str, Any] = {**self._declared.options, "responses": None}  # only the document needs those
        router.add_api_route(self._path, self._declared.endpoint, **options)
        return router.routes[0]
