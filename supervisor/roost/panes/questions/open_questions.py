"""Where a launch's questions arrive, from its hook or its screen, and where a rule or a person answers them."""

import asyncio
import os
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from roost import shapes
from roost.errors import Conflict, RoostError, Unavailable
from roost.host.client import HostClient
from roost.panes.pane_state import PaneState
from roost.panes.questions import answered, asks, choosing, guard
from roost.panes.questions.answered import Answerer
from roost.panes.questions.asks import Question
from roost.panes.questions.hookup import Hookup
from roost.panes.questions.judging import judge
from roost.panes.questions.notes import Note
from roost.panes.snapshot import elapsed
from roost.policy import post
from roost.policy.call import ToolUse
from roost.prompts import vetted
from roost.records import audit, turn_answers
from roost.records.rows import Launch, Prompt
from roost.text import cut
from roost.vendor import Given, Guard, Vendor

NOTE_LAG = {"keys": 0.5, "hook": 2, "plugin": 2}  # seconds by which a hook's note may follow its dialog
STEADY = 0.3  # seconds for which a dialog must stay the same before a rule answers it, as it may be half drawn
CLOSING = 3  # seconds for which nobody is asked about a dialog at a limit, as roost is about to close it
SOON = 0.001
SCROLLED = 5000  # rows in which to look for the start of a dialog


@dataclass(frozen=True)
class Open:
    """The question that a pane is waiting on. It has a note, a dialog, or both."""

    shape: shapes.Ask
    call: ToolUse
    note: Note | None
    dialog: Question | None

    @classmethod
    def on_screen(cls, dialog: Question) -> "Open":
        return cls(dialog.shape, dialog.call, None, dialog)

    def known_as(self, ask_id: str) -> "Open | None":
        """A note that comes late gives the question a new id. The id that was shown before still answers its dialog."""
        if ask_id == self.shape["id"]:
            return self
        return Open.on_screen(self.dialog) if self.dialog and ask_id == self.dialog.shape["id"] else None


class OpenQuestions:
    def __init__(
        self, pane: PaneState, launch: Launch, vendor: Vendor | None, host: HostClient, in_turn: Callable[[], bool]
    ) -> None:
        self.pane, self.launch, self.vendor, self.host, self._in_turn = pane, launch, vendor, host, in_turn
        self.folder = pane.context.paths.launch(launch.token)
        hook = vendor.guard.hook if vendor and not launch.guest else None
        self.hookup = Hookup(pane, hook, self.folder) if hook and (self.folder / "hook").exists() else None
        self.open: Open | None = None
        self.unsettled: float | None = None  # seconds for which it is too soon to show what the pane is doing
        self._asking_since: float | None = None
        self._left: str | None = None  # the latest ask that the rules have left to a person
        self._told: set[str] = set()

    async def begin(self) -> None:
        """A CLI that a person or an earlier roost started gets the policy at its dialogs."""
        if self.vendor and (self.launch.guest or not (self.folder / "policy.json").exists()):
            with suppress(OSError, RoostError):
                told = (self.pane.context.paths, self.launch.cwd, os.path.expanduser("~"), self.pane.row)
                post.put(f"{self.folder}/policy.json", await asyncio.to_thread(guard.brief, *told))

    def close(self) -> None:
        if self.hookup:
            self.hookup.close()

    async def step(self) -> float | None:
        """Take in the hook's notes, and answer the open question if a rule does."""
        if self.hookup:
            await self.hookup.read()
        if (found := self.see()) and found.shape["id"] != self._left and self.unsettled == SOON:
            self._left = found.shape["id"]
            with suppress(Conflict):  # it is then a person's
                await self._apply_rules(found)
        return self._keep_records()

    def see(self) -> Open | None:
        """Work out `open` and `unsettled` from what is known now."""
        terminal, now, hookup, in_turn = self.host.terminal, time.time(), self.hookup, self._in_turn()
        dialog = asks.question_on(terminal, self.vendor)
        self._asking_since = (self._asking_since or dialog.since) if dialog else None
        was_noted, self.open, left = self.noted(), None, 0.0
        if hookup and (note := hookup.note_of(dialog, terminal, in_turn, now)):
            self.open = Open({**note.shape, "takes": self._takes(hookup, note, dialog)}, note.call, note, dialog)
        elif dialog:
            if was_noted:  # its note has gone, so the dialog is about to close, or is the next question's
                self._asking_since = now
            self.open = Open.on_screen(dialog)
            left = max(dialog.ask.redrawn, CLOSING if dialog.ask.at_limit else 0) - elapsed(now, dialog.since)
            if hookup and hookup.loaded and (in_turn or dialog.shape["kind"] == "tool"):
                left = max(left, NOTE_LAG[hookup.hook.answers] - elapsed(now, self._asking_since or 0))
        elif hookup and not hookup.hook.starts_late:  # it is `starting` until its `guard` is known
            left = hookup.loads_in(terminal, in_turn, now) or 0
        unjudged = self.open and self.open.shape["id"] != self._left
        self.unsettled = max(left, 2 * SOON) if left > 0 else SOON if unjudged else None
        return self.open

    def noted(self) -> shapes.Ask | None:
        """The open question, if the hook has told of it."""
        return self.open.shape if self.open and self.open.note else None

    async def current(self) -> Open | None:
        await self.host.look()
        if self.hookup:
            await self.hookup.read()
        return self.see()

    async def answer(
        self, found: Open, given: Given, by: shapes.Decider, rule: str | None = None, device: str | None = None
    ) -> None:
        """Returns once the CLI has taken the answer. The audit is written first, so that a crash leaves no gap."""
        db, ask, key = self.pane.db, found.shape, f"{self.launch.token}.{found.shape['id']}"
        if ask["kind"] in ("tool", "plan"):
            call = {"at": time.time(), "pane": self.pane.row.name, "command": ask["command"] or ask["text"]}
            decided = {"decision": "allow" if given.approve else "deny", "by": by, "rule": rule}
            with suppress(Unavailable):  # a full disk does not keep a question from being answered
                audit.add(db, self.pane.id, key, call | decided)
        try:
            told = await self._deliver(found, given)
        except Exception:
            with suppress(Unavailable):
                audit.take_back(db, key)
            raise
        if self.hookup and found.note:
            self.hookup.withdraw(found.note)
        allowed = answered.allowed_id("call", rule) if rule and by == "person" else None
        answered.record(self.pane, ask, given, Answerer(by, device), allowed)
        self._asking_since = None
        self.see()
        if self.unsettled and self.pane.row.ask:
            self.pane.set_state("working")
        with suppress(Unavailable):
            audit.announce(db, key)
            turn_answers.add(db, self.pane.row, ask, given, by, found.call)
        if given.reason and not told:
            self._tell(given.reason, once=by != "person")

    def keep_approved(self, subjects: Sequence[str]) -> None:
        """Set the calls that a person has approved for good, for the hook now and for the pane's later launches."""
        try:
            brief = post.get(path := f"{self.folder}/policy.json")
            brief["rules"]["always"] = list(subjects)
            post.put(path, brief)
        except (OSError, ValueError) as error:
            raise Conflict(f"The pane's policy cannot be changed: {error}.") from None
        self.pane.db.update(self.pane.row, policy={**self.pane.row.policy, "always": list(subjects)})

    async def _apply_rules(self, found: Open) -> None:
        """Only a tool's approval is ever answered: trust, sign-in, plans and choices are a person's."""
        row, takes = self.pane.row, found.shape["takes"]
        # In a verified CLI the dialog is more likely about the user's own hooks, so it is theirs to answer.
        if self.hookup and self.hookup.note_distrust(found.shape["text"]) and self.launch.drift:
            try:
                await self.answer(found, Given(False), "policy")
            except Conflict:  # a CLI that is starting may drop a key. The next is pressed only at this same dialog
                await self.answer(found, Given(False), "policy")
        if found.dialog and found.dialog.ask.at_refusal and await self._typed_by_roost():
            await self.answer(found, Given(False), "policy")  # the prompt stays in roost's own queue
        if found.dialog and found.dialog.ask.informs and row.sandbox and row.on_ask != "wait":
            await self.answer(found, Given(True), "on-ask")  # it would stop every launch, with nobody there
        if found.shape["kind"] != "tool" or self.vendor is None or row.stopped:
            return
        call, complete = await self._as_seen(found, self.vendor.guard)
        brief = f"{self.folder}/policy.json"
        if (judged := await asyncio.to_thread(judge, brief, call, row.on_ask, complete=complete)) is None:
            return
        if found.dialog and not found.note:
            await asyncio.sleep(STEADY - elapsed(time.time(), found.dialog.since))
        still, reply = await self.current(), "approve" if judged.given.approve else "deny"
        if still and still.shape["id"] == found.shape["id"] and reply in takes:
            if call.whole and not found.call.whole:  # for the audit
                still = replace(still, shape={**still.shape, "text": cut(call.subject, asks.LONGEST_ASK)})
            await self.answer(still, *judged)

    async def _typed_by_roost(self) -> bool:
        """Whether the latest prompt is roost's and has no turn, and nobody has written anything since."""
        last = self.pane.queue.last_typed()
        return last is not None and last.turn is None and await self.host.wrote_at() <= (last.typed_at or 0)

    async def _as_seen(self, found: Open, reading: Guard) -> tuple[ToolUse, bool]:
        """The call, and whether it is complete though not whole. A tall dialog begins in the scrollback."""
        if found.note or found.call.whole or found.dialog is None:
            return found.call, False
        if reading.scrolled and (seen := reading.scrolled(await self.host.screen(history=SCROLLED))):
            return ToolUse(seen.tool or "", seen.command, dict(seen.arguments), whole=seen.whole), False
        seen = reading.dialog(found.dialog.shown) if reading.dialog else None
        return found.call, bool(seen and seen.complete)

    def _takes(self, hookup: Hookup, note: Note, dialog: Question | None) -> list[shapes.Reply]:
        waits, keyed = hookup.waits(note), dialog.shape["takes"] if dialog else []
        takes: list[shapes.Reply] = []
        if note.request.kind == "question":
            if waits or (hookup.hook.step and not note.request.by_hand):
                takes += ["choice", "text"] if note.shape["options"] else ["text"]
        elif waits or "approve" in keyed:
            takes += ["approve", "always"] if note.request.kind == "tool" and note.call.whole else ["approve"]
        return [*takes, "deny", "reason"] if waits or "deny" in keyed else takes

    async def _deliver(self, found: Open, given: Given) -> bool:
        """Returns whether a reason has gone with the answer."""
        note, dialog, hookup, name = found.note, found.dialog, self.hookup, self.pane.row.name
        if hookup and note and hookup.waits(note):
            await hookup.reply(note, given)
            if dialog and hookup.hook.answers == "hook":
                await asks.await_end(self.host, self.vendor, dialog, name)
            return hookup.hook.carries_reason and (note.request.kind != "question" or hookup.hook.answers == "hook")
        if given.chosen and dialog and note and hookup and hookup.hook.step:
            step_for = partial(hookup.hook.step, note.request, given)
            await choosing.fill_in(self.host, self.vendor, dialog.since, step_for, name)
        else:
            keys = () if given.chosen or not dialog else dialog.ask.yes if given.approve else dialog.ask.no
            await asks.press(self.host, self.vendor, dialog, keys, name)
        return False

    def _tell(self, reason: str, *, once: bool) -> None:
        """Keys carry no reason, so it goes as the next prompt. A rule is told once, or a stubborn model would loop."""
        if not (once and reason in self._told):
            self._told.add(reason)
            text, key = vetted(f"That call was denied: {reason}"), os.urandom(16).hex()
            self.pane.queue.add(Prompt(pane=self.pane.id, text=text, message=key, urgent=True, queued_at=time.time()))

    def _keep_records(self) -> float | None:
        hookup = self.hookup
        left = hookup.loads_in(self.host.terminal, self._in_turn(), time.time()) if hookup else 0
        in_force = guard.in_force(
            self.vendor, self.launch.drift, loaded=bool(hookup and hookup.loaded), awaited=left != 0
        )
        with suppress(Unavailable):
            if in_force != self.launch.guard:
                with self.pane.db.transaction():
                    self.launch = self.pane.db.update(self.launch, guard=in_force)
                    self.pane.db.emit("pane.guard", self.pane.id, guard=in_force)
            if hookup:
                hookup.record_decisions()
        return left or None
