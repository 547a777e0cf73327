"""All the checkouts and changesets that the daemon has to do with."""

from roost.checkouts import diffs, queries
from roost.checkouts.changeset import Changeset
from roost.checkouts.checkout import Author, Checkout
from roost.checkouts.conflicts import Conflicts
from roost.checkouts.rows import ChangesetRow, Snapshot, Worktree
from roost.checkouts.services import Services
from roost.errors import Invalid
from roost.records import workplaces


class Checkouts:
    def __init__(self, services: Services) -> None:
        self.services, self.db = services, services.db
        self.conflicts = Conflicts(self.db, self._tell_conflicts)
        self._checkouts: dict[str, Checkout] = {}
        self._changesets: dict[int, Changeset] = {}

    def at(self, root: str) -> Checkout:
        if root not in self._checkouts:
            self._checkouts[root] = Checkout(self.services, root)
        return self._checkouts[root]

    def changeset(self, changeset_id: int) -> Changeset:
        if changeset_id not in self._changesets:
            root = self.db.get(ChangesetRow, changeset_id).root
            self._changesets[changeset_id] = Changeset(self.at(root), changeset_id, self.of_worktree)
        return self._changesets[changeset_id]

    def changesets(self, root: str | None = None) -> list[Changeset]:
        return [self.changeset(row.id) for row in queries.changesets(self.db, root)]

    def of_worktree(self, tree: Worktree) -> Changeset:
        rows = queries.changesets(self.db, tree.path) or [self.db.insert(ChangesetRow(root=tree.path))]
        return self.changeset(rows[0].id)

    def worktree_named(self, name: str) -> Worktree | None:
        """By its branch, or by its folder. Of work that spans repositories, it is the first."""
        named = (tree for tree in queries.ready(self.db) if name in (tree.branch, tree.path))
        firsts = (queries.together(self.db, tree)[0] for tree in named)
        found = list({tree.id: tree for tree in firsts}.values())
        if found[1:]:
            folders = " or ".join(tree.path for tree in found)
            raise Invalid(f"Several repositories have a worktree of {name}.", f"Name its folder: {folders}.")
        return found[0] if found else None

    def enter(self, root: str, author: Author) -> list[Changeset]:
        """The changesets that an author's work here belongs to. It must then join their checkouts."""
        if tree := queries.worktree_at(self.db, root):
            changeset = self.of_worktree(tree)
        else:
            own = (row for row in queries.changesets(self.db, root) if row.author == author.id)
            changeset = self.changeset((next(own, None) or self.db.insert(ChangesetRow(root=root))).id)
        for part in changeset.parts:
            self.db.update(part.row, author=author.id)
        return changeset.parts

    def forget_author(self, author: int) -> None:
        """Its work in a worktree stays."""
        with self.db.transaction():
            self.db.run("UPDATE checkpoints SET ended_at = started_at WHERE ended_at IS NULL AND author = ?", author)
            self.db.run("DELETE FROM changesets WHERE author = ? AND root NOT IN (SELECT path FROM worktrees)", author)

    def drop_unused(self) -> None:
        """Free the memory of what is no longer on record."""
        rows = queries.changesets(self.db)
        self._changesets = {row.id: self._changesets[row.id] for row in rows if row.id in self._changesets}
        roots = {row.root for row in rows}
        self._checkouts = {root: each for root, each in self._checkouts.items() if root in roots or not each.is_unused}

    async def sum_up(self, changeset: Changeset, now: Snapshot) -> None:
        """Put on record how the work stands, and look for conflicts in the background."""
        git, (span, _) = changeset.git(), await changeset.whole(now)
        changeset.note(changes=diffs.total(await diffs.files(git, span.old, span.new, span.left_out)))
        self.db.update(changeset.row, latest=now)
        if tree := changeset.worktree:
            self.services.start(self.conflicts.foresee(git, [tree]))

    def _tell_conflicts(self, tree: Worktree) -> None:
        for author in self.at(tree.path).authors:
            self.db.emit("conflicts.changed", author.id, conflicts=workplaces.pane_work(self.db, author.id).conflicts)
