"""Where a line of one tree is in another."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from roost import shapes
from roost.checkouts import diffs, hunks
from roost.checkouts.git import Git, literal


class LinePlace(NamedTuple):
    path: str
    line: int
    gone: bool = False  # it was changed or removed, and this is where it stood


class LineTracker:
    """Compares each pair of trees, and each file in them, once."""

    def __init__(self, git: Git) -> None:
        self._git = git.configured("diff.suppressBlankEmpty=false").setting(GIT_DIFF_OPTS="")
        self._files: dict[tuple[str, str], dict[str, shapes.ChangedFile]] = {}
        self._hunks: dict[tuple[str, str, str], list[shapes.Hunk]] = {}

    async def follow(self, path: str, line: int, old: str, new: str) -> LinePlace:
        if (old, new) not in self._files:
            self._files[old, new] = {
                each["was"] or each["path"]: each for each in await diffs.files(self._git, old, new)
            }
        if (file := self._files[old, new].get(path)) is None:
            return LinePlace(path, line)
        if file["status"] == "deleted" or file["binary"]:
            return LinePlace(path, line, gone=True)
        if (old, new, path) not in self._hunks:
            asked = ["diff-tree", "-r", "-M", "-U1", old, new, "--", *literal(diffs.paths([file]))]
            patch = os.fsdecode((await self._git.run("follow a line", asked, first=diffs.LONGEST_PATCH)).output)
            self._hunks[old, new, path] = [hunk for part in hunks.parse(patch.split("\n")[:-1]) for hunk in part.hunks]
        return LinePlace(file["path"], *moved(line, self._hunks[old, new, path]))


def moved(number: int, changes: Sequence[shapes.Hunk]) -> tuple[int, bool]:
    """A line's new number, and whether it is gone. One that was cut and pasted, or indented, is found by its text."""
    shift = 0
    for hunk in changes:
        old, new = hunk["old"], hunk["new"]
        if old > number:
            break
        for line in hunk["lines"]:
            if old == number and line["kind"] == "same":
                return new, False
            if old == number and line["kind"] == "removed":
                twin = _only_twin(line["text"].strip(), changes)
                return twin or max(new, 1), twin is None
            old, new = hunks.after(line, old, new)
        shift = new - old
    return number + shift, False


def _only_twin(text: str, changes: Sequence[shapes.Hunk]) -> int | None:
    alike = [line for hunk in changes for line in hunk["lines"] if line["text"].strip() == text]
    added, removed = ([line for line in alike if line["kind"] == kind] for kind in ("added", "removed"))
    return added[0]["number"] if text and len(added) == len(removed) == 1 else None
