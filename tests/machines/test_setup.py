"""Adding a machine, and putting roost there."""

import os
import shutil
import sys

import pexpect
import psutil
import pytest

from machines.sshd import Sshd
from roost.errors import Invalid, RoostError
from roost.machines import install, unpack
from roost.machines.ssh import Ssh
from roost.system.paths import Paths
from roost.verify.install import write_launcher
from support import PATIENCE, alive, eventually


def refusal(roost, *args, code=1):
    done = roost.run("machines", *args)
    assert done.returncode == code, done.stderr
    return done.stderr


def test_a_missing_or_older_roost_says_which_side_to_change(strangers, releases):
    near, far = strangers.near, strangers.far
    write_launcher(far.home / "old", "env", f"PYTHONPATH={releases['0.1.0']}", sys.executable, "-P", "-m", "roost")
    assert "far has no program /no/roost" in refusal(near, "add", "far", "--command", "/no/roost")
    said = refusal(near, "add", "far", "--command", "~/old")
    assert "roost failed on far" in said and "--install" in said
    for version, fix in (("99.0", "Upgrade roost on this machine."), ("0.0.1", "roost machines upgrade far")):
        greeting = f'roost-link {{"version": "{version}", "capabilities": [], "state": "/x"}}'
        write_launcher(far.home / "other", "sh", "-c", 'echo "$0"; cat', greeting)
        assert fix in refusal(near, "add", "far", "--command", "~/other")
    assert near.json("machines") == []
    assert not list((near.paths.state / "machines").iterdir())


def test_a_daemon_of_the_last_release_is_replaced_under_its_panes(strangers, released):
    near, far = strangers.near, strangers.far
    old = far.json("new", "shell", "--name", "sh", env={"PYTHONPATH": released})
    near.json("machines", "add", "far")
    assert near.client.pane("far:sh")["pid"] == old["pid"]
    near.client.send("far:sh", "echo $((6 * 7))")
    near.shows("far:sh", "42")
    assert "already" in refusal(near, "add", "far", "elsewhere", code=2)
    near.json("machines", "rm", "far")
    assert near.json("ls") == [] and alive(old["pid"])
    eventually(lambda: not [each for each in near.processes() if each.name() == "ssh"], "ssh to end")


def test_a_machine_that_still_has_the_last_release_can_be_used(strangers, released):
    near, far = strangers.near, strangers.far
    write_launcher(far.home / "old", "env", f"PYTHONPATH={released}", sys.executable, "-P", "-m", "roost")
    with near.running(released):
        near.json("machines", "add", "far", "--command", "~/old")
        strangers.new("sh", "shell")
        near.wait("far:sh", "running")
    with strangers.cut():  # so that all it knows of the pane is what the last release stored
        assert "far:sh" in near.run("ls").stdout
    assert strangers.machine()["version"] == "0.2.0"
    near.client.send("far:sh", "echo $((6 * 7))")
    near.shows("far:sh", "42")
    assert near.run("show", "far:sh").returncode == 0


def test_a_path_is_never_shell_text(strangers):
    near, far = strangers.near, strangers.far
    odd = far.home / "a b;$(touch ran) `touch ran` 'q' \"d\" \\ é"
    odd.symlink_to(far.bin / "roost")
    near.json("machines", "add", "far", "--command", odd)
    (folder := far.home / "$(touch ran) x").mkdir()
    assert near.client.create("shell", machine="far", cwd=folder.name)["cwd"] == str(folder)
    assert not list(far.folder.rglob("ran"))


@pytest.mark.parametrize(
    ("name", "destination"),
    [("far", "-oProxyCommand=x"), ("far", "a b"), ("far", "a;b"), ("far", "$(x)"), ("a:b", "far"), ("../x", "far")],
)
def test_a_name_or_a_destination_that_could_be_more_is_refused(name, destination, tmp_path):
    with pytest.raises(Invalid):
        Ssh.to(name, destination, Paths.under(tmp_path))


def test_add_may_ask_and_a_reconnect_never_does(strangers):
    near, sshd = strangers.near, strangers.sshd
    os.spawnlp(os.P_WAIT, "ssh-keygen", "ssh-keygen", "-qp", "-P", "", "-N", "open sesame", "-f", sshd.folder / "user")
    (near.folder / "known-far").unlink()

    def add(*dialogue):
        child = pexpect.spawn(str(near.bin / "roost"), ["machines", "add", "far"], env=near.env, timeout=PATIENCE)
        for question, answer in dialogue:
            child.expect(question)
            child.sendline(answer)
        child.expect("far is connected")
        child.close()

    add(("continue connecting", "yes"), ("passphrase", "open sesame"))
    near.kill_daemon()
    strangers.reaches("connected")
    sshd.cut()
    sshd.start()
    eventually(lambda: "Run `roost machines add far`" in (strangers.machine()["error"] or ""), "it to ask for help")
    add(("passphrase", "open sesame"))


def test_a_login_shell_of_tcsh_gives_its_variables(make_pair):
    with make_pair(None, 'ForceCommand exec tcsh -c "$SSH_ORIGINAL_COMMAND"') as pair:
        pair.far.env["SHELL"] = shutil.which("tcsh")
        (pair.far.home / ".tcshrc").write_text(f"setenv PATH {pair.far.env['PATH']}\nsetenv FROM_RC one\n")
        (pair.far.home / ".login").write_text("echo Welcome\nsetenv FROM_LOGIN two\n")
        pair.sshd.cut()
        pair.sshd.start()
        pair.near.json("machines", "add", "far")
        env = psutil.Process(pair.new("sh", "shell", args=["cat"])["pid"]).environ()
        assert (env["FROM_RC"], env["FROM_LOGIN"]) == ("one", "two")


def test_the_users_ssh_config_neither_breaks_the_link_nor_hides_a_refusal(strangers):
    near, sshd = strangers.near, strangers.sshd
    own = ["StdinNull yes", "SessionType none", "ForkAfterAuthentication yes", "LogLevel QUIET"]
    with (near.folder / "ssh_config").open("a") as config:
        print(*own, "IgnoreUnknown UseKeychain", "UseKeychain yes", sep="\n", file=config)
    near.json("machines", "add", "far")
    strangers.new("sh", "shell")
    (sshd.folder / "user.pub").write_text("")
    sshd.cut()
    sshd.start()
    eventually(lambda: "Permission denied" in (strangers.machine()["error"] or ""), "the refusal to be told")


def test_a_server_that_forbids_forwarding_is_named_as_the_cause(make_pair):
    with make_pair(None, "DisableForwarding yes") as pair:
        assert "AllowStreamLocalForwarding" in refusal(pair.near, "add", "far")


def offer_python(far):
    """A Python with no roost and none of its libraries."""
    (far.bin / "roost").unlink()
    (far.bin / "python3").symlink_to(os.path.realpath(sys.executable))


def test_install_and_upgrade_keep_agents_running(make_pair, real):
    with make_pair({"goose": real("goose")}) as pair:
        near, far = pair.near, pair.far
        offer_python(far)
        assert "far has no roost" in refusal(near, "add", "far")
        assert near.json("machines", "add", "far", "--install")["state"] == "connected"
        releases = far.home / unpack.HOME / "releases"
        (first,) = releases.iterdir()
        before = far.client.daemon()["pid"]
        assert psutil.Process(before).cmdline()[0].startswith(str(first))

        pane = pair.new()
        prompt = near.client.send("far:api", "[[run:true]] [[say:went on]]")
        near.wait("far:api", "awaiting_input")
        near.json("machines", "upgrade", "far")
        (second,) = set(releases.iterdir()) - {first}
        assert first.exists() and not alive(before)
        assert psutil.Process(far.client.daemon()["pid"]).cmdline()[0].startswith(str(second))
        assert near.client.approve("far:api")["pid"] == pane["pid"]
        assert near.turn_of(prompt)["reply"] == "went on"


def test_a_machine_of_another_kind_fetches_its_own_libraries(strangers, monkeypatch):
    """There is no index here, so a stand-in for uv takes the order, and fails."""
    near, far = strangers.near, strangers.far
    offer_python(far)
    write_launcher(far.bin / "uv", "sh", "-c", 'echo "$@" > ~/order; echo no index; exit 1', "uv")
    monkeypatch.setattr(unpack, "kind_of_python", lambda: "another")
    monkeypatch.setenv("PATH", near.env["PATH"])
    way = Ssh.to("far", "far", near.paths)
    with pytest.raises(RoostError, match=r"could not be installed on far.*no index"):
        install.install(way)
    order = (far.home / "order").read_text()
    assert "fastapi" in order and "pytest" not in order
    assert not list((far.home / unpack.HOME / "releases").iterdir())


def test_two_machines_may_add_each_other_through_a_jump_host(strangers):
    near, far = strangers.near, strangers.far
    with Sshd(near.stage) as back:
        back.admit(far.stage, "gate")
        back.admit(far.stage, "home", "ProxyJump gate")
        near.client.add_machine("far")
        far.client.add_machine("home")
        near.new("here", "shell")
        strangers.new("there", "shell")
        eventually(lambda: [pane["name"] for pane in far.client.panes()] == ["there", "home:here"])
        assert [pane["name"] for pane in near.client.panes()] == ["here", "far:there"]
        assert {event["pane"] for event in near.client.events()} == {None, "here", "far:there"}
        far.client.remove_machine("home")
