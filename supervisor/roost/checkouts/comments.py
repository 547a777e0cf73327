"""Comments on a changeset, from when they are written until they are sent.

Each is kept with the two trees that its writer saw, and its line is followed from there to whichever are shown.
Of work that spans repositories, the first part has all the comments.
"""

import hashlib
import os
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress

from roost import shapes
from roost.checkouts.changeset import Changeset, Span
from roost.checkouts.git import GitFailed
from roost.checkouts.line_tracking import LinePlace, LineTracker
from roost.checkouts.rows import CommentRow
from roost.errors import Conflict, Invalid, TooLarge

MOST, LONGEST = 1000, 20_000  # comments, and characters of each
LONGEST_ID = 100
Shown = Mapping[Changeset, Span]  # the trees of a diff, for each part of the work


def texts(changeset: Changeset) -> dict[str, str]:
    """Of those that wait, by id."""
    return {row.key: row.comment["text"] for row in _rows(changeset) if row.comment["text"]}


async def waiting(changeset: Changeset, shown: Shown) -> list[shapes.WaitingComment]:
    """Each at its place in that diff."""
    if not (rows := [row for row in _rows(changeset) if row.comment["text"]]):
        return []
    trackers, placed = {part: LineTracker(part.git()) for part in shown}, []
    for row in rows:
        comment = row.comment
        part, path = changeset.holding(comment["path"])
        place = LinePlace(path, comment["line"], gone=True)
        if part in shown:
            with suppress(GitFailed):  # its trees have expired
                place = await _followed(trackers[part], row, place, shown[part])
        placed.append(
            shapes.WaitingComment(
                id=row.key,
                path=part.prefix + place.path,
                line=place.line,
                text=comment["text"],
                code=comment.get("code", ""),
                removed=comment.get("removed", False),
                outdated=place.gone,
            )
        )
    return placed


def write(changeset: Changeset, drafts: Sequence[shapes.Draft], shown: Shown) -> None:
    """A new one is on a line of those trees. One that is emptied keeps its place, so that it can be brought back."""
    db, known = changeset.db, {row.key: row for row in _rows(changeset)}
    with db.transaction():
        for draft in drafts:
            key, text = draft.get("id") or os.urandom(8).hex(), draft["text"] if draft["text"].strip() else ""
            _check(draft, known.get(key))
            if row := known.get(key):
                known[key] = db.update(row, comment={**row.comment, "text": text})
            elif text:
                known[key] = db.insert(_new_row(changeset, key, draft, shown))
        emptied = [row for row in known.values() if not row.comment["text"]]
        if (count := len(known) - len(emptied)) > MOST:
            raise TooLarge(f"At most {MOST:,} comments may wait.", "Send them.")
        for row in emptied[:-MOST]:
            db.delete(row)
        changeset.tell("comments.changed", waiting=count)


def forget(changeset: Changeset, told: Collection[tuple[str, str]]) -> None:
    """The agent has been told these ids and texts. One that has been edited since goes on waiting."""
    with changeset.db.transaction():
        if gone := [row for row in _rows(changeset) if (row.key, row.comment["text"]) in told]:
            for row in gone:
                changeset.db.delete(row)
            changeset.tell("comments.changed", waiting=len(texts(changeset)))


def add(changeset: Changeset, reviewer: str, shown: Shown, written: Sequence[shapes.Comment]) -> None:
    """A reviewing agent's. One that it has made before is not added again."""
    known = texts(changeset)
    if drafts := [draft for each in written if (draft := _signed(reviewer, each))["id"] not in known]:
        write(changeset, drafts, shown)


def withdraw(changeset: Changeset, reviewer: str, written: Sequence[shapes.Comment]) -> None:
    drafts = (_signed(reviewer, each) for each in written)
    forget(changeset, {(draft["id"], draft["text"]) for draft in drafts})


def _new_row(changeset: Changeset, key: str, draft: shapes.Draft, shown: Shown) -> CommentRow:
    comment = shapes.Comment(path=draft["path"], line=draft["line"], text=draft["text"])
    comment |= {"code": draft.get("code", "")[:LONGEST], "removed": draft.get("removed", False)}
    part, _ = changeset.holding(draft["path"])
    trees = [shown[part].old, shown[part].new] if part in shown else None
    return CommentRow(changeset=changeset.id, key=key, comment=comment, root=part.root, trees=trees)


def _signed(reviewer: str, comment: shapes.Comment) -> shapes.Draft:
    text = f"{reviewer}: {comment['text']}"
    key = hashlib.sha256(ascii([comment["path"], comment["line"], text]).encode()).hexdigest()[:16]
    return shapes.Draft(id=key, path=comment["path"], line=comment["line"], text=text, code=comment.get("code", ""))


def _check(draft: shapes.Draft, row: CommentRow | None) -> None:
    if len(draft["text"]) > LONGEST:
        raise TooLarge(f"A comment may have at most {LONGEST:,} characters.")
    if len(key := draft.get("id", "")) > LONGEST_ID or not (key.isascii() and key.isprintable()):
        raise Invalid(f"A comment's id is at most {LONGEST_ID} characters of ASCII.")
    if row and "was" in draft and row.comment["text"] not in ("", draft["was"], draft["text"]):
        raise Conflict("That comment has been edited elsewhere since it was shown.", "Read it again.")


async def _followed(tracker: LineTracker, row: CommentRow, written: LinePlace, shown: Span) -> LinePlace:
    """A removed line has its number in the old tree, and yet the path that its file has in the new."""
    if row.trees is None:
        return written
    old, new = row.trees
    now = await tracker.follow(written.path, written.line, new, shown.new)
    if not row.comment.get("removed"):
        return now
    return (await tracker.follow(written.path, written.line, old, shown.old))._replace(path=now.path)


def _rows(changeset: Changeset) -> list[CommentRow]:
    return changeset.db.select(CommentRow, "changeset = ? ORDER BY id", changeset.id)
