"""A revision is the id of all of a changeset's work at one moment. It is what is shown, checked and landed."""

import re
from typing import NamedTuple

from roost import shapes
from roost.checkouts import comments, diffs, queries, snapshots
from roost.checkouts.bases import Base
from roost.checkouts.changeset import Changeset, Span
from roost.checkouts.registry import Checkouts
from roost.checkouts.rows import Checkpoint, Snapshot
from roost.errors import Conflict, Invalid, NotFound
from roost.text import excerpt

LATEST = "latest"
ID = re.compile(r"[0-9a-f]{7,64}")


class Revision(NamedTuple):
    id: str  # a commit among roost's own objects. It has the files, and its message has what they are compared with
    now: Snapshot
    span: Span
    base: Base | None  # of a worktree


async def present(changeset: Changeset) -> Revision:
    now = await changeset.snapshot()
    span, base = await changeset.whole(now)
    named = await snapshots.as_commit(changeset.git(), now["tree"], message=ascii([span.old, span.left_out]))
    return Revision(named, now, span, base)


def expected(asked: str | None, shown: str | None) -> str | None:
    """The start of the id that the work must have, or None if any will do."""
    if asked == LATEST:
        return None
    if asked is not None and not ID.fullmatch(asked):
        raise Invalid(f"'{excerpt(asked, 80)}' is not a revision.", "Give the id that `roost diff` prints, or latest.")
    return asked or shown


async def check_unchanged(changeset: Changeset, seen: str | None, revision: Revision, fix: str) -> None:
    if seen is None or revision.id.startswith(seen):
        return
    git = changeset.git()
    if (then := await git.commit(seen)) is None:
        raise Conflict(f"The work is at revision {revision.id[:10]}, and not at {seen[:10]}.", fix)
    new = [*diffs.paths(await diffs.files(git, then, revision.id)), *revision.span.left_out]
    what = f"these have changed: {diffs.listed(new)}" if new else "what it is compared with has changed"
    raise Conflict(f"Since revision {seen[:10]} was shown, {what}.", fix)


def checkpoint_of(changeset: Changeset, turn: int) -> Checkpoint:
    if (kept := queries.of_turn(changeset.db, changeset.id, turn)) is None:
        raise NotFound(f"No turn {turn} has a checkpoint in {changeset.root}.", "`roost turns` lists a pane's turns.")
    if kept.opening and (kept.closing or not kept.ended_at):
        return kept
    raise Conflict(f"Turn {turn} has no checkpoints. They have expired, or were never taken.")


async def diff(
    checkouts: Checkouts,
    changeset: Changeset,
    turn: int | None,
    *,
    patch: bool,
    binary: bool = False,
    shown: bool = False,
) -> shapes.Diff:
    """With `shown`, a person reads it, and a landing that names no revision is held to this one."""
    kept = None if turn is None else checkpoint_of(changeset, turn)
    revision = None if kept and kept.closing else await present(changeset)
    if kept and kept.opening and (closing := kept.closing or (revision and revision.now)):
        span, doubt, revision = Span.between(kept.opening, closing), kept.doubt, None
    else:
        assert revision
        span, doubt = revision.span, _shared(changeset)
    git = changeset.git()
    files = await diffs.files(git, span.old, span.new, span.left_out)
    text, whole = "", True
    if patch and files:
        text, whole = await diffs.patch(git, span.old, span.new, span.left_out, binary=binary)
    if revision:
        changeset.note(changes=diffs.total(files))
        if patch and shown and revision.id != changeset.row.shown:
            changeset.db.update(changeset.row, shown=revision.id)
        if tree := changeset.worktree:  # its base may have moved, or been fetched
            changeset.services.start(checkouts.conflicts.foresee(git, [tree], base_only=True))
    return shapes.Diff(
        base=span.base,
        revision=revision.id if revision else None,
        files=files,
        patch=text,
        whole=whole,
        left_out=span.left_out,
        doubt=doubt,
        comments=comments.waiting(changeset),
    )


def _shared(changeset: Changeset) -> str | None:
    others = [(author, each) for author, each in changeset.checkout.authors.items() if each != changeset.id]
    names = ", ".join(author.name for author, each in others if queries.standing(changeset.db, each, most=1))
    return f"The folder is shared with {names}, whose work shows here too." if names else None
