"""Removing a worktree together with its pane: `rm --discard`, and `land --rm`."""

from roost import shapes
from roost.checkouts import diffs, queries
from roost.checkouts.rows import Landing
from roost.checkouts.worktrees import pruning, removing
from roost.errors import Conflict
from roost.panes.fleet import Fleet
from roost.review.subjects import Subject


async def discard(fleet: Fleet, subject: Subject) -> shapes.Discarded:
    """The pane goes first, while the report can still take note of what its turns changed."""
    tree, pane = subject.worktree, subject.pane
    name = pane.row.name if pane else tree.branch
    if others := [each for each in fleet.users(tree.path) if not (pane and each == name)]:
        raise Conflict(f"{others[0]} uses the same worktree.", "Remove that pane first.")
    subject.changeset.checkout.check_not_landing()
    await removing.check_all_removable(fleet.context.checkouts, tree)
    if pane:
        await fleet.remove(pane)
    commit, restore, trashed = await removing.discard(fleet.context.checkouts, tree, fleet.users)
    return shapes.Discarded(
        pane=name, branch=tree.branch, commit=commit, restore=restore, trash=trashed.folder, trashed=trashed.names
    )


async def after_landing(fleet: Fleet, landing: Landing) -> str | None:
    """Both stay if there is work that did not land. Returns what the user should know."""
    checkouts, pane = fleet.context.checkouts, fleet.panes.get(landing.author or 0)
    if (tree := queries.worktree_at(fleet.db, landing.path)) is None:
        return None
    if pane and pane.work in checkouts.at(tree.path).authors:
        if why := await pruning.why_kept(checkouts, tree, lambda _: []):
            return f"{pane.row.name} and its worktree stay. {why}"
        if queued := pane.view()["queued"]:
            return f"{pane.row.name} and its worktree stay, as it has {queued} queued."
        await removing.check_all_removable(checkouts, tree)
        await fleet.remove(pane)
    pruned = await pruning.prune_one(checkouts, tree, fleet.users)
    if pruned["kept"]:
        return f"The worktree stays. {pruned['kept']}"
    return f"Kept in {pruned['trash']}: {diffs.listed(pruned['trashed'])}" if pruned["trash"] else None
