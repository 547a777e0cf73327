"""What roost types of its own accord. Prompts go one at a time, only into a ready CLI, and never twice."""

import asyncio
import time

from roost import marker
from roost.panes.agent import Agent
from roost.panes.facts import PLAIN
from roost.panes.hosts import HostLink
from roost.panes.state import elapsed, loads_in
from roost.prompts import enterable, is_command
from roost.records.rows import Prompt, Turn

CONFIRM_LIMIT = 20  # seconds of idleness after which a typed prompt that has no record is uncertain
COMMAND_LIMIT = 0.4  # the same, after which a slash command, which leaves none, is done
HANDOVER = 1.5  # seconds for which a prompt that is due, or a command just typed, counts as work
RETRY = 0.1


class Courier:
    def __init__(self, agent: Agent, link: HostLink) -> None:
        self.agent, self.link, self.queue, self.vendor = agent, link, agent.queue, agent.vendor
        self.loading = self.vendor.loaded is not None
        self._sealed = False
        self._clears = 0
        self._interrupted_at = 0.0
        self._interrupted_turn: int | None = None

    async def deliver(self, *, sealed: bool) -> float | None:
        """Move the queue on. Returns the seconds after which to try again even if nothing else happens."""
        self._sealed = sealed
        if self.loading and (wait := loads_in(self.link.facts, time.time())) != 0 and not self.agent.running_turn():
            return wait
        self.loading = False
        prompt = self.queue.in_flight()
        if prompt and prompt.typed_at is None:  # the daemon died while typing; the host knows whether it got through
            return await self._type(prompt)
        if prompt and (wait := self._give_up_in(prompt)) != 0:
            return wait
        if prompt:
            self._give_up(prompt)
        prompt = None if sealed or self.agent.running_turn() else self.queue.next()
        if prompt is None:
            return None
        if "ready" not in self.link.facts.matches:
            return await self._clear_leftover()
        return await self._type(self.agent.db.update(prompt, state="typing"))

    def typing_for(self) -> float | None:
        """For how many more seconds roost's own typing makes the pane `working`; None if it does not."""
        now, idle, prompt = time.time(), self.link.facts.matches.get("idle"), self.queue.in_flight()
        if prompt and (idle or not is_command(prompt.text)):
            return HANDOVER
        if prompt:  # a command may open a menu, of which only the screen can tell
            left = HANDOVER - elapsed(now, prompt.typed_at or now)
        elif idle and not self._sealed and self.queue.next():  # so that it does not flash idle between turns
            left = HANDOVER - elapsed(now, idle.since)
        else:
            return None
        return left if left > 0 else None

    async def interrupt(self) -> bool:
        """Returns whether the keys were pressed. They are not at an idle prompt, where they make some CLIs quit."""
        await asyncio.sleep(self._interrupted_at + self.vendor.interrupt_gap - time.monotonic())
        guard = None if self.vendor is PLAIN else "active"
        reply = await self.link.ask("keys", keys=self.vendor.interrupt, gap=0.2, guard=guard, person=False)
        if reply["typed"]:
            self._interrupted_at = time.monotonic()
        return bool(reply["typed"])

    async def interrupt_once(self, turn: Turn) -> None:
        if turn.id != self._interrupted_turn and await self.interrupt():
            self._interrupted_turn = turn.id

    async def quit(self) -> bool:
        """Returns whether the CLI was ready to be told."""
        if self.agent.binding and not self.queue.in_flight():
            self.agent.search = None  # on its way out, a CLI may fall back to an older session
        reply = await self.link.ask(
            "submit", id="quit", text=self.vendor.quit, guard="ready", pause=self.vendor.enter_pause, paste=True
        )
        return bool(reply["typed"])

    async def _type(self, prompt: Prompt) -> float | None:
        launch, command = self.agent.launch, is_command(prompt.text)
        text = f"{prompt.text} {launch.marker}" if launch.marker_due and not command else prompt.text
        reply = await self.link.ask(
            "submit",
            id=f"{prompt.id}.{prompt.attempt}",
            text=text if self.vendor is PLAIN else enterable(text),
            guard="ready",
            pause=self.vendor.enter_pause,
            paste=True,
            lines=self.vendor.paste_lines,
            # Only a `ready` rule that has been tried proves an empty composer.
            spare_draft=not (self.vendor.verified or self.vendor.program.own),
        )
        if not reply["typed"]:
            self.agent.db.update(prompt, state="queued")
            return RETRY
        self._clears = 0
        with self.agent.db.transaction():
            if not reply.get("entered", True):
                self.queue.move(prompt, "uncertain", "A question opened before Enter.", typed_at=time.time())
            else:  # a program with no store has no record to wait for
                self.queue.move(prompt, "typing" if self.agent.reader else "delivered", typed_at=time.time())
            if command and self.agent.reader and not self.vendor.clues:  # it may begin a session that nothing names
                self.agent.db.update(launch, marker=marker.mint(), marker_due=True)
            elif launch.marker_due and not command:
                self.agent.db.update(launch, marker_due=False)
        self.agent.watch()
        return RETRY

    def _give_up_in(self, prompt: Prompt) -> float | None:
        idle = self.link.facts.matches.get("idle")
        if idle is None:
            return None
        brief = is_command(prompt.text) or self.agent.blind or (self.agent.search and self.agent.search.doubt)
        limit = max(COMMAND_LIMIT, self.vendor.settle) if brief else CONFIRM_LIMIT
        return max(0, limit - elapsed(time.time(), max(idle.since, prompt.typed_at or 0)))

    def _give_up(self, prompt: Prompt) -> None:
        if is_command(prompt.text):
            self.queue.move(prompt, "delivered")
        else:
            why = self.agent.problem or f"{self.vendor.name} stored no record of it in this pane's session."
            self.queue.move(prompt, "uncertain", f"It was typed, but: {why}")

    async def _clear_leftover(self) -> float | None:
        """An interrupt makes some CLIs put roost's prompt back in the composer. Nobody else's text is touched."""
        last = self.queue.last_typed() if self.vendor.clear and "idle" in self.link.facts.matches else None
        if last is None or self._clears > 2 * last.text.count("\n") + len(last.text) // 20 + 4:
            return None
        interrupted = last.turn and self.agent.db.get(Turn, last.turn).outcome == "interrupted"
        if not (interrupted or last.state == "uncertain"):
            return None
        if (await self.link.ask("look"))["wrote_at"] > (last.typed_at or 0):
            return None
        if (await self.link.ask("keys", keys=self.vendor.clear, gap=0.02, guard="idle", person=False))["typed"]:
            self._clears += 1
        return RETRY
