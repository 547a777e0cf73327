"""The board: the tasks of the backlog, with the whole of the selected one's reason."""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from roost.errors import Conflict
from roost.terminal.keys import Key, key_name
from roost.text import cents, excerpt, inert, without_commands
from roost.ui.asking import AsksAtFoot, budget_field
from roost.ui.dialogs import CANCEL, STEPS, Box, Confirm, Field, item, window
from roost.ui.review import Review
from roost.ui.spans import line, wrap
from roost.ui.theme import BOLD, Theme
from roost.ui.workspace import Workspace

if TYPE_CHECKING:
    from roost.shapes import Backlog, Budget, Task

REFRESH = 1  # seconds
RECENT = 30 * 86400  # seconds for which a task stays once it is done or dropped
FOOTER = "a add · Enter open · r retry · D drop · L land · s start · p pause"
KEYS = {
    "retry": "r retry",
    "accept": "r accept",
    "start": "s start the backlog",
    "land": "L read and land",
    "budget": "b raise its budget",
    "backlog_budget": "b raise the backlog's budget",
}
ROLES = {"stuck": "failed", "ready": "asking", "done": "done", "waiting": "muted", "dropped": "muted"}


class Board(AsksAtFoot):
    cols = 110

    def __init__(self, space: Workspace) -> None:
        self._space, self._client = space, space.link.client
        self._tasks: list[Task] | None = None
        self._selected = space.pane["task"]["name"] if space.pane and space.pane["task"] else None
        self._machine = space.pane["machine"] if space.pane else None
        self._folder = space.pane["project"] if space.pane else os.getcwd()
        space.hold()  # what is typed meanwhile is meant for the tasks
        self._load()

    def press(self, key: Key) -> bool:
        name, tasks = key_name(key), self._tasks or []
        if self._asking:
            self._answer(key)
        elif name in STEPS and tasks:
            self._selected = tasks[min(max(self._index + STEPS[name], 0), len(tasks) - 1)]["name"]
        else:
            return self._act(name, tasks[self._index] if tasks else None)
        return True

    def box(self, cols: int, rows: int, theme: Theme) -> Box:
        tasks, foot = self._tasks or [], self._foot(cols, theme)
        wide = min(24, max((len(task["name"]) for task in tasks), default=0))
        near = range(max(0, self._index - rows), min(len(tasks), self._index + rows))
        listed = [self._row(tasks[at], wide, cols, at == self._index, theme) for at in near]
        nothing = "Looking…" if self._tasks is None else "No tasks. Press a to add one."
        body = window(listed, self._index - near.start, max(1, rows - len(foot))) or [
            line(cols, [(f"  {nothing}", theme.muted)])
        ]
        return Box("Tasks", [*body, *foot], FOOTER)

    @property
    def _index(self) -> int:
        return next((at for at, task in enumerate(self._tasks or ()) if task["name"] == self._selected), 0)

    def _act(self, key: str, task: Task | None) -> bool:
        client, machine, folder = self._client, self._machine, task["project"] if task else self._folder
        pane = next((each for each in self._space.panes.values() if task and each["name"] == task["pane"]), None)
        if key == "a":
            self._asking = Field("Task", "", self._add, 4000)
        elif key in ("s", "p"):
            change = client.start_backlog if key == "s" else client.pause_backlog
            self._space.link.call(partial(change, folder, machine=machine), self._say_how_it_runs)
        elif task and key == "r":
            retry = partial(client.acting(shown=task["stamp"]).retry_task, task["name"], machine=machine)
            self._asking = Field(
                "Retry, with a note or none", "", lambda note: self._do(partial(retry, note or None)), 4000
            )
        elif task and key == "D":
            drop = partial(
                self._do, partial(client.acting(shown=task["stamp"]).drop_task, task["name"], machine=machine)
            )
            self._asking = Confirm(f"Drop {task['name']}?", drop)
        elif task and key == "b" and {"budget", "backlog_budget"} & set(task["actions"]):
            self._asking = budget_field(self._space, partial(self._raise_budget, task))
        elif pane and key == "Enter":
            self._space.go_to(pane["id"])
            return False
        elif pane and key == "L":  # what lands is read first
            self._space.dialog = Review(self._space, pane)
            self._space.say("Read it, and press L again to land it.")
            return False
        elif task and key in ("Enter", "L"):
            self._space.say(f"It has no pane. `roost tasks show {task['name']}` has all of it.")
        return key not in (*CANCEL, "q")

    def _raise_budget(self, task: Task, budget: Budget) -> None:
        client, machine = self._client, self._machine

        def go_on() -> None:
            if "backlog_budget" in task["actions"]:
                client.start_backlog(task["project"], budget=budget, machine=machine)
            else:
                client.set_budget(task["pane"] or "", budget, spent=True)
                with suppress(Conflict):  # a prompt that waited has set it going
                    client.retry_task(task["name"], machine=machine)

        self._do(go_on)

    def _say_how_it_runs(self, backlog: Backlog) -> None:
        started = backlog["note"] or f"Started, {backlog['jobs']} at a time."
        self._space.say(started if backlog["running"] else "Paused. Tasks that are under way go on.")
        self._load()

    def _add(self, text: str, vendors: str = "") -> None:
        """If it is refused, the text is kept, and the vendor is asked for again."""

        def accept(answer: str) -> None:
            wanted = [each.strip() for each in answer.split(",") if each.strip()] or None
            add = partial(self._client.add_tasks, [{"text": text}], self._folder, machine=self._machine, vendor=wanted)
            self._space.hush()
            self._space.link.call(add, lambda _: self._load(), refused=partial(refused, answer))

        def refused(answer: str, why: str) -> None:
            self._space.complain(why)
            if not self._asking:
                self._add(text, answer)

        self._asking = Field("Vendor, or none for the project's", vendors, accept) if text.strip() else None

    def _do(self, work: Callable[[], object]) -> None:
        self._space.link.call(work, lambda _: self._load())

    def _load(self) -> None:
        def show(tasks: list[Task]) -> None:
            self._tasks, self._space.stale = tasks, True
            needy = (task["name"] for task in tasks if task["state"] in ("stuck", "ready"))
            self._selected = self._selected or next(needy, None)

        def again() -> None:
            if self._space.dialog is self:  # another dialog may be holding keys for itself
                self._space.release()
                self._space.timers.within(REFRESH, self._load)

        self._space.link.call(
            partial(self._client.tasks, since=time.time() - RECENT, machine=self._machine), show, again
        )

    def _row(self, task: Task, wide: int, cols: int, selected: bool, theme: Theme) -> str:
        state = (f"{task['state']:<10}", getattr(theme, ROLES.get(task["state"], "working")))
        name = (f"{excerpt(task['name'], wide):<{wide}}  ", BOLD)
        cost = "" if task["cost"] is None else f" {cents(task['cost'])}"
        return item(cols, [state, name, (excerpt(task["title"], cols), "")], [(cost, theme.muted)], selected, theme)

    def _foot(self, cols: int, theme: Theme) -> list[str]:
        if self._asking:
            return ["", *self._question(cols, theme)]
        if not (self._tasks and (why := (task := self._tasks[self._index])["why"])):
            return []
        keys = " · ".join(KEYS[each] for each in task["actions"] if each in KEYS)
        keyed = keys and task["state"] != "dropped"  # whose reason says how to get its work back
        rows = wrap(inert(without_commands(why) if keyed else why), cols - 4, 7)
        said = [line(cols, [(f"  {row}", theme.muted)]) for row in rows if row]
        return ["", *said, line(cols, [(f"  {keys}", theme.accent)])] if keyed else ["", *said]
