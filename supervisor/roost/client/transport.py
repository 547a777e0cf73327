"""HTTP to the daemon: over its unix socket, starting or replacing it if need be, or over TCP with a token."""

import json
import os
import socket
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qsl, quote, urlencode, urlsplit

import roost
from roost.errors import Invalid, RoostError, TimedOut, Unavailable, error_class
from roost.system import ipc
from roost.system.paths import Paths
from roost.system.response import Response
from roost.versions import HEADER, is_older

START_LIMIT = 30  # seconds
RESTART_LIMIT = 10  # seconds for which a listener that has answered before may be away
TRIES = 5


class Transport:
    def __init__(
        self,
        paths: Paths,
        url: str | None,
        token: str | None,
        env: Mapping[str, str],
        start: bool,
        patience: float | None,
        scope: str,
    ) -> None:
        self.unanswered: dict[str, str] = {}
        self.patience = patience
        self.paths, self.url, self.env, self.start = paths, url, env, start
        self._address = _address(url) if url else None
        self._reached, self._started_at = False, 0.0
        self._is_current = False  # the daemon has been seen to be no older than this client
        host = urlsplit(url).netloc.rpartition("@")[2] if url else "localhost"
        self.headers = {"Host": host, "Content-Type": "application/json", "Connection": "close"}
        if scope != "all":
            self.headers["Roost-Scope"] = scope
        if token:
            self.headers["Authorization"] = f"Bearer {quote(token.strip(), errors='replace')}"
        if launch := env.get("ROOST_LAUNCH"):
            self.headers["Roost-Launch"] = quote(launch, errors="replace")

    def call(
        self,
        method: str,
        path: str,
        /,
        body: object = None,
        *,
        repeat: bool = False,
        patience: float | None = None,
        **query: object,
    ) -> Any:
        """Make one request. A GET, or any request that is safe to `repeat`, rides out a daemon's crash.

        `patience` is the seconds for which the daemon may stay silent.
        """
        for tried in range(TRIES if repeat or method == "GET" else 1):
            if tried:
                time.sleep(0.05 * tried)  # a dying daemon takes connections for a moment yet
            try:
                with self.open(method, path, body, patience=patience or self.patience, **query) as response:
                    self.unanswered = dict(parse_qsl(response.headers.get("roost-unanswered", "")))
                    return json.loads(response.read() or "null")
            except TimeoutError:
                raise TimedOut("Timed out, as the daemon does not answer.", "See `roost doctor`.") from None
            except OSError as error:
                lost = error
        raise Unavailable(f"The daemon went away before it answered ({lost}).", "See whether it took effect.")

    def open(
        self, method: str, path: str, /, body: object = None, *, patience: float | None = None, **query: object
    ) -> Response:
        if given := {name: value for name, value in query.items() if value is not None}:
            path += "?" + urlencode(given, doseq=True, errors="replace")
        if self.start and not self._address and not self._is_current:
            self._replace_older(patience)
        return self._request(method, path, body, patience)

    def _replace_older(self, patience: float | None) -> None:
        """An older daemon would ignore what it does not know of a request, so it is sent none but this question."""
        for tried in range(TRIES):
            try:
                with self._request("GET", "/health", None, patience) as response:
                    version = response.headers.get(HEADER)
            except ConnectionError:  # another client may be replacing it
                time.sleep(0.05 * tried)
                continue
            if not is_older(version):
                self._is_current = True
                return
            if complaint := self._start():
                raise Unavailable(f"The daemon is older than this roost, and was not replaced. {complaint}")
        fix = "If you have gone back to an older roost, start this program again. Otherwise see `roost doctor`."
        raise Unavailable(f"No daemon of roost {roost.__version__} or later answers.", fix)

    def _request(self, method: str, path: str, body: object, patience: float | None) -> Response:
        began = time.monotonic()
        content = "" if body is None else json.dumps(body)
        head = "".join(f"{name}: {value}\r\n" for name, value in self.headers.items())
        request = f"{method} {path} HTTP/1.1\r\n{head}Content-Length: {len(content)}\r\n\r\n{content}".encode()
        with self._dial(*self._address) if self._address else self._connect() as connection:
            if patience:  # a daemon that has only just been started has yet to load
                connection.settimeout(patience + (START_LIMIT if self._started_at >= began else 0))
            with suppress(BrokenPipeError):  # a refusal may come before the whole body has gone
                connection.sendall(request)
            response = Response(connection)  # which keeps it open
        if response.status < 300:
            return response
        with response:
            raise _refusal(response)

    def _dial(self, host: str, port: int) -> socket.socket:
        deadline = time.monotonic() + (RESTART_LIMIT if self._reached else 0)
        while True:
            try:
                connection = socket.create_connection((host, port))
            except OSError as error:
                if time.monotonic() >= deadline:
                    raise Unavailable(f"Cannot reach {self.url}: {error.strerror}.", "Run `roost serve`.") from None
                time.sleep(0.05)
            else:
                self._reached = True
                return connection

    def _connect(self) -> socket.socket:
        deadline, child = time.monotonic() + START_LIMIT, None
        while True:
            try:
                return ipc.connect(self.paths.socket)
            except (FileNotFoundError, ConnectionRefusedError):
                if not self.start:
                    raise Unavailable("The daemon is not running.", "`roost daemon start` starts it.") from None
            except OSError as error:
                raise Unavailable(f"Cannot reach {self.paths.socket}: {error.strerror}.") from None
            if child or time.monotonic() > deadline:
                raise Unavailable(f"The daemon did not start. {child or ''}", f"Its log is {self.paths.log}.")
            if ipc.is_locked(self.paths.lock):  # by one that does not listen yet
                self._started_at = time.monotonic()
                time.sleep(0.01)
            else:
                child = self._start()

    def _start(self) -> str | None:
        """Start a daemon, which takes the place of an older one. Returns its complaint if it has one."""
        import subprocess

        self._started_at = time.monotonic()
        # The command returns once its socket listens, or once it finds that another daemon won the lock.
        paths = (self.paths.state, self.paths.config, self.paths.cache)
        started = subprocess.run(
            [sys.executable, "-P", "-m", "roost.daemon", *map(os.fspath, paths)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
            cwd="/",
            # Started from inside a pane, it must not pass for one of that pane's processes.
            env={name: value for name, value in self.env.items() if name not in ("ROOST_PANE", "ROOST_LAUNCH")},
            start_new_session=True,
        )
        return started.stderr.strip() or f"It exited with {started.returncode}." if started.returncode else None


def _address(url: str) -> tuple[str, int]:
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme == "http" and parts.hostname and parts.port:
            return parts.hostname, parts.port
    raise Invalid(f"{url!r} is not the URL of a listener.", "`roost serve` prints it, as http://127.0.0.1:PORT.")


def _refusal(response: Response) -> RoostError:
    try:
        error = json.loads(response.read())["error"]
        return error_class(error["code"])(error["message"], error["fix"], actions=error.get("actions", ()))
    except (ValueError, LookupError, TypeError):
        return Unavailable(f"The answer, with status {response.status}, is not one of roost's.", "Check the URL.")
