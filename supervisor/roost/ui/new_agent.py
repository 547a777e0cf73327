"""The form that starts an agent."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Collection
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from roost.catalog import SHELL
from roost.checkouts.location import locate
from roost.sandbox.rules import is_within
from roost.system.paths import Paths
from roost.terminal.keys import Key, key_name
from roost.text import inert
from roost.ui.dialogs import CANCEL, Box, Field
from roost.ui.spans import Span, line, wrap
from roost.ui.theme import BOLD, REVERSE, Theme

if TYPE_CHECKING:
    from roost.shapes import OnAsk, Pane, PaneOptions, Vendor

HINTS = {
    "Vendor": "type to filter",
    "Name": "by default, the vendor's",
    "Worktree": "a branch, or none",
    "Prompt": "",
    "Folder": "",
    "Model": "by default, the config's or the CLI's",
}
LONGEST = {"Prompt": 20_000, "Folder": 1000}  # characters
APPROVALS: dict[str, OnAsk] = {"ask me": "wait", "deny all": "deny", "approve all": "approve"}
PLACES = {"in a new tab": None, "beside": True, "below": False}
SANDBOX = {"as configured": None, "yes": True, "no": False}
LISTED = 6  # vendors
_PYTHON = os.path.realpath(sys.executable)
Look = Callable[[str | None], object]  # asks for the vendors of a machine


def startable(vendors: list[Vendor]) -> list[Vendor]:
    """A vendor that is roost's own program wraps a command, which only `roost new` can give it."""
    return [v for v in vendors if v["path"] and not v["problem"] and os.path.realpath(v["path"]) != _PYTHON]


class Wanted(NamedTuple):
    vendor: str
    across: bool | None
    options: PaneOptions


class NewAgent:
    cols = 72

    def __init__(
        self, origin: Pane | None, folders: dict[str, str], start: Callable[[Wanted], object], look: Look
    ) -> None:
        """`folders` are those to suggest, each with what to say of it. The first is the default."""
        self._look, self._origin, self._folders = look, origin and origin["machine"], folders
        self._machines: dict[str | None, str] = {self._origin: ""}  # each with a likely folder
        self._start, self._memory = start, Paths.current().state / "last-vendor"
        self._fields = {label: Field(label, "", len, LONGEST.get(label, 200)) for label in HINTS}
        self._choices = {"Machine": [], "Approvals": list(APPROVALS), "Open": list(PLACES) if origin else []}
        self._choices["Sandbox"] = list(SANDBOX)
        self._chosen = dict.fromkeys(("Vendor", "Folder", *self._choices), 0)
        self._at = "Vendor"
        self._vendors: dict[str, str] | None = None  # with what to say of each
        self.error = ""

    def offer(self, vendors: list[Vendor]) -> None:
        usable = startable(vendors)
        notes = {v["name"]: f"{v['version'] or ''}{'  ! untested' if v['drift'] else ''}" for v in usable}
        notes[SHELL], last = "" if usable else "no agent CLI is installed", ""
        with suppress(OSError):
            last = self._memory.read_text(errors="replace")
        self._vendors = {name: notes[name] for name in sorted(notes, key=lambda name: name != last)}

    def offer_machines(self, folders: dict[str | None, str]) -> None:
        self._machines = {self._origin: "", **folders}
        self._choices["Machine"] = [name or "this one" for name in self._machines]

    @property
    def machine(self) -> str | None:
        return list(self._machines)[self._chosen["Machine"]]

    @property
    def _labels(self) -> list[str]:
        order = ("Vendor", "Name", "Worktree", "Prompt", "Machine", "Folder", "Model", "Approvals", "Open", "Sandbox")
        return [label for label in order if label in self._fields or self._choices[label][1:]]

    @property
    def _suggestions(self) -> dict[str, str]:
        return self._folders if self.machine == self._origin else {self._machines[self.machine]: ""}

    @property
    def _suggested(self) -> str:
        """The folder that it gets if none is typed."""
        return list(self._suggestions)[self._chosen["Folder"]]

    @property
    def _matches(self) -> list[str]:
        typed = self._fields["Vendor"].text.strip().lower()
        return sorted((name for name in self._vendors or () if typed in name), key=lambda name: name.find(typed) > 0)

    def press(self, key: Key) -> bool:
        name, label = key_name(key), self._at
        vertical = {"Down": 1, "C-n": 1, "Up": -1, "C-p": -1}.get(name, 0)
        if name == "Enter":
            return not self._submit()
        if vertical and label == "Vendor":
            self._chosen[label] = (self._chosen[label] + vertical) % max(1, len(self._matches))
        elif step := vertical or {"Tab": 1, "S-Tab": -1}.get(name):
            self._at = self._labels[(self._labels.index(label) + step) % len(self._labels)]
        elif label == "Folder" and (step := {"Left": -1, "Right": 1}.get(name)):
            self._chosen[label], self._fields[label].text = (self._chosen[label] + step) % len(self._suggestions), ""
        elif label in self._choices:
            step = {"Left": -1, "Right": 1, "Space": 1, " ": 1}.get(name, 0)
            self._chosen[label] = (self._chosen[label] + step) % len(self._choices[label])
            if step and label == "Machine":
                self._vendors, self._chosen["Vendor"], self._chosen["Folder"] = None, 0, 0
                self._look(self.machine)
        else:
            self._fields[label].press(key)
            self._typed_in(label)
        return name not in CANCEL

    def insert(self, text: str) -> None:
        if field := self._fields.get(self._at):
            field.insert(text)
            self._typed_in(field.label)

    def _typed_in(self, label: str) -> None:
        if label == "Vendor":  # the list has changed
            self._chosen[label] = 0

    def _submit(self) -> bool:
        if not (matches := self._matches):
            return False
        vendor, given = matches[self._chosen["Vendor"]], {k: f.text.strip() or None for k, f in self._fields.items()}
        with suppress(OSError):
            self._memory.write_text(vendor)
        options: PaneOptions = {"name": given["Name"], "worktree": given["Worktree"], "prompt": given["Prompt"]}
        options |= {"machine": self.machine, "cwd": self._folder(given["Folder"]), "model": given["Model"]}
        options["on_ask"] = list(APPROVALS.values())[self._chosen["Approvals"]]
        if (sandbox := list(SANDBOX.values())[self._chosen["Sandbox"]]) is not None:
            options["sandbox"] = sandbox
        self._start(Wanted(vendor, list(PLACES.values())[self._chosen["Open"]], options))
        return True

    def _folder(self, typed: str | None) -> str | None:
        """One that is typed starts from the suggested one; on another machine, from the home there."""
        if typed is None or self.machine:
            return typed or self._suggested or None
        return os.path.normpath(os.path.join(self._suggested or os.getcwd(), os.path.expanduser(typed)))

    def _hint(self, label: str, room: int) -> str:
        if label != "Folder":
            return HINTS[label]
        path, note = self._suggested, self._suggestions[self._suggested]
        if not self.machine and is_within(path, home := os.path.expanduser("~")):
            path = "~" + path.removeprefix(home)
        note = f"{f'  {note}' if note else ''}{'  ←→' if len(self._suggestions) > 1 else ''}"
        room = max(8, room - len(note))
        return inert(path if len(path) <= room else "…" + path[1 - room :]) + note

    def box(self, cols: int, rows: int, theme: Theme) -> Box:
        body: list[str] = []
        errors = [line(cols, [(f"  {text}", theme.failed)]) for text in wrap(self.error, cols - 4, 8) if self.error]
        for label in self._labels:
            here = label == self._at
            lead = [("▌ " if here else "  ", theme.accent), (f"{label:<11}", BOLD if here else theme.muted)]
            if label in self._choices:
                chosen = self._chosen[label]
                words = [
                    (f" {word} ", (REVERSE if here else BOLD) if n == chosen else theme.muted)
                    for n, word in enumerate(self._choices[label])
                ][max(0, chosen - 2) :]
                body.append(line(cols, [lead[0], (lead[1][0][:-1], lead[1][1]), *words]))
            else:
                body.append(self._fields[label].row(cols, lead, here, (self._hint(label, cols - 15), theme.muted)))
            if label == "Vendor":
                body += self._listing(cols, max(1, min(LISTED, rows - len(self._labels) - len(errors) - 1)), theme)
        return Box("Start an agent", [*body, *errors][:rows], "Enter start · Tab next · ↑↓ ←→ choose · Esc close")

    def _listing(self, cols: int, rows: int, theme: Theme) -> list[str]:
        matches, chosen = self._matches, self._chosen["Vendor"]
        top = max(0, min(chosen - rows // 2, len(matches) - rows))

        def entry(at: int, name: str) -> list[Span]:
            mark = (" " * 11 + ("› " if at == chosen else "  "), theme.accent)
            return [mark, (f"{name:<13}", BOLD if at == chosen else ""), ((self._vendors or {})[name], theme.muted)]

        nothing = [(" " * 13 + ("Looking…" if self._vendors is None else "None such is installed."), theme.muted)]
        listed = [entry(at, name) for at, name in enumerate(matches[top : top + rows], top)] or [nothing]
        steady = min(rows, len(self._vendors or ()))  # so that the form stays where it is as the list is filtered
        return [line(cols, spans) for spans in listed] + [""] * (max(0, steady - len(listed)) + 1)


def _is_in(folder: str, pane: Pane) -> bool:
    """A shell's folder comes with its links resolved."""
    return is_within(folder, pane["cwd"]) or (not pane["machine"] and is_within(folder, os.path.realpath(pane["cwd"])))


def suggested_folders(origin: Pane | None, folder: str | None, panes: Collection[Pane]) -> dict[str, str]:
    """Two agents in one worktree muddle each other's work, so that is never the default. Other projects come last."""
    near = [pane for pane in panes if pane["machine"] == (origin and origin["machine"])]
    folders = {folder or "": ""}
    if owner := next((pane for pane in near if pane["branch"] and folder and _is_in(folder, pane)), None):
        checkout = None if owner["machine"] else locate(owner["cwd"])
        main = str(checkout.main) if checkout else owner["project"]
        folders = {main: "the main checkout", folder or "": f"shared with {owner['name']}"}
    elif origin and origin["branch"] and not folder:  # its worktree is gone
        folders = {origin["project"]: "the main checkout"}
    return folders | {pane["project"]: "" for pane in near if pane["project"] not in folders}
