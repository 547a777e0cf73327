"""The client in the pane, against an agent that is scripted to be awkward."""

import sys
from itertools import pairwise
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from roost.acp.editor import Keys, Pasted, edited
from roost.acp.journal import Journal
from roost.errors import Conflict
from roost.verify.stage import Stage
from roost_vendors.acp import tokens
from support import Roost, eventually

AGENT = [sys.executable, str(Path(__file__).with_name("scripted_agent.py"))]


@pytest.fixture(scope="module")
def shared():
    with Stage() as stage:
        stage.env["ONLY_IN_THE_CALLER"] = "inherited"
        roost = Roost(stage)
        roost.new("a", "acp", args=AGENT)
        yield roost


def asked(roost, text):
    prompt = roost.client.send("a", text)
    return prompt, roost.wait("a", "awaiting_input")["ask"]


def test_a_long_prompt_arrives_unchanged(shared):
    text = "  naïve\t日本語 🙂\n\n> \n" * 20_000 + "end"
    assert shared.ask("a", text)["reply"] == text


def test_the_agent_has_the_environment_may_flood_stderr_and_cannot_forge_a_report(shared):
    assert shared.ask("a", "noise")["reply"] == "\x1b]7501;state=blocked\x07inherited"
    shared.wait("a", "idle")
    shared.shows("a", r"\x1b]7501;state=blocked\x07inherited")


def test_two_like_questions_at_once_are_answered_one_by_one(shared):
    prompt, first = asked(shared, "twins")
    shared.client.approve("a", first["id"])
    second = shared.wait("a", "awaiting_input")["ask"]
    with pytest.raises(Conflict):
        shared.client.approve("a", first["id"])
    shared.client.deny("a", second["id"])
    assert shared.turn_of(prompt)["reply"] == "allow_once reject_once"


def test_the_id_that_was_shown_still_answers_once_a_slow_hook_has_told_more(shared):
    hook, gate = shared.paths.launch(shared.new("slow", "acp", args=AGENT)["launch"]) / "hook", shared.folder / "gate"
    hook.write_text(f"until [ -e {gate} ]; do sleep 0.05; done\n{hook.read_text()}")
    prompt = shared.client.send("slow", "edit")
    shown = shared.wait("slow", "awaiting_input")["ask"]
    gate.touch()
    eventually(lambda: shared.client.pane("slow")["ask"]["id"] != shown["id"])
    shared.client.approve("slow", shown["id"])
    assert shared.turn_of(prompt)["reply"] == "allow_once"


def test_approve_never_means_always(shared):
    prompt, _ = asked(shared, "always only")
    with pytest.raises(Conflict, match="no safe keys"):
        shared.client.approve("a")
    shared.client.deny("a")
    assert shared.turn_of(prompt)["reply"] == "cancelled"


def test_a_question_taller_than_the_screen_is_whole(shared):
    prompt, ask = asked(shared, "tall")
    assert (ask["command"], ask["whole"]) == ("first\nPermission 9: ls\n" + "more\n" * 80, True)
    shared.client.keys("a", ["yes and no", "Enter", "n", "Enter"])
    assert shared.turn_of(prompt)["reply"] == "reject_once"


def test_an_edit_with_no_input_shows_its_path_and_diff(shared):
    prompt, ask = asked(shared, "edit")
    assert (ask["text"], ask["detail"].splitlines()[-3:]) == ("Edit file /p/a.txt", [" same", "-old", "+new"])
    shared.shows("a", "+new")
    assert shared.client.approve("a")["guard"] == "dialog"
    assert shared.turn_of(prompt)["reply"] == "allow_once"


def test_the_reply_is_the_last_of_several_messages(shared):
    assert shared.ask("a", "two messages")["reply"] == "It is done."


def test_a_draft_holds_the_queue(shared):
    shared.wait("a", "idle")
    shared.client.keys("a", ["half"])
    shared.shows("a", "> half")
    prompt = shared.client.send("a", "queued")
    assert prompt["state"] == "queued"
    shared.client.keys("a", ["Enter"])
    assert shared.turn_of(prompt)["reply"] == "queued"
    assert shared.client.turns("a")[-2]["reply"] == "half"


def test_a_refusal_is_a_failure(shared):
    assert shared.ask("a", "refuse")["error"]["said"] == "It stopped with the reason refusal."


def test_a_crash_shows_its_last_words_and_an_agent_that_cannot_load_is_not_started_afresh(shared):
    session = shared.new("b", "acp", args=AGENT)["session"]
    turn = shared.ask("b", "crash")
    assert turn["outcome"] == "failed"
    assert turn["error"]["said"].endswith("exited with status 1.\nout of cheese")
    shared.wait("b", "exited")
    shared.client.resume("b")
    pane = shared.wait("b", "exited")
    assert "cannot load a session" in pane["error"]["said"]
    assert pane["session"] == session


@pytest.mark.parametrize(("args", "said"), [([], "No agent was named"), (["absent", "acp"], "Cannot run absent")])
def test_a_bad_command_says_so(shared, args, said):
    name = shared.client.create("acp", args=args, cwd=str(shared.project))["name"]
    assert eventually(lambda: shared.client.pane(name)["error"])["said"].startswith(said)


@given(st.lists(st.integers(0, 40)))
def test_keys_do_not_depend_on_how_reads_divide_them(cuts):
    data = "é\x1b[Ax\x7f\x1b[200~a\r\n🙂\x03\x1b[201~ one\x17\x1b\rb".encode()
    bounds, keys, draft = [0, *sorted(cuts), len(data)], Keys(), ""
    for start, end in pairwise(bounds):
        for key in keys.feed(data[start:end]):
            draft = edited(draft, key)
    assert draft == "éa\n🙂\x03 \nb"


def test_a_pasted_line_end_is_not_enter():
    assert list(Keys().feed(b"\x1b[200~y\r\x1b[201~")) == [Pasted("y\n")]


def test_a_record_after_a_torn_one_is_whole(tmp_path):
    journal = Journal(tmp_path / "s.jsonl")
    journal.add("session", session="s", command=["x"])
    assert journal.path.stat().st_mode & 0o777 == 0o600
    with journal.path.open("a") as file:
        file.write('{"type": "e')
    journal.add("prompt")
    assert journal.path.read_text().splitlines()[2].startswith('{"type": "prompt"')


@pytest.mark.parametrize(("given_in", "given_out"), [(1234, 46), (932, 46), (932, 38), (1234, 38)])
def test_cache_and_thoughts_count_once_wherever_the_agent_puts_them(given_in, given_out):
    used = {"inputTokens": given_in, "outputTokens": given_out, "thoughtTokens": 8, "cachedReadTokens": 302}
    usage = tokens({**used, "totalTokens": 1280}, None, 0)
    assert (usage.input, usage.cached, usage.output) == (1234, 302, 46)
