"""The command line as a user meets it."""

import json
import subprocess

import click
import pexpect
import pytest
from click.testing import CliRunner

from roost.cli.arguments import timeout_option
from roost.cli.commands import MODULES, cli
from support import eventually


def test_from_launch_to_resume(roost):
    assert roost.run("new", "goose", "--name", "api").stdout == "api\n"
    assert roost.run("send", "api", "-", "--wait", input="\ufeff[[say:Added.]]\r\nplease\r\n").stdout == "Added.\n"
    assert roost.json("turns", "api")[0]["prompt"] == "[[say:Added.]]\nplease"
    roost.run("send", "api", "[[run:touch health]]")
    assert roost.run("wait", "api", "--for", "awaiting_input", "--for", "exited").stdout == "awaiting_input\n"
    row = roost.run("ls").stdout.splitlines()[1]
    assert (row.split()[:3], "k tokens" in row, "touch health" in row) == (
        ["api", "goose", "awaiting_input"],
        True,
        True,
    )

    late = roost.run("send", "api", "later", "--wait", "--timeout", "0")
    [queued] = roost.json("queue", "api")
    assert (late.returncode, late.stdout, f"Prompt {queued['id']} is not withdrawn" in late.stderr) == (124, "", True)
    assert roost.json("queue", "api", "--cancel", queued["id"]) == []
    assert roost.run("approve", "api").returncode == 0
    session = roost.wait("api", "idle")["session"]
    assert (roost.project / "health").exists()

    assert roost.json("stop", "api")[0]["state"] == "exited"
    assert roost.run("wait", "api", "--for", "idle").returncode == 1
    assert roost.json("resume", "api")["session"] == session
    roost.json("queue", "api", "--retry", queued["id"])
    assert roost.turn_of(queued)["prompt"] == "later"
    events = [json.loads(line) for line in roost.run("events", "--after", 2, "--json").stdout.splitlines()]
    assert (events[0]["seq"], set(events[0])) == (3, {"seq", "at", "kind", "pane", "data"})
    roost.run("rm", "api")
    assert roost.json("ls") == []


def test_bad_input_is_exit_2_with_its_cause(bare):
    bare.new("sh", "shell")
    (bare.project / "plain").touch()
    for args, words in [
        (("new", "shell", "--name", "sh"), "already named sh"),
        (("new", "shell", "--name", "a/b"), "cannot be a name"),
        (("new", "shell", "--cwd", "nowhere"), "nowhere does not exist"),
        (("new", "shell", "--", "./plain"), "cannot be run"),
        (("new", "shell", "--budget", "lots"), "50k"),
        (("new", "gose"), "Did you mean goose?"),
        (("new", "goose"), "To install it"),
        (("show", "shh"), "Did you mean sh?"),
        (("show", "\x1b]0;x\x07/"), "No pane is named '\\x1b]0;x\\x07"),
        (("stop", "sh", "nonesuch"), "No pane is named 'nonesuch'"),
        (("send", "sh", "a\x1bb"), "control character '\\x1b' at offset 1"),
        (("send", "sh", "x", "--wait"), "no turns"),
        (("wait", "sh", "--for", "idle", "--timeout", "nan"), "seconds"),
        (("exec", "sh", "ls | wc"), "No such file or directory. For a line of shell"),
        (("queue", "sh", "--cancel", "99"), "no prompt 99"),
    ]:
        done = bare.run(*args)
        assert (done.returncode, done.stdout, words in done.stderr) == (2, "", True), (args, done.stderr)
    for size in (2**20 + 1, 2**22):
        done = bare.run("send", "sh", "-", input="x" * size)
        assert (done.returncode, "over 1 MiB" in done.stderr) == (2, True)
    assert [(pane["name"], pane["state"]) for pane in bare.client.panes()] == [("sh", "running")]


def test_a_reply_is_exact_in_a_pipe_and_inert_on_a_terminal(roost):
    roost.env["GOOSE_MODE"] = "auto"
    roost.new()
    (roost.project / "reply").write_text("a\x1b]0;title\x07b")
    prompt = "[[run:cat reply]] [[echo:]]"
    assert roost.run("send", "api", prompt, "--wait").stdout == "a\x1b]0;title\x07b\n"
    shown = pexpect.run(f"{roost.bin}/roost send api '{prompt}' --wait", env=roost.env)
    assert shown == b"a\\x1b]0;title\\x07b\r\n"
    assert "\x1b" not in roost.run("turns", "api").stdout


def test_a_person_who_waits_is_told_of_a_question(roost):
    roost.new()
    with pexpect.spawn(
        f"{roost.bin}/roost", ["send", "api", "[[run:true]] [[say:done]]", "--wait"], env=roost.env
    ) as sender:
        sender.expect_exact("roost approve api")
        roost.client.approve("api")
        sender.expect_exact("done")


def test_the_daemon_stops_and_its_panes_do_not(bare):
    assert bare.run("daemon", "status").returncode == 1
    pid = bare.new("sh", "shell")["pid"]
    assert set(bare.json("daemon", "status")) == {"pid", "version", "socket"}
    follower = bare.popen("events", "--follow", "--json")
    assert json.loads(follower.stdout.readline())["kind"] == "pane.created"
    assert bare.run("daemon", "stop").returncode == 0
    assert bare.json("rename", "sh", "kept")["pid"] == pid
    eventually(lambda: json.loads(follower.stdout.readline())["kind"] == "pane.renamed")
    follower.kill()
    follower.communicate()


def test_a_state_folder_that_cannot_be_used_is_named(bare):
    bare.paths.make_state()
    bare.paths.database.write_text("not a database" * 100)
    done = bare.run("ls")
    assert (done.returncode, "roost.db: file is not a database" in done.stderr) == (1, True)


def test_a_projects_own_modules_never_run(bare):
    for name in ("click", "json", "pexpect"):
        (bare.project / f"{name}.py").write_text("open('ran', 'w')")
    assert bare.run("new", "shell").returncode == 0
    assert not (bare.project / "ran").exists()


def test_json_may_come_before_the_subcommand_in_every_group(monkeypatch):
    groups = {name: group for name in MODULES if isinstance(group := cli.get_command(None, name), click.Group)}
    printed = {}
    for name, group in groups.items():
        for command in (each for each in group.commands.values() if not each.hidden):
            monkeypatch.setattr(command, "callback", lambda as_json=True, **_: click.echo(json.dumps(as_json)))
            needed = ["x" for each in command.params if isinstance(each, click.Argument) and each.required]
            printed[name, command.name] = CliRunner().invoke(cli, [name, "--json", command.name, *needed]).output
    assert ("machines", "add") in printed
    assert {words: output for words, output in printed.items() if output != "true\n"} == {}


def test_help_gives_every_command_one_whole_line():
    groups = [[name] for name in MODULES if isinstance(cli.get_command(None, name), click.Group)]
    for words in [[], *groups]:
        printed = CliRunner().invoke(cli, [*words, "--help"], terminal_width=78).output  # click's, on 80 columns
        lines = [line for line in printed.partition("this message and exit.")[2].splitlines() if line.startswith(" ")]
        assert lines
        assert [line for line in lines if line[2] == " " or line.endswith("...") or line[-1] != "."] == []
        assert words or [line.split()[0] for line in lines] == list(MODULES)


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("aprove api", "'approve'"),
        ("send api fix the bug", "(the bug). Put quotes around"),
        ("new claude --permission-mode manual", "go after --."),
        ("run claude hello --permission-mode manual", "go after --."),
        ("new claude --nmae api", "'--name'"),
        ("new --budget 5", "For dollars, write 5usd."),
        ("wait api --for idle --timeout -1m", "as 10m or 2h"),
    ],
)
def test_a_slip_on_the_command_line_gets_advice(line, said):
    done = CliRunner().invoke(cli, line.split())
    assert (done.exit_code, said in done.stderr) == (2, True), done.stderr


@pytest.mark.parametrize(("given", "seconds"), [("1.5", 1.5), ("0", 0), ("90s", 90), ("10m", 600), ("2h", 7200)])
def test_a_timeout_may_have_a_unit(given, seconds):
    command = click.command()(timeout_option(lambda timeout: timeout))
    assert command.main(["--timeout", given], standalone_mode=False) == seconds


def test_bash_completes_commands_and_panes(bare):
    bare.new("backend", "shell")
    script = """
        eval "$(roost completion bash)"
        complete_line() { COMPREPLY=(); COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
                          _roost_completion roost; echo $COMPREPLY; }
        complete_line roost appr; complete_line roost approve ba; complete_line roost new goo"""
    assert subprocess.check_output(["bash", "-c", script], env=bare.env, text=True).split() == [
        "approve",
        "backend",
        "goose",
    ]
