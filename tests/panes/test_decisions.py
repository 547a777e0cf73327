import subprocess
import time
from dataclasses import replace

import pytest
from freezegun import freeze_time

from roost.catalog import registry
from roost.config import Restart
from roost.panes import clues, endings, guests, state
from roost.panes.facts import PLAIN, Facts, Match
from roost.records.rows import Turn
from roost.vendor import Failure, PidFile
from roost.vendor.failures import explain

GOOSE = registry.vendor("goose")
TURN = Turn(pane=1, session="s", key="k", prompt="p", started_at=100)


def facts(*holding, since=101, **more):
    return Facts({name: Match("", since) for name in holding}, **more)


@pytest.mark.parametrize(
    ("vendor", "seen", "flags", "expected"),
    [
        (GOOSE, facts(), {}, "unknown"),
        (GOOSE, facts(), {"starting": True}, "starting"),
        (GOOSE, facts(), {"turn_open": True}, "working"),
        (GOOSE, facts("idle"), {"turn_open": True}, "working"),
        (GOOSE, facts("idle"), {"typing": True}, "working"),
        (GOOSE, facts("idle"), {"starting": True}, "idle"),
        (GOOSE, facts("busy"), {}, "working"),
        (GOOSE, facts("ask:0", "busy"), {"turn_open": True}, "awaiting_input"),
        (PLAIN, facts("ready"), {"starting": True}, "running"),
        (PLAIN, facts(status={"state": "working"}), {}, "working"),
    ],
)
def test_state(vendor, seen, flags, expected):
    flags = {"turn_open": False, "typing": False, "starting": False} | flags
    assert state.decide(vendor, seen, **flags).state == expected


@pytest.mark.parametrize(
    ("likely", "seen", "now", "expected"),
    [
        ("completed", facts(), 9999, None),
        ("completed", facts("idle", entered_at=100), 101, 0),
        (None, facts("idle", entered_at=100), 101.25, 0.75),  # the store may be about to say how it ended
        (None, facts("idle", since=50, entered_at=100), 102, 3),  # the screen may not yet show that it began
        (None, facts("idle", entered_at=100), 1, 0),  # the clock was set back
    ],
)
def test_when_an_idle_screen_ends_a_turn(likely, seen, now, expected):
    assert state.ends_in(replace(TURN, likely=likely), seen, replace(GOOSE, settle=1), now) == expected


def test_backoff_doubles_to_its_cap_and_gives_up():
    steps = [endings.backoff(Restart(), attempts, uptime=29) for attempts in range(11)]
    assert steps == [*enumerate([0.5, 1, 2, 4, 8, 16, 30, 30, 30, 30], 1), None]


def test_thirty_seconds_of_uptime_reset_the_count():
    with freeze_time("2030-01-01") as clock:
        started = time.time()
        clock.tick(29)
        assert endings.backoff(Restart(), 10, state.elapsed(time.time(), started)) is None
        clock.tick(1)
        assert endings.backoff(Restart(), 10, state.elapsed(time.time(), started)) == (1, 0.5)


def test_no_restart_after_a_clean_exit_a_shutdown_or_a_refused_key():
    crash = {"code": 1, "hangup": False}
    assert endings.deserves_restart(crash, None, {"kind": "rate_limited"})
    assert endings.deserves_restart(None)
    assert not endings.deserves_restart(crash | {"code": 0})
    assert not endings.deserves_restart(crash | {"hangup": True})
    assert not endings.deserves_restart(crash, None, {"kind": "signed_out"})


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
        (["vim", "goose"], None),
        (["bash"], None),
        ([], None),
    ],
)
def test_which_command_lines_are_agents(argv, program):
    assert guests.vendor_of(argv, [GOOSE]) == (program and (GOOSE, program))


def test_a_nested_cli_does_not_speak_for_the_pane(tmp_path):
    script = "touch outer.$$; sh -c 'touch -t 203701010000 nested.$$; echo; read x'; true"
    with subprocess.Popen(["sh", "-c", script], cwd=tmp_path, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as outer:
        outer.stdout.readline()
        clue = [PidFile("{session}.{pid}")]
        assert clues.sessions_of(outer.pid, clue, tmp_path, started_at=0) == ["outer"]
        (tmp_path / f"outer.{outer.pid}").unlink()  # now it is only a launcher
        assert clues.sessions_of(outer.pid, clue, tmp_path, started_at=0) == ["nested"]
