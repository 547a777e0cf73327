"""Starting to merge the base into a worktree, so that its agent only has to edit files.

Some agents' own sandboxes forbid them git's folder. The merge stays under way, and the next landing finishes it.
"""

from roost.checkouts import commits, confining, conflicts, diffs, merging, revisions, snapshots, store
from roost.checkouts.changeset import Changeset
from roost.checkouts.git import Git, fields
from roost.checkouts.replacing import Replacement
from roost.checkouts.revisions import Revision
from roost.errors import Conflict

STEP = "merge the base"


async def merge_conflicting(changeset: Changeset, name: str) -> tuple[str, list[str]]:
    """Merge the base, or its upstream, that the work conflicts with. Returns that branch, and the files."""

    async def work() -> tuple[str, list[str]]:
        branches, files = dict[str, None](), list[str]()
        for part in changeset.parts:
            with part.named_in_errors():
                if found := await _merge_if_conflicting(part):
                    branches[found[0]] = None
                    files += [part.prefix + path for path in found[1]]
        if not files:
            raise Conflict(f"The work of {name} has no conflict with its base.")
        return " and ".join(branches), files

    return await changeset.do_in_all(work)


async def _merge_if_conflicting(changeset: Changeset) -> tuple[str, list[str]] | None:
    tree, git, revision = changeset.worktree, changeset.git(), await revisions.present(changeset)
    if tree and (base := revision.base):
        trial = await snapshots.as_commit(git, revision.now["tree"], revision.now["head"], base.merging)
        for branch, files in (await conflicts.with_base(git, tree, base, trial)).items():
            await _merge(changeset, revision, base.by_name(tree.onto)[branch])
            return branch, files
        unmerged = await git.do(STEP, "diff-files", "-z", "--name-only", "--diff-filter=U")
        if base.merging and unmerged:
            return tree.onto or "", fields(unmerged)
    return None


async def merge_upstream(changeset: Changeset) -> list[str]:
    """Merge the branch that its pull request goes into, if the work conflicts with that. Returns the files."""

    async def work() -> list[str]:
        tree, git, revision = changeset.worktree, changeset.git(), await revisions.present(changeset)
        if not (tree and (base := revision.base) and (tip := await git.commit(tree.upstream_ref))):
            return []
        trial = await snapshots.as_commit(git, revision.now["tree"], revision.now["head"], base.merging)
        if files := (await merging.merge(git, tip, trial)).conflicts:
            await _merge(changeset, revision, tip)
        elif base.merging:  # by an attempt that was cut off
            return fields(await git.do(STEP, "diff-files", "-z", "--name-only", "--diff-filter=U"))
        return files

    return await changeset.checkout.do(work)


async def merge_base(changeset: Changeset) -> None:
    async def work() -> None:
        revision = await revisions.present(changeset)
        if (base := revision.base) and base.tip and not await changeset.git().contains(base.fork, base.tip):
            await _merge(changeset, revision, base.tip)

    await changeset.checkout.do(work)


async def _merge(changeset: Changeset, revision: Revision, tip: str) -> None:
    """git merges only what is committed, so the work is a commit for that long. A ref keeps it from `merge --abort`."""
    checkout, tree, now, base = changeset.checkout, changeset.worktree, revision.now, revision.base
    assert tree and base and now["head"]
    git, location = Git(tree.path, changeset.environment()), checkout.location
    git = git.without_hooks().setting(GIT_REFLOG_ACTION="roost")
    checkout.check_not_landing()
    checkout.check_nobody_works()
    if (what := await git.under_way(location)) and not base.merging:
        raise checkout.unfinished(what)
    if await git.branch() != tree.branch:
        raise Conflict(f"The worktree is not on {tree.branch}.", "Switch it back.")
    await store.hand_over(changeset.git(), location, now["tree"], now["head"])
    if checkout.snapshots.half_staged:
        await commits.keep(git, tree.branch, now["tree"], [now["head"]], staged=location)
    work = await commits.keep(git, tree.branch, now["tree"], [each for each in (now["head"], base.merging) if each])
    replacement = Replacement(git, location, "merge")
    await git.do(STEP, "reset", "--quiet", "--mixed", work)
    try:
        async with replacement.guarding(await diffs.changes(git, work, (await merging.merge(git, work, tip)).tree)):
            flags = ("--no-ff", "--no-commit", "--no-squash", "--no-autostash", "--no-overwrite-ignore", "--quiet")
            await git.do(STEP, "merge", *flags, "--no-verify-signatures", tip, fine=(0, 1))
            if not await git.commit("MERGE_HEAD"):
                raise Conflict(f"git did not merge {tree.onto} into the worktree.", "Merge it by hand.")
    finally:
        if not base.merging:  # or the work is the commit that finishes an earlier merge
            await git.do(STEP, "update-ref", f"refs/heads/{tree.branch}", now["head"], work)
    await replacement.finish(changeset.services.paths)
    await confining.update_clone(changeset.services.paths, location)
