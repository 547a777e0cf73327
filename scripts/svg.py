"""A terminal's rows as an SVG picture."""

from collections.abc import Iterator, Sequence
from html import escape
from itertools import groupby

from roost.terminal import rows
from roost.terminal.screen import Colors, Rgb
from roost.terminal.style import Color, Style, restyle

WIDTH, HEIGHT, MARGIN = 9, 19, 14
FONTS = "ui-monospace,SFMono-Regular,Menlo,Consolas,'DejaVu Sans Mono',monospace"
# Fonts leave gaps between box characters, so these are drawn: each as its arms, from the middle of the cell.
ARMS = {"─": "lr", "━": "lr", "│": "ud", "├": "udr", "┤": "udl", "┬": "lrd", "┼": "udlr"}
ARMS |= {"╭": "dr", "╮": "dl", "╰": "ur", "╯": "ul", "┴": "lru", "┷": "lru", "└": "ur", "⎿": "ur"}
STROKES = {"l": f"h{-WIDTH / 2}", "r": f"h{WIDTH / 2}", "u": f"v{-HEIGHT / 2}", "d": f"v{HEIGHT / 2}"}


def picture(lines: Sequence[str], cols: int, colors: Colors) -> str:
    width, height = cols * WIDTH + 2 * MARGIN, len(lines) * HEIGHT + 2 * MARGIN
    shapes = [shape for y, row in enumerate(lines) for shape in _row(row, y * HEIGHT + MARGIN, colors)]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" height="{height}"'
        f' font-family="{FONTS}" font-size="15">\n'
        f'<rect width="{width}" height="{height}" rx="10" fill="{_hex(colors.background)}"/>\n'
        + "\n".join(shapes)
        + "\n</svg>\n"
    )


def _row(row: str, top: int, colors: Colors) -> Iterator[str]:
    for sgr, run in groupby(enumerate(rows.split(row)), key=lambda placed: placed[1].style):
        cells = [(MARGIN + x * WIDTH, rows.to_text(cell.text)) for x, cell in run]
        style = restyle(Style(), sgr[2:-1])
        ink, paper = _rgb(style.foreground, colors) or colors.foreground, _rgb(style.background, colors)
        if 7 in style.flags:
            ink, paper = paper or colors.background, ink
        if paper:
            yield _rect(cells[0][0], top, len(cells) * WIDTH, paper)
        for glyph, same in groupby(cells, key=lambda cell: cell[1] if cell[1] in (*ARMS, "▌") else ""):
            yield from _marks(glyph, list(same), top, ink, style)


def _marks(glyph: str, cells: list[tuple[int, str]], top: int, ink: Rgb, style: Style) -> Iterator[str]:
    faint = ' opacity=".55"' * (2 in style.flags)
    if glyph == "▌":
        yield from (_rect(x, top, WIDTH // 2, ink) for x, _ in cells)
    elif glyph:
        middle = top + HEIGHT / 2
        path = "".join(f"M{x + WIDTH / 2} {middle}{STROKES[arm]}" for x, _ in cells for arm in ARMS[glyph])
        if ARMS[glyph] == "lr":
            path = f"M{cells[0][0]} {middle}h{len(cells) * WIDTH}"
        yield f'<path d="{path}" stroke="{_hex(ink)}" stroke-width="{1 + (glyph == "━")}"{faint}/>'
    else:
        weight = ' font-weight="bold"' * (1 in style.flags) + ' font-style="italic"' * (3 in style.flags)
        # Each word is placed by itself, as some renderers heed only the first of a list of places.
        words = (list(word) for inked, word in groupby(cells, key=lambda cell: bool(cell[1].strip())) if inked)
        spans = "".join(
            f'<tspan x="{" ".join(str(x) for x, _ in word)}">{escape("".join(text[0] for _, text in word))}</tspan>'
            for word in words
        )
        if spans:
            yield f'<text y="{top + 14}" fill="{_hex(ink)}"{weight}{faint}>{spans}</text>'


def _rect(x: int, y: int, width: int, color: Rgb) -> str:
    return (
        f'<rect x="{x}" y="{y}" width="{width}" height="{HEIGHT}" fill="{_hex(color)}" shape-rendering="crispEdges"/>'
    )


def _rgb(color: Color, colors: Colors) -> Rgb:
    if len(color) != 1:
        return color
    if (index := color[0]) < 16:
        return colors.palette[index]
    if index >= 232:
        return [8 + 10 * (index - 232)] * 3
    return [level and 55 + 40 * level for level in ((index - 16) // step % 6 for step in (36, 6, 1))]


def _hex(color: Rgb) -> str:
    return "#" + bytes(color).hex()
