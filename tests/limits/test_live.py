"""Forks, windows and retries on the other real CLIs."""

import time

import pytest

from repositories import Repository
from roost.catalog import registry
from roost.records.conversation import UNPROMPTED
from roost.vendor import Setup
from roost.verify.model import say
from roost.verify.stage import Stage
from roost.verify.trial import Trial
from roost_vendors.codex import TRUSTED
from support import Roost, eventually

pytestmark = pytest.mark.contract


def pytest_generate_tests(metafunc):
    if "forking" in metafunc.fixturenames:
        names = filter(None, metafunc.config.getoption("vendors").split(","))
        metafunc.parametrize("forking", [name for name in names if registry.vendor(name).fork])


def test_a_fork_has_the_conversation_and_counts_none_of_it(real, forking):
    vendor = registry.vendor(forking)
    with Stage({forking: real(forking)}) as stage:
        roost, trial = Roost(stage), Trial(vendor, vendor.rehearsal, stage)
        stage.project.rmdir()
        Repository(roost, stage.project).commit("README")
        source = trial.converse(trial.pane)
        fork = roost.client.fork(trial.pane, worktree="other" if vendor.fork.anywhere else None)
        own = trial.converse(fork["name"])
        assert source["reply"] in roost.client.screen(fork["name"], history=500)["text"]
        assert [turn["id"] for turn in roost.client.turns(fork["name"])] == [own["id"]]
        assert [(pane["session"], pane["usage"]) for pane in roost.client.panes()] == [
            (turn["session"], turn["usage"]) for turn in (source, own)
        ]
        trial.expect_tokens(own)
        assert sum(row["output"] for row in roost.json("usage")) == source["usage"]["output"] + own["usage"]["output"]
        assert {each["session"]: each["cwd"] for each in roost.json("sessions")}[own["session"]] == fork["cwd"]


def test_the_windows_that_codex_stores_are_shown_and_give_the_reset_time(real):
    with Stage({"codex": real("codex")}) as stage:
        roost = Roost(stage)
        roost.new(vendor="codex")
        roost.ask("api", f"[[used:100]] {say('one')}")
        eventually(lambda: "100% of 5h" in roost.run("limits").stdout)
        roost.ask("api", "[[fail:openai-overloaded]]")
        [limit] = roost.client.limits()
        assert limit["resets_at"] is None and limit["limited_until"] <= time.time() + 60
        roost.ask("api", "[[fail:chatgpt-credits]]")
        assert roost.client.limits()[0]["resets_at"] == limit["windows"][0]["resets_at"]


def test_codex_near_its_limit_goes_on_with_the_same_model(real):
    config = 'model = "gpt-6-sol"\nopenai_base_url = "$URL/v1"\n' + TRUSTED  # only its own provider has the offer
    files = {".codex/config.toml": config, ".codex/auth.json": '{"auth_mode": "apikey", "OPENAI_API_KEY": "fake"}'}
    with Stage({"codex": real("codex")}) as stage, stage.changed(Setup(files=files)):
        roost = Roost(stage)
        roost.new(vendor="codex")
        prompts = [roost.client.send("api", f"[[used:92]] {say(word)}") for word in ("one", "two")]
        assert [roost.turn_of(prompt)["reply"] for prompt in prompts] == ["one", "two"]
        events = roost.run("events", "--since", "1h", "--json").stdout
        assert "Approaching rate limits" in events and "awaiting_input" not in events
        assert {call.model for call in stage.model.calls} == {"gpt-6-sol"}


def test_each_round_of_a_goal_that_codex_pursues_is_a_turn(real):
    with Stage({"codex": real("codex")}) as stage:
        roost = Roost(stage)
        roost.new(vendor="codex")
        roost.ask("api", say("one"))
        roost.client.send("api", f"/goal [[think:1]] {say('toward it')}")
        first, *_ = eventually(lambda: [turn for turn in roost.client.turns("api")[1:] if turn["outcome"]])
        assert (first["prompt"], first["reply"], first["usage"]["output"] > 0) == (UNPROMPTED, "toward it", True)


def test_claude_says_that_it_is_retrying(real):
    with Stage({"claude": real("claude")}) as stage:
        roost = Roost(stage)
        del stage.env["CLAUDE_CODE_MAX_RETRIES"]
        roost.new(vendor="claude")
        roost.client.send("api", f"[[fail:429]] {say('never')}")
        eventually(lambda: (roost.client.pane("api")["retrying"] or {}).get("attempts", 0) >= 4)
        assert "Retry " in roost.run("ls").stdout  # its screen gives no status
        assert "`roost interrupt api` ends the turn." in roost.run("report").stdout
        assert roost.client.interrupt("api")["retrying"] is None
