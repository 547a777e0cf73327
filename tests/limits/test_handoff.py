"""Accounts, handoffs, forks and the report, on the real goose."""

import json
import re
from pathlib import Path

import pytest

from limits.queues import held, queue, replies
from repositories import Repository
from roost.history.briefing import SIZE, Gist, briefing
from roost.verify.model import say
from support import eventually


@pytest.fixture
def accounts(roost):
    """`work` has a home and a key of its own, and the scripted model limits each key apart."""
    env = '{ GOOSE_PATH_ROOT = "~/work", OPENAI_API_KEY = "another" }'
    roost.paths.config.write_text(f'[accounts.work]\nvendor = "goose"\nenv = {env}\n')
    return roost


def test_history_covers_every_account_and_a_prefix_is_enough(accounts):
    roost = accounts
    assert roost.new(account="work")["account"] == "work"
    turn = roost.ask("api", say("a zebra crossing"))
    roost.client.remove("api")
    assert (roost.home / "work").is_dir()
    assert [(each["account"], each["session"]) for each in roost.json("search", "ZEBRA")] == [("work", turn["session"])]
    assert [each["account"] for each in roost.json("sessions")] == ["work"]
    assert [[row["key"] for row in roost.json("usage", "--by", by)] for by in ("account", "pane")] == [
        ["work"],
        ["api"],
    ]
    assert "a zebra crossing" in roost.run("export", turn["session"][:6]).stdout
    resumed = roost.json("resume", turn["session"][:6])
    assert (resumed["account"], resumed["session"]) == ("work", turn["session"])
    for flags, words in (("--account", "play"), "are work"), (("--on-limit", "soon"), "Give pause, continue"):
        refused = roost.run("new", "goose", *flags)
        assert refused.returncode == 2 and words in refused.stderr


LIFT_DURING_A_MOVE = """
import sys, time
if "roost.daemon" in sys.orig_argv:
    from roost.limits import handoff, rate_limits

    async def successor(fleet, pane, *rest, start=handoff.successor):
        rate_limits.lift(pane, time.time())
        for _ in range(3):
            await pane.catch_up()
        return await start(fleet, pane, *rest)

    handoff.successor = successor
"""


def test_work_goes_with_a_move_though_the_limit_ends_while_its_successor_starts(accounts):
    roost = accounts
    roost.patch_python(LIFT_DURING_A_MOVE)
    roost.new(on_limit="goose:work")
    turn = roost.ask("api", f"[[limit:600]] {say('done')}")
    assert (turn["pane"], turn["reply"], len(roost.client.turns("api"))) == ("api-work", "done", 1)


def test_limited_work_moves_to_another_account_and_each_prompt_is_done_once(accounts):
    roost = accounts
    roost.new(on_limit="goose:work", budget={"tokens": 100_000})
    prompts = queue(roost, "api", say("one"), f"[[limit:600]] {say('two')}", say("three"))
    turns = [roost.turn_of(prompt) for prompt in prompts]
    assert [(turn["pane"], turn["reply"]) for turn in turns] == [
        ("api", "one"),
        ("api-work", "two"),
        ("api-work", "three"),
    ]
    assert "> one" in turns[1]["prompt"]
    later = roost.ask("api", say("four"))
    assert (later["pane"], later["prompt"]) == ("api-work", say("four"))
    old, new = roost.client.panes()
    assert (old["moved_to"], new["account"], new["on_limit"]) == ("api-work", "work", "continue")
    assert (new["budget"], new["budget_of"]) == ({"tokens": 100_000}, "api")
    assert [(each["account"], each["limited"]) for each in roost.client.limits()] == [(None, True), ("work", False)]
    ran = roost.run("run", "goose", say("five"), "--on-limit", "goose:work")
    assert json.loads(ran.stdout)["reply"] == "five"


def test_a_handoff_tells_the_conversation_the_files_and_where_the_rest_is(accounts):
    roost, repository = accounts, Repository(accounts, accounts.folder / "shop")
    repository.commit("README")
    folder = repository.agent(worktree="feature")
    assert "no conversation yet" in roost.run("handoff", "api", "goose").stderr
    repository.turn("echo printed | tee made.txt")
    roost.ask("api", say("the last word"))
    new = roost.json("handoff", "api", "goose", "--account", "work", "--name", "next")
    assert (Path(new["cwd"]), new["branch"]) == (folder, "feature")
    told = eventually(lambda: roost.client.turns("next"))[0]["prompt"]
    assert all(words in told for words in ("tee made.txt", "> the last word", "- made.txt (added)"))
    export = (file := Path(re.search(r"in the file (\S+)", told)[1])).read_text()
    assert "command: echo printed | tee made.txt" in export and "```\nprinted\n```" in export
    first, second = roost.json("export", "api", "--tools")["turns"]
    assert (["printed" in call["result"] for call in first["tools"]], second["tools"]) == ([True], [])
    assert [row["key"] for row in roost.json("usage", "--by", "project")] == [str(repository.folder)]
    assert roost.run("handoff", "api", "goose", "--name", "next").returncode != 0
    roost.client.remove("api")
    assert list(file.parent.iterdir()) == [file]
    roost.client.remove("next")
    assert not file.exists()


def test_a_fork_takes_the_uncommitted_changes_and_counts_nothing_twice(roost):
    repository = Repository(roost, roost.folder / "shop")
    repository.commit("README")
    repository.agent()
    repository.turn("echo new > made.txt; echo more >> README")
    fork = roost.json("fork", "api", "--worktree", "other")
    assert [Path(fork["cwd"], name).read_text() for name in ("made.txt", "README")] == ["new\n", "READMEmore\n"]
    roost.client.remove(fork["name"])
    roost.json("fork", "api")
    turn = roost.ask("api-fork", "[[run:pwd]] [[echo:]]")
    assert roost.client.turns("api-fork") == [turn] and roost.client.pane("api-fork")["usage"] == turn["usage"]
    assert [each["prompt"][:10] for each in roost.json("export", "api-fork")["turns"]] == ["[[run:echo", "[[run:pwd]"]
    (counted,) = (row for row in roost.json("usage", "--by", "pane") if row["key"] == "api")
    assert counted["output"] == roost.client.pane("api")["usage"]["output"]


def test_the_report_says_what_was_done_and_what_needs_you(roost):
    repository = Repository(roost, roost.folder / "shop")
    repository.configure('check = "echo 1 test failed; false"')
    repository.agent(), roost.new("quiet")
    repository.turn("echo new > made.txt")
    failed, _ = queue(roost, "api", "[[limit:600]]", say("never"))
    held(roost, "api", "limit")
    eventually(lambda: roost.client.pane("api")["check"])
    roost.client.rename("api", "night")
    (pane,) = roost.json("report")
    assert [turn["reply"] or turn["outcome"] for turn in pane["turns"]] == replies(roost, "night")
    assert (pane["changes"]["files"], pane["usage"], pane["cost"] > 0) == (1, roost.billed(), True)
    assert [(wait["kind"], wait["until"]) for wait in pane["waits"]][-1] == ("limit", None)
    page = roost.run("report").stdout
    wanted = ("limit of goose resets", "1 test failed", f"--retry {failed['id']}", "1 file +1 −0, check failed")
    assert all(words in page for words in wanted)
    assert roost.json("report", "--since", "2999-01-01")[0]["turns"] == []
    assert roost.run("events", "--since", "2999-01-01").stdout == ""
    assert re.match(r" +1  \d{4}-\d\d-\d\d ", roost.run("events", "--since", "1h").stdout)


@pytest.mark.parametrize("length", [10, 900, 7000, 100_000])
def test_a_briefing_has_whole_messages_within_its_size(length):
    gist = Gist()
    turns = [{"prompt": f"<{n}{'é' * length}>", "reply": f"<{n}\x1b>", "outcome": "completed"} for n in range(300)]
    list(gist.noting(turns))
    text = briefing(gist, "acme", [f"file{n}" for n in range(5000)], "/export.md")
    assert len(text.encode()) <= SIZE and "\x1b" not in text
    assert text.count("> <") == len(re.findall(r"(?m)^> <.*>$", text))
    assert (turns[0]["prompt"] in text, "<299\\x1b>" in text, "left out" in text) == (length < 3000, True, True)


@pytest.mark.parametrize("command", [("fork", "api"), ("handoff", "api", "goose")])
def test_a_panes_own_rules_go_with_its_conversation(roost, command):
    roost.new()
    sent = roost.client.send("api", "[[run:touch kept]]")
    roost.wait("api", "awaiting_input")
    roost.json("approve", "api", "--always")
    roost.turn_of(sent)
    roost.json(*command, "--name", "next")
    assert json.loads(roost.run("policy", "test", "touch kept", "--pane", "next").stdout)["decision"] == "allow"
