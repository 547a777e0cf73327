"""A frozen copy of a pane's history, to move about in, search and select from."""

import re
from itertools import accumulate

from roost.terminal import rows
from roost.terminal.keys import Key, key_name
from roost.ui.theme import REVERSE

Place = tuple[int, int]  # row and column


class Scrollback:
    def __init__(self, lines: list[str], cols: int, height: int, cursor: tuple[int, int]) -> None:
        self.lines, self.cols, self.height = lines or [""], cols, height
        self.top = self.bottom = max(0, len(lines) - height)
        self.at: Place = (0, 0)
        self.anchor: Place | None = None
        self.by_mouse = False  # entered with the mouse, so reaching the bottom again leaves
        self.partial = False  # the host has older rows
        self._whole_lines = False
        self._pattern: re.Pattern[str] | None = None
        self._backward = True
        self.go(self.top + cursor[1], cursor[0])

    def extend(self, everything: list[str]) -> None:
        """Take the older rows from a whole history, which may have grown at the bottom since this copy was made."""
        first = self.lines[:100]
        starts = range(len(everything) - len(self.lines), -1, -1)
        count = next((y for y in starts if everything[y : y + len(first)] == first), 0)
        self.lines, self.partial = everything[:count] + self.lines, False
        self.top, self.bottom, self.at = self.top + count, self.bottom + count, (self.at[0] + count, self.at[1])
        self.anchor = self.anchor and (self.anchor[0] + count, self.anchor[1])

    def go(self, y: int, x: int) -> None:
        self.at = y, x = min(max(y, 0), len(self.lines) - 1), min(max(x, 0), self.cols - 1)
        self.top = min(max(self.top, y - self.height + 1), y)

    def scroll(self, count: int) -> None:
        top, self.top = self.top, min(max(self.top + count, 0), self.bottom)
        self.go(self.at[0] + (self.top - top or count), self.at[1])

    def move(self, key: Key) -> None:
        """Act on a key of vi's or of less's, if it moves or selects."""
        y, x = self.at
        page, half = self.height - 1, self.height // 2
        steps = {"Up": (-1, 0), "k": (-1, 0), "Down": (1, 0), "j": (1, 0)}
        steps |= {"Left": (0, -1), "h": (0, -1), "Right": (0, 1), "l": (0, 1)}
        pages = {"PPage": -page, "C-b": -page, "NPage": page, "C-f": page, "C-u": -half, "C-d": half}
        match name := key_name(key):
            case _ if name in steps:
                self.go(y + steps[name][0], x + steps[name][1])
            case _ if name in pages:
                self.scroll(pages[name])
            case "g" | "G":
                self.go(0 if name == "g" else len(self.lines), 0)
            case "0" | "Home":
                self.go(y, 0)
            case "$" | "End":
                self.go(y, len(self._columns(y).rstrip()) - 1)
            case "w" | "b" | "e":
                self._word(name)
            case "v" | "V" | "Space":
                self.anchor, self._whole_lines = None if self.anchor else self.at, name == "V"
            case "n" | "N":
                self.find_next(self._backward == (name == "n"))

    def search(self, text: str, backward: bool) -> bool:
        """Look for `text`, in any case unless it has a capital."""
        self._pattern = re.compile(re.escape(text), 0 if text != text.lower() else re.IGNORECASE)
        self._backward = backward
        return self.find_next(backward)

    def find_next(self, backward: bool) -> bool:
        count = len(self.lines)
        for step in range(count + 1):
            y = (self.at[0] + (-step if backward else step)) % count
            starts = [start for start, _ in self._matches(y)]
            if not step:
                starts = [x for x in starts if (x < self.at[1] if backward else x > self.at[1])]
            if starts:
                if not self.top <= y < self.top + self.height:
                    self.top = min(max(y - self.height // 2, 0), self.bottom)
                self.go(y, starts[-1 if backward else 0])
                return True
        return False

    def selection(self) -> str:
        if not self.anchor:
            return ""
        pieces = []
        for y in range(min(self.anchor, self.at)[0], max(self.anchor, self.at)[0] + 1):
            start, end = self._selected(y)
            text = rows.to_text("".join(cell.text for cell in rows.split(self.lines[y])[start:end]))
            pieces.append(text if self.lines[y].endswith(rows.WRAP) else text.rstrip() + "\n")
        return "".join(pieces).removesuffix("\n")

    def visible(self, found: str) -> list[str]:
        """The rows in view, with matches in the style `found` and the selection reversed."""
        return [self._shown(y, found) for y in range(self.top, min(self.top + self.height, len(self.lines)))]

    def _shown(self, y: int, found: str) -> str:
        cells = rows.split(self.lines[y])
        cells += [rows.Cell()] * (self.cols - len(cells))
        stretches = [(*match, found + REVERSE) for match in self._matches(y)] + [(*self._selected(y), REVERSE)]
        for start, end, style in stretches:
            cells[start:end] = [cell._replace(style=f"\x1b[0{style}m") for cell in cells[start:end]]
        return rows.crop(rows.join(cells), 0, self.cols)

    def _selected(self, y: int) -> tuple[int, int]:
        if not self.anchor:
            return 0, 0
        first, last = sorted((self.anchor, self.at))
        if not first[0] <= y <= last[0]:
            return 0, 0
        if self._whole_lines:
            return 0, self.cols
        return first[1] if y == first[0] else 0, last[1] + 1 if y == last[0] else self.cols

    def _matches(self, y: int) -> list[tuple[int, int]]:
        """The columns of each match that starts in a row. It may end in the next, if the line wraps."""
        if not self._pattern:
            return []
        row = self.lines[y]
        rest = "".join(self.lines[y + 1 : y + 2]) if row.endswith(rows.WRAP) else ""
        spans = [match.span() for match in self._pattern.finditer(rows.to_text(row + rest))]
        if not spans:
            return []
        ends = list(accumulate(len(rows.to_text(cell.text)) for cell in rows.split(row)))
        columns = [(sum(at <= start for at in ends), sum(at <= end for at in ends)) for start, end in spans]
        return [(start, end) for start, end in columns if start < len(ends)]

    def _columns(self, y: int) -> str:
        return "".join(cell.text[0] for cell in rows.split(self.lines[y]))

    def _word(self, motion: str) -> None:
        y, x = self.at
        words = re.finditer(r"\S+", self._columns(y))
        stops = [word.end() - 1 if motion == "e" else word.start() for word in words]
        if motion == "b":
            self.go(*max(((y, stop) for stop in stops if stop < x), default=(y - 1, self.cols)))
        else:
            self.go(*min(((y, stop) for stop in stops if stop > x), default=(y + 1, 0)))
