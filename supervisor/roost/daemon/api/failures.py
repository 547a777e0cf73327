"""Every error has one shape: `{"error": {"code", "message", "fix"}}`."""

from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from typing_extensions import TypedDict

from roost.daemon.gate import error_body
from roost.errors import Invalid, NotFound, RoostError
from roost.text import excerpt

MEANINGS = {
    400: "The request is malformed.",
    401: "The bearer token is missing or wrong.",
    403: "The Host or Origin is foreign, or the caller is an agent that may not do this.",
    404: "There is no such pane, prompt, team, vendor, session or worktree.",
    408: "The timeout passed. Nothing was withdrawn.",
    409: "The request is sound, but does not fit the present state.",
    413: "The body is over 8 MiB, or the prompt over 1 MiB.",
    503: "The daemon cannot write.",
}


class Reason(TypedDict):
    """`message` names the cause, and `fix`, which may be empty, says what to do."""

    code: str
    message: str
    fix: str


class Refusal(TypedDict):
    error: Reason


def documented(*kinds: type[RoostError]) -> dict[int | str, dict[str, Any]]:
    return {kind.status: {"model": Refusal, "description": MEANINGS[kind.status]} for kind in kinds}


def response(error: RoostError, status: int | None = None) -> Response:
    return Response(error_body(error), status or error.status, media_type="application/json")


def install(app: FastAPI) -> None:
    @app.exception_handler(RoostError)
    async def refused(request: Request, error: RoostError) -> Response:
        return response(error)

    @app.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> Response:
        first = error.errors()[0]
        if first["type"] == "json_invalid" or isinstance(error.body, bytes):
            return response(Invalid("The body is not JSON.", "Send JSON, with `Content-Type: application/json`."))
        where = excerpt(".".join(map(str, first["loc"][1:])), 80) or "The body"
        return response(Invalid(f"{where}: {first['msg']}.", "See /openapi.json."))

    @app.exception_handler(HTTPException)
    async def unrouted(request: Request, error: HTTPException) -> Response:
        reply = response(
            (NotFound if error.status_code == 404 else Invalid)(f"{error.detail}.", "See /openapi.json."),
            error.status_code,
        )
        reply.headers.update(error.headers or {})
        return reply

    @app.exception_handler(Exception)
    async def crashed(request: Request, error: Exception) -> Response:
        return response(RoostError(f"The daemon failed: {error!r}.", "Its log has the details."), 500)
