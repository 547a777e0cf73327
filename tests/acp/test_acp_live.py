"""Real agents over ACP."""

import os
import signal

import psutil
import pytest

from roost.verify.stage import Stage
from support import Roost, eventually


@pytest.fixture(scope="module", params=["goose", pytest.param("opencode", marks=pytest.mark.contract)])
def live(request, real):
    with Stage({request.param: real(request.param)}) as stage:
        roost = Roost(stage)
        roost.agent = request.param
        roost.new("a", "acp", args=[request.param, "acp"], restart=True)
        yield roost


def test_a_turn_has_its_reply_and_tokens(live):
    turn = live.ask("a", "two\n\tlines [[say:héllo]]")
    assert (turn["prompt"], turn["outcome"], turn["reply"]) == ("two\n\tlines [[say:héllo]]", "completed", "héllo")
    assert (turn["usage"]["input"], turn["usage"]["output"]) in [(call.input, call.output) for call in live.model.calls]
    live.shows("a", "\nhéllo")


@pytest.mark.parametrize(
    ("verb", "outcome"), [("approve", "completed"), ("deny", "completed"), ("interrupt", "interrupted")]
)
def test_a_permission_request_is_an_ask(live, verb, outcome):
    prompt = live.client.send("a", f"[[run:touch {verb}]] [[say:done]]")
    ask = live.wait("a", "awaiting_input")["ask"]
    assert ask["kind"] == "tool"
    assert f"touch {verb}" in ask["text"]
    getattr(live.client, verb)("a")
    assert live.turn_of(prompt)["outcome"] == outcome
    assert (live.project / verb).exists() == (verb == "approve")


def test_interrupt_cancels(live):
    prompt = live.client.send("a", "[[slow:30]]")
    live.shows("a", "word0")
    live.client.interrupt("a")
    turn = live.turn_of(prompt)
    assert (turn["outcome"], turn["usage"]["output"]) == ("interrupted", 0)


def test_failures_are_explained(live):
    kinds = {"401": "signed_out"}
    if live.agent == "goose":  # opencode retries the others for over a minute
        kinds |= {"429": "rate_limited", "quota": "quota", "500": "unknown"}
    assert {how: live.ask("a", f"[[fail:{how}]]")["error"]["kind"] for how in kinds} == kinds


def test_a_killed_agent_comes_back_with_its_session_and_counts_once(live):
    live.ask("a", "[[say:before the kill]]")
    before, turns = live.client.pane("a"), len(live.client.turns("a"))
    os.kill(psutil.Process(before["pid"]).children()[0].pid, signal.SIGKILL)
    eventually(lambda: live.client.pane("a")["pid"] not in (None, before["pid"]), "the restart")
    live.shows("a", "\nbefore the kill")
    assert live.ask("a", "[[say:after]]")["session"] == before["session"]
    assert len(live.client.turns("a")) == turns + 1
    assert [each["key"] for each in live.json("usage", "--by", "vendor")] == [live.agent]
    assert [each["key"] for each in live.json("usage", "--by", "pane")] == ["a"]
    assert [(each["vendor"], each["pane"]) for each in live.json("sessions")] == [("acp", "a")]


def test_a_session_that_the_agent_has_lost_fails_visibly(live):
    session = live.ask("a", "[[say:ok]]")["session"]
    live.client.remove("a")
    journal = live.paths.state / f"stores/acp/{session}.jsonl"
    journal.write_text(journal.read_text().replace('"session": "', '"session": "ses_lost', 1))
    stored = journal.read_text()
    live.client.create("acp", session=session, name="b")  # with no command: the store has it
    pane = live.wait("b", "exited", "idle")
    assert (pane["exit_code"], pane["session"]) == (1, session)
    assert f"{live.agent} could not load the session ses_lost" in pane["error"]["said"]
    assert journal.read_text() == stored


def test_run_takes_the_agent_and_the_model_from_its_flags(live):
    model = {"goose": "gpt-4.1", "opencode": "scripted/second"}[live.agent]
    done = live.run("run", "acp", "[[say:chosen]]", "--model", model, "--", live.agent, "acp")
    assert '"reply": "chosen"' in done.stdout, done.stderr
    assert model.rpartition("/")[2] in [call.model for call in live.model.calls]
