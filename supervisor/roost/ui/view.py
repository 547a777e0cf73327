"""One launch's screen as this client knows it, and the connection to its host while it is on show."""

from contextlib import suppress
from pathlib import Path

from roost.host.client import HostClient
from roost.host.messages import Exit
from roost.host.protocol import Message
from roost.terminal import rows
from roost.terminal.keys import Modes
from roost.terminal.screen import Colors
from roost.ui.canvas import Caret, Strips, block
from roost.ui.layout import Rect
from roost.ui.scrollback import Scrollback


class View:
    def __init__(self, launch: str | None, folder: Path | None) -> None:
        self.launch, self.folder = launch, folder
        self.host: HostClient | None = None
        self.area = Rect(0, 0, 0, 0)
        self.modes = Modes()
        self.scrollback: Scrollback | None = None
        self._rows: list[str] = []
        self._last_words: list[str] | None = None  # an exited program's final lines, unwrapped and plain
        self._cols = 0
        self._cursor, self._shape = (0, 0), 0

    def show(self, area: Rect) -> bool:
        """Take this place on the screen. Returns whether that made a new connection."""
        connected = not self.host and self._connect()
        resized = area[2:] != self.area[2:]
        self.area = area
        if resized:
            self.scrollback = None
        if connected or resized:
            self.claim()
        return connected

    def claim(self) -> None:
        """Make the pane this client's size."""
        if self.host:
            self.host.view(self.area.cols, self.area.rows)

    def hide(self) -> None:
        if self.host:
            self.host.close()
            self.host = None

    def focus(self, gained: bool) -> None:
        if self.host:
            self.host.focus(gained)

    def colors(self, colors: Colors) -> None:
        if self.host:
            self.host.colors(colors)

    def input(self, data: str, kind: str) -> None:
        if data and self.host:
            self.host.input(data, kind)

    def apply(self, frame: Message) -> Strips | None:
        """Take in a frame, and return the strips that it changed; None if more must be redrawn than those."""
        reshaped = "size" in frame and bool(self._rows)
        if "size" in frame:
            self._cols, count = frame["size"]
            self._rows = (self._rows + [""] * count)[:count]
        if "modes" in frame:
            self.modes = Modes(*frame["modes"][: len(Modes._fields)])
        self._cursor, self._shape = frame.get("cursor", self._cursor), frame.get("shape", self._shape)
        left, top, cols, height = self.area
        strips = {}
        for y, row in frame.get("rows", ()):
            self._rows[y] = row
            strips[top + y, left] = cols, row
        if self.scrollback:
            return {}
        return strips if not reshaped and self._cols <= cols and len(self._rows) <= height else None

    def freeze(self, lines: list[str] | None = None) -> Scrollback:
        """Enter scrollback, on the host's `lines` or else on what it left behind."""
        x, y = self._cursor
        if lines is None:
            self._read_exit()
            plain = (rows.split(rows.from_ansi(line)) for line in self._last_words or ())
            lines = [row for cells in plain for row in rows.fold(cells, self.area.cols)] or list(self._rows)
        hidden = max(0, len(self._rows) - self.area.rows)
        self.scrollback = Scrollback(lines, self.area.cols, self.area.rows, (x, y - hidden))
        return self.scrollback

    def strips(self, found: str) -> Strips:
        if self.scrollback:
            return block(self.area, self.scrollback.visible(found))
        lines = self._rows[self.skipped() :]
        if self._cols > self.area.cols:
            lines = [rows.crop(row, 0, self.area.cols) for row in lines]
        return block(self.area, lines)

    def cursor(self) -> Caret:
        left, top, cols, _ = self.area
        if back := self.scrollback:
            return None if back.by_mouse else (left + back.at[1], top + back.at[0] - back.top, 2)
        x, y = self._cursor
        if self.host and self.modes.cursor and x < cols:
            return left + x, top + y - self.skipped(), self._shape
        return None

    def skipped(self) -> int:
        """The rows left off the top of a pane that is taller than its place. Its last lines and its cursor show."""
        if len(self._rows) <= self.area.rows:
            return 0
        last = max((y for y, row in enumerate(self._rows) if row), default=0)
        below = max(0, max(last, self._cursor[1]) + 1 - self.area.rows)
        return min(below, self._cursor[1]) if self.modes.cursor else below

    def _connect(self) -> bool:
        if not self.folder:
            return False
        with suppress(OSError):
            self.host = HostClient.connect(self.folder)
        if not self.host:
            self._read_exit()
        return self.host is not None

    def _read_exit(self) -> None:
        if self.folder and self._last_words is None and (left := Exit.left_in(self.folder)):
            self._rows = [rows.from_ansi(line) for line in left.ansi.split("\n")]
            self._cols, self._cursor = max(len(rows.split(row)) for row in self._rows), (0, len(self._rows) - 1)
            self._last_words = left.text.split("\n")
