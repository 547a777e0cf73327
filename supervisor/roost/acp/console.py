"""The pane's terminal: the conversation, one line to type in, and the state, reported by OSC 7501."""

import asyncio
import base64
import os
import shutil
import sys
import termios
import tty
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from wcwidth import wcswidth

from roost.acp.editor import END, ENTER, INTERRUPT, Keys, Pasted, edited
from roost.text import inert

PLAIN, BOLD, DIM, RED, YELLOW = "0", "1", "2", "31", "33"
COMPOSER = "> "
LONGEST_REPORT = 2000  # bytes of a report's message


class Console:
    def __init__(self) -> None:
        self.on_interrupt: Callable[[], None] = lambda: None
        self._keys = Keys()
        self._drafts: dict[str, str] = {}  # by label, so that what is typed ahead never answers a question
        self._label = COMPOSER
        self._line: asyncio.Future[str | None] | None = None
        self._style: str | None = None  # of the unfinished line of output, if there is one
        self._held: list[tuple[str, str]] | None = None

    @contextmanager
    def raw(self) -> Iterator[None]:
        saved, loop = termios.tcgetattr(0), asyncio.get_running_loop()
        tty.setraw(0)
        loop.add_reader(0, self._hear)
        _write("\x1b[?2004h")
        try:
            yield
        finally:
            loop.remove_reader(0)
            with suppress(OSError, termios.error):
                self.end_line()
                _write("\x1b[?2004l\x1b]7501;state=clear\x1b\\")
                termios.tcsetattr(0, termios.TCSADRAIN, saved)

    def stream(self, text: str, style: str = PLAIN) -> None:
        """Add to the conversation. Text in another style begins a line of its own."""
        if self._held is not None:
            self._held.append((text, style))
        elif text:
            if style != self._style:
                self.end_line()
            if self._line:
                _write("\r\x1b[K")
            _write(f"\x1b[{style}m{inert(text)}\x1b[m")
            self._style = None if text.endswith("\n") else style
            self._draw()

    def say(self, text: str, style: str) -> None:
        self.end_line()
        self.stream(text + "\n", style)

    def end_line(self) -> None:
        if self._style is not None:
            self._style = None
            _write("\n")

    @contextmanager
    def still(self) -> Iterator[None]:
        """Hold output back, so that a question stays the last thing on screen."""
        self._held = []
        try:
            yield
        finally:
            held, self._held = self._held, None
            for text, style in held:
                self.stream(text, style)

    async def read(self, label: str, state: str, message: str = "") -> str | None:
        """The next line; None for Ctrl+D. `state` is reported only while the label shows, so the two never disagree."""
        self._label = label
        self._line = asyncio.get_running_loop().create_future()
        self._draw()
        _report(state, message)
        try:
            return await self._line
        finally:
            _report("working")
            if label != COMPOSER:
                self._drafts.pop(label, None)
            self._label, self._line = COMPOSER, None
            _write("\r\x1b[K")

    def _hear(self) -> None:
        try:
            data = os.read(0, 1 << 16)
        except OSError:
            data = b""
        if not data:
            raise SystemExit(0)  # the terminal is gone
        for key in self._keys.feed(data):
            self._press(key)
        self._draw()

    def _press(self, key: str | Pasted) -> None:
        draft = self._drafts.get(self._label, "")
        if self._line and not self._line.done() and (key == ENTER or (key == END and not draft)):
            self._line.set_result(self._drafts.pop(self._label, "") if key == ENTER else None)
            return
        self._drafts[self._label] = edited(draft, key)
        if key == INTERRUPT:
            self.on_interrupt()

    def _draw(self) -> None:
        """The draft takes one row, and shows its end."""
        if self._line is None or self._line.done():
            return
        self.end_line()
        room = max(2, shutil.get_terminal_size().columns - len(self._label) - 1)
        shown = inert(self._drafts.get(self._label, "")[-room:]).replace("\n", "⏎").replace("\t", "⇥")
        while wcswidth(shown) > room:
            shown = shown[1:]
        _write(f"\r\x1b[K{self._label}{shown}")


def _report(state: str, message: str = "") -> None:
    kind = ":kind=permission" if state == "blocked" else ""
    encoded = base64.b64encode(message.encode(errors="replace")[:LONGEST_REPORT]).decode()
    _write(f"\x1b]7501;state={state}{kind}{f':msg={encoded}' if encoded else ''}\x1b\\")


def _write(text: str) -> None:
    sys.stdout.buffer.write(text.replace("\n", "\r\n").encode(errors="replace"))
    sys.stdout.flush()
