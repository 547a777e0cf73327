"""All input to a pane. People, prompts and scripted keys take turns here, so none lands inside another."""

import re
import time
from collections import deque
from collections.abc import Callable, Generator, Sequence
from math import inf
from time import monotonic
from typing import NamedTuple

from roost.host.judge import Judge
from roost.host.program import Program
from roost.host.protocol import Message
from roost.host.timers import Timers
from roost.terminal.drafts import draft_after, has_enter, has_text, moves_left, paste_pieces, suspends
from roost.terminal.emulator import Emulator
from roost.terminal.keys import Key, encode_key, encode_paste, parse_key

BETWEEN_KEYS = 0.3  # a person who pressed a key this recently is still typing
UNECHOED = 3.0  # how long input that drew no output counts as pending
ATTACHING = 5.0  # how long a program may take to show an image
APART = 0.2  # between two pastes
WAKINGS = (0.2, 0.3, 0.5, 1, 2, 4)  # the waits between the signals that follow Ctrl+Z
REMEMBERED = 10_000  # prompt ids

NOT_READY = {"typed": False, "why": "not_ready"}
TYPING = {"typed": False, "why": "typing"}

Job = Generator[float, None, Message]  # yields seconds to wait, and returns the reply
Reply = Callable[[Message], None]


class Guard(NamedTuple):
    """What must be so for input to be typed."""

    rule: str | None = None
    since: float | None = None  # the rule has held from exactly this time
    spare_draft: bool = False


class Typist:
    def __init__(
        self,
        program: Program,
        emulator: Emulator,
        judge: Judge,
        timers: Timers,
        look: Callable[[], Message],
        touched: Callable[[], None],
    ) -> None:
        self._program, self._emulator, self._judge, self._timers, self._look = program, emulator, judge, timers, look
        self._touched = touched
        self._jobs: deque[tuple[Job, Reply]] = deque()
        self._held: list[tuple[str, str]] = []
        self._prompts: dict[str, None] = {}
        self._person_at = self._unechoed_at = -inf  # monotonic, unlike those below
        self.input_at = self.entered_at = 0.0
        self.wrote_at = 0.0  # when a person last typed or pasted text
        self._draft = self._drafted_for = 0  # its length, and the process group that it was typed to
        self._wakings: list[float] = []
        self._draft_hides = False  # the cursor has been moved back into it, so no screen rule can tell

    def saw_output(self) -> None:
        self._unechoed_at = -inf

    def facts(self, foreground: int) -> Message:
        if foreground != self._drafted_for:
            self._draft = 0
        return {"entered_at": self.entered_at, "draft": self._draft > 0}

    def has_typed(self, prompt: str) -> bool:
        return prompt in self._prompts

    def person(self, data: str, kind: str) -> None:
        """Input from a viewer: a `key`, a `paste`, or a `report` of the mouse or focus."""
        if self._jobs:
            self._held.append((data, kind))
        elif kind == "report":
            self._program.write(data.encode(errors="surrogateescape"))
            self._touched()
        else:
            self._write(data, enters=kind == "key" and has_enter(data))
            self._by_person(data)

    def submit(self, reply: Reply, prompt: str, guard: Guard, job: Job) -> None:
        """Carry out the `typing` or `posting` of a prompt, once."""
        guard = guard._replace(spare_draft=guard.spare_draft or self._draft_hides)
        if prompt in self._prompts:
            reply({"typed": True})
        elif refusal := self._refusal(guard):
            reply(refusal)
        else:
            self._prompts[prompt] = None
            if len(self._prompts) > REMEMBERED:
                del self._prompts[next(iter(self._prompts))]
            self._start(job, reply)

    def keys(self, reply: Reply, words: list[str], gap: float, guard: Guard, person: bool) -> None:
        if guard.rule and (refusal := self._refusal(guard)):
            reply(refusal)
        else:
            self._start(self._keys(words, gap, person), reply)

    def _refusal(self, guard: Guard) -> Message | None:
        facts = self._look()
        if guard.rule and not self._judge.holds(guard.rule, guard.since):
            return NOT_READY
        now = monotonic()
        pending = now - self._person_at < BETWEEN_KEYS or now - self._unechoed_at < UNECHOED
        pending |= guard.spare_draft and facts["draft"]
        return TYPING if pending or self._jobs or self._program.unwritten else None

    def posting(self, inbox: str, line: str) -> Job:
        """Add a prompt to the file that the program reads prompts from. This counts as Enter."""
        yield from ()
        self._write("", enters=True)
        with open(inbox, "ab") as file:
            file.write(f"{line}\n".encode())
        self._unechoed_at = monotonic()
        return {"typed": True}

    def typing(self, parts: Sequence[tuple[str, str | None]], pause: float, how: str) -> Job:
        """Type some parts and Enter. `how` is "typed", "paste" or "lines"."""
        modes, unsent = self._emulator.modes(), ""
        for text, shown in parts:
            pieces = paste_pieces(text) if how == "lines" and not shown else [text]
            pasted = text if how == "typed" else "".join(encode_paste(piece, modes) for piece in pieces)
            if shown:
                if unsent:  # or some programs join the two pastes, and see no path
                    yield from self._write_until(unsent, r"(?s).+")
                yield from self._write_until(pasted, shown)
                unsent, pause = "", max(pause, APART)
            else:
                unsent += pasted
        if pause > 0:
            self._write(unsent, enters=False)
            unsent = ""
            while self._program.unwritten:
                yield 0.01
            yield pause
            self._look()
            if self._judge.asking():
                return {"typed": True, "entered": False}
        self._write(unsent + encode_key(Key("Enter"), modes), enters=True)
        self._unechoed_at = monotonic()
        return {"typed": True}

    def _write_until(self, pasted: str, shown: str) -> Generator[float, None, None]:
        """Paste, and wait for a new match of `shown`. An Enter while an image is read leaves it for the next prompt."""

        def matches() -> list[str]:
            self._look()
            return re.findall(shown, self._emulator.screen.text())

        before, deadline = matches(), monotonic() + ATTACHING
        self._write(pasted, enters=False)
        while monotonic() < deadline and len(now := matches()) <= len(before) and set(now) <= set(before):
            yield 0.05
        yield APART

    def _keys(self, words: list[str], gap: float, person: bool) -> Job:
        for index, word in enumerate(words):
            if index and gap > 0:
                yield gap
            key = parse_key(word)
            data = encode_key(key, self._emulator.modes()) if key else word
            self._write(data, enters=has_enter(data))
            if person:
                self._by_person(data)
        return {"typed": True}

    def _write(self, data: str, enters: bool) -> None:
        now = time.time()  # before the write, so that whatever the input causes is dated after it
        self._program.write(data.encode(errors="surrogateescape"))
        self._touched()
        self.input_at = now
        self._judge.reflowed = False
        if enters:
            self.entered_at, self._draft = now, 0

    def _by_person(self, data: str) -> None:
        self._person_at = self._unechoed_at = monotonic()
        if has_text(data):
            self.wrote_at = self.input_at
        if not self._draft:
            self._drafted_for, self._draft_hides = self._program.foreground(), False
        self._draft = draft_after(self._draft, data)
        self._draft_hides |= moves_left(data)
        if suspends(data):
            self._wakings = list(WAKINGS)
            self._wake()

    def _wake(self) -> None:
        """A program that suspends itself has no shell to bring it back. It may not even stop, so nothing says when."""
        self._program.wake()
        if self._wakings:
            self._timers.within(self._wakings.pop(0), self._wake)

    def _start(self, job: Job, reply: Reply) -> None:
        self._jobs.append((job, reply))
        if len(self._jobs) == 1:
            self._advance()

    def _advance(self) -> None:
        while self._jobs:
            job, reply = self._jobs[0]
            try:
                return self._timers.within(next(job), self._advance)
            except StopIteration as finished:
                self._jobs.popleft()
                reply(finished.value)
            except Exception as error:  # a job that stayed would hold up all later input
                self._jobs.popleft()
                reply({"error": f"The host could not type that: {error}"})
        held, self._held = self._held, []
        for data, kind in held:
            self.person(data, kind)
        return None
