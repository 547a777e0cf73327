"""Real programs' output, through each engine and the compositor, against tmux as an independent emulator."""

import shutil
import subprocess
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from roost.terminal import rows
from roost.terminal.style import Style, restyle, sgr
from roost.ui.canvas import Painter, block
from roost.ui.layout import Rect
from terminal.screens import ENGINES, RECORDINGS, emulator, picture, recording, seen

pytestmark = pytest.mark.parametrize("path", RECORDINGS, ids=lambda path: path.name.split(".")[0])


def in_tmux(cols, lines, bursts):
    """What tmux shows after each burst."""
    with TemporaryDirectory(dir="/tmp") as folder:
        for index, burst in enumerate(bursts):
            Path(folder, f"{index:04}").write_bytes(burst + b"\x1b[5n")
        # tmux answers the last query once it has drawn everything before it.
        script = """stty raw -echo
            for burst in 0*; do cat $burst; seen=; until [[ $seen == *'[0n' ]]; do IFS= read -rn1 c; seen+=$c; done
            tmux capture-pane -peN -t $TMUX_PANE > shown$burst; done; tmux wait-for -S done; sleep 60"""
        tmux = ["tmux", "-u", "-f", "/dev/null", "-S", f"{folder}/socket"]
        size = ["-x", str(cols), "-y", str(lines)]
        try:
            start = ["set", "-g", "status", "off", ";", "new", "-d", *size, "-c", folder, "bash", "-c", script]
            subprocess.run([*tmux, *start, ";", "wait-for", "done"], check=True, timeout=60)
        finally:
            subprocess.run([*tmux, "kill-server"])
        return [captured(path.read_text()) for path in sorted(Path(folder).glob("shown*"))]


def captured(text):
    style, lines = Style(), []
    for line in text.split("\n")[:-1]:
        first, *rest = line.split("\x1b[")
        runs = [(first, style)]
        for piece in rest:
            parameters, _, words = piece.partition("m")
            runs.append((words, style := restyle(style, parameters)))
        lines.append(seen(rows.from_ansi("".join(sgr(look) + words for words, look in runs))))
    return lines


def inked(screen):
    """The cells with a character in them. tmux does not capture the colour of erased ones."""
    return [[(x, *cell[:2]) for x, cell in enumerate(row) if cell[0] != " "] for row in screen]


@cache
def reference(path):
    return in_tmux(*recording(path))


def test_the_engines_agree_on_every_cell(path):
    cols, lines, bursts = recording(path)
    one, other = (emulator(name, cols, lines) for name in ENGINES)
    for burst in bursts:
        one.feed(burst)
        other.feed(burst)
        assert picture(one) == picture(other)
        assert (one.sight(), one.modes(), one.screen.cursor()) == (other.sight(), other.modes(), other.screen.cursor())


@pytest.mark.skipif(not shutil.which("tmux"), reason="tmux is not installed")
@pytest.mark.parametrize("name", ENGINES)
def test_a_composited_pane_looks_as_the_program_does_in_tmux(path, name):
    cols, lines, bursts = recording(path)
    terminal, painter, painted = emulator(name, cols, lines), Painter(), []
    shown = {}
    for burst in bursts:
        terminal.feed(burst)
        shown |= terminal.screen.changed_rows()
        painted.append(painter.replace(block(Rect(7, 2, cols, lines), [shown[y] for y in range(lines)]), None).encode())
    composited = in_tmux(cols + 9, lines + 3, painted)
    assert len(composited) == len(bursts)
    for ours, theirs in zip(composited, reference(path), strict=True):
        assert inked([row[7:] for row in ours[2:-1]]) == inked(theirs)
        assert not any(inked([row[:7] + row[7 + cols :] for row in ours]))
