"""A revision is the id of all of a changeset's work at one moment. It is what is shown, checked and landed."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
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


class Whole(NamedTuple):
    """The work in all of a changeset's repositories. Its id is the one that a user sees."""

    id: str  # with several: a commit that has the first one's files, and in its message the revision of each
    parts: dict[Changeset, Revision]


async def of_all(changeset: Changeset) -> Whole:
    parts = {part: await present(part) for part in changeset.parts}
    (first, own), *further = parts.items()
    if not further:
        return Whole(own.id, parts)
    message = json.dumps({part.prefix: revision.id for part, revision in parts.items()})
    return Whole(await snapshots.as_commit(first.git(), own.now["tree"], message=message), parts)


async def of_part(part: Changeset, whole: str) -> str | None:
    """A commit that has one part's files as they were in a revision of all; None if that is no longer known."""
    git = part.parts[0].git()
    if not part.prefix:
        return await git.commit(whole)
    commit = await git.maybe("cat-file", "commit", whole) or ""
    with suppress(ValueError, TypeError, KeyError):  # it is some other commit
        return await part.git().commit(json.loads(commit.partition("\n\n")[2])[part.prefix])
    return None


async def present(changeset: Changeset) -> Revision:
    """Of one repository."""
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


async def check_unchanged(changeset: Changeset, seen: str | None, whole: Whole, fix: str) -> None:
    if seen is None or whole.id.startswith(seen):
        return
    if await of_part(changeset.parts[0], seen) is None:
        raise Conflict(f"The work is at revision {whole.id[:10]}, and not at {seen[:10]}.", fix)
    new = []
    for part, revision in whole.parts.items():
        files = await diffs.files(part.git(), await of_part(part, seen) or revision.span.old, revision.id)
        new += [part.prefix + path for path in (*diffs.paths(files), *revision.span.left_out)]
    what = f"these have changed: {diffs.listed(new)}" if new else "what it is compared with has changed"
    raise Conflict(f"Since revision {seen[:10]} was shown, {what}.", fix)


def checkpoints_of(changeset: Changeset, turn: int) -> tuple[dict[Changeset, Checkpoint], str | None]:
    """A turn's, in each repository that has them; and if one has lost them, words for that."""
    found = {part: kept for part in changeset.parts if (kept := queries.of_turn(changeset.db, part.id, turn))}
    if not found:
        raise NotFound(f"No turn {turn} has a checkpoint in {changeset.root}.", "`roost turns` lists a pane's turns.")
    usable = {part: kept for part, kept in found.items() if kept.opening and (kept.closing or not kept.ended_at)}
    if not usable:
        raise Conflict(f"Turn {turn} has no checkpoints. They have expired, or were never taken.")
    lost = [part.root for part in found if part not in usable]
    return usable, f"It has no checkpoints in {diffs.listed(lost)}, so its changes there are unknown." if lost else None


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
    whole: Whole | None = None
    if turn is None:
        whole, doubt = await of_all(changeset), _shared(changeset)
        spans = {part: revision.span for part, revision in whole.parts.items()}
    else:
        spans, doubt = await _of_turn(changeset, turn)
    files = {part: await diffs.files(part.git(), span.old, span.new, span.left_out) for part, span in spans.items()}
    changed = {part: span for part, span in spans.items() if files[part]}
    text, uncut = await _patch(changed, binary=binary) if patch else ("", True)
    if whole:
        _note_diff(checkouts, whole, files, shown=patch and shown)
    return shapes.Diff(
        base=next(iter(spans.values())).base,
        revision=whole.id if whole else None,
        files=[file for part in files for file in diffs.under(part.prefix, files[part])],
        patch=text,
        whole=uncut,
        left_out=[part.prefix + path for part, span in spans.items() for path in span.left_out],
        doubt=doubt,
        comments=await comments.waiting(changeset.parts[0], spans),
        repositories=[
            shapes.RepositoryDiff(
                path=tree.repository,
                worktree=tree.path,
                revision=whole.parts[part].id if whole else None,
                files=files[part],
            )
            for part in files
            if (tree := part.worktree) and tree.shared_folder
        ],
    )


async def _patch(spans: Mapping[Changeset, Span], *, binary: bool) -> tuple[str, bool]:
    """Also whether it is whole."""
    text = ""
    for part, span in spans.items():
        more, uncut = await diffs.patch(
            part.git(), span.old, span.new, span.left_out, binary=binary, prefix=part.prefix
        )
        text += more
        if not uncut:
            return text, False
    return text, True


def _note_diff(
    checkouts: Checkouts, whole: Whole, files: Mapping[Changeset, list[shapes.ChangedFile]], *, shown: bool
) -> None:
    for part, revision in whole.parts.items():
        part.note(changes=diffs.total(files[part]))
        seen = revision.id if part.prefix else whole.id
        if shown and seen != part.row.shown:
            part.db.update(part.row, shown=seen)
        if tree := part.worktree:  # its base may have moved, or been fetched
            part.services.start(checkouts.conflicts.foresee(part.git(), [tree], base_only=True))


async def spans_shown(changeset: Changeset, turn: int | None, revision: str | None) -> dict[Changeset, Span]:
    """The trees of one turn's diff, or of a revision's, or else of all the work as it is."""
    if turn is not None:
        return (await _of_turn(changeset, turn))[0]
    whole, seen = await of_all(changeset), expected(revision, None)
    spans = {part: each.span for part, each in whole.parts.items()}
    if seen is None or whole.id.startswith(seen):
        return spans
    for part in spans:
        if (then := await of_part(part, seen)) is None:
            raise Conflict(f"This work has no revision {seen[:10]}.", "Read its diff again.")
        spans[part] = spans[part]._replace(new=then)
    return spans


async def _of_turn(changeset: Changeset, turn: int) -> tuple[dict[Changeset, Span], str | None]:
    """Also why some of it is in doubt. One that is still running is compared with the files as they are."""
    found, lost = checkpoints_of(changeset, turn)
    spans = {
        part: Span.between(kept.opening, kept.closing or await part.snapshot())
        for part, kept in found.items()
        if kept.opening
    }
    return spans, next((kept.doubt for kept in found.values() if kept.doubt), lost)


def _shared(changeset: Changeset) -> str | None:
    others = [(author, each) for author, each in changeset.checkout.authors.items() if each != changeset.id]
    names = ", ".join(author.name for author, each in others if queries.not_undone(changeset.db, each, most=1))
    return f"The folder is shared with {names}, whose work shows here too." if names else None
