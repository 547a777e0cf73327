"""Draws a workspace: the sidebar, the panes under their titles, the bottom bar, and any box on top."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

from roost.terminal import rows
from roost.ui import attention, dialogs, layout
from roost.ui.canvas import Caret, Strips, block, cover
from roost.ui.layout import Rect
from roost.ui.sidebar import Sidebar
from roost.ui.spans import Span, line, one_line, width
from roost.ui.theme import BOLD, REVERSE
from roost.ui.workspace import Workspace

if TYPE_CHECKING:
    from roost.shapes import Pane

LONGEST_TAB = 18
# A divider's glyph, by whether a title meets it from the left and from the right, below the top row and in it.
JUNCTIONS = {(0, 0): "││", (1, 0): "┤╮", (0, 1): "├╭", (1, 1): "┼┬"}


class Scene:
    def __init__(self, space: Workspace, now: float) -> None:
        self._space, self._theme, self._now = space, space.theme, now
        self.strips: Strips = {}
        self.cursor: Caret = space.view.cursor() if space.view and space.places else None
        self.targets: list[tuple[Rect, int]] = []  # a click here goes to this pane
        self.box: Rect | None = None  # the dialog's; a click outside it closes that
        self.sidebar_scroll = 0
        if space.sidebar_cols:
            self._sidebar()
        self._panes()
        self._bar()
        if isinstance(space.dialog, dialogs.Panel):
            self._box(space.dialog)

    def _sidebar(self) -> None:
        space = self._space
        area = Rect(0, 0, space.sidebar_cols, space.area.rows)
        key = next((f"{space.bindings.prefix_name} {each}" for each in space.bindings.keys("resume")), "")
        sidebar = Sidebar(space.projects(), space.focus, area.cols, self._theme, self._now, key)
        entries, self.sidebar_scroll = sidebar.entries(area.rows, space.sidebar_scroll)
        self.strips |= block(area, [entry.row for entry in entries])
        self.targets += [(Rect(0, y, area.cols, 1), entry.pane["id"]) for y, entry in enumerate(entries) if entry.pane]
        self._divider(Rect(area.cols, 0, 1, area.rows))

    def _panes(self) -> None:
        space = self._space
        if not space.places:
            keys = space.bindings
            words = [
                "No panes",
                "",
                f"Enter opens a shell · {keys.prefix_name} then {keys.hints(new_agent='an agent')}",
            ]
            lines = [line(space.area.cols, [(text.center(space.area.cols), self._theme.muted)]) for text in words]
            self.strips |= block(space.area, [] if space.panes else [""] * (space.area.rows // 2 - 2) + lines)
        for pane, place in space.places.items():
            self.strips[place.y, place.x] = place.cols, self._title(space.panes[pane], place.cols)
            self.strips |= space.views[pane].strips(self._theme.asking)
        for divider in space.dividers:
            if divider.across:
                self._divider(divider.line)
                self._meet_title(divider.line.x, divider.line.y + divider.line.rows)

    def _meet_title(self, x: int, y: int) -> None:
        """Join the foot of a divider to the rule of a title below it."""
        for place in self._space.places.values():
            if place.y == y and place.holds(x, y):
                cells = rows.split(self.strips[y, place.x][1])
                cell = cells[x - place.x]
                cells[x - place.x] = cell._replace(text={"─": "┴", "━": "┷"}.get(cell.text, cell.text))
                self.strips[y, place.x] = place.cols, rows.join(cells)

    def _divider(self, area: Rect) -> None:
        places = self._space.places.values()
        from_left = {place.y for place in places if place.x + place.cols == area.x}
        from_right = {place.y for place in places if place.x == area.x + 1}
        glyphs = [JUNCTIONS[y in from_left, y in from_right][y == area.y] for y in range(area.y, area.y + area.rows)]
        self.strips |= block(area, [f"\x1b[0{self._theme.border}m{glyph}\x1b[0m" for glyph in glyphs])

    def _title(self, pane: Pane, cols: int) -> str:
        space, theme, mark = self._space, self._theme, attention.mark(pane)
        focused, back = pane["id"] == space.focus, space.views[pane["id"]].scrollback
        rule = ("━", theme.accent) if focused and len(space.places) > 1 else ("─", theme.border)
        color = getattr(theme, mark.role)
        note = (mark.word, color) if mark.role != "muted" else None
        if back:
            note = (f"scrollback {back.bottom - back.top:,}/{back.bottom:,}{'+' if back.partial else ''}", theme.accent)
        elif pane["state"] == "exited":
            note = (f"exited {pane['exit_code'] or ''}".strip() + (" · Enter resumes" if focused else ""), color)
        elif space.zoomed:
            note = ("zoomed", theme.accent)
        name = (pane["name"], theme.accent + BOLD if focused else "")
        vendor = "" if pane["name"].startswith(pane["vendor"]) else f" {pane['vendor']}"
        left = [rule, (f" {mark.glyph} ", color), name, (f"{vendor} ", theme.muted)]
        return line(cols, left, [(f" {note[0]} ", note[1]), rule] if note else [], rule)

    def _bar(self) -> None:
        space, theme = self._space, self._theme
        cols, y = space.size[0], space.size[1] - 1
        dialog, keys = space.dialog, space.bindings

        def badge(text: str, color: str = theme.accent) -> Span:
            return f" {text} ", color + REVERSE + BOLD

        if isinstance(dialog, dialogs.Field):
            left = [badge(dialog.label), (f" {dialog.text[-max(1, cols - len(dialog.label) - 5) :]}", "")]
            self.cursor = min(width(*left), cols - 1), y, 0
        elif isinstance(dialog, dialogs.Confirm):
            left, self.cursor = [badge("y/n", theme.asking), (f" {dialog.label}", BOLD)], None
        elif space.prefixed:
            hints = keys.hints(help="keys", attention="waiting", questions="questions", new_agent="agent")
            more = keys.hints(new_tab="tab", split_right="split", detach="detach")
            left = [badge(keys.prefix_name), (f" {hints} · {more}", "")]
        elif space.message:
            left = [(f" {one_line(space.message[0])}", getattr(theme, space.message[1]))]
        elif space.view and space.view.scrollback and not space.view.scrollback.by_mouse:
            left = [badge("Scrollback"), (" / search · n next · v select · y copy · q leave", "")]
        else:
            right = self._summary(cols)
            self.strips[y, 0] = cols, line(cols, self._tabs(cols - width(*right), y), right)
            return
        self.strips[y, 0] = cols, line(cols, left)

    def _summary(self, cols: int) -> list[Span]:
        space, theme = self._space, self._theme
        if space.hint and len(space.hint) + 12 <= cols:
            return [(f"{space.hint} ", "")]
        counts = Counter(map(attention.mark, space.panes.values()))
        alike = Counter[attention.Mark]()  # without their words, some marks look the same
        for mark in attention.URGENCY:
            alike[mark._replace(word=f" {mark.word}" if cols >= 110 else "")] += counts[mark]
        spans = [(f" {mark.glyph} {n}{mark.word} ", getattr(theme, mark.role)) for mark, n in alike.items() if n]
        wanted = {"attention": "go there"} if counts[attention.ASKING] else {"help": "keys"}
        if cols >= 70:
            spans.append((f"  {space.bindings.prefix_name} {space.bindings.hints(**wanted)} ", theme.muted))
        return spans

    def _tabs(self, room: int, y: int) -> list[Span]:
        """As many tabs as fit, always with the current one."""
        space = self._space
        current = layout.tab_index(space.tabs, space.focus) or 0
        labels = [self._tab(index, index == current) for index in range(len(space.tabs))]
        widths = [width(*label) for label in labels]
        first = next((index for index in range(current) if sum(widths[index : current + 2]) + 4 <= room), current)
        spans = [(" ‹", self._theme.muted)] if first else []
        for index in range(first, len(labels)):
            x = width(*spans)
            if index > current and x + widths[index] + 2 > room:
                return [*spans, (" ›", self._theme.muted)]
            self.targets.append((Rect(x, y, widths[index], 1), space.latest(layout.panes_of(space.tabs[index].root))))
            spans += labels[index]
        return spans

    def _tab(self, index: int, current: bool) -> list[Span]:
        space, theme = self._space, self._theme
        tab = space.tabs[index]
        panes = [space.panes[pane] for pane in layout.panes_of(tab.root)]
        name = tab.name or panes[0]["name"] + (f" +{len(panes) - 1}" if panes[1:] else "")
        name = name if len(name) <= LONGEST_TAB else name[: LONGEST_TAB - 1] + "…"
        mark = attention.most_urgent(panes)
        glyph = f"{mark.glyph} " if mark else ""
        if current:
            return [(f" {index + 1} {name} {glyph}", theme.accent + REVERSE + BOLD)]
        return [(f" {index + 1} ", theme.muted), (f"{name} ", ""), (glyph, getattr(theme, mark.role) if mark else "")]

    def _box(self, dialog: dialogs.Panel) -> None:
        cols, height = self._space.size
        self.cursor = None
        outside, padded = min(dialog.cols, cols), height >= 20 and dialog.cols != dialogs.WHOLE
        if outside < 12 or height < 4:
            return
        box = dialog.box(outside - 2, height - (5 if padded else 3), self._theme)
        top, inside, bottom = dialogs.framed(box, outside, padded, self._theme)
        area = self.box = Rect((cols - outside) // 2, (height - len(inside) - 3) // 2, outside, len(inside) + 2)
        side = line(1, [("│", self._theme.accent)])
        sided = [side + (row or " " * (outside - 2)) + side for row in inside]
        self.strips = cover(self.strips, area, [top, *sided, bottom])
