"""A whole terminal as a program sees it: a screen engine, and what roost tracks beside it."""

import binascii
import re
from collections.abc import Container
from typing import NamedTuple

from roost import __version__
from roost.matching import MODES, Sight
from roost.terminal.keys import Modes
from roost.terminal.scanner import Scanner
from roost.terminal.screen import Colors, Engine

STATES = ("idle", "working", "blocked", "done", "error")
ESC = 0x1B
_BASE64 = re.compile(r"[A-Za-z0-9+/=]+")


class Status(NamedTuple):
    """The root record of the Program Status Protocol, OSC 7501."""

    state: str
    kind: str | None = None
    msg: str | None = None
    app: str | None = None


class Emulator:
    def __init__(self, screen: Engine) -> None:
        self.screen = screen
        self.status: Status | None = None
        self.reports = 0  # how many times `status` was set
        self.cursor_shape = 0
        self.copied: str | None = None  # base64 that the program wants on the clipboard, until a viewer takes it
        self._scanner = Scanner()
        self._other_keys = 0
        self._modes: Modes | None = None
        self._settled = True  # no sequence is under way, so plain text is only text
        self._colors = Colors()

    def feed(self, data: bytes) -> bytes:
        """Take output, and return the answers to its queries in the order asked."""
        if self._settled and ESC not in data:
            return self.screen.feed(data)
        self._modes = None
        answers, fed = b"", 0
        for end, sequence in self._scanner.scan(data):
            before = self.screen.feed(data[fed:end])
            answers += self._act(sequence, before)
            fed = end
        answers += self.screen.feed(data[fed:])
        self._settled = self.screen.between_sequences() and not self._scanner.begun
        return answers

    def set_colors(self, colors: Colors) -> bytes:
        """Returns the notice of a switch between dark and light, if the program asked for those."""
        switched, self._colors = colors.light != self._colors.light, colors
        self.screen.set_colors(colors)
        return b"\x1b[?997;%dn" % (1 + colors.light) if switched and self.screen.mode(2031) else b""

    def modes(self) -> Modes:
        if self._modes is None:
            on = self.screen.mode
            self._modes = Modes(
                kitty=self.screen.kitty_flags(),
                other_keys=self._other_keys,
                application_cursor=on(1),
                paste=on(2004),
                focus=on(1004),
                mouse=next((mode for mode in (1003, 1002, 1000, 9) if on(mode)), 0),
                sgr_mouse=on(1006),
                alternate=on(1049),
                cursor=on(25),
                synchronized=on(2026),
            )
        return self._modes

    def in_frame(self) -> bool:
        """Whether a synchronized frame is being drawn. With no viewer, the other modes are seldom needed."""
        return self._modes.synchronized if self._modes else self.screen.mode(2026)

    def sight(self, kinds: Container[str] = ("screen", "cursor", "title", "mode")) -> Sight:
        """What rules of these `kinds` look at. The rest is left blank."""
        text = self.screen.text() if "screen" in kinds else ""
        return Sight(
            lines=text.split("\n") if text else [],
            before_cursor=self.screen.before_cursor() if "cursor" in kinds else "",
            title=self.screen.title() if "title" in kinds else "",
            status=self.status.state if self.status else None,
            modes=[mode for mode in MODES if self.screen.mode(mode)] if "mode" in kinds else [],
            message=(self.status and self.status.msg) or "",
        )

    def _act(self, sequence: bytes, answers: bytes) -> bytes:
        body = sequence[1:].removesuffix(b"\x07").removesuffix(b"\x1b\\").decode(errors="replace")
        if body.startswith("]7501;?"):
            return answers + b"\x1b]7501;?" + (b"\x07" if sequence.endswith(b"\x07") else b"\x1b\\")
        if body.startswith("]7501;"):
            self._report(dict(pair.partition("=")[::2] for pair in body[6:4096].split(":")))
        elif body.startswith("]52;"):
            if _BASE64.fullmatch(payload := body.rpartition(";")[2]):  # "?" would read the clipboard
                self.copied = payload
        elif body.endswith(" q"):
            self.cursor_shape = int(body[1:-2] or 0)
        elif body.endswith("q"):
            # An engine may give its own name, from which programs would infer features that rows cannot carry.
            return answers.partition(b"\x1bP>|")[0] + f"\x1bP>|roost {__version__}\x1b\\".encode()
        elif body == "c":
            self.status, self.cursor_shape, self._other_keys = None, 0, 0
        else:
            self._other_keys = int(body[4:-1] or 0) if body.endswith("m") else 0
        return answers

    def _report(self, fields: dict[str, str]) -> None:
        if fields.get("id"):
            return
        if (state := fields.get("state")) == "clear":
            self.status = None
        elif state in STATES:
            self.status = Status(state, fields.get("kind"), _decode(fields.get("msg")), fields.get("app"))
            self.reports += 1


def _decode(message: str | None) -> str | None:
    try:
        return message and binascii.a2b_base64(message + "==").decode(errors="replace")
    except ValueError:
        return None
