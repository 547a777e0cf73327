"""Submodules: setting them up as the main checkout has them, and telling whether one holds work."""

from collections.abc import Collection
from pathlib import Path

from roost.checkouts.git import Git, GitFailed, fields, literal

MODE = "160000"
STEP = "update a submodule"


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
            await _follow(git, main / path, path, name, commit)


async def _follow(git: Git, source: Path, path: str, name: str, commit: str) -> None:
    inner, has_source = git.inside(path), (source / ".git").exists()
    if not Path(inner.folder, ".git").exists():
        if not has_source or (url := await git.maybe("config", f"submodule.{name}.url")) is None:
            return
        local = git.configured("protocol.file.allow=always", f"submodule.{name}.url={source}")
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


async def unshared(inner: Git, source: Path, *revisions: str) -> bool:
    """Whether these lead to a commit that neither a remote nor the copy at `source` has."""
    shared = ["--remotes", "--tags"] if await inner.maybe("remote") else []
    own = (
        await inner.do("read a nested repository", "rev-list", "--ignore-missing", *revisions, "--not", *shared)
    ).split()
    if own and (source / ".git").exists():
        return None in await inner.at(source.parent).inside(source.name).commits(*own)
    return bool(own)
