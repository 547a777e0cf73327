"""Making commits in the repository without moving a branch, or touching an index or a file."""

import tempfile
from pathlib import Path

from roost.work.checkout import Checkout
from roost.work.git import Git

STEP = "commit the work"


async def everything(git: Git, checkout: Checkout, *, hooks: bool = False) -> str:
    """The tree that `git add --all` would lead to; with `hooks`, if the repository's pre-commit hook agrees."""
    with git.own_index(checkout.git_dir / "index") as copy:
        await copy.do(STEP, "add", "--all")
        if hooks:
            await copy.do(f"{STEP}, as its pre-commit hook refused", "hook", "run", "--ignore-missing", "pre-commit")
        return await copy.do(STEP, "write-tree")


async def commit(git: Git, tree: str, parents: list[str], message: str) -> str:
    """As the user's own: by their name, signed if they sign, and past their commit-msg hook."""
    signs = await git.maybe("config", "--type=bool", "commit.gpgSign") == "true"
    with tempfile.TemporaryDirectory(prefix="roost-") as folder:
        (file := Path(folder, "COMMIT_EDITMSG")).write_text(message.strip() + "\n", "utf-8", "replace")
        hook = ("hook", "run", "--ignore-missing", "commit-msg", "--", str(file))
        await git.do(f"{STEP}, as its commit-msg hook refused", *hook)
        links = [word for parent in parents for word in ("-p", parent)]
        return await git.do(STEP, "commit-tree", *["-S"] * signs, "-F", str(file), *links, tree)
