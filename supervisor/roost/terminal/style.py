"""A cell's style, and the one SGR sequence that states it. Both engines write styles this way."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

Color = tuple[int, ...]  # nothing for the default, a palette index, or red, green and blue

_FLAGS = (1, 2, 3, 5, 7, 8, 9, 53)
_CLEARS = {22: {1, 2}, 23: {3}, 25: {5}, 27: {7}, 28: {8}, 29: {9}, 55: {53}}
_COLORS = {3: "foreground", 4: "background", 5: "underline_color", 9: "foreground", 10: "background"}


class Style(NamedTuple):
    flags: frozenset[int] = frozenset()  # by their SGR parameters
    underline: int = 0
    foreground: Color = ()
    background: Color = ()
    underline_color: Color = ()


@lru_cache(maxsize=1024)
def sgr(style: Style) -> str:
    flags = "".join(f";{flag}" for flag in sorted(style.flags))
    underline = {0: "", 1: ";4"}.get(style.underline, f";4:{style.underline}")
    colors = _color(30, style.foreground) + _color(40, style.background) + _color(50, style.underline_color)
    return f"\x1b[0{flags}{underline}{colors}m"


@lru_cache(maxsize=1024)
def restyle(style: Style, parameters: str) -> Style:
    """`style` after an SGR sequence with these parameters."""
    groups = ([int(part or 0) for part in group.split(":")] for group in parameters.split(";"))
    for code, *more in groups:
        tens, unit = divmod(code, 10)
        if code == 0:
            style = Style()
        elif code in _FLAGS or code in _CLEARS:
            style = style._replace(flags=style.flags - _CLEARS[code] if code in _CLEARS else style.flags | {code})
        elif code in (4, 21, 24):
            style = style._replace(underline=min(more[0], 5) if more else {4: 1, 21: 2, 24: 0}[code])
        elif code in (38, 48, 58):
            style = _painted(style, tens, _extended(more, groups))
        elif code in (39, 49, 59):
            style = _painted(style, tens, ())
        elif tens in (3, 4, 9, 10) and unit < 8:
            style = _painted(style, tens, (unit + 8 if tens > 4 else unit,))
    return style


def _painted(style: Style, tens: int, color: Color) -> Style:
    return Style(**{**style._asdict(), _COLORS[tens]: color})


def _extended(more: list[int], groups: Iterator[list[int]]) -> Color:
    """The colour after 38, 48 or 58, whose parts follow colons or semicolons."""
    kind = (more or next(groups, [0]))[0]
    count = {5: 1, 2: 3}.get(kind, 0)
    values = ([0, 0, *more[1:]])[-count:] if more else [next(groups, [0])[0] for _ in range(count)]
    return tuple(value & 255 for value in values[:count])


def _color(base: int, color: Color) -> str:
    match color:
        case (index,) if index < 16 and base != 50:
            return f";{base + index % 8 + 60 * (index // 8)}"
        case (index,):
            return f";{base + 8};5;{index}"
        case (red, green, blue):
            return f";{base + 8};2;{red};{green};{blue}"
    return ""
