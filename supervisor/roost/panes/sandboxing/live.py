"""The daemon's end of a running sandbox."""

import asyncio
import json
import os
import re
import shutil
import time
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path

from roost.checkouts.confining import clone_of
from roost.errors import RoostError
from roost.panes.pane_state import PaneState
from roost.panes.sandboxing import planning
from roost.panes.sandboxing.network import HostQuestions
from roost.records.rows import Launch
from roost.sandbox.clone import KEPT, Clone

RETRY = 2  # seconds
ROUNDS = 3
NOT_TAKEN = "Its latest commit is still only in its sandbox."


class LiveSandbox:
    def __init__(self, pane: PaneState, launch: Launch) -> None:
        self.folder = pane.context.paths.launch(launch.token)
        self._exports = pane.context.paths.state / "handoffs"
        self.commits = Commits(pane, launch)
        self.network = HostQuestions(pane, self.folder / planning.QUESTIONS, self.commits.project or launch.cwd)

    def show(self, text: str, images: Sequence[str]) -> tuple[str, list[str]]:
        """A prompt, with copies that the agent can read in place of its attachments and of a handoff's export.

        Only its last lines are attachments. Above those, it may quote a path that an agent wrote. This is for a thread.
        """
        last = takewhile(lambda line: line.removeprefix(" ").removeprefix("\\") in images, reversed(text.split("\n")))
        attached = [line.lstrip(" \\") for line in last]
        exports = re.findall(rf"(?m){re.escape(str(self._exports))}/\w[\w.+-]*$", text)
        copies = {}
        for path in filter(os.path.isfile, {*attached, *exports}):
            copies[path] = f"{self.folder}/{planning.ATTACHED}/{os.urandom(4).hex()}{Path(path).suffix}"
            shutil.copyfile(path, copies[path])
            text = text.replace(path, copies[path])
        return text, [copies.get(image, image) for image in images]


class Commits:
    """Keeps each checkout's branch the same inside and outside."""

    def __init__(self, pane: PaneState, launch: Launch) -> None:
        self.pane = pane
        try:
            note = json.loads((pane.context.paths.launch(launch.token) / planning.NOTE).read_text())
        except (OSError, ValueError):
            note = {}
        self.project: str | None = note.get("project")
        self._repositories: list[tuple[str, str, str]] = [tuple(each) for each in note.get("repositories", ())]
        self._clones: dict[str, Clone] = {}  # by the checkout's root
        self._signs: dict[str, object] = {}
        self._failures, self._retry_at = 0, 0.0

    async def sync(self) -> float | None:
        """Returns the seconds after which to try again."""
        if not (there := [each for each in self._repositories if os.path.isdir(each[1])]):
            return None
        if (left := self._retry_at - time.monotonic()) > 0:
            return left
        failure = None
        for each in there:
            try:
                await self._sync(*each)
            except (RoostError, OSError) as error:
                failure = error
        if failure:
            self._failures += 1
            self._retry_at = time.monotonic() + min(60, RETRY * self._failures)
            self._warn(f"{NOT_TAKEN} {failure}")
            return RETRY
        self._failures = 0
        if (self.pane.row.warning or "").startswith(NOT_TAKEN):
            self._warn(None)
        return None

    async def _sync(self, root: str, git_dir: str, common: str) -> None:
        if root not in self._clones:
            self._clones[root] = await asyncio.to_thread(clone_of, self.pane.context.paths, root, git_dir, common)
        for _ in range(ROUNDS):
            if (signs := self._clones[root].signs()) == self._signs.get(root):
                break
            if kept := await asyncio.to_thread(self._clones[root].sync):
                self._warn(KEPT.format(kept))
            self._signs[root] = signs

    def _warn(self, warning: str | None) -> None:
        if warning != self.pane.row.warning:
            self.pane.amend_or_defer("pane.warning", {"warning": warning}, warning=warning)
