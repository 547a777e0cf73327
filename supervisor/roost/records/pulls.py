"""The tables of pull requests, and what a pane and the report show of them."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from roost import shapes
from roost.records import workplaces
from roost.records.database import Database
from roost.records.rows import Row
from roost.shapes.pulls import WrittenComment

PRESENT = "changeset IN (SELECT id FROM changesets)"  # its worktree has not been removed


class KeptComment(WrittenComment):
    id: str
    approving: bool  # it comes with an approval, and so asks for nothing


@dataclass(frozen=True, kw_only=True)
class PullWork(Row):
    """Work that has pull requests, one for each of its repositories, and how far they are followed."""

    table = "pull_works"
    changeset: int  # of its first repository
    author: int | None
    name: str  # by which it was last asked for
    pushes: int = 0  # how often all of it has been pushed, or found to be so
    shown: str | None = None  # the revision that had last been shown then
    followed: bool = False
    rounds: int = 0
    mending: int | None = None  # its agent has been told something, and this was the last turn before that
    mixed: bool = False  # the worktree then had other work that was not pushed
    sent_back: str | None = None  # the revision that was last found at fault
    halted: str | None = None  # why following needs the user
    why: str | None = None  # what following waits for
    changed_at: float


@dataclass(frozen=True, kw_only=True)
class PullRow(Row):
    """A changeset's branch on a forge, and its latest pull request. It has none until that has been opened."""

    table = "pulls"
    work: int
    changeset: int
    repository: str  # its main worktree
    branch: str
    target: dict[str, Any] = field(default_factory=dict)  # a `Target`
    base: str = ""  # the branch, on the forge
    ours: list[str] = field(default_factory=list)  # the commits that roost has pushed, or begun to
    offered: str | None = None  # the last commit that roost made for a push, which may have been refused
    theirs: str | None = None  # the last commit at which it found the branch, and had not put there
    superseded: list[str] = field(default_factory=list)  # where the branch was before each push
    pushed_at: float = 0
    number: int | None = None
    url: str = ""
    state: shapes.PullState | None = None
    title: str = ""
    draft: bool = False
    head: str | None = None
    checks: Literal["pending", "passed", "failed"] | None = None
    review: Literal["approved", "changes_requested"] | None = None
    conflicts: bool = False
    merged_as: str | None = None
    failed: list[dict[str, Any]] = field(default_factory=list)  # each is a `Check`
    comments: list[KeptComment] = field(default_factory=list)
    told: list[str] = field(default_factory=list)  # the keys of what its agent has been given
    trouble: str | None = None  # why the last poll failed
    not_before: float = 0  # the end of a rate limit


def comment_key(comment: KeptComment) -> str:
    return f"comment {comment['id']}"


def text_key(comment: KeptComment) -> str:
    """Of a comment as it now reads."""
    return f"text {comment['id']} {zlib.crc32(comment['text'].encode(errors='replace')):x}"


def work_of(db: Database, changeset: int) -> PullWork | None:
    return db.first(PullWork, "changeset = ?", changeset)


def of_changeset(db: Database, changeset: int) -> PullRow | None:
    return db.first(PullRow, "changeset = ?", changeset)


def of_work(db: Database, work: int) -> Sequence[PullRow]:
    return db.few(PullRow, "work = ? AND number IS NOT NULL ORDER BY changeset", work)


def watched(db: Database) -> list[PullRow]:
    return db.select(PullRow, f"state = 'open' AND {PRESENT} ORDER BY id")


def followed(db: Database) -> list[PullWork]:
    return db.select(PullWork, f"followed AND id IN (SELECT work FROM pulls WHERE state = 'open') AND {PRESENT}")


def worth_reporting(db: Database, since: float) -> list[PullWork]:
    still_open = f"id IN (SELECT work FROM pulls WHERE state = 'open') AND {PRESENT}"
    return db.select(PullWork, f"changed_at >= ? OR ({still_open}) ORDER BY id", since)


def expire(db: Database, before: float) -> None:
    with db.transaction():
        db.run(f"DELETE FROM pull_works WHERE changed_at < ? AND NOT {PRESENT}", before)


def of_pane(db: Database, pane: int) -> shapes.PullRequest | None:
    works = (work_of(db, each.changeset) for each in workplaces.changesets(db, pane) if each.present)
    return view(db, next(filter(None, works), None))


def view(db: Database, work: PullWork | None) -> shapes.PullRequest | None:
    """Of several, the one that most needs somebody."""

    def ease(row: PullRow) -> tuple[bool, ...]:
        sound = not (row.trouble or row.conflicts or row.checks == "failed" or row.review == "changes_requested")
        return row.state != "open", sound, row.checks != "pending", row.state == "merged"

    rows = of_work(db, work.id) if work else ()
    return _brief(work, min(rows, key=ease), len(rows) - 1, watched=True) if work and rows else None


def details(db: Database, work: PullWork) -> list[shapes.PullDetail]:
    """Nothing is asked about one whose worktree has gone."""
    rows, is_present = of_work(db, work.id), db.first(PullWork, f"id = ? AND {PRESENT}", work.id)
    return [
        shapes.PullDetail(
            **_brief(work, row, len(rows) - 1, watched=bool(is_present)),
            repository=row.repository,
            branch=row.branch,
            base=row.base,
            title=row.title,
            draft=row.draft,
            commit=row.head,
            merged_as=row.merged_as,
            rounds=work.rounds,
            failed=[
                shapes.PullCheck(name=x["name"], summary=x["summary"], url=x["url"]) for x in row.failed if is_present
            ],
            comments=[_comment(row, each) for each in row.comments],
        )
        for row in rows
    ]


def unsent(work: PullWork, row: PullRow) -> list[KeptComment]:
    """The comments that only the user can deal with. An agent gets each once, so that goes for an edit too."""
    asking = (each for each in row.comments if not each["approving"] and text_key(each) not in row.told)
    is_relayed = work.followed and not work.halted
    return [each for each in asking if not (is_relayed and each["trusted"]) or comment_key(each) in row.told]


def _brief(work: PullWork, row: PullRow, others: int, *, watched: bool) -> shapes.PullRequest:
    assert row.number and row.state
    is_open = watched and row.state == "open"
    return shapes.PullRequest(
        number=row.number,
        url=row.url,
        state=row.state,
        checks=row.checks,
        review=row.review,
        conflicts=is_open and row.conflicts,
        following=is_open and work.followed,
        halted=is_open and work.halted is not None,
        why=work.halted or row.trouble or work.why if is_open else None,
        unsent=len(unsent(work, row)) if is_open else 0,
        others=others,
    )


def _comment(row: PullRow, kept: KeptComment) -> shapes.PullComment:
    return shapes.PullComment(
        author=kept["author"],
        text=kept["text"],
        url=kept["url"],
        at=kept["at"],
        path=kept["path"],
        line=kept["line"],
        trusted=kept["trusted"],
        sent=comment_key(kept) in row.told,
        edited=comment_key(kept) in row.told and text_key(kept) not in row.told,
    )
