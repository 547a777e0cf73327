"""The diff in the review view: its cursor, what is in sight, and the comments under its lines."""

from __future__ import annotations

from typing import TYPE_CHECKING

from roost.ui import review_rows
from roost.ui.diff_lines import Line
from roost.ui.review_page import Page
from roost.ui.spans import line
from roost.ui.theme import BOLD, Theme

if TYPE_CHECKING:
    from roost.shapes import ChangedFile, Draft, WaitingComment

Spot = tuple[str, int, bool]  # a path, a line's number, and whether it was removed
LISTS_BESIDE = 110  # columns from which the files are listed beside the diff, not above it
PAGES = {"Space": 1, " ": 1, "NPage": 1, "C-d": 0.5, "b": -1, "PPage": -1, "C-u": -0.5}
FILES = {"n": 1, "Tab": 1, "p": -1, "S-Tab": -1}


class DiffView:
    def __init__(self) -> None:
        self.comments: list[WaitingComment] = []
        self._page: Page | None = None
        self._files: list[ChangedFile] = []
        self._above: list[Line] = []  # the notes, and the list of files
        self._lines: list[Line] = []  # those, and then the diff's
        self._at = self._top = self._side = 0
        self._rows = 10

    def show(self, page: Page) -> None:
        """In a newer diff of the same work or turn, the cursor stays on its line."""
        before, was = self._page, [self._likeness(each) for each in self._lines[self._at : self._at + 1]]
        self._page, self._files, self.comments = page, page.diff["files"], page.diff["comments"]
        self._above, self._lines = [], page.lines[1:]
        same = before and (before.turn and before.turn["id"]) == (page.turn and page.turn["id"])
        alike = [at for at, each in enumerate(self._lines) if [self._likeness(each)] == was and each.kind != "gap"]
        if same and alike and self._at:
            at = min(alike, key=lambda each: abs(each - self._at))
            self._at, self._top = at, self._top + at - self._at
        else:
            self._at = self._top = 0

    def lay_out(self, notes: list[Line], cols: int) -> None:
        self._side = min(cols // 4, 44) if cols >= LISTS_BESIDE and self._files else 0
        listed = [Line("listed", "", index) for index in range(len(self._files))] if self._files[1:] else []
        if self._page and (above := notes if self._side else notes + listed) != self._above:
            lines = [*above, *self._page.lines[not above :]]
            if self._at and self._at >= len(self._above):  # the cursor stays on its line
                self._at, self._top = (at + len(lines) - len(self._lines) for at in (self._at, self._top))
            self._above, self._lines = above, lines
        self._keep_in_bounds()

    def move(self, key: str) -> bool:
        """Returns whether the key is one that moves."""
        steps = {"j": 1, "Down": 1, "k": -1, "Up": -1, "g": -self._at, "G": len(self._lines)}
        if key in steps:
            self._at += steps[key]
        elif key in PAGES:
            jump = int(PAGES[key] * (self._rows - 1))
            self._at, self._top = self._at + jump, self._top + jump
        elif step := FILES.get(key):
            ahead = range(self._at + step, len(self._lines) if step > 0 else -1, step)
            if (found := next((at for at in ahead if self._lines[at].kind == "file"), None)) is not None:
                self._at = self._top = found
        self._keep_in_bounds()
        return key in steps or key in PAGES or key in FILES

    def open_listed_file(self) -> bool:
        """Go to the file whose entry in the list has the cursor, if one has."""
        if not self._lines or (item := self._lines[self._at]).kind != "listed":
            return False
        heads = (at for at, each in enumerate(self._lines) if (each.kind, each.file) == ("file", item.file))
        self._at = self._top = next(heads, self._at)
        return True

    def go_to(self, comment: WaitingComment) -> bool:
        found = next((at for at, each in enumerate(self._lines) if self._spot(each) == _spot_of(comment)), None)
        if found is not None:
            self._at, self._top = found, max(0, found - self._rows // 3)
        return found is not None

    def comments_here(self) -> list[WaitingComment]:
        return self._comments_on(self._lines[self._at]) if self._lines else []

    def blank_comment(self) -> Draft | None:
        """For the line that has the cursor, if that is code."""
        if not self._lines or (spot := self._spot(item := self._lines[self._at])) is None:
            return None
        return {"path": spot[0], "line": spot[1], "removed": spot[2], "code": item.text, "text": ""}

    def rows(self, cols: int, rows: int, theme: Theme) -> list[str]:
        self._rows, side = rows, self._side
        body = self._window(cols - side, rows, theme)
        body += [line(cols - side, [])] * (rows - len(body))
        return [left + right for left, right in zip(self._list(side, rows, theme), body, strict=True)] if side else body

    def _window(self, cols: int, rows: int, theme: Theme) -> list[str]:
        def drawn(at: int) -> list[str]:
            found = review_rows.drawn(item := self._lines[at], self._files, cols, at == self._at, theme)
            for comment in self._comments_on(item):
                found += review_rows.comment_rows(comment["text"], cols, theme)
            return found

        self._top = max(min(self._top, self._at), self._at - rows + 1)
        parts = [drawn(at) for at in range(self._top, min(self._top + rows, len(self._lines)))]
        while self._top < self._at and sum(map(len, parts[: self._at - self._top + 1])) > rows:
            self._top, parts = self._top + 1, parts[1:]
        return [row for part in parts for row in part][:rows]

    def _list(self, cols: int, rows: int, theme: Theme) -> list[str]:
        files, current = self._files, self._lines[self._at].file
        top, rule = max(0, min(current - rows // 2, len(files) - rows)), line(1, [("│", theme.border)])
        shown = []
        for at, file in enumerate(files[top : top + rows], top):
            weight, background = (BOLD, theme.highlight) if at == current else ("", "")
            shown.append(review_rows.file_row(file, cols - 1, ("", ""), theme, weight, background))
        return [row + rule for row in shown + [line(cols - 1, [])] * (rows - len(shown))]

    def _keep_in_bounds(self) -> None:
        self._at, self._top = max(0, min(self._at, len(self._lines) - 1)), max(0, self._top)

    def _comments_on(self, item: Line) -> list[WaitingComment]:
        spot = self._spot(item)
        return [each for each in self.comments if _spot_of(each) == spot and not each["outdated"]]

    def _spot(self, item: Line) -> Spot | None:
        return (self._files[item.file]["path"], item.number, item.kind == "-") if item.passage else None

    def _likeness(self, item: Line) -> tuple[str, str, str]:
        return self._files[item.file]["path"] if item.file >= 0 else "", item.kind, item.text


def _spot_of(comment: WaitingComment) -> Spot:
    return comment["path"], comment["line"], comment["removed"]
