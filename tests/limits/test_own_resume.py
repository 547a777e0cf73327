"""The real claude, which takes up a limited turn by itself a minute or two after the reset."""

import os

import pytest

from limits.queues import held
from repositories import running
from roost.catalog import registry
from roost.limits.retries import GO_ON
from roost.records.conversation import UNPROMPTED
from roost.verify.model import say
from roost.verify.model.protocols import Messages
from roost.verify.model.script import Move
from roost.verify.stage import Stage
from support import Roost, eventually

pytestmark = pytest.mark.contract


@pytest.fixture
def roost(real):
    subscriber = registry.vendor("claude").rehearsal.refused
    with Stage({name: real(name) for name in ("claude", "goose")}) as stage, stage.changed(subscriber):
        stage.env["OPENAI_API_KEY"] = "not-limited"
        stage.paths.config.parent.mkdir(exist_ok=True)
        stage.paths.config.write_text('[policy]\nallow = ["mktemp *"]\n')
        yield Roost(stage)


@pytest.mark.long
def test_it_may_go_on_unless_its_work_has_moved(roost):
    client, policies = roost.client, {"left": "pause", "moved": "goose", "drafted": "goose"}
    for name, on_limit in policies.items():
        roost.new(name, "claude", args=["--permission-mode", "manual"], on_limit=on_limit)
    roost.model.refusal_of(Messages, "fake", Move("", limit=25, limited_by="anthropic-five-hours"))
    work = {name: f"[[think:2]] {running(f'mktemp {name}-XXXXXX')} {say(name)}" for name in policies}
    prompts = {name: client.send(name, text) for name, text in work.items()}
    eventually(lambda: client.turns("drafted"))
    client.keys("drafted", ["half a thought"])  # under which no key cancels its timer
    assert [roost.turn_of(prompt)["reply"] for prompt in prompts.values()] == [None, "moved", "drafted"]
    roost.shows("moved", "Automatic continue cancelled")

    def own_turns(name):
        return [(turn["prompt"], turn["outcome"], turn["reply"]) for turn in client.turns(name)[1:] if turn["outcome"]]

    eventually(lambda: own_turns("left") and own_turns("drafted"), patience=240)
    assert own_turns("left") == [(UNPROMPTED, "completed", "left")]
    assert own_turns("drafted") == [(UNPROMPTED, "interrupted", None)]
    assert len(client.turns("moved")) == 1
    assert sorted(path.name.partition("-")[0] for path in roost.project.iterdir()) == sorted(policies)


def test_its_menu_is_closed_unless_a_person_has_called_it_up(roost):
    roost.new(vendor="claude")
    assert roost.ask("api", "[[fail:anthropic-week 7200]]")["error"]["kind"] == "quota"
    eventually(lambda: "ask.answered" in roost.run("events", "--since", "1h").stdout)
    roost.wait("api", "idle")
    roost.client.send("api", "/rate-limit-options")
    assert roost.wait("api", "awaiting_input")["ask"]["text"] == "What do you want to do?"


def test_a_turn_of_its_own_during_the_wait_neither_holds_the_queue_nor_loses_the_prompt(roost):
    roost.paths.config.write_text('[policy]\nallow = ["cat *"]\n')
    roost.new(vendor="claude", args=["--permission-mode", "manual"], on_limit="continue", on_fail="hold")
    for name in ("refused", "served"):
        os.mkfifo(roost.project / name)
        roost.ask("api", f'[[tool:Bash {{"command": "cat {name}", "run_in_background": true}}]] {say("left")}')
    first, second = (roost.client.send("api", text) for text in ("[[limit:900 anthropic-five-hours]]", say("last")))
    held(roost, "api", "limit")
    (roost.project / "refused").write_text("ends it")
    eventually(lambda: [turn["outcome"] for turn in roost.client.turns("api")[2:]] == ["failed", "failed"])
    roost.model.lift_limits()
    (roost.project / "served").write_text("ends it")
    assert (roost.turn_of(first)["prompt"], roost.turn_of(second)["reply"]) == (GO_ON, "last")
