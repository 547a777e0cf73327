"""Files whose bytes on the disk are not those that git would commit.

A clean filter drops a notebook's outputs, and `text=auto` drops carriage returns, while git calls the file unchanged.
So a snapshot has a second tree, `raw`, in which such files are as they were on the disk. An undo works on that.
"""

import asyncio
import hashlib
import os
import re
import stat
import tempfile
from collections.abc import AsyncIterator, Collection, Iterable, Mapping
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from roost.checkouts.git import Git, fields, joined

STEP = "read the files' own bytes"
REWRITING = ("filter", "ident", "working-tree-encoding")  # attributes
LINE_ENDS = ("text", "eol", "crlf")
NO_CONVERSION = "* -text -ident !filter !working-tree-encoding\n"
INDEX_ENTRY = re.compile(r"100\d+ (\w+) 0\t([^\0]*)\0(?:  .*\n){4}  size: (\d+)")


class IndexEntry(NamedTuple):
    mode: str
    blob: str


async def converted(git: Git) -> list[str]:
    """The tracked files that may differ from their blobs although git calls them unchanged.

    A filter may do anything, but Git LFS gives back what it took. A change of line ends also changes the size.
    """
    tracked = await git.do(STEP, "ls-files", "-z")
    attributes, autocrlf = await asyncio.gather(
        git.do(STEP, "check-attr", "-z", "--stdin", "--all", given=tracked), git.maybe("config", "core.autocrlf")
    )
    rewritten, ends_vary = await asyncio.to_thread(_sorted_out, attributes)
    if ends_vary or autocrlf not in (None, "false"):
        listing = await git.do(STEP, "ls-files", "-z", "--stage", "--debug")
        entries = await asyncio.to_thread(INDEX_ENTRY.findall, listing)
        blobs = "".join(f"{blob}\n" for blob, _, _ in entries)
        sizes = await git.do(STEP, "cat-file", "--buffer", "--batch-check=%(objectsize)", given=blobs)
        for (_, path, on_disk), in_git in zip(entries, sizes.split("\n"), strict=False):
            if on_disk != in_git:
                rewritten.setdefault(path, True)
    return sorted(path for path, wanted in rewritten.items() if wanted)


def _sorted_out(attributes: str) -> tuple[dict[str, bool], bool]:
    """The files that are rewritten, each with whether that can lose anything; and whether any has its ends changed."""
    words, rewritten, ends_vary = fields(attributes), dict[str, bool](), False
    for path, name, value in zip(words[::3], words[1::3], words[2::3], strict=True):
        if value != "unset":
            ends_vary |= name in LINE_ENDS
            if name in REWRITING:
                rewritten[path] = (name, value) != ("filter", "lfs")
    return rewritten, ends_vary


async def stored(git: Git, folder: Path, paths: Iterable[str]) -> dict[str, IndexEntry]:
    """Store the plain files among these as they are."""
    modes: dict[str, str] = {}
    for path in paths:
        with suppress(OSError):
            if stat.S_ISREG(mode := os.lstat(folder / path).st_mode):
                modes[path] = "100755" if mode & stat.S_IXUSR else "100644"
    if not modes:
        return {}
    names = "".join(f"{_quoted(str(folder / path))}\n" for path in modes)
    blobs = await git.do(STEP, "hash-object", "-w", "--no-filters", "--stdin-paths", given=names)
    return {path: IndexEntry(mode, blob) for (path, mode), blob in zip(modes.items(), blobs.split(), strict=True)}


async def entries_of(git: Git, tree: str, paths: Collection[str]) -> dict[str, IndexEntry]:
    """The plain files of a tree that are among these."""
    found: dict[str, IndexEntry] = {}
    names = sorted(paths)
    for start in range(0, len(names), 500):  # a command line has a limit
        listing = await git.do(STEP, "--literal-pathspecs", "ls-tree", "-z", tree, "--", *names[start : start + 500])
        for line in fields(listing):
            facts, _, path = line.partition("\t")
            if (mode := facts.split()[0]).startswith("100"):
                found[path] = IndexEntry(mode, facts.split()[2])
    return found


async def with_bytes(git: Git, tree: str, own: Mapping[str, IndexEntry], index: Path | None = None) -> str:
    """The tree with these blobs in place of those that it has. An `index` that is near to it saves time."""
    known = await entries_of(git, tree, own)
    differing = {
        path: IndexEntry(mode, own[path].blob) for path, (mode, blob) in known.items() if own[path].blob != blob
    }
    if not differing:
        return tree
    with git.own_index(index) as copy:
        await copy.do(STEP, "read-tree", "--reset", "-i", "--no-sparse-checkout", tree)
        await enter(copy, differing)
        return await copy.do(STEP, "write-tree", "--missing-ok")


async def completed(git: Git, tree: str, raw: str | None, paths: Collection[str]) -> str:
    """`raw`, where each of these files that it does not have as it was is as git would check it out.

    Those are the files of Git LFS, large ones that have a filter, and all where there is no `raw`.
    """
    entries = await entries_of(git, tree, paths)
    if raw and entries:
        words = fields(await git.do(STEP, "check-attr", "-z", "--stdin", "filter", given=joined(entries)))
        filtered = [path for path, value in zip(words[::3], words[2::3], strict=True) if not value.startswith("uns")]
        entries = dict((await entries_of(git, raw, filtered)).items() & entries.items())
    if not entries:
        return raw or tree
    with git.own_index() as passing, tempfile.TemporaryDirectory(prefix="roost-") as folder:
        await enter(passing, entries)
        await passing.do(STEP, "checkout-index", "--all", f"--prefix={folder}/")
        return await with_bytes(git, raw or tree, await stored(git, Path(folder), entries))


async def enter(git: Git, entries: Mapping[str, IndexEntry]) -> None:
    """Put these in git's index."""
    lines = joined(f"{mode} {blob}\t{path}" for path, (mode, blob) in entries.items())
    await git.do(STEP, "update-index", "-z", "--index-info", given=lines)


@asynccontextmanager
async def unconverting(git: Git) -> AsyncIterator[Git]:
    """A git with an empty index, which writes blobs to the checkout as they are."""
    kind = await git.do(STEP, "rev-parse", "--show-object-format")
    with tempfile.TemporaryDirectory(prefix="roost-") as folder:
        await Git(folder, git.environment).do(
            STEP, "init", "--quiet", "--bare", "--template=", f"--object-format={kind}"
        )
        Path(folder, "info").mkdir()
        Path(folder, "info/attributes").write_text(NO_CONVERSION)
        yield git.setting(GIT_DIR=folder, GIT_WORK_TREE=git.folder).configured("core.bare=false")


def is_blob(file: Path, blob: str) -> bool:
    """Whether a file's bytes, or a link's target, are those of the blob."""
    digest = hashlib.new("sha1" if len(blob) == 40 else "sha256", b"blob %d\0" % file.lstat().st_size)
    if file.is_symlink():
        digest.update(os.fsencode(os.readlink(file)))
    else:
        with file.open("rb") as opened:
            hashlib.file_digest(opened, lambda: digest)
    return digest.hexdigest() == blob


def _quoted(path: str) -> str:
    return '"' + re.sub(r'["\\\n\r]', lambda found: f"\\{ord(found[0]):03o}", path) + '"'
