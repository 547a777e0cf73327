"""What roost says when it cannot do as asked. One shape serves the CLI, HTTP and MCP."""

from collections.abc import Sequence


class RoostError(Exception):
    """Something failed. `message` names the cause and `fix` says what to do next.

    `actions` names the remedies that a client can offer as a button or a key.
    """

    code = "failed"
    status = 424
    exit_code = 1

    def __init__(self, message: str, fix: str = "", *, actions: Sequence[str] = ()) -> None:
        super().__init__(f"{message} {fix}".strip())
        self.message = message
        self.fix = fix
        self.actions = list(actions)

    def reword(self, message: str) -> None:
        """It keeps its kind and all else that it carries, whatever its class takes to make one."""
        self.message, self.args = message, (f"{message} {self.fix}".strip(),)


class Invalid(RoostError):
    code, status, exit_code = "invalid", 400, 2


class Unauthorized(RoostError):
    code, status, exit_code = "unauthorized", 401, 1


class Forbidden(RoostError):
    code, status, exit_code = "forbidden", 403, 2


class NotFound(RoostError):
    code, status, exit_code = "not_found", 404, 2


class TimedOut(RoostError):
    code, status, exit_code = "timed_out", 408, 124


class Conflict(RoostError):
    """The request is sound, but the pane is in no state for it."""

    code, status, exit_code = "conflict", 409, 1


class Taken(RoostError):
    code, status, exit_code = "taken", 409, 2


class Changed(RoostError):
    """The pane or the task is no longer as it was shown."""

    code, status, exit_code = "changed", 412, 1


class TooLarge(RoostError):
    code, status, exit_code = "too_large", 413, 2


class Unavailable(RoostError):
    """The daemon cannot be reached, or cannot write."""

    code, status, exit_code = "unavailable", 503, 1


def error_class(code: str) -> type[RoostError]:
    return next((kind for kind in RoostError.__subclasses__() if vars(kind).get("code") == code), RoostError)
