"""`roost run` on the real goose."""

import json
import signal

import psutil
import pytest

from roost.vendor import Setup
from roost.verify.stage import Stage
from support import PATIENCE, Roost, alive, eventually


@pytest.fixture(scope="module")
def stage(real):
    with Stage({"goose": real("goose")}) as stage:
        yield stage


@pytest.fixture
def roost(stage):
    yield Roost(stage)
    assert stage.client.panes() == []


def task(prompt, ms=60_000):
    return json.dumps({"version": 1, "taskId": "nightly #7", "vendor": "goose", "prompt": prompt, "maxDurationMs": ms})


def run(roost, prompt, *flags, ms=60_000):
    done = roost.run("run", "--task", "-", *flags, input=task(prompt, ms))
    assert done.stdout.count("\n") == 1
    return done.returncode, json.loads(done.stdout)


def test_a_completed_task_gives_its_reply_tokens_and_a_session_that_outlives_the_pane(roost):
    code, result = run(roost, "[[say:two\nlines]]", "--vendor", "goose", "--model", "gpt-4.1")
    call, session = roost.model.calls[-1], result.pop("session")
    assert (code, call.model) == (0, "gpt-4.1")
    assert result == {
        "version": 1,
        "taskId": "nightly #7",
        "status": "completed",
        "reply": "two\nlines",
        "usage": {"input": call.input, "cached": call.cached, "output": call.output},
        "error": None,
    }
    assert [turn["reply"] for turn in roost.json("export", "goose", session)["turns"]] == ["two\nlines"]


def test_a_failure_is_explained_and_not_retried(roost):
    done = roost.run("run", "goose", "once [[fail:401]]")
    result = json.loads(done.stdout)
    assert (done.returncode, result["status"], result["reply"]) == (1, "failed", None)
    assert result["error"]["kind"] == "signed_out"
    assert 'goose said: "' in done.stderr
    assert len(roost.json("export", "goose", result["session"])["turns"]) == 1


def test_a_cli_that_exits_at_start_up_shows_its_last_words(roost):
    code, result = run(roost, "hello", "--", "--no-such-flag")
    assert (code, result["status"]) == (1, "failed")
    assert "--no-such-flag" in result["error"]["said"]


def test_a_missing_folder_is_invalid(roost):
    code, result = run(roost, "hello", "--cwd", "absent")
    assert (code, result["status"]) == (2, "invalid")


@pytest.mark.parametrize(("policy", "code"), [("fail", 1), ("deny", 0), ("approve", 0)])
def test_an_approval_follows_the_policy(roost, policy, code):
    flags = () if policy == "fail" else ("--on-ask", policy)
    exited, result = run(roost, f"[[run:touch {policy}]] [[say:done]]", *flags)
    assert (exited, (roost.project / policy).exists()) == (code, policy == "approve")
    if policy == "fail":
        assert result["error"]["kind"] == "asked"
        assert "touch fail" in result["error"]["said"]


def test_approve_answers_no_other_question(roost):
    with roost.changed(Setup(env={"GOOSE_TELEMETRY_OFF": None})):
        code, result = run(roost, "hello", "--on-ask", "approve")
    assert (code, result["error"]["kind"]) == (1, "asked")


def test_wait_leaves_the_question_to_a_person(roost):
    with roost.popen("run", "goose", "[[run:touch waited]] [[say:done]]", "--on-ask", "wait") as process:
        name = process.stderr.readline().split()[-1].rstrip(".")
        assert f"roost attach {name}" in process.stderr.readline()
        roost.client.approve(name)
        assert json.loads(process.communicate(timeout=PATIENCE)[0])["reply"] == "done"
    assert (roost.project / "waited").exists()


def test_a_passed_budget_says_so(roost):
    code, result = run(roost, "[[run:true]] [[run:sleep 50]]", "--budget", "100", "--on-ask", "approve")
    assert (code, result["error"]["kind"]) == (1, "budget")
    assert "budget of 100" in result["error"]["said"]


@pytest.mark.parametrize("ms", [1, 1000])
def test_the_deadline_covers_the_start_and_the_turn(roost, ms):
    code, result = run(roost, "[[think:50]]", ms=ms)
    assert (code, result["status"]) == (124, "timed_out")
    eventually(lambda: not roost.client.panes())


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_no_process_outlives_a_signal(roost, number):
    note = roost.project / f"pid{number:d}"
    with roost.popen(
        "run", "goose", f"[[run:nohup sleep 99 & echo $! >{note}; wait]]", "--on-ask", "approve"
    ) as runner:
        sleeper = int(eventually(lambda: note.exists() and note.read_text()))
        agent = psutil.Process(roost.client.panes()[0]["pid"])
        family = [sleeper, agent.pid, agent.ppid()]
        runner.send_signal(number)
        out = runner.communicate(timeout=PATIENCE)[0]
    if number != signal.SIGKILL:
        assert (runner.returncode, json.loads(out)["status"]) == (128 + number, "cancelled")
        assert not alive(sleeper)
    eventually(lambda: not any(map(alive, family)) and not roost.client.panes(), "the clean-up")
