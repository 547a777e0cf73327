"""Agents outlive roost; and stopping, restoring and restarting."""

import os
import signal
import sqlite3
import sys
from contextlib import closing

import psutil
import pytest

from roost.client import Client
from roost.errors import Conflict, Unavailable
from roost.verify.model import say
from support import alive, eventually


def test_killing_the_daemon_mid_turn_costs_nothing(roost):
    pid = roost.new()["pid"]
    waiter = roost.popen("send", "api", "[[slow:2]] [[say:first]]", "--wait")
    roost.shows("api", "word1")
    queued = [roost.client.send("api", f"[[say:{word}]]") for word in ("second", "third")]
    roost.kill_daemon()
    assert waiter.communicate()[0].endswith("first\n")
    assert [roost.turn_of(each)["reply"] for each in queued] == ["second", "third"]
    pane = roost.client.pane("api")
    assert (pane["pid"], pane["usage"], len(roost.client.turns("api")), len(roost.model.calls)) == (
        pid,
        roost.billed(),
        3,
        3,
    )
    events = list(roost.client.events())
    assert [event["seq"] for event in events] == list(range(1, len(events) + 1))
    assert sum(event["kind"] == "turn.ended" for event in events) == 3


def test_what_happened_with_no_daemon_is_read_afterwards(roost):
    pid = roost.new()["pid"]
    with roost.stopped_daemon():
        roost.press_unwatched("api", "[[say:unwatched]]", "Enter")
        with roost.host("api") as host:
            eventually(lambda: "unwatched\n" in host.screen().wait())
            eventually(lambda: "ready" in host.look().wait().matches)
        roost.press_unwatched("api", "/exit", "Enter")
        eventually(lambda: not alive(pid))
    pane = roost.wait("api", "exited")
    assert (pane["exit_code"], pane["usage"]) == (0, roost.billed())
    assert [turn["reply"] for turn in roost.client.turns("api")] == ["unwatched"]
    assert "unwatched" in roost.client.screen("api")["text"]
    assert roost.client.restore() == []  # the person quit it


DYING = """
import os, pathlib
from roost.{module} import {owner}

def die_once(*args, true={owner}.{method}, **more):
    done = true(*args, **more) if {after} else None
    if (armed := pathlib.Path("{armed}")).exists():
        armed.unlink()
        os.kill(os.getpid(), 9)
    return done if {after} else true(*args, **more)

{owner}.{method} = die_once
"""


@pytest.mark.parametrize(
    ("module", "owner", "method", "after", "typed"),
    [
        ("records.backup", "os", "fsync", True, False),  # so the disk has `typing` before the host has the text
        ("host.client", "HostClient", "submit", True, True),
        ("records.queue", "Queue", "end_typing", False, True),
    ],
)
def test_a_crash_while_typing_delivers_once(roost, module, owner, method, after, typed):
    armed = roost.folder / "armed"
    roost.patch_python(DYING.format(module=module, owner=owner, method=method, after=after, armed=armed))
    roost.new()
    daemon = roost.client.daemon()["pid"]
    with roost.host("api") as host:
        armed.touch()
        with pytest.raises(Unavailable):
            Client(roost.folder / "roost", start=False).send("api", "[[think:1]] [[say:once]]")
        eventually(lambda: not alive(daemon))
        with closing(sqlite3.connect(roost.paths.database)) as database:
            [(state, typed_at, ticket)] = database.execute("SELECT state, typed_at, ticket FROM prompts")
        assert (state, typed_at, host.has_typed(ticket).wait()) == ("typing", None, typed)
    assert roost.turn_of({"id": 1})["reply"] == "once"
    roost.ask("api", "[[say:after]]")
    assert [call.reply for call in roost.model.calls] == ["once", "after"]


def test_ten_clients_get_one_daemon(bare):
    clients = [bare.popen("daemon", "start", "--json") for _ in range(10)]
    [printed] = {client.communicate()[0] for client in clients}
    daemons = [process for process in bare.processes() if "roost.daemon" in process.cmdline()]
    assert [f'"pid": {process.pid},' in printed for process in daemons] == [True]


def test_a_pane_has_its_callers_environment_and_none_of_it_is_on_disk(bare):
    bare.run("daemon", "start")
    script = 'echo "${LATE%-*} $(umask) $PWD"; sleep 100'
    bare.run("new", "shell", "--restart", "--", "sh", "-c", script, env={"LATE": "seen-hunter2"}, umask=0o027)
    bare.shows("shell", f"seen 0027 {bare.project}")
    bare.client.stop("shell")
    for path in bare.paths.state.rglob("*"):
        assert not path.is_file() or b"hunter2" not in path.read_bytes(), path
        assert path.stat().st_mode & 0o077 == 0, path
    assert bare.paths.state.stat().st_mode & 0o777 == 0o700


def test_a_long_state_path_works(bare):
    home = {"ROOST_HOME": str(bare.folder / ("deep" * 30) / ("er" * 50))}
    assert bare.run("new", "shell", "--", "echo", "far", env=home).returncode == 0
    assert bare.run("wait", "shell", "--for", "exited", env=home).returncode == 0
    assert bare.run("screen", "shell", env=home).stdout.strip() == "far"
    assert bare.run("daemon", "stop", env=home).returncode == 0


def test_stop_ends_the_whole_tree_however_stubborn(bare):
    astray = f"{sys.executable} -c 'import os, time; os.setsid(); print(flush=True); time.sleep(100)' > gone"
    script = f"trap '' TERM HUP; ({astray} & echo $! > stray); sleep 100 & echo $! > child; echo up; wait"
    pid = bare.new("sh", "shell", args=["sh", "-c", script])["pid"]
    bare.shows("sh", "up")
    eventually(lambda: (gone := bare.project / "gone").exists() and gone.read_text(), "it to leave its session")
    pids = [pid, *(int((bare.project / name).read_text()) for name in ("stray", "child"))]
    assert bare.client.stop("sh")["state"] == "exited"
    assert [alive(each) for each in pids] == [False] * 3
    with pytest.raises(Conflict, match="roost resume sh"):
        bare.client.send("sh", "anyone?")


def test_stop_interrupts_the_turn_and_keeps_the_queue(roost):
    roost.new()
    roost.client.send("api", "[[slow:30]]")
    queued = roost.client.send("api", "[[say:kept]]")
    roost.shows("api", "word1")
    pane = roost.client.stop("api")
    assert (pane["exit_code"], pane["queued"], pane["error"]) == (0, 1, None)
    assert [turn["outcome"] for turn in roost.client.turns("api")] == ["interrupted"]
    roost.client.resume("api")
    assert roost.turn_of(queued)["reply"] == "kept"


def test_restore_after_a_shutdown(roost):
    agent, shell = roost.new(), roost.new("sh", "shell")
    roost.new("parked", "shell")
    roost.new("done", "shell", args=["true"])
    roost.wait("done", "exited")
    roost.client.stop("parked")
    session = roost.ask("api", "hello")["session"]
    layout = roost.client.save_layout({"revision": 0, "document": {"tabs": [agent["id"], shell["id"]]}})
    for pane in (agent, shell):
        os.kill(pane["pid"], signal.SIGHUP)
        roost.wait(pane["name"], "exited")
    roost.kill_daemon(signal.SIGTERM)
    assert roost.json("restore") == [{"pane": "api", "error": None}, {"pane": "sh", "error": None}]
    assert roost.ask("api", "again")["session"] == session
    assert roost.client.layout() == layout


def test_a_killed_host_fails_its_turn_and_leaves_no_agent(roost):
    pid = roost.new()["pid"]
    sent = roost.client.send("api", "[[slow:30]]")
    roost.shows("api", "word1")
    psutil.Process(pid).parent().kill()
    turn = roost.turn_of(sent)
    assert (turn["outcome"], "host was killed" in turn["error"]["fix"], alive(pid)) == ("failed", True, False)
    assert roost.client.restore() == [{"pane": "api", "error": None}]


def test_an_agent_that_dies_at_start_shows_its_last_words(roost):
    del roost.env["GOOSE_PROVIDER"]
    roost.client.create("goose", name="api", cwd=str(roost.project), restart=True)
    pane = roost.wait("api", "exited")
    assert (pane["exit_code"], pane["error"]["kind"], pane["held"]) == (1, "no_key", None)
    assert "No provider configured" in roost.run("show", "api").stdout
    assert not any(event["kind"] == "restart.planned" for event in roost.client.events())


def test_restart_resumes_the_session_and_replays_nothing(roost):
    roost.env["GOOSE_MODEL"] = "gpt-4.1"
    pane = roost.new(restart=True)
    cut = roost.client.send("api", "[[slow:30]]")
    queued = roost.client.send("api", "[[say:goes on]]")
    roost.shows("api", "word1")
    del roost.env["GOOSE_MODEL"]  # only the host remembers it now
    with roost.stopped_daemon():
        os.kill(pane["pid"], signal.SIGKILL)
        eventually(lambda: not alive(pane["pid"]))
    assert roost.turn_of(cut)["outcome"] == "failed"
    turn = roost.turn_of(queued)
    assert (turn["reply"], turn["session"], roost.model.calls[-1].model) == ("goes on", pane["session"], "gpt-4.1")
    assert len(roost.client.turns("api")) == 2
    assert roost.client.stop("api")["held"] is None
    eventually(lambda: sum("roost.host" in each.cmdline() for each in roost.processes()) == 1, "only the fork server")


def test_restart_gives_up_visibly(bare):
    bare.paths.config.write_text("[restart]\ndelay = 0.01\nmax_delay = 0.02\nattempts = 3\n")
    bare.new("sh", "shell", args=["sh", "-c", "echo >> runs; echo boom; exit 3"], restart=True)
    error = eventually(lambda: (found := bare.client.pane("sh")["error"]) and found["kind"] == "gave_up" and found)
    assert (error["said"], (bare.project / "runs").read_text()) == ("boom", "\n" * 4)
    planned = [event["data"]["delay"] for event in bare.client.events() if event["kind"] == "restart.planned"]
    assert planned == [0.01, 0.02, 0.02]


def test_any_program_that_reports_gets_states(bare):
    script = r"""
        report() { printf '\033]7501;state=%s\033\\' "$1"; }
        read x; report working; read x; report blocked:kind=permission:msg=RGVwbG95Pw==; read x; report done
        read line; echo "got $line"; read x"""
    assert bare.new("sh", "shell", args=["bash", "-c", script])["state"] == "running"
    for state in ("working", "awaiting_input"):
        bare.client.keys("sh", ["Enter"])
        pane = bare.wait("sh", state)
    assert (pane["ask"]["kind"], pane["ask"]["text"]) == ("tool", "Deploy?")
    assert bare.client.send("sh", "held")["why"] == "A question is open."
    bare.client.keys("sh", ["Enter"])
    bare.shows("sh", "got held")
    assert bare.json("explain", "sh")["decided_by"] == {"source": "report", "says": "it reported done"}


def test_a_draft_in_a_shell_is_left_alone(bare):
    bare.new("sh", "shell", args=["sh", "-c", 'while read line; do echo "<$line>"; done'])
    bare.client.keys("sh", ["half"])
    bare.client.send("sh", "script")
    eventually(lambda: bare.client.pane("sh")["held"] == "There is a draft in the pane.")
    bare.client.keys("sh", ["Enter"])
    bare.shows("sh", "<script>")
    assert "<half>" in bare.client.screen("sh")["text"]


def test_a_crashed_command_shows_its_last_line_and_a_stopped_one_no_status(bare):
    scripts = {
        "fails": "seq 20; echo no such table; exit 255",
        "killed": "echo listening; kill -KILL $$",
        "mute": "exit 3",
    }
    for name, script in scripts.items():
        bare.client.create("shell", name=name, cwd=str(bare.project), args=["sh", "-c", script])
        bare.wait(name, "exited")
    bare.new("stopped", "shell", args=["sleep", "600"])
    assert bare.client.stop("stopped")["exit_code"] is None
    assert [row.partition("seen. ")[2] for row in bare.run("ls").stdout.splitlines()[1:]] == [
        "Exit 255. no such table",
        "It exited with status 137. `roost resume killed` brings it back, and `roost restore` all that were cut off. "
        'shell said: "listening"',
        "It exited with status 3.",
        "",
    ]
    assert bare.client.explain("stopped")["decided_by"]["says"] == "it was stopped"


@pytest.mark.linux("it needs setsid")
def test_nothing_of_a_killed_agent_goes_on_working(roost):
    pid = roost.new()["pid"]
    roost.client.send("api", "[[run:setsid sleep 100 & echo $! > new; mv new worker; wait]]")
    roost.wait("api", "awaiting_input")
    roost.client.approve("api")
    eventually((note := roost.project / "worker").exists)
    os.kill(pid, signal.SIGKILL)
    roost.wait("api", "exited")
    assert not alive(int(note.read_text()))


def test_a_pane_that_is_killed_before_it_has_a_session_starts_afresh(roost):
    pane = roost.new(args=["--name", "mine"], restart=True)  # with a name of the user's, only a prompt binds it
    assert pane["session"] is None
    psutil.Process(pane["pid"]).parent().kill()
    eventually(lambda: roost.client.pane("api")["pid"] not in (None, pane["pid"]))
    assert roost.ask("api", "[[say:here]]")["reply"] == "here"


def test_a_session_is_found_after_its_host_and_the_daemon_were_killed(roost):
    agent = psutil.Process(roost.new(args=["--name", "mine"])["pid"])
    agent.suspend()
    sent = roost.client.send("api", "[[slow:30]]")
    eventually(lambda: roost.client.queue("api")[0]["state"] == "typing")
    with roost.stopped_daemon():
        with roost.host("api") as host:
            eventually(lambda: host.look().wait().entered_at)
        agent.resume()
        eventually(lambda: roost.model.prompts)
        agent.parent().kill()
    assert roost.turn_of(sent)["outcome"] == "failed"
    assert roost.client.resume("api")["session"] == roost.turn_of(sent)["session"]


def test_the_daemon_and_the_gateway_are_new_programs_and_no_forks(roost):
    """On macOS a fork may crash as it looks up a name or checks a certificate."""
    roost.patch_python(
        f"import os; os.register_at_fork(after_in_child=lambda: os.mkdir(f'{roost.folder}/fork-{{os.getpid()}}'))"
    )
    host = psutil.Process(roost.new(gateway=True)["pid"]).ppid()
    servers = [each.pid for each in roost.processes() if {"roost.daemon", "roost.gateway"} & set(each.cmdline())]
    assert [(roost.folder / f"fork-{pid}").exists() for pid in (host, *servers)] == [True, False, False]


def test_an_agent_whose_host_is_killed_before_it_has_made_its_store_starts_afresh(roost):
    roost.before_start("goose", "test -e ~/tried || { touch ~/tried; exec sleep 600; }")
    pane = roost.client.create("goose", name="api", cwd=str(roost.project), restart=True)
    eventually((roost.home / "tried").exists)
    assert not list(roost.home.rglob("sessions.db"))
    psutil.Process(pane["pid"]).parent().kill()
    assert roost.ask("api", say("afresh"))["reply"] == "afresh"
    assert "Traceback" not in roost.paths.log.read_text()
