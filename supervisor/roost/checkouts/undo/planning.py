"""What an undo or a redo would make of the files. It is a merge with them as they are, so later edits are kept."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from roost import shapes
from roost.checkouts import diffs, merging, own_bytes
from roost.checkouts.diffs import Change
from roost.checkouts.git import Git
from roost.checkouts.rows import Checkpoint, Snapshot, Undo
from roost.errors import Conflict


class Reversal(NamedTuple):
    """From one state of the files back to another. Each is a tree as git has it, and one of their own bytes."""

    old: tuple[str, str | None]
    new: tuple[str, str | None]
    left_out: list[str]
    exact: bool = False  # the trees of own bytes lack nothing

    @classmethod
    def of_turn(cls, kept: Checkpoint) -> "Reversal":
        assert kept.opening and kept.closing
        old, new = ((each["tree"], each.get("raw")) for each in (kept.closing, kept.opening))
        return cls(old, new, [*kept.opening["left_out"], *kept.closing["left_out"]])

    @classmethod
    def of_undo(cls, undo: Undo) -> "Reversal":
        return cls((undo.new, None), (undo.old, None), undo.left_out, exact=undo.raw)


class UndoPlan(NamedTuple):
    old: str
    new: str
    changes: list[Change]
    files: list[shapes.ChangedFile]
    left_out: list[str]


def check_undoable(taken: Sequence[Checkpoint], name: str, *, force: bool) -> None:
    for each in taken:
        if not (each.opening and each.closing):
            raise Conflict(f"Turn {each.turn} has no checkpoints. They have expired, or were never taken.")
        if each.doubt and not force:
            look = f"See `roost diff {name} --turn {each.turn}`; --force takes all of that back."
            raise Conflict(f"Turn {each.turn} is not undone. {each.doubt}", look)


def made_commits(taken: Sequence[Checkpoint]) -> bool:
    return any(each.opening and each.closing and each.opening["head"] != each.closing["head"] for each in taken)


async def plan(git: Git, now: Snapshot, reversals: Sequence[Reversal], verb: str) -> UndoPlan:
    left_out = {path.rstrip("/"): path for each in (now["left_out"], *(r.left_out for r in reversals)) for path in each}
    steps, touched = [], set[str]()
    for reversal in reversals:
        paths = {each.path for each in await diffs.changes(git, reversal.old[0], reversal.new[0])} - left_out.keys()
        steps.append([await _own_bytes(git, reversal, *trees, paths) for trees in (reversal.old, reversal.new)])
        touched |= paths
    on_disk = await own_bytes.stored(git, Path(git.folder), touched)
    tree = start = await own_bytes.with_bytes(git, now.get("raw", now["tree"]), on_disk)
    for old, new in steps:
        tree, conflicts = await merging.replay(git, tree, old, new)
        if overlapping := [path for path in conflicts if path not in left_out]:
            raise Conflict(
                f"Cannot {verb}, as a later edit overlaps in: {diffs.listed(overlapping)}.", "Nothing was changed."
            )
    changes = [each for each in await diffs.changes(git, start, tree) if each.path not in left_out]
    return UndoPlan(start, tree, changes, await diffs.files(git, start, tree, left_out), sorted(left_out.values()))


async def _own_bytes(git: Git, reversal: Reversal, tree: str, raw: str | None, paths: set[str]) -> str:
    return tree if reversal.exact else await own_bytes.completed(git, tree, raw, paths)
