"""The Python client. The CLI, the workspace and the MCP server do all that they do through it."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Iterator, Mapping, Sequence
from http.client import HTTPException
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack, cast
from urllib.parse import quote

from roost.client.transport import Transport
from roost.errors import Invalid, TimedOut
from roost.paths import Paths

if TYPE_CHECKING:
    from roost import shapes
    from roost.shapes import Grouping, StoredSession, UsageRow

__all__ = ["Client"]


class Client:
    """Talks to this user's daemon, and starts it when needed. Failures are `roost.errors`. Threads may share one.

    `home` stands for `ROOST_HOME`. `env` is what new panes get, by default this process's environment. With `url` and
    `token` it talks to the listener of `roost serve` instead.
    """

    def __init__(
        self,
        home: str | os.PathLike[str] | None = None,
        *,
        env: Mapping[str, str] | None = None,
        url: str | None = None,
        token: str | None = None,
        start: bool = True,
    ) -> None:
        paths = Paths.under(Path(home).absolute()) if home else Paths.current()
        self._env = os.environ if env is None else env
        self._transport = Transport(paths, url, token, self._env, start)
        self._call = self._transport.call

    # Panes

    def panes(self) -> list[shapes.Pane]:
        return cast("list[shapes.Pane]", self._call("GET", "/v1/panes"))

    def pane(self, pane: str) -> shapes.Pane:
        return cast("shapes.Pane", self._call("GET", _at(pane)))

    def create(self, vendor: str, **options: Unpack[shapes.PaneOptions]) -> shapes.Pane:
        """Start a pane, and return once its process runs. With `session`, resume that session in it."""
        return cast("shapes.Pane", self._call("POST", "/v1/panes", self._new(vendor, options)))

    def explain(self, pane: str) -> shapes.Explanation:
        return cast("shapes.Explanation", self._call("GET", _at(pane, "explain")))

    def screen(self, pane: str, *, ansi: bool = False, history: int = 0) -> shapes.Screen:
        return cast("shapes.Screen", self._call("GET", _at(pane, "screen"), ansi=ansi, history=history))

    def wait(self, pane: str, *states: shapes.State, timeout: float | None = None) -> shapes.Pane:
        """Return once the pane is in one of `states`. Raises `Conflict` if it exits instead."""
        return cast("shapes.Pane", self._wait(_at(pane, "wait"), timeout, state=states))

    def rename(self, pane: str, name: str) -> shapes.Pane:
        return self._act(pane, "rename", {"name": name})

    def seen(self, pane: str) -> shapes.Pane:
        """Clear the mark that a finished turn leaves."""
        return self._act(pane, "seen")

    def bind(self, pane: str, session: str) -> shapes.Pane:
        return self._act(pane, "bind", {"session": session})

    def set_budget(self, pane: str, budget: shapes.Budget | None) -> shapes.Pane:
        return self._act(pane, "budget", {"budget": budget})

    def stop(self, pane: str) -> shapes.Pane:
        return self._act(pane, "stop")

    def remove(self, pane: str) -> shapes.Pane:
        """Stop the pane if it runs, and forget it. The CLI's own session stays."""
        return cast("shapes.Pane", self._call("DELETE", _at(pane)))

    def resume(self, pane: str) -> shapes.Pane:
        return self._act(pane, "resume", self._caller())

    def restore(self) -> list[shapes.Restored]:
        """Resume every pane that a shutdown or a crash took away."""
        return cast("list[shapes.Restored]", self._call("POST", "/v1/restore", self._caller()))

    def resume_command(self, pane_or_vendor: str, session: str | None = None) -> shapes.Command:
        """The vendor's own command that would resume a pane, or a session."""
        if session is None:
            return cast("shapes.Command", self._call("POST", _at(pane_or_vendor, "command"), self._caller()))
        return cast(
            "shapes.Command", self._call("POST", "/v1/command", self._new(pane_or_vendor, {"session": session}))
        )

    # Prompts and turns

    def send(self, pane: str, text: str, **options: Unpack[shapes.SendOptions]) -> shapes.Prompt:
        """Queue a prompt. It is typed once the agent is ready."""
        return cast("shapes.Prompt", self._send(_at(pane, "prompts"), text, options))

    def send_team(self, team: str, text: str, **options: Unpack[shapes.SendOptions]) -> list[shapes.Prompt]:
        return cast("list[shapes.Prompt]", self._send(f"/v1/teams/{_segment(team)}/prompts", text, options))

    def turn_of(self, prompt: int, *, timeout: float | None = None, waiter: str | None = None) -> shapes.Turn | None:
        """Wait for the end of a prompt's own turn; None for a slash command, which has none.

        Raises `Conflict` if the prompt is cancelled or uncertain, or its pane exits first. An agent gives its launch as
        `waiter`, so that two which wait on each other get that error too.
        """
        return cast("shapes.Turn | None", self._wait(f"/v1/prompts/{prompt}/turn", timeout, waiter=waiter))

    def turns(self, pane: str) -> list[shapes.Turn]:
        return cast("list[shapes.Turn]", self._call("GET", _at(pane, "turns")))

    def queue(self, pane: str) -> list[shapes.Prompt]:
        """The prompts that the CLI has not yet confirmed."""
        return cast("list[shapes.Prompt]", self._call("GET", _at(pane, "prompts")))

    def cancel(self, pane: str, prompt: int) -> shapes.Prompt:
        return cast("shapes.Prompt", self._call("POST", _at(pane, f"prompts/{prompt}/cancel")))

    def retry(self, pane: str, prompt: int) -> shapes.Prompt:
        return cast("shapes.Prompt", self._call("POST", _at(pane, f"prompts/{prompt}/retry")))

    # Answers and keys

    def approve(self, pane: str, ask: str | None = None) -> shapes.Pane:
        """Say yes, once. With the id of an `ask`, only if that is still the question."""
        return self._act(pane, "answer", {"approve": True, "ask": ask})

    def deny(self, pane: str, ask: str | None = None) -> shapes.Pane:
        return self._act(pane, "answer", {"approve": False, "ask": ask})

    def interrupt(self, pane: str) -> shapes.Pane:
        return self._act(pane, "interrupt")

    def keys(self, pane: str, keys: Sequence[str]) -> shapes.Pane:
        """Press keys as a person would, with no check. They have tmux's names; other words are typed."""
        return self._act(pane, "keys", {"keys": list(keys)})

    # Events

    def events(self, after: int = 0, *, pane: str | None = None) -> Iterator[shapes.Event]:
        """The events so far."""
        while page := self._call("GET", "/v1/events", after_seq=after, pane=pane):
            yield from page
            after = page[-1]["seq"]

    def follow(self, after: int | None = None, *, pane: str | None = None) -> Iterator[shapes.Event]:
        """Events without end, from `after` or else from this call, with no gap or repeat if the daemon restarts."""
        return self._follow(self._call("GET", "/v1/events/latest")["seq"] if after is None else after, pane)

    def _follow(self, after: int, pane: str | None) -> Iterator[shapes.Event]:
        while True:
            try:
                with self._transport.open("GET", "/v1/events/stream", after_seq=after, pane=pane) as stream:
                    for line in stream:
                        if line.startswith(b"data:") and line.endswith(b"\n"):
                            event = json.loads(line[5:])
                            after = event["seq"]
                            yield event
            except (OSError, HTTPException):
                pass
            time.sleep(0.1)

    # The whole

    def vendors(self) -> list[shapes.Vendor]:
        return cast("list[shapes.Vendor]", self._call("GET", "/v1/vendors", path=self._env.get("PATH")))

    def sessions(self, vendor: str | None = None) -> list[StoredSession]:
        """The sessions that can be resumed, newest first."""
        return cast("list[StoredSession]", self._call("GET", "/v1/sessions", vendor=vendor))

    def usage(self, by: Grouping = "pane", since: float = 0) -> list[UsageRow]:
        return cast("list[UsageRow]", self._call("GET", "/v1/usage", by=by, since=since))

    def worktrees(self) -> list[shapes.Worktree]:
        return cast("list[shapes.Worktree]", self._call("GET", "/v1/worktrees"))

    def prune_worktrees(self, *branches: str) -> list[shapes.Worktree]:
        """Remove the worktrees, or those of `branches`, that hold no work. Each one that stays says why in `kept`."""
        return cast("list[shapes.Worktree]", self._call("POST", "/v1/worktrees/prune", {"branches": branches}))

    def diagnostics(self) -> shapes.Diagnostics:
        return cast("shapes.Diagnostics", self._call("GET", "/v1/diagnostics", path=self._env.get("PATH")))

    def serve(self, port: int | None = None) -> shapes.Listener:
        """Turn the TCP listener on. Without a `port` it keeps the one it has, or takes a free one."""
        return cast("shapes.Listener", self._call("PUT", "/v1/listener", {"port": port}, repeat=True))

    def stop_serving(self) -> None:
        """Turn the TCP listener off, hang up on its clients, and void its token."""
        self._call("DELETE", "/v1/listener", repeat=True)

    def layout(self) -> shapes.Layout:
        return cast("shapes.Layout", self._call("GET", "/v1/layout"))

    def save_layout(self, layout: shapes.Layout) -> shapes.Layout:
        """Replace the workspace's layout. Raises `Conflict` unless `revision` is still the latest."""
        return cast("shapes.Layout", self._call("PUT", "/v1/layout", layout))

    def daemon(self) -> shapes.Daemon:
        return cast("shapes.Daemon", self._call("GET", "/v1/daemon"))

    def _act(self, pane: str, verb: str, body: object = None) -> shapes.Pane:
        return cast("shapes.Pane", self._call("POST", _at(pane, verb), body))

    def _send(self, path: str, text: str, options: shapes.SendOptions) -> Any:
        message = {**options, "text": text, "key": options.get("key") or os.urandom(16).hex()}
        return self._call("POST", path, message, repeat=True)

    def _wait(self, path: str, timeout: float | None, **query: Any) -> Any:
        """Wait in short requests, so that a daemon's restart neither ends the wait nor starts its clock again."""
        deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
        while True:
            left = max(0.0, deadline - time.monotonic())
            try:
                return self._call("GET", path, timeout=min(left, 5), **query)
            except TimedOut:
                if time.monotonic() >= deadline:
                    raise

    def _caller(self) -> shapes.Caller:
        umask = os.umask(0o077)
        os.umask(umask)
        return {"env": dict(self._env), "umask": umask}

    def _new(self, vendor: str, options: shapes.PaneOptions) -> dict[str, object]:
        new = {**options, **self._caller(), "vendor": vendor}
        try:
            if cwd := options.get("cwd"):
                new["cwd"] = os.path.abspath(cwd)
            elif not options.get("parent"):
                new["env"] = {**self._env, "PWD": os.getcwd()}
        except FileNotFoundError:
            raise Invalid("The current folder no longer exists.", "Change to one that does.") from None
        return new


def _segment(name: str) -> str:
    # A server decodes %2F before it routes, and no name holds a slash.
    return quote(name.replace("/", "∕") or " ", safe="", errors="replace")


def _at(pane: str, rest: str = "") -> str:
    return f"/v1/panes/{_segment(pane)}/{rest}".removesuffix("/")
