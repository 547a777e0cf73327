"""Matching rules against what a terminal shows.

The daemon hands a host each rule's plain `form`. A match yields text: the pattern's groups named `text`, `text2` and
so on, each on a line, with no frame around them.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

Form = Sequence[Any]
Part = tuple[str, Any, Any]  # a kind of rule and its operands, where a rule within it is a number
FRAME = " \t\xa0" + "".join(map(chr, range(0x2500, 0x25A0)))  # blanks, and what draws boxes and scroll bars


class Sight(NamedTuple):
    """A terminal at one moment."""

    lines: Sequence[str]  # the live screen; soft wraps joined, trailing blanks and blank last lines dropped
    before_cursor: str = ""  # the cursor's row, up to the cursor
    title: str = ""
    status: str | None = None  # the state last reported by OSC 7501
    modes: Collection[int] = ()  # which of `MODES` are on
    message: str = ""  # the words of the last report


MODES = (25, 1049, 2004)  # a visible cursor, the alternate screen, bracketed paste


def match(form: Form, sight: Sight) -> str | None:
    """The text that the rule yields, or None if it does not hold. A form from a later roost never holds."""
    return RuleSet({"": form}).holding(sight).get("")


class RuleSet:
    """Named rules, made ready to be tried often. They share most of their parts, and each part is tried once.

    Their patterns are compiled only here, as that would take most of the time of loading a plugin.
    """

    def __init__(self, forms: Mapping[str, Form]) -> None:
        self._numbers: dict[Part, int] = {}
        self._named = {name: self._add(form) for name, form in forms.items()}
        self._parts = list(self._numbers)
        self.kinds = {part[0] for part in self._parts}

    def holding(self, sight: Sight) -> dict[str, str]:
        """The text of each rule that holds."""
        known: dict[int, str | None] = {}
        return {name: text for name, at in self._named.items() if (text := self._try(at, sight, known)) is not None}

    def _add(self, form: Form) -> int:
        part: Part
        match form:
            case ["screen", pattern, last]:
                part = "screen", re.compile(pattern, re.MULTILINE), last
            case ["cursor" | "title" as kind, pattern]:
                part = kind, re.compile(pattern, re.MULTILINE), None
            case ["status", states]:
                part = "status", tuple(states), None
            case ["status", states, pattern]:
                part = "status", tuple(states), re.compile(pattern, re.MULTILINE)
            case ["mode", mode]:
                part = "mode", mode, None
            case ["not", inner]:
                part = "not", self._add(inner), None
            case ["or" | "and" as kind, left, right]:
                part = kind, self._add(left), self._add(right)
            case _:
                part = "unknown", None, None
        return self._numbers.setdefault(part, len(self._numbers))

    def _try(self, at: int, sight: Sight, known: dict[int, str | None]) -> str | None:
        if at in known:
            return known[at]
        kind, first, second = self._parts[at]
        text = None
        if kind == "and":
            left = self._try(first, sight, known)
            if left is not None and (right := self._try(second, sight, known)) is not None:
                text = left or right
        elif kind == "or":
            if (text := self._try(first, sight, known)) is None:
                text = self._try(second, sight, known)
        elif kind == "not":
            text = "" if self._try(first, sight, known) is None else None
        elif kind == "screen":
            text = _search(first, "\n".join(sight.lines[-second:]))
        elif kind == "cursor":
            text = _search(first, sight.before_cursor)
        elif kind == "title":
            text = _search(first, sight.title)
        elif kind == "status" and sight.status in first:
            text = _search(second, sight.message) if second else ""
        elif kind == "mode" and first in sight.modes:
            text = ""
        known[at] = text
        return text


def _search(pattern: re.Pattern[str], text: str) -> str | None:
    found = pattern.search(text)
    if found is None:
        return None
    parts = (part for name, part in sorted(found.groupdict().items()) if part and name.startswith("text"))
    return "\n".join(filter(None, (line.strip(FRAME) for part in parts for line in part.splitlines())))
