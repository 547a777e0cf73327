"""Keeping a worktree's work before the worktree goes."""

import time

from roost.errors import Conflict
from roost.work import commits, diffs, snapshots
from roost.work.checkout import Checkout
from roost.work.git import Git

KEPT_UNDER = "refs/roost/discarded"
KEPT_FOR = 30 * 86400  # seconds; an older one goes at the repository's next discard
STEP = "keep the work"


async def check_keepable(git: Git) -> None:
    """A commit cannot hold what is inside another repository, and that would go with the worktree."""
    nested = [path for path in await snapshots.uncommitted(git) if path.endswith("/")]
    own_work = "git status --porcelain; git rev-list -1 HEAD --branches --not --remotes --tags"
    unsaved = f'test -z "$({own_work})" || echo "$displaypath"'
    nested += (await git.maybe("submodule", "--quiet", "foreach", "--recursive", unsaved) or "").splitlines()
    if nested:
        raise Conflict(
            f"It has work inside another repository, which would be lost: {diffs.listed(nested)}.",
            "Push that work, or delete it.",
        )


async def keep(git: Git, checkout: Checkout, branch: str) -> str:
    """One commit with all that the worktree and its branch have. A ref keeps git from collecting it."""
    tips = [tip for tip in dict.fromkeys([await git.commit("HEAD"), await git.commit(f"refs/heads/{branch}")]) if tip]
    tree, now = await commits.everything(git, checkout), int(time.time())
    if len(tips) == 1 and tree == await git.tree(tips[0]):
        commit = tips[0]
    else:
        links = [word for tip in tips for word in ("-p", tip)]
        named = git if await git.maybe("var", "GIT_COMMITTER_IDENT") else git.setting(**snapshots.NOBODY)
        commit = await named.do(STEP, "commit-tree", "-m", f"Uncommitted work of {branch}", *links, tree)
    await git.do(STEP, "update-ref", f"{KEPT_UNDER}/{now}/{branch}", commit)
    for ref in (await git.do(STEP, "for-each-ref", "--format=%(refname)", KEPT_UNDER)).splitlines():
        if (at := ref.split("/")[3]).isdigit() and int(at) < now - KEPT_FOR:
            await git.maybe("update-ref", "-d", ref)
    return commit
