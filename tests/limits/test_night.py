"""A night on real CLIs: three vendors, twenty queued tasks, a policy, two limits and a crash of the daemon."""

from collections import Counter

import pytest

from limits.queues import held
from repositories import running
from roost.catalog import registry
from roost.limits.retries import GO_ON
from roost.verify.model import say
from roost.verify.stage import Stage
from support import Roost

TASKS = {"claude": range(7), "codex": range(7, 14), "goose": range(14, 20)}
KEYS = {"claude": "ANTHROPIC_AUTH_TOKEN", "codex": "OPENAI_API_KEY", "goose": "OPENAI_API_KEY"}
DENIED, LIMITED_AFTER_ITS_TOOL, LIMITED_AT_ONCE = 4, 2, 9
CONFIG = '[policy]\nallow = ["mktemp *"]\ndeny = ["rm *"]\n[limits]\ndelay = 4\n'


def task(number):
    """Each run of its command leaves one more file."""
    command = "rm -f keep" if number == DENIED else f"mktemp task-{number}-XXXXXX"
    tool = "" if number == LIMITED_AT_ONCE else running(command)
    limit = {LIMITED_AFTER_ITS_TOOL: "[[limit:12]]", LIMITED_AT_ONCE: "[[limit:6]]"}.get(number, "")
    return " ".join(filter(None, (f"Task {number}.", tool, limit, say(f"done {number}"))))


@pytest.mark.contract
def test_each_task_is_done_once_and_the_report_is_true(real):
    with Stage({name: real(name) for name in TASKS}) as stage:
        roost = Roost(stage)
        roost.paths.config.write_text(CONFIG)
        (stage.project / "keep").touch()
        for name in TASKS:
            stage.env[KEYS[name]] = f"fake-{name}"  # the scripted model limits each key apart
            roost.new(name, name, args=list(registry.vendor(name).rehearsal.args), on_limit="continue")
        prompts = {
            number: roost.client.send(name, task(number)) for name, numbers in TASKS.items() for number in numbers
        }
        assert held(roost, "claude", "limit")["queued"] == 5
        roost.kill_daemon()
        turns = {number: roost.turn_of(prompt) for number, prompt in prompts.items()}

        assert {turn["outcome"] for turn in turns.values()} == {"completed"}
        assert turns.pop(LIMITED_AFTER_ITS_TOOL)["prompt"] == GO_ON
        assert [turn["reply"] for turn in turns.values()] == [f"done {number}" for number in turns]
        made = Counter(int(path.name.split("-")[1]) for path in stage.project.glob("task-*"))
        assert made == dict.fromkeys(set(prompts) - {DENIED, LIMITED_AT_ONCE}, 1)
        assert (stage.project / "keep").exists()

        report = {pane["pane"]: pane for pane in roost.json("report")}
        for name, pane in report.items():
            outcomes = Counter(turn["outcome"] for turn in pane["turns"])
            limited = name != "goose"
            assert (outcomes["completed"], bool(outcomes["failed"]), pane["needs"]) == (len(TASKS[name]), limited, [])
            assert any(wait["kind"] == "limit" and wait["until"] for wait in pane["waits"]) == limited
            assert [each["command"] for each in pane["denials"]] == ["rm -f keep"] * (name == "claude")
        billed = sum(call.output for call in stage.model.calls if call.status == 200 and call.offered)
        assert (len(report), sum(pane["usage"]["output"] for pane in report.values())) == (3, billed)
