"""A picture of the whole terminal, and the bytes that turn one picture into the next."""

from roost.terminal import rows
from roost.ui.layout import Rect

Strips = dict[tuple[int, int], tuple[int, str]]  # (y, x) to a width and a row; together they tile the terminal
Caret = tuple[int, int, int] | None  # x, y and shape

EMOJI_STYLE = rows.JOIN + "\ufe0f"


def block(area: Rect, lines: list[str]) -> Strips:
    """`lines` from the top of `area`, and blanks below them."""
    return {(area.y + y, area.x): (area.cols, lines[y] if y < len(lines) else "") for y in range(area.rows)}


def cover(strips: Strips, area: Rect, lines: list[str]) -> Strips:
    """`strips` with a block on top."""
    result = {}
    right = area.x + area.cols
    for (y, x), (cols, row) in strips.items():
        if not area.y <= y < area.y + area.rows or x >= right or x + cols <= area.x:
            result[y, x] = cols, row
            continue
        if x < area.x:
            result[y, x] = area.x - x, rows.crop(row, 0, area.x - x)
        if x + cols > right:
            result[y, right] = x + cols - right, rows.crop(row, right - x, cols)
    return result | block(area, lines)


class Painter:
    """Remembers what the terminal shows, so as to send only what differs."""

    def __init__(self) -> None:
        self._shown: Strips = {}
        self._cursor: Caret = None
        self._shape = 0

    def forget(self) -> None:
        self._shown = {}

    def replace(self, strips: Strips, cursor: Caret) -> str:
        output = self.update(strips, cursor)
        self._shown = strips
        return output

    def update(self, strips: Strips, cursor: Caret) -> str:
        """Change some strips and leave the rest."""
        shown = self._shown
        drawn = [_draw(*place, *strip) for place, strip in strips.items() if shown.get(place) != strip]
        if not drawn and cursor == self._cursor:
            return ""
        shown.update(strips)
        before, after = "", ""
        if len(drawn) > 1:
            before, after = "\x1b[?2026h\x1b[?25l", "\x1b[?2026l"
        elif self._cursor and not cursor:
            before = "\x1b[?25l"
        if cursor:
            x, y, shape = cursor
            drawn.append(f"\x1b[{y + 1};{x + 1}H")
            if shape != self._shape:
                self._shape = shape
                drawn.append(f"\x1b[{shape} q")
            if before or not self._cursor:
                drawn.append("\x1b[?25h")
        self._cursor = cursor
        return before + "".join(drawn) + after


def _draw(y: int, x: int, cols: int, row: str) -> str:
    if rows.TAIL in row or rows.JOIN in row:
        row = _anchored(row, x, cols)
    return f"\x1b[{y + 1};{x + 1}H\x1b[{cols}X{row}"


def _anchored(row: str, left: int, cols: int) -> str:
    """Terminals disagree on the width of emoji and clusters, so the column is stated again after each."""
    runs = []
    for x, (text, style, link) in enumerate(rows.split(row), 1):
        if x == cols:
            text = text.replace(EMOJI_STYLE, "")  # it could widen the last cell into the next pane
        if text == rows.TAIL or len(text) > 1:
            text = f"{rows.to_ansi(text)}\x1b[{left + x + 1}G"
        runs.append((text, style, link))
    return rows.join(runs)
