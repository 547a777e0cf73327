"""What differs between two trees. git's plumbing is used, so the user's config cannot change what is printed."""

import os
import re
from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple

from roost import shapes
from roost.checkouts.git import Git, fields
from roost.text import excerpt

LONGEST_PATCH = 8 << 20  # bytes
STATUSES: dict[str, Literal["added", "modified", "deleted", "renamed"]] = {"A": "added", "D": "deleted", "R": "renamed"}
RENAME = re.compile(r'^rename (?:from|to) "?', re.MULTILINE)  # git gives these paths no prefix
ABSENT = "000000"  # the mode of a file that a tree lacks


class Change(NamedTuple):
    path: str
    old_mode: str
    old_blob: str
    mode: str
    blob: str


async def changes(git: Git, old: str, new: str) -> list[Change]:
    """Path by path, with no renames."""
    if old == new:
        return []
    words = fields(await git.do("list the changes", "diff-tree", "-r", "-z", "--ignore-submodules=none", old, new))
    entries = zip((word[1:].split() for word in words[::2]), words[1::2], strict=True)
    return [Change(path, old_mode, old_blob, mode, blob) for (old_mode, mode, old_blob, blob, _), path in entries]


async def files(git: Git, old: str, new: str, without: Collection[str] = ()) -> list[shapes.ChangedFile]:
    if old == new:
        return []
    listing = await git.do("list the changes", *_comparing(old, new, without, "-z", "--raw", "--numstat"))
    words, named = iter(fields(listing)), []
    counts: list[list[str]] = []
    for word in words:
        if word.startswith(":"):
            status = STATUSES.get(word.split()[-1][0], "modified")
            named.append((status, next(words) if status == "renamed" else None, next(words)))
        else:
            *numbers, path = word.split("\t", 2)
            counts.append(numbers)
            if not path:  # a rename's two paths follow
                next(words)
                next(words)
    return [
        shapes.ChangedFile(
            path=path,
            status=status,
            added=int(added.replace("-", "0")),
            removed=int(removed.replace("-", "0")),
            binary=added == "-",
            was=was,
        )
        for (status, was, path), (added, removed) in zip(named, counts, strict=True)
    ]


async def patch(
    git: Git, old: str, new: str, without: Collection[str], *, binary: bool, prefix: str = ""
) -> tuple[str, bool]:
    """Also whether it is whole. With `binary` it has the content of binary files too, as `git apply` needs."""
    exact = git.configured("diff.suppressBlankEmpty=false").setting(GIT_DIFF_OPTS="")
    sides = f"--src-prefix=a/{prefix}", f"--dst-prefix=b/{prefix}"
    asked = _comparing(old, new, without, "--binary" if binary else "--patch", *sides)
    done = await exact.run("show the changes", asked, first=LONGEST_PATCH)
    text = os.fsdecode(done.output[: done.output.rfind(b"\n") + 1])
    return RENAME.sub(lambda found: found[0] + prefix, text) if prefix else text, not done.cut


def under(prefix: str, changed: Sequence[shapes.ChangedFile]) -> list[shapes.ChangedFile]:
    return [{**file, "path": prefix + file["path"], "was": file["was"] and prefix + file["was"]} for file in changed]


def paths(changed: Sequence[shapes.ChangedFile]) -> list[str]:
    return [path for file in changed for path in (file["was"], file["path"]) if path]


def total(changed: Sequence[shapes.ChangedFile]) -> shapes.Changes:
    added, removed = sum(file["added"] for file in changed), sum(file["removed"] for file in changed)
    return shapes.Changes(files=len(changed), added=added, removed=removed)


def listed(names: Sequence[str], most: int = 10) -> str:
    """File names for a sentence."""
    more = f" and {len(names) - most:,} more" if names[most:] else ""
    return ", ".join(excerpt(path, 200) for path in names[:most]) + more


def _comparing(old: str, new: str, without: Collection[str], *form: str) -> list[str]:
    excluded = (f":(exclude,literal){path}" for path in without)
    return ["diff-tree", "-r", "-M", "--ignore-submodules=none", *form, old, new, "--", *excluded]
