"""Where a worktree's own work begins. Its base is a branch, and that branch's upstream counts as part of it."""

import asyncio
from collections.abc import Sequence
from typing import NamedTuple

from roost.checkouts import merging
from roost.checkouts.git import Git
from roost.checkouts.rows import Worktree
from roost.checkouts.snapshots import as_commit


class Base(NamedTuple):
    tip: str | None  # None if there is no such branch
    upstream: str | None  # the upstream's commit, if that is another
    upstream_name: str | None
    merging: str | None  # a commit of these that the worktree is in the middle of merging
    fork: str  # has all that the worktree shares with these
    shared: list[str]  # the commits that `fork` is made of

    def by_name(self, onto: str | None) -> dict[str, str]:
        named = ((onto, self.tip), (self.upstream_name, self.upstream))
        return {name: commit for name, commit in named if name and commit}


async def of(git: Git, tree: Worktree, head: str | None) -> Base:
    """`git` is at the worktree. All that lies between `fork` and its files would land, whoever wrote it."""
    ref = f"refs/heads/{tree.onto}"
    (tip, merge_head), name = await asyncio.gather(
        git.commits(ref, "MERGE_HEAD"), git.maybe("for-each-ref", "--format=%(upstream:short)", ref)
    )
    tip = tip if tree.onto else None
    name = tree.upstream.removeprefix("refs/remotes/") if tree.upstream else name
    upstream = await git.commit(tree.upstream_ref) if tip and name else None
    upstream = None if upstream == tip else upstream
    tips = [each for each in (tip, upstream) if each]
    if merge_head and not any([await git.contains(each, merge_head) for each in tips]):
        merge_head = None
    own = await as_commit(git, f"{head}^{{tree}}", head, merge_head) if head and merge_head else head
    if own and (squash := await squashed(git, tree, own, tips)):
        tips.append(squash.head)
    forks = (await git.maybe("merge-base", "--all", own, *(tips or [tree.base])) or "").split() if own else []
    forks = forks or [tree.base]
    return Base(tip, upstream, name or None, merge_head, await _joined(git, forks), forks)


async def squashed(git: Git, tree: Worktree, work: str, tips: Sequence[str]) -> merging.Squash | None:
    """Its merged pull request, if one of `tips` has that as other commits, which the work has yet to take in."""
    head, merged_as = tree.merged, tree.merged_as
    if not (head and merged_as and await git.commit(head)):
        return None
    if not any([await git.contains(tip, merged_as) for tip in tips]):
        return None
    if await git.contains(merged_as, head) or await git.contains(work, merged_as):
        return None
    return merging.Squash(head, merged_as)


async def _joined(git: Git, forks: list[str]) -> str:
    """There are two if the worktree has taken in both the branch and its upstream, and those have parted."""
    fork = forks[0]
    for other in forks[1:]:
        if not (merged := await merging.merge(git, fork, other)).conflicts:
            fork = await as_commit(git, merged.tree, fork, other)
    return fork
