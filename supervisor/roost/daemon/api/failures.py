"""Every error has one shape: `{"error": {"code", "message", "fix"}}`."""

import json

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from roost.errors import Invalid, NotFound, RoostError


def response(error: RoostError, status: int | None = None) -> Response:
    body = {"error": {"code": error.code, "message": error.message, "fix": error.fix}}
    return Response(json.dumps(body), status or error.status, media_type="application/json")


def install(app: FastAPI) -> None:
    @app.exception_handler(RoostError)
    async def refused(request: Request, error: RoostError) -> Response:
        return response(error)

    @app.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> Response:
        first = error.errors()[0]
        return response(Invalid(f"{'.'.join(map(str, first['loc'][1:])) or 'The body'}: {first['msg']}."))

    @app.exception_handler(HTTPException)
    async def unrouted(request: Request, error: HTTPException) -> Response:
        reply = response((NotFound if error.status_code == 404 else Invalid)(f"{error.detail}."), error.status_code)
        reply.headers.update(error.headers or {})
        return reply

    @app.exception_handler(Exception)
    async def crashed(request: Request, error: Exception) -> Response:
        return response(RoostError(f"The daemon failed: {error!r}.", "Its log has the details."), 500)
