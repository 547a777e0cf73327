"""The real claude's dialog at the end of plan mode."""

import pytest

from roost.verify.stage import Stage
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
