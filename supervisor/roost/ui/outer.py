"""The terminal that the workspace is drawn on."""

import os
import select
import termios
import tty
from binascii import b2a_base64
from collections.abc import Iterator
from contextlib import contextmanager, suppress

INPUT, OUTPUT = 0, 1

ASK_COLORS = "".join(f"\x1b]{slot};?\x1b\\" for slot in (*(f"4;{index}" for index in range(16)), 10, 11))

# The alternate screen; no cursor or wrapping; pastes, focus and dark or light reported; and keys that legacy encoding
# loses, by whichever of kitty's and xterm's protocols the terminal has.
_ENTER = "\x1b[?1049h\x1b[0m\x1b[?25l\x1b[?7l\x1b[?2004h\x1b[?1004h\x1b[?2031h\x1b[>4;2m\x1b[>5u"
_LEAVE = (
    "\x1b[?2026l\x1b[<u\x1b[>4m\x1b[?2031l\x1b[?1004l\x1b[?2004l\x1b[?1003l\x1b[?1002l\x1b[?1000l\x1b[?1006l"
    "\x1b[0m\x1b[0 q\x1b[?7h\x1b[?25h\x1b[?1049l"
)
CLEAR_STATUS = "\x1b]7501;state=clear\x1b\\"


@contextmanager
def taken_over(farewell: str) -> Iterator[bytes]:
    """Gives what was typed before now, in which the terminal has been turning each Enter into a line feed."""
    settings = termios.tcgetattr(INPUT)
    try:
        tty.setraw(INPUT, termios.TCSANOW)
        early = os.read(INPUT, 1 << 16) if select.select([INPUT], (), (), 0)[0] else b""
        write(_ENTER + ASK_COLORS)
        yield early.replace(b"\n", b"\r") if settings[tty.IFLAG] & termios.ICRNL else early
    finally:
        with suppress(OSError, termios.error):  # the terminal may be gone
            write(farewell + _LEAVE)
            termios.tcsetattr(INPUT, termios.TCSAFLUSH, settings)


def track_mouse(every_motion: bool) -> str:
    return "\x1b[?1003h" if every_motion else "\x1b[?1003l\x1b[?1000h\x1b[?1002h\x1b[?1006h"


def base64(text: str) -> str:
    """As text stands within an OSC sequence."""
    return b2a_base64(text.encode(errors="replace"), newline=False).decode()


def size() -> tuple[int, int]:
    cols, rows = os.get_terminal_size(OUTPUT)
    return cols or 80, rows or 24


def write(text: str) -> None:
    data = text.encode(errors="replace")
    while data:
        try:
            data = data[os.write(OUTPUT, data) :]
        except BlockingIOError:  # some program left the terminal non-blocking
            select.select((), [OUTPUT], ())
