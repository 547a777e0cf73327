"""The list of all panes, each with its project, its folder and its program. It is filtered as the user types."""

from __future__ import annotations

from collections import Counter
from contextlib import suppress
from functools import partial
from pathlib import PurePath
from typing import TYPE_CHECKING

from roost.errors import RoostError
from roost.terminal.keys import Key, key_name
from roost.text import cut, inert
from roost.ui import attention
from roost.ui.dialogs import CANCEL, STEPS, Box, Field, item, window
from roost.ui.spans import line, width
from roost.ui.theme import BOLD, Theme
from roost.ui.workspace import Workspace

if TYPE_CHECKING:
    from roost.shapes import Pane, Running


class Chooser:
    cols = 110

    def __init__(self, space: Workspace) -> None:
        self._space, self._selected = space, space.focus
        self._filter = Field("Filter", "", len)
        self._running: dict[int, Running] = {}
        projects = {(pane["machine"], pane["project"]) for pane in space.panes.values()}
        self._names = Counter((machine, PurePath(path).name) for machine, path in projects)
        for machine in {pane["machine"] for pane in space.panes.values()}:  # one that is lost holds up no other
            there = [pane for pane in space.panes.values() if pane["machine"] == machine]
            space.link.call(partial(self._look, there), self._learn, None if machine else space.release)
            if machine is None:
                space.hold()  # what is typed meanwhile may name a program

    def press(self, key: Key) -> bool:
        name, found = key_name(key), self._found()
        at = self._index(found)
        if name == "Enter":
            if found:
                self._space.go_to(found[at]["id"])
            return not found
        if name in STEPS and len(name) > 1:
            self._selected = found[min(max(at + STEPS[name], 0), len(found) - 1)]["id"] if found else None
        else:
            self._filter.press(key)
            self._selected = None
        return name not in CANCEL

    def insert(self, text: str) -> None:
        self._filter.insert(text)
        self._selected = None

    def box(self, cols: int, rows: int, theme: Theme) -> Box:
        found, every = self._found(), [self._cells(pane) for pane in self._space.panes.values()]
        most = (cols // 5, cols // 6, cols // 4)
        widths = [
            min(limit, max((width((cells[n], "")) for cells in every), default=0)) for n, limit in enumerate(most)
        ]
        at, room = self._index(found), max(1, min(rows - 2, len(every)))
        listed = [self._row(pane, widths, cols, n == at, theme) for n, pane in enumerate(found)]
        shown = window(listed, at, room) or [line(cols, [("  No pane has those words.", theme.muted)])]
        typed = self._filter.row(cols, [("  ", "")], True, ("type to filter", theme.muted))
        steady = [""] * (room - len(shown))  # so that the box stays where it is as the list is filtered
        return Box("Panes", [typed, "", *shown, *steady], "Enter go there · ↑↓ choose · Esc close")

    def _row(self, pane: Pane, widths: list[int], cols: int, selected: bool, theme: Theme) -> str:
        mark, (name, project, folder, program) = attention.mark(pane), self._cells(pane)
        project, folder = _ending(project, widths[1]), _ending(folder, widths[2])
        color, left = getattr(theme, mark.role), []
        for text, wide, style in zip((name, project, folder), widths, (BOLD, "", theme.muted), strict=True):
            fitted = cut(text, wide)
            left.append((fitted + " " * (wide + 2 - width((fitted, ""))), style))
        state = "" if mark.word == "running" else f" {mark.word}"
        return item(cols, [(f"{mark.glyph} ", color), *left, (program, "")], [(state, color)], selected, theme)

    def _cells(self, pane: Pane) -> tuple[str, str, str, str]:
        running, project = self._running.get(pane["id"]), PurePath(pane["project"])
        folder = PurePath(running["folder"] if running else pane["cwd"])
        if folder.is_relative_to(project):
            where = str(folder.relative_to(project))
        else:
            where = pane["branch"] if pane["branch"] and folder.is_relative_to(pane["cwd"]) else str(folder)
        program = running["programs"][0] if running and running["programs"] else pane["vendor"]
        label = project.parts[-2 if self._names[pane["machine"], project.name] > 1 else -1 :]
        return pane["name"], inert(str(PurePath(*label))), inert(where), inert(program)

    def _found(self) -> list[Pane]:
        words = self._filter.text.lower().split()
        panes = [pane for group in self._space.projects().values() for pane in group]
        texts = (" ".join([*self._cells(pane), attention.mark(pane).word]).lower() for pane in panes)
        return [pane for pane, text in zip(panes, texts, strict=True) if all(word in text for word in words)]

    def _index(self, found: list[Pane]) -> int:
        """With none selected, the one that has the very name that was typed, or else the first."""
        wanted = (at for at, pane in enumerate(found) if pane["id"] == self._selected)
        named = (at for at, pane in enumerate(found) if pane["name"] == self._filter.text.strip())
        return next(wanted, next(named, 0))

    def _look(self, panes: list[Pane]) -> dict[int, Running]:
        found = {}
        for pane in (each for each in panes if each["state"] == "running"):
            with suppress(RoostError):  # its row then has only what the sidebar knows
                found[pane["id"]] = self._space.link.client.running(pane["name"])
        return found

    def _learn(self, found: dict[int, Running]) -> None:
        self._running |= found
        self._space.stale = True


def _ending(path: str, most: int) -> str:
    """A path's last parts say the most."""
    return path if len(path) <= most else "…" + path[1 - most :]
