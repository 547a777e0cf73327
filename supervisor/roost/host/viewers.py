"""The people looking at a pane: what each has been sent, and whose size the pane takes."""

from roost.host.program import Program
from roost.host.protocol import encode_row
from roost.host.wire import Wire
from roost.terminal.emulator import Emulator

LARGEST = 1000  # columns or rows
LEAST_ROWS = 16  # of an agent that a viewer has; a shorter viewer sees part of it
UNVIEWED = (80, 24)  # the least that an agent gets when a viewer leaves it too small
WORKABLE = (50, 20)
STATE = ("size", "shape", "modes")  # the fields of a frame that are sent only when they change


class Viewer:
    def __init__(self, size: tuple[int, int] | None) -> None:
        self.size = size  # None for a passive one, which takes the pane as it is
        self.rows: dict[int, str] = {}
        self.cursor = (0, 0)
        self.state: tuple[object, ...] = (None,) * len(STATE)
        self.behind = True


class Viewers:
    def __init__(self, program: Program, emulator: Emulator) -> None:
        self._program, self._emulator = program, emulator
        self._rows: dict[int, str] = {}
        self._agent = False
        self.all: dict[Wire, Viewer] = {}  # the one who last used the pane is last

    def view(self, wire: Wire, cols: int, rows: int) -> None:
        size = (min(max(cols, 2), LARGEST), min(max(rows, 1), LARGEST))
        self.all[wire] = self.all.pop(wire, Viewer(size))
        self.all[wire].size = size
        self._fit()

    def view_passively(self, wire: Wire) -> None:
        self.all.setdefault(wire, Viewer(None))

    def use(self, wire: Wire) -> bool:
        """Give the pane this viewer's size. Returns whether that changed it."""
        if len(self.all) < 2 or wire not in self.all:
            return False
        self.all[wire] = self.all.pop(wire)
        return self._fit()

    def leave(self, wire: Wire) -> bool:
        left = self.all.pop(wire, None)
        if left is None or left.size is None:
            return False
        cols, rows = self._emulator.screen.cols, self._emulator.screen.rows
        if self._agent and not self._user() and (cols < WORKABLE[0] or rows < WORKABLE[1]):
            return self._resize((max(cols, UNVIEWED[0]), max(rows, UNVIEWED[1])))
        return self._fit()

    def hold_agent(self, agent: bool) -> bool:
        """Say whether the program is an agent, whose screen has to be read. Returns whether that changed its size."""
        self._agent = agent
        return self._fit()

    def is_behind(self, wire: Wire) -> bool:
        return wire in self.all and self.all[wire].behind

    def paint(self) -> None:
        """Send each viewer what changed. One that is not keeping up is skipped, and later gets the sum of it."""
        emulator, screen = self._emulator, self._emulator.screen
        changed = screen.changed_rows()
        self._rows.update(changed)
        cursor, state = screen.cursor(), ((screen.cols, screen.rows), emulator.cursor_shape, emulator.modes())
        for wire, viewer in self.all.items():
            if wire.backlog:
                viewer.behind = True
                continue
            rows = self._rows if viewer.behind else changed
            if state == viewer.state and len(rows) == 1 and (row := rows.get(cursor[1])) is not None:
                wire.write(encode_row(*cursor, row))
            else:
                fresh = [(y, row) for y, row in rows.items() if viewer.rows.get(y) != row and y < screen.rows]
                frame = {name: new for name, new, old in zip(STATE, state, viewer.state, strict=True) if new != old}
                if fresh or frame or cursor != viewer.cursor:
                    wire.send({"op": "frame", "rows": fresh, "cursor": cursor, **frame})
            viewer.rows.update(rows)
            viewer.cursor, viewer.state, viewer.behind = cursor, state, False

    def copy(self, payload: str) -> None:
        if user := self._user():
            user.send({"op": "copy", "base64": payload})

    def _user(self) -> Wire | None:
        return next((wire for wire in reversed(self.all) if self.all[wire].size), None)

    def _fit(self) -> bool:
        size = self.all[user].size if (user := self._user()) else None
        if size and self._agent:
            size = size[0], max(size[1], LEAST_ROWS)
        return size is not None and self._resize(size)

    def _resize(self, size: tuple[int, int]) -> bool:
        screen = self._emulator.screen
        if size == (screen.cols, screen.rows):
            return False
        report = screen.resize(*size)
        self._rows.clear()
        for viewer in self.all.values():
            viewer.rows.clear()
        self._program.resize(*size)
        if report:
            self._program.write(report)
        return True
