"""What a pane's state means to a person: its mark, who needs them first, and what is worth a notification."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING, NamedTuple

from roost.terminal.rows import printable
from roost.text import count, inert, moment, retries
from roost.ui.outer import base64
from roost.ui.spans import one_line

if TYPE_CHECKING:
    from roost.shapes import Pane


class Mark(NamedTuple):
    glyph: str
    word: str
    role: str  # a colour of the theme


ASKING = Mark("◆", "asking", "asking")
FAILED = Mark("✗", "failed", "failed")
HELD = Mark("‖", "held", "asking")
LIMITED = Mark("‖", "limited", "asking")
HALTED = Mark("‖", "halted", "asking")  # following its pull request is
DONE = Mark("✓", "done", "done")
WORKING = Mark("●", "working", "working")
CHECK_FAILED = Mark("✗", "check failed", "failed")
CHECKING = Mark("●", "checking", "working")
LANDING = Mark("●", "landing", "working")
RETRYING = Mark("●", "retrying", "asking")
STUCK = Mark("✗", "stuck", "failed")
READY = Mark("✓", "ready", "done")
LOST = Mark("?", "lost", "muted")  # its machine is; its age is the time since that was last seen
AT_WORK = (RETRYING, WORKING, LANDING, CHECKING)
URGENCY = (ASKING, STUCK, FAILED, CHECK_FAILED, HELD, HALTED, LIMITED, READY, DONE, *AT_WORK)
UNTIL_SETTLED = (ASKING, HELD, HALTED, LIMITED, STUCK, READY)  # these need the user, whether seen or not
VERBS = {
    ASKING: "asks",
    FAILED: "failed",
    CHECK_FAILED: "failed its check",
    HELD: "is held",
    HALTED: "is halted",
    LIMITED: "is limited",
    DONE: "finished",
    STUCK: "is stuck",
    READY: "is ready",
}

_DRESSING = r'^[\s─-◿]*(?:"\w+": "?)?|",?$|(?<!\s)[\s─-◿]+$'
_QUIET = {"starting": "◌", "idle": "○", "running": "›", "exited": "■"}


def mark(pane: Pane) -> Mark:
    state = pane["state"]
    if pane["machine"] and pane["phase"] == "unreachable":
        return LOST
    if state == "awaiting_input":
        return ASKING
    if pane["landing"]:
        return LANDING
    if (task := pane["task"]) and task["state"] in ("stuck", "ready"):
        return STUCK if task["state"] == "stuck" else READY
    if state == "working":
        return RETRYING if pane["retrying"] else WORKING
    if hold := pane["hold"]:
        return LIMITED if hold["kind"] == "limit" else HELD
    if (pull := pane["pr"]) and pull["halted"]:
        return HALTED
    if pane["unseen"] == "failed" or (pane["error"] and state != "starting"):
        return FAILED
    if pane["checking"]:
        return CHECKING
    if (check := pane["check"]) and not check["passed"]:
        return CHECK_FAILED
    if pane["unseen"] == "completed":
        return DONE
    return Mark(_QUIET.get(state, "?"), "limited" if state == "idle" and pane["limited_until"] else state, "muted")


def most_urgent(panes: Iterable[Pane]) -> Mark | None:
    marks = set(map(mark, panes))
    return next((each for each in URGENCY if each in marks), None)


def waiting(panes: Iterable[Pane]) -> list[Pane]:
    """Questions, oldest first, and then what is held and the ends of turns that nobody has seen."""
    needy = [pane for pane in panes if mark(pane) in (VERBS if pane["unseen"] else UNTIL_SETTLED)]
    return sorted(needy, key=lambda pane: (mark(pane) != ASKING, pane["since"]))


def detail(pane: Pane) -> str:
    """The question, what holds it, or what went wrong."""
    if pane["ask"]:
        return inert(pane["ask"]["command"] or pane["ask"]["text"] or pane["ask"]["kind"])
    if phase := pane["landing"]:
        return f"Landing: {phase}…"
    if (task := pane["task"]) and task["why"]:
        return inert(task["why"])
    if hold := pane["hold"]:
        return hold["why"]
    if mark(pane) == HALTED and (pull := pane["pr"]):
        return inert(pull["why"] or "")
    if retrying := pane["retrying"]:
        return retries(retrying)
    if successor := pane["moved_to"]:
        return f"Its work moved to {successor}."
    limited = f"Limited until {moment(until)}. " if (until := pane["limited_until"]) else ""
    if mark(pane) == FAILED and (error := pane["error"]):
        return limited + (error["fix"] or error["said"] or error["kind"])
    if earlier := pane["earlier_error"]:
        return f"{limited}An earlier turn failed. {earlier['fix'] or earlier['said']}"
    if mark(pane) == CHECK_FAILED and (check := pane["check"]):
        return check["output"].rstrip().rpartition("\n")[2] or check["command"]
    return limited


def has_remedies(pane: Pane) -> bool:
    """Whether it waits for the user, and the key `resume` offers a way on."""
    wrong = (FAILED, HELD, LIMITED, RETRYING, CHECK_FAILED)
    return mark(pane) in (STUCK, READY, HALTED) or (mark(pane) in wrong and pane["actions"] not in ([], ["screen"]))


def gist(pane: Pane) -> str:
    """The detail on one line, without the frames, bullets and JSON punctuation of the screen that it came from."""
    if not (text := detail(pane)):
        return ""
    lines = (re.sub(_DRESSING, "", line) for line in text[:2000].split("\n"))
    return " · ".join(one_line(line) for line in lines if re.search(r"\w", line))


def news(before: Pane | None, pane: Pane) -> str | None:
    """A sentence, if the pane has just asked, finished, failed or been held."""
    verb = None if pane["task"] and mark(pane) in (FAILED, CHECK_FAILED, DONE) else VERBS.get(mark(pane))
    if not verb or (before and _episode(before) == _episode(pane)):
        return None
    if before and mark(before) == mark(pane) != ASKING and (pane["state"] == "exited" or not pane["unseen"]):
        return None  # the same news, only seen or stopped since
    return _sentence(pane, verb)


def status_report(panes: Collection[Pane]) -> str:
    """The workspace as one OSC 7501 record, for a terminal or multiplexer around it."""
    fields, message = "state=idle", ""
    if needy := waiting(panes):
        pane = needy[0]
        state = {FAILED: "error", CHECK_FAILED: "error", DONE: "done"}.get(mark(pane), "blocked")
        fields, message = f"state={state}", _sentence(pane, VERBS[mark(pane)])
    elif any(pane["state"] == "working" for pane in panes):
        fields = "state=working"
    return f"\x1b]7501;{fields}:app=roost{message and ':msg=' + base64(message)}\x1b\\"


def age(pane: Pane, now: float, since: float | None = None) -> tuple[str, float]:
    """The time in this state or `since` then, and how long that text stays true. Only a busy pane counts seconds."""
    seconds = max(0.0, now - (since or pane["since"]))
    for unit, letter in ((86400, "d"), (3600, "h"), (60, "m")):
        if seconds >= unit:
            return f"{seconds // unit:.0f}{letter}", unit - seconds % unit
    return (f"{seconds // 1:.0f}s", 1 - now % 1) if mark(pane) in (ASKING, RETRYING, WORKING) else ("now", 60 - seconds)


def tokens(pane: Pane) -> str:
    used = pane["usage"]["input"] + pane["usage"]["output"]
    return f"{'~' if pane['estimated'] else ''}{count(used)}" if used else ""


def _episode(pane: Pane) -> object:
    return mark(pane), pane["ask"]["id"] if pane["ask"] else pane["since"]


def _sentence(pane: Pane, verb: str) -> str:
    return printable(f"{pane['name']} {verb}: {gist(pane)[:200]}").removesuffix(": ")
