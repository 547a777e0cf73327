"""All the machines: adding, upgrading and removing them."""

import asyncio
import shutil
from collections import defaultdict

from roost import shapes
from roost.errors import Conflict, Invalid, NotFound, RoostError, Taken
from roost.machines.connection import control
from roost.machines.machine import Machine
from roost.machines.notices import Notices
from roost.machines.ssh import Ssh
from roost.panes.context import Context
from roost.records import machines
from roost.records.machines import MachineRow
from roost.text import excerpt


class Roster:
    def __init__(self, context: Context, notices: Notices) -> None:
        self._context, self._db, self.notices = context, context.db, notices
        self._changing: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self.machines = {row.name: Machine(context, row, notices) for row in machines.every(self._db)}
        for machine in self.machines.values():
            machine.start()

    def named(self, name: str) -> Machine:
        if name in self.machines:
            return self.machines[name]
        raise NotFound(f"No machine is named '{excerpt(name, 80)}'.", "See `roost machines`.")

    def problems(self) -> list[shapes.Problem]:
        lost = (machine for machine in self.machines.values() if machine.problem)
        return [shapes.Problem(pane=None, says=f"{each.name} is {each.state}. {each.problem}") for each in lost]

    async def add(self, request: shapes.NewMachine) -> Machine:
        """A new machine is kept only if it connects. Adding one again connects at once, and may change its command."""
        name, command = request["name"], request.get("command")
        if command is not None and (request.get("install") or not command.isprintable() or not command.strip()):
            raise Invalid("Give the path of roost on that machine, or have it installed, but not both.")
        async with self._changing[name]:
            known = self.machines.get(name)
            destination = request.get("destination") or (known.row.destination if known else name)
            if known and destination != known.row.destination:
                raise Taken(
                    f"{name} is already {known.row.destination}.", f"`roost machines rm {name}` frees the name."
                )
            Ssh.to(name, destination, self._context.paths)
            if not (machine := known):
                row = self._db.insert(MachineRow(name=name, destination=destination))
                machine = self.machines[name] = Machine(self._context, row, self.notices)
            try:
                await self._connect(machine, command, installing=request.get("install", False))
            except RoostError:
                if not known:
                    await self._forget(machine)
                raise
            return machine

    async def upgrade(self, name: str) -> Machine:
        self.named(name)
        return await self.add({"name": name, "install": True})

    async def remove(self, name: str) -> shapes.Machine:
        """Its panes go on running there."""
        async with self._changing[name]:
            machine = self.named(name)
            if kept := [prompt for prompt in machines.kept(self._db, machine.row.id) if not prompt.tried]:
                fix = f"`roost queue {machine.outbox.kept(kept[0].pane)[0]['pane']}` lists them, and can cancel them."
                raise Conflict(f"Prompts are still kept here for {name}.", fix)
            last = machine.view()
            await self._forget(machine)
            return last

    async def _connect(self, machine: Machine, command: str | None, *, installing: bool) -> None:
        if installing:
            from roost.machines import install

            await asyncio.to_thread(install.install, machine.ssh)
            command = install.COMMAND
        if command:
            machine.row = self._db.update(machine.row, command=command)
        if command or machine.state != "connected":
            await machine.connect(restart=installing)
        if machine.problem:
            raise machine.problem

    async def _forget(self, machine: Machine) -> None:
        await machine.disconnect()
        with self._db.transaction():
            for address in (None, *(pane["name"] for pane in machine.panes.values())) if machine.row.seen_at else ():
                machines.log(self._db, None, "machine.removed", address, {"machine": machine.name})
            self._db.delete(machine.row)
        self.machines.pop(machine.name).removed, machine.state = True, "unreachable"
        machine.stir()
        await control(machine.ssh, "exit")
        shutil.rmtree(machine.ssh.folder, ignore_errors=True)
