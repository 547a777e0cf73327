"""What roost types into a pane of its own accord: prompts, an interrupt, and the command to quit."""

import asyncio
import json
import time

from roost import marker, prompts
from roost.catalog import registry
from roost.errors import Conflict
from roost.host.client import HostClient
from roost.host.messages import Match, Typed
from roost.panes.queue.delivery import acts_as_command, spares_draft
from roost.panes.sandboxing.live import LiveSandbox
from roost.panes.snapshot import elapsed
from roost.records.queue import Queue
from roost.records.rows import Launch, Prompt, Turn
from roost.vendor import Reports, Vendor

AGAIN = 1.5  # seconds between two interrupts of one turn
AT_ONCE = 40  # lines that one go at clearing deletes


def check_fits(name: str, *, images: bool = False) -> None:
    """Refuse a prompt that could never be typed into a pane of this vendor."""
    vendor = registry.unless_shell(name)
    if vendor and vendor.ready.form == Reports().form:
        raise Conflict(
            f"roost cannot tell when {name} is ready for a prompt, so it never types one.",
            "Type it yourself in `roost attach`, or with `roost keys`.",
        )
    if images and not (vendor and vendor.composer.images):
        raise Conflict(f"roost cannot attach an image to a prompt for {name}.", "Name the file in the prompt instead.")


class PaneKeyboard:
    def __init__(self, host: HostClient, vendor: Vendor | None, queue: Queue, sandbox: LiveSandbox | None) -> None:
        self.sandbox = sandbox
        self.host, self.vendor, self.queue, self.db = host, vendor, queue, queue.db
        self.stranded = False
        self._clears = 0
        self._left: Match | None = None
        self._confirmed: str | None = None  # a ticket
        self.interrupted_at = 0.0
        self._interrupted_turn: int | None = None

    async def type(self, prompt: Prompt, launch: Launch) -> None:
        prompt = self.queue.begin_typing(prompt)
        await self.db.flush()  # or a power cut could put a typed prompt back in the queue
        vendor, command, began = self.vendor, acts_as_command(prompt), time.time()
        if vendor is None:
            typed = await self.host.submit(prompt.ticket, prompt.text, spare_draft=True)
        else:
            ending = f" {launch.marker}" if launch.marker_due and not command else ""
            typed = await self._submit(vendor, prompt, ending)
        with self.db.transaction():
            self.queue.end_typing(prompt, typed.typed, typed.entered, began, stored=launch.store is not None)
            if not typed.typed:
                return
            self._clears, self.stranded = 0, False
            if command and launch.store and vendor and not vendor.clues:  # it may begin a session that nothing names
                self.db.update(launch, marker=marker.mint(), marker_due=True)
            elif launch.marker_due and not command:
                self.db.update(launch, marker_due=False)

    async def _submit(self, vendor: Vendor, prompt: Prompt, ending: str) -> Typed:
        composer, command = vendor.composer, acts_as_command(prompt)
        text = prompt.text if command else prompts.shielded(prompt.text, composer)
        images = await asyncio.to_thread(prompts.images_in, prompt.text) if composer.images else []
        if self.sandbox and prompt.sender is None:
            text, images = await asyncio.to_thread(self.sandbox.show, text, images)
        parts, line = prompts.parts_of(text, images, composer, ending), None
        if composer.inbox and not command:
            line = composer.inbox.line((prompt.text if composer.inbox.verbatim else text) + ending, images)
        await self._leave_normal_mode()
        return await self.host.submit(
            prompt.ticket,
            "".join(part.text for part in parts),
            parts=parts if images else (),
            inbox=None if line is None else json.dumps(line),
            pause=vendor.enter_pause,
            lines=vendor.paste_lines,
            spare_draft=spares_draft(vendor),
        )

    async def _leave_normal_mode(self) -> None:
        """Once for each spell of it, as a second `i` would be text."""
        normal = self.host.terminal.matches.get("normal")
        if normal and normal != self._left and (await self.host.press(["i"], guard="normal", since=normal.since)).typed:
            self._left = normal
            await asyncio.sleep(0.2)  # or the key is read as part of the paste

    async def confirm(self, prompt: Prompt) -> None:
        """Once, and only while the composer holds nothing that a person typed."""
        keys = self.vendor.composer.confirm if self.vendor else ()
        idle = self.host.terminal.matches.get("idle")
        if keys and idle and self._confirmed != prompt.ticket and await self._is_alone(prompt):
            pressed = await self.host.press(keys, gap=0.05, guard="idle", since=idle.since)
            self._confirmed = prompt.ticket if pressed.typed else None

    async def clear(self) -> bool:
        """Delete a prompt that was never submitted, or that an interrupt put back. Nobody else's text is touched."""
        last = self.queue.last_typed()
        if not (last and self.vendor and self.vendor.clear):
            return False
        lines = last.text.count("\n") + 1
        interrupted = last.turn and self.db.get(Turn, last.turn).outcome == "interrupted"
        hopeless = self._clears > 2 * lines + len(last.text) // 20 + 4
        if hopeless or (last.state == "delivered" and not interrupted) or not await self._is_alone(last):
            return False
        times = min(lines, AT_ONCE)
        if (await self.host.press(self.vendor.clear * times, gap=0.02, guard="idle")).typed:
            self._clears += times
        return True

    async def _is_alone(self, prompt: Prompt) -> bool:
        return await self.host.wrote_at() <= (prompt.typed_at or 0)

    async def interrupt(self) -> bool:
        """Returns whether the keys were pressed. They are not at an idle prompt, where they make some CLIs quit."""
        if self.vendor is None:
            return (await self.host.press(["C-c"])).typed
        await asyncio.sleep(self.vendor.interrupt_gap - elapsed(time.time(), self.interrupted_at))
        if pressed := (await self.host.press(self.vendor.interrupt, gap=0.2, guard="active")).typed:
            self.interrupted_at = time.time()
        return pressed

    async def interrupt_once(self, turn: Turn) -> float | None:
        """Where a press can be lost, it is repeated. Returns the seconds after which to call again for that."""
        again = AGAIN if self.vendor and self.vendor.interrupt_again else None
        due = turn.id != self._interrupted_turn or (again and elapsed(time.time(), self.interrupted_at) >= again)
        if due and await self.interrupt():
            self._interrupted_turn = turn.id
        return again

    async def quit(self) -> bool:
        """Returns whether the CLI has such a command, and was ready for it."""
        if not (self.vendor and self.vendor.quit):
            return False
        await self._leave_normal_mode()
        return (await self.host.submit(f"quit.{time.time()}", self.vendor.quit, pause=self.vendor.enter_pause)).typed
