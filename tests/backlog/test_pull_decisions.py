"""What a task does about its pull request."""

from dataclasses import replace

import pytest

from roost.backlog.decisions import TaskFacts, decide
from roost.backlog.rows import TaskRow
from roost.forge.feature import PullSummary
from roost.records.pulls import PullWork

PASSED = {"revision": "r", "empty": False, "checked": True, "fault": None, "guard": None}
TASK = TaskRow(project="", name="t", title="", vendors=["a"], most_tries=3, changed_at=0, pull_work=1, pushes=1)


def pull(state="open", news=False, waiting=False, why=None, **work):
    row = PullWork(id=1, changeset=1, author=1, name="t", changed_at=0, **{"pushes": 1, "followed": True} | work)
    return PullSummary(work=row, state=state, urls=["URL"], news=news, waiting=waiting, why=why)


@pytest.mark.parametrize(
    ("state", "ending", "standing", "expected"),
    [
        ("checking", "pr", None, "landing"),
        ("landing", "pr", None, "push"),
        ("landing", "pr", pull(None, waiting=True, why="It is down."), "landing"),
        # Once it has a pull request it never lands by itself, and is pushed only while that is followed.
        ("landing", "land", pull(), "push"),
        ("landing", "land", pull(followed=False), "ready"),
        ("checking", "pr", pull(followed=False), "ready"),
        ("checking", "wait", pull(), "landing"),
        ("ready", "pr", pull(news=True), "relay"),
        ("ready", "pr", pull(news=True, waiting=True), "ready"),
        ("ready", "pr", pull(news=True, halted="Why"), "stuck"),
        ("ready", "pr", pull("closed"), "stuck"),
        ("ready", "wait", pull("closed"), "ready"),
        ("stuck", "pr", pull(), "stuck"),
        ("stuck", "pr", pull(pushes=2), "ready"),  # by the user
        ("landing", "pr", pull(pushes=2), "landing"),  # which does not stand for this push
        *((state, "wait", pull("merged"), "done") for state in ("waiting", "working", "ready", "stuck")),
    ],
)
def test_the_next_state_or_step(state, ending, standing, expected):
    decided = decide(replace(TASK, state=state, ending=ending, finding=PASSED), TaskFacts(pull=standing))
    assert (decided if isinstance(decided, str) else (decided or {}).get("state", state)) == expected
