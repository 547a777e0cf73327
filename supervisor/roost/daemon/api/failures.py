"""Every error has one shape: `{"error": {"code", "message", "fix"}}`."""

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from roost.daemon.gate import error_body
from roost.errors import Invalid, NotFound, RoostError
from roost.text import excerpt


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
