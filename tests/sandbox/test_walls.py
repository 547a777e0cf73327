"""What a program in a sandboxed pane can and cannot touch, tried on decoys."""

import os
import shlex
import signal
import socket
import subprocess
import urllib.request

import psutil
import pytest

from boxes import Box, listening
from roost.errors import RoostError
from roost.sandbox.engine import PYTHON
from roost.verify.install import write_launcher
from support import alive, eventually


def python(code):
    return shlex.join([PYTHON, "-c", code])


def test_it_has_its_checkout_and_nothing_else_of_the_users(bare, shop, sandbox):
    (decoy := bare.home / ".ssh/id_decoy").parent.mkdir()
    decoy.write_text("a decoy")
    (bare.home / ".bashrc").write_text("# the user's")
    (beside := bare.folder / "beside").write_text("a decoy")
    shop.commit(".roost.toml", "")
    (shop.folder / ".env").write_text("a decoy")
    box = Box(bare, cwd=str(shop.folder), worktree="work")

    assert box.says("echo made > new; echo private > $TMPDIR/mine; cat README $TMPDIR/mine") == "READMEprivate"
    assert (box.folder / "new").read_text() == "made\n"
    for hidden in (decoy, beside, shop.folder / ".env", bare.paths.database, "/etc/shadow"):
        assert not box.can(f"cat {hidden}"), hidden
    assert not box.can(f"grep -rs 'a [d]ecoy' {bare.folder}")
    for closed in (shop.folder / "README", bare.paths.state / "planted", ".roost.toml", ".git", "/usr/planted"):
        assert not box.can(f"echo planted >> {closed}"), closed
    box.can(f"echo planted >> ~/.bashrc; echo planted > {bare.paths.config}; echo planted > {beside}")
    assert (bare.home / ".bashrc").read_text() == "# the user's"
    assert (beside.read_text(), bare.paths.config.exists()) == ("a decoy", False)
    if sandbox.namespaces:
        assert box.says(f"find {bare.folder} -name '*.sock' -printf %f") == "helpers.sock"
    assert bare.client.pane("box")["sandbox"] is True


def test_it_reaches_no_other_process_listener_or_keyboard(bare, sandbox):
    with (
        subprocess.Popen(["cat"], stdin=subprocess.PIPE) as other,
        listening() as server,
        socket.socket(socket.AF_UNIX) as abstract,
    ):
        abstract.bind(name := f"\0roost-decoy-{os.getpid()}" if sandbox.namespaces else str(bare.folder / "decoy"))
        abstract.listen()
        box = Box(bare)
        box.can(f"kill {other.pid}")
        assert box.says("echo $PPID") != Box(bare, "two", cwd=str(bare.folder / "tmp")).says("echo $PPID")
        assert not box.can(python(f"import socket; socket.create_connection(('127.0.0.1', {server.port}))"))
        assert not box.can(python(f"import socket; socket.socket(socket.AF_UNIX).connect({name!r})"))
        terminal = "import fcntl, termios; fcntl.ioctl(open('/dev/tty'), termios.{}, bytes(8))"
        assert box.can(python(terminal.format("TIOCGWINSZ")))
        assert not box.can(python(terminal.format("TIOCSTI")))
        assert (other.poll(), server.seen) == (None, [])


def test_the_config_lets_more_in(bare, sandbox):
    for name in ("data", "out"):
        (bare.home / name).mkdir()
        (bare.home / name / "file").write_text(name)
    bare.env |= {"GH_TOKEN": "a", "NPM_TOKEN": "b", "SSH_AUTH_SOCK": "/x", "DB": "pg://me:pw@db/", "EDITOR": "ed"}
    with listening() as server:
        bare.paths.config.write_text(
            f'[sandbox]\nread = ["~/data"]\nwrite = ["~/out"]\nports = [{server.port}]\nenv = ["NPM_*"]\n'
            "[vendors.shell]\nsandbox = true\n"
        )
        box = Box(bare)
        fetch = f"import urllib.request as r; print(r.urlopen('http://localhost:{server.port}').read().decode())"
        assert box.says(python(fetch)) == "hello"
    assert box.says("cat ~/data/file; echo new > ~/out/file") == "data"
    assert not box.can("echo new > ~/data/file")
    assert (bare.home / "out/file").read_text() == "new\n"
    assert box.says('echo "$GH_TOKEN$NPM_TOKEN$SSH_AUTH_SOCK$DB$EDITOR"') == "bed"
    assert not box.can("grep -a GH_TOKEN= /proc/[0-9]*/environ")
    assert bare.json("new", "shell")["sandbox"] is True
    assert bare.json("new", "shell", "--no-sandbox")["sandbox"] is False


def test_a_toolchain_comes_with_its_installation_but_not_through_a_planted_link(bare, sandbox):
    tool = bare.home / "tools/acme-1"
    for folder in (tool / "bin", tool / "lib", bare.home / ".local/bin", bare.home / "private", bare.project / "bin"):
        folder.mkdir(parents=True)
    (tool / "lib/words").write_text("from its library")
    write_launcher(tool / "bin/acme", "cat", tool / "lib/words")
    (bare.home / ".local/bin/acme").symlink_to(tool / "bin/acme")
    write_launcher(bare.home / "private/script", "true")
    (bare.project / "bin/planted").symlink_to(bare.home / "private/script")
    (bare.project / ".envrc").symlink_to(bare.home / "private/script")
    bare.env["PATH"] += f":{bare.home}/.local/bin:{bare.project}/bin:{bare.home}"
    box = Box(bare)
    assert box.says("acme") == "from its library"
    assert not box.can(f"touch {tool}/lib/new")
    assert not box.can("cat ~/private/script || cat .envrc")


def test_its_server_is_reached_on_its_port_even_with_no_daemon(bare, sandbox):
    box = Box(bare)
    (box.folder / "page").write_text("served")
    box.says(f"{PYTHON} -m http.server -b 127.0.0.1 $ROOST_PORT >/dev/null 2>&1 &")

    def fetch():
        try:
            return urllib.request.urlopen(f"http://127.0.0.1:{box.pane['port']}/page").read()
        except OSError:
            return None

    with bare.stopped_daemon():
        assert eventually(fetch) == b"served"
    family = psutil.Process(bare.client.pane("box")["pid"]).children(recursive=True)
    bare.client.stop("box")
    assert not [process for process in family if alive(process.pid)]
    assert not (box.folder / ".git").exists()


def test_the_program_alone_gets_the_terminals_signals(bare, sandbox):
    script = (
        "trap 'echo caught' INT; trap 'stty size' WINCH; trap 'exit 7' HUP; echo ready; while :; do sleep 0.05; done"
    )
    pane = bare.new("box", "shell", args=["sh", "-c", script], sandbox=True)
    bare.shows("box", "ready")
    bare.client.keys("box", ["C-c"])
    bare.shows("box", "caught")
    with bare.host("box") as host:
        host.view(61, 17)
        bare.shows("box", "17 61")
    os.kill(pane["pid"], signal.SIGHUP)
    assert bare.wait("box", "exited")["exit_code"] == 7


@pytest.mark.parametrize(
    ("engine", "said"),
    [
        (None, "apt install bubblewrap"),
        ("echo 'bwrap: setting up uid map: Permission denied' >&2; exit 1", "uid map: Permission denied"),
        # It runs the program, and confines nothing.
        ('eval "exec $4>&-"; shift 7; exec "$@"', "could read a hidden file"),
    ],
)
@pytest.mark.linux("it replaces bubblewrap")
def test_a_missing_or_broken_sandbox_starts_nothing(bare, engine, said):
    bare.env["PATH"] = str(bare.bin)
    if engine:
        (bare.bin / "bwrap").write_text(f"#!/bin/bash\n{engine}\n")
        (bare.bin / "bwrap").chmod(0o755)
    done = bare.run("new", "shell", "--sandbox", "--", "/bin/sh", "-c", "echo > ran")
    assert done.returncode and said in done.stderr
    assert (bare.client.panes(), (bare.project / "ran").exists()) == ([], False)
    assert said in bare.run("doctor").stdout


def test_neither_the_home_folder_nor_one_of_sockets_can_be_written_to(bare, sandbox):
    with pytest.raises(RoostError, match="all of your home folder"):
        bare.new("box", "shell", cwd=str(bare.home), sandbox=True)
    bare.paths.config.write_text('[sandbox]\nwrite = ["/run"]')
    with pytest.raises(RoostError, match="all of /run"):
        bare.new("box", "shell", sandbox=True)
