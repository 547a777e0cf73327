"""Turns what the terminal shows into facts for the daemon.

A match's `since` restarts when its text changes, unless a resize only rewrapped it or pushed its start off the
screen. `status` is the root OSC 7501 record, which is dropped when its reporter leaves the foreground.
"""

import json
from functools import lru_cache

from roost import matching
from roost.host.protocol import Message
from roost.terminal.emulator import Emulator


@lru_cache
def prepared(forms: str) -> matching.RuleSet:
    """Hosts share those that were prepared before their fork."""
    return matching.RuleSet(json.loads(forms))


class Judge:
    def __init__(self, emulator: Emulator, forms: dict[str, matching.Form]) -> None:
        self._emulator = emulator
        self._forms, self._rules = forms, prepared(json.dumps(forms))
        self._reporter = self._reports = 0
        self._foreground = 0
        self._status: Message | None = None
        self.reflowed = False  # the screen has been resized since the last input
        self.matches: dict[str, Message] = {}

    def watch(self, forms: dict[str, matching.Form]) -> None:
        ready = prepared(json.dumps(forms))
        ready.holding(self._emulator.sight())  # a bad rule is refused now, not met later
        self.matches = {name: held for name, held in self.matches.items() if forms.get(name) == self._forms[name]}
        self._forms, self._rules = forms, ready

    def has_new_report(self) -> bool:
        return self._reports != self._emulator.reports

    def note_reporter(self, foreground: int) -> None:
        self._reports, self._reporter = self._emulator.reports, foreground

    def facts(self, now: float, foreground: int) -> Message:
        if foreground:
            self._foreground = foreground
            if foreground != self._reporter:
                self._emulator.status = None
        status = self._emulator.status
        self._status = status and _dated(status._asdict(), self._status, now)
        if self._forms:
            holding = self._rules.holding(self._emulator.sight(self._rules.kinds))
            self.matches = {name: self._held(self.matches.get(name), text, now) for name, text in holding.items()}
        return {"matches": self.matches, "status": self._status, "foreground": self._foreground}

    def holds(self, name: str, since: float | None = None) -> bool:
        return name in self.matches and since in (None, self.matches[name]["since"])

    def asking(self) -> bool:
        return any(name.startswith("ask:") for name in self.matches)

    def _held(self, before: Message | None, text: str, now: float) -> Message:
        # A smaller screen rewraps a question and pushes its start off the top. It is still the same question.
        if self.reflowed and before and text and "".join(before["text"].split()).endswith("".join(text.split())):
            return before
        return _dated({"text": text}, before, now)


def _dated(fact: Message, before: Message | None, now: float) -> Message:
    return before if before and fact.items() <= before.items() else {**fact, "since": now}
