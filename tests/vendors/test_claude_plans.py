"""The real claude's dialog at the end of plan mode."""

import json
import re
import time
from pathlib import Path

import pytest

from roost.verify.stage import Stage
from roost_vendors.claude.dialogs import DEAF
from support import Roost

pytestmark = pytest.mark.contract

LEAVE = "[[tool:ExitPlanMode {}]] [[say:planned]]"


@pytest.fixture
def roost(real):
    with Stage({"claude": real("claude")}) as stage:
        yield Roost(stage)


def test_an_empty_plan_is_approved(roost):
    roost.new("a", "claude", args=["--permission-mode", "plan"])
    prompt = roost.client.send("a", LEAVE)
    assert roost.wait("a", "awaiting_input")["ask"]["kind"] == "plan"
    roost.client.approve("a")
    assert roost.turn_of(prompt)["reply"] == "planned"


def test_a_turn_goes_on_in_the_session_that_clearing_the_context_begins(roost):
    (roost.home / ".claude").mkdir(exist_ok=True)
    (roost.home / ".claude/settings.json").write_text(json.dumps({"showClearContextOnPlanAccept": True}))
    roost.new("a", "claude", args=["--permission-mode", "plan"], size=[100, 32])
    first = roost.ask("a", "[[say:hello]]")
    plan = Path(re.findall(rb'[^ "`]*/\.claude/plans/[\w-]+\.md', b"".join(roost.model.bodies))[-1].decode())
    plan.parent.mkdir(exist_ok=True)
    plan.write_text("[[say:built]]")
    prompt = roost.client.send("a", LEAVE)
    roost.shows("a", "1. Yes, clear context")
    roost.wait("a", "awaiting_input")
    time.sleep(DEAF)
    roost.client.keys("a", ["1"])
    turn = roost.turn_of(prompt)
    assert (turn["outcome"], turn["reply"]) == ("completed", "built")
    calls = [call for call in roost.model.calls if call.offered and "hello" not in call.prompt]
    assert len(calls) == 2 and turn["usage"]["input"] == sum(call.input for call in calls)
    after = roost.ask("a", "[[say:after]]")
    assert after["session"] == roost.client.pane("a")["session"] != first["session"]
