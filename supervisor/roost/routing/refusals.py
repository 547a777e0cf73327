"""How a route documents its refusals."""

from typing import Any

from typing_extensions import TypedDict

from roost.errors import RoostError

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
    actions: list[str]  # the remedies that a client can offer


class Refusal(TypedDict):
    error: Reason


def documented(*kinds: type[RoostError]) -> dict[int | str, dict[str, Any]]:
    return {kind.status: {"model": Refusal, "description": MEANINGS[kind.status]} for kind in kinds}
