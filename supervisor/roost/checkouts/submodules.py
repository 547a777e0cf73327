"""Submodules: setting them up as the main checkout has them, and telling whether one holds work."""

import os
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from roost.checkouts.git import Git, GitFailed, fields, literal

MODE = "160000"
STEP = "update a submodule"
MAKES_A_COMMIT = "^(commit|cherry-pick|revert|am|rebase)|Merge made by"  # of the entries in a reflog


async def declared(git: Git, tree: str) -> dict[str, str]:
    """The name of each submodule that a tree's `.gitmodules` has, by its path."""
    listing = await git.maybe("config", "-z", f"--blob={tree}:.gitmodules", "--get-regexp", r"^submodule\..*\.path$")
    entries = (entry.partition("\n") for entry in fields(listing or ""))
    return {path: key.removeprefix("submodule.").removesuffix(".path") for key, _, path in entries}


async def is_behind(git: Git, path: str) -> bool:
    """Whether its folder is at a commit that the history once had for it. git leaves it there when a merge moves it."""
    if commit := await git.inside(path).commit("HEAD"):
        return bool(await git.maybe("log", "-1", "--format=%H", f"--find-object={commit}", "--", *literal([path])))
    return False


async def follow(git: Git, main: Path, only: Collection[str] | None = None) -> None:
    """Bring them to the commits that the index has, taking those from the main checkout's copies where it can."""
    if not Path(git.folder, ".gitmodules").exists():
        return
    for path, name in (await declared(git, "HEAD")).items():
        if (only is None or path in only) and (commit := await git.maybe("rev-parse", f":0:{path}")):
            await _follow(git, main, path, name, commit)


async def _follow(git: Git, main: Path, path: str, name: str, commit: str) -> None:
    source = main / path
    inner, has_source = git.inside(path), (source / ".git").exists()
    if not Path(inner.folder, ".git").exists():
        if not has_source or (url := await git.at(main).maybe("config", key := f"submodule.{name}.url")) is None:
            return
        if await git.maybe("config", key) is None:  # a submodule's new copy does not share the config of the old
            await git.do(STEP, "config", key, url)
        local = git.configured("protocol.file.allow=always", f"{key}={source}")
        try:
            await local.do(STEP, "submodule", "--quiet", "update", "--checkout", "--", *literal([path]))
        except GitFailed:  # the main checkout's copy may lack that commit
            if not Path(inner.folder, ".git").exists():
                raise
        await inner.do(STEP, "remote", "set-url", "origin", url)
    if await inner.commit("HEAD") != commit:
        if has_source and not await inner.commit(commit):
            await inner.configured("protocol.file.allow=always").maybe("fetch", "--quiet", str(source), commit)
        await git.do(STEP, "submodule", "--quiet", "update", "--checkout", "--", *literal([path]))
    await follow(inner, source)


async def unshared(inner: Git, source: Git, *revisions: str) -> bool:
    """Whether these lead to a commit that neither a remote nor the copy at `source` has.

    A clone may know a commit by a tag alone. So a tagged one counts as the remote's, unless it was made here.
    """
    step, listing = "read a nested repository", ("rev-list", "--ignore-missing", *revisions, "--not", "--remotes")
    own = set((await inner.do(step, *listing)).split())
    if own and await inner.maybe("remote"):
        made = await inner.maybe("rev-list", "--walk-reflogs", "-E", f"--grep-reflog={MAKES_A_COMMIT}", "HEAD")
        own &= {*(made or "").split(), *(await inner.do(step, *listing, "--tags")).split()}
    with suppress(GitFailed):  # there is no such copy
        return bool(own) and None in await source.commits(*own)
    return True


def stored_in(git_dir: Path) -> Iterator[Path]:
    """The repositories of a checkout's submodules. Each stays there when its files are removed."""
    for parent, folders, files in os.walk(git_dir / "modules"):
        if "HEAD" in files and "objects" in folders:
            folders[:] = ["modules"]
            yield Path(parent)
