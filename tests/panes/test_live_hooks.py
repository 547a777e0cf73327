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
# Those whose hooks have another form: a file, and what to add to it.
REFUSING = {
    "kimi": (
        ".kimi-code/config.toml",
        """[[hooks]]
        event = "UserPromptSubmit"
        command = "grep -q 'text.:.a secret' || exit 0; echo No secrets >&2; exit 2"
        """,
    ),
    "pi": (
        ".pi/agent/extensions/own.js",
        """export default (pi) => pi.on("input", ({ text }, { ui }) => {
          if (text.includes("secret")) return ui.notify("No secrets", "warning"), { action: "handled" };
        });""",
    ),
}


def pytest_generate_tests(metafunc):
    able = SETTINGS.keys() | (REFUSING.keys() if "refused" in metafunc.function.__name__ else set())
    metafunc.parametrize("vendor", sorted(able.intersection(metafunc.config.getoption("vendors").split(","))))


def install_hooks(home, vendor):
    name, *events = SETTINGS[vendor]
    (path := home / name).parent.mkdir(exist_ok=True)
    settings, hooks = json.loads(path.read_text()) if path.exists() else {}, {}
    for event, script in zip(events, (AT_THE_END, AT_A_PROMPT), strict=True):
        (home / event).write_text(script)
        hook = {"type": "command", "bash" if vendor == "copilot" else "command": f"sh {home / event}"}
        hooks[event] = [hook if vendor == "copilot" else {"hooks": [hook]}]
    path.write_text(json.dumps(settings | {"hooks": hooks} | ({"version": 1} if vendor == "copilot" else {})))


def start(stage, vendor):
    roost, trust = Roost(stage), ["--dangerously-bypass-hook-trust"] if vendor == "codex" else []
    if vendor in SETTINGS:
        install_hooks(stage.home, vendor)
    else:
        with (stage.home / REFUSING[vendor][0]).open("a") as file:
            file.write(REFUSING[vendor][1])
    roost.new("a", vendor, args=[*registry.vendor(vendor).rehearsal.args, *trust])
    return roost


def test_a_turn_that_is_sent_back_is_one_turn(real, vendor):
    with Stage({vendor: real(vendor)}) as stage:
        roost = start(stage, vendor)
        (stage.home / "armed").touch()
        assert roost.ask("a", "[[say:early]]")["reply"].endswith("final")  # grok stores both replies as one
        turns, total = roost.client.turns("a"), roost.client.pane("a")["usage"]["input"]
        assert [(turn["prompt"], turn["usage"]["input"]) for turn in turns] == [("[[say:early]]", total)]


def test_a_refused_prompt_has_the_hooks_reason_and_the_queue_goes_on(real, vendor):
    with Stage({vendor: real(vendor)}) as stage:
        roost = start(stage, vendor)
        texts = ("a secret", "[[say:one]]", "a secret", "a secret", "[[say:two]]", "[[say:three]]")
        if vendor == "pi":  # only its screen tells, where a second notice looks just like the first
            texts = texts[:2] + texts[3:]
        prompts = [roost.client.send("a", text) for text in texts]
        for prompt in prompts:
            if prompt["text"] == "a secret":
                with pytest.raises(RoostError, match='hook of yours refused it: "No secrets"'):
                    roost.turn_of(prompt)
            else:
                assert f"[[say:{roost.turn_of(prompt)['reply']}]]" == prompt["text"]
        turns, pane = roost.client.turns("a"), roost.client.pane("a")
        assert [turn["reply"] for turn in turns] == ["one", "two", "three"]
        assert pane["usage"]["input"] == sum(turn["usage"]["input"] for turn in turns)
        assert pane["hold"]["kind"] == "refused" and "No secrets" in pane["hold"]["why"]
        for prompt in roost.client.queue("a"):
            roost.client.cancel("a", prompt["id"])
        eventually(lambda: roost.client.pane("a")["hold"] is None, "the hold to end")
