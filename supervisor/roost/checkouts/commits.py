"""Making commits in the repository without moving a branch, or touching an index."""

import asyncio
import os
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from roost.checkouts import diffs, snapshots
from roost.checkouts.git import Git, GitFailed
from roost.checkouts.location import Location
from roost.errors import Conflict

STEP = "commit the work"
KEPT_UNDER = "refs/roost/discarded"
KEPT_FOR = 30 * 86400  # seconds; an older one goes when the repository next gets one


class HookRefused(Conflict):
    pass


async def pass_pre_commit(git: Git, location: Location, tree: str) -> None:
    """Show the tree to the repository's hook, as `git commit` in the worktree would."""
    hook, configured = await asyncio.gather(
        git.do(STEP, "rev-parse", "--path-format=absolute", "--git-path", "hooks/pre-commit"),
        git.maybe("config", "--get-regexp", r"^hook\..*\.event$", "^pre-commit$"),  # newer gits run these too
    )
    if not (configured or os.access(hook, os.X_OK)):
        return
    with git.own_index(location.git_dir / "index") as copy:
        await copy.do(STEP, "read-tree", "--reset", "-i", tree)
        await copy.do(STEP, "update-index", "-q", "--refresh", fine=(0, 1))
        try:
            await copy.do(f"{STEP}, as its pre-commit hook refused", "hook", "run", "--ignore-missing", "pre-commit")
        except GitFailed as error:
            raise HookRefused(error.message, error.fix) from None
        changed = await diffs.changes(git, tree, await copy.do(STEP, "write-tree", "--missing-ok"))
    if changed:
        raise HookRefused(
            f"The pre-commit hook changed {diffs.listed([each.path for each in changed])}, so nothing was committed.",
            "Read the diff with its changes, and try again.",
        )


async def commit(git: Git, tree: str, parents: Sequence[str], message: str) -> str:
    """As the user's own: by their name, signed if they sign, and past their commit-msg hook."""
    signing = ["-S"] if await git.maybe("config", "--type=bool", "commit.gpgSign") == "true" else []
    with tempfile.TemporaryDirectory(prefix="roost-") as folder:
        (file := Path(folder, "COMMIT_EDITMSG")).write_text(message.strip() + "\n", "utf-8", "replace")
        hook = ("hook", "run", "--ignore-missing", "commit-msg", "--", str(file))
        await git.do(f"{STEP}, as its commit-msg hook refused", *hook)
        return await git.do(STEP, "commit-tree", *signing, "-F", str(file), *_links(parents), tree)


async def keep(git: Git, branch: str, tree: str, parents: Sequence[str], *, staged: Location | None = None) -> str:
    """One commit with this tree and these parents, and what is `staged` there. A ref keeps git from collecting it."""
    step, now = "keep the work", int(time.time())
    named = git if await git.maybe("var", "GIT_COMMITTER_IDENT") else git.setting(**snapshots.NOBODY)
    if staged:
        with git.own_index(staged.git_dir / "index") as copy:
            if index := await copy.maybe("write-tree"):
                parents = [*parents, await named.do(step, "commit-tree", "-m", f"Staged work of {branch}", index)]
    if len(parents) == 1 and tree == await git.tree(parents[0]):
        kept = parents[0]
    else:
        kept = await named.do(step, "commit-tree", "-m", f"Uncommitted work of {branch}", *_links(parents), tree)
    await git.do(step, "update-ref", f"{KEPT_UNDER}/{now}-{kept[:8]}/{branch}", kept)
    for ref in (await git.do(step, "for-each-ref", "--format=%(refname)", KEPT_UNDER)).splitlines():
        if (at := ref.split("/")[3].partition("-")[0]).isdigit() and int(at) < now - KEPT_FOR:
            await git.maybe("update-ref", "-d", ref)
    return kept


def _links(parents: Sequence[str]) -> list[str]:
    return [word for parent in parents for word in ("-p", parent)]
