"""The users and the faults. The seed fixes every choice; when each lands is up to the scheduler."""

import json
import random
import signal
import subprocess
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

import psutil

from roost.errors import RoostError
from roost.verify.stage import Stage

T = TypeVar("T")
AHEAD = 3  # prompts that a user keeps queued
STALL = 120  # seconds with no progress after which the soak fails


@dataclass
class Sent:
    word: str  # in no other prompt; it is the reply, and the file that the tool makes
    text: str
    id: int = 0


@dataclass
class Load:
    stage: Stage
    seed: int
    sent: dict[str, list[Sent]] = field(default_factory=dict)  # by pane, in order
    approved: set[str] = field(default_factory=set)
    kills: Counter[str] = field(default_factory=Counter)
    done: threading.Event = field(default_factory=threading.Event)
    spare_daemon: bool = False

    def use(self, pane: str, count: int) -> None:
        """Send prompts as a script does, and wait until none is left on its way."""
        sent = self.sent.setdefault(pane, [])
        for number in range(len(sent), len(sent) + count):
            chance, word = random.Random(f"{self.seed} {pane} {number}"), f"{pane}-{number:04}"
            ways = ("", "[[slow:0.5]] ", "[[think:0.3]] ", f"[[run:touch {word}]] ")
            prompt = Sent(word, chance.choices(ways, (5, 2, 1, 2))[0] + f"[[say:{word}]]")
            self._drain(pane, AHEAD)
            if chance.random() < 0.1:
                self._send_and_be_killed(pane, prompt, after=chance.uniform(0.05, 0.4))
            prompt.id = self._insist(partial(self.stage.client.send, pane, prompt.text, key=prompt.word))["id"]
            sent.append(prompt)
        self._drain(pane, 0)

    def answer(self) -> None:
        """Approve two questions in three, and resume what roost has given up on, as a person would."""
        while not self.done.wait(0.1):
            with suppress(RoostError):
                for pane in self.stage.client.panes():
                    if pane["state"] == "exited" and not pane["held"]:
                        self.stage.client.resume(pane["name"])
                    elif ask := pane["ask"]:
                        self._decide(pane["name"], ask["id"], ask["text"])

    def kill(self, every: float) -> None:
        chance = random.Random(self.seed)
        while not self.done.wait(chance.expovariate(1 / every)):
            kind, name = chance.choice(("daemon", "host", "agent")), chance.choice(sorted(self.sent))
            with suppress(RoostError, psutil.Error):
                pid = self.stage.client.daemon()["pid"] if kind == "daemon" else self.stage.client.pane(name)["pid"]
                if pid is None or (kind == "daemon" and self.spare_daemon):
                    continue
                victim = psutil.Process(pid).parent() if kind == "host" else psutil.Process(pid)
                if victim and victim.environ().get("HOME") == str(self.stage.home):
                    victim.send_signal(signal.SIGKILL)
                    self.kills[kind] += 1

    def _decide(self, pane: str, ask: str, text: str) -> None:
        word = next((each.word for each in self.sent[pane][-50:] if each.word in text), None)
        if word and random.Random(f"{self.seed} {word}").random() < 2 / 3:
            self.approved.add(word)
            self.stage.client.approve(pane, ask)
        elif word:
            self.stage.client.deny(pane, ask)

    def _send_and_be_killed(self, pane: str, prompt: Sent, after: float) -> None:
        command = [self.stage.bin / "roost", "send", pane, prompt.text, "--key", prompt.word, "--wait"]
        try:
            subprocess.run(command, env=self.stage.env, capture_output=True, timeout=after)
        except subprocess.TimeoutExpired:
            self.kills["client"] += 1

    def _drain(self, pane: str, most: int) -> None:
        def drained() -> None:
            waiting = [each for each in self.stage.client.queue(pane) if each["state"] != "uncertain"]
            if len(waiting) > most or (most == 0 and self.stage.client.pane(pane)["state"] != "idle"):
                raise RoostError(f"{pane} is stuck.")

        self._insist(drained)

    def _insist(self, act: Callable[[], T]) -> T:
        deadline = time.monotonic() + STALL
        while True:
            try:
                return act()
            except RoostError as error:
                if time.monotonic() > deadline:
                    raise RuntimeError(f"{error}\n{self._report()}") from error
                time.sleep(0.1)

    def _report(self) -> str:
        client = self.stage.client
        return "\n".join(f"{json.dumps(client.explain(pane))}\n{client.screen(pane)['text']}" for pane in self.sent)
