"""The list of a review's waiting comments, whether or not their lines are in the diff on show."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from roost.terminal.keys import Key, key_name
from roost.text import excerpt, inert
from roost.ui.dialogs import CANCEL, STEPS, WHOLE, Box, item, window
from roost.ui.spans import line, wrap
from roost.ui.theme import BOLD, Theme

if TYPE_CHECKING:
    from roost.shapes import Draft, WaitingComment

FOOTER = "Enter go there · e edit · d delete, or bring back · Esc back"


def draft_of(comment: WaitingComment, text: str) -> Draft:
    """What gives it another text."""
    place: Draft = {"path": comment["path"], "line": comment["line"], "text": text}
    return {
        **place,
        "code": comment["code"],
        "removed": comment["removed"],
        "id": comment["id"],
        "was": comment["text"],
    }


class CommentList:
    """A row stays in place when its comment goes, so that a second key cannot hit the next."""

    cols = WHOLE

    def __init__(
        self,
        waiting: Callable[[], list[WaitingComment]],
        write: Callable[[Draft], None],
        edit: Callable[[Draft], None],
        visit: Callable[[WaitingComment], None],
    ) -> None:
        self._waiting, self._write, self._edit, self._visit = waiting, write, edit, visit
        self._listed = {each["id"]: each for each in waiting()}
        self._deleted: set[str] = set()  # here, and not sent or deleted elsewhere
        self._at = 0

    def press(self, key: Key) -> bool:
        name, comment = key_name(key), list(self._listed.values())[self._at]
        waits = any(each["id"] == comment["id"] for each in self._waiting())
        if name in STEPS:
            self._at = min(max(self._at + STEPS[name], 0), len(self._listed) - 1)
        elif name == "d" and (waits or comment["id"] in self._deleted):
            self._deleted.add(comment["id"])
            self._write(draft_of(comment, "" if waits else comment["text"]))
        elif name == "e" and waits:
            self._edit(draft_of(comment, comment["text"]))
        elif name == "Enter":
            self._visit(comment)
        return name not in (*CANCEL, "q", "Enter")

    def box(self, cols: int, rows: int, theme: Theme) -> Box:
        waiting = {each["id"]: each for each in self._waiting()}
        self._listed |= waiting
        listed = []
        for at, comment in enumerate(self._listed.values()):
            state = "its line has changed" if comment["outdated"] else ""
            if comment["id"] not in waiting:
                state = "deleted" if comment["id"] in self._deleted else "sent, or deleted"
            place = f"{excerpt(comment['path'], 200)[-cols // 3 :]}:{comment['line']}"
            left = [
                (place, BOLD),
                (f"  {excerpt(comment['text'], cols)}", "" if comment["id"] in waiting else theme.muted),
            ]
            listed.append(item(cols, left, [(f" {state}", theme.asking)], at == self._at, theme))
        chosen, shown = list(self._listed.values())[self._at], window(listed, self._at, max(1, rows // 2))
        code = line(cols, [(f"  > {excerpt(chosen['code'], cols)}", theme.muted)])
        text = [line(cols, [(f"  {row}", "")]) for row in wrap(inert(chosen["text"]), cols - 4, rows)]
        return Box("Comments that wait", [*shown, "", code, *text][:rows], FOOTER)
