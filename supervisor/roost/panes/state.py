"""Deciding the state of a pane whose process runs. Nothing is inferred from silence."""

from dataclasses import dataclass

from roost import shapes
from roost.panes.questions import asks
from roost.panes.queue import delivery
from roost.panes.snapshot import PaneSnapshot

WAITS_FOR = {
    "awaiting_input": "A question is open.",
    "working": "A turn is running.",
    "starting": "The agent is starting.",
    "unknown": "The agent is not at its prompt.",
}


@dataclass(frozen=True)
class StateDecision:
    state: shapes.State
    source: str
    says: str
    ask: shapes.Ask | None = None


def decide(seen: PaneSnapshot, now: float) -> StateDecision:
    matches, reported = seen.terminal.matches, seen.terminal.status["state"] if seen.terminal.status else None
    if seen.noted and seen.noted["kind"] == "network":
        return StateDecision("awaiting_input", "sandbox", "it wants a host that is not listed", seen.noted)
    if seen.noted:
        return StateDecision("awaiting_input", "hook", f"it asks about {seen.noted['tool']}", seen.noted)
    if question := asks.question_on(seen.terminal, seen.vendor):
        says = f"the rule {question.rule} ({question.ask.kind}) holds"
        return StateDecision("awaiting_input", "report" if reported == "blocked" else "screen", says, question.shape)
    if seen.stuck_at is not None:
        return StateDecision("unknown", "screen", "no rule holds, and a prompt has made no progress")
    if seen.loading and "idle" in matches:
        return StateDecision("starting", "screen", "it shows its prompt, but has not yet loaded its session")
    if reported == "working" and "idle" not in matches:
        return StateDecision("working", "report", "it reported working")
    if seen.turn:
        return StateDecision("working", "store", "it stored a prompt whose turn has not ended")
    if delivery.typing_for(seen, now) is not None:
        return StateDecision("working", "queue", "a prompt is being typed")
    if "idle" in matches:
        source, says = ("report", f"it reported {reported}") if reported else ("screen", "the rule idle holds")
        return StateDecision("idle", source, says)
    if "busy" in matches:
        return StateDecision("working", "screen", "the rule busy holds")
    if seen.vendor is None:
        return StateDecision("running", "process", "it runs, and reports nothing")
    if seen.starting:
        return StateDecision("starting", "process", "it runs, and has not yet shown its prompt")
    return StateDecision("unknown", "screen", "no rule holds, and no turn is open")


def why_held(seen: PaneSnapshot, state: shapes.State) -> str | None:
    """Why the next prompt has not been typed."""
    if seen.hold or not seen.next:
        return seen.hold
    if seen.stuck_at is not None:
        return why_stuck(seen.stuck_at)
    only_typing = "ready" in seen.terminal.matches and not seen.terminal.draft
    return WAITS_FOR.get(state, "Someone is typing." if only_typing else "There is a draft in the pane.")


def why_stuck(screen: str) -> str:
    if screen.strip():
        return "It is stuck at a screen that roost does not know."
    return "It is stuck, and its screen is blank."
