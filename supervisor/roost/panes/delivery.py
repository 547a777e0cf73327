"""Deciding what to do about the queue. Prompts go one at a time, only into a ready CLI, and never twice."""

from dataclasses import dataclass

from roost import shapes
from roost.panes.snapshot import Snapshot, elapsed
from roost.prompts import is_command
from roost.records.rows import Prompt
from roost.vendor import Vendor

CONFIRM_LIMIT = 20  # seconds of idleness after which a typed prompt that has no record is uncertain
COMMAND_LIMIT = 0.4  # the same, after which a slash command, which leaves none, is done
HANDOVER = 1.5  # seconds for which a prompt that is due, or a command just typed, counts as work
STEADY = 1  # seconds for which a `loaded` rule must hold
LOAD_LIMIT = 20  # seconds of idleness after which to do without it


@dataclass(frozen=True)
class Type:
    prompt: Prompt


@dataclass(frozen=True)
class Settle:
    """Stop waiting for the store's record of a typed prompt."""

    prompt: Prompt
    state: shapes.PromptState
    why: str | None = None


@dataclass(frozen=True)
class Clear:
    """Delete what an interrupt put back in the composer, if that is roost's own."""


@dataclass(frozen=True)
class Wait:
    seconds: float | None = None


def decide(seen: Snapshot, now: float) -> Type | Settle | Clear | Wait:
    if seen.loading:
        return Wait(loads_in(seen, now))
    if prompt := seen.in_flight:
        # With no time of typing, the daemon died or the host fell silent. The host knows whether it got through.
        return Type(prompt) if prompt.typed_at is None else _confirmed(prompt, seen, now)
    if seen.next is None or seen.hold or seen.turn:
        return Wait()
    if "ready" in seen.terminal.matches:
        return Wait() if seen.terminal.draft and spares_draft(seen.vendor) else Type(seen.next)
    return Clear() if seen.vendor and seen.vendor.clear and "idle" in seen.terminal.matches else Wait()


def spares_draft(vendor: Vendor | None) -> bool:
    """Whether to go by the keys that a person has pressed. Only a `ready` rule that has been tried proves more."""
    return not (vendor and (vendor.verified or vendor.program.own))


def _confirmed(prompt: Prompt, seen: Snapshot, now: float) -> Settle | Wait:
    idle, command = seen.terminal.matches.get("idle"), is_command(prompt.text)
    if seen.vendor is None:
        return Settle(prompt, "delivered")
    if idle is None:
        return Wait()
    limit = max(COMMAND_LIMIT, seen.vendor.settle) if command or seen.unconfirmable else CONFIRM_LIMIT
    if (left := limit - elapsed(now, max(idle.since, prompt.typed_at or 0))) > 0:
        return Wait(left)
    if command:
        return Settle(prompt, "delivered")
    why = seen.unconfirmable or f"{seen.vendor.name} stored no record of it in this pane's session."
    return Settle(prompt, "uncertain", f"It was typed, but: {why}")


def loads_in(seen: Snapshot, now: float) -> float | None:
    """Seconds until a CLI that looks idle too early has surely loaded its session; None while it is not idle."""
    rule, limit = ("loaded", STEADY) if "loaded" in seen.terminal.matches else ("idle", LOAD_LIMIT)
    held = seen.terminal.matches.get(rule)
    return 0 if seen.turn else max(0, limit - elapsed(now, held.since)) if held else None


def typing_for(seen: Snapshot, now: float) -> float | None:
    """For how many more seconds roost's own typing makes the pane `working`; None if it does not."""
    idle, prompt = seen.terminal.matches.get("idle"), seen.in_flight
    if prompt and (idle or not is_command(prompt.text)):
        return HANDOVER
    if prompt:  # a command may open a menu, of which only the screen can tell
        left = HANDOVER - elapsed(now, prompt.typed_at or now)
    elif idle and seen.next and not seen.hold:  # so that it does not flash idle between turns
        left = HANDOVER - elapsed(now, idle.since)
    else:
        return None
    return left if left > 0 else None
