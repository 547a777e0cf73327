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
Searched = dict[tuple[str, int], str | None]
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
        super().__init__(("screen", re.compile(pattern).pattern, last))


class Cursor(Rule):
    """`pattern` occurs in the cursor's row, left of the cursor: the way to tell a placeholder from a draft."""

    def __init__(self, pattern: str) -> None:
        super().__init__(("cursor", re.compile(pattern).pattern))


class Title(Rule):
    """`pattern` occurs in the window title."""

    def __init__(self, pattern: str) -> None:
        super().__init__(("title", re.compile(pattern).pattern))


class Reports(Rule):
    """The program's latest OSC 7501 report is one of `states`: idle, working, blocked, done or error.

    With `saying`, that pattern occurs in the report's message too.
    """

    def __init__(self, *states: str, saying: str = "") -> None:
        super().__init__(("status", states, re.compile(saying).pattern) if saying else ("status", states))


CURSOR_SHOWN, ALTERNATE_SCREEN, PASTE_MODE = (Rule(("mode", mode)) for mode in MODES)


def match(form: Form, sight: Sight) -> str | None:
    """The text that the rule yields, or None if it does not hold. A form from a later roost never holds."""
    return _match(form, sight, {})


def holding(forms: Mapping[str, Form], sight: Sight) -> dict[str, str]:
    """The text of each rule that holds. Rules share patterns, and the screen is searched once for each."""
    searched: Searched = {}
    return {name: text for name, form in forms.items() if (text := _match(form, sight, searched)) is not None}


def _match(form: Form, sight: Sight, searched: Searched) -> str | None:
    match form:
        case ["screen", pattern, last]:
            if (pattern, last) not in searched:
                searched[pattern, last] = _search(pattern, "\n".join(sight.lines[-last:]))
            return searched[pattern, last]
        case ["cursor", pattern]:
            return _search(pattern, sight.before_cursor)
        case ["title", pattern]:
            return _search(pattern, sight.title)
        case ["status", states]:
            return "" if sight.status in states else None
        case ["status", states, pattern]:
            return _search(pattern, sight.message) if sight.status in states else None
        case ["mode", mode]:
            return "" if mode in sight.modes else None
        case ["not", inner]:
            return "" if _match(inner, sight, searched) is None else None
        case ["or", left, right]:
            return first if (first := _match(left, sight, searched)) is not None else _match(right, sight, searched)
        case ["and", left, right]:
            if (first := _match(left, sight, searched)) is None or (second := _match(right, sight, searched)) is None:
                return None
            return first or second
    return None


def _search(pattern: str, text: str) -> str | None:
    found = re.search(pattern, text, re.MULTILINE)
    if found is None:
        return None
    parts = (part for name, part in sorted(found.groupdict().items()) if part and name.startswith("text"))
    return "\n".join(filter(None, (line.strip(FRAME) for part in parts for line in part.splitlines())))
