"""A diff as lines to show, with syntax colours."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

if TYPE_CHECKING:
    from roost.shapes import Diff, Hunk

Piece = tuple[str, str]  # text, and the theme's name for its colour
SIGNS: dict[str, Literal["+", "-", " "]] = {"added": "+", "removed": "-", "same": " "}
PASSAGE = 100  # lines that are coloured together, when one of them comes into sight
LONGEST_COLORED = 500  # characters; some lexers take quadratic time
ROLES = {
    "Comment": "muted",
    "Keyword": "accent",
    "Operator.Word": "accent",
    "Name.Tag": "accent",
    "Generic.Heading": "accent",
    "Literal.String": "asking",
    "Literal.Number": "working",
    "Name.Builtin": "working",
    "Name.Function": "working",
    "Name.Class": "working",
}


class Passage:
    """Lines that follow one another in one version of a file, so that a string that spans them stays a string."""

    def __init__(self, path: str) -> None:
        self.lexer = _lexer(path.rpartition("/")[2])
        self.lines: list[str] = []

    @cached_property
    def pieces(self) -> list[list[Piece]]:
        if self.lexer is None or max(map(len, self.lines)) > LONGEST_COLORED:
            return [[(text, "")] for text in self.lines]
        lines: list[list[Piece]] = [[]]
        for _, kind, text in self.lexer.get_tokens_unprocessed("\n".join(self.lines) + "\n"):
            role = next((role for name, role in ROLES.items() if str(kind).startswith(f"Token.{name}")), "")
            first, *rest = text.split("\n")
            lines[-1].append((first, role))
            lines += [[(part, role)] for part in rest]
        # A review must show the very text, and a lexer may drop some.
        exact = ["".join(text for text, _ in pieces) for pieces in lines[: len(self.lines)]] == self.lines
        return lines if exact else [[(text, "")] for text in self.lines]


class Line(NamedTuple):
    kind: Literal["note", "listed", "file", "gap", "+", "-", " "]
    text: str
    file: int = -1  # its place among the diff's files
    number: int = 0  # in the new file, or for a removed line in the old
    role: str = "muted"  # of a note
    passage: Passage | None = None
    place: int = 0  # in its passage

    @property
    def pieces(self) -> list[Piece]:
        return self.passage.pieces[self.place] if self.passage else [(self.text, self.role)]


def lines_of(diff: Diff) -> Iterator[Line]:
    for index, file in enumerate(diff["files"]):
        yield Line("gap", "", index)
        yield Line("file", file["path"], index)
        yield from (Line("gap", note, index) for note in file.get("notes", ()))
        for count, hunk in enumerate(file.get("hunks", ())):
            if count or hunk["heading"]:
                yield Line("gap", f"⋯ {hunk['heading']}", index)
            yield from _of_hunk(index, file["path"], hunk)


def _of_hunk(index: int, path: str, hunk: Hunk) -> Iterator[Line]:
    passages: dict[bool, Passage] = {}  # by whether it is the old file
    for line in hunk["lines"]:
        if line["number"] is None:
            yield Line("gap", line["text"], index)
            continue
        old, code = line["kind"] == "removed", line["text"].expandtabs(4)
        if old not in passages or len(passages[old].lines) == PASSAGE:
            passages[old] = Passage(path)
        passages[old].lines.append(code)
        yield Line(SIGNS[line["kind"]], code, index, line["number"], "", passages[old], len(passages[old].lines) - 1)


@lru_cache(maxsize=4096)
def _lexer(name: str) -> Any:
    from pygments.lexers import find_lexer_class_for_filename

    stem, dot, ending = name.rpartition(".")
    if stem and stem != "any" and (usual := _lexer(f"any{dot}{ending}")):  # a search takes milliseconds
        return usual
    return (found := find_lexer_class_for_filename(name)) and found()
