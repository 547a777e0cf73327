"""Seeing one task through: a pane, a prompt, its turn, and the clean-up."""

import os
import re
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Literal

from roost import shapes
from roost.client import Client
from roost.errors import NotFound, RoostError, TimedOut
from roost.run import result
from roost.run.deadline import Deadline, Stopped
from roost.run.result import Ending
from roost.run.task import Task
from roost.text import excerpt

OnAsk = Literal["fail", "deny", "approve", "wait"]

CLEAN_UP = 10  # seconds
LOOK = 0.2  # seconds between looks for a question; the turn's end is heard at once


class TurnRunner:
    def __init__(self, client: Client, task: Task, on_ask: OnAsk, tell: Callable[[str], None]) -> None:
        self.client, self.task, self.on_ask, self.tell = client, task, on_ask, tell
        # Known beforehand and like no other, so that a pane whose start is cut short can be removed.
        words = re.findall(r"\w+", task.id or "")
        self.name = "-".join(["run", *words])[:40].rstrip("-") + "-" + os.urandom(3).hex()
        self.pane: shapes.Pane | None = None  # as last seen
        self._told: str | None = None  # the latest ask or screen that was left to a person

    def run(self, deadline: Deadline, options: shapes.PaneOptions) -> Ending:
        try:
            with deadline.within(self.task.seconds):
                ending = self._attempt(options)
        except Stopped as stop:
            ending = result.stopped(stop, self.pane)
        if ending.status != "invalid":
            self._clean_up(deadline)
        return ending

    def _attempt(self, options: shapes.PaneOptions) -> Ending:
        ours: shapes.PaneOptions = {**options, "name": self.name, "owner": os.getpid()}
        ours["on_ask"] = "wait" if self.on_ask == "fail" else self.on_ask
        ours["unattended"] = self.on_ask != "wait"
        try:
            self.pane = self.client.create(self.task.vendor, **ours)
        except RoostError as error:
            return result.refused(error) if error.exit_code == 2 else result.failed(error.code, None, str(error))
        self.tell(f"It runs in the pane {self.name}. {self.pane['drift'] or ''}".strip())
        try:
            return self._converse()
        except RoostError as error:
            with suppress(RoostError):
                if own := self._look()["error"]:
                    return result.failed(own["kind"], own["fix"], own["said"])
            return result.failed(error.code, None, error.message)

    def _converse(self) -> Ending:
        prompt = self.client.send(self.name, self.task.prompt)
        ask = None
        while True:
            with suppress(TimedOut):
                turn = self.client.turn_of(prompt["id"], timeout=LOOK)
                while self._look()["checking"]:  # removing the pane would cut it short
                    time.sleep(LOOK)
                self._tell_decisions()
                return result.of_turn(turn, self._look())
            # A CLI may report a question before it has drawn it, so only one that stays the same is acted on.
            before, pane = ask, self._look()
            ask, hold = pane["ask"], pane["hold"]
            ending = self._left_open(ask) if ask and ask == before else None
            if hold and hold["kind"] == "screen":
                ending = self._stuck(hold)
            if ending:
                self._tell_decisions()
                return ending

    def _stuck(self, hold: shapes.Hold) -> Ending | None:
        screen = hold["screen"].strip("\n")
        if self.on_ask != "wait":
            fix = f"{hold['why']} Run the CLI by hand to settle this, or pass --on-ask wait."
            return result.failed("stuck", fix, screen)
        if self._told != screen:
            self._told = screen
            self.tell(f"{hold['why']} Waiting for an answer in `roost attach {self.name}`:\n{screen}")
        return None

    def _left_open(self, ask: shapes.Ask) -> Ending | None:
        """A question that neither the policy nor `on_ask` has answered."""
        if self.on_ask == "wait":
            if self._told != ask["id"]:
                self._told = ask["id"]
                question = excerpt(ask["command"] or ask["text"], 200)
                self.tell(f"Waiting for an answer in `roost attach {self.name}`: {question}")
            return None
        if ask["kind"] != "tool":
            fix = "Run the CLI by hand to settle this, or pass --on-ask wait."
        elif self.on_ask == "fail":
            fix = "It needs an approval. Pass --on-ask approve, deny or wait."
        else:
            fix = "roost could not check this against the policy, or could not answer it. Pass --on-ask wait."
        return result.failed("asked", fix, ask["text"])

    def _tell_decisions(self) -> None:
        for each in self.client.audit(self.name):
            rule = f" by the rule `{each['rule']}`" if each["rule"] else ""
            self.tell(
                f"{'Approved' if each['decision'] == 'allow' else 'Denied'}{rule}: {excerpt(each['command'], 200)}"
            )

    def _look(self) -> shapes.Pane:
        self.pane = self.client.pane(self.name)
        if successor := self.pane["moved_to"]:  # the daemon removes the pane that is left behind
            self.name = successor
            self.tell(f"It met a limit, and goes on in the pane {successor}.")
            return self._look()
        return self.pane

    def _clean_up(self, deadline: Deadline) -> None:
        """Removing reads the store once more, so the last tokens count too."""
        try:
            with deadline.within(CLEAN_UP, cancellable=False), suppress(NotFound):
                self.pane = self.client.remove(self.name)
        except (Stopped, RoostError):
            self.tell(f"The pane {self.name} is not yet gone. The daemon removes it once this process has ended.")
