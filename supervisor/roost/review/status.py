"""How a changeset's work stands, for the reviews. It is read from the records alone, so it answers during a landing."""

from roost import shapes
from roost.checkouts import queries
from roost.checkouts.changeset import Changeset
from roost.checkouts.landing import queue
from roost.checkouts.rows import Landing
from roost.checkouts.undo import undoing
from roost.records import turns


def of(changeset: Changeset, landings: queue.Landings) -> shapes.WorkStatus:
    landing, undos = _last_landing(changeset, landings), undoing.last_undo(changeset).values()
    return shapes.WorkStatus(
        landing=queue.view(landing) if landing else None,
        overtaken=bool(landing and _is_overtaken(changeset, landing)),
        redo=sorted({turn for row in undos for turn in row.turns}),
        redo_files=[path for row in undos for path in row.files],
        base_conflicts=sorted({branch for part in changeset.parts for branch in _base_conflicts(part)}),
    )


def _base_conflicts(part: Changeset) -> set[str]:
    if (tree := part.worktree) is None:
        return set()
    return {*tree.conflicts} - ({each.branch for each in queries.worktrees(part.db, tree.repository)} - {tree.onto})


def _last_landing(changeset: Changeset, landings: queue.Landings) -> Landing | None:
    """Not that of a removed worktree which had the same folder."""
    last, origin = queries.last_landing(changeset.db, changeset.root), changeset.row.origin
    return landings.get(last.id) if last and not (origin and last.asked_at < origin["at"]) else None


def _is_overtaken(changeset: Changeset, landing: Landing) -> bool:
    if landing.ended_at is None:
        return False
    db, changed = changeset.db, any(part.row.changes and part.row.changes["files"] for part in changeset.parts)
    since = [turns.last_start(db, author.id) for author in changeset.authors]
    since += [each.at for part in changeset.parts for each in queries.undos(db, part.id)]
    return max(since, default=0) > landing.asked_at or (landing.phase == "landed" and changed)
