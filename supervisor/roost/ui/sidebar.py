"""Every pane at a glance, grouped by project."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import PurePath
from typing import TYPE_CHECKING, NamedTuple

from roost.text import plural, without_commands
from roost.ui import attention
from roost.ui.spans import Span, line, wrap
from roost.ui.theme import BOLD, REVERSE, Theme
from roost.ui.work_rows import work_rows

if TYPE_CHECKING:
    from roost.shapes import Pane

FOLDS_BELOW = 80  # columns


class Entry(NamedTuple):
    row: str
    pane: Pane | None = None


class Planned(NamedTuple):
    """A row that is not drawn yet. Most rows of a long list never are."""

    left: Sequence[Span] = ()
    right: Sequence[Span] = ()
    pane: Pane | None = None


class Sidebar(NamedTuple):
    projects: Mapping[str, list[Pane]]
    focus: int | None
    cols: int
    theme: Theme
    now: float
    remedy_key: str = ""  # with the prefix, or "" if it has none

    def entries(self, rows: int, scroll: int | None) -> tuple[list[Entry], int]:
        """What fits in `rows`, and how far it is scrolled. With no `scroll`, the focused pane is kept in view."""
        count = sum(map(len, self.projects.values()))
        for density in (0, 1, 2) if count < rows else ():
            if len(entries := list(islice(self._all(density), rows + 1))) <= rows:
                return [*map(self._drawn, entries)], 0
        entries = list(self._all(2))
        room = max(1, rows - 2)
        if scroll is None:
            focused = [y for y, entry in enumerate(entries) if entry.pane and entry.pane["id"] == self.focus]
            scroll = focused[0] - room // 2 if focused else 0
        scroll = min(max(scroll, 0), len(entries) - room)
        above, below = self._more("↑", entries[:scroll]), self._more("↓", entries[scroll + room :])
        return [above, *map(self._drawn, entries[scroll : scroll + room]), below], scroll

    def _drawn(self, planned: Planned) -> Entry:
        left, right, pane = planned
        if not pane:
            return Entry(line(self.cols, left) if left else "")
        edge, under = ("▌", self.theme.highlight) if pane["id"] == self.focus else (" ", "")
        return Entry(line(self.cols, [(edge, self.theme.accent), *left], [*right, (" ", "")], under=under), pane)

    def _all(self, density: int) -> Iterator[Planned]:
        """0 is airy, 1 drops the gaps, and 2 gives one line to a pane unless it needs somebody."""
        names = Counter(PurePath(project).name for project in self.projects)
        for index, (project, panes) in enumerate(self.projects.items()):
            if index and density < 2:
                yield Planned()
            path = PurePath(project)
            name = path.name if names[path.name] == 1 else f"{path.parent.name}/{path.name}"
            yield Planned([(f" {name or project}", self.theme.muted + BOLD)])
            for pane in panes:
                if not density:
                    yield Planned()
                yield from self._pane(pane, density)

    def _pane(self, pane: Pane, density: int) -> Iterator[Planned]:
        theme, mark, focused = self.theme, attention.mark(pane), pane["id"] == self.focus
        color = getattr(theme, mark.role)

        def row(left: list[Span], right: list[Span]) -> Planned:
            return Planned(left, right, pane)

        loud = mark == attention.ASKING
        name = BOLD if focused or mark.role not in ("muted", "working") else ""
        state = (f" {mark.word} ", color + REVERSE + BOLD) if loud else (f" {mark.word}", color)
        age = (attention.age(pane, self.now)[0].rjust(4), theme.muted)
        yield row([(f"{mark.glyph} ", color), (pane["name"], name)], [state, age])
        if density < 2:
            vendor = f"{pane['vendor']} (sandbox)" if pane["sandbox"] else pane["vendor"]
            facts = " · ".join(filter(None, (vendor, attention.tokens(pane), pane["branch"])))
            if pane["queued"] or not pane["name"].startswith(facts):
                yield row([(f"  {facts}", theme.muted)], [(f" {pane['queued']} queued", "")] if pane["queued"] else [])
            if doing := pane["doing"]:
                took = attention.age(pane, self.now, pane["doing_since"])[0]
                first, *rest = wrap(doing, self.cols - 9, 2 - density)
                yield row([(f"  {first}", color)], [(took.rjust(4), theme.muted)])
                yield from (row([(f"  {text}", color)], []) for text in rest)
            if count := pane["subagents"]:
                yield row([(f"  {plural(count, 'subagent')} at work", color)], [])
            yield from (row(*sides) for sides in work_rows(pane, self.cols, theme))
            if pane["drift"]:
                yield row([(f"  ! untested {pane['version'] or 'version'}", theme.muted)], [])
        for notice in pane["notices"]:
            yield from (row([(f"  {text}", theme.asking)], []) for text in wrap(f"! {notice}", self.cols - 4, 2))
        keyed = bool(self.remedy_key) and attention.has_remedies(pane)
        if detail := without_commands(attention.gist(pane)) if keyed else attention.gist(pane):
            for text in wrap(detail, self.cols - 4, (4, 3, 2)[density]):
                yield row([(f"  {text}", color)], [])
        if keyed and (focused or density < 2):
            yield row(
                [(f"  {self.remedy_key} {'resumes' if pane['state'] == 'exited' else 'what to do'}", theme.accent)], []
            )

    def _more(self, arrow: str, hidden: list[Planned]) -> Entry:
        panes = {entry.pane["id"]: entry.pane for entry in hidden if entry.pane}
        if not panes:
            return Entry("")
        urgent = attention.most_urgent(panes.values())
        marks = [(f"{urgent.glyph} ", getattr(self.theme, urgent.role))] if urgent else []
        return Entry(line(self.cols, [(f" {arrow} {len(panes)} more", self.theme.muted)], marks))


def width(cols: int) -> int:
    return min(max(cols // 4, 26), 34, cols // 2)
