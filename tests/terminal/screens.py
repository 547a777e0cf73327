"""Ways to compare screens."""

import gzip
import json
from pathlib import Path

from roost.terminal import rows
from roost.terminal.emulator import Emulator
from roost.terminal.engines import engine
from roost.terminal.style import Style, restyle

ENGINES = ("ghostty", "pyte")
RECORDINGS = sorted((Path(__file__).parents[2] / "fixtures/recordings").glob("*.json.gz"))


def emulator(name, cols=20, lines=5, scrollback=100):
    return Emulator(engine(name)(cols, lines, scrollback))


def recording(path):
    recorded = json.loads(gzip.decompress(path.read_bytes()))
    return recorded["cols"], recorded["rows"], [burst.encode(errors="surrogateescape") for burst in recorded["output"]]


def seen(row):
    """A row as an eye takes it: a blank has no colour of its own, and blanks at the end are nothing."""
    cells = []
    for text, sgr, link in rows.split(row):
        style = restyle(Style(), sgr[2:-1])
        if text == " " and 7 not in style.flags and not style.underline:
            style = Style(background=style.background)
        cells.append((text, style, link))
    while cells and cells[-1] == (" ", Style(), ""):
        cells.pop()
    return cells


def picture(terminal):
    return [seen(row) for row in terminal.screen.history(0)]
