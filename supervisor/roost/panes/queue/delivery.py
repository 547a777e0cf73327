"""Deciding what to do about the queue. Prompts go one at a time, only into a ready CLI, and never twice."""

from dataclasses import dataclass

from roost import marker, shapes
from roost.panes.snapshot import PaneSnapshot, elapsed
from roost.prompts import is_built_in, is_command
from roost.records.queue import COARSE
from roost.records.rows import Prompt
from roost.text import cut
from roost.vendor import Vendor

CONFIRM_LIMIT = 20  # seconds of idleness after which a typed prompt that has no record is uncertain
COMMAND_LIMIT = 0.4  # the same, after which a command that leaves none is done
CUSTOM_LIMIT = 4  # the same, for a slash command that may yet start a turn
STUCK = 1.5  # the same, after which Enter has surely not submitted a prompt
REFUSAL_LIMIT = 2  # the same, after which a hook's refusal that only the screen tells of is believed
LONGEST_REASON = 1000  # characters
PACE = 4000  # characters of a paste that the slowest CLI takes in a second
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
class PressMore:
    """Press the vendor's other keys for a prompt that Enter has left in the composer, and then wait."""

    prompt: Prompt
    seconds: float


@dataclass(frozen=True)
class Retype:
    """The CLI has no such command, so the prompt goes again as text."""

    prompt: Prompt


@dataclass(frozen=True)
class Clear:
    """Delete what was left or put back in the composer, if that is roost's own."""


@dataclass(frozen=True)
class Wait:
    seconds: float | None = None


def decide(seen: PaneSnapshot, now: float) -> Type | Settle | PressMore | Retype | Clear | Wait:
    if seen.loading:
        return Wait(loads_in(seen, now))
    if prompt := seen.in_flight:
        # With no time of typing, the daemon died or the host fell silent. The host knows whether it got through.
        return Type(prompt) if prompt.typed_at is None else _confirmed(prompt, seen, now)
    if seen.stranded and not seen.turn and _has_draft(seen):
        return Clear()
    if seen.next is None or seen.hold or seen.turn:
        return Wait()
    if "ready" in seen.terminal.matches:
        return Wait() if seen.terminal.draft and spares_draft(seen.vendor) else Type(seen.next)
    return Clear() if seen.vendor and seen.vendor.clear and "idle" in seen.terminal.matches else Wait()


def spares_draft(vendor: Vendor | None) -> bool:
    """Whether to go by the keys that a person has pressed. Only a `ready` rule that has been tried proves more."""
    return not (vendor and (vendor.verified or vendor.program.own))


def acts_as_command(prompt: Prompt) -> bool:
    return is_command(prompt.text) and not prompt.as_text


def leaves_no_record(prompt: Prompt) -> bool:
    """Any other slash command may be a custom one, or only text such as `/tmp is full`."""
    return acts_as_command(prompt) and (is_built_in(prompt.text) or prompt.text.startswith("!"))


def _has_draft(seen: PaneSnapshot) -> bool:
    return "idle" in seen.terminal.matches and "ready" not in seen.terminal.matches


def _confirmed(prompt: Prompt, seen: PaneSnapshot, now: float) -> Settle | PressMore | Retype | Wait:
    vendor, matches, typed_at = seen.vendor, seen.terminal.matches, prompt.typed_at or 0
    if vendor is None:
        return Settle(prompt, "delivered")
    if seen.refusal and (seen.refusal.at or 0) >= typed_at - COARSE:
        return _refused(prompt, seen.refusal.said)
    if (idle := matches.get("idle")) is None:
        return Wait()
    command, settled = acts_as_command(prompt), max(COMMAND_LIMIT, vendor.settle)
    waited = elapsed(now, max(idle.since, typed_at)) - len(prompt.text) // PACE
    if command and "unknown" in matches and matches["unknown"].text == prompt.text.split(maxsplit=1)[0]:
        return Wait(settled - waited) if waited < settled else Retype(prompt)
    # Where the store tells of refusals, the screen may only be catching up with the one before.
    if (blocked := matches.get("blocked")) and blocked.since > typed_at and not (command or seen.refusal):
        return Wait(REFUSAL_LIMIT - waited) if waited < REFUSAL_LIMIT else _refused(prompt, blocked.text)
    if idle.since <= typed_at and _has_draft(seen):  # it has not stirred since
        if waited < CONFIRM_LIMIT:
            return Wait(STUCK - waited) if waited < STUCK else PressMore(prompt, CONFIRM_LIMIT - waited)
        return Settle(prompt, "uncertain", _unsubmitted(vendor))
    if command and prompt.text in vendor.composer.switches:
        limit = 0.0 if "shown" in matches and matches["shown"].since > typed_at else CONFIRM_LIMIT
    elif seen.unconfirmable or leaves_no_record(prompt):
        limit = settled
    else:
        limit = CUSTOM_LIMIT if command else CONFIRM_LIMIT
    if waited < limit:
        return Wait(limit - waited)
    if command:
        return Settle(prompt, "delivered")
    why = seen.unconfirmable or f"{vendor.name} stored no record of it in this pane's session."
    return Settle(prompt, "uncertain", f"It was typed, but: {why}")


def _refused(prompt: Prompt, said: str) -> Settle:
    reason = cut(marker.hidden(said).strip(), LONGEST_REASON)
    return Settle(prompt, "refused", f'A hook of yours refused it: "{reason}".')


def _unsubmitted(vendor: Vendor) -> str:
    where = vendor.composer.settings or "its settings"
    return f"It was typed, but Enter left it in {vendor.name}'s composer. See what Enter is bound to in {where}."


def loads_in(seen: PaneSnapshot, now: float) -> float | None:
    """Seconds until a CLI that looks idle too early has surely loaded its session; None while it is not idle."""
    rule, limit = ("loaded", STEADY) if "loaded" in seen.terminal.matches else ("idle", LOAD_LIMIT)
    held = seen.terminal.matches.get(rule)
    return 0 if seen.turn else max(0, limit - elapsed(now, held.since)) if held else None


def typing_for(seen: PaneSnapshot, now: float) -> float | None:
    """For how many more seconds roost's own typing makes the pane `working`; None if it does not."""
    idle, prompt = seen.terminal.matches.get("idle"), seen.in_flight
    if prompt and (idle or not acts_as_command(prompt)):
        return HANDOVER
    if prompt:  # a command may open a menu, of which only the screen can tell
        left = HANDOVER - elapsed(now, prompt.typed_at or now)
    elif idle and seen.next and not seen.hold:  # so that it does not flash idle between turns
        left = HANDOVER - elapsed(now, idle.since)
    else:
        return None
    return left if left > 0 else None
