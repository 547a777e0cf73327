"""Between the panes of a project's file and the workspace's tabs, and writing that file.

A tab is `{name, root}`. A root is a pane's id, or a split: `{across, share, first, second}`.
"""

import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from roost.checkouts.project import Project, SavedPane
from roost.errors import RoostError

NONSENSE = (LookupError, TypeError, ValueError, AttributeError, RecursionError)  # any client may save a layout


def placed(tabs: Any, fresh: Sequence[SavedPane], ids: Mapping[str, int]) -> list[Any]:
    """`tabs` with the panes that have just been started."""
    new, result = {ids[pane.name] for pane in fresh}, []
    with suppress(*NONSENSE):  # a workspace that is open may have given each a tab already
        result = [tab for tab in tabs if not {*_leaves(tab["root"])} <= new]
    for pane in fresh:
        if (anchor := ids.get(pane.beside or pane.below or "")) is None:
            result.append({"name": pane.tab or "", "root": ids[pane.name]})
            continue
        if not any(anchor in _leaves(tab["root"]) for tab in result):
            result.append({"name": "", "root": anchor})
        split = {"across": bool(pane.beside), "share": 1 - pane.share, "first": anchor, "second": ids[pane.name]}
        result = [{**tab, "root": _replaced(tab["root"], anchor, split)} for tab in result]
    return result


def arranged(tabs: Any, panes: Mapping[int, SavedPane]) -> list[SavedPane]:
    """The panes, each saying where it is, in an order in which `placed` rebuilds their splits."""

    def opener(node: Any) -> int | None:
        return next((pane for pane in _leaves(node) if pane in panes), None)

    def splits(node: Any) -> Iterator[tuple[int, SavedPane]]:
        if not isinstance(node, int):
            if (first := opener(node["first"])) and (second := opener(node["second"])):
                anchor, share = panes[first].name, round(1 - min(max(node["share"], 0), 1), 2)
                beside, below = (anchor, None) if node["across"] else (None, anchor)
                yield second, panes[second]._replace(beside=beside, below=below, share=share)
            yield from (*splits(node["first"]), *splits(node["second"]))

    found: dict[int, SavedPane] = {}
    with suppress(*NONSENSE):
        for tab in tabs:
            if first := opener(tab["root"]):
                found |= {first: panes[first]._replace(tab=tab.get("name") or None), **dict(splits(tab["root"]))}
    return [*found.values(), *(pane for key, pane in panes.items() if key not in found)]


def write(project: Project, panes: Sequence[SavedPane]) -> bytes:
    """Replace the file's panes. Its other settings and its comments stay. Returns its new content."""
    import tomlkit

    old = (project.content or b"").decode("utf-8-sig")
    document, usual = tomlkit.parse(old.replace("\r\n", "\n")), SavedPane()._asdict()
    tables = listed if isinstance(listed := document.get("panes"), tomlkit.items.AoT) else tomlkit.aot()
    known = {table["name"]: table for table in tables}
    del tables[:]
    for pane in panes:
        table = known.get(pane.name, tomlkit.table())
        for key, value in pane._asdict().items():
            if value == usual[key]:
                table.pop(key, None)
            elif table.get(key) != (plain := list(value) if isinstance(value, tuple) else value):
                table[key] = plain
        tables.append(table)
    if tables is not listed:
        document["panes"] = tables
    content = tomlkit.dumps(document).replace("\n", "\r\n" if "\r\n" in old else "\n").encode(errors="replace")
    file = project.file.resolve()
    draft = file.with_name(f"{file.name}.{os.getpid()}")
    try:
        with draft.open("xb") as opened:
            opened.write(content)
        if project.content is None:
            draft.chmod(0o644)
        else:
            shutil.copymode(file, draft)
        draft.replace(file)
    except OSError as error:
        draft.unlink(missing_ok=True)
        raise RoostError(f"Cannot write {project.file}: {error.strerror}.") from None
    return content


def _leaves(node: Any) -> list[int]:
    return [node] if isinstance(node, int) else _leaves(node["first"]) + _leaves(node["second"])


def _replaced(node: Any, pane: int, new: Any) -> Any:
    if isinstance(node, int):
        return new if node == pane else node
    return {**node, "first": _replaced(node["first"], pane, new), "second": _replaced(node["second"], pane, new)}
