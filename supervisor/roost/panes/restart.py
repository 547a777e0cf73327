"""Deciding whether and when a pane that died is started again."""

import time
from dataclasses import dataclass

from roost import shapes
from roost.config import Restart
from roost.errors import RoostError
from roost.host.messages import Exit
from roost.panes.pane_state import PaneState

HOPELESS = ("no_key", "signed_out")


@dataclass(frozen=True)
class Again:
    attempt: int
    delay: float


@dataclass(frozen=True)
class GiveUp:
    why: str


def deserved(ended: Exit | None, *errors: shapes.Error | None) -> bool:
    """After an abnormal exit, unless the machine is going down or only a person can mend the cause."""
    abnormal = ended is None or (ended.code != 0 and not ended.hangup)
    return abnormal and not any(error and error["kind"] in HOPELESS for error in errors)


def decide(policy: Restart, attempts: int, uptime: float) -> Again | GiveUp:
    if uptime >= policy.reset_after:
        attempts = 0
    if attempts >= policy.attempts:
        return GiveUp(f"It was restarted {attempts} times in a row.")
    return Again(attempts + 1, min(policy.delay * 2 ** min(attempts, 64), policy.max_delay))


def plan(pane: PaneState, uptime: float) -> None:
    try:
        policy = pane.context.config().restart
    except RoostError as error:
        return record(pane, GiveUp(str(error)))
    return record(pane, decide(policy, pane.row.restarts, uptime))


def after_failed_start(pane: PaneState, error: RoostError) -> None:
    pane.db.update(pane.row, error=shapes.Error(kind="exited", fix=str(error), said=""))
    plan(pane, uptime=0)


def record(pane: PaneState, decided: Again | GiveUp) -> None:
    match decided:
        case Again(attempt, delay):
            told = {"attempt": attempt, "delay": delay}
            pane.amend("restart.planned", told, restarts=attempt, restart_at=time.time() + delay)
        case GiveUp(why):
            row = pane.row
            said = row.error["said"] if row.error else ""
            cause = row.error["fix"] if row.error and not said else None
            advice = f"Mend the cause first. `roost resume {row.name}` starts it again."
            fix = " ".join(filter(None, ("roost gave up restarting it.", why, cause, advice)))
            error = shapes.Error(kind="gave_up", fix=fix, said=said)
            pane.amend("restart.gave_up", {"why": why}, restart_at=None, error=error, unseen="failed")
