"""Merges that touch no checkout."""

import os
from typing import NamedTuple

from roost.checkouts.git import Git, fields
from roost.checkouts.snapshots import as_commit
from roost.errors import RoostError

UNKNOWN_OPTION = 129


class Merged(NamedTuple):
    tree: str
    conflicts: list[str]  # files


class Squash(NamedTuple):
    """A forge has merged a branch by a squash or a rebase, of which git has no record."""

    head: str  # of the branch
    merged_as: str

    async def as_merge(self, git: Git) -> str:
        """The commit that a true merge would have made. Without it, the branch conflicts with its own past."""
        return await as_commit(git, await git.tree(self.merged_as), self.merged_as, self.head)


async def merge(git: Git, ours: str, theirs: str) -> Merged:
    """Of two commits."""
    command = ("merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ours, theirs)
    done = await git.run("merge", command, fine=(0, 1, UNKNOWN_OPTION))
    if done.status == UNKNOWN_OPTION:
        raise RoostError("This needs git 2.38 or later.", "Upgrade git.")
    if not done.output:
        raise RoostError("Could not merge, as git no longer has one of the commits.")
    tree, *conflicts = fields(os.fsdecode(done.output))
    return Merged(tree, ["(a renamed folder)"] if done.status and not conflicts else conflicts)


async def replay(git: Git, onto: str, old: str, new: str) -> Merged:
    """The tree `onto`, with the change that leads from the tree `old` to the tree `new`."""
    if onto == old:
        return Merged(new, [])
    base = await as_commit(git, old)
    # A file that someone has since put in a renamed folder stays where it is.
    plain = git.configured("merge.directoryRenames=false")
    return await merge(plain, await as_commit(git, onto, base), await as_commit(git, new, base))


async def absorbed(git: Git, base: str, tip: str) -> bool:
    """Whether `base` has all that `tip` changed, as after a squash or a rebase, though not its commits."""
    if (fork := await git.maybe("merge-base", base, tip)) is None:
        return False
    if await merge(git, base, tip) == (await git.tree(base), []):
        return True
    # The base may have gone on to change the same lines. Then one of its commits has the very same patch.
    squashed = await as_commit(git, await git.tree(tip), fork)
    return (await git.do("compare the branches", "cherry", base, squashed)).startswith("-")
