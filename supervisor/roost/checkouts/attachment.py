"""Whether a worktree's folder and its repository still have each other, and what to do if they do not."""

import os
import shlex

from roost.checkouts.location import locate
from roost.checkouts.rows import Worktree
from roost.errors import Invalid


def check_attached(tree: Worktree) -> None:
    if not os.path.isdir(tree.path):
        raise Invalid(
            f"The folder {tree.path} no longer exists.",
            f"The branch {tree.branch} has what was committed. "
            f"Remove its pane, and `roost new VENDOR --worktree {tree.branch}` checks it out again.",
        )
    if not os.path.isdir(tree.repository):
        raise Invalid(
            f"The repository of {tree.branch} is no longer at {tree.repository}.",
            f"Move it back. Or take what you need from {tree.path}, delete that, and run `roost worktrees prune`.",
        )
    found = locate(tree.path)
    if not found or str(found.root) != os.path.realpath(tree.path) or found.git_dir == found.common:
        repair = shlex.join(["git", "-C", tree.repository, "worktree", "repair"])
        raise Invalid(
            f"The folder {tree.path} is no longer a worktree of {tree.repository}.",
            f"If it has a .git folder of its own, move that away. Then run `{repair}`.",
        )
