"""What differs between two trees. git's plumbing is used, so the user's config cannot change what is printed."""

from collections.abc import Collection, Sequence
from typing import Literal

from roost import shapes
from roost.text import excerpt
from roost.work.git import Git, fields

LONGEST_PATCH = 8 << 20  # characters
STATUSES: dict[str, Literal["added", "modified", "deleted", "renamed"]] = {"A": "added", "D": "deleted", "R": "renamed"}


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
                next(words), next(words)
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


async def patch(git: Git, old: str, new: str, without: Collection[str] = ()) -> tuple[str, bool]:
    """Also whether it is whole."""
    _, text = await git.run("show the changes", *_comparing(old, new, without, "--patch"))
    if len(text) <= LONGEST_PATCH:
        return text, True
    return text[: text.rfind("\n", 0, LONGEST_PATCH) + 1], False


def total(changed: Sequence[shapes.ChangedFile]) -> shapes.Changes:
    added, removed = sum(file["added"] for file in changed), sum(file["removed"] for file in changed)
    return shapes.Changes(files=len(changed), added=added, removed=removed)


def listed(paths: Sequence[str], most: int = 10) -> str:
    """File names for a sentence."""
    more = f" and {len(paths) - most:,} more" if paths[most:] else ""
    return ", ".join(excerpt(path, 200) for path in paths[:most]) + more


def _comparing(old: str, new: str, without: Collection[str], *form: str) -> list[str]:
    return ["diff-tree", "-r", "-M", *form, old, new, "--", *(f":(exclude,literal){path}" for path in without)]
