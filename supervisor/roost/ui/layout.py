"""Tabs and their splits, as values. A pane is its id."""

from collections.abc import Callable, Collection, Iterator
from typing import Any, NamedTuple

NARROWEST, LOWEST = 4, 2  # a pane's least size, with its title row


class Rect(NamedTuple):
    x: int
    y: int
    cols: int
    rows: int

    def holds(self, x: int, y: int) -> bool:
        return self.x <= x < self.x + self.cols and self.y <= y < self.y + self.rows


class Split(NamedTuple):
    across: bool  # side by side, with a column between; else stacked, where the lower title divides them
    share: float  # of the first
    first: "Node"
    second: "Node"


Node = int | Split


class Tab(NamedTuple):
    root: Node
    name: str = ""


Tabs = list[Tab]
Edit = Callable[[Tabs], Tabs]


class Divider(NamedTuple):
    """Where a split is on the screen. `between` names it by the two panes that meet there in reading order."""

    between: tuple[int, int]
    across: bool
    area: Rect
    line: Rect

    def share_at(self, x: int, y: int) -> float:
        """The share that would put the divider through this cell."""
        area = self.area
        offset, room = (x - area.x, area.cols - 1) if self.across else (y - area.y, area.rows)
        return min(max(offset / room, 0.05), 0.95)


def panes_of(node: Node) -> list[int]:
    return [node] if isinstance(node, int) else panes_of(node.first) + panes_of(node.second)


def tab_index(tabs: Tabs, pane: int | None) -> int | None:
    return next((index for index, tab in enumerate(tabs) if pane in panes_of(tab.root)), None)


def reconcile(tabs: Tabs, panes: Collection[int]) -> Tabs:
    """Exactly these panes, once each: the missing are dropped, and each new one gets a tab at the end."""
    unplaced = set(panes)

    def place_once(pane: int) -> int | None:
        if pane not in unplaced:
            return None
        unplaced.remove(pane)
        return pane

    return _replace(tabs, place_once) + [Tab(pane) for pane in sorted(unplaced)]


def split(tabs: Tabs, beside: int, new: int, across: bool) -> Tabs:
    if tab_index(tabs, beside) is None:
        return tabs
    changes: dict[int, Node | None] = {new: None, beside: Split(across, 0.5, beside, new)}
    return _replace(tabs, lambda pane: changes.get(pane, pane))


def break_out(tabs: Tabs, pane: int) -> Tabs:
    return [*_replace(tabs, lambda each: None if each == pane else each), Tab(pane)]


def swap(tabs: Tabs, one: int, other: int) -> Tabs:
    return _replace(tabs, lambda pane: {one: other, other: one}.get(pane, pane))


def rename(tabs: Tabs, pane: int, name: str) -> Tabs:
    return [tab._replace(name=name) if pane in panes_of(tab.root) else tab for tab in tabs]


def resize(tabs: Tabs, between: tuple[int, int], share: float) -> Tabs:
    def visit(node: Node) -> Node:
        if isinstance(node, int):
            return node
        if _between(node) == between:
            return node._replace(share=share)
        return node._replace(first=visit(node.first), second=visit(node.second))

    return [tab._replace(root=visit(tab.root)) for tab in tabs]


def arrange(root: Node, area: Rect) -> tuple[dict[int, Rect], list[Divider]] | None:
    """Each pane's place and the dividers, outermost first; None if they do not fit."""
    if area.cols < _least(root, True) or area.rows < _least(root, False):
        return None
    parts = list(_arrange(root, area))
    dividers = [part for part in parts if isinstance(part, Divider)]
    return dict(part for part in parts if not isinstance(part, Divider)), dividers


def neighbours(places: dict[int, Rect], pane: int, dx: int, dy: int) -> list[int]:
    """The panes that touch this one's side."""
    me = places[pane]

    def touches(other: Rect) -> bool:
        a, b = (me, other) if dx + dy > 0 else (other, me)
        if dx:
            return a.x + a.cols + 1 == b.x and a.y < b.y + b.rows and b.y < a.y + a.rows
        return a.y + a.rows == b.y and a.x < b.x + b.cols and b.x < a.x + a.cols

    return [other for other, place in places.items() if touches(place)]


def dump(tabs: Tabs) -> list[Any]:
    def plain(node: Node) -> object:
        if isinstance(node, int):
            return node
        return {"across": node.across, "share": node.share, "first": plain(node.first), "second": plain(node.second)}

    return [{"name": tab.name, "root": plain(tab.root)} for tab in tabs]


def parse(document: Any) -> Tabs:
    """The tabs that `dump` wrote. Any client may save a layout, so one that makes no sense counts as none."""

    def node(plain: Any) -> Node:
        if isinstance(plain, int):
            return plain
        share = min(1.0, max(0.0, float(plain["share"])))
        return Split(bool(plain["across"]), share, node(plain["first"]), node(plain["second"]))

    try:
        return [Tab(node(tab["root"]), str(tab.get("name") or "")) for tab in document]
    except (LookupError, TypeError, ValueError, RecursionError):
        return []


def _replace(tabs: Tabs, change: Callable[[int], Node | None]) -> Tabs:
    def visit(node: Node) -> Node | None:
        if isinstance(node, int):
            return change(node)
        first, second = visit(node.first), visit(node.second)
        if first is None or second is None:
            return second if first is None else first
        return node._replace(first=first, second=second)

    return [Tab(root, tab.name) for tab in tabs if (root := visit(tab.root)) is not None]


def _between(node: Split) -> tuple[int, int]:
    return panes_of(node.first)[-1], panes_of(node.second)[0]


def _least(node: Node, across: bool) -> int:
    if isinstance(node, int):
        return NARROWEST if across else LOWEST
    sizes = _least(node.first, across), _least(node.second, across)
    return sum(sizes) + across if node.across == across else max(sizes)


def _arrange(node: Node, area: Rect) -> Iterator[tuple[int, Rect] | Divider]:
    if isinstance(node, int):
        yield node, area
        return
    x, y, cols, rows = area
    room = cols - 1 if node.across else rows
    size = min(max(round(room * node.share), _least(node.first, node.across)), room - _least(node.second, node.across))
    if node.across:
        first, second = Rect(x, y, size, rows), Rect(x + size + 1, y, room - size, rows)
        line = Rect(x + size, y, 1, rows)
    else:
        first, second = Rect(x, y, cols, size), Rect(x, y + size, cols, room - size)
        line = Rect(x, y + size, cols, 1)
    yield Divider(_between(node), node.across, area, line)
    yield from _arrange(node.first, first)
    yield from _arrange(node.second, second)
