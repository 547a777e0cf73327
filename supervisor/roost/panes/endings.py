"""The decisions about a launch that has ended."""

from collections.abc import Mapping
from typing import Any

from roost import shapes
from roost.config import Restart
from roost.records.rows import PaneRow

HOPELESS = ("no_key", "signed_out")
QUIT_WITHIN = 10  # seconds from a person's last key to an exit that they asked for


def backoff(policy: Restart, attempts: int, uptime: float) -> tuple[int, float] | None:
    """The number of the next attempt and the seconds to wait for it; None to give up."""
    if uptime >= policy.reset_after:
        attempts = 0
    if attempts >= policy.attempts:
        return None
    return attempts + 1, min(policy.delay * 2 ** min(attempts, 64), policy.max_delay)


def deserves_restart(ending: Mapping[str, Any] | None, *errors: shapes.Error | None) -> bool:
    """After an abnormal exit, unless the machine is going down or only a person can mend the cause."""
    abnormal = ending is None or (ending["code"] != 0 and not ending["hangup"])
    return abnormal and not any(error and error["kind"] in HOPELESS for error in errors)


def was_cut_off(ending: Mapping[str, Any] | None, *, agent: bool) -> bool:
    """Whether a launch ended by nobody's choice. Some agents exit 0 on a hang-up, so their status does not tell."""
    if ending is None or ending["hangup"] or ending["code"] > 128:
        return True
    return agent and ending["code"] == 0 and ending["at"] - ending["input_at"] > QUIT_WITHIN


def last_words(ending: Mapping[str, Any] | None) -> str:
    if ending is None:
        return "Its host was killed, or the machine went down."
    lines = [line for line in ending["text"].splitlines() if line.strip()]
    said = "" if ending["code"] > 128 else "\n".join(lines[-6:]).strip()
    return said or f"It exited with status {ending['code']}."


def outcome_of(row: PaneRow, ending: Mapping[str, Any] | None) -> shapes.Outcome:
    """Of a turn that was still running when its process ended."""
    return "interrupted" if row.stopped or (ending and (ending["code"] == 0 or ending["hangup"])) else "failed"
