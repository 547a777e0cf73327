"""Rules about what a terminal shows.

A vendor writes them, the daemon hands their plain `form` to the host, and the host matches them against a `Sight`.
Combine them with `&`, `|` and `~`. A match yields text: the pattern's groups named `text`, `text2` and so
on, each on a line, with no frame around them.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

Form = Sequence[Any]
Part = tuple[str, Any, Any]  # a kind of rule and its operands, where a rule within it is a number
WHOLE = 1000  # lines; no screen is taller
FRAME = " \t\xa0" + "".join(map(chr, range(0x2500, 0x25A0)))  # blanks, and what draws boxes and scroll bars


@dataclass(frozen=True)
class Sight:
    """A terminal at one moment."""

    lines: Sequence[str]  # the live screen; soft wraps joined, trailing blanks and blank last lines dropped
    before_cursor: str = ""  # the cursor's row, up to the cursor
    title: str = ""
    status: str | None = None  # the state last reported by OSC 7501
    modes: Collection[int] = ()  # which of `MODES` are on
    message: str = ""  # the words of the last report


MODES = (25, 1049, 2004)  # a visible cursor, the alternate screen, bracketed paste


@dataclass(frozen=True)
class Rule:
    form: Form

    def __and__(self, other: "Rule") -> "Rule":
        return Rule(("and", self.form, other.form))

    def __or__(self, other: "Rule") -> "Rule":
        return Rule(("or", self.form, other.form))

    def __invert__(self) -> "Rule":
        return Rule(("not", self.form))


class Screen(Rule):
    """`pattern` occurs on the screen, or in its `last` lines. `^` and `$` match at every line, `\\Z` at its end.

    A status line or a tall pane moves things, so prefer a pattern that says what comes last to a count of lines.
    """

    def __init__(self, pattern: str, *, last: int = WHOLE) -> None:
        super().__init__(("screen", pattern, last))


class Cursor(Rule):
    """`pattern` occurs in the cursor's row, left of the cursor: the way to tell a placeholder from a draft."""

    def __init__(self, pattern: str) -> None:
        super().__init__(("cursor", pattern))


class Title(Rule):
    """`pattern` occurs in the window title."""

    def __init__(self, pattern: str) -> None:
        super().__init__(("title", pattern))


class Reports(Rule):
    """The program's latest OSC 7501 report is one of `states`: idle, working, blocked, done or error.

    With `saying`, that pattern occurs in the report's message too.
    """

    def __init__(self, *states: str, saying: str = "") -> None:
        super().__init__(("status", states, saying) if saying else ("status", states))


CURSOR_SHOWN, ALTERNATE_SCREEN, PASTE_MODE = (Rule(("mode", mode)) for mode in MODES)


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
