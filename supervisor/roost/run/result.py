"""The one line that a run prints, and its exit status."""

from dataclasses import dataclass
from typing import Literal

from roost import shapes
from roost.errors import RoostError
from roost.run.deadline import Stopped
from roost.run.task import VERSION

Status = Literal["completed", "failed", "invalid", "timed_out", "cancelled"]


@dataclass(frozen=True)
class Ending:
    status: Status
    exit_code: int
    reply: str | None = None
    error: shapes.Error | None = None


def failed(kind: str, fix: str | None, said: str) -> Ending:
    return Ending("failed", 1, error=shapes.Error(kind=kind, fix=fix, said=said))


def refused(error: RoostError) -> Ending:
    return Ending("invalid", 2, error=shapes.Error(kind="invalid", fix=None, said=str(error)))


def stopped(stop: Stopped, pane: shapes.Pane | None) -> Ending:
    if not stop.late:
        error = shapes.Error(kind="cancelled", fix=None, said=f"The run got {stop.signal.name}.")
        return Ending("cancelled", 128 + stop.signal, error=error)
    said = f"The time ran out while the agent was {pane['state'] if pane else 'starting'}."
    if pane and pane["ask"]:
        said += f" It asked: {pane['ask']['text']}"
    return Ending("timed_out", 124, error=shapes.Error(kind="timed_out", fix=None, said=said))


def of_turn(turn: shapes.Turn | None, pane: shapes.Pane) -> Ending:
    if turn and turn["outcome"] == "completed":
        return Ending("completed", 0, reply=turn["reply"])
    if turn and turn["error"]:
        return Ending("failed", 1, error=turn["error"])
    if (hold := pane["hold"]) and hold["kind"] == "budget":
        return failed("budget", None, hold["why"])
    return failed("interrupted", None, "The turn was interrupted, or ended when a tool was denied.")


def line(task_id: str | None, ending: Ending, pane: shapes.Pane | None) -> dict[str, object]:
    return {
        "version": VERSION,
        "taskId": task_id,
        "status": ending.status,
        "reply": ending.reply,
        "usage": pane["usage"] if pane else None,
        "session": pane["session"] if pane else None,
        "error": ending.error,
        **({key: pane[key] for key in ("branch", "cwd", "changes", "check")} if pane and pane["changes"] else {}),
        **({"notices": pane["notices"]} if pane and pane["notices"] else {}),
    }
