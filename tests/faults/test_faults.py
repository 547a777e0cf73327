"""Faults of the machine: a full disk, a moved clock, a locked store, and another user."""

import os
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress
from pathlib import Path

import psutil
import pytest

from roost.system import ipc
from support import eventually


@pytest.mark.linux("it mounts a small disk")
def test_a_full_disk(real):
    """The scenario runs in a mount namespace, where the state folder can be a small filesystem of its own."""
    if not shutil.which("unshare") or subprocess.run(["unshare", "-rm", "true"]).returncode:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("this needs a mount namespace")
    scenario = Path(__file__).with_name("full_disk.py")
    env = os.environ | {"PYTHONPATH": str(scenario.parents[1])}
    done = subprocess.run(
        ["unshare", "-rm", sys.executable, scenario, real("goose")], env=env, capture_output=True, text=True
    )
    assert (done.returncode, done.stdout) == (0, "survived\n"), done.stderr


def test_a_clock_that_jumps(roost):
    (clock := roost.folder / "clock").write_text("0")
    roost.patch_python(
        "import pathlib, time\n"
        f"time.time = lambda true=time.time: true() + 86400 * int(pathlib.Path('{clock}').read_text())\n"
    )
    roost.new()
    for offset in ("+3", "-3"):
        running = roost.client.send("api", f"[[run:true]] [[say:{offset}]]")
        queued = roost.client.send("api", "[[fail:429]]")
        roost.wait("api", "awaiting_input")
        clock.with_name("next").write_text(offset)
        clock.with_name("next").replace(clock)
        roost.client.approve("api")
        assert (roost.turn_of(running)["reply"], roost.turn_of(queued)["outcome"]) == (offset, "failed")
    ends = [event["at"] for event in roost.client.events() if event["kind"] == "turn.ended"]
    assert ends[3] < ends[1] - 5 * 86400  # the clock did move
    assert (len(ends), roost.client.pane("api")["usage"]) == (4, roost.billed())


def test_a_store_that_is_locked_as_the_turn_ends(roost):
    roost.new()
    sent = roost.client.send("api", "[[run:true]] [[say:kept]]")
    roost.wait("api", "awaiting_input")
    folder = roost.home / ".local/share/goose/sessions"
    folder.rename(aside := folder.with_name("aside"))  # goose writes on, through the files that it holds open
    folder.mkdir()
    with closing(sqlite3.connect(folder / "sessions.db")) as locker:
        locker.execute("BEGIN EXCLUSIVE")
        roost.client.approve("api")
        roost.wait("api", "idle")
        assert "is locked" in roost.client.explain("api")["problems"][0]
        assert roost.client.turns("api")[0]["outcome"] is None  # not taken for an interrupt
    shutil.rmtree(folder)
    aside.rename(folder)
    eventually(lambda: not roost.client.explain("api")["problems"])
    assert (roost.turn_of(sent)["reply"], roost.client.pane("api")["usage"]) == ("kept", roost.billed())


def test_a_stopped_client_or_host_holds_up_nobody_else(roost):
    frozen = psutil.Process(roost.new("frozen")["pid"]).parent()
    roost.new()
    with roost.popen("events", "--follow") as follower:
        follower.stdout.readline()
        for pid in (follower.pid, frozen.pid):
            os.kill(pid, signal.SIGSTOP)
        assert roost.ask("api", "[[say:unhindered]]")["reply"] == "unhindered"
        follower.kill()
    assert roost.client.stop("frozen")["state"] == "exited"


def test_another_user_reaches_nothing(bare):
    if os.geteuid() != 0:
        pytest.skip("only root can become another user")
    bare.folder.chmod(0o755)
    bare.new("sh", "shell")
    bare.run("usage")
    secrets = [path for path in bare.paths.state.rglob("*") if not path.is_dir()]
    assert {"daemon.sock", "host.sock", "roost.db"} <= {path.name for path in secrets}
    (public := bare.folder / "public").touch(0o644)
    if child := os.fork():
        assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 1  # the public file alone
        return
    reached = 100
    try:
        os.setuid(65534)
        reached = 0
        for path in (public, *secrets):
            with suppress(PermissionError), ipc.connect(path) if path.suffix == ".sock" else path.open():
                reached += 1
    finally:
        os._exit(reached)
