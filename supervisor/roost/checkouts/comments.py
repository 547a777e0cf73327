"""A reviewer's comments on a changeset, from when they are written until they are sent."""

from collections.abc import Sequence

from roost import shapes
from roost.checkouts.changeset import Changeset
from roost.checkouts.rows import CommentRow
from roost.errors import TooLarge

MOST, LONGEST = 1000, 20_000  # comments, and characters of each


def waiting(changeset: Changeset) -> list[shapes.Comment]:
    return [row.comment for row in _rows(changeset)]


def write(changeset: Changeset, written: Sequence[shapes.Comment]) -> list[shapes.Comment]:
    """Each takes the place of the comment on its line, and one with no text only drops that."""
    db, known = changeset.db, {_place(row.comment): row for row in _rows(changeset)}
    with db.transaction():
        for comment in written:
            if len(comment["text"]) > LONGEST:
                raise TooLarge(f"A comment may have at most {LONGEST:,} characters.")
            if old := known.pop(_place(comment), None):
                db.delete(old)
            if comment["text"].strip():
                known[_place(comment)] = db.insert(CommentRow(changeset=changeset.id, comment=comment))
        if len(known) > MOST:
            raise TooLarge(f"At most {MOST:,} comments may wait.", "Send them.")
        changeset.tell("comments.changed", waiting=len(known))
    return waiting(changeset)


def sent(changeset: Changeset, comments: Sequence[shapes.Comment]) -> None:
    """One that has been edited since it was shown goes on waiting."""
    gone = {(_place(each), each["text"]) for each in comments}
    if dropped := [each for each in waiting(changeset) if (_place(each), each["text"]) in gone]:
        write(changeset, [{**each, "text": ""} for each in dropped])


def add(changeset: Changeset, reviewer: str, written: Sequence[shapes.Comment]) -> None:
    """A reviewing agent's. Each is signed, and joins what is already on its line."""
    for comment in written:
        earlier = next((each["text"] for each in waiting(changeset) if _place(each) == _place(comment)), "")
        if (signed := _signed(reviewer, comment)) not in earlier:
            write(changeset, [{**comment, "text": f"{earlier}\n{signed}".strip()}])


def withdraw(changeset: Changeset, reviewer: str, written: Sequence[shapes.Comment]) -> None:
    """The agent has been told them. What the user wrote on the same lines goes on waiting."""
    signed = {(_place(each), _signed(reviewer, each)) for each in written}
    for comment in waiting(changeset) if written else ():
        rest = [line for line in comment["text"].split("\n") if (_place(comment), line) not in signed]
        if (text := "\n".join(rest)) != comment["text"]:
            write(changeset, [{**comment, "text": text}])


def _signed(reviewer: str, comment: shapes.Comment) -> str:
    return f"{reviewer}: {comment['text']}"


def _rows(changeset: Changeset) -> list[CommentRow]:
    return changeset.db.select(CommentRow, "changeset = ? ORDER BY id", changeset.id)


def _place(comment: shapes.Comment) -> tuple[str, int, bool, str]:
    return comment["path"], comment["line"], comment.get("removed", False), comment.get("code", "").expandtabs(4)
