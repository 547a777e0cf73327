"""A remote pane is NAME:PANE, in every command."""

import json
import subprocess

import pytest

from backlog.shop import Shop
from repositories import running
from roost.client import Client
from roost.errors import Forbidden, NotFound
from support import PATIENCE, eventually
from web.conftest import Caller


def test_a_remote_agent_is_started_prompted_and_removed_by_its_address(pair):
    near, far = pair.near, pair.far
    assert near.run("new", "goose", "--machine", "far", "--cwd", far.project, "--name", "api").stdout == "far:api\n"
    local = near.new("api", "shell")
    turn = near.json("send", "far:api", "[[say:from afar]]", "--wait")
    assert (turn["pane"], turn["reply"]) == ("far:api", "from afar")
    assert near.json("turns", "far:api") == [turn]
    assert "from afar" in near.run("screen", "far:api").stdout
    assert near.run("wait", "far:api", "--for", "idle").stdout == "idle\n"

    here, there = near.json("ls")
    assert [(pane["name"], pane["machine"]) for pane in (here, there)] == [("api", None), ("far:api", "far")]
    assert there["id"] != local["id"]
    assert there == {**far.client.pane("api"), "id": there["id"], "name": "far:api", "machine": "far"}

    assert near.json("rename", "far:api", "far:web")["name"] == "far:web"
    near.json("rm", "far:web")
    assert [pane["name"] for pane in near.json("ls")] == ["api"]
    assert far.client.panes() == []


def test_a_question_is_listed_and_answered_here(pair):
    near = pair.near
    pair.new()
    prompt = near.client.send("far:api", "[[run:touch made]] [[say:done]]")
    near.wait("far:api", "awaiting_input")
    ask = near.client.panes()[0]["ask"]
    assert "touch made" in ask["text"]
    assert near.run("approve", "far:api", "--ask", "another").returncode == 1
    near.json("approve", "far:api", "--ask", ask["id"])
    assert near.turn_of(prompt)["reply"] == "done"
    assert (pair.far.project / "made").exists()


def test_what_the_user_forbids_goes_along_to_another_machine(pair):
    near = pair.near
    near.paths.config.write_text(f'[policy]\nallow = ["ls"]\ndeny = ["git push *"]\nprotect = ["{near.home}/keys"]')
    near.client.create("shell", name="sh", args=["cat"], machine="far")
    tried = ("git push", "ls", f"cat {pair.far.home}/keys/a")
    assert [pair.far.client.test_policy(each, pane="sh")["decision"] for each in tried] == ["deny", "ask", "deny"]


def test_a_remote_pane_gets_the_login_environment_there_and_nothing_of_its_callers(pair):
    near, far = pair.near, pair.far
    (far.home / "src").mkdir()
    (profile := far.home / ".bash_profile").write_text("echo Welcome; export FROM_PROFILE=one")
    script = 'echo "[$FROM_PROFILE/$CALLERS/$HOME/$PWD]"; exec cat'
    new = ("new", "shell", "--machine", "far", "--name", "sh", "--cwd", "~/src", "--", "sh", "-c", script)
    assert near.run(*new, env={"CALLERS": "secret"}).returncode == 0
    near.shows("far:sh", f"[one//{far.home}/{far.home}/src]")

    profile.write_text("export FROM_PROFILE=two")
    near.client.stop("far:sh")
    near.json("resume", "far:sh", env={"CALLERS": "secret"})
    near.shows("far:sh", f"[two//{far.home}/")


def test_prompts_have_ids_of_their_own_here_which_events_and_the_queue_use(pair):
    near = pair.near
    near.new("sh", "shell", args=["cat"])
    pair.new()
    local = near.client.send("sh", "here")
    first, second = (near.client.send("far:api", text) for text in ("[[run:true]]", "[[say:second]]"))
    later = near.client.send("sh", "again")
    assert local["id"] < first["id"] < second["id"] < later["id"]
    assert near.client.send("far:api", "[[say:second]]", key=second["message"])["id"] == second["id"]

    near.wait("far:api", "awaiting_input")
    assert [prompt["id"] for prompt in near.json("queue", "far:api")] == [second["id"]]
    assert near.client.cancel("far:api", second["id"])["state"] == "cancelled"
    again = near.run("queue", "far:api", "--cancel", second["id"])
    assert f"Prompt {second['id']} is cancelled" in again.stderr

    def told(kind):
        return [each["data"]["prompt"] for each in near.client.events(pane="far:api") if each["kind"] == kind]

    eventually(lambda: told("prompt.cancelled")[-1:] == [second["id"]])
    assert told("prompt.queued")[-2:] == [first["id"], second["id"]]


def test_a_team_spans_machines(pair):
    pair.near.new("here", "shell", args=["cat"], team="crew")
    pair.new(team="crew")
    turns = pair.near.json("send", "@crew", "[[say:all]]", "--wait")
    assert turns[1]["pane"] == "far:api"
    pair.near.shows("here", "[[say:all]]")
    pair.near.client.remove("here")
    assert [prompt["pane"] for prompt in pair.near.client.send_team("crew", "[[say:only far]]")] == ["far:api"]


def test_refusals_name_the_address_and_keep_their_exit_codes(pair):
    near = pair.near
    pair.new("shell", "shell", args=["true"])
    near.wait("far:shell", "exited")
    for args, code, words in (
        (("send", "far:shell", "hello"), 1, "`roost resume far:shell`"),
        (("show", "far:shel"), 2, "Did you mean far:shell?"),
        (("send", "far:none", "hello"), 2, "No pane is named 'far:none'"),
        (("screen", "nowhere:shell"), 2, "No pane is named 'nowhere:shell'"),
        (("screen", "far:"), 2, ""),
        (("new", "shell", "--machine", "nowhere"), 2, "No machine is named"),
        (("new", "shell", "--machine", "far", "--cwd", "/no/such"), 2, "/no/such"),
    ):
        done = near.run(*args)
        assert (done.returncode, words in done.stderr) == (code, True), (args, done.stderr)
    assert near.client.queue("far:shell") == []


def test_an_agents_tools_stay_on_its_own_machine(pair):
    near = pair.near
    near.new("agent", "shell")
    pair.new("sh", "shell", team="crew")
    prompt, secret = near.client.send("far:sh", "true"), near.secret_of("agent")
    call = {"jsonrpc": "2.0", "method": "tools/call"}
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    with near.popen("mcp", env={"ROOST_LAUNCH": secret}, stdin=-1) as server:

        def ask(message):
            print(json.dumps(message | {"id": 1}), file=server.stdin, flush=True)
            return server.stdout.readline()

        ask({"jsonrpc": "2.0", "method": "initialize", "params": hello})
        listed = ask(call | {"params": {"name": "list_panes", "arguments": {}}})
        read = ask(call | {"params": {"name": "read_screen", "arguments": {"pane": "far:sh"}}})
    assert "agent" in listed and "far:" not in listed
    assert "No pane is named 'far:sh'" in read

    with pytest.raises(NotFound):
        Client(near.folder / "roost", scope="here").turn_of(prompt["id"])
    with pytest.raises(Forbidden):
        near.client.send("far:sh", "true", sender=secret)
    with pytest.raises(NotFound):
        near.client.send_team("crew", "true", sender=secret)


def test_usage_search_report_and_export_cover_all_machines_and_name_a_lost_one(make_pair, real):
    with make_pair({"goose": real("goose")}, both=True) as pair:
        near = pair.near
        near.client.add_machine("far")
        near.new(team="crew")
        pair.new(team="crew")
        near.json("send", "@crew", "[[say:a zebra]]", "--wait")

        def outputs(rows):
            return {row["key"]: row["output"] for row in rows}

        assert outputs(near.json("usage", "--by", "pane")).keys() == {"api", "far:api"}
        own = [outputs(Client(side.folder / "roost", scope="here").usage("vendor")) for side in (near, pair.far)]
        both = {"goose": own[0]["goose"] + own[1]["goose"]}
        assert outputs(near.json("usage", "--by", "vendor")) == outputs(near.client.usage("vendor")) == both
        assert [hit.get("machine") for hit in near.json("search", "zebra")] == [None, "far"]
        assert [each["pane"] for each in near.json("report")] == ["api", "far:api"]
        assert {each["pane"] for each in near.json("compare", "@crew")} == {"api", "far:api"}
        assert near.json("export", "far:api", "--tools")["pane"] == "far:api"
        assert near.run("export", "far:api", "--raw").stdout == pair.far.run("export", "api", "--raw").stdout != ""
        assert "several machines" in near.run("budget", "@crew", "50k").stderr
        near.client.remove("api")
        assert [pane["name"] for pane in near.json("budget", "@crew", "50k")] == ["far:api"]

        pair.sshd.cut()
        pair.reaches("unreachable")
        for command in (("usage",), ("search", "zebra"), ("report",), ("events",), ("ls",)):
            done = near.run(*command, "--json")
            assert (done.returncode, "far is unreachable" in done.stderr) == (0, True), command


def test_work_is_reviewed_undone_and_landed_from_here(pair):
    near, project = pair.near, pair.far.folder / "repository"
    project.mkdir()
    (project / "old").write_text("text\n")
    setup = (
        "git init -qb main; git config user.name A; git config user.email a@example.com; git add .; git commit -qm a"
    )
    subprocess.run(["sh", "-ec", setup], cwd=project, env=pair.far.env, check=True)
    near.client.create("goose", machine="far", name="api", cwd=str(project), worktree="feature")
    prompt = near.client.send("far:api", "[[run:mv old new]]")
    near.wait("far:api", "awaiting_input")
    near.client.approve("far:api")
    near.turn_of(prompt)
    assert [(each["was"], each["path"]) for each in near.json("diff", "far:api")["files"]] == [("old", "new")]
    near.json("undo", "far:api")
    assert near.run("exec", "far:api", "--", "ls").stdout == "old\n"
    near.json("redo", "far:api")
    assert near.json("land", "far:api", "-m", "Rename")["landed"]
    assert (project / "new").exists()


def test_the_notify_command_here_hears_of_a_remote_question(pair):
    near = pair.near
    near.paths.config.write_text("[notify]\ncommand = 'echo $ROOST_NOTIFY_PANE $ROOST_NOTIFY_KIND >> ~/told'")
    pair.new()
    with pair.cut():
        pair.far.client.send("api", "[[run:true]]")
        pair.far.wait("api", "awaiting_input")
    eventually(lambda: (near.home / "told").exists() and (near.home / "told").read_text() == "far:api asks\n")
    near.paths.config.unlink()


def test_a_stream_is_passed_on_as_it_comes(pair):
    pair.new("cat", "shell", args=["cat"])
    with pair.near.client._transport.open("GET", "/v1/panes/far:cat/screen/stream", patience=PATIENCE) as stream:
        frames = (json.loads(line[5:]) for line in stream if line.startswith(b"data:"))
        assert next(frames)["pane"] == "far:cat"
        pair.near.client.send("far:cat", "hello")
        assert any("hello" in frame["text"] for frame in frames)


def test_the_web_page_and_later_routes_reach_a_remote_pane_with_no_code_of_their_own(pair):
    near = pair.near
    pair.new()
    phone = Caller(near.client.web()).pair()
    prompt = phone.json("POST", "/v1/panes/far%3Aapi/prompts", {"text": "[[run:true]] [[say:done]]"})
    near.wait("far:api", "awaiting_input")
    (pane,) = phone.json("GET", "/v1/panes")
    phone.json("POST", "/v1/panes/far%3Aapi/answer", {"approve": True, "ask": pane["ask"]["id"]})
    assert near.turn_of(prompt)["reply"] == "done"
    near.client.stop_web()
    assert near.json("audit", "far:api")[-1]["pane"] == "far:api"
    assert near.json("handoff", "far:api", "goose", "--name", "next")["name"] == "far:next"


def test_a_backlog_is_run_from_afar(pair):
    near, shop = pair.near, Shop(pair.far, "goose")
    there = ("--machine", "far", "--cwd", shop.folder)
    near.json("tasks", "add", f"Do pie\n{running('touch pie')}", "--name", "pie", "--then", "land", *there)
    near.json("tasks", "start", *there)
    assert near.run("tasks", "wait", *there).returncode == 0
    assert (near.json("tasks", "show", "pie", "--machine", "far")["state"], shop.subjects()) == ("done", ["Do pie"])
    assert ([task["name"] for task in near.json("tasks", "--machine", "far")], near.json("tasks")) == (["pie"], [])
