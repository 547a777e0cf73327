"""What roost types into a pane of its own accord: prompts, an interrupt, and the command to quit."""

import asyncio
import time

from roost import marker
from roost.host.client import HostClient
from roost.panes.delivery import spares_draft
from roost.prompts import enterable, is_command
from roost.records.queue import Queue
from roost.records.rows import Launch, Prompt, Turn
from roost.vendor import Vendor


class Keyboard:
    def __init__(self, host: HostClient, vendor: Vendor | None, queue: Queue) -> None:
        self.host, self.vendor, self.queue, self.db = host, vendor, queue, queue.db
        self._clears = 0
        self._interrupted_at = 0.0
        self._interrupted_turn: int | None = None

    async def type(self, prompt: Prompt, launch: Launch) -> None:
        prompt = self.queue.begin_typing(prompt)
        await self.db.flush()  # or a power cut could put a typed prompt back in the queue
        vendor, command = self.vendor, is_command(prompt.text)
        if vendor is None:
            typed = await self.host.submit(prompt.ticket, prompt.text, spare_draft=True)
        else:
            typed = await self.host.submit(
                prompt.ticket,
                enterable(f"{prompt.text} {launch.marker}" if launch.marker_due and not command else prompt.text),
                pause=vendor.enter_pause,
                lines=vendor.paste_lines,
                spare_draft=spares_draft(vendor),
            )
        with self.db.transaction():
            self.queue.end_typing(prompt, typed.typed, typed.entered, time.time(), stored=launch.store is not None)
            if not typed.typed:
                return
            self._clears = 0
            if command and launch.store and vendor and not vendor.clues:  # it may begin a session that nothing names
                self.db.update(launch, marker=marker.mint(), marker_due=True)
            elif launch.marker_due and not command:
                self.db.update(launch, marker_due=False)

    async def clear(self) -> bool:
        """An interrupt makes some CLIs put roost's prompt back in the composer. Nobody else's text is touched."""
        last = self.queue.last_typed()
        if not (last and self.vendor) or self._clears > 2 * last.text.count("\n") + len(last.text) // 20 + 4:
            return False
        interrupted = last.turn and self.db.get(Turn, last.turn).outcome == "interrupted"
        if not (interrupted or last.state == "uncertain") or await self.host.wrote_at() > (last.typed_at or 0):
            return False
        self._clears += (await self.host.press(self.vendor.clear, gap=0.02, guard="idle")).typed
        return True

    async def interrupt(self) -> bool:
        """Returns whether the keys were pressed. They are not at an idle prompt, where they make some CLIs quit."""
        if self.vendor is None:
            return (await self.host.press(["C-c"])).typed
        await asyncio.sleep(self._interrupted_at + self.vendor.interrupt_gap - time.monotonic())
        if pressed := (await self.host.press(self.vendor.interrupt, gap=0.2, guard="active")).typed:
            self._interrupted_at = time.monotonic()
        return pressed

    async def interrupt_once(self, turn: Turn) -> None:
        if turn.id != self._interrupted_turn and await self.interrupt():
            self._interrupted_turn = turn.id

    async def quit(self) -> bool:
        """Returns whether the CLI has such a command, and was ready for it."""
        if not (self.vendor and self.vendor.quit):
            return False
        return (await self.host.submit(f"quit.{time.time()}", self.vendor.quit, pause=self.vendor.enter_pause)).typed
