"""Which checkout and which project a folder is in. It reads git's own pointer files, so it is quick."""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

IN_REFTABLE = ".invalid"  # the branch that the file HEAD names where only git can read the real one


@dataclass(frozen=True)
class Location:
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
        if not (self.common / "index").exists() and (default := _branch_of(self.common)):
            for other in sorted(self.common.glob("worktrees/*")):
                with suppress(OSError):
                    if _branch_of(other) == default:
                        return _followed(other / "gitdir").parent
        return self.project

    @property
    def branch(self) -> str | None:
        return _branch_of(self.git_dir)


def locate(folder: str | Path) -> Location | None:
    start = Path(os.path.realpath(folder))
    for root in (start, *start.parents):
        with suppress(OSError, ValueError):
            git_dir = root / ".git" if (root / ".git").is_dir() else _followed(root / ".git")
            if (git_dir / "HEAD").exists():
                shared = git_dir / "commondir"
                return Location(root, git_dir, _followed(shared) if shared.exists() else git_dir)
    return None


def git_dirs(common: Path) -> dict[str, Path]:
    """Those of a repository's further worktrees, by their folders, which need not exist."""
    found = {}
    for each in common.glob("worktrees/*"):
        with suppress(OSError):
            found[str(_followed(each / "gitdir").parent)] = each
    return found


def rebasing(common: Path, branch: str) -> str | None:
    """The folder where a branch is being rebased, by itself or with `--update-refs`. No HEAD names it meanwhile."""
    for folder, git_dir in {str(common.parent): common, **git_dirs(common)}.items():
        for file in (*git_dir.glob("rebase-*/head-name"), *git_dir.glob("rebase-merge/update-refs")):
            with suppress(OSError):
                if f"refs/heads/{branch}" in os.fsdecode(file.read_bytes()).splitlines():
                    return folder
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


def _branch_of(git_dir: Path) -> str | None:
    with suppress(OSError):
        _, found, name = os.fsdecode((git_dir / "HEAD").read_bytes()).strip().partition("ref: refs/heads/")
        if found:
            return _ask_branch(git_dir) if name == IN_REFTABLE else name
    return None


def _ask_branch(git_dir: Path) -> str | None:
    """Quick commands ask this too, so it does without the loop. It reads one ref, and runs no hook or filter."""
    import subprocess

    with suppress(subprocess.SubprocessError):
        asked = ["git", f"--git-dir={git_dir}", "symbolic-ref", "--quiet", "HEAD"]
        return os.fsdecode(subprocess.check_output(asked, timeout=5)).strip().removeprefix("refs/heads/")
    return None
