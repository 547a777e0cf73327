"""A checkpoint at each turn's start and end. An author says where those are, and waits until each is taken."""

import asyncio
import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

from roost.checkouts import checks, diffs, doubts, queries, snapshots
from roost.checkouts.changeset import Changeset, Span
from roost.checkouts.checkout import Author, explained
from roost.checkouts.doubts import Beginning
from roost.checkouts.git import TooSlow
from roost.checkouts.registry import Checkouts
from roost.checkouts.rows import Checkpoint, Snapshot
from roost.errors import RoostError, Unavailable

REST = 600  # seconds without checkpoints, after one that took too long


async def arrive(checkouts: Checkouts, changeset: Changeset, *, takes_turns: bool) -> None:
    """An author has come. A shell takes no turns, so all that is not committed counts as its work."""
    with _noting_failure(changeset):
        now = await _snapshot(changeset) if takes_turns else None
        if changeset.row.origin is None:
            changeset.db.update(changeset.row, origin=now or await snapshots.of_head(changeset.git()))
        if now and changeset.worktree:
            await checkouts.sum_up(changeset, now)
        elif now:
            changeset.db.update(changeset.row, latest=now)
    if takes_turns or changeset.worktree:
        checks.warn_if_untrusted(changeset)


async def open_turn(changeset: Changeset, since: float = math.inf) -> None:
    """Take what may be a turn's first checkpoint. It is no good if a file has changed `since` the turn began."""
    enough = asyncio.Event()

    async def take() -> None:
        try:
            now = None
            with suppress(snapshots.Overtaken):
                now = await _snapshot(changeset, enough.set)
            with suppress(RoostError):  # it has been removed, or the disk is full
                changeset.db.update(changeset.row, opening=now if now and now["newest"] <= since else None)
        finally:
            enough.set()

    await _opened(changeset)
    changeset.opening = changeset.services.start(take())
    await enough.wait()


async def begin(changeset: Changeset, author: Author, turn: Beginning) -> bool:
    """Returns whether the turn is new here."""
    if queries.of_turn(changeset.db, changeset.id, turn.turn):
        return False
    await checks.cancel(changeset)
    await _opened(changeset)
    opening, doubt = changeset.row.opening, None
    if not doubts.is_fresh(opening, turn):
        opening, doubt = doubts.late_opening(await _snapshot(changeset), changeset.row.latest, turn)
    kept = Checkpoint(
        changeset=changeset.id,
        root=changeset.root,
        author=author.id,
        turn=turn.turn,
        started_at=min(turn.started_at, opening["at"]) if opening and not doubt else turn.started_at,
        opening=opening,
        doubt=doubt,
    )
    with changeset.db.transaction():
        changeset.db.update(changeset.row, opening=None)
        changeset.db.insert(kept)
    return True


async def end(checkouts: Checkouts, parts: Sequence[Changeset], turn: int, over: float, *, check: bool) -> None:
    """What changed after the time `over` is not the turn's.

    With `check`, a turn that changed files is checked in all its repositories, as one may be built on another.
    """
    found = ((part, queries.of_turn(part.db, part.id, turn)) for part in parts)
    running, changed = [(part, kept) for part, kept in found if kept and not kept.ended_at], False
    for part, kept in running:
        with _noting_failure(part):
            if kept.opening and (closing := await _snapshot(part)):
                changed |= await _measure(checkouts, part, kept, kept.opening, closing, over)
    for part, kept in running if changed else ():
        with _noting_failure(part):
            part.note(verdict=None)
            if check:
                checks.after_turn(part, kept)
    for part, kept in running:
        part.db.update(kept, ended_at=time.time())


async def _opened(changeset: Changeset) -> None:
    if changeset.opening:
        await asyncio.wait([changeset.opening])


async def _snapshot(changeset: Changeset, go_on: Callable[[], object] | None = None) -> Snapshot | None:
    with _noting_failure(changeset):
        if time.time() > changeset.rests_until and changeset.services.settings().checkpoints:
            now = await changeset.snapshot(go_on)
            changeset.note(no_checkpoint=None)
            return now
    return None


@contextmanager
def _noting_failure(changeset: Changeset) -> Iterator[None]:
    """A turn goes on without its checkpoint."""
    try:
        yield
    except Unavailable:
        raise
    except (RoostError, OSError) as error:
        if isinstance(error, TooSlow):
            changeset.rests_until = time.time() + REST
        changeset.note(no_checkpoint=f"No checkpoint: {explained(error)}")


async def _measure(
    checkouts: Checkouts, changeset: Changeset, kept: Checkpoint, opening: Snapshot, closing: Snapshot, over: float
) -> bool:
    """Returns whether the turn changed a file."""
    db, span, row = changeset.db, Span.between(opening, closing), changeset.row
    changed = await diffs.files(changeset.git(), span.old, span.new, span.left_out)
    doubt = None
    if changed:
        times = await _committed_at(changeset, opening["head"], closing["head"])
        doubt = _shared(changeset, kept) or doubts.at_end(kept.started_at, times, closing, over)
    db.update(kept, closing=closing, changes=diffs.total(changed), doubt=doubt)
    differs = not row.latest or (row.latest["tree"], row.latest["head"]) != (closing["tree"], closing["head"])
    if changed or changeset.worktree or (differs and row.changes):
        await checkouts.sum_up(changeset, closing)
    else:  # what others did in a shared checkout gives it no changes to show
        db.update(row, latest=closing)
    return bool(changed)


def _shared(changeset: Changeset, kept: Checkpoint) -> str | None:
    """The doubt that others' work casts on a turn. The turns that ran beside it are marked too."""
    db, names = changeset.db, {author.id: author.name for author in changeset.checkout.authors}
    doubt = db.get(Checkpoint, kept.id).doubt
    for other in queries.alongside(db, kept):
        db.update(other, doubt=doubts.SHARED.format(names.get(kept.author, "Another agent")))
        doubt = doubts.SHARED.format(names.get(other.author, "Another agent"))
    return doubt


async def _committed_at(changeset: Changeset, old: str | None, new: str | None) -> list[int]:
    if not old or new in (old, None):
        return []
    times = await changeset.git().maybe("log", "--no-show-signature", "--format=%ct", f"{old}..{new}")
    return [int(at) for at in (times or "").split()]
