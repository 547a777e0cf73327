import json
import os
import signal
import subprocess
import sys

import psutil
import pytest

from host.hosts import Hosts, Peer
from roost.host import protocol
from roost.system import ipc
from support import eventually


def ended(folder):
    eventually(lambda: not ipc.is_locked(folder / protocol.LOCK))
    return json.loads((folder / protocol.EXIT).read_text())


@pytest.mark.parametrize("engine", [None, "pyte"])
def test_an_exit_leaves_its_status_and_all_of_the_last_output(hosts, engine):
    folder, _ = hosts.launch(["/bin/sh", "-c", r"seq 5000; printf '\033[31mlast'; exit 3"], engine=engine)
    left = ended(folder)
    assert (left["code"], left["hangup"], left["input_at"]) == (3, False, 0)
    assert left["text"].split("\n") == [*map(str, range(4778, 5001)), "last"]
    assert left["ansi"].endswith("5000\n\x1b[0;31mlast\x1b[0m")


def test_a_hangup_is_passed_on_and_recorded(hosts):
    peer = hosts.run("echo up; exec sleep 100", linger=True)
    peer.shows("up")
    os.kill(peer.hello["host_pid"], signal.SIGTERM)
    assert (peer.next("exit")["code"], ended(peer.folder)["hangup"]) == (128 + signal.SIGHUP, True)


def test_a_lingering_host_keeps_the_environment_in_memory_until_released(hosts):
    peer = hosts.run("exit 1", env={"KEY": "hunter2"}, linger=True)
    peer.next("exit")
    assert Peer(peer.folder).ask("env") == {"env": {"KEY": "hunter2"}, "umask": 0o022}
    peer.ask("release")
    ended(peer.folder)
    assert not any(b"hunter2" in path.read_bytes() for path in peer.folder.iterdir())


def test_a_host_outlives_the_fork_server_and_holds_none_of_its_pipes(tmp_path):
    hosts = Hosts(tmp_path)
    peer = hosts.run("read line; echo got $line")
    assert not psutil.Process(hosts.server.pid).children()
    hosts.server.communicate(timeout=30)
    peer.ask("keys", keys=["it", "Enter"])
    assert peer.next("exit")["text"] == "it\ngot it"


@pytest.mark.linux("it reads /proc")
def test_the_program_starts_clean(hosts):
    folder, _ = hosts.launch(
        ["/bin/sh", "-c", "umask; grep -E 'Sig(Ign|Blk)' /proc/self/status; ls /proc/self/fd"], umask=0o027
    )
    umask, _, blocked, _, ignored, *descriptors = ended(folder)["text"].split()
    assert (umask, descriptors) == ("0027", [*"0123"])
    # glibc keeps two signals to itself, and leaves them ignored in whatever make has started.
    settable = sum(1 << number - 1 for number in signal.valid_signals())
    assert (int(blocked, 16) | int(ignored, 16)) & settable == 0


def test_a_path_with_spaces_and_quotes_is_one_command(hosts, tmp_path):
    (program := tmp_path / 'it\'s a\\ "tool"').symlink_to("/bin/pwd")
    assert ended(hosts.launch([str(program)])[0])["code"] == 0


@pytest.mark.parametrize(
    ("argv", "changes", "said"),
    [
        (["/no/such"], {}, "/no/such"),
        (["/bin/sh"], {"cwd": "/no/where"}, "/no/where"),
        (["/bin/sh", "\0"], {}, "character"),
    ],
)
def test_a_launch_that_cannot_start_says_why(hosts, argv, changes, said):
    assert said in hosts.launch(argv, **changes)[1]["error"]


def test_a_bad_request_is_refused_and_the_host_goes_on(hosts):
    peer = hosts.run("echo up; cat")
    for op, fields in [
        ("dance", {}),
        ("submit", {"id": 1}),
        ("keys", {"keys": [1]}),
        ("watch", {"rules": {"r": ["title", "("]}}),
    ]:
        assert "error" in peer.ask(op, **fields)
    peer.socket.sendall(b"not json\n")
    assert Peer(peer.folder).shows("up")


def test_the_fork_server_ends_quietly_if_its_daemon_dies_before_the_answer():
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-P", "-m", "roost.host"], **pipes) as server:
        server.stdout.close()
        server.stdin.write(b'{"cut off')
        server.stdin.close()
        assert (server.stderr.read(), server.wait()) == (b"", 0)
