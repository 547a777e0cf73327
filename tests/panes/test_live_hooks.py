"""A user's own hooks, on each real CLI that has them: one sends the agent back to work, and one refuses a prompt."""

import json

import pytest

from roost.catalog import registry
from roost.errors import RoostError
from roost.verify.stage import Stage
from support import Roost, eventually

pytestmark = pytest.mark.contract

AT_THE_END = """rm "$HOME/armed" || exec echo {}; sleep 2; echo '{"decision": "block", "reason": "[[say:final]]"}'"""
AT_A_PROMPT = """grep -q secret || exec echo {}; echo '{"decision": "block", "reason": "No secrets"}'"""
SETTINGS = {
    "claude": (".claude/settings.json", "Stop", "UserPromptSubmit"),
    "codex": (".codex/hooks.json", "Stop", "UserPromptSubmit"),
    "copilot": (".copilot/hooks/own.json", "agentStop", "userPromptSubmitted"),
    "gemini": (".gemini/settings.json", "AfterAgent", "BeforeAgent"),
    "grok": (".grok/hooks/own.json", "Stop", "UserPromptSubmit"),
    "qwen": (".qwen/settings.json", "Stop", "UserPromptSubmit"),
}


def pytest_generate_tests(metafunc):
    metafunc.parametrize("vendor", sorted(SETTINGS.keys() & metafunc.config.getoption("vendors").split(",")))


def install_hooks(home, vendor):
    name, *events = SETTINGS[vendor]
    (path := home / name).parent.mkdir(exist_ok=True)
    settings, hooks = json.loads(path.read_text()) if path.exists() else {}, {}
    for event, script in zip(events, (AT_THE_END, AT_A_PROMPT), strict=True):
        (home / event).write_text(script)
        hook = {"type": "command", "bash" if vendor == "copilot" else "command": f"sh {home / event}"}
        hooks[event] = [hook if vendor == "copilot" else {"hooks": [hook]}]
    path.write_text(json.dumps(settings | {"hooks": hooks} | ({"version": 1} if vendor == "copilot" else {})))


def test_a_turn_that_is_sent_back_is_one_turn_and_a_refused_prompt_has_the_hooks_reason(real, vendor):
    with Stage({vendor: real(vendor)}) as stage:
        roost, trust = Roost(stage), ["--dangerously-bypass-hook-trust"] * (vendor == "codex")
        install_hooks(stage.home, vendor)
        roost.new("a", vendor, args=[*registry.vendor(vendor).rehearsal.args, *trust])
        (stage.home / "armed").touch()
        assert roost.ask("a", "[[say:early]]")["reply"].endswith("final")  # grok stores both replies as one
        refused = roost.client.send("a", "a secret")
        if vendor == "grok":
            assert "No secrets" in eventually(lambda: roost.client.pane("a")["ask"], "its question")["text"]
            roost.client.deny("a")
        with pytest.raises(RoostError, match='a hook refused it: "No secrets"'):
            roost.turn_of(refused)
        assert roost.ask("a", "[[say:next]]")["reply"] == "next"
        turns, total = roost.client.turns("a"), roost.client.pane("a")["usage"]["input"]
        assert [turn["prompt"] for turn in turns] == ["[[say:early]]", "[[say:next]]"]
        assert total == sum(turn["usage"]["input"] for turn in turns)
