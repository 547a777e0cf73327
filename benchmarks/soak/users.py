"""A script for each pane that sends it prompts and lands its work, and one person who answers all their questions."""

import json
import random
import subprocess
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TypeVar

from benchmarks.soak import prompts
from benchmarks.soak.prompts import Sent
from benchmarks.soak.world import Seat, World
from roost import shapes
from roost.errors import RoostError

T = TypeVar("T")
AHEAD = 3  # prompts that a script keeps queued
LAND_EVERY = 12  # prompts, on average
STALL = 400  # seconds with no progress after which a pane counts as stuck; on a busy machine kilo takes 200 to start


class Stuck(Exception):
    pass


def insist(act: Callable[[], T]) -> T:
    deadline = time.monotonic() + STALL
    while True:
        try:
            return act()
        except RoostError as error:
            if time.monotonic() > deadline:
                raise Stuck(error) from error
            time.sleep(0.2)


class Users:
    def __init__(self, world: World, seed: int) -> None:
        self.near, self.client, self.seed = world.near, world.near.client, seed
        self.addresses = {seat.address for seat in world.seats}  # the tasks' panes must get by without anybody
        self.sent: dict[str, list[Sent]] = defaultdict(list)  # by address, in order
        self.approved: set[str] = set()  # words
        self.surprises: dict[str, str] = {}  # questions that no prompt called for, by their ids
        self.stuck: dict[str, str] = {}  # what each such pane showed
        self.killed: Counter[str] = Counter()

    def send(self, seat: Seat, count: int) -> None:
        """Returns once the pane is idle, with no prompt left on its way and all its work landed."""
        if seat.address in self.stuck:
            return
        try:
            for _ in range(count):
                self._send_next(seat)
            insist(partial(self._expect_idle, seat.address))
            insist(partial(self._land, seat.address))
        except Stuck as why:
            told = json.dumps([self.client.explain(seat.address), self.client.queue(seat.address)])
            self.stuck[seat.address] = f"{why}\n{told}\n{self.client.screen(seat.address)['text']}"

    def answer(self, done: threading.Event) -> None:
        """Also resume what roost has given up on, and go on past a turn that was cut off, as a person would."""
        while not done.wait(0.2):
            with suppress(RoostError):
                for pane in (each for each in self.client.panes() if each["name"] in self.addresses):
                    with suppress(RoostError):
                        if pane["state"] == "exited" and not pane["held"]:
                            self.client.resume(pane["name"])
                        elif pane["hold"] and pane["hold"]["kind"] == "failure":
                            self.client.release(pane["name"])
                        elif pane["ask"]:
                            self._decide(pane["name"], pane["ask"])

    def _send_next(self, seat: Seat) -> None:
        pane, sent = seat.address, self.sent[seat.address]
        prompt = prompts.compose(self.seed, seat.name, len(sent), seat.rehearsal, sandbox=seat.sandbox)
        if len(sent) >= AHEAD:
            insist(partial(self._await, pane, sent[-AHEAD]))
        sent.append(prompt)
        if (chance := random.Random(f"{self.seed} {prompt.word}")).random() < 0.05:
            self._send_and_be_killed(pane, prompt, after=chance.uniform(0.05, 0.4))
        prompt.id = insist(partial(self.client.send, pane, prompt.text, key=prompt.word))["id"]
        if chance.random() < 1 / LAND_EVERY:  # while its agent goes on with the queue
            insist(partial(self._land, pane))

    def _land(self, pane: str) -> None:
        if self.client.diff(pane, patch=False)["files"]:
            self.client.land(pane, revision="latest")

    def _send_and_be_killed(self, pane: str, prompt: Sent, after: float) -> None:
        command = [self.near.bin / "roost", "send", pane, "--key", prompt.word, "--wait", "--", prompt.text]
        try:
            subprocess.run(command, env=self.near.env, capture_output=True, timeout=after)
        except subprocess.TimeoutExpired:
            self.killed["client"] += 1

    def _await(self, pane: str, prompt: Sent) -> None:
        try:
            self.client.turn_of(prompt.id, timeout=10)
        except RoostError:
            if not any(each["state"] == "uncertain" and each["id"] >= prompt.id for each in self.client.queue(pane)):
                raise

    def _expect_idle(self, pane: str) -> None:
        waiting = [each for each in self.client.queue(pane) if each["state"] != "uncertain"]
        if waiting or (now := self.client.pane(pane))["state"] != "idle" or now["limited_until"]:
            raise RoostError("It does not come to rest.")

    def _decide(self, pane: str, ask: shapes.Ask) -> None:
        recent = self.sent[pane][-AHEAD - 3 :]
        shown = "".join(f"{ask['text']}{ask['command']}{ask['detail']}".split())  # a dialog may wrap within a word
        about = next((each for each in reversed(recent) if each.word in shown), None)
        if ask["kind"] == "tool" and about and about.kind == "refused":
            self.client.deny(pane, ask["id"])
        elif ask["kind"] == "tool" and about:
            self.approved.add(about.word)
            self.client.approve(pane, ask["id"])
        elif ask["kind"] == "trust" or (ask["kind"] == "tool" and any(each.kind == "subagent" for each in recent)):
            self.client.approve(pane, ask["id"])
        else:
            self.surprises.setdefault(ask["id"], f"{pane}: {json.dumps(ask)}\n{self.client.screen(pane)['text']}")
            self.client.deny(pane, ask["id"])
