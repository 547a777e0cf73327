"""What a task does next. It is a function of its row and of what is seen, so a new daemon goes on where the last was.

waiting ─▶ working ─▶ checking ─▶ reviewing ─▶ ready ─▶ landing ─▶ done
              ▲──────────┴───────────┴────────────────────┘        any of them may become stuck, or be dropped

Work that goes to a pull request is pushed in place of landing, and is then ready until that is merged. What the pull
request has for its agent makes it wait for a job again.
"""

from dataclasses import dataclass
from typing import Literal

from roost import shapes
from roost.backlog import wording
from roost.backlog.rows import Finding, Pending, ReviewRow, StuckOn, TaskRow
from roost.checkouts import wording as work_wording
from roost.checkouts.rows import Landing
from roost.forge.feature import PullSummary
from roost.text import excerpt

ACTIVE = ("working", "checking", "reviewing", "landing")  # each takes one of the jobs
OVER = ("done", "dropped")
MOST_RESUMES = 3
NO_USE_RETRYING = ("no_key", "signed_out")  # kinds of failure that another try on the same vendor would meet again

Changes = dict[str, object]  # to the row
# What needs I/O. Each may be cut off at any point and be done again, and ends by changing the row or what is seen.
Effect = Literal[
    "start", "open", "resume", "follow", "trust", "tell", "judge", "review", "land", "push", "relay", "clean up"
]


@dataclass(frozen=True, kw_only=True)
class TaskAgent:
    """A task's pane."""

    vendor: str
    turns: list[int]  # its last turn, and its last that has ended
    idle: bool  # with nothing queued
    exited: bool = False
    stopped: bool = False  # by the user
    moved: bool = False  # its work has gone on in another pane
    ask: shapes.Ask | None = None
    hold: shapes.Hold | None = None
    outcome: shapes.Outcome | None = None  # of its last turn
    error: shapes.Error | None = None
    silent_for: float = 0  # seconds


@dataclass(frozen=True, kw_only=True)
class TaskFacts:
    may_start: bool = False  # a job is free, and all that it comes after is done
    agent: TaskAgent | None = None
    landing: Landing | None = None  # its last
    pull: PullSummary | None = None
    review: ReviewRow | None = None  # the last of the revision that it has been found at
    patience: float = 1800  # seconds without a sign of life
    worktree_gone: bool = False
    overspent: bool = False  # the backlog's budget, and not only the task's own


def decide(task: TaskRow, seen: TaskFacts) -> Changes | Effect | None:
    agent = seen.agent
    if task.state != "done" and (landing := seen.landing) and landing.id > task.landing:
        return _after_landing(task, landing)
    if task.state in OVER:
        return None if task.cleaned else "clean up"
    if (pull := seen.pull) and (changes := _after_push(task, pull)):
        return changes
    if seen.worktree_gone and task.state == "ready":  # the user has discarded it
        return {"state": "dropped", "why": "Its worktree was removed."}
    if agent and agent.moved:
        return "follow"
    if task.state == "waiting":
        return "start" if seen.may_start else None
    if task.state == "working":
        return _working(task, agent, seen.patience, backlog_overspent=seen.overspent)
    if agent and agent.turns != task.turns_seen and not agent.exited:  # someone has set it going again
        return _set_going(task, agent)
    if task.state == "checking":
        return _checked(task, task.finding, pull) if task.finding else "judge"
    if task.state == "reviewing":
        return _reviewed(task, seen.review, pull) if seen.review else "review"
    if task.state == "landing":
        return _delivery(task, pull)
    return _in_review(task, pull) if task.state == "ready" and pull and pull.state else None


def stuck(task: TaskRow, why: str, step: str = "", on: StuckOn | None = None) -> Changes:
    step = step or f"`roost tasks retry {task.name}` tries again."
    ending = "." if why[-1:].isalnum() and "\n" not in why else ""  # as when it ends in a command
    return {"state": "stuck", "why": f"{why}{ending} {step}", "stuck_on": on}


def next_vendor(task: TaskRow, why: str, pending: Pending | None) -> Changes:
    """Its work so far stays in the worktree."""
    if task.vendor + 1 == len(task.vendors):
        return stuck(task, why, f"`roost tasks retry {task.name} --note TEXT` tries again.")
    told = wording.for_new_agent(pending)
    return {**_again(task, told), "vendor": task.vendor + 1, "tries": 1, "resumes": 0, "sent_back": None}


def refused_push(task: TaskRow, why: str, told: str) -> Changes:
    assert task.finding
    return _send_back(task, excerpt(why, 200), wording.pending("other", told), task.finding["revision"])


def pushed(pull: PullSummary) -> Changes:
    waits = f"It waits for {' and '.join(pull.urls)} to be merged. {pull.why or ''}".strip()
    return {"state": "ready", "why": waits, "pull_work": pull.work.id, "pushes": pull.work.pushes}


def _set_going(task: TaskRow, agent: TaskAgent) -> Changes:
    """A budget may have cut the task's own work short, and a prompt that waited for the next does not finish that."""
    working: Changes = {"state": "working", "why": None, "finding": None, "sent_back": None}
    if task.stuck_on in ("budget", "backlog_budget") and not agent.hold:
        return working | {"pending": wording.pending("task")}
    return working | {"turns_seen": agent.turns}


def _working(
    task: TaskRow, agent: TaskAgent | None, patience: float, *, backlog_overspent: bool
) -> Changes | Effect | None:
    if agent is None or agent.vendor != task.vendors[task.vendor]:
        return "open"
    seen: Changes = {"turns_seen": agent.turns}
    if agent.exited:
        if agent.stopped and task.pending is None:
            return seen | stuck(task, "Its agent was stopped.")
        if task.resumes >= MOST_RESUMES or (
            agent.error and agent.error["kind"] in NO_USE_RETRYING and not task.pending
        ):
            return seen | next_vendor(task, f"{agent.vendor} has exited. {_said(agent)}".strip(), None)
        return "resume"
    if task.pending:
        return "tell"
    if agent.ask:
        if task.sandbox and agent.ask["kind"] == "trust":
            return "trust"
        return _explained(task, f"It asks: {excerpt(agent.ask['command'] or agent.ask['text'], 200)}")
    if agent.hold and agent.hold["kind"] in ("limit", "draft"):
        return _explained(task, agent.hold["why"])
    if agent.hold:
        return seen | _held(task, agent.hold, backlog_overspent=backlog_overspent)
    if agent.idle:
        return seen | _after_turn(task, agent)
    if agent.silent_for >= patience:
        return seen | stuck(task, f"Its agent has shown no sign of life for {patience / 60:g} min.")
    return _explained(task, None)


def _held(task: TaskRow, hold: shapes.Hold, *, backlog_overspent: bool) -> Changes:
    if hold["kind"] != "budget":
        return stuck(task, hold["why"])
    if backlog_overspent:
        return stuck(task, hold["why"], wording.RAISE_BUDGET, on="backlog_budget")
    raising = f"`roost budget {task.name}` sets another, and `roost tasks retry {task.name}` goes on."
    return stuck(task, hold["why"], raising, on="budget")


def _after_turn(task: TaskRow, agent: TaskAgent) -> Changes:
    if agent.outcome == "interrupted":
        return stuck(task, "Its turn was interrupted.")
    if agent.outcome != "failed":
        return {"state": "checking", "why": None, "finding": None}
    why = f"Its turn on {agent.vendor} failed. {_said(agent)}"
    if agent.error and agent.error["kind"] in NO_USE_RETRYING:
        return next_vendor(task, why, None)
    return _send_back(task, why, wording.pending("task"), None)


def _checked(task: TaskRow, finding: Finding, pull: PullSummary | None) -> Changes:
    if finding["empty"] or finding["revision"] == task.sent_back:
        return next_vendor(task, "Its agent's last attempt changed nothing.", finding["fault"])
    if fault := finding["fault"]:
        why = "Its check failed." if fault["about"] == "check" else excerpt(fault["text"], 200)
        return _send_back(task, why, fault, finding["revision"])
    if finding["guard"]:
        verb = "pr" if _ending(task, pull) == "pr" or (pull and pull.state == "open") else "land"
        step = f"Read `roost diff {task.name}`, and if it is right, `roost {verb} {task.name}`."
        return stuck(task, finding["guard"], step)
    return {"state": "reviewing"} if task.reviewer else _passed(task, finding, pull)


def _reviewed(task: TaskRow, review: ReviewRow, pull: PullSummary | None) -> Changes | None:
    if review.ended_at is None:
        return None
    assert task.finding
    if review.verdict == "approve":
        return _passed(task, task.finding, pull)
    if review.verdict is None:
        return stuck(task, f"{review.vendor} gave no verdict: {excerpt(review.reply or '', 200)}")
    text = work_wording.review(review.comments) if review.comments else wording.reviewed(review.reply or "")
    return _send_back(task, f"{review.vendor} asks for changes.", wording.pending("other", text), review.revision)


def _ending(task: TaskRow, pull: PullSummary | None) -> shapes.Then:
    """Whoever opened a pull request for it, that is where its work now goes."""
    if pull and pull.state == "open":
        return "pr" if pull.work.followed else "wait"
    return task.ending


def _delivery(task: TaskRow, pull: PullSummary | None) -> Changes | Effect | None:
    if (ending := _ending(task, pull)) == "wait":
        return {"state": "ready", "why": None}
    if ending == "land":
        return "land"
    return _explained(task, pull.why) if pull and pull.waiting else "push"


def _after_push(task: TaskRow, pull: PullSummary) -> Changes | None:
    """Whoever pushed. A merge makes a task done, as a landing does."""
    seen: Changes = {"pull_work": pull.work.id, "pushes": pull.work.pushes}
    if pull.state == "merged":
        return seen | {"state": "done", "why": None, "landed_as": pull.merged_as}
    if pull.state is None or (task.pull_work, task.pushes) == (pull.work.id, pull.work.pushes):
        return None
    return pushed(pull) if task.state == "stuck" and pull.state == "open" and pull.work.pushes else seen


def _in_review(task: TaskRow, pull: PullSummary) -> Changes | Effect | None:
    if pull.state == "closed":
        why = f"{' and '.join(pull.urls)} was closed, and not merged."
        if task.ending == "pr":
            return stuck(task, why, f"`roost tasks retry {task.name}` opens another.")
        return _explained(task, f"{why} `roost land {task.name}` lands it.")
    if pull.work.halted:
        return {"state": "stuck", "why": pull.work.halted}
    if pull.news and not pull.waiting:
        return "relay"
    return _explained(task, str(pushed(pull)["why"]))


def _passed(task: TaskRow, finding: Finding, pull: PullSummary | None) -> Changes:
    """A pull request needs no check of the project's, as people and CI judge it."""
    if (ending := _ending(task, pull)) == "pr" or (ending == "land" and finding["checked"]):
        return {"state": "landing"}
    unchecked = "" if finding["checked"] else "The project has no check, so nothing has tried it. "
    if unchecked and task.also:
        unchecked = "It changes a project that has no check. "
    return {"state": "ready", "why": f"{unchecked}Read `roost diff {task.name}`, and then `roost land {task.name}`."}


def _after_landing(task: TaskRow, landing: Landing) -> Changes | None:
    """Whoever began it. A landing makes a task done."""
    if landing.ended_at is None:
        return None if task.state in ("landing", "dropped") else {"state": "landing", "why": None}
    handled: Changes = {"landing": landing.id}
    if landing.phase == "landed":
        return handled | {"state": "done", "why": None, "landed_as": landing.result, "landed_on": landing.old}
    if task.state == "dropped":
        return handled
    if landing.phase == "cancelled":
        return handled | {"state": "ready", "why": f"Its landing was cancelled. `roost land {task.name}` lands it."}
    if landing.refusal and not landing.by_hook:
        return handled | stuck(task, landing.why or "", f"Then `roost tasks retry {task.name}`.")
    about: Literal["other", "conflicts", "check"] = "conflicts" if landing.conflicts else "check"
    pending = (
        wording.pending("other", wording.refused(landing.why or "")) if landing.by_hook else wording.pending(about)
    )
    return handled | _send_back(task, landing.why or "", pending, None if landing.by_hook else landing.revision)


def _send_back(task: TaskRow, why: str, pending: Pending, revision: str | None) -> Changes:
    if task.tries >= task.most_tries:
        return next_vendor(task, f"{why} Its attempts are spent.", pending)
    return {**_again(task, pending), "tries": task.tries + 1, "sent_back": revision}


def _again(task: TaskRow, pending: Pending) -> Changes:
    return {"state": "working", "why": None, "finding": None, "pending": pending, "attempts": task.attempts + 1}


def _explained(task: TaskRow, why: str | None) -> Changes | None:
    return None if why == task.why else {"why": why}


def _said(agent: TaskAgent) -> str:
    return excerpt(agent.error["fix"] or agent.error["said"], 300) if agent.error else ""
