"""People's own wrappers, shells, terminals and logins."""

import os
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, closing

import psutil
import pytest

from roost.catalog import registry
from roost.panes.sessions import programs
from roost.records.database import Database
from roost.stores.location import locate
from roost.system import ssh_agent
from roost.system.paths import Paths
from support import eventually


def wrap(roost, real, name):
    """A script that gives goose a store of its own, and stays as its parent."""
    (script := roost.bin / name).write_text(
        f'#!/bin/sh\nexport GOOSE_PATH_ROOT=$HOME/own\n{real("goose")} "$@"\nexit\n'
    )
    script.chmod(0o755)


def test_a_wrapper_that_moves_the_store_is_followed_through_a_resume(roost, real):
    wrap(roost, real, "goose")
    roost.new()
    first = roost.ask("api", "[[say:one]]")
    for _ in range(2):
        roost.client.stop("api")
        roost.client.resume("api")
        again = roost.ask("api", "[[say:two]]")
        assert (again["reply"], again["session"]) == ("two", first["session"])
    assert list((roost.home / "own").rglob("sessions.db"))


def test_a_wrapper_of_any_name_is_seen_through_in_a_shell(roost, real):
    wrap(roost, real, "work")
    roost.new("sh", "shell", args=["sh"])
    roost.client.keys("sh", ["work session", "Enter"])
    eventually(lambda: roost.client.pane("sh")["vendor"] == "goose")
    assert roost.ask("sh", "[[say:seen]]")["reply"] == "seen"


def test_a_program_that_its_wrapper_has_moved_aside_is_known_in_a_shell(roost, real):
    (moved := roost.folder / ".goose-unwrapped").symlink_to(real("goose"))
    (roost.bin / "goose").write_text(f'#!/bin/sh\nexec {moved} "$@"\n')
    roost.new("sh", "shell", args=["sh"])
    roost.client.keys("sh", ["goose session", "Enter"])
    eventually(lambda: roost.client.pane("sh")["vendor"] == "goose")
    assert roost.ask("sh", "[[say:seen]]")["reply"] == "seen"


def test_a_shell_comes_back_in_its_last_folder(bare):
    (deeper := bare.project / "deeper").mkdir()
    shell = psutil.Process(bare.new("sh", "shell", args=["sh"])["pid"])
    bare.client.keys("sh", ["cd deeper", "Enter"])
    with closing(Database(bare.paths.database, writes=False)) as db:
        eventually(lambda: db.value("SELECT cwd FROM launches") == str(deeper))
    shell.parent().send_signal(signal.SIGHUP)
    bare.wait("sh", "exited")
    assert bare.run("restore").returncode == 0
    assert psutil.Process(bare.client.pane("sh")["pid"]).cwd() == str(deeper)


def test_a_shared_server_and_its_tools_belong_to_no_pane(tmp_path):
    code = "import subprocess; subprocess.run(['cat'])"
    shared = [sys.executable, "-c", code, "/bin/codex", "app-server", "--listen", "unix://", "--managed-daemon"]
    with ExitStack() as stack:
        server, own = (stack.enter_context(subprocess.Popen(argv, stdin=subprocess.PIPE)) for argv in (shared, ["cat"]))
        [tool] = eventually(psutil.Process(server.pid).children)
        found = [tool, psutil.Process(server.pid), psutil.Process(own.pid)]
        assert programs.unshared(found) == found[2:]


def test_panes_reach_a_new_ssh_agent_once_their_own_has_gone(bare):
    with socket.socket(socket.AF_UNIX) as old, socket.socket(socket.AF_UNIX) as new:
        for agent, name in ((old, "old"), (new, "new")):
            agent.bind(str(bare.folder / name))
            agent.listen()
        bare.env["SSH_AUTH_SOCK"] = old.getsockname()
        given = psutil.Process(bare.new("sh", "shell", args=["cat"])["pid"]).environ()["SSH_AUTH_SOCK"]
        login = {"SSH_AUTH_SOCK": new.getsockname()}
        ssh_agent.revive(bare.paths, login)
        assert os.path.realpath(given) == old.getsockname()
        old.close()
        ssh_agent.revive(bare.paths, login)
        assert os.path.realpath(given) == new.getsockname()


@pytest.mark.parametrize(("sandbox", "place"), [("sandbox-exec", "/h/.cache/.gemini"), ("docker", "/h/.gemini")])
def test_gemini_keeps_another_store_under_the_sandbox_of_macos(tmp_path, sandbox, place):
    env = {"HOME": "/h", "SANDBOX": sandbox}
    assert str(locate(registry.vendor("gemini").store, env, "/", Paths.under(tmp_path))) == place
