"""The list of open questions and of screens at which panes are stuck, with the whole of the selected one."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import lru_cache, partial
from typing import TYPE_CHECKING

from roost.policy.wording import in_full
from roost.terminal.keys import Key, key_name
from roost.text import inert, without_commands
from roost.ui import attention
from roost.ui.dialogs import CANCEL, STEPS, Box, Field, item, window
from roost.ui.spans import line, wrap
from roost.ui.theme import BOLD, Theme

if TYPE_CHECKING:
    from roost.shapes import Answer, Ask, Pane, PaneTask
    from roost.ui.workspace import Workspace

KEYS = {
    "approve": "y approve",
    "always": "a always",
    "deny": "n deny",
    "reason": "r deny, say why",
    "choice": "1… choose",
    "text": "t type",
}
PAGES = {"PPage": -1, "b": -1, "NPage": 1, "Space": 1, " ": 1, "Home": -(1 << 20), "End": 1 << 20}
PIECE = re.compile(r".{1,4000}(?: |$)|.{4000}")  # of a line, as wrapping a long one at once is slow


class Questions:
    """An answer goes to the very question that was selected and drawn, or to none.

    It stays open when the last one is answered, so that a key too many reaches no pane. `answer` is also given what to
    call if the answer is refused.
    """

    cols = 100

    def __init__(
        self,
        panes: Callable[[], list[Pane]],
        answer: Callable[[Pane, Answer, Callable[[], None]], None],
        visit: Callable[[int], None],
    ) -> None:
        self._panes, self._answer, self._visit = panes, answer, visit
        self._answered: set[object] = set()
        self._selected = next(iter(self._asking()), None)
        self._drawn: object = None
        self._field: Field | None = None
        self._top, self._page = 0, 1

    def press(self, key: Key) -> bool:
        name, asking = key_name(key), self._asking()
        pane, order = asking.get(self._selected), list(asking)
        if self._field:
            self._field = self._field if self._field.press(key) else None
        elif name in PAGES:
            self._top = max(0, self._top + PAGES[name] * self._page)
        elif name in STEPS and pane and len(order) == 1:
            self._top = max(0, self._top + STEPS[name])
        elif name in STEPS and order:
            self._select(order, order.index(self._selected) + STEPS[name] if pane else 0)
        elif name == "Enter" and pane:
            self._visit(pane["id"])
            return False
        elif name in (*CANCEL, "q"):
            return False
        elif pane and pane["ask"] and self._drawn == self._selected:
            self._reply(name, pane["ask"])
        return True

    def insert(self, text: str) -> None:
        if self._field:
            self._field.insert(text)

    def box(self, cols: int, rows: int, theme: Theme) -> Box:
        asking = self._asking()
        pane, self._drawn = asking.get(self._selected), self._selected
        headings = [self._heading(each, cols, which == self._selected, theme) for which, each in asking.items()]
        keys = self._keys(pane and pane["ask"], cols, theme)
        if not pane:
            nobody = [line(cols, [("  Nobody is asking anything.", theme.muted)])]
            return Box(
                "Questions",
                [*headings[: rows - len(keys)], *keys] or nobody,
                "↑↓ choose · Esc close" if asking else "Esc close",
            )
        listed = window(headings, list(asking).index(self._selected), max(1, rows // 4))
        gap = [""] if rows > 10 else []
        ask = pane["ask"]
        text = _wrapped(in_full(ask) if ask else _trouble(pane), cols - 4)
        room = max(1, rows - len(listed) - len(keys) - 2 * len(gap))
        self._page = max(1, room - 1)
        self._top = min(self._top, max(0, len(text) - room))
        shown = [line(cols, [(f"  {row}", _style(row, ask, theme))]) for row in text[self._top : self._top + room]]
        part = f" · lines {self._top + 1}–{self._top + len(shown)} of {len(text)}" if len(text) > room else ""
        offered = {"↑↓ choose": len(asking) > 1, "PgDn more": bool(part), "Enter go there": True}
        moves = [move for move, applies in offered.items() if applies]
        return Box(f"Questions{part}", [*listed, *gap, *shown, *gap, *keys][:rows], " · ".join(moves))

    def _heading(self, pane: Pane, cols: int, selected: bool, theme: Theme) -> str:
        about = pane["vendor"] if selected else attention.gist(pane)
        if task := _waiting_task(pane):
            about = f"Its task is {task['state']}."
        return item(
            cols, [("◆ ", theme.asking), (pane["name"], BOLD), (f"  {about}", theme.muted)], [], selected, theme
        )

    def _keys(self, ask: Ask | None, cols: int, theme: Theme) -> list[str]:
        """Under the text, as a narrow box has no room for them in its edge."""
        if self._field:
            typed = self._field.text[-max(1, cols - len(self._field.label) - 6) :]
            hint = line(cols, [("  Enter send · Esc cancel", theme.muted)])
            return [line(cols, [(f"  {self._field.label} ", theme.accent), (f"{typed}▏", "")]), hint]
        rows: list[str] = []
        for label in (KEYS[reply] for reply in ask["takes"]) if ask else ():
            rows[-1:] = [f"{rows[-1]} · {label}"] if rows and len(rows[-1] + label) + 7 <= cols else [*rows[-1:], label]
        cut = [line(cols, [("  This may not be all of it.", theme.asking)])] if ask and not ask["whole"] else []
        return cut + [line(cols, [(f"  {row}", theme.accent)]) for row in rows]

    def _reply(self, name: str, ask: Ask) -> None:
        takes, give = ask["takes"], partial(self._give, self._selected)
        if name == "y" and "approve" in takes:
            give({"approve": True})
        elif name == "a" and "always" in takes:
            give({"approve": True, "always": True})
        elif name == "n" and "deny" in takes:
            give({"approve": False})
        elif name == "r" and "reason" in takes:
            self._field = Field("Reason:", "", lambda text: give({"approve": False, "reason": text}))
        elif name == "t" and "text" in takes:
            self._field = Field("Answer:", "", lambda text: give({"text": text}))
        elif name.isdecimal() and "choice" in takes:
            self._field = Field("Numbers:", name, lambda text: give(_choices(text)))

    def _give(self, which: object, answer: Answer) -> None:
        order = list(asking := self._asking())
        if pane := asking.get(which):
            self._answered.add(which)
            self._select([each for each in order if each != which], order.index(which))
            self._answer(pane, answer, lambda: self._refused(which))

    def _refused(self, which: object) -> None:
        self._answered.discard(which)
        self._selected = self._selected or which

    def _select(self, order: list[object], index: int) -> None:
        self._selected, self._top = order[min(max(index, 0), len(order) - 1)] if order else None, 0

    def _asking(self) -> dict[object, Pane]:
        asks = {
            (pane["id"], pane["ask"]["id"] if pane["ask"] else None): pane
            for pane in attention.waiting(self._panes())
            if pane["ask"] or _stuck_at(pane) is not None or _waiting_task(pane)
        }
        return {which: pane for which, pane in asks.items() if which not in self._answered}


def _waiting_task(pane: Pane) -> PaneTask | None:
    return pane["task"] if attention.mark(pane) in (attention.STUCK, attention.READY) else None


def _trouble(pane: Pane) -> str:
    if _waiting_task(pane):
        return without_commands(attention.detail(pane))
    return f"{attention.detail(pane)}\n{_stuck_at(pane) or ''}"


def questions(space: Workspace) -> None:
    def give(pane: Pane, answer: Answer, refused: Callable[[], None]) -> None:
        name, ask, client = pane["name"], pane["ask"] and pane["ask"]["id"], space.link.client
        if (approve := answer.get("approve")) is None:
            done, call = "Answered", partial(client.answer, name, *answer.get("choices", ()), text=answer.get("text"))
        elif approve:
            done, call = "Approved", partial(client.approve, name, always=answer.get("always", False))
        else:
            done, call = "Denied", partial(client.deny, name, reason=answer.get("reason"))
        taken: list[Pane] = []

        def settle() -> None:
            if taken:
                space.say(f"{done}: {name}")
            else:
                refused()
            space.stale = True

        space.link.call(lambda: taken.append(call(ask=ask)), always=settle)

    space.dialog = Questions(lambda: list(space.panes.values()), give, space.go_to)


def _stuck_at(pane: Pane) -> str | None:
    return pane["hold"].get("screen") if pane["hold"] else None


def _choices(typed: str) -> Answer:
    """Numbers, and perhaps words of one's own after them."""
    numbers = re.match(r"(?:[\s,]*\d+\b)*[\s,]*", typed)
    end = numbers.end() if numbers else 0
    return {"choices": re.findall(r"\d+", typed[:end]), "text": typed[end:] or None}


@lru_cache(maxsize=2)
def _wrapped(text: str, cols: int) -> list[str]:
    rows = []
    for each in inert(text).expandtabs(4).split("\n"):
        if each.isascii() and len(each) <= cols:
            rows.append(each)
            continue
        indent = each[: min(len(each) - len(each.lstrip(" ")), cols // 2)]
        for piece in PIECE.findall(each):
            rows += [indent + row for row in wrap(piece, cols - len(indent), len(piece))]
    return rows


def _style(row: str, ask: Ask | None, theme: Theme) -> str:
    is_diff = ask and ask["kind"] == "tool" and ask["command"] is None
    return {"+": theme.done, "-": theme.failed}.get(row[:1], "") if is_diff else ""
