"""What the parts of the client have in common."""

from __future__ import annotations

import os
import time
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self, cast
from urllib.parse import quote

from roost.client.transport import Transport
from roost.errors import TimedOut
from roost.system.paths import Paths

if TYPE_CHECKING:
    from roost import shapes

LEAST_PATIENCE = 1.5  # seconds that a busy daemon gets to answer, however short the timeout


class Base:
    """`home` is a folder to use as ROOST_HOME, and `env` is what new panes get in place of this process's environment.

    With `start` false, it raises `Unavailable` if no daemon runs. With `patience`, it raises `TimedOut` if the
    daemon leaves a request unanswered for that many seconds; a wait has its own `timeout`. A `scope` of "here"
    leaves out other machines.

    With `url` and `token` it uses the listener, and cannot start a daemon. Once it has connected, it waits up to 10
    seconds for a daemon to come back.
    """

    def __init__(
        self,
        home: str | os.PathLike[str] | None = None,
        *,
        env: Mapping[str, str] | None = None,
        url: str | None = None,
        token: str | None = None,
        start: bool = True,
        patience: float | None = None,
        scope: Literal["all", "here", "elsewhere"] = "all",
    ) -> None:
        paths = Paths.under(Path(home).absolute()) if home else Paths.current()
        self._env = os.environ if env is None else env
        self._transport = Transport(paths, url, token, self._env, start, patience, scope)
        self._call = self._transport.call

    @property
    def unanswered(self) -> dict[str, str]:
        """The machines that the latest call should have covered but could not, each with the reason."""
        return self._transport.unanswered

    def acting(self, *, key: str | None = None, shown: str | None = None) -> Self:
        """A client for one action. With a `key`, a repeat of it does nothing more, and gets the first one's result.

        `shown` is a pane's or a task's `stamp`. If that has changed since, the action raises `Changed`.
        """
        import copy

        twin, given = copy.copy(self), {"Idempotency-Key": key, "Roost-Shown": shown}
        twin._transport = copy.copy(self._transport)
        twin._transport.headers = self._transport.headers | {
            name: quote(value, errors="replace") for name, value in given.items() if value
        }
        twin._call = twin._transport.call
        return twin

    def _act(self, pane: str, verb: str, body: object = None) -> shapes.Pane:
        return cast("shapes.Pane", self._call("POST", at(pane, verb), body))

    def _wait(self, path: str, timeout: float | None, **query: Any) -> Any:
        """Wait in short requests, so that a daemon's restart neither ends the wait nor starts its clock again."""
        deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
        while True:
            left = max(0.0, deadline - time.monotonic())
            try:
                return self._call(
                    "GET", path, timeout=min(left, 5), patience=max(min(left, 5) + 0.5, LEAST_PATIENCE), **query
                )
            except TimedOut:
                if time.monotonic() >= deadline:
                    raise

    def _caller(self) -> shapes.Caller:
        umask = os.umask(0o077)
        os.umask(umask)
        return {"env": dict(self._env), "umask": umask}


def segment(name: str) -> str:
    # A server decodes %2F before it routes, and no name holds a slash.
    return quote(name.replace("/", "∕") or " ", safe="", errors="replace")


def at(pane: str, rest: str = "") -> str:
    return f"/v1/panes/{segment(pane)}/{rest}".removesuffix("/")
