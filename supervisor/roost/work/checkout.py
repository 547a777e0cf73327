"""Which checkout and which project a folder is in. It reads git's own pointer files, so it costs no process."""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Checkout:
    root: Path
    git_dir: Path  # has its HEAD and its index
    common: Path  # has what all the repository's checkouts share

    @property
    def project(self) -> Path:
        """The repository's own folder, which for `shop/.git` and `shop/.bare` is `shop`."""
        if self.git_dir == self.common:
            return self.root
        return self.common.parent if self.common.name.startswith(".") else self.common

    @property
    def main(self) -> Path:
        """The main checkout. A bare repository has none, so the checkout of its default branch stands in."""
        with suppress(OSError):
            if not (self.common / "index").exists():
                for other in sorted(self.common.glob("worktrees/*")):
                    if (other / "HEAD").read_bytes() == (self.common / "HEAD").read_bytes():
                        return _followed(other / "gitdir").parent
        return self.project

    @property
    def branch(self) -> str | None:
        with suppress(OSError):
            _, found, name = os.fsdecode((self.git_dir / "HEAD").read_bytes()).strip().partition("ref: refs/heads/")
            return name if found and name != ".invalid" else None  # which says that the refs are in a reftable
        return None

    @property
    def unfinished(self) -> str | None:
        """What git is in the middle of here, if anything."""
        signs = {
            "rebase-merge": "rebase",
            "rebase-apply": "rebase",
            "MERGE_HEAD": "merge",
            "CHERRY_PICK_HEAD": "cherry-pick",
            "REVERT_HEAD": "revert",
        }
        return next((what for name, what in signs.items() if (self.git_dir / name).exists()), None)


def locate(folder: str | Path) -> Checkout | None:
    start = Path(os.path.realpath(folder))
    for root in (start, *start.parents):
        with suppress(OSError, ValueError):
            git_dir = root / ".git" if (root / ".git").is_dir() else _followed(root / ".git")
            if (git_dir / "HEAD").exists():
                shared = git_dir / "commondir"
                return Checkout(root, git_dir, _followed(shared) if shared.exists() else git_dir)
    return None


def project_of(folder: str, worktrees: Mapping[str, str] | None = None) -> str:
    """The folder of the repository that `folder` is in, or else `folder` itself. A worktree counts as its repository.

    `worktrees` gives the repositories of worktrees that may since have been removed, by their paths.
    """
    paths = map(str, (Path(folder), *Path(folder).parents))
    known = next((worktrees[path] for path in paths if worktrees and path in worktrees), None)
    found = locate(known or folder)
    return str(found.project) if found else known or folder


def _followed(pointer: Path) -> Path:
    target = os.fsdecode(pointer.read_bytes()).removeprefix("gitdir: ").rstrip("\r\n")
    return Path(os.path.realpath(pointer.parent / target))
