"""A real PTY with an emulator on it, standing for the terminal of a person who runs `roost attach`."""

import os
import select
import time
from contextlib import suppress

import pexpect

from roost.terminal import rows
from roost.terminal.emulator import Emulator
from roost.terminal.engines import engine
from roost.terminal.keys import Mouse, encode_key, encode_mouse, parse_key
from roost.terminal.screen import Colors

PATIENCE = 60
DARK = Colors((208, 212, 220), (22, 24, 29))


class Outer:
    def __init__(self, stage, *args, size=(120, 30), colors=DARK):
        self.terminal = Emulator(engine()(*size, 0))
        self.terminal.set_colors(colors)
        self.received = b""
        self.child = pexpect.spawn(
            str(stage.bin / "roost"), list(args), env=stage.env, cwd=stage.project, dimensions=size[::-1]
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.child.close(force=True)

    @property
    def lines(self):
        return [rows.to_text(row) for row in self.terminal.screen.history(0)]

    @property
    def text(self):
        return "\n".join(self.lines)

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while self.terminal.screen.mode(2026) or not (result := condition()):
            assert time.monotonic() < deadline, f"gave up waiting, with this on the screen:\n{self.text}"
            if select.select([self.child.child_fd], (), (), 0.02)[0]:
                with suppress(OSError):  # the program has ended
                    self.received += (data := os.read(self.child.child_fd, 1 << 16))
                    self.write(self.terminal.feed(data).decode())
        return result

    def shows(self, text):
        """Wait for `text`, and return its column and row."""
        self.until(lambda: text in self.text)
        return next((line.index(text), y) for y, line in enumerate(self.lines) if text in line)

    def hides(self, text):
        self.until(lambda: text not in self.text)

    def write(self, text):
        os.write(self.child.child_fd, text.encode())

    def press(self, *words):
        """Keys by their tmux names, encoded as the workspace has asked; other words are typed."""
        keys = [(word, parse_key(word)) for word in words]
        self.write("".join(encode_key(key, self.terminal.modes()) if key else word for word, key in keys))

    def mouse(self, button, x, y, released=False):
        self.write(encode_mouse(Mouse(button, x, y, released), self.terminal.modes()))

    def drag(self, start, *through):
        self.mouse(0, *start)
        for place in through:
            self.mouse(32, *place)
        self.mouse(0, *(start, *through)[-1], released=True)

    def resize(self, cols, lines):
        self.terminal.screen.resize(cols, lines)
        self.child.setwinsize(lines, cols)
