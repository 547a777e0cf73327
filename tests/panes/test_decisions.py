"""The decisions, with a clock that the tests move."""

import subprocess
from dataclasses import replace

import pytest

from roost.catalog import registry
from roost.config import Restart
from roost.host.messages import Exit, Match, Terminal
from roost.panes import exits, restart, state, turns
from roost.panes.queue import delivery
from roost.panes.queue.delivery import Clear, Settle, Type, Wait
from roost.panes.sessions import process_session, programs
from roost.panes.snapshot import PaneSnapshot
from roost.records.rows import Prompt, Turn
from roost.vendor import Failure, PidFile
from roost.vendor.failures import explain

GOOSE = replace(registry.vendor("goose"), settle=1, clear=())
TURN = Turn(pane=1, session="s", key="k", prompt="p", started_at=100)
PROMPT = Prompt(pane=1, text="hello", message="m", queued_at=0)
TYPED = replace(PROMPT, state="typing", typed_at=102)
COMMAND = replace(TYPED, text="/new")


def terminal(*holding, since=101, **more):
    return Terminal({name: Match("", since) for name in holding}, **more)


def seen(*holding, vendor=GOOSE, status=None, **more):
    return PaneSnapshot(vendor=vendor, terminal=terminal(*holding, status=status), **more)


@pytest.mark.parametrize(
    ("snapshot", "expected"),
    [
        (seen(), "unknown"),
        (seen(starting=True), "starting"),
        (seen(turn=TURN), "working"),
        (seen("idle", turn=TURN), "working"),
        (seen("idle", in_flight=TYPED), "working"),
        (seen("idle", starting=True), "idle"),
        (seen("idle", loading=True), "starting"),
        (seen("busy"), "working"),
        (seen("ask:0", "busy", turn=TURN), "awaiting_input"),
        (seen("ready", vendor=None, starting=True), "running"),
        (seen(vendor=None, status={"state": "working"}), "working"),
    ],
)
def test_state(snapshot, expected):
    assert state.decide(snapshot, 200).state == expected


def test_a_pane_does_not_flash_idle_between_turns():
    assert [state.decide(seen("idle", next=PROMPT), now).state for now in (102, 103)] == ["working", "idle"]


@pytest.mark.parametrize(
    ("snapshot", "now", "expected"),
    [
        (seen("ready", "idle", next=PROMPT), 101, Type(PROMPT)),
        (seen("ready", "idle", next=PROMPT, turn=TURN), 9999, Wait()),
        (seen("ready", "idle", next=PROMPT, hold="Spent."), 9999, Wait()),
        (seen("ask:0", next=PROMPT), 9999, Wait()),
        (seen("idle", next=PROMPT), 9999, Wait()),
        (seen("idle", next=PROMPT, vendor=replace(GOOSE, clear=("C-u",))), 101, Clear()),
        (seen("ready", "idle", "loaded", next=PROMPT, loading=True), 101.25, Wait(0.75)),
        (seen("ready", "idle", next=PROMPT, in_flight=TYPED), 110, Wait(12)),
        (seen("busy", in_flight=TYPED), 9999, Wait()),
        (seen("ready", "idle", in_flight=COMMAND), 102.5, Wait(0.5)),
        (seen("ready", "idle", in_flight=COMMAND), 103, Settle(COMMAND, "delivered")),
        (
            seen("ready", "idle", in_flight=TYPED, unconfirmable="Locked."),
            103,
            Settle(TYPED, "uncertain", "It was typed, but: Locked."),
        ),
        (seen("busy", in_flight=replace(TYPED, typed_at=None)), 0, Type(replace(TYPED, typed_at=None))),
    ],
)
def test_delivery(snapshot, now, expected):
    assert delivery.decide(snapshot, now) == expected


@pytest.mark.parametrize("now", [122, 50])  # the second is a clock that was set back
def test_a_prompt_with_no_record_becomes_uncertain(now):
    assert delivery.decide(seen("idle", in_flight=TYPED), now).state == "uncertain"


@pytest.mark.parametrize(
    ("likely", "shown", "now", "expected"),
    [
        ("completed", terminal(), 9999, None),
        ("completed", terminal("idle", entered_at=100), 101, 0),
        (None, terminal("idle", entered_at=100), 101.25, 0.75),  # the store may be about to say how it ended
        (None, terminal("idle", since=50, entered_at=100), 102, 3),  # the screen may not yet show that it began
        (None, terminal("idle", entered_at=100), 1, 0),  # the clock was set back
    ],
)
def test_when_an_idle_screen_ends_a_turn(likely, shown, now, expected):
    assert turns.ends_in(replace(TURN, likely=likely), shown, GOOSE, now) == expected


def test_a_follow_up_that_the_screen_never_showed_is_no_interrupt():
    long_idle = terminal("idle", entered_at=100)
    assert [turns.ends_in(TURN, long_idle, GOOSE, now, stored_at=200) for now in (200.25, 201)] == [0.75, 0]


def test_a_reply_that_qwen_stores_late_is_no_interrupt():
    qwen, screens = registry.vendor("qwen"), (terminal("idle", entered_at=100), terminal("idle", "returned"))
    assert [turns.ends_in(TURN, shown, qwen, 111) for shown in screens] == [20, 0]


def test_a_reply_after_which_the_cli_went_on_working_waits_for_a_later_one():
    shown, early = terminal("idle", since=110), replace(TURN, likely="completed", ended_at=105)
    assert [turns.ends_in(turn, shown, GOOSE, 110) for turn in (early, replace(early, ended_at=109.5))] == [1, 0]


def test_nothing_is_typed_until_kimi_has_changed_sessions():
    def decided(shown_since):
        shown = Terminal({**terminal("ready", "idle").matches, "shown": Match("session_1", shown_since)})
        return delivery.decide(PaneSnapshot(vendor=registry.vendor("kimi"), terminal=shown, in_flight=COMMAND), 107)

    assert [decided(50), decided(106)] == [Wait(15), Settle(COMMAND, "delivered")]


def test_part_of_a_reply_is_not_whole_after_roosts_own_interrupt():
    turn, shown = replace(TURN, reply="half"), terminal("finished", entered_at=100)
    assert [turns.ending(turn, shown, interrupted_at)[0] for interrupted_at in (99, 101)] == [
        "completed",
        "interrupted",
    ]


def test_backoff_doubles_to_its_cap_and_gives_up():
    *steps, last = (restart.decide(Restart(), attempts, uptime=29) for attempts in range(11))
    assert steps == [restart.Again(*each) for each in enumerate([0.5, 1, 2, 4, 8, 16, 30, 30, 30, 30], 1)]
    assert last == restart.GiveUp("It was restarted 10 times in a row.")


def test_thirty_seconds_of_uptime_reset_the_count():
    assert restart.decide(Restart(), 10, uptime=30) == restart.Again(1, 0.5)


def test_no_restart_after_a_clean_exit_a_shutdown_or_a_refused_key():
    assert restart.deserved(Exit(1), None, {"kind": "rate_limited"})
    assert restart.deserved(None)
    assert not restart.deserved(Exit(0))
    assert not restart.deserved(Exit(1, hangup=True))
    assert not restart.deserved(Exit(1), None, {"kind": "signed_out"})


@pytest.mark.parametrize(("code", "cut_off"), [(1, False), (128, False), (137, True), (255, False)])
def test_only_a_status_that_stands_for_a_signal_is_a_cut(code, cut_off):
    assert exits.was_cut_off(Exit(code), agent=True) == cut_off


def test_a_known_failure_is_cut_and_an_unknown_one_is_not():
    said = "401 " + "x" * 1000
    known = explain([Failure("signed_out", "^401", fix="Sign in.")], said)
    assert (known["fix"], len(known["said"]), known["said"][-1]) == ("Sign in.", 500, "…")
    assert explain([], said) == {"kind": "unknown", "fix": None, "said": said}


@pytest.mark.parametrize(
    ("argv", "program"),
    [
        (["goose", "session"], "goose"),
        (["/usr/bin/python3.11", "-P", "/opt/bin/goose"], "/opt/bin/goose"),
        (["node", "--no-warnings", "/x/goose.js"], "/x/goose.js"),
        (["/Library/Frameworks/Python.app/Contents/MacOS/Python", "/opt/bin/goose"], "/opt/bin/goose"),
        (["/nix/store/x/bin/.goose-unwrapped"], "/nix/store/x/bin/.goose-unwrapped"),
        (["/x/.python3.11-wrapped", "/x/..goose-wrapped-wrapped"], "/x/..goose-wrapped-wrapped"),
        (["node", "/x/.goose-wrapped_"], "/x/.goose-wrapped_"),
        (["/x/.mongoose-wrapped"], None),
        (["vim", "goose"], None),
        (["bash", "./goose.sh"], None),
        (["bash"], None),
        ([], None),
    ],
)
def test_which_command_lines_are_agents(argv, program):
    assert programs.vendor_of(argv, [GOOSE]) == (program and (GOOSE, program))


def test_a_nested_cli_does_not_speak_for_the_pane(tmp_path):
    script = "touch outer.$$; sh -c 'touch -t 203701010000 nested.$$; echo; read x'; true"
    with subprocess.Popen(["sh", "-c", script], cwd=tmp_path, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as outer:
        outer.stdout.readline()
        clue = [PidFile("{session}.{pid}")]
        assert process_session.sessions_of(outer.pid, clue, tmp_path, started_at=0) == ["outer"]
        (tmp_path / f"outer.{outer.pid}").unlink()  # now it is only a launcher
        assert process_session.sessions_of(outer.pid, clue, tmp_path, started_at=0) == ["nested"]


def test_text_that_only_looks_like_a_command_should_leave_a_record():
    texts = ("/exit", "!ls", "/tmp is full, why?")
    assert [delivery.leaves_no_record(replace(COMMAND, text=text)) for text in texts] == [True, True, False]
