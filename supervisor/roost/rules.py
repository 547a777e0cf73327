"""Rules about what a terminal shows, as a vendor writes them. Combine them with `&`, `|` and `~`."""

from dataclasses import dataclass

from roost.matching import MODES, Form

WHOLE = 1000  # lines; no screen is taller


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
