"""What roost makes of a poll, and what it says to an agent."""

from dataclasses import replace

import pytest

from roost.errors import Conflict, Invalid
from roost.forge import decisions, description, remote, wording
from roost.forge.decisions import MendingAgent
from roost.forge.services.service import (
    ForgeCheck,
    ForgeComment,
    ForgeRepository,
    ForgeUser,
    Pull,
    PullStatus,
    SignedOut,
    Unreachable,
)
from roost.prompts import vetted
from roost.records.pulls import PullRow, PullWork

WORK = PullWork(changeset=1, author=1, name="api", followed=True, changed_at=0)
ROW = PullRow(work=1, changeset=1, repository="/r", branch="api", base="main", number=7, state="open", head="a")
FAILED = ForgeCheck("1", "ci", "failed", "", None)
IDLE = MendingAgent(name="api", quiet=True, last_turn=5, outcome="completed")


def said(key, login="colleague", writer=True, bot=False, text="Mend it", **facts):
    return ForgeComment(key, ForgeUser(login, writer, bot), text, "", 0, **facts)


def polled(row=ROW, head="a", state="open", checks=(), comments=(), conflicts=False, bots=(), now=1000):
    status = PullStatus(Pull(7, "", state, "", "", False, head, "main"), checks, None, conflicts, None, comments)
    return replace(row, **decisions.after_poll(row, status, bots, now))


def told(row):
    return replace(row, told=[*row.told, *decisions.news(row).keys(row)])


def test_only_writers_and_named_accounts_reach_an_agent():
    comments = (
        said("writer"),
        said("stranger", "stranger", writer=False),
        said("named", "Reviewer[bot]", writer=False, bot=True),
        said("its namesake", "reviewer", writer=False),
        said("a bot that may push", "other[bot]", bot=True),
        said("resolved", resolved=True),
        said("approval", approving=True),
    )
    row = polled(comments=comments, bots=["reviewer[bot]"])
    assert [each["id"] for each in decisions.news(row).comments] == ["writer", "named"]
    assert "3 new comments for you" in decisions.notice(WORK, ROW, row)
    assert decisions.notice(WORK, row, row) is None


def test_each_piece_of_news_goes_once():
    row = told(polled(checks=(FAILED,), comments=(said("1"),), conflicts=True))
    again = {"checks": (replace(FAILED, id="2"),), "comments": (said("1", text="Edited"),), "conflicts": True}
    assert not decisions.news(polled(row, **again))
    later = decisions.news(polled(row, head="b", **again))
    assert (len(later.checks), later.comments, later.conflicts) == (1, [], True)


def test_the_user_hears_of_a_writers_comment_that_no_agent_will_get():
    row = told(polled(comments=(said("1"),)))
    edited = polled(row, comments=(said("1", text="I was wrong"),))
    assert decisions.notice(WORK, row, row) is None
    assert "1 new comment for you" in decisions.notice(WORK, row, edited)
    assert decisions.notice(WORK, edited, edited) is None
    assert "1 new comment for you" in decisions.notice(replace(WORK, halted="Why"), ROW, polled(comments=(said("1"),)))


def test_what_does_not_fit_in_one_prompt_comes_in_the_next():
    row = polled(comments=[said(str(number), text="\x1b" * 70_000) for number in range(5)])
    first = decisions.news(row).comments
    assert vetted(wording.prompt([wording.comment(each, "") for each in first]))
    assert len(first) + len(decisions.news(told(row)).comments) == len(row.comments)


def test_a_poll_that_lags_behind_a_push_says_nothing_of_the_new_commit():
    row = polled(checks=(FAILED,), conflicts=True)
    row = replace(row, **decisions.after_push(row, "b", "a", now=1000))
    lagging = polled(row, checks=(FAILED,), conflicts=True, now=1010)
    assert (lagging.head, lagging.checks, bool(decisions.news(lagging))) == ("b", None, False)
    assert polled(row, now=1000 + decisions.LAG).head == "a"  # someone has put it back


def test_a_pull_request_that_has_ended_has_no_news():
    row = polled(comments=(said("1"),))
    assert not decisions.news(merged := polled(row, state="merged"))
    assert decisions.notice(WORK, row, merged) == "Pull request #7 was merged."
    assert decisions.after_poll(row, None, (), 0)["state"] == "closed"


@pytest.mark.parametrize(
    ("work", "agent", "expected"),
    [
        ({}, IDLE, "tell"),
        ({}, replace(IDLE, quiet=False), "{'why': None}"),
        ({"halted": "Why"}, IDLE, "{'why': None}"),
        ({}, None, "roost new VENDOR --worktree api"),
        ({"mending": 4}, replace(IDLE, exited=True), "roost resume api"),
        ({"mending": 4}, IDLE, "push"),
        ({"mending": 4, "mixed": True}, IDLE, "other work besides the mend"),
        ({"mending": 3}, replace(IDLE, asked_more=True), "other work besides the mend"),
        ({"mending": 5}, IDLE, "did not finish"),  # its prompt was cancelled
        ({"mending": 4}, replace(IDLE, outcome="interrupted"), "did not finish"),
        ({"mending": 4}, replace(IDLE, outcome="failed"), "did not finish"),
    ],
)
def test_the_next_step(work, agent, expected):
    step = decisions.follow(replace(WORK, **work), [polled(checks=(FAILED,))], agent)
    assert step == expected if expected in ("tell", "push") else expected in str(step)


def test_a_failure_that_was_not_mended_is_said():
    assert "changed nothing" in decisions.follow(WORK, [told(polled(checks=(FAILED,)))], IDLE)["why"]


def test_every_line_of_other_peoples_is_quoted():
    text = "one\rtwo\u2028three\x85four\x0b\x1b[201~\n\n/tmp/picture.png\n!rm"
    (kept,) = polled(comments=(said("1", text=text, path="a\nb.py", line=3),)).comments
    heading, *rest = vetted(wording.comment(kept, "../library/")).splitlines()
    assert (heading, {line[0] for line in rest}) == ("Comment from colleague, on ../library/a b.py:3:", {">"})
    lines = vetted(wording.failed_check(replace(FAILED, name=text, summary=text), text)).splitlines()
    assert [line for line in lines if line[0] != ">"] == ["This check failed:", "The end of its log:"]


def test_what_ci_runs_is_not_pushed_unread():
    risky = [".github/workflows/ci.yml", ".gitea/actions/x/action.yml", ".woodpecker.yaml", "app/.roost.toml"]
    assert decisions.needs_reading([*risky, ".github/README.md", "docs/workflows/a.md"]) == risky


@pytest.mark.parametrize(
    ("words", "kind", "advice"),
    [
        (
            "fatal: could not read Password for 'https://hush@github.com': terminal prompts disabled",
            SignedOut,
            "prompt",
        ),
        ("git@github.com: Permission denied (publickey).", SignedOut, "prompt"),
        ("ERROR: Permission to them/shop.git denied to me.", SignedOut, "fork"),
        ("fatal: unable to access 'https://x/': The requested URL returned error: 403", SignedOut, "fork"),
        ("fatal: unable to access 'https://x/': The requested URL returned error: 502", Unreachable, "Try again"),
    ],
)
def test_why_git_did_not_reach_the_forge(words, kind, advice):
    error = remote.failure("push", "origin", words)
    assert (type(error), advice in error.fix, "hush" in str(error)) == (kind, True, False)


def test_why_a_push_was_rejected():
    late = remote.rejection("origin/api", "[rejected] (stale info)", "")
    hook = remote.rejection(
        "origin/api", "[remote rejected] (pre-receive hook declined)", "remote: Too large\nerror: x"
    )
    assert (type(late), "just now" in str(late), "Too large" in str(hook)) == (Conflict, True, True)


@pytest.mark.parametrize("title", ["", " ", "a\nb", "a\x1b", "a" * 300])
def test_a_bad_title(title):
    with pytest.raises(Invalid):
        description.check_given(title, None)


def test_an_issue_of_another_repository_is_closed_by_its_whole_name():
    issue, shop = "https://example.invalid/Me/shop/issues/4", ForgeRepository("gitea", "", "me", "shop")
    assert description.closing("Body", issue, shop) == "Body\n\nCloses #4"
    assert description.closing("", issue, replace(shop, name="library")) == "Closes Me/shop#4"
