"""What a host tells of its terminal, and the names under which a vendor's rules go to it."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from roost import shapes
from roost.catalog import registry
from roost.errors import RoostError
from roost.rules import Form, Reports, Rule
from roost.text import cut
from roost.vendor import Ask, Program, Shown, Vendor

BLOCKED = "ask:reported"
KINDS = {"permission": "tool", "auth": "auth"}
LONGEST_ASK = 4000

# Any other program is known only by what it reports.
PLAIN = Vendor(
    name=registry.SHELL,
    program=Program(registry.SHELL, version="", install=""),
    ready=~Reports("working"),
    idle=Reports("idle", "done", "error"),
    interrupt=("C-c",),
    quit=None,
)


def vendor_named(name: str) -> Vendor:
    return PLAIN if name == PLAIN.name else registry.vendor(name)


def vendor_or_mute(name: str) -> Vendor:
    """A plugin may be removed while its panes run. They then show nothing, and are never typed into."""
    try:
        return vendor_named(name)
    except RoostError:
        return replace(PLAIN, name=name, ready=Reports())


def asks_of(vendor: Vendor) -> dict[str, Ask]:
    """Last comes any program's own report, which may run ahead of its dialog, or outlast a turn that lacked a key."""
    reported: Rule = Reports("blocked")
    for otherwise in filter(None, (vendor.idle, vendor.busy)):
        reported &= ~otherwise
    return {f"ask:{index}": ask for index, ask in enumerate(vendor.asks)} | {BLOCKED: Ask("question", reported)}


def rules_of(vendor: Vendor) -> dict[str, Form]:
    """No rule by which roost types holds while any question does."""
    asks = {name: ask.rule for name, ask in asks_of(vendor).items()}
    idle = (vendor.idle or vendor.ready) & ~Reports("working")
    for ask in asks.values():
        idle &= ~ask
    ready = vendor.ready & (~asks[BLOCKED] if vendor is PLAIN else idle)
    rules = {"ready": ready, "idle": idle, "active": ~idle, "busy": vendor.busy, "failed": vendor.failed, **asks}
    rules["finished"] = vendor.finished
    rules["loaded"] = vendor.loaded and vendor.loaded & idle
    rules["shown"] = next((clue.rule for clue in vendor.clues if isinstance(clue, Shown)), None)
    return {name: rule.form for name, rule in rules.items() if rule}


@dataclass(frozen=True)
class Match:
    text: str
    since: float


@dataclass(frozen=True)
class Question:
    """An ask that is on screen now."""

    rule: str
    ask: Ask
    since: float
    shape: shapes.Ask

    def lingers(self, shown: "Question | None", last_key_at: float) -> bool:
        """Whether `shown` is still this question, perhaps part of the way through the keys that answer it."""
        if shown is None or shown == self:
            return shown is not None
        moved = shown.rule != self.rule and shown.shape["text"] == self.shape["text"]
        return moved or self.since < shown.since < last_key_at


@dataclass(frozen=True)
class Facts:
    matches: Mapping[str, Match] = field(default_factory=dict)
    status: Mapping[str, Any] | None = None  # the latest OSC 7501 report
    entered_at: float = 0
    foreground: int | None = None
    draft: bool = False

    @classmethod
    def of(cls, wire: Mapping[str, Any]) -> "Facts":
        matches = {name: Match(found["text"], found["since"]) for name, found in wire["matches"].items()}
        return cls(matches, wire["status"], wire["entered_at"], wire["foreground"], wire.get("draft", False))

    def question(self, vendor: Vendor) -> Question | None:
        for name, ask in asks_of(vendor).items():
            if found := self.matches.get(name):
                status = self.status or {}
                kind = KINDS.get(status.get("kind", ""), ask.kind) if name == BLOCKED else ask.kind
                text = cut(found.text or status.get("msg") or "It is waiting for an answer.", LONGEST_ASK)
                ask_id = f"{zlib.crc32(f'{name}{found.since}{text!a}'.encode()):08x}"
                return Question(name, ask, found.since, shapes.Ask(id=ask_id, kind=kind, text=text))
        return None
