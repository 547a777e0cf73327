"""Choosing a screen engine."""

from collections.abc import Callable
from functools import cache

from roost.terminal.screen import Engine


@cache
def engine(name: str | None = None) -> Callable[[int, int, int], Engine]:
    """libghostty-vt where its wheel is installed, and pyte elsewhere or when named.

    It makes a screen from columns, rows and lines of scrollback.
    """
    from importlib.util import find_spec

    if name != "pyte" and find_spec("pyghostty"):
        from roost.terminal.ghostty import GhosttyScreen

        return GhosttyScreen
    from roost.terminal.pyte_screen import PyteScreen

    return PyteScreen
