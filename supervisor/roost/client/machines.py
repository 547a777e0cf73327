"""Other machines."""

from __future__ import annotations

from typing import TYPE_CHECKING, Unpack, cast

from roost.client.base import Base, at, segment

if TYPE_CHECKING:
    from roost import shapes


class Machines(Base):
    def machines(self) -> list[shapes.Machine]:
        return cast("list[shapes.Machine]", self._call("GET", "/v1/machines"))

    def add_machine(
        self, name: str, destination: str | None = None, **options: Unpack[shapes.MachineOptions]
    ) -> shapes.Machine:
        """Connect to a machine, and stay connected. ssh must need to ask nothing, as it has no terminal."""
        new = {**options, "name": name, "destination": destination}
        return cast("shapes.Machine", self._call("POST", "/v1/machines", new))

    def remove_machine(self, name: str) -> shapes.Machine:
        """Forget a machine. Its panes go on running there."""
        return cast("shapes.Machine", self._call("DELETE", f"/v1/machines/{segment(name)}"))

    def upgrade_machine(self, name: str) -> shapes.Machine:
        """Put this version of roost there, under its running agents."""
        return cast("shapes.Machine", self._call("POST", f"/v1/machines/{segment(name)}/upgrade"))

    def _export(self, address: str, flags: list[str]) -> str:
        return str(self._call("GET", at(address, "export"), flag=flags))

    def _launch_folder(self, address: str) -> str:
        machine, _, name = address.partition(":")
        return str(self._call("GET", f"/v1/machines/{segment(machine)}/launches/{segment(name)}"))
