"""The workspace's own styles, each as SGR parameters."""

from typing import NamedTuple

from roost.config import COLOR_NAMES, Palette
from roost.terminal.screen import Colors

BOLD, REVERSE = ";1", ";7"
BEHIND = ("highlight", "added", "removed")


class Theme(NamedTuple):
    accent: str = ""
    asking: str = ""
    working: str = ""
    done: str = ""
    failed: str = ""
    muted: str = ";2"
    border: str = ";2"
    highlight: str = ""  # this and the next two are backgrounds
    added: str = ""
    removed: str = ""


def theme(palette: Palette, outer: Colors | None, no_color: bool = False) -> Theme:
    """Hues are the terminal's own. Greys are steps away from its background, once it has told us that."""
    chosen = {"accent": "blue", "asking": "yellow", "working": "cyan", "done": "green", "failed": "red"}
    if outer:
        level, toward = sum(outer.background) / 3, -1 if outer.light else 1
        steps = {"highlight": 16, "border": 50, "muted": 125}
        chosen |= {role: _grey(level + toward * step) for role, step in steps.items()}
        chosen |= {"asking": "130", "working": "30", "done": "28"} if outer.light else {"accent": "bright_blue"}
        chosen |= {"added": "194", "removed": "224"} if outer.light else {"added": "22", "removed": "52"}
    chosen = ({} if no_color else chosen) | {role: color for role, color in palette._asdict().items() if color}
    return Theme(**{role: _parameters(color, 40 if role in BEHIND else 30) for role, color in chosen.items()})


def _grey(level: float) -> str:
    return str(232 + min(max(round((level - 8) / 10), 0), 23))


def _parameters(color: str, base: int) -> str:
    if color in COLOR_NAMES:
        bright, hue = divmod(COLOR_NAMES.index(color), 8)
        return f";{base + hue + 60 * bright}"
    if color.startswith("#"):
        return f";{base + 8};2;" + ";".join(map(str, bytes.fromhex(color[1:])))
    return f";{base + 8};5;{color}"
