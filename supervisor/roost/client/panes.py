"""Starting, watching and ending panes."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Unpack, cast

from roost.client.base import Base, at
from roost.errors import Invalid

if TYPE_CHECKING:
    from roost import shapes


class Panes(Base):
    def panes(self) -> list[shapes.Pane]:
        return cast("list[shapes.Pane]", self._call("GET", "/v1/panes"))

    def pane(self, pane: str) -> shapes.Pane:
        return cast("shapes.Pane", self._call("GET", at(pane)))

    def create(self, vendor: str, **options: Unpack[shapes.PaneOptions]) -> shapes.Pane:
        """Start a pane, and return once its process runs. With `session`, resume that session in it."""
        return cast("shapes.Pane", self._call("POST", "/v1/panes", self._new(vendor, options)))

    def explain(self, pane: str) -> shapes.Explanation:
        return cast("shapes.Explanation", self._call("GET", at(pane, "explain")))

    def running(self, pane: str) -> shapes.Running:
        """A shell's present folder, and its jobs."""
        return cast("shapes.Running", self._call("GET", at(pane, "running")))

    def screen(self, pane: str, *, ansi: bool = False, history: int = 0) -> shapes.Screen:
        return cast("shapes.Screen", self._call("GET", at(pane, "screen"), ansi=ansi, history=history))

    def wait(self, pane: str, *states: shapes.Awaited, timeout: float | None = None) -> shapes.Pane:
        """Return once the pane is in one of `states`. Raises `Conflict` if it exits instead."""
        return cast("shapes.Pane", self._wait(at(pane, "wait"), timeout, state=states))

    def rename(self, pane: str, name: str) -> shapes.Pane:
        return self._act(pane, "rename", {"name": name})

    def seen(self, pane: str) -> shapes.Pane:
        """Clear the mark that a finished turn leaves."""
        return self._act(pane, "seen")

    def unseen(self, pane: str, outcome: shapes.Outcome) -> shapes.Pane:
        """Put that mark back."""
        return self._act(pane, "unseen", {"outcome": outcome})

    def bind(self, pane: str, session: str) -> shapes.Pane:
        return self._act(pane, "bind", {"session": session})

    def set_budget(self, pane: str, budget: shapes.Budget | None, *, spent: bool = False) -> shapes.Pane:
        """With `spent`, the budget that holds the pane is changed, though it be its team's."""
        return self._act(pane, "budget", {"budget": budget, "spent": True} if spent else {"budget": budget})

    def stop(self, pane: str) -> shapes.Pane:
        return self._act(pane, "stop")

    def remove(self, pane: str) -> shapes.Pane:
        """Stop the pane if it runs, and forget it. The CLI's own session stays."""
        return cast("shapes.Pane", self._call("DELETE", at(pane)))

    def resume(self, pane: str) -> shapes.Pane:
        return self._act(pane, "resume", self._caller())

    def restore(self) -> list[shapes.Restored]:
        """Resume every pane that a shutdown or a crash took away."""
        return cast("list[shapes.Restored]", self._call("POST", "/v1/restore", self._caller()))

    def resume_command(self, pane_or_vendor: str, session: str | None = None) -> shapes.Command:
        """The vendor's own command that would resume a pane, or a session."""
        if session is None:
            return cast("shapes.Command", self._call("POST", at(pane_or_vendor, "command"), self._caller()))
        return cast(
            "shapes.Command", self._call("POST", "/v1/command", self._new(pane_or_vendor, {"session": session}))
        )

    def interrupt(self, pane: str) -> shapes.Pane:
        return self._act(pane, "interrupt")

    def keys(self, pane: str, keys: Sequence[str]) -> shapes.Pane:
        """Press keys as a person would, with no check. They have tmux's names; other words are typed."""
        return self._act(pane, "keys", {"keys": list(keys)})

    def _new(self, vendor: str, options: shapes.PaneOptions) -> dict[str, object]:
        if options.get("machine"):
            return {**options, "vendor": vendor}
        new = {**options, **self._caller(), "vendor": vendor}
        new.pop("machine", None)
        try:
            if also := options.get("also"):
                new["also"] = [path and os.path.abspath(path) for path in also]
            if cwd := options.get("cwd"):
                new["cwd"] = os.path.abspath(cwd)
            elif not options.get("parent"):
                new["env"] = {**self._env, "PWD": os.getcwd()}
        except FileNotFoundError:
            raise Invalid("The current folder no longer exists.", "Change to one that does.") from None
        return new
