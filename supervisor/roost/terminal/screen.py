"""The interface that both screen engines meet."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

Rgb = Sequence[int]


class Colors(NamedTuple):
    """What programs are told when they ask about the terminal's colours."""

    foreground: Rgb = (220, 220, 220)
    background: Rgb = (0, 0, 0)
    palette: Sequence[Rgb] = ()  # the first entries; the rest are the engine's own

    @property
    def light(self) -> bool:
        red, green, blue = self.background
        return 0.299 * red + 0.587 * green + 0.114 * blue > 128


class Engine(Protocol):
    """A grid of cells and the history above it. Rows are in the format of `roost.terminal.rows`."""

    cols: int
    rows: int

    def feed(self, data: bytes) -> bytes:
        """Take a program's output, and return the answers to any queries in it."""

    def resize(self, cols: int, rows: int) -> bytes:
        """Reflow, and return the size report that the program may have asked for."""

    def set_colors(self, colors: Colors) -> None: ...

    def mode(self, number: int) -> bool:
        """Whether a DEC private mode is on. 1049 stands for the alternate screen, however it was entered."""

    def between_sequences(self) -> bool: ...

    def kitty_flags(self) -> int: ...

    def title(self) -> str: ...

    def cursor(self) -> tuple[int, int]: ...

    def before_cursor(self) -> str: ...

    def text(self, history: int = 0) -> str:
        """The screen and up to `history` rows above it, with soft wraps joined and no blanks at the ends of lines."""

    def changed_rows(self) -> dict[int, str]:
        """At least the rows that changed since the last call."""

    def history(self, limit: int) -> list[str]:
        """Up to `limit` rows of history and then the screen's, with soft wraps marked."""

    def compact(self) -> None:
        """Give back memory. Called when output pauses."""
