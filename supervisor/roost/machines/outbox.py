"""Prompts for a machine's panes. Each is kept here until that machine has it, and its key makes a repeat harmless."""

import asyncio
import os
import re
import time
from collections import defaultdict
from contextlib import suppress
from typing import Protocol, TypeVar
from urllib.parse import quote

from roost import shapes
from roost.errors import Conflict, Invalid, NotFound, RoostError
from roost.machines.replies import Lost
from roost.panes.context import Context
from roost.panes.queue.messages import LONGEST_KEY, LONGEST_QUEUE
from roost.prompts import vetted
from roost.records import machines
from roost.records.machines import MachineRow, RemotePrompt
from roost.records.queue import ONLY_RETRIED

T = TypeVar("T")


class Recipient(Protocol):
    """What an outbox needs of its machine."""

    context: Context
    row: MachineRow
    name: str
    state: shapes.MachineState
    panes: dict[int, shapes.Pane]

    def find(self, address: str) -> shapes.Pane | None: ...

    def stir(self, *, logged: bool = True) -> None: ...

    async def call(
        self, shape: type[T], method: str, target: str, body: object = None, *, pane: str | None = None
    ) -> T: ...


class Outbox:
    def __init__(self, machine: Recipient) -> None:
        self._machine, self._db, self._id = machine, machine.context.db, machine.row.id
        self._turns: defaultdict[int, asyncio.Lock] = defaultdict(asyncio.Lock)  # one prompt at a time for each pane

    async def send(self, pane: shapes.Pane, message: shapes.Message) -> shapes.Prompt:
        """A prompt that is for this moment only, as it interrupts or will not queue, is never kept."""
        key = message.get("key") or os.urandom(16).hex()
        message = {**message, "key": key}
        earlier = machines.prompt_keyed(self._db, pane["id"], key)
        if (earlier and earlier.number) or message.get("interrupt") or not message.get("queue", True):
            async with self._turns[pane["id"]]:
                return await self._post(pane["id"], message)
        if earlier and earlier.message and earlier.message["text"] != message["text"]:
            raise Conflict("That idempotency key was used for another text.", "Give each message a key of its own.")
        prompt = earlier or self._keep(pane, key, message)
        with suppress(Lost):
            async with self._turns[pane["id"]]:
                await self._deliver_kept(pane["id"], before=prompt.id)
                if not (prompt := self._db.find(RemotePrompt, prompt.id) or prompt).refusal:
                    return await self._deliver_new(prompt, message)
        self._log("prompt.kept", prompt)
        return self._view(prompt, message)

    def flush(self) -> None:
        async def deliver(pane: int) -> None:
            with suppress(Lost):
                async with self._turns[pane]:
                    await self._deliver_kept(pane)

        for pane in machines.kept_counts(self._db, self._id):
            self._machine.context.start(deliver(pane))

    def kept(self, pane: int) -> list[shapes.Prompt]:
        return [self._view(each, each.message) for each in machines.kept(self._db, self._id) if each.pane == pane]

    def get(self, prompt_id: int, pane: int) -> RemotePrompt:
        if (prompt := self._db.find(RemotePrompt, prompt_id)) and prompt.pane == pane:
            return prompt
        raise NotFound(f"This pane has no prompt {prompt_id}.", "`roost queue` lists its prompts.")

    def cancel(self, prompt: RemotePrompt) -> shapes.Prompt:
        if prompt.refusal:
            raise Conflict(f"Prompt {prompt.id} is cancelled, so it cannot be cancelled.")
        if prompt.tried:
            name = self._machine.name
            raise Conflict(f"Prompt {prompt.id} may have reached {name}.", f"Cancel it once {name} is connected.")
        return self._view(self._refuse(prompt, "It was cancelled."), prompt.message)

    def retry(self, prompt: RemotePrompt) -> shapes.Prompt:
        if not prompt.refusal:
            raise Conflict(f"Prompt {prompt.id} is queued.", ONLY_RETRIED)
        prompt = self._db.update(prompt, refusal=None, tried=False)
        self._log("prompt.kept", prompt)
        self.flush()
        return self._view(prompt, prompt.message)

    async def call(self, shape: type[T], prompt: RemotePrompt, method: str, target: str) -> T:
        """A request about a prompt that the machine has, whose refusal names it by its id here."""
        try:
            return await self._machine.call(shape, method, target, pane=self._address(prompt).partition(":")[2])
        except RoostError as error:
            message = re.sub(rf"(?<=rompt ){prompt.number}\b", str(prompt.id), error.message, count=1)
            raise type(error)(message, error.fix) from None

    def id_here(self, number: int, address: str, key: str) -> int:
        """The id of a prompt that the machine has. Its event may come before the reply to the request that sent it."""
        if prompt := machines.prompt_numbered(self._db, self._id, number):
            return prompt.id
        pane = found["id"] if (found := self._machine.find(address)) else 0
        if (prompt := machines.prompt_keyed(self._db, pane, key)) and prompt.number is None:
            return self._db.update(prompt, number=number, message=None, refusal=None).id
        return machines.add_prompt(self._db, RemotePrompt(machine=self._id, pane=pane, key=key, number=number)).id

    def _keep(self, pane: shapes.Pane, key: str, message: shapes.Message) -> RemotePrompt:
        vetted(message["text"])
        if len(key) > LONGEST_KEY:
            raise Invalid(f"An idempotency key has at most {LONGEST_KEY} characters.")
        if machines.kept_counts(self._db, self._id).get(pane["id"], 0) >= LONGEST_QUEUE:
            raise Conflict(f"{pane['name']} already has {LONGEST_QUEUE} prompts queued.", "See `roost queue`.")
        prompt = RemotePrompt(machine=self._id, pane=pane["id"], key=key, message=message, queued_at=time.time())
        return machines.add_prompt(self._db, prompt)

    async def _deliver_new(self, prompt: RemotePrompt, message: shapes.Message) -> shapes.Prompt:
        """Its sender is still there to be told of a refusal."""
        try:
            return await self._deliver(prompt, message)
        except Lost:
            raise
        except RoostError:
            self._db.delete(prompt)
            raise

    async def _deliver_kept(self, pane: int, before: float = float("inf")) -> None:
        while (prompt := machines.first_kept(self._db, pane)) and prompt.id < before:
            assert prompt.message
            try:
                await self._deliver(prompt, prompt.message)
            except Lost:
                raise
            except RoostError as error:
                self._refuse(prompt, str(error))

    async def _deliver(self, prompt: RemotePrompt, message: shapes.Message) -> shapes.Prompt:
        if self._machine.state == "connected":
            self._db.update(prompt, tried=True)
        sent = await self._post(prompt.pane, message)
        if sent["id"] != prompt.id:  # the pane's name had just passed to another, so it was taken for a new prompt
            self._db.update(prompt, number=self._db.get(RemotePrompt, sent["id"]).number, message=None)
        self._machine.stir(logged=False)
        return sent

    async def _post(self, pane: int, message: shapes.Message) -> shapes.Prompt:
        """To the pane that it was sent to, whatever that is named by now."""
        if pane not in self._machine.panes:
            raise NotFound("Its pane has been removed.")
        name = self._machine.panes[pane]["name"].partition(":")[2]
        return await self._machine.call(shapes.Prompt, "POST", f"/v1/panes/{quote(name)}/prompts", message, pane=name)

    def _refuse(self, prompt: RemotePrompt, why: str) -> RemotePrompt:
        prompt = self._db.update(prompt, refusal=why)
        self._log("prompt.cancelled", prompt)
        return prompt

    def _log(self, kind: str, prompt: RemotePrompt) -> None:
        with self._db.transaction():
            machines.log(self._db, None, kind, self._address(prompt), {"prompt": prompt.id, "why": prompt.refusal})
        self._machine.stir()

    def _address(self, prompt: RemotePrompt) -> str:
        return pane["name"] if (pane := self._machine.panes.get(prompt.pane)) else f"{self._machine.name}:"

    def _view(self, prompt: RemotePrompt, message: shapes.Message | None) -> shapes.Prompt:
        return shapes.Prompt(
            id=prompt.id,
            pane=self._address(prompt),
            text=message["text"] if message else "",
            state="cancelled" if prompt.refusal else "queued",
            why=prompt.refusal or f"It is kept here until {self._machine.name} is connected.",
            turn=None,
            message=prompt.key,
            sender=None,
            queued_at=prompt.queued_at,
        )
