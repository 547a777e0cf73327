"""Limits, failures and budgets, on the real goose."""

import time

import pytest

from limits.queues import held, notices, queue, replies
from roost.errors import Conflict
from roost.limits.retries import GO_ON
from roost.limits.waits import APART
from roost.verify.model import say
from support import eventually


def test_the_queues_of_an_account_wait_through_a_crash_and_start_apart(roost):
    told = notices(roost)
    roost.new("a"), roost.new("b")
    roost.client.keys("b", ["x"])
    roost.shows("b", "> x")
    other = roost.client.send("b", say("other"))
    held(roost, "b", "draft")
    prompts = queue(roost, "a", say("one"), f"[[limit:8]] {say('two')}", say("three"), say("four"))
    assert roost.turn_of(prompts[1])["error"]["kind"] == "rate_limited"
    until = held(roost, "a", "limit")["limited_until"]
    assert held(roost, "b", "limit")["limited_until"] == until
    (account,) = roost.client.limits()
    assert (account["limited"], account["resets_at"], account["panes"]) == (True, until, ["a", "b"])
    roost.client.keys("b", ["BSpace"])
    eventually(lambda: {"a held", "b held"} <= set(told()))
    roost.kill_daemon()
    starts = [roost.turn_of(prompt)["started_at"] for prompt in (prompts[2], other)]
    roost.turn_of(prompts[3])
    assert min(starts) > until - 1 and abs(starts[0] - starts[1]) > APART - 1.5
    assert (replies(roost, "a"), replies(roost, "b")) == (["one", "failed", "three", "four"], ["other"])
    assert not roost.json("limits")[0]["limited"]
    assert [each["id"] for each in roost.json("queue", "a", "--failed")] == [prompts[1]["id"]]
    roost.json("queue", "a", "--retry", prompts[1]["id"])
    assert roost.turn_of(prompts[1])["reply"] == "two"


def test_a_wait_ends_on_time_though_the_machine_slept(roost):
    slept = roost.folder / "slept"  # the wall clock then leaps, and the monotonic one does not
    roost.patch_python(f"import os, time; now = time.time; time.time = lambda: now() + 900 * os.path.exists('{slept}')")
    roost.new()
    queue(roost, "api", "[[limit:600]]", say("awake"))
    held(roost, "api", "limit")
    slept.touch()
    eventually(lambda: any("awake" in prompt for prompt in roost.model.prompts))


def test_a_prompt_sent_afterwards_is_tried_at_once_and_may_lift_the_limit(roost):
    roost.new()
    _, second = queue(roost, "api", "[[fail:429]]", say("second"))
    assert 30 < held(roost, "api", "limit")["limited_until"] - time.time() <= 60
    assert "is tried again at" in roost.run("ls").stdout
    roost.ask("api", say("afterwards"))
    roost.turn_of(second)
    assert replies(roost, "api") == ["failed", "afterwards", "second"]


def test_a_waiting_prompt_that_is_let_go_too_early_waits_again(roost):
    roost.paths.config.write_text("[limits]\ndelay = 0.1\nattempts = 2\n")
    roost.new()
    *_, probe, last = queue(roost, "api", "[[fail:429]]", "[[fail:429]] again", say("last"))
    assert roost.turn_of(probe)["outcome"] == "failed"
    roost.turn_of(last)
    assert replies(roost, "api") == ["failed"] * 4 + ["last"]


def test_continue_repeats_a_prompt_only_if_it_had_done_nothing(roost):
    roost.env["GOOSE_MODE"] = "auto"
    roost.new(on_limit="continue")
    done = roost.run("send", "api", f"[[limit:2]] {say('plain')}", "--wait")
    assert (done.returncode, done.stdout) == (0, "plain\n")
    turn = roost.ask("api", "[[run:echo once >> log]] [[limit:2.1]]")
    assert (turn["outcome"], turn["prompt"]) == ("completed", GO_ON)
    assert (roost.project / "log").read_text() == "once\n"


def test_on_fail_hold_stops_the_queue_until_it_is_told_to_go_on(roost):
    roost.new(on_fail="hold")
    first, second = queue(roost, "api", "[[fail:401]]", say("second"))
    assert f"--retry {first['id']}" in held(roost, "api", "failure")["held"]
    with pytest.raises(Conflict, match="is held"):
        roost.turn_of(second)
    roost.client.retry("api", first["id"])
    assert roost.turn_of(first)["outcome"] == "failed"
    held(roost, "api", "failure")
    roost.json("queue", "api", "--go")
    roost.turn_of(second)
    assert replies(roost, "api") == ["failed", "failed", "second"]


def test_a_run_waits_only_if_told_to_and_keeps_its_deadline(roost):
    plain = roost.run("run", "goose", "[[limit:600]]")
    assert plain.returncode == 1 and '"rate_limited"' in plain.stdout
    assert roost.run("run", "goose", "hello", "--on-limit", "continue", "--timeout", "4").returncode == 124


def test_a_team_shares_its_budget_with_what_it_spawns_and_a_removed_member_still_counts(roost):
    told = notices(roost)
    roost.new("a", team="t")
    roost.new("lead", team="t")
    roost.new("b", parent=roost.secret_of("lead"), team="another")
    assert len(roost.json("budget", "@t", "2k")) == 3
    roost.ask("a", say("one"))
    roost.client.remove("a")
    _, second = queue(roost, "b", say("two"), say("three"))
    assert "The team t has used" in held(roost, "b", "budget")["held"]
    eventually(lambda: "b held" in told())
    assert "b finished" not in told()
    roost.json("budget", "@t", "none")
    assert roost.turn_of(second)["reply"] == "three"


def test_an_unpriced_model_is_named_at_once_and_a_price_releases_it(roost):
    said = roost.run("new", "goose", "--name", "api", "--model", "home-made", "--budget", "2usd").stderr
    assert '[prices."home-made"]\ninput = ' in said
    roost.wait("api", "idle")
    roost.client.send("api", say("one"))
    assert "home-made has no known price" in held(roost, "api", "budget")["held"]
    roost.paths.config.write_text(said[said.index("[prices") :])
    roost.client.send("api", say("two"))
    eventually(lambda: replies(roost, "api")[-1] == "two")
