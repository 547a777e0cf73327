"""pyte's screen with new storage: lines are lists, text is drawn a run at a time, and history is kept as rows.

pyte still moves the cursor and keeps margins, tab stops and modes. It lacks the alternate screen, scrolling by
command, reflow, links and half of SGR, which agent CLIs all use.
"""

from collections import deque
from itertools import groupby
from typing import Any

import pyte
from pyte import modes

from roost.terminal import rows
from roost.terminal.style import Style, sgr

Look = tuple[str, str]  # style and link
PLAIN: Look = (rows.RESET, "")
ALTERNATE = (47, 1047, 1049)


class Line:
    def __init__(self, cols: int, look: Look = PLAIN) -> None:
        self.cells, self.looks, self.wraps = [" "] * cols, [look] * cols, False
        self.gap = False  # its last cell is empty only because a wide character did not fit

    @classmethod
    def of(cls, cells: list[rows.Cell], cols: int, wraps: bool) -> "Line":
        line = cls(cols)
        line.cells[: len(cells)], line.looks[: len(cells)] = [c.text for c in cells], [c[1:] for c in cells]
        line.wraps, line.gap = wraps, len(cells) < cols
        return line

    def splice(self, start: int, end: int, cells: list[str], look: Look) -> None:
        """Replace some cells. Half a wide character is never left behind."""
        self.part(start)
        self.part(end)
        self.cells[start:end], self.looks[start:end] = cells, [look] * len(cells)

    def part(self, x: int) -> None:
        if 0 < x < len(self.cells) and self.cells[x] == rows.TAIL:
            self.cells[x - 1 : x + 1] = "  "

    def row(self) -> str:
        runs, x = [], 0
        gap = self.wraps and self.gap and self.cells[-1] == " "
        for look, same in groupby(self.looks[:-1] if gap else self.looks):
            runs.append(("".join(self.cells[x : (x := x + len(list(same)))]), *look))
        if runs[-1][1:] == PLAIN and not self.wraps:
            runs[-1] = (runs[-1][0].rstrip(" "), *PLAIN)
        return rows.join(runs) + (rows.WRAP if self.wraps else "")


class Grid(pyte.Screen):
    def __init__(self, cols: int, lines: int, scrollback: int) -> None:
        self.history: deque[str] = deque(maxlen=scrollback)
        self._scrollback, self._widest = scrollback, cols
        super().__init__(cols, lines)

    def reset(self) -> None:
        super().reset()
        self.grid = [Line(self.columns) for _ in range(self.lines)]
        self.primary: list[Line] | None = None  # set aside while the alternate screen is up
        self.style, self.link = Style(), ""
        self._saved: dict[bool, tuple[int, int, Style]] = {}

    def write(self, cells: list[str]) -> None:
        cursor, cols, look = self.cursor, self.columns, (sgr(self.style), self.link)
        at = 0
        while at < len(cells):
            wide = cells[at + 1 : at + 2] == [rows.TAIL]
            if cursor.x + wide >= cols:
                if modes.DECAWM in self.mode:
                    line = self.grid[cursor.y]
                    line.wraps, line.gap, cursor.x = True, cursor.x < cols, 0
                    self.index()
                else:
                    cursor.x = cols - 1 - wide
            end = at + cols - cursor.x
            run = cells[at : end - (cells[end : end + 1] == [rows.TAIL])]
            if modes.IRM in self.mode:
                self.insert_characters(len(run))
            self.grid[cursor.y].splice(cursor.x, cursor.x + len(run), run, look)
            cursor.x += len(run)
            at += len(run)

    def combine(self, mark: str) -> None:
        cells, x = self.grid[self.cursor.y].cells, self.cursor.x - 1
        if x >= 0 and len(cells[x := x - (cells[x] == rows.TAIL)]) < 32:
            cells[x] += rows.JOIN + mark

    def index(self) -> None:
        if self.cursor.y == self._region()[1]:
            self.scroll_up(1)
        else:
            self.cursor.y = min(self.cursor.y + 1, self.lines - 1)

    def reverse_index(self) -> None:
        if self.cursor.y == self._region()[0]:
            self.scroll_down(1)
        else:
            self.cursor.y = max(self.cursor.y - 1, 0)

    def scroll_up(self, count: int = 1) -> None:
        top, bottom = self._region()
        if not top and self.primary is None:
            self.history.extend(line.row() for line in self.grid[: min(count or 1, bottom + 1)])
        self._shift(top, -(count or 1))

    def scroll_down(self, count: int = 1) -> None:
        self._shift(self._region()[0], count or 1)

    def insert_lines(self, count: int | None = None) -> None:
        self._shift_at_cursor(count or 1)

    def delete_lines(self, count: int | None = None) -> None:
        self._shift_at_cursor(-(count or 1))

    def insert_characters(self, count: int | None = None) -> None:
        line, x, count = self._at_cursor(count)
        line.splice(self.columns - count, self.columns, [], PLAIN)
        line.splice(x, x, [" "] * count, self._erased())

    def delete_characters(self, count: int | None = None) -> None:
        line, x, count = self._at_cursor(count)
        line.splice(x, x + count, [], PLAIN)
        line.splice(self.columns, self.columns, [" "] * count, self._erased())

    def erase_characters(self, count: int | None = None) -> None:
        line, x, count = self._at_cursor(count)
        line.splice(x, x + count, [" "] * count, self._erased())

    def erase_in_line(self, how: int = 0, private: bool = False) -> None:
        line, x, _ = self._at_cursor(1)
        start, end = {0: (x, self.columns), 1: (0, x + 1), 2: (0, self.columns)}.get(how, (0, 0))
        line.splice(start, end, [" "] * (end - start), self._erased())
        line.wraps &= how == 1

    def erase_in_display(self, how: int = 0, *args: Any, **kwargs: Any) -> None:
        if how == 3:
            self.history.clear()
        for y in {0: range(self.cursor.y + 1, self.lines), 1: range(self.cursor.y), 2: range(self.lines)}.get(how, ()):
            self.grid[y] = Line(self.columns, self._erased())
        if how < 2:
            self.erase_in_line(how)

    def save_cursor(self) -> None:
        self._saved[self.primary is None] = self.cursor.x, self.cursor.y, self.style

    def restore_cursor(self) -> None:
        self.cursor.x, self.cursor.y, self.style = self._saved.get(self.primary is None, (0, 0, Style()))
        self.ensure_hbounds()
        self.ensure_vbounds()

    def set_private_mode(self, number: int, on: bool) -> None:
        if number in ALTERNATE:
            if on and self.primary is None:
                self.save_cursor()
                self.primary, self.grid = self.grid, [Line(self.columns) for _ in range(self.lines)]
            elif not on and self.primary is not None:
                self.grid, self.primary = self.primary, None
                self.restore_cursor()
        elif number not in (3, 5):  # pyte would resize or repaint its own storage
            (self.set_mode if on else self.reset_mode)(number, private=True)

    def reflow(self, cols: int, lines: int) -> None:
        alternate, cursor = self.grid if self.primary is not None else None, (self.cursor.x, self.cursor.y)
        self.set_private_mode(1049, False)
        self._rewrap(cols, lines)
        self.columns, self.lines, self.margins = cols, lines, None
        self.tabstops = set(range(8, cols, 8))
        if alternate:
            self.set_private_mode(1049, True)
            kept = [Line.of(rows.split(rows.crop(line.row(), 0, cols)), cols, False) for line in alternate[:lines]]
            self.grid[: len(kept)] = kept
            self.cursor.x, self.cursor.y = min(cursor[0], cols - 1), min(cursor[1], lines - 1)

    def _rewrap(self, cols: int, lines: int) -> None:
        old = [*self.history, *(line.row() for line in self.grid)]
        cursor_row = len(self.history) + self.cursor.y
        while len(old) > cursor_row + 1 and not old[-1]:
            old.pop()
        new: list[str] = []
        cells: list[rows.Cell] = []
        for y, row in enumerate(old):
            if y == cursor_row:
                down, self.cursor.x = divmod(len(cells) + self.cursor.x, cols)
                cursor = len(new) + down
            if not cells and len(row) <= cols and not row.endswith(rows.WRAP):
                new.append(row)
                continue
            cells += rows.split(row)
            if not row.endswith(rows.WRAP) or y == len(old) - 1:
                new += rows.fold(cells, cols)
                cells = []
        new += [""] * (cursor + 1 - len(new))
        top = min(max(0, len(new) - lines), cursor)
        self._widest = max(self._widest, cols)  # a narrow spell gets room for its extra rows
        self.history = deque(new[:top], self._scrollback * -(-self._widest // cols))
        shown = (new[top:] + [""] * lines)[:lines]
        self.grid = [Line.of(rows.split(row), cols, row.endswith(rows.WRAP)) for row in shown]
        self.cursor.y = cursor - top

    def _region(self) -> tuple[int, int]:
        return self.margins or (0, self.lines - 1)

    def _erased(self) -> Look:
        return (sgr(Style(background=self.style.background)), "") if self.style.background else PLAIN

    def _at_cursor(self, count: int | None) -> tuple[Line, int, int]:
        x = min(self.cursor.x, self.columns - 1)
        return self.grid[self.cursor.y], x, min(count or 1, self.columns - x)

    def _shift_at_cursor(self, count: int) -> None:
        top, bottom = self._region()
        if top <= self.cursor.y <= bottom:
            self._shift(self.cursor.y, count)
            self.cursor.x = 0

    def _shift(self, top: int, down: int) -> None:
        """Move the lines from `top` to the bottom margin."""
        end = self._region()[1] + 1
        lines = self.grid[top:end]
        for line in lines if down > 0 else ():
            line.wraps = False  # what follows it may be pushed off
        blank = [Line(self.columns, self._erased()) for _ in range(min(abs(down), len(lines)))]
        self.grid[top:end] = blank + lines[: -len(blank)] if down > 0 else lines[len(blank) :] + blank
