"""A pane's queue. A prompt is queued, then typing, and delivered only once the CLI's own record confirms it.

A CLI may alter a prompt's text. But prompts are typed one at a time, so the next turn is that prompt's. Its
words count only for a record that comes late.
"""

import os
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace

from roost import shapes
from roost.errors import Conflict, NotFound
from roost.prompts import is_built_in
from roost.records.database import Database
from roost.records.rows import Prompt, Turn

UNTAKEN = "'uncertain', 'refused'"  # the states of a prompt that was typed and made no turn, and so needs the user
ONLY_RETRIED = "Only an uncertain, refused or cancelled one is retried."
COARSE = 0.01  # seconds by which a store may round a time down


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
        return self.db.update(prompt, state="typing", typed_at=None)

    def end_typing(self, prompt: Prompt, typed: bool, entered: bool, at: float, *, stored: bool) -> None:
        """Take in the answer to what was asked of the host `at` that time. Only `stored` prompts wait for a record."""
        if not typed:
            self.db.update(prompt, state="queued")
        elif not entered:
            self.move(prompt, "uncertain", "A question opened before Enter.", typed_at=at)
        else:
            self.move(prompt, "typing" if stored else "delivered", typed_at=at)

    def get(self, prompt_id: int) -> Prompt:
        if prompt := self.db.first(Prompt, "id = ? AND pane = ?", prompt_id, self.pane):
            return prompt
        raise NotFound(f"This pane has no prompt {prompt_id}.", "`roost queue` lists its prompts.")

    def unconfirmed(self) -> list[Prompt]:
        return self.db.select(Prompt, f"pane = ? AND state IN ('queued', 'typing', {UNTAKEN}) ORDER BY id", self.pane)

    def next(self) -> Prompt | None:
        order = "id = (SELECT id FROM prompts WHERE pane = ? AND state = 'queued' ORDER BY urgent DESC, id LIMIT 1)"
        return self.db.first(Prompt, order, self.pane)

    def in_flight(self) -> Prompt | None:
        return self.db.first(Prompt, "pane = ? AND state = 'typing'", self.pane)

    def untaken(self) -> Prompt | None:
        return self.db.first(Prompt, f"pane = ? AND state IN ({UNTAKEN}) ORDER BY id", self.pane)

    def failed(self) -> list[Prompt]:
        """Those whose turn failed or was cut off, and that nothing has taken up again."""
        lost = "(SELECT error FROM turns WHERE turns.id = turn) IS NOT NULL"
        where = f"pane = ? AND state = 'delivered' AND sequel IS NULL AND {lost} ORDER BY id"
        return self.db.select(Prompt, where, self.pane)

    def last_typed(self) -> Prompt | None:
        return self.db.first(Prompt, "pane = ? AND typed_at IS NOT NULL ORDER BY typed_at DESC", self.pane)

    def confirm(self, stored: str, turn: int) -> None:
        """Link a new turn to the prompt that roost typed for it, if roost did."""
        waiting = self.db.select(Prompt, f"pane = ? AND state IN ('typing', {UNTAKEN}) ORDER BY id", self.pane)
        opened = self.db.get(Turn, turn)
        if prompt := cause_of(stored, opened.started_at, waiting):
            self.move(prompt, "delivered", turn=turn)
            if stored.strip() == f"\\{prompt.text}".strip() or stored.rstrip() == f" {prompt.text}".rstrip():
                self.db.update(opened, prompt=prompt.text)  # less what roost put ahead of it

    def retype_as_text(self, prompt: Prompt) -> None:
        self.db.update(prompt, state="queued", as_text=True, ticket=_ticket())

    def cancel(self, prompt_id: int) -> Prompt:
        prompt = self.get(prompt_id)
        if prompt.state not in ("queued", "uncertain", "refused"):
            raise Conflict(f"Prompt {prompt_id} is {prompt.state}, so it cannot be cancelled.")
        return self.move(prompt, "cancelled", "It was cancelled.")

    def retry(self, prompt_id: int) -> Prompt:
        prompt = self.get(prompt_id)
        if prompt.state not in ("uncertain", "refused", "cancelled"):
            raise Conflict(f"Prompt {prompt_id} is {prompt.state}.", ONLY_RETRIED)
        return self.move(prompt, "queued", attempt=prompt.attempt + 1, ticket=_ticket())


def cause_of(stored: str, at: float, waiting: Sequence[Prompt]) -> Prompt | None:
    """Prompts are typed one at a time, so a turn is that of the prompt in flight, whatever the CLI made of its text.

    Words count only where order proves nothing: for a record that comes late, or a prompt that may not have been typed.
    """
    flying = next((each for each in waiting if each.state == "typing"), None)
    due = flying is not None and flying.typed_at is not None and at >= flying.typed_at - COARSE
    letters = _letters(stored)
    timely = (each for each in waiting if each is flying or (each.typed_at or 0) <= at + 1)  # the clock may have moved
    alike = [each for each in timely if _letters(each.text) == letters]
    if alike:
        return flying if flying in alike and (due or flying.typed_at is None) else alike[0]
    return flying if flying and due and not is_built_in(flying.text) else None


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text))) or text.strip()


def of_message(db: Database, key: str | None) -> list[Prompt]:
    return db.select(Prompt, "message = ? ORDER BY id", key)


def _ticket() -> str:
    return os.urandom(8).hex()


def ever_sent(db: Database, pane: int) -> bool:
    return db.first(Prompt, "pane = ?", pane) is not None
