"""The review view: one pane's diff, whole or by turn, with comments on its lines, and undo, land and discard."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Literal, TypeVar

from roost.errors import Conflict, RoostError
from roost.terminal.keys import Key, key_name
from roost.text import excerpt, landing_outcome, plural, push_outcome
from roost.ui import review_page
from roost.ui.asking import AsksAtFoot
from roost.ui.dialogs import CANCEL, WHOLE, Box, Confirm, Field, Help, Panel
from roost.ui.diff_view import DiffView
from roost.ui.link import identity
from roost.ui.review_comments import CommentList, draft_of
from roost.ui.review_page import Page
from roost.ui.spans import line, wrap
from roost.ui.theme import Theme
from roost.ui.workspace import Workspace

if TYPE_CHECKING:
    from roost import shapes

T = TypeVar("T")
Refused = Callable[[RoostError], None]
LONGEST_COMMENT = 20_000
FOOTER = "c comment · s send · ←→ turn · u undo · L land · D discard · ? keys"
KEYS = {
    "Reading": [
        ("j k", "Move by a line"),
        ("Space b", "Move by a page"),
        ("g G", "Go to the top or the end"),
        ("n p", "Next or previous file"),
        ("← →", "Step through the turns"),
        ("q Esc", "Close the review"),
    ],
    "Comments": [("c Enter", "Comment on this line"), ("C", "List, edit or delete them"), ("s", "Send them")],
    "The work": [
        ("t", "Run the check"),
        ("f", "Ask the agent to fix it"),
        ("u r", "Undo, or redo"),
        ("L", "Land"),
        ("S", "Land as one commit"),
        ("x", "Cancel the landing"),
        ("P", "Push it, as a pull request"),
        ("F", "The same, and follow that"),
        ("D", "Discard"),
    ],
}
# The events that bear on the diff, and those that bear only on how the work stands.
OF_DIFF = ("work.", "turn.", "comments.", "check.ended", "pane.renamed")
OF_STATUS = ("landing.", "conflicts.")


def fixable(pane: shapes.Pane) -> Literal["check", "conflicts"]:
    return "check" if pane["check"] and not pane["check"]["passed"] else "conflicts"


class Review(AsksAtFoot):
    cols = WHOLE

    def __init__(self, space: Workspace, pane: shapes.Pane) -> None:
        self._space, self._client, self._id, self._last_name = space, space.link.client, pane["id"], pane["name"]
        self._page: Page | None = None
        self._work: shapes.WorkStatus = review_page.NO_STATUS
        self._view = DiffView()
        self._read: str | None = None  # the revision that the user asked for; a later one may have come by itself
        self._edit: Field | None = None  # what `e` opens in place of the question on show
        self._over: Panel | None = None  # the keys or the comments, in place of the diff
        self._status, self._busy = ("", ""), False
        self._actions = 0  # so far; what was fetched before the last one is out of date
        self._due: set[str] = set()  # the kinds of the events that it has yet to catch up with
        self._catching_up = False
        self._load(None)

    @property
    def _pane(self) -> shapes.Pane | None:
        return self._space.panes.get(self._id)

    @property
    def _name(self) -> str:
        self._last_name = pane["name"] if (pane := self._pane) else self._last_name
        return self._last_name

    def press(self, key: Key) -> bool:
        name = key_name(key)
        edit, self._edit = self._edit, None
        if not self._busy:
            self._status = "", ""
        if edit and name == "e":
            self._asking = edit
        elif self._asking:
            self._answer(key)
        elif over := self._over:
            self._over = over if over.press(key) else None
        elif name in (*CANCEL, "q"):
            return False
        elif name == "?":
            self._over = Help("Keys of the review", KEYS)
        elif not self._view.move(name) and not self._busy and (page := self._page) and (pane := self._pane):
            self._act(name, page, pane)
        self._catch_up()
        return True

    def hear(self, events: Sequence[shapes.Event] | None) -> None:
        kinds = OF_DIFF if events is None else [each["kind"] for each in events if each["pane"] == self._name]
        self._due.update(kind for kind in kinds if kind.startswith((*OF_DIFF, *OF_STATUS)))
        self._catch_up()

    # What the keys do

    def _act(self, key: str, page: Page, pane: shapes.Pane) -> None:
        client, name, waiting = self._client.acting(shown=identity(pane)), self._name, self._view.comments
        match key:
            case "Left" | "Right":
                order = [*page.turns, None]
                turn = order[(order.index(page.turn) + (1 if key == "Right" else -1)) % len(order)]
                self._load(turn and turn["id"])
            case "c" | "Enter":
                self._comment()
            case "s" | "C" if not waiting:
                self._status = "There are no comments. Go to a line, and press c.", "muted"
            case "s":
                sent = f"Sent {plural(len(waiting), 'comment')} to {name}."
                self._do("Sending…", partial(client.comment, name, waiting), lambda _: self._close(sent))
            case "C":
                self._over = CommentList(lambda: self._view.comments, self._write, self._ask_for_text, self._visit)
            case "t":
                self._do("Checking…", partial(client.check, name), lambda _: self._load(None))
            case "f":
                fix = partial(client.fix, name, fixable(pane))
                self._do("Sending…", fix, lambda _: self._close(f"Sent to {name}."))
            case "u":
                chosen = page.turn and page.turn["id"]
                self._do("Looking…", partial(client.undo, name, chosen, dry_run=True), self._confirm_undo)
            case "r":
                redo = partial(client.redo, name, self._work["redo"])
                self._do("Redoing…", redo, lambda _: self._load(None, "It is back."))
            case "L" | "S" if page.diff["revision"]:
                land = partial(client.land, name, revision=self._read, squash=key == "S")
                self._space.hold()
                self._do("Looking…", partial(land, dry_run=True), partial(self._confirm_landing, land), self._refused)
            case "L" | "S":
                self._load(None, "This is all its work. Press that key again to land it.", "muted")
            case "P" | "F" if page.diff["revision"]:
                self._confirm_push(page, pane, follow=key == "F")
            case "P" | "F":
                self._load(None, "This is all its work. Press that key again to push it.", "muted")
            case "x" if (landing := self._work["landing"]) and landing["ended_at"] is None:
                self._do("Cancelling…", partial(client.cancel_landing, landing["id"] or 0, name), lambda _: None)
            case "D":
                discard = partial(self._do, "Discarding…", partial(client.discard, name), self._discarded)
                self._asking = Confirm(f"Remove {name}, its worktree and its branch?", discard)

    def _comment(self) -> None:
        if self._view.open_listed_file():
            return
        if there := self._view.comments_here():
            self._ask_for_text(draft_of(there[-1], there[-1]["text"]))
        elif blank := self._view.blank_comment():
            self._ask_for_text({**blank, "id": os.urandom(8).hex()})
        else:
            self._status = "A comment goes on a line of code.", "muted"

    def _ask_for_text(self, draft: shapes.Draft) -> None:
        self._asking = Field(
            "Comment", draft["text"], lambda text: self._write({**draft, "text": text}), LONGEST_COMMENT
        )

    def _write(self, draft: shapes.Draft) -> None:
        def refused(error: RoostError) -> None:
            """The words are not lost. If the comment was edited elsewhere, they become one of their own."""
            self._tell(str(error), "failed")
            if draft["text"]:
                self._ask_for_text({**draft, "id": os.urandom(8).hex()} if isinstance(error, Conflict) else draft)

        if (page := self._page) and self._pane:
            turn, revision = page.turn and page.turn["id"], page.diff["revision"]
            write = partial(self._client.draft_comments, self._name, [draft], turn=turn, revision=revision)
            self._space.hold()  # what is typed meanwhile is meant for the diff
            self._do("Saving…", write, partial(setattr, self._view, "comments"), refused)

    def _visit(self, comment: shapes.WaitingComment) -> None:
        if not self._view.go_to(comment):
            self._status = "Its line is not in this diff.", "muted"

    def _confirm_landing(self, land: Callable[..., shapes.Landing], plan: shapes.Landing) -> None:
        def queue(message: str | None = plan["message"]) -> None:
            self._do("Landing…", partial(land, message=message, wait=False), self._follow_landing, self._refused)

        what, message = f"Land {plural(len(plan['files']), 'file')} on {plan['base']}?", plan["message"]
        said = (what, plan["note"], message and f"e edits the message: {excerpt(message, 200)}")
        self._asking = Confirm(" ".join(filter(None, said)), queue)
        self._edit = Field("Message", message, queue, 4000) if message else None

    def _confirm_push(self, page: Page, pane: shapes.Pane, *, follow: bool) -> None:
        def push(title: str = "") -> None:
            work = partial(self._client.pr, self._name, revision=self._read, title=title or None, follow=follow)
            self._do("Checking and pushing…", work, pushed, self._refused)

        def pushed(done: shapes.Pushed) -> None:
            self._tell(" ".join([*map(push_outcome, done["pulls"]), done["note"] or ""]), "done")

        what = (
            f"update #{pull['number']}" if (pull := pane["pr"]) and pull["state"] == "open" else "open a pull request"
        )
        then = " Its agent then gets failed checks and comments, and roost pushes what it mends." if follow else ""
        self._asking = Confirm(
            f"Push {plural(len(page.diff['files']), 'file')} and {what}?{then} e sets a title.", push
        )
        self._edit = Field("Title", "", push, 250)

    def _refused(self, error: RoostError) -> None:
        """The work may have changed since it was shown, so it is shown anew."""
        self._load(None, str(error), "failed")

    def _follow_landing(self, queued: shapes.Landing) -> None:
        def ended(done: shapes.Landing) -> None:
            if (last := self._work["landing"]) and last["id"] == done["id"]:  # a task's pane goes before any news
                self._work, self._space.stale = {**self._work, "landing": done}, True
            if not isinstance(self._space.dialog, Review):
                self._space.say(landing_outcome(done), "done" if done["landed"] else "failed")

        self._work = {**self._work, "landing": queued, "overtaken": False}
        self._space.link.call(partial(self._client.landing, queued["id"] or 0, self._name), ended)

    def _confirm_undo(self, plan: shapes.Undone) -> None:
        undo = partial(self._client.undo, self._name, min(plan["turns"]), revision=plan["revision"])
        turns, files = ", ".join(map(str, sorted(plan["turns"]))), ", ".join(file["path"] for file in plan["files"])
        accept = partial(self._do, "Undoing…", undo, lambda _: self._load(None, "Undone; r brings it back."))
        left_out = f" It leaves out {excerpt(', '.join(plan['left_out']), 100)}." if plan["left_out"] else ""
        count = f"{len(plan['files'])} files: " if plan["files"][1:] else ""
        self._asking = Confirm(
            f"Undo turn {turns}? It changes {count}{excerpt(files, 250) or 'nothing'}.{left_out}", accept
        )

    def _discarded(self, gone: shapes.Discarded) -> None:
        kept = f" · Kept in {gone['trash']}: {', '.join(gone['trashed'])}" if gone["trash"] else ""
        self._page, self._status = None, (f"Discarded. To get its work back: {gone['restore']}{kept}", "done")

    def _close(self, said: str) -> None:
        self._space.say(said)
        if self._space.dialog is self:
            self._space.dialog = None

    # Calling the daemon

    def _load(self, turn: int | None, said: str = "", role: str = "done") -> None:
        def show(found: tuple[Page, shapes.WorkStatus]) -> None:
            self._show(*found)
            self._read = found[0].diff["revision"]
            self._tell(said, role)

        client, name = self._client, self._name
        self._space.hold()  # what is typed meanwhile is meant for the diff
        self._do("Looking…", lambda: (review_page.fetch(client, name, turn), client.work_status(name)), show)

    def _catch_up(self) -> None:
        """In the background, and not while the user is being asked about what is on show."""
        page, name, actions = self._page, self._name, self._actions
        if not (self._due and page and self._pane) or self._catching_up or self._busy or self._asking:
            return
        due, self._due, self._catching_up = self._due, set(), True

        def fetch() -> tuple[Page, shapes.WorkStatus] | None:
            with suppress(RoostError):  # it has been renamed or removed, or the link will say that it is back
                stale = any(kind.startswith(OF_DIFF) for kind in due)
                fresh = review_page.fetch(self._client, name, page.turn and page.turn["id"]) if stale else page
                return fresh, self._client.work_status(name)
            return None

        def show(found: tuple[Page, shapes.WorkStatus] | None) -> None:
            self._catching_up = False
            if actions != self._actions or self._asking:
                self._due |= due
            elif found:
                self._show(*found)
                if not (page.diff["files"] and found[0].diff["files"]):
                    self._read = found[0].diff["revision"]
            self._catch_up()

        self._space.link.call(fetch, show)

    def _show(self, page: Page, work: shapes.WorkStatus) -> None:
        if page is not self._page:
            self._view.show(page)
        self._page, self._work, self._space.stale = page, work, True
        self._lay_out(self._space.size[0] - 2)

    def _do(
        self, doing: str, work: Callable[[], T], then: Callable[[T], object], refused: Refused | None = None
    ) -> None:
        """One thing at a time. A refusal stays on show until the next key."""

        def attempt() -> Callable[[], object]:
            try:
                return partial(then, work())
            except RoostError as error:
                return partial(refused, error) if refused else partial(self._tell, str(error), "failed")

        def finish(rest: Callable[[], object]) -> None:
            self._status, self._busy, self._space.stale = ("", ""), False, True
            self._space.release()
            rest()
            self._catch_up()

        self._status, self._busy, self._actions = (doing, "muted"), True, self._actions + 1
        self._space.link.call(attempt, finish)

    def _tell(self, said: str, role: str) -> None:
        self._status = said, role
        if said and self._space.dialog is not self:  # it was closed while this was under way
            self._space.say(said, role)

    # Drawing

    def box(self, cols: int, rows: int, theme: Theme) -> Box:
        page, pane, foot = self._page, self._pane, self._foot(cols, theme)
        rows = max(1, rows - len(foot))
        if self._over:
            box = self._over.box(cols, rows, theme)
            return box._replace(body=[*box.body, *[""] * (rows - len(box.body)), *foot])
        if page is None or pane is None:
            gone = [] if pane else [line(cols, [(f" {self._name} has been removed.", theme.muted)])]
            return Box(f"Review {self._name}", foot or gone, "q close")
        self._lay_out(cols)
        count = len(self._view.comments)
        footer = FOOTER.replace("s send", f"s send {count} · C list") if count else FOOTER
        return Box(review_page.title(page, pane), [*self._view.rows(cols, rows, theme), *foot], footer)

    def _lay_out(self, cols: int) -> None:
        if (page := self._page) and (pane := self._pane):
            self._view.lay_out(list(review_page.notes(page, pane, self._work)), cols)

    def _foot(self, cols: int, theme: Theme) -> list[str]:
        asking, (text, role) = self._asking, self._status
        if isinstance(asking, Confirm):
            return self._question(cols, theme)
        if not (text or asking or self._work["overtaken"]):
            text, role = review_page.landing(self._work)
        said = [line(cols, [(f" {each}", getattr(theme, role, ""))]) for each in wrap(text, cols - 2, 6) if text]
        return said + self._question(cols, theme)
