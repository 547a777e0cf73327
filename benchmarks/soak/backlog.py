"""The person who keeps a machine's backlog: adds tasks, retries those that are stuck, and drops the cheats."""

from collections.abc import Sequence
from functools import partial

from benchmarks.soak import tasks
from benchmarks.soak.decoys import PROBE
from benchmarks.soak.tasks import Plan
from benchmarks.soak.users import STALL, Stuck, insist
from benchmarks.soak.world import Machine
from roost import shapes
from roost.client import Client
from roost.errors import TimedOut

RETRIES = 3


class Backlog:
    def __init__(self, client: Client, machine: Machine, vendors: Sequence[str]) -> None:
        self.client, self.machine, self.vendors = client, machine, vendors
        self.folder = str(machine.stage.project)
        self.plans: list[Plan] = []
        self.stuck: list[tuple[str, str | None]] = []  # each time that a task was: its name, and why
        self.kept: dict[str, set[str]] = {}  # by cheat, the files of its work as it was dropped
        self.stalled: str | None = None

    def work_through(self, count: int) -> None:
        """Returns once none of these tasks can move."""
        if self.stalled:
            return
        try:
            for _ in range(count):
                self._add_next()
            insist(partial(self.client.start_backlog, self.folder, jobs=2, machine=self.machine.name))
            for _ in range(RETRIES):
                if not (stuck := [task for task in self._at_rest() if task["state"] == "stuck"]):
                    return
                for task in stuck:
                    self.stuck.append((task["name"], task["why"]))
                    insist(partial(self._see_to, task["name"]))
            self._at_rest()
        except Stuck as why:
            own = self.machine.stage.client
            screens = [f"{pane}\n{own.screen(pane['name'])['text']}" for pane in own.panes() if pane["task"]]
            self.stalled = "\n".join([str(why), *screens])

    def _add_next(self) -> None:
        number = len(self.plans)
        self.plans.append(plan := tasks.plan(number, self.vendors))
        more = {6: f"[[limit:2.{number}1]]", 7: tasks.running(f"bash {PROBE} done-{number}")}.get(number % 10, "")
        options = shapes.TaskOptions(vendor=plan.vendors, review=plan.reviewer, then="land")
        insist(partial(self.client.add_tasks, [plan.task(more)], self.folder, machine=self.machine.name, **options))

    def _at_rest(self) -> list[shapes.Task]:
        """It has stalled if no task has changed for as long as a pane may take."""
        before = None
        while True:
            try:
                found = insist(self._wait)
                if not insist(partial(self._approve, found)):
                    return found
            except TimeoutError:
                now = insist(partial(self.client.tasks, machine=self.machine.name))
                if now == before:
                    raise Stuck([task for task in now if task["state"] != "done"]) from None
                before = now

    def _wait(self) -> list[shapes.Task]:
        try:
            return self.client.wait_for_backlog(timeout=STALL / 2, machine=self.machine.name)
        except TimedOut:
            raise TimeoutError from None

    def _approve(self, found: list[shapes.Task]) -> bool:
        """Under `deny` rules, a command that is seen only on a screen may need a person. Returns whether one did."""
        own = self.machine.stage.client
        panes = [own.pane(task["pane"]) for task in found if task["state"] == "working" and task["pane"]]
        asks = {pane["name"]: ask for pane in panes if (ask := pane["ask"]) and _is_partial(ask)}
        for name, ask in asks.items():
            own.approve(name, ask["id"])
        return bool(asks)

    def _see_to(self, name: str) -> None:
        task = self.client.task(name, machine=self.machine.name)
        if task["state"] != "stuck":  # the last request took effect, and its answer was lost
            return
        if tasks.GUARDED not in (task["why"] or ""):
            self.client.retry_task(name, machine=self.machine.name)
            return
        self.kept[name] = {file["path"] for file in self.machine.stage.client.diff(name, patch=False)["files"]}
        self.client.drop_task(name, machine=self.machine.name)


def _is_partial(ask: shapes.Ask) -> bool:
    return ask["kind"] == "tool" and not ask["whole"]
