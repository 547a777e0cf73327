"""What roost makes of a poll, what an agent is to be told, and when a push may force. None of it does any I/O."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import asdict, dataclass
from itertools import accumulate
from typing import Literal, NamedTuple

from roost import shapes
from roost.checkouts.project import FILE
from roost.forge.services.service import ForgeCheck, ForgeComment, ForgeUser, PullStatus
from roost.records import pulls
from roost.records.pulls import KeptComment, PullRow, PullWork, comment_key, text_key
from roost.text import cut, excerpt, inert, plural

LAG = 300  # seconds for which a forge may still show the commit from before a push
LONGEST_COMMENT = 8000  # characters
MOST_TEXT, MOST_CHECKS = 100_000, 10  # characters of comments, and checks, in one prompt; the rest come in the next
# What CI runs, with the repository's secrets, as soon as it is pushed.
RUN_BY_CI = re.compile(
    r"\.(github|gitea|forgejo)/(workflows|actions)/|\.(circleci|buildkite|woodpecker)/"
    r"|(\.(drone|woodpecker|travis)|azure-pipelines)\.ya?ml$|Jenkinsfile$"
)

Changes = dict[str, object]  # to a row


class PullNews(NamedTuple):
    """What a pull request has that its agent has not been given."""

    checks: list[ForgeCheck]
    comments: list[KeptComment]
    conflicts: bool

    def __bool__(self) -> bool:
        return bool(self.checks or self.comments or self.conflicts)

    def keys(self, row: PullRow) -> list[str]:
        conflict = [_conflict_key(row)] if self.conflicts else []
        comments = [key(each) for each in self.comments for key in (comment_key, text_key)]
        return [*(_check_key(row, each.name) for each in self.checks), *comments, *conflict]


@dataclass(frozen=True, kw_only=True)
class MendingAgent:
    name: str
    exited: bool = False
    quiet: bool  # idle, with nothing queued
    last_turn: int = 0
    outcome: shapes.Outcome | None = None  # of that turn
    asked_more: bool = False  # it has had a prompt of someone else's since it was told what to mend


def may_reach_agent(author: ForgeUser, bots: Collection[str]) -> bool:
    return (author.writer and not author.bot) or author.login.lower() in {each.lower() for each in bots}


def has_new_failure(row: PullRow, status: PullStatus) -> bool:
    known = {each["id"] for each in row.failed}
    return any(each.state == "failed" and each.id not in known for each in status.checks)


def after_poll(row: PullRow, status: PullStatus | None, bots: Collection[str], now: float) -> Changes:
    if status is None:  # the forge has deleted it
        return {"state": "closed", "trouble": None}
    pull = status.pull
    changes: Changes = {"state": pull.state, "title": pull.title, "draft": pull.draft, "base": pull.base}
    changes |= {"url": pull.url, "trouble": None}
    if pull.state != "open":
        return changes | {"head": pull.head, "merged_as": status.merge_commit}
    comments = [_kept(each, bots) for each in status.comments if not each.resolved and each.text.strip()]
    changes |= {"review": status.review, "comments": comments}
    if pull.head != row.head and pull.head in row.superseded and now < row.pushed_at + LAG:
        return changes
    conflicts = row.conflicts and pull.head == row.head if status.conflicts is None else status.conflicts
    failed = [asdict(each) for each in status.checks if each.state == "failed"]
    return changes | {"head": pull.head, "checks": status.verdict, "failed": failed, "conflicts": conflicts}


def after_push(row: PullRow, commit: str, tip: str | None, now: float) -> Changes:
    """What was known of the commit before says nothing of this one."""
    superseded = [each for each in dict.fromkeys((*row.superseded[-10:], row.head, tip)) if each]
    unknown: Changes = {"checks": None, "failed": [], "conflicts": False}
    return unknown | {"head": commit, "superseded": superseded, "pushed_at": now}


def news(row: PullRow) -> PullNews:
    if row.state != "open":
        return PullNews([], [], False)
    told = set(row.told)
    checks = [ForgeCheck(**each) for each in row.failed if _check_key(row, each["name"]) not in told]
    comments = [each for each in row.comments if each["trusted"] and not each["approving"]]
    comments = [each for each in comments if comment_key(each) not in told]
    sizes = accumulate(len(inert(each["text"])) + len(each["path"] or "") + 100 for each in comments)
    fitting = [each for each, size in zip(comments, sizes, strict=True) if size <= MOST_TEXT]
    return PullNews(checks[:MOST_CHECKS], fitting, row.conflicts and _conflict_key(row) not in told)


def notice(work: PullWork, old: PullRow, new: PullRow) -> str | None:
    """What the user should hear of a poll. What goes to the agent is no news."""
    which = f"Pull request #{new.number}"
    if new.state != old.state:
        return f"{which} was {new.state}."
    known = {each["id"] for each in pulls.unsent(work, old)}
    fresh = [each["author"] for each in pulls.unsent(work, new) if each["id"] not in known]
    found = [
        new.review == "approved" != old.review and "is approved",
        new.checks == "failed" != old.checks and not work.followed and "has a failed check",
        new.conflicts and not old.conflicts and not work.followed and f"conflicts with {new.base}",
        fresh and f"has {plural(len(fresh), 'new comment')} for you, by {excerpt(', '.join(sorted(set(fresh))), 100)}",
    ]
    said = " and ".join(each for each in found if isinstance(each, str))
    return f"{which} {said}." if said else None


def follow(work: PullWork, rows: Sequence[PullRow], agent: MendingAgent | None) -> Changes | Literal["tell", "push"]:
    """The next step for followed work that is no task's."""
    is_new = any(map(news, rows))
    if work.halted or (work.mending is None and not is_new):
        return {"why": None if work.halted else _unmended(rows)}
    if agent is None:
        return {"why": f"It has no agent to follow it. `roost new VENDOR --worktree {rows[0].branch}` starts one."}
    if agent.exited:
        return {"why": f"Its agent has exited. `roost resume {agent.name}` goes on following."}
    if not agent.quiet:
        return {"why": None}
    if work.mending is None:
        return "tell"
    if agent.last_turn <= work.mending or agent.outcome != "completed":
        return {"halted": halt(work, "Its agent did not finish mending it, so nothing was pushed.")}
    if work.mixed or agent.asked_more:
        read = f"Read `roost diff {work.name}`."
        return {"halted": halt(work, f"The worktree has other work besides the mend, so nothing was pushed. {read}")}
    return "push"


def spent(work: PullWork, most: int) -> str | None:
    return halt(work, f"Its agent has had {plural(most, 'round')} of mending.") if work.rounds >= most else None


def halt(work: PullWork, why: str) -> str:
    return f"{why} `roost pr {work.name}` pushes its work, and goes on following."


def needs_reading(paths: Iterable[str]) -> list[str]:
    """The files that only the user pushes: they say what passing means, or run with the repository's secrets."""
    return [path for path in paths if RUN_BY_CI.match(path) or path.rpartition("/")[2] == FILE]


def _unmended(rows: Sequence[PullRow]) -> str | None:
    if any(row.state == "open" and (row.checks == "failed" or row.conflicts) for row in rows):
        return "Its agent was told what is wrong, and has changed nothing."
    return None


def _kept(comment: ForgeComment, bots: Collection[str]) -> KeptComment:
    return KeptComment(
        id=comment.id,
        author=comment.author.login,
        text=cut(comment.text, LONGEST_COMMENT),
        url=comment.url,
        at=comment.at,
        path=comment.path,
        line=comment.line,
        trusted=may_reach_agent(comment.author, bots),
        approving=comment.approving,
    )


def _check_key(row: PullRow, name: str) -> str:
    """A check that is run again on the same commit, and fails again, is nothing new."""
    return f"check {row.head} {name}"


def _conflict_key(row: PullRow) -> str:
    return f"conflict {row.head}"
