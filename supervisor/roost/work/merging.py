"""Merges that touch no checkout."""

from typing import NamedTuple

from roost.errors import RoostError
from roost.records.worktrees import Worktree
from roost.work.git import Git, fields
from roost.work.snapshots import as_commit

UNKNOWN_OPTION = 129


class Merged(NamedTuple):
    tree: str
    conflicts: list[str]  # files


async def merge(git: Git, ours: str, theirs: str) -> Merged:
    """Of two commits."""
    command = ("merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ours, theirs)
    status, printed = await git.run("merge", *command, fine=(0, 1, UNKNOWN_OPTION))
    if status == UNKNOWN_OPTION:
        raise RoostError("This needs git 2.38 or later.", "Upgrade git.")
    if not printed:
        raise RoostError("Could not merge, as git no longer has one of the commits.")
    tree, *conflicts = fields(printed)
    return Merged(tree, conflicts or ["(a renamed folder)"] * status)


async def replay(git: Git, onto: str, old: str, new: str) -> Merged:
    """The tree `onto`, with the change that leads from the tree `old` to the tree `new`."""
    if onto == old:
        return Merged(new, [])
    base = await as_commit(git, old)
    # A file that someone has since put in a renamed folder stays where it is.
    plain = git.configured("merge.directoryRenames=false")
    return await merge(plain, await as_commit(git, onto, base), await as_commit(git, new, base))


async def fork_point(git: Git, tree: Worktree, head: str | None) -> str:
    """The commit after which a worktree's own work begins. It moves on when the base is merged in, or landed on."""
    onto = tree.onto and await git.commit(f"refs/heads/{tree.onto}")
    return (head and await git.maybe("merge-base", head, tree.base, onto or tree.base)) or tree.base


async def absorbed(git: Git, base: str, tip: str) -> bool:
    """Whether `base` has all that `tip` changed, as after a squash or a rebase, though not its commits."""
    if (fork := await git.maybe("merge-base", base, tip)) is None:
        return False
    if await merge(git, base, tip) == (await git.tree(base), []):
        return True
    # The base may have gone on to change the same lines. Then one of its commits has the very same patch.
    squashed = await as_commit(git, await git.tree(tip), fork)
    return (await git.do("compare the branches", "cherry", base, squashed)).startswith("-")
