"""The web page."""

from __future__ import annotations

from typing import TYPE_CHECKING, cast

from roost.client.base import Base, segment

if TYPE_CHECKING:
    from roost import shapes


class Web(Base):
    def web(
        self, *, port: int | None = None, host: str | None = None, url: str | None = None, read_only: bool = False
    ) -> shapes.Web:
        """Serve the page, keeping the settings that are not given, and make a link that pairs one device."""
        body = {"port": port, "host": host, "url": url, "read_only": read_only}
        return cast("shapes.Web", self._call("PUT", "/v1/web", body, repeat=True))

    def stop_web(self) -> None:
        """Close the page's port, and void unused links. Devices stay paired."""
        self._call("DELETE", "/v1/web", repeat=True)

    def devices(self) -> list[shapes.Device]:
        return cast("list[shapes.Device]", self._call("GET", "/v1/web/devices"))

    def revoke(self, device: str) -> shapes.Device:
        """Void a device's secret, and end its open streams."""
        return cast("shapes.Device", self._call("DELETE", f"/v1/web/devices/{segment(device)}"))
