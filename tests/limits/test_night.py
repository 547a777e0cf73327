"""A night on the real claude, codex and gemini: a start-up dialog, a queue and a real limit each, and a crash."""

from collections import Counter
from contextlib import ExitStack

import pytest

from limits.queues import held
from repositories import running
from roost.catalog import registry
from roost.limits.retries import GO_ON
from roost.verify.model import say
from roost.verify.stage import Stage
from support import Roost

TASKS = {"claude": range(4), "codex": range(4, 8), "gemini": range(8, 12)}
KEYS = {"claude": "CLAUDE_CODE_OAUTH_TOKEN", "codex": "OPENAI_API_KEY", "gemini": "GEMINI_API_KEY"}
DENIED, LIMITED_AT_ONCE, LIMITED_AFTER_A_TOOL = 2, 5, (1, 9)
PROVIDER = {
    1: "[[limit:20 anthropic-five-hours]]",
    5: "[[limit:6 chatgpt-credits]]",
    9: "[[limit:7 google-day]]",
}
CONFIG = '[policy]\nallow = ["mktemp *"]\ndeny = ["rm *"]\n[limits]\ndelay = 8\n'


def task(number):
    """Each run of its command leaves one more file."""
    command = "rm -f keep" if number == DENIED else f"mktemp task-{number}-XXXXXX"
    tool = "" if number == LIMITED_AT_ONCE else running(command)
    return " ".join(filter(None, (f"Task {number}.", tool, PROVIDER.get(number), say(f"done {number}"))))


@pytest.fixture
def roost(real):
    with Stage({name: real(name) for name in TASKS}) as stage, ExitStack() as changes:
        changes.enter_context(stage.changed(registry.vendor("claude").rehearsal.refused))  # as a subscriber
        for name in TASKS:
            changes.enter_context(stage.changed(registry.vendor(name).rehearsal.dialog))
            stage.env[KEYS[name]] = f"fake-{name}"  # the scripted model limits each key apart
        stage.paths.config.parent.mkdir(exist_ok=True)
        stage.paths.config.write_text(CONFIG)
        (stage.project / "keep").touch()
        yield Roost(stage)


@pytest.mark.contract
def test_each_task_is_done_once_and_the_report_is_true(roost):
    client = roost.client
    for name in TASKS:
        args = list(registry.vendor(name).rehearsal.args)
        client.create(name, name=name, cwd=str(roost.project), args=args, size=[100, 32], on_limit="continue")
    prompts = {number: client.send(name, task(number)) for name, numbers in TASKS.items() for number in numbers}
    assert [roost.wait(name, "awaiting_input")["ask"]["kind"] for name in TASKS] == ["trust"] * 3
    assert [bool(pane["needs"]) for pane in roost.json("report")] == [True] * 3
    for name in reversed(TASKS):
        client.approve(name)
    assert held(roost, "claude", "limit")["queued"] == 3
    roost.kill_daemon()
    turns = {number: roost.turn_of(prompt) for number, prompt in prompts.items()}

    assert {turn["outcome"] for turn in turns.values()} == {"completed"}
    assert [turns.pop(number)["prompt"] for number in LIMITED_AFTER_A_TOOL] == [GO_ON] * 2
    assert [turn["reply"] for turn in turns.values()] == [f"done {number}" for number in turns]
    made = Counter(int(path.name.split("-")[1]) for path in roost.project.glob("task-*"))
    assert made == dict.fromkeys(set(prompts) - {DENIED, LIMITED_AT_ONCE}, 1)
    assert (roost.project / "keep").exists()
    [transcript] = roost.home.glob(".claude/projects/*/*.jsonl")
    assert "Automatic continue cancelled" in transcript.read_text()

    report = {pane["pane"]: pane for pane in roost.json("report")}
    for name, pane in report.items():
        endings = Counter(turn["error"]["kind"] if turn["error"] else turn["outcome"] for turn in pane["turns"])
        assert (endings, pane["needs"], pane["queued"]) == ({"completed": 4, "quota": 1}, [], 0)
        trust, *later = (wait["kind"] for wait in pane["waits"] if wait["until"])
        # A dialog at the limit is a question too, if it stays open for a while, as it may through the crash.
        assert (trust, [kind for kind in later if kind != "question"]) == ("question", ["limit"])
        assert [each["command"] for each in pane["denials"]] == ["rm -f keep"] * (name == "claude")
    answered = [call for call in roost.model.calls if call.status == 200 and call.offered]
    assert sum(pane["usage"]["output"] for pane in report.values()) == sum(call.output for call in answered)
    assert len({call.model for call in answered}) == len(report) == 3
