"""A checkout's files at one moment, as a git tree. The tree is kept among objects of roost's own.

Those borrow from the repository's objects, so only what differs from its commits takes room. Nothing in the repository
is written: not its index, refs or stash, and none of its hooks runs.
"""

import asyncio
import hashlib
import os
import stat
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from roost.errors import TooLarge
from roost.records.checkpoints import Snapshot
from roost.system.paths import Paths
from roost.work.checkout import Checkout
from roost.work.git import Git, fields, joined

LARGEST_FILE = 10 << 20  # bytes
MOST_BYTES, MOST_FILES = 200 << 20, 20_000  # of all that is not committed
LARGE_INDEX = 1 << 20  # bytes, which is about 10,000 files
STEP = "take a checkpoint"
# The flags overrule any config that hides files.
STATUS = ("status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames", "--untracked-files=all")
NOBODY = {f"GIT_{role}_{part}": "roost" for role in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")}
COLUMNS = {"1": 8, "u": 10, "?": 1}  # that come before the path, in each kind of entry


class Overtaken(Exception):
    pass


@dataclass(frozen=True)
class Survey:
    """What is not committed."""

    paths: list[str]
    displaced: list[str]  # gone, as a link has taken the place of their folder; git refuses to look at these
    left_out: list[str]
    fingerprint: int  # changes whenever one of the files does
    newest: float  # when one last did


def stores(paths: Paths) -> Path:
    return paths.state / "checkpoints"


def store_of(checkout: Checkout, paths: Paths) -> Path:
    return stores(paths) / hashlib.sha256(os.fsencode(checkout.common)).hexdigest()[:16]


def borrowing(checkout: Checkout, paths: Paths, env: Mapping[str, str]) -> Git:
    """A git that reads both the repository's objects and roost's, and writes only roost's."""
    store = store_of(checkout, paths)
    if not (pointer := store / "info/alternates").exists():
        for folder in ("pack", "info"):
            (store / folder).mkdir(parents=True, exist_ok=True)
        pointer.write_bytes(os.fsencode(checkout.common / "objects") + b"\n")
    git = Git(str(checkout.root), env).setting(GIT_OBJECT_DIRECTORY=str(store))
    return git.configured(f"core.hooksPath={os.devnull}", "core.safecrlf=false", "core.quotePath=false")


async def take(
    git: Git, checkout: Checkout, last: Snapshot | None = None, go_on: Callable[[], object] | None = None
) -> Snapshot:
    """If nothing has changed since `last`, this costs one `git status`.

    `go_on` is called as soon as a prompt may be typed. With a large index that is before the changed files are read,
    which is over long before a model answers; if one of them does change meanwhile, this raises `Overtaken`.
    """
    began = time.time()
    head, listed = _parsed(await git.do(STEP, *STATUS, "--ignore-submodules=dirty"))
    found = await asyncio.to_thread(_survey, checkout.root, listed) if listed else Survey([], [], [], 0, 0)
    if last and (last["head"], last["fingerprint"]) == (head, found.fingerprint):
        return {**last, "at": began}
    if head and not listed:
        if go_on:
            go_on()
        tree = await git.tree(head)
    else:
        with git.own_index(index := checkout.git_dir / "index") as copy:
            early = go_on and index.exists() and index.stat().st_size > LARGE_INDEX
            if go_on and early:
                go_on()
            await _note_down(copy, found)
            if early and (await asyncio.to_thread(_survey, checkout.root, listed)).newest != found.newest:
                raise Overtaken
            if go_on:
                go_on()
            tree = await copy.do(STEP, "write-tree", "--missing-ok")
    newest = max([found.newest, *(facts.st_mtime for _, facts in _stats(checkout.git_dir, ["logs/HEAD"]))])
    return Snapshot(
        tree=tree, head=head, left_out=found.left_out, fingerprint=found.fingerprint, newest=newest, at=began
    )


async def of_head(git: Git) -> Snapshot:
    """As if nothing were uncommitted."""
    head = await git.commit("HEAD")
    tree = await git.tree(head) if head else await git.do(STEP, "mktree")
    return Snapshot(tree=tree, head=head, left_out=[], fingerprint=0, newest=0, at=time.time())


async def uncommitted(git: Git) -> list[str]:
    return _parsed(await git.do("read the changes", *STATUS, "--ignore-submodules=dirty"))[1]


async def as_commit(git: Git, tree: str, *parents: str | None) -> str:
    """For git's commands that take only commits. The same tree and parents always give the same one."""
    fixed = {**NOBODY, "GIT_AUTHOR_DATE": "@4000000000 +0000", "GIT_COMMITTER_DATE": "@4000000000 +0000"}
    links = [word for parent in parents if parent for word in ("-p", parent)]
    return await git.setting(**fixed).do("compare the work", "commit-tree", "-m", "roost", tree, *links)


async def _note_down(git: Git, found: Survey) -> None:
    if found.displaced:
        await git.do(STEP, "update-index", "--force-remove", "-z", "--stdin", given=joined(found.displaced))
    await git.do(STEP, "update-index", "--add", "--remove", "--replace", "-z", "--stdin", given=joined(found.paths))


def _parsed(status: str) -> tuple[str | None, list[str]]:
    entries = fields(status)
    head = next(entry.split()[2] for entry in entries if entry.startswith("# branch.oid "))
    paths = {entry.split(" ", COLUMNS[entry[0]])[-1] for entry in entries if entry[0] in COLUMNS}
    return None if head == "(initial)" else head, sorted(paths)


def _survey(root: Path, listed: list[str]) -> Survey:
    if len(listed) > MOST_FILES:
        raise TooLarge(f"More than {MOST_FILES:,} files are not committed.", "Commit them, or have git ignore them.")
    found = dict(_stats(root, listed))
    links = tuple(f"{path}/" for path, facts in found.items() if stat.S_ISLNK(facts.st_mode))
    # A nested repository is listed with a last slash.
    left_out = {path for path, facts in found.items() if path.endswith("/") or facts.st_size > LARGEST_FILE}
    kept = [facts for path, facts in found.items() if path not in left_out]
    if sum(facts.st_size for facts in kept) > MOST_BYTES:
        raise TooLarge(f"Over {MOST_BYTES >> 20} MiB is not committed.", "Commit it, or have git ignore it.")
    marks = [(path, facts.st_ino, facts.st_size, facts.st_ctime_ns) for path, facts in found.items()]
    # A submodule moves to another commit with no sign on its folder.
    moving = any(stat.S_ISDIR(facts.st_mode) for facts in kept)
    digest = os.urandom(7) if moving else hashlib.sha256(ascii((listed, marks)).encode()).digest()[:7]
    emptied = {str(folder) for path in listed if path not in found for folder in Path(path).parents}
    return Survey(
        paths=[path for path in listed if path not in left_out and not path.startswith(links)],
        displaced=[path for path in listed if path.startswith(links)],
        left_out=sorted(left_out),
        fingerprint=int.from_bytes(digest),
        newest=max((facts.st_ctime for facts in (*kept, *dict(_stats(root, emptied)).values())), default=0),
    )


def _stats(root: Path, paths: Iterable[str]) -> Iterator[tuple[str, os.stat_result]]:
    for path in paths:
        try:
            yield path, os.lstat(f"{root}/{path}")
        except OSError:
            continue
