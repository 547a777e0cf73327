"""Making the commit that the base is to move to. No branch, index or file changes."""

import asyncio
from typing import Literal, NamedTuple

from roost.checkouts import bases, commits, diffs, merging
from roost.checkouts.git import Git
from roost.checkouts.location import Location
from roost.checkouts.rows import Landing, Worktree
from roost.checkouts.snapshots import as_commit
from roost.errors import Conflict

Form = Literal["forward", "single", "merge"]


class Facts(NamedTuple):
    uncommitted: bool
    own_commits: bool  # that the base lacks
    up_to_date: bool  # the worktree has the base's last commit
    squash: bool


class Prepared(NamedTuple):
    work: str
    result: str
    conflicts: list[str]  # if there are any, no commit has been made
    note: str | None = None


def form(facts: Facts) -> Form:
    """The base moves `forward` to the work, gets a `single` new commit, or gets a `merge` commit."""
    if facts.squash or not facts.own_commits:
        return "single"
    return "forward" if facts.up_to_date else "merge"


def default_message(row: Landing) -> str:
    """It has only what the diff showed. A prompt may hold a secret, and is seldom a good subject."""
    return f"{row.branch}: change {diffs.listed([file['path'] for file in row.files], 3)}"


async def needs_message(git: Git, row: Landing) -> bool:
    facts = await _facts(git, row, row.old)
    return facts.uncommitted or form(facts) != "forward"


async def check_nothing_dropped(git: Git, row: Landing, base: str) -> None:
    """A commit that the base has lost since `row.old` is in no diff that was shown, and would land with the work."""
    if base == row.old:
        return
    shared = await git.maybe("merge-base", row.old, row.merging or row.head)
    if shared and not await git.contains(base, shared):
        raise Conflict(
            f"{row.onto} has lost commits that the work is built on, and landing would bring them back.",
            f"Nothing landed. Rebase the worktree, or read `roost diff {row.name}` again.",
        )


async def prepare(git: Git, location: Location, row: Landing, tree: Worktree) -> Prepared:
    """`git` is at the worktree, and the repository has the revision's tree."""
    parents = [each for each in (row.head, row.merging) if each]
    if row.part_of and not row.files:
        return await _unchanged(git, row)
    trial = await _past_squash(git, row, tree, await as_commit(git, row.tree, *parents))
    base, note = await _with_upstream(git, row, trial, tree.upstream_ref)
    merged, facts, base_tree = await asyncio.gather(
        merging.merge(git, base, trial), _facts(git, row, base), git.tree(base)
    )
    if merged.conflicts:
        return Prepared(row.head, row.old, merged.conflicts)
    if merged.tree == base_tree:
        if row.part_of is None:
            raise Conflict(f"There is nothing to land: {row.onto} has all of this work.")
        return await _unchanged(git, row)
    work, message = row.work or row.head, row.message or default_message(row)
    if facts.uncommitted and work == row.head:
        await commits.pass_pre_commit(git, location, row.tree)
        work = await commits.commit(git, row.tree, parents, message)
    match form(facts):
        case "forward":
            unused = "The message was not used, as no commit was needed." if row.message and work == row.head else None
            return Prepared(work, work, [], note or unused)
        case "single" if parents == [base]:
            return Prepared(work, work, [], note)
        case "single":
            return Prepared(work, await commits.commit(git, merged.tree, [base], message), [], note)
        case "merge":
            subject = row.message or f"Merge branch '{row.branch}' into {row.onto}"
            return Prepared(work, await commits.commit(git, merged.tree, [base, work], subject), [], note)


async def _unchanged(git: Git, row: Landing) -> Prepared:
    """For one of several repositories that has nothing to land. Its worktree still catches up, so a ref keeps that."""
    if not row.merging and row.tree == await git.tree(row.head) and await git.contains(row.old, row.head):
        return Prepared(row.head, row.old, [])
    parents = [each for each in (row.head, row.merging) if each]
    return Prepared(await commits.keep(git, row.branch, row.tree, parents), row.old, [])


async def _facts(git: Git, row: Landing, base: str) -> Facts:
    committed, shared, has_base = await asyncio.gather(
        git.tree(row.head), git.contains(base, row.head), git.contains(row.merging or row.head, base)
    )
    return Facts(committed != row.tree or bool(row.merging), not shared, has_base, row.squash)


async def _past_squash(git: Git, row: Landing, tree: Worktree, work: str) -> str:
    """What its pull request has already brought to the base is in no diff, so it must not land a second time."""
    if (squash := await bases.squashed(git, tree, work, [row.old, tree.upstream_ref])) is None:
        return work
    merge = await squash.as_merge(git)
    if (merged := await merging.merge(git, work, merge)).conflicts:
        raise Conflict(
            f"The work conflicts with its merged pull request, in: {diffs.listed(merged.conflicts)}.",
            f"Nothing landed. Run `git merge {squash.merged_as[:12]}` in the worktree, and resolve that.",
        )
    return await as_commit(git, merged.tree, work, merge)


async def _with_upstream(git: Git, row: Landing, work: str, upstream: str) -> tuple[str, str | None]:
    """The base, with the commits of its upstream that the work has taken in. They stay their authors' own."""
    taken = await git.maybe("merge-base", work, upstream)
    if taken is None or await git.contains(row.old, taken):
        return row.old, None
    name = await git.do("read the base", "rev-parse", "--abbrev-ref", upstream)
    note = f"{row.onto} also got the commits of {name} that the work is built on, up to {taken[:10]}."
    if await git.contains(taken, row.old):
        return taken, note
    if (merged := await merging.merge(git, row.old, taken)).conflicts:
        raise Conflict(f"The work is built on {name}, which conflicts with {row.onto}.", f"Pull {row.onto} first.")
    return await commits.commit(git, merged.tree, [row.old, taken], f"Merge {name} into {row.onto}"), note
