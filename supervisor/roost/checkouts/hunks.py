"""Reading a patch. This is the one place that does: the reviews are served its hunks."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from roost import shapes

HEAD = re.compile(r"@@ -(\d+)\S* \+(\d+)\S* @@ ?(.*)")
MODE = re.compile(r"(?:new|new file) mode (\d+)")
MODES = {"100755": "It is executable.", "120000": "It is a link.", "160000": "It is a submodule."}
MOST_LINES = 100_000  # of a patch; as JSON, short lines take fifty times their size


class FilePatch(NamedTuple):
    notes: list[str]
    hunks: list[shapes.Hunk]


def with_hunks(diff: shapes.Diff) -> shapes.Diff:
    """The same diff, with hunks in each file in place of its patch."""
    files, whole = of_files(diff["files"], diff["patch"], whole=diff["whole"])
    return {**diff, "files": files, "patch": "", "whole": whole}


def of_files(files: Sequence[shapes.ChangedFile], patch: str, *, whole: bool) -> tuple[list[shapes.ChangedFile], bool]:
    """Each with its part of their patch; and whether they still have all of it."""
    *lines, rest = patch.split("\n", MOST_LINES)
    parts, whole = parse(lines), whole and not rest
    if parts and not whole:
        parts[-1].notes.append("It may be cut short, as the diff is too long.")
    parts += [FilePatch(["It is not shown, as the diff is too long."], [])] * (len(files) - len(parts))
    return [{**file, "notes": part.notes, "hunks": part.hunks} for file, part in zip(files, parts, strict=False)], whole


def parse(lines: Sequence[str]) -> list[FilePatch]:
    """One for each file, in the patch's order."""
    parts: list[FilePatch] = []
    title, hunk, old, new = "", None, 0, 0
    for text in lines:
        if text.startswith("diff --git "):
            if text != title:  # a file that became a link has two parts, under the same title
                parts.append(FilePatch([], []))
            title, hunk = text, None
        elif head := HEAD.match(text):
            old, new = int(head[1]), int(head[2])
            hunk = shapes.Hunk(old=old, new=new, heading=head[3].removesuffix("\r"), lines=[])
            parts[-1].hunks.append(hunk)
        elif hunk is None:
            parts[-1].notes.extend(_notes(text))
        else:
            line = _line(text, old, new)
            hunk["lines"].append(line)
            old, new = after(line, old, new)
    return parts


def after(line: shapes.DiffLine, old: int, new: int) -> tuple[int, int]:
    """The numbers that follow a line, in the old file and in the new."""
    return old + (line["kind"] in ("same", "removed")), new + (line["kind"] in ("same", "added"))


def _line(text: str, old: int, new: int) -> shapes.DiffLine:
    sign, code = text[:1], text[1:].removesuffix("\r")
    if sign == "\\":
        return {"kind": "note", "number": None, "text": "No newline at the end."}
    if sign == "-":
        return {"kind": "removed", "number": old, "text": code}
    return {"kind": "added" if sign == "+" else "same", "number": new, "text": code}


def _notes(header: str) -> list[str]:
    if header.startswith(("Binary files ", "GIT binary patch")):
        return ["It is binary."]
    if header == "new mode 100644":
        return ["It is no longer executable."]
    return [MODES[mode[1]]] if (mode := MODE.fullmatch(header)) and mode[1] in MODES else []
