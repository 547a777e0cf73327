"""Subagents and sequels on the real claude and codex, beyond what the contract asks of every vendor."""

import json
from contextlib import suppress

import pytest

from roost.verify.stage import Stage
from roost.verify.trial import usage_of
from support import Roost, eventually

pytestmark = pytest.mark.contract
ALLOWED = ["--permission-mode=manual", "--allowedTools=Bash,Agent,Workflow"]


@pytest.fixture
def claude(real):
    with Stage({"claude": real("claude")}) as stage:
        yield Roost(stage)


def tool(name, **arguments):
    nested = json.dumps(arguments).replace("[", r"\u005b").replace("]", r"\u005d")
    return f"[[tool:{name} {nested}]]"


def test_run_waits_for_a_workflow_and_counts_its_agents(claude):
    script = "export const meta = {name: 'w', description: 'd'}; return await agent('[[run:sleep 3; touch kid]]')"
    prompt = f"{tool('Workflow', script=script)} [[say:started]]"
    ran = json.loads(claude.run("run", "claude", prompt, "--json", "--", *ALLOWED).stdout)
    assert (claude.project / "kid").exists()
    calls = [call for call in claude.model.calls if call.offered]  # those for a title are not stored
    assert (ran["status"], ran["reply"], ran["usage"], len(calls)) == ("completed", "ok", usage_of(calls), 5)


def test_a_person_may_talk_while_a_subagent_works_and_an_interrupt_stops_it(claude):
    claude.new("api", "claude", args=ALLOWED)
    work = "[[think:600]]"
    prompt = claude.client.send("api", f"{tool('Agent', description='d', prompt=work)} [[say:started]]")
    claude.shows("api", "Waiting for 1 background agent")
    assert "1 at work" in claude.run("show", "api").stdout
    claude.client.keys("api", ["[[say:aside]]"])
    claude.shows("api", "[[say:aside]]")
    claude.client.keys("api", ["Enter"])
    eventually(lambda: [turn["outcome"] for turn in claude.client.turns("api")] == [None, "completed"], "the aside")
    claude.client.interrupt("api")
    assert claude.turn_of(prompt)["outcome"] == "interrupted"
    claude.shows("api", "was stopped by the user")
    assert claude.wait("api", "idle")["subagents"] == 0
    assert claude.ask("api", "[[say:next]]")["reply"] == "next"


def test_codex_is_followed_into_the_file_that_an_edited_prompt_begins(real):
    with Stage({"codex": real("codex")}) as stage:
        roost = Roost(stage)
        roost.new("api", "codex")
        first, _ = roost.ask("api", "[[say:one]]"), roost.ask("api", "[[say:two]]")
        eventually(lambda: offers_to_edit(roost), "codex to offer an edit")
        for key, shown in (("Escape", ""), ("Enter", "Conversation reverted")):
            roost.client.keys("api", [key])
            roost.shows("api", shown)
        roost.client.keys("api", ["C-u"])
        last = roost.ask("api", "[[say:three]]")
        assert (last["reply"], last["session"]) == ("three", first["session"])
        assert last["usage"]["input"] > 0
        assert len(list(stage.home.glob(".codex/sessions/*/*/*/*"))) == 2
        assert [each["session"] for each in roost.json("sessions")] == [first["session"]]


def offers_to_edit(roost):
    """codex stores a turn's end before its screen has it, and until then Escape only interrupts."""
    roost.client.keys("api", ["Escape"])
    with suppress(AssertionError):
        return eventually(lambda: "again to edit" in roost.client.screen("api")["text"], patience=10)
    return False
