"""The daemon as a whole."""

from __future__ import annotations

from typing import TYPE_CHECKING, cast

from roost.client.base import Base, segment

if TYPE_CHECKING:
    from roost import shapes


class System(Base):
    def vendors(self, machine: str | None = None) -> list[shapes.Vendor]:
        if machine:
            return cast("list[shapes.Vendor]", self._call("GET", f"/v1/machines/{segment(machine)}/vendors"))
        return cast("list[shapes.Vendor]", self._call("GET", "/v1/vendors", path=self._env.get("PATH")))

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

    def check_is_user(self, command: str) -> dict[str, bool]:
        """Raise `Forbidden`, and have that audited under the name of the `command`, if this process is an agent's.

        Otherwise `inside` says whether it runs in one of the user's shell panes.
        """
        return cast("dict[str, bool]", self._call("GET", f"/v1/user/{segment(command)}"))

    def daemon(self) -> shapes.Daemon:
        return cast("shapes.Daemon", self._call("GET", "/v1/daemon"))
