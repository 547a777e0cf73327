"""A pane's queue. A prompt is queued, then typing, and delivered only once the CLI's own record confirms it."""

import os
from dataclasses import dataclass, replace

from roost import shapes
from roost.errors import Conflict, NotFound
from roost.records.database import Database
from roost.records.rows import Prompt


@dataclass(frozen=True)
class Queue:
    db: Database
    pane: int

    def add(self, prompt: Prompt) -> Prompt:
        with self.db.transaction():
            prompt = self.db.insert(replace(prompt, ticket=_ticket()))
            self.db.emit("prompt.queued", self.pane, prompt=prompt.id, sender=prompt.sender)
        return prompt

    def move(self, prompt: Prompt, state: shapes.PromptState, why: str | None = None, **changes: object) -> Prompt:
        with self.db.transaction():
            prompt = self.db.update(prompt, state=state, why=why, **changes)
            self.db.emit(f"prompt.{state}", self.pane, prompt=prompt.id, turn=prompt.turn, why=why)
        return prompt

    def begin_typing(self, prompt: Prompt) -> Prompt:
        return self.db.update(prompt, state="typing")

    def end_typing(self, prompt: Prompt, typed: bool, entered: bool, now: float, *, stored: bool) -> None:
        """Take in the host's answer. A program whose prompts are not `stored` has no record to wait for."""
        if not typed:
            self.db.update(prompt, state="queued")
        elif not entered:
            self.move(prompt, "uncertain", "A question opened before Enter.", typed_at=now)
        else:
            self.move(prompt, "typing" if stored else "delivered", typed_at=now)

    def get(self, prompt_id: int) -> Prompt:
        if prompt := self.db.first(Prompt, "id = ? AND pane = ?", prompt_id, self.pane):
            return prompt
        raise NotFound(f"This pane has no prompt {prompt_id}.", "`roost queue` lists its prompts.")

    def unconfirmed(self) -> list[Prompt]:
        return self.db.select(Prompt, "pane = ? AND state IN ('queued', 'typing', 'uncertain') ORDER BY id", self.pane)

    def next(self) -> Prompt | None:
        order = "id = (SELECT id FROM prompts WHERE pane = ? AND state = 'queued' ORDER BY urgent DESC, id LIMIT 1)"
        return self.db.first(Prompt, order, self.pane)

    def in_flight(self) -> Prompt | None:
        return self.db.first(Prompt, "pane = ? AND state = 'typing'", self.pane)

    def last_typed(self) -> Prompt | None:
        return self.db.first(Prompt, "pane = ? AND typed_at IS NOT NULL ORDER BY typed_at DESC", self.pane)

    def confirm(self, stored: str, turn: int) -> None:
        """Link a new turn to the prompt that roost typed for it, if roost did."""
        words = "".join(stored.split())  # CLIs alter white space, and some add to what was typed
        for prompt in self.db.select(Prompt, "pane = ? AND state IN ('typing', 'uncertain') ORDER BY id", self.pane):
            typed = "".join(prompt.text.split())
            if words == typed or (prompt.state == "typing" and words.startswith(typed)):
                self.move(prompt, "delivered", turn=turn)
                return

    def cancel(self, prompt_id: int) -> Prompt:
        prompt = self.get(prompt_id)
        if prompt.state not in ("queued", "uncertain"):
            raise Conflict(f"Prompt {prompt_id} is {prompt.state}, so it cannot be cancelled.")
        return self.move(prompt, "cancelled", "It was cancelled.")

    def retry(self, prompt_id: int) -> Prompt:
        prompt = self.get(prompt_id)
        if prompt.state not in ("uncertain", "cancelled"):
            raise Conflict(f"Prompt {prompt_id} is {prompt.state}.", "Only an uncertain or cancelled one is retried.")
        return self.move(prompt, "queued", attempt=prompt.attempt + 1, ticket=_ticket(), typed_at=None)


def of_message(db: Database, key: str | None) -> list[Prompt]:
    return db.select(Prompt, "message = ? ORDER BY id", key)


def _ticket() -> str:
    return os.urandom(8).hex()
