"""The review view: one pane's diff, whole or by turn, with comments on its lines, and undo, land and discard."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Literal, TypeVar

from roost.errors import RoostError
from roost.terminal.keys import Key, key_name
from roost.text import excerpt, plural
from roost.ui import review_page, review_rows
from roost.ui.dialogs import CANCEL, WHOLE, Box, Confirm, Field
from roost.ui.patch import Line, lines_of
from roost.ui.review_page import Page
from roost.ui.spans import line, wrap
from roost.ui.theme import BOLD, REVERSE, Theme
from roost.ui.workspace import Workspace

if TYPE_CHECKING:
    from roost import shapes

T = TypeVar("T")
Spot = tuple[str, int, bool, str]  # a path, a line's number, whether it was removed, and its text
Refused = Callable[[str], None]
LISTS_BESIDE = 110  # columns from which the files are listed beside the diff, not above it
FOOTER = "c comment · s send · ←→ turn · u undo · L land · D discard · ? keys"
KEYS = (
    "j k line · Space b page · g G ends · n p file · ←→ turn · c comment · s send the comments · t run the check · "
    "f hand a failed check or a conflict to the agent · u undo · r redo · L land · S land as one commit · "
    "x cancel the landing · D discard · q close"
)


def fixable(pane: shapes.Pane) -> Literal["check", "conflicts"]:
    return "check" if pane["check"] and not pane["check"]["passed"] else "conflicts"


class Review:
    cols = WHOLE

    def __init__(self, space: Workspace, pane: shapes.Pane) -> None:
        self._space, self._client, self._id, self._name = space, space.link.client, pane["id"], pane["name"]
        self._comments: dict[Spot, shapes.Comment] = {}
        self._landing: int | None = None
        self._edit: Field | None = None  # what `e` opens in place of the question on show
        self._page: Page | None = None
        self._lines: list[Line] = []
        self._laid_out: object = None
        self._at = self._top = 0
        self._rows = 10
        self._asking: Field | Confirm | None = None
        self._status, self._busy = ("", ""), False
        space.hold()  # what is typed meanwhile is meant for the diff
        self._load(None)

    @property
    def _pane(self) -> shapes.Pane | None:
        return self._space.panes.get(self._id)

    def press(self, key: Key) -> bool:
        name = key_name(key)
        edit, self._edit = self._edit, None
        if edit and name == "e":
            self._asking = edit
            return True
        if asking := self._asking:
            if not asking.press(key) and self._asking is asking:
                self._asking = None
            return True
        if not self._busy:
            self._status = "", ""
        steps = {"j": 1, "Down": 1, "k": -1, "Up": -1, "g": -self._at, "G": len(self._lines)}
        pages = {"Space": 1, " ": 1, "NPage": 1, "C-d": 0.5, "b": -1, "PPage": -1, "C-u": -0.5}
        if name in steps or name in pages:
            self._top = max(0, self._top + (jump := int(pages.get(name, 0) * (self._rows - 1))))
            self._at += steps.get(name, jump)
        elif name in ("n", "Tab", "p", "S-Tab"):
            self._step_file(1 if name in ("n", "Tab") else -1)
        elif name == "?":
            self._status = KEYS, ""
        elif name == "x" and self._landing:
            self._space.link.call(partial(self._client.cancel_landing, self._landing, self._name), lambda _: None)
        elif not self._busy and (page := self._page) and (pane := self._pane):
            self._act(name, page, pane)
        self._at = max(0, min(self._at, len(self._lines) - 1))
        return name not in (*CANCEL, "q")

    def insert(self, text: str) -> None:
        if isinstance(self._asking, Field):
            self._asking.insert(text)

    # What the keys do

    def _act(self, key: str, page: Page, pane: shapes.Pane) -> None:
        client, name = self._client, self._name
        match key:
            case "Left" | "Right":
                order = [*page.turns, None]
                turn = order[(order.index(page.turn) + (1 if key == "Right" else -1)) % len(order)]
                self._at = 0
                self._load(turn and turn["id"])
            case "c" | "Enter" if self._lines:
                self._comment(self._lines[self._at], page)
            case "s" if self._comments:
                self._do("Sending…", partial(client.comment, name, list(self._comments.values())), self._sent)
            case "s":
                self._status = "There are no comments. Go to a line, and press c.", "muted"
            case "t":
                self._do("Checking…", partial(client.check, name), lambda _: self._load(None))
            case "f":
                self._do(
                    "Sending…", partial(client.fix, name, fixable(pane)), lambda _: self._close(f"Sent to {name}.")
                )
            case "u":
                chosen = page.turn and page.turn["id"]
                self._do("Looking…", partial(client.undo, name, chosen, dry_run=True), self._confirm_undo)
            case "r":
                self._do("Redoing…", partial(client.redo, name), lambda _: self._load(None, "It is back."))
            case "L" | "S" if page.diff["revision"]:
                land = partial(client.land, name, revision=page.diff["revision"], squash=key == "S")
                self._space.hold()
                self._do("Looking…", partial(land, dry_run=True), partial(self._confirm_landing, land), self._refused)
            case "L" | "S":
                self._load(None, "This is all its work. Press that key again to land it.", "muted")
            case "D":
                discard = partial(self._do, "Discarding…", partial(client.discard, name), self._discarded)
                self._asking = Confirm(f"Remove {name}, its worktree and its branch?", discard)

    def _step_file(self, step: int) -> None:
        ahead = range(self._at + step, len(self._lines) if step > 0 else -1, step)
        if (found := next((at for at in ahead if self._lines[at].kind == "file"), None)) is not None:
            self._at = self._top = found

    def _comment(self, item: Line, page: Page) -> None:
        if item.kind == "listed":
            heads = (at for at, each in enumerate(self._lines) if (each.kind, each.file) == ("file", item.file))
            self._at = self._top = next(heads, self._at)
        elif spot := _spot(item, page):

            def keep(text: str) -> None:
                path, number, removed, code = spot
                comment: shapes.Comment = {"path": path, "line": number, "removed": removed, "code": code, "text": text}
                self._space.hold()  # what is typed meanwhile is meant for the diff
                self._do("Saving…", partial(self._client.draft_comments, self._name, [comment]), self._show_comments)

            self._asking = Field("Comment", self._comments[spot]["text"] if spot in self._comments else "", keep, 4000)
        else:
            self._status = "A comment goes on a line of code.", "muted"

    def _show_comments(self, comments: list[shapes.Comment]) -> None:
        self._comments = {
            (c["path"], c["line"], c.get("removed", False), c.get("code", "").expandtabs(4)): c for c in comments
        }

    def _confirm_landing(self, land: Callable[..., shapes.Landing], plan: shapes.Landing) -> None:
        def queue(message: str | None = plan["message"]) -> None:
            self._do("Landing…", partial(land, message=message, wait=False), self._follow_landing, self._refused)

        what, message = f"Land {plural(len(plan['files']), 'file')} on {plan['base']}?", plan["message"]
        said = (what, plan["note"], message and f"e edits the message: {excerpt(message, 200)}")
        self._asking = Confirm(" ".join(filter(None, said)), queue)
        self._edit = Field("Message", message, queue, 4000) if message else None

    def _refused(self, why: str) -> None:
        """The work may have changed since it was shown, so it is shown anew."""
        self._load(None, why, "failed")

    def _follow_landing(self, queued: shapes.Landing) -> None:
        self._landing = queued["id"]
        self._do("Landing… x cancels it.", partial(self._client.landing, queued["id"] or 0, self._name), self._landed)

    def _confirm_undo(self, plan: shapes.Undone) -> None:
        undo = partial(self._client.undo, self._name, min(plan["turns"]), revision=plan["revision"])
        turns, files = ", ".join(map(str, sorted(plan["turns"]))), ", ".join(file["path"] for file in plan["files"])
        accept = partial(self._do, "Undoing…", undo, lambda _: self._load(None, "Undone; r brings it back."))
        left_out = f" It leaves out {excerpt(', '.join(plan['left_out']), 100)}." if plan["left_out"] else ""
        count = f"{len(plan['files'])} files: " if plan["files"][1:] else ""
        self._asking = Confirm(
            f"Undo turn {turns}? It changes {count}{excerpt(files, 250) or 'nothing'}.{left_out}", accept
        )

    def _sent(self, _: object) -> None:
        self._close(f"Sent {plural(len(self._comments), 'comment')} to {self._name}.")
        self._comments.clear()

    def _landed(self, done: shapes.Landing) -> None:
        if done["landed"]:
            self._load(None, f"Landed on {done['base']}, which was at {done['before'][:10]}. {done['note'] or ''}")
        else:
            self._at, advice = 0, " f hands it to the agent." if done["phase"] == "failed" else ""
            self._load(None, f"{done['why']} Nothing was changed.{advice}", "failed")

    def _discarded(self, gone: shapes.Discarded) -> None:
        kept = f" · Kept in {gone['trash']}: {', '.join(gone['trashed'])}" if gone["trash"] else ""
        self._page, self._status = None, (f"Discarded. To get its work back: {gone['restore']}{kept}", "done")

    def _close(self, said: str) -> None:
        self._space.say(said)
        if self._space.dialog is self:
            self._space.dialog = None

    def _load(self, turn: int | None, said: str = "", role: str = "done") -> None:
        def fetch() -> Page:
            turns = [
                each for each in self._client.each_turn(self._name) if each["changes"] and each["changes"]["files"]
            ]
            diff = self._client.diff(self._name, turn)
            chosen = next((each for each in turns if each["id"] == turn), None)
            landing = next((each for each in self._client.landings(self._name) if each["ended_at"] is None), None)
            return Page(turns, chosen, diff, list(lines_of(diff)), landing)

        def show(page: Page) -> None:
            self._page, self._laid_out = page, None
            self._show_comments(page.diff["comments"])
            self._lay_out(self._space.size[0] - 2)
            self._tell(said, role)
            if page.landing and not said:
                self._follow_landing(page.landing)

        self._do("Looking…", fetch, show)

    def _do(
        self, doing: str, work: Callable[[], T], then: Callable[[T], object], refused: Refused | None = None
    ) -> None:
        """One thing at a time. A refusal stays on show until the next key."""

        def attempt() -> Callable[[], object]:
            try:
                return partial(then, work())
            except RoostError as error:
                return partial(refused, str(error)) if refused else partial(self._tell, str(error), "failed")

        def finish(rest: Callable[[], object]) -> None:
            self._status, self._busy, self._landing, self._space.stale = ("", ""), False, None, True
            self._space.release()
            rest()

        self._status, self._busy = (doing, "muted"), True
        self._space.link.call(attempt, finish)

    def _tell(self, said: str, role: str) -> None:
        self._status = said, role
        if said and self._space.dialog is not self:  # it was closed while this was under way
            self._space.say(said, role)

    # Drawing

    def box(self, cols: int, rows: int, theme: Theme) -> Box:
        page, pane, foot = self._page, self._pane, self._foot(cols, theme)
        self._rows = rows = max(1, rows - len(foot))
        if page is None or pane is None:
            return Box(f"Review {self._name}", foot, "q close")
        side = self._lay_out(cols)
        body = self._window(page, cols - side, rows, theme)
        body += [line(cols - side, [])] * (rows - len(body))
        if side:
            body = [left + right for left, right in zip(self._files(page, side, rows, theme), body, strict=True)]
        count = f"s send {len(self._comments)}" if self._comments else "s send"
        return Box(review_page.title(page, pane), [*body, *foot], FOOTER.replace("s send", count))

    def _lay_out(self, cols: int) -> int:
        """Returns the columns that the list of files takes beside the diff."""
        if (page := self._page) is None or (pane := self._pane) is None:
            return 0
        files = page.diff["files"]
        side = min(cols // 4, 44) if cols >= LISTS_BESIDE and files else 0
        if self._laid_out != (facts := (side, pane["check"], pane["conflicts"], pane["warnings"])):
            listed = [Line("listed", "", index) for index in range(0 if side or not files[1:] else len(files))]
            above, below = [*review_page.notes(page, pane), *listed], len(self._lines) - self._at
            self._lines = [*above, *page.lines[not above :]]
            if self._laid_out and below <= len(page.lines) and self._at:  # the cursor stays on its line
                self._at = len(self._lines) - below
            self._laid_out, self._at = facts, max(0, min(self._at, len(self._lines) - 1))
        return side

    def _window(self, page: Page, cols: int, rows: int, theme: Theme) -> list[str]:
        def drawn(at: int) -> list[str]:
            found = review_rows.drawn(item := self._lines[at], page.diff["files"], cols, at == self._at, theme)
            comment = self._comments.get(spot) if (spot := _spot(item, page)) else None
            return found + (review_rows.comment_rows(comment["text"], cols, theme) if comment else [])

        self._top = max(min(self._top, self._at), self._at - rows + 1)
        parts = [drawn(at) for at in range(self._top, min(self._top + rows, len(self._lines)))]
        while self._top < self._at and sum(map(len, parts[: self._at - self._top + 1])) > rows:
            self._top, parts = self._top + 1, parts[1:]
        return [row for part in parts for row in part][:rows]

    def _files(self, page: Page, cols: int, rows: int, theme: Theme) -> list[str]:
        files, current = page.diff["files"], self._lines[self._at].file
        top, rule = max(0, min(current - rows // 2, len(files) - rows)), line(1, [("│", theme.border)])
        shown = [
            review_rows.file_row(
                file, cols - 1, ("", ""), theme, BOLD * (at == current), theme.highlight * (at == current)
            )
            for at, file in enumerate(files[top : top + rows], top)
        ]
        return [row + rule for row in shown + [line(cols - 1, [])] * (rows - len(shown))]

    def _foot(self, cols: int, theme: Theme) -> list[str]:
        if isinstance(asking := self._asking, Field):
            return [asking.row(cols, [(f" {asking.label} ", theme.accent + REVERSE + BOLD), (" ", "")], focused=True)]
        if asking:
            first, *rest = wrap(asking.label, cols - 9, 6)
            head = line(cols, [(" y/n ", theme.asking + REVERSE + BOLD), (f" {first}", BOLD)])
            return [head, *(line(cols, [(f"      {each}", BOLD)]) for each in rest)]
        text, role = self._status
        return [line(cols, [(f" {each}", getattr(theme, role, ""))]) for each in wrap(text, cols - 2, 6) if text]


def _spot(item: Line, page: Page) -> Spot | None:
    return (page.diff["files"][item.file]["path"], item.number, item.kind == "-", item.text) if item.passage else None
