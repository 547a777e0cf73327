"""What takes the keyboard for a moment: a question in the bottom bar, or a box over the panes."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol, runtime_checkable

from roost.terminal.keys import CTRL, Key, key_name
from roost.terminal.rows import printable
from roost.ui.spans import Span, line, width
from roost.ui.theme import BOLD, REVERSE, Theme

if TYPE_CHECKING:
    from roost.shapes import Event

WHOLE = 10_000  # the columns of a box that fills the terminal
CANCEL = ("Escape", "C-c", "C-g")
STEPS = {"Up": -1, "k": -1, "C-p": -1, "S-Tab": -1, "Down": 1, "j": 1, "C-n": 1, "Tab": 1, "PPage": -10, "NPage": 10}


class Field:
    """A line of text to fill in. Every dialog's `press` returns whether it stays open."""

    def __init__(self, label: str, text: str, accept: Callable[[str], object], most: int = 200) -> None:
        self.label, self.text, self._accept, self._most = label, text, accept, most

    def press(self, key: Key) -> bool:
        if key.name == "Enter":
            self._accept(self.text)
        elif key.name == "BSpace" or key == ("h", CTRL):
            self.text = self.text[:-1]
        elif key in (("u", CTRL), ("w", CTRL)):
            self.text = "" if key.name == "u" else self.text.rstrip().rpartition(" ")[0]
        elif len(key.name) == 1 and not key.mods:
            self.insert(key.name)
        return key.name != "Enter" and key_name(key) not in CANCEL

    def insert(self, text: str) -> None:
        self.text = (self.text + printable(" ".join(text.splitlines())))[: self._most]

    def row(self, cols: int, lead: Sequence[Span], focused: bool, hint: Span = ("", "")) -> str:
        """For a field inside a box. The end of its text stays in sight."""
        room = max(1, cols - width(*lead) - 2)
        shown = self.text[-room:]
        while width((shown, "")) > room:
            shown = shown[1:]
        spans = [*lead, (shown, ""), (" " if focused else "", REVERSE)]
        return line(cols, spans if self.text else [*spans, hint])


class Confirm(NamedTuple):
    label: str
    accept: Callable[[], object]

    def press(self, key: Key) -> bool:
        if key in (Key("y"), Key("Y")):
            self.accept()
        return False


class Box(NamedTuple):
    title: str
    body: list[str]
    footer: str


class Choice(NamedTuple):
    left: list[Span]
    right: list[Span]
    keys: Mapping[str, Callable[[], object]]


class Menu:
    cols = 60

    def __init__(self, title: str, footer: str, choices: Sequence[Choice] | None, selected: int = 0) -> None:
        self._title, self._footer, self._selected = title, footer, selected
        self.choices = choices  # None until they are known

    def press(self, key: Key) -> bool:
        name = key_name(key)
        if self.choices and name in STEPS:
            self._selected = min(max(self._selected + STEPS[name], 0), len(self.choices) - 1)
        elif self.choices and (action := self.choices[self._selected].keys.get(name)):
            action()
            return False
        return name not in (*CANCEL, "q")

    def box(self, cols: int, rows: int, theme: Theme) -> Box:
        body = [
            item(cols, choice.left, choice.right, index == self._selected, theme)
            for index, choice in enumerate(self.choices or ())
        ]
        waiting = [line(cols, [("  Looking…", theme.muted)])]
        return Box(self._title, window(body, self._selected, rows) or waiting, self._footer)


class Help:
    cols = 80

    def __init__(self, title: str, sections: Mapping[str, list[tuple[str, str]]]) -> None:
        self._title, self._sections, self._scroll = title, sections, 0

    def press(self, key: Key) -> bool:
        self._scroll = max(0, self._scroll + STEPS.get(key_name(key), 0))
        return key_name(key) in STEPS

    def box(self, cols: int, rows: int, theme: Theme) -> Box:
        lines: list[list[Span]] = []
        for title, entries in self._sections.items():
            lines.append([(f"  {title}", BOLD)])
            lines += [[(f"  {keys:<7} ", theme.accent), (meaning, "")] for keys, meaning in entries]
            lines.append([])
        gaps = [y for y, spans in enumerate(lines) if not spans]
        if cols >= 70:
            cut, half = min(gaps, key=lambda y: abs(2 * y - len(lines))), cols // 2
            left, right = lines[:cut], lines[cut + 1 : -1]
            left, right = left + [[]] * (len(right) - len(left)), right + [[]] * (len(left) - len(right))
            body = [line(half, one) + line(cols - half, other) for one, other in zip(left, right, strict=True)]
        else:
            body = [line(cols, spans) for spans in lines[:-1]]
        self._scroll = min(self._scroll, max(0, len(body) - rows))
        footer = "↑↓ scroll · Esc close" if len(body) > rows else "Esc close"
        return Box(self._title, body[self._scroll :][:rows], footer)


@runtime_checkable
class Panel(Protocol):
    """A dialog that is a box."""

    cols: int

    def press(self, key: Key) -> bool: ...
    def box(self, cols: int, rows: int, theme: Theme) -> Box: ...


@runtime_checkable
class TakesPaste(Protocol):
    def insert(self, text: str) -> None: ...


@runtime_checkable
class Follows(Protocol):
    """A dialog that shows more than the panes, and so hears of events. None means that some were missed."""

    def hear(self, events: Sequence[Event] | None) -> None: ...


Dialog = Field | Confirm | Panel


def framed(box: Box, cols: int, padded: bool, theme: Theme) -> tuple[str, list[str], str]:
    """A box's top edge, its inside, and its bottom edge."""
    edge = theme.accent
    top = line(cols, [("╭─ ", edge), (box.title, BOLD), (" ", "")], [("╮", edge)], ("─", edge))
    hints = box.footer.split(" · ")
    while hints and width((" · ".join(hints), "")) + 6 > cols:
        del hints[max(0, len(hints) - 2)]  # the last says how to leave, or to see them all
    footer = [(f" {' · '.join(hints)} ", theme.muted)] if hints else []
    bottom = line(cols, [("╰─", edge), *footer], [("╯", edge)], ("─", edge))
    return top, ["", *box.body, ""] if padded else box.body, bottom


def item(cols: int, left: list[Span], right: list[Span], selected: bool, theme: Theme) -> str:
    edge = ("▌ " if selected else "  ", theme.accent)
    return line(cols, [edge, *left], [*right, ("  ", "")], under=theme.highlight if selected else "")


def window(lines: list[str], middle: int, rows: int) -> list[str]:
    top = max(0, min(middle - rows // 2, len(lines) - rows))
    return lines[top : top + rows]
