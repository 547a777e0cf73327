"""A prompt that waits behind a screen which roost does not know."""

import json
import subprocess
import sys
from dataclasses import replace

import pytest

from roost.catalog import registry
from roost.host.messages import Match, Terminal
from roost.panes import stalls
from roost.panes.snapshot import PaneSnapshot
from roost.panes.stalls import Look, Spell
from roost.records.rows import Prompt, Turn
from roost.system.activity import Activity
from support import PATIENCE, TERMS, eventually

PROMPT = Prompt(pane=1, text="hello", message="m", queued_at=0)
TURN = Turn(pane=1, session="s", key="k", prompt="p", started_at=0)


def seen(*holding, status=None, **more):
    terminal = Terminal({name: Match("", 0) for name in ("active", *holding)}, status and {"state": status})
    return PaneSnapshot(vendor=registry.vendor("goose"), terminal=terminal, **more)


@pytest.mark.parametrize(
    ("snapshot", "stage"),
    [
        (seen(next=PROMPT), "queued"),
        (seen(in_flight=PROMPT), "typed"),
        (seen(turn=TURN), "running"),
        (seen(), None),
        (seen(next=PROMPT, hold="A limit."), None),
        (seen("idle", next=PROMPT), None),
        (seen("busy", next=PROMPT), None),
        (seen("ask:0", next=PROMPT), None),
        (seen(status="working", turn=TURN), None),
        (replace(seen(next=PROMPT), vendor=None), None),
    ],
)
def test_only_a_prompt_that_no_rule_accounts_for_can_be_stuck(snapshot, stage):
    assert stalls.stage_of(snapshot) == stage


def spinner(second):
    return f"{'|/-'[second % 3]} Loading ({second}s)"


def log(second):
    return "loaded " + "x" * second


@pytest.mark.parametrize(
    ("stage", "screen", "takes_keys", "computing", "stuck_after"),
    [
        ("queued", "Accept the terms?", False, (), 11),
        ("queued", "Accept the terms?", True, (4,), 13),
        ("queued", spinner, True, (), 11),
        ("queued", spinner, False, (), 61),
        ("queued", "", False, (), 60),
        ("queued", "Loading", True, range(40), 49),
        ("queued", "Loading", True, range(999), 180),
        ("queued", log, False, (), 180),
        ("typed", "Send this?", True, (), 11),
        ("typed", "> !sleep 30", False, (), 61),
        ("running", "Go on?", True, (), 11),
        ("running", spinner, True, (), None),
        ("running", "$ sleep 900", False, (), None),
    ],
)
def test_a_question_is_told_from_a_slow_cli(stage, screen, takes_keys, computing, stuck_after):
    spell, stuck = Spell(stage, 0, Look(0, "")), []
    for second in range(1, 300):
        shown = screen(second) if callable(screen) else screen
        spell = stalls.after(spell, Look(second, shown, takes_keys, second in computing))
        stuck += [second] if spell.stuck_at is not None else []
    assert stuck == (list(range(stuck_after, 300)) if stuck_after else [])


def test_a_new_screen_ends_the_hold():
    spell = Spell("queued", 0, Look(20, "Accept?"), frozenset({"Accept"}), stuck_at="Accept?")
    assert stalls.after(spell, Look(21, "Starting")).stuck_at is None


def test_a_child_that_computes_counts_and_one_that_waits_does_not():
    script = f"{sys.executable} -uc 'print()\nwhile 1: pass' & read line; kill $!; read line"
    with subprocess.Popen(["sh", "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as shell:
        activity = Activity()
        try:
            shell.stdout.readline()
            eventually(lambda: activity.is_computing(shell.pid), "it to compute")
            if sys.platform == "linux":  # which also tells that a process wants the processor just now
                assert all(activity.is_computing(shell.pid) for _ in range(20))
        finally:
            shell.stdin.write(b"\n")
        eventually(lambda: not activity.is_computing(shell.pid), "it to rest")


def test_it_is_held_told_reported_and_ends_a_run_but_a_slow_start_is_not(roost):
    told = roost.folder / "told"
    roost.paths.config.write_text(f"[notify]\ncommand = 'echo $ROOST_NOTIFY_PANE $ROOST_NOTIFY_KIND >> {told}'\n")
    roost.before_start("goose", f"case $PWD in */slow) until [ -e go ]; do printf .; sleep 1; done;; *) {TERMS};; esac")
    (slow := roost.project / "slow").mkdir()
    roost.client.create("goose", name="slow", cwd=str(slow), prompt="[[say:slow]]")
    roost.client.create("goose", name="api", cwd=str(roost.project))
    prompt = roost.client.send("api", "[[say:at last]]")

    done = roost.run("run", "goose", "[[say:never]]", "--timeout", PATIENCE)
    error = json.loads(done.stdout)["error"]
    assert (done.returncode, error["kind"], error["said"]) == (1, "stuck", "New <b>terms</b>\nAccept them?")

    hold = eventually(lambda: roost.client.pane("api")["hold"], "the hold")
    assert (hold["kind"], hold["screen"]) == ("screen", error["said"])
    assert roost.client.pane("slow")["hold"] is None
    eventually(lambda: told.exists() and "api held" in told.read_text(), "the notice")
    for command in (["report"], ["show", "api"]):
        assert "│ Accept them?" in roost.run(*command).stdout

    roost.kill_daemon()
    assert roost.client.explain("api")["state"] == "unknown"
    assert roost.client.pane("api")["hold"] == hold
    roost.client.keys("api", ["Enter"])
    (slow / "go").touch()
    assert roost.turn_of(prompt)["reply"] == "at last"
    assert roost.client.pane("api")["hold"] is None
    eventually(lambda: [turn["reply"] for turn in roost.client.turns("slow")] == ["slow"], "the slow one's reply")
    [reported] = [each for each in roost.client.report() if each["pane"] == "api"]
    assert [wait["kind"] for wait in reported["waits"]] == ["screen"]
    assert told.read_text().count("api held") == 1
