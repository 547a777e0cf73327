"""A checkout's files at one moment, as git trees among roost's own objects.

Nothing in the repository is written: not its index, refs or stash, and none of its hooks runs.
"""

import asyncio
import hashlib
import os
import stat
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

from roost.checkouts import hidden_edits, own_bytes, submodules
from roost.checkouts.git import Git, fields, joined
from roost.checkouts.location import Location
from roost.checkouts.own_bytes import IndexEntry
from roost.checkouts.rows import Snapshot
from roost.errors import TooLarge
from roost.text import excerpt

LARGEST_FILE = 10 << 20  # bytes
MOST_BYTES, MOST_FILES = 200 << 20, 20_000  # of all that is not committed
LARGE_INDEX = 1 << 20  # bytes, which is about 10,000 files
REUSED_FOR = 60  # seconds; an object that nothing on record refers to may be deleted some minutes later
OTHERS = stat.S_IRWXG | stat.S_IRWXO
STEP = "take a checkpoint"
ADVICE = "Commit that, or have git ignore it."
# The flags overrule any config that hides files.
STATUS = ("status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames", "--untracked-files=all")
NOBODY = {f"GIT_{role}_{part}": "roost" for role in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")}
COLUMNS = {"1": 8, "u": 10, "?": 1}  # that come before the path, in each kind of entry

Mark = tuple[int, int, int]  # it changes whenever its file does


class Overtaken(Exception):
    pass


class GitStatus(NamedTuple):
    head: str | None
    paths: list[str]  # that are not committed; a nested repository has a last slash
    moved: list[str]  # submodules whose folder is at another commit than the index has
    edited: list[str]  # submodules with uncommitted files
    dropped: list[str]  # taken out of the index, and now gone or ignored
    half_staged: bool  # the index has a version of some file that is neither committed nor on the disk


@dataclass(frozen=True)
class Survey:
    """What is not committed."""

    paths: list[str]
    displaced: list[str]  # gone, whatever the disk has: no longer tracked, or a link has taken their folder's place
    left_out: list[str]
    private: list[str]
    converted: dict[str, Mark] | None  # see `own_bytes.py`; None if they are too many to keep
    fingerprint: int  # changes whenever one of the files does
    newest: float  # when one last did


class Snapshots:
    """Takes those of one checkout, one at a time, and remembers what makes the next one quick."""

    def __init__(self) -> None:
        self.half_staged = False  # as of the last one
        self.hidden: list[str] = []  # edited files that git is told to pass over, as of the last one
        self._last: Snapshot | None = None
        self._index: Mark | None = None
        self._converted: list[str] = []  # as of that index
        self._marked: dict[str, str] = {}  # the same
        self._stored: dict[str, tuple[Mark, IndexEntry]] = {}

    async def take(
        self,
        git: Git,
        location: Location,
        known: Snapshot | None = None,
        go_on: Callable[[], object] | None = None,
        *,
        bounded: bool = True,
    ) -> Snapshot:
        """If nothing has changed since the last one, or since one that is `known`, this costs one `git status`.

        `go_on` is called as soon as a prompt may be typed. With a large index that is before the changed files are
        read, which is over long before a model answers; if one of them does change meanwhile, this raises `Overtaken`.
        """
        began, index = time.time(), location.git_dir / "index"
        status = await status_of(git)
        self.half_staged = status.half_staged
        behind = [path for path in status.moved if await submodules.is_behind(git, path)]
        status = status._replace(paths=[path for path in status.paths if path not in behind])
        marked = _mark(index.stat()) if index.exists() else (0, 0, 0)
        early = go_on and marked[1] > LARGE_INDEX
        if go_on and early:
            go_on()
        if marked != self._index:
            self._converted, self._marked = await asyncio.gather(own_bytes.converted(git), hidden_edits.marked(git))
            self._index = marked
        self.hidden = await hidden_edits.among(git, location, self._marked)
        status = status._replace(paths=sorted({*status.paths, *self.hidden}))
        survey = partial(_survey, location.root, status, [*self._converted, *self._marked], bounded)
        found = await asyncio.to_thread(survey)
        last = self._last if self._last and began - self._last["at"] < REUSED_FOR else known
        if last and "raw" in last and (last["head"], last["fingerprint"]) == (status.head, found.fingerprint):
            return {**last, "at": began}
        tree, own = await asyncio.gather(
            _tree(git, index, status.head, found, self.hidden), self._own_bytes(git, found)
        )
        if early and ((await asyncio.to_thread(survey)).newest > began or _mark(index.stat()) != marked):
            raise Overtaken
        if go_on:
            go_on()
        raw = await own_bytes.with_bytes(git, tree, own, index)
        newest = max([found.newest, *(facts.st_mtime for _, facts in _stats(location.git_dir, ["logs/HEAD"]))])
        self._last = Snapshot(
            tree=tree, head=status.head, left_out=found.left_out, fingerprint=found.fingerprint, newest=newest, at=began
        )
        if found.private:
            self._last["private"] = found.private
        if found.converted is not None:
            self._last["raw"] = raw
        return self._last

    async def _own_bytes(self, git: Git, found: Survey) -> dict[str, IndexEntry]:
        marks = found.converted or {}
        recent = self._last and time.time() - self._last["at"] < REUSED_FOR
        kept = {path: entry for path, (mark, entry) in self._stored.items() if recent and marks.get(path) == mark}
        own = kept | await own_bytes.stored(git, Path(git.folder), {*found.paths, *marks} - kept.keys())
        self._stored = {path: (mark, own[path]) for path, mark in marks.items() if path in own}
        return own


async def status_of(git: Git, *pathspecs: str) -> GitStatus:
    nested = "--ignore-submodules=dirty" if git.wary else "--ignore-submodules=none"  # `none` runs git in each
    entries = fields(await git.do("read the changes", *STATUS, nested, "--", *pathspecs))
    head = next(entry.split()[2] for entry in entries if entry.startswith("# branch.oid "))
    listed = [entry.split(" ", COLUMNS[entry[0]]) for entry in entries if entry[0] in COLUMNS]
    changed = [(words[1], words[2], words[-1]) for words in listed if words[0] == "1"]
    untracked = {words[-1] for words in listed if words[0] == "?"}
    return GitStatus(
        head=None if head == "(initial)" else head,
        paths=sorted({words[-1] for words in listed}),
        moved=[path for sides, inner, path in changed if inner.startswith("SC") and sides[0] == "."],
        edited=[path for _, inner, path in changed if inner[0] == "S" and inner[2:] != ".."],
        dropped=[path for sides, _, path in changed if sides == "D." and path not in untracked],
        half_staged=any("." not in sides and inner[0] != "S" for sides, inner, _ in changed),
    )


async def of_head(git: Git) -> Snapshot:
    """As if nothing were uncommitted."""
    head = await git.commit("HEAD")
    tree = await git.tree(head) if head else await git.do(STEP, "mktree")
    return Snapshot(tree=tree, head=head, left_out=[], fingerprint=0, newest=0, at=time.time())


async def as_commit(git: Git, tree: str, *parents: str | None, message: str = "roost") -> str:
    """For git's commands that take only commits. The same tree, parents and message always give the same one."""
    fixed = {**NOBODY, "GIT_AUTHOR_DATE": "@4000000000 +0000", "GIT_COMMITTER_DATE": "@4000000000 +0000"}
    links = [word for parent in parents if parent for word in ("-p", parent)]
    return await git.setting(**fixed).do("compare the work", "commit-tree", tree, *links, given=message)


async def _tree(git: Git, index: Path, head: str | None, found: Survey, hidden: list[str]) -> str:
    if head and not (found.paths or found.displaced):
        return await git.tree(head)
    with git.own_index(index) as copy:
        await hidden_edits.unmark(copy, hidden)
        if found.displaced:
            await copy.do(STEP, "update-index", "--force-remove", "-z", "--stdin", given=joined(found.displaced))
        noting = ("update-index", "--add", "--remove", "--replace", "-z", "--stdin")
        await copy.do(STEP, *noting, given=joined(found.paths))
        return await copy.do(STEP, "write-tree", "--missing-ok")


def _survey(root: Path, status: GitStatus, converted: list[str], bounded: bool) -> Survey:
    listed = status.paths
    if bounded and len(listed) > MOST_FILES:
        where = _largest(Counter(_top(path) for path in listed))
        raise TooLarge(f"Over {MOST_FILES:,} files are not committed, most in {where}.", ADVICE)
    dropped = {*status.dropped}
    found = dict(_stats(root, (path for path in listed if path not in dropped)))
    links = tuple(f"{path}/" for path, facts in found.items() if stat.S_ISLNK(facts.st_mode))
    left_out = {path for path, facts in found.items() if path.endswith("/") or (bounded and _is_large(facts))}
    left_out |= {path for path, facts in found.items() if _is_unreadable(root / path, facts)}
    kept = {path: facts for path, facts in found.items() if path not in left_out}
    if bounded and sum(facts.st_size for facts in kept.values()) > MOST_BYTES:
        sizes = Counter[str]()
        for path, facts in kept.items():
            sizes[_top(path)] += facts.st_size
        raise TooLarge(f"Over {MOST_BYTES >> 20} MiB is not committed, most in {_largest(sizes)}.", ADVICE)
    others = {path: facts for path, facts in _stats(root, converted[: MOST_FILES + 1]) if not _is_large(facts)}
    others = {path: facts for path, facts in others.items() if path not in left_out}
    too_many = len(converted) > MOST_FILES or sum(facts.st_size for facts in others.values()) > MOST_BYTES
    marks = {} if too_many else {path: _mark(facts) for path, facts in others.items()}
    seen = listed, status.edited, sorted(left_out), [_mark(facts) for facts in found.values()], marks
    # A submodule moves to another commit with no sign on its folder.
    moving = any(stat.S_ISDIR(facts.st_mode) for facts in kept.values())
    digest = os.urandom(7) if moving else hashlib.sha256(ascii(seen).encode()).digest()[:7]
    emptied = {str(folder) for path in listed if path not in found for folder in Path(path).parents}
    times = (facts.st_ctime for facts in (*kept.values(), *others.values(), *dict(_stats(root, emptied)).values()))
    return Survey(
        paths=[path for path in listed if not (path in left_out or path in dropped or path.startswith(links))],
        displaced=[path for path in listed if path in dropped or path.startswith(links)],
        left_out=sorted({*left_out, *(f"{path}/" for path in status.edited)}),
        private=[path for path, facts in kept.items() if stat.S_ISREG(facts.st_mode) and not facts.st_mode & OTHERS],
        converted=None if too_many else marks,
        fingerprint=int.from_bytes(digest),
        newest=max(times, default=0),
    )


def _is_large(facts: os.stat_result) -> bool:
    return facts.st_size > LARGEST_FILE


def _is_unreadable(file: Path, facts: os.stat_result) -> bool:
    """Such as one that a container wrote as root."""
    return stat.S_ISREG(facts.st_mode) and not os.access(file, os.R_OK)


def _mark(facts: os.stat_result) -> Mark:
    return facts.st_ino, facts.st_size, facts.st_ctime_ns


def _top(path: str) -> str:
    return "".join(path.partition("/")[:2])


def _largest(amounts: Counter[str]) -> str:
    return ", ".join(excerpt(name, 200) for name, _ in amounts.most_common(3))


def _stats(root: Path, paths: Iterable[str]) -> Iterator[tuple[str, os.stat_result]]:
    for path in paths:
        try:
            yield path, os.lstat(f"{root}/{path}")
        except OSError:
            continue
