"""The decisions, as pure functions of the latest facts. Nothing is inferred from silence."""

from dataclasses import dataclass

from roost import shapes
from roost.panes.facts import PLAIN, Facts
from roost.records.rows import Turn
from roost.vendor import Vendor

START_LIMIT = 60  # seconds for which a CLI that has shown nothing is still `starting`
STEADY = 1  # seconds for which a `loaded` rule must hold
LOAD_LIMIT = 20  # seconds of idleness after which to do without it
LAST_RESORT = 30  # seconds of idleness that end a turn whose end the store should have had
UNSEEN_START = 5  # how many times longer to wait on a turn during which the CLI never looked busy


@dataclass(frozen=True)
class Decision:
    state: shapes.State
    source: str
    says: str
    ask: shapes.Ask | None = None


def decide(vendor: Vendor, facts: Facts, *, turn_open: bool, typing: bool, starting: bool) -> Decision:
    """The state of a pane whose process runs."""
    reported = facts.status["state"] if facts.status else None
    if question := facts.question(vendor):
        source = "report" if reported == "blocked" else "screen"
        return Decision(
            "awaiting_input", source, f"the rule {question.rule} ({question.ask.kind}) holds", question.shape
        )
    if reported == "working":
        return Decision("working", "report", "it reported working")
    if turn_open:
        return Decision("working", "store", "it stored a prompt whose turn has not ended")
    if typing:
        return Decision("working", "queue", "a prompt is being typed")
    if "busy" in facts.matches and "idle" not in facts.matches:
        return Decision("working", "screen", "the rule busy holds")
    if "idle" in facts.matches:
        return Decision(
            "idle", *(("report", f"it reported {reported}") if reported else ("screen", "the rule idle holds"))
        )
    if vendor is PLAIN:
        return Decision("running", "process", "it runs, and reports nothing")
    if starting:
        return Decision("starting", "process", "it runs, and has not yet shown its prompt")
    return Decision("unknown", "screen", "no rule holds, and no turn is open")


def elapsed(now: float, then: float) -> float:
    """Seconds since `then`. A clock that is set back must not make a wait endless."""
    return abs(now - then)


def loads_in(facts: Facts, now: float) -> float | None:
    """Seconds until a CLI that looks idle too early has surely loaded its session; None while it is not idle."""
    rule, limit = ("loaded", STEADY) if "loaded" in facts.matches else ("idle", LOAD_LIMIT)
    held = facts.matches.get(rule)
    return max(0, limit - elapsed(now, held.since)) if held else None


def settles_in(vendor: Vendor, facts: Facts, now: float) -> float | None:
    """Seconds until a fresh question will no longer be redrawn with other text; None if there is no such question."""
    question = facts.question(vendor)
    left = question.ask.redrawn - elapsed(now, question.since) if question else 0
    return left if left > 0 else None


def ends_in(turn: Turn, facts: Facts, vendor: Vendor, now: float) -> float | None:
    """Seconds until an idle CLI proves that its open turn is over; None while it is not idle."""
    idle = facts.matches.get("idle")
    if idle is None:
        return None
    came_back = idle.since > facts.entered_at  # or else the screen may only be lagging behind the store
    if turn.likely and came_back:
        return 0
    patience = vendor.settle
    if vendor.stores_ends and not turn.likely:
        patience = LAST_RESORT
    elif not (turn.likely or came_back):
        patience *= UNSEEN_START
    return max(0.0, patience - elapsed(now, max(idle.since, facts.entered_at, turn.started_at)))


def ending(turn: Turn, facts: Facts) -> tuple[shapes.Outcome, str | None]:
    """How the screen says that a turn ended, and its words on a failure."""
    if failed := facts.matches.get("failed"):
        return "failed", failed.text
    return "completed" if turn.reply and "finished" in facts.matches else "interrupted", None


def why_held(decision: Decision, facts: Facts) -> str:
    """What a queued prompt is waiting for."""
    match decision.state:
        case "awaiting_input":
            return "A question is open."
        case "working":
            return "A turn is running."
        case "starting":
            return "The agent is starting."
        case "unknown":
            return "The agent is not at its prompt."
    return "Someone is typing." if "ready" in facts.matches and not facts.draft else "There is a draft in the pane."
