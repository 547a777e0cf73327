import os
import subprocess
import sys
from dataclasses import replace

import psutil
import pytest

from roost.catalog import registry
from roost.errors import RoostError
from roost.vendor import Package, Setup
from roost.verify.install import install
from roost.verify.stage import Stage

# Stands in for npm: it fails the first time, after leaving half a package behind.
NPM = """#!/bin/sh
echo "$6" >> "$0.log"
echo 'echo installed' > "$5/program"; chmod +x "$5/program"
[ "$(wc -l < "$0.log")" -gt 1 ] || { echo "the registry is down"; exit 1; }
"""


def test_a_stage_has_none_of_the_callers_secrets(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "real")
    with Stage() as stage:
        assert "real" not in stage.env.values()
        assert stage.env["HOME"] == str(stage.home) != os.path.expanduser("~")


def test_ctrl_c_leaves_no_process_and_no_file():
    with pytest.raises(KeyboardInterrupt), Stage() as stage:
        pane = stage.client.create("shell", args=["sleep", "600"], cwd=str(stage.project))
        stray = subprocess.Popen(["sleep", "600"], env=stage.env, start_new_session=True)
        started = stage.processes()
        assert {pane["pid"], stray.pid, stage.client.daemon()["pid"]} <= {process.pid for process in started}
        raise KeyboardInterrupt
    assert stray.wait(10) < 0
    assert all(each.status() == psutil.STATUS_ZOMBIE for each in psutil.wait_procs(started, 2)[1])
    assert not stage.folder.exists()


def test_a_change_of_setup_is_undone():
    with Stage() as stage:
        before, kept = dict(stage.env), stage.home / "kept"
        kept.write_text("old")
        with stage.changed(Setup(env={"USER": None, "AT": "$URL"}, files={"kept": None, "$PWD/new": "$HOME"})):
            assert ("USER" in stage.env, stage.env["AT"], kept.exists()) == (False, stage.model.url, False)
            assert (stage.project / "new").read_text() == str(stage.home)
        assert (stage.env, kept.read_text(), list(stage.project.iterdir())) == (before, "old", [])


@pytest.mark.linux("it needs a network namespace")
def test_a_sealed_process_has_loopback_and_no_route():
    program = """
import socket
from roost.verify.network_seal import seal
if seal():
    server = socket.create_server(("127.0.0.1", 0))
    socket.create_connection(server.getsockname())
    print(len(open("/proc/self/net/route").readlines()[1:]), "routes")
"""
    printed = subprocess.check_output([sys.executable, "-c", program], text=True)
    if not printed:
        pytest.skip("This system allows no network namespace.")
    assert printed == "0 routes\n"


def test_a_fetch_that_failed_is_done_again_and_a_finished_one_is_not(tmp_path, monkeypatch):
    (tmp_path / "npm").write_text(NPM)
    (tmp_path / "npm").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    monkeypatch.setenv("ROOST_HOME", str(tmp_path))
    goose = registry.vendor("goose")
    vendor = replace(goose, rehearsal=replace(goose.rehearsal, package=Package("npm", "acme", "program")))
    with pytest.raises(RoostError, match="the registry is down"):
        install(vendor, "1.0")
    assert install(vendor, "1.0") == install(vendor, "1.0")
    assert subprocess.getoutput(str(install(vendor, "1.0"))) == "installed"
    assert (tmp_path / "npm.log").read_text().split() == ["acme@1.0"] * 2
