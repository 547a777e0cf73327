"""The screen engine for platforms without libghostty-vt.

pyte's parser takes a character at a time and prints the sequences that it does not know, so this has its own.
"""

import codecs
import re
from itertools import islice

import pyte
from pyte import charsets

from roost.terminal import rows
from roost.terminal.pyte_grid import Grid
from roost.terminal.screen import Colors
from roost.terminal.style import restyle

_TOKEN = re.compile(
    r"(?P<text>[^\x00-\x1f\x7f-\x9f]+)"
    r"|\x1b\[(?P<marker>[<-?]?)(?P<parameters>[0-;]{0,256})(?P<csi>[ -/]{0,2}[@-~])"
    r"|\x1b\](?P<osc>[^\x07\x18\x1a\x1b]*)(?:[\x07\x18\x1a]|(?=\x1b.))"
    r"|\x1b[PX^_][^\x18\x1a\x1b]*(?:[\x18\x1a]|(?=\x1b.))"
    r"|(?P<begun>\x1b(?:\[[ -?]{0,259}|[]PX^_][^\x1b]*\x1b?|[ -/]{0,2})\Z)"
    r"|\x1b\[[ -?]*[@-~]"
    r"|\x1b(?P<escape>[ -/]{0,2}[0-~])"
    r"|(?P<control>.)",
    re.DOTALL,
)
LONGEST_STRING = 4096  # of an unfinished title, link or image, no more is kept

# pyte's names for the sequences that take one number.
_COUNTED = {final: name for final, name in pyte.Stream.csi.items() if final not in "Hfhlmncr"}
_COUNTED |= {"S": "scroll_up", "T": "scroll_down", "`": "cursor_to_column"}
_KNOWN_MODES = {1, 6, 7, 9, 25, 1000, 1002, 1003, 1004, 1006, 1049, 2004, 2026, 2031}


class PyteScreen:
    def __init__(self, cols: int, rows: int, scrollback: int) -> None:
        self.cols, self.rows = cols, rows
        self._grid = Grid(cols, rows, scrollback)
        self._utf8 = codecs.getincrementaldecoder("utf-8")("replace")
        self._begun = ""
        self._last: list[str] = []
        self._kitty: dict[bool, list[int]] = {}  # a stack for each screen
        self._colors = Colors()

    def feed(self, data: bytes) -> bytes:
        text, self._begun = self._begun + self._utf8.decode(data), ""
        answers = []
        for token in _TOKEN.finditer(text):
            match token.lastgroup:
                case "text":
                    self._draw(token[0])
                case "control" if name := pyte.Stream.basic.get(token[0]):
                    getattr(self._grid, name)()
                case "csi":
                    answers.append(self._control_sequence(*token.group("marker", "parameters", "csi")))
                case "osc":
                    answers.append(self._command(token["osc"][:LONGEST_STRING]))
                case "escape":
                    self._escape(token["escape"])
                case "begun":
                    self._begun = token[0][:-1][:LONGEST_STRING] + token[0][-1]
        return "".join(answers).encode()

    def resize(self, cols: int, rows: int) -> bytes:
        self.cols, self.rows = cols, rows
        self._grid.reflow(cols, rows)
        return b""

    def set_colors(self, colors: Colors) -> None:
        self._colors = colors

    def mode(self, number: int) -> bool:
        return self._grid.primary is not None if number == 1049 else number << 5 in self._grid.mode

    def between_sequences(self) -> bool:
        return not self._begun

    def kitty_flags(self) -> int:
        return self._kitty.get(self.mode(1049), [0])[-1]

    def title(self) -> str:
        return self._grid.title

    def cursor(self) -> tuple[int, int]:
        return min(self._grid.cursor.x, self.cols - 1), self._grid.cursor.y

    def before_cursor(self) -> str:
        x, y = self.cursor()
        return rows.to_text("".join(self._grid.grid[y].cells[:x]))

    def text(self, history: int = 0) -> str:
        text = rows.to_text("\n".join(self.history(history)).replace(rows.WRAP + "\n", ""))
        return "\n".join(line.rstrip(" ") for line in text.split("\n")).rstrip()

    def changed_rows(self) -> dict[int, str]:
        return {y: line.row().removesuffix(rows.WRAP) for y, line in enumerate(self._grid.grid)}

    def history(self, limit: int) -> list[str]:
        older = [] if self.mode(1049) else list(islice(reversed(self._grid.history), limit))
        return [*reversed(older), *(line.row() for line in self._grid.grid)]

    def compact(self) -> None:
        """History is already as small as it gets."""

    def _draw(self, text: str) -> None:
        grid = self._grid
        if (grid.g1_charset if grid.charset else grid.g0_charset) is charsets.VT100_MAP:
            text = text.translate(charsets.VT100_MAP)
        text = rows.printable(text)
        first, *cells = rows.measure(" " + text)  # the blank collects marks that belong to an earlier character
        for mark in first[2::2]:
            grid.combine(mark)
        grid.write(cells)
        self._last = cells[-2:] if cells[-1:] == [rows.TAIL] else cells[-1:]

    def _escape(self, code: str) -> None:
        if code[0] in "()":
            self._grid.define_charset(code[1:], code[0])
        elif name := pyte.Stream.escape.get(code):
            getattr(self._grid, name)()
            if code == "E":
                self._grid.carriage_return()
            elif code == "c":
                self._kitty.clear()
                self._grid.history.clear()

    def _control_sequence(self, marker: str, parameters: str, final: str) -> str:
        grid = self._grid
        if final == "m" and not marker:
            grid.style = restyle(grid.style, parameters)
            return ""
        numbers = [min(int(part.partition(":")[0] or 0), 9999) for part in parameters.split(";")]
        first, second = numbers[0], numbers[1] if numbers[1:] else 0
        match marker + final:
            case "H" | "f":
                grid.cursor_position(first, second)
            case name if name in _COUNTED:
                if name != "d" or grid.margins or not self.mode(6):  # pyte asserts margins in origin mode
                    getattr(grid, _COUNTED[name])(first)
            case "?h" | "?l":
                for number in numbers:
                    grid.set_private_mode(number, final == "h")
            case "h" | "l" if first in (4, 20):
                (grid.set_mode if final == "h" else grid.reset_mode)(first)
            case "r":
                grid.set_margins(first or 1, second or self.rows)
            case "s":
                grid.save_cursor()
            case "u":
                grid.restore_cursor()
            case "b":
                grid.write(self._last * (first or 1))
            case "Z":
                grid.cursor.x = max((stop for stop in grid.tabstops if stop < grid.cursor.x), default=0)
            case ">u" | "<u" | "=u":
                self._set_kitty(marker, first, second)
            case query:
                return self._answer(query, first)
        return ""

    def _set_kitty(self, how: str, number: int, mode: int) -> None:
        stack = self._kitty.get(self.mode(1049), [0])
        if how == ">":
            stack = [*stack[-7:], number & 31]
        elif how == "<":
            stack = stack[: -(number or 1)] or [0]
        else:
            stack[-1] = {2: stack[-1] | number, 3: stack[-1] & ~number}.get(mode, number) & 31
        self._kitty[self.mode(1049)] = stack

    def _answer(self, query: str, number: int) -> str:
        x, y = self.cursor()
        answer = {
            ("c", 0): "?62;22c",
            (">c", 0): ">1;0;0c",
            ("n", 5): "0n",
            ("n", 6): f"{y + 1};{x + 1}R",
            ("?n", 996): f"?997;{1 + self._colors.light}n",
            ("?u", 0): f"?{self.kitty_flags()}u",
            ("t", 18): f"8;{self.rows};{self.cols}t",
            ("?$p", number): f"?{number};{2 - self.mode(number) if number in _KNOWN_MODES else 0}$y",
        }.get((query, number))
        return f"\x1b[{answer}" if answer else ""

    def _command(self, command: str) -> str:
        number, _, rest = command.partition(";")
        if number in ("0", "2"):
            self._grid.title = rows.printable(rest)
        elif number == "8":
            self._grid.link = rows.printable(rest.partition(";")[2])
        elif rest.endswith("?"):
            known = {f"4;{index};?": color for index, color in enumerate(self._colors.palette)}
            known |= {"10;?": self._colors.foreground, "11;?": self._colors.background}
            if color := known.get(command):
                return f"\x1b]{command[:-1]}rgb:{'/'.join(f'{value * 257:04x}' for value in color)}\x1b\\"
        return ""
