"""Stopping subagents that an interrupt leaves at work, on the real goose. The contract has the plain cases."""

import json

import pytest

from limits.queues import held, queue
from roost.verify.model import say
from support import eventually

TWO_CALLS = 2000  # a budget that the second call to the model passes
TASK = "[[think:3600]]"
DELEGATE = '[[tool:delegate {"instructions": "\\u005b\\u005bthink:3600\\u005d\\u005d", "async": true}]]'


@pytest.fixture(autouse=True)
def unasked(roost):
    roost.env["GOOSE_MODE"] = "auto"


def open_calls(roost):
    ended = sum(TASK in call.prompt for call in list(roost.model.calls))
    return sum(TASK in prompt for prompt in list(roost.model.prompts)) - ended


def test_a_budget_that_is_spent_beside_a_subagent_restarts_the_cli_and_still_holds_the_queue(roost):
    first = roost.new(budget={"tokens": TWO_CALLS})
    _, later = queue(roost, "api", f"{DELEGATE} [[think:1]]", say("later"))
    eventually(lambda: roost.client.pane("api")["launch"] not in (None, first["launch"]), "the restart")
    pane = held(roost, "api", "budget")
    assert (pane["error"], pane["queued"], open_calls(roost)) == (None, 1, 0)
    roost.client.set_budget("api", None)
    assert roost.turn_of(later)["session"] == first["session"]
    assert [event["kind"] for event in roost.client.events()].count("budget.passed") == 1


def test_an_urgent_prompt_follows_the_restart_under_a_new_daemon(roost):
    roost.new()
    cut = roost.client.send("api", DELEGATE)
    eventually(lambda: roost.client.pane("api")["subagents"] and open_calls(roost))
    roost.kill_daemon()
    urgent = roost.client.send("api", say("urgent"), interrupt=True)
    assert (roost.turn_of(cut)["outcome"], roost.turn_of(urgent)["reply"]) == ("interrupted", "urgent")
    assert open_calls(roost) == 0


def test_a_run_still_says_that_its_budget_is_spent(roost):
    done = roost.run("run", "goose", f"{DELEGATE} [[think:1]]", "--budget", TWO_CALLS)
    assert json.loads(done.stdout)["error"]["kind"] == "budget"


def test_an_agent_typed_in_a_shell_is_ended_and_the_shell_stays(roost):
    shell = roost.new("sh", "shell")
    roost.client.keys("sh", ["goose session", "Enter"])
    roost.wait("sh", "idle")
    roost.client.send("sh", DELEGATE)
    eventually(lambda: roost.client.pane("sh")["subagents"] and open_calls(roost))
    roost.client.interrupt("sh")
    eventually(lambda: not open_calls(roost))
    assert roost.wait("sh", "running")["pid"] == shell["pid"]
