import asyncio
import json
import re
import subprocess

import mcp
import pytest

from roost.errors import Conflict, Forbidden, TimedOut
from roost.mcp import build_server
from roost.verify.model import say
from support import eventually


class Refused(Exception):
    pass


def call(roost, caller, tool, **arguments):
    """Call a tool through the SDK's client, as the agent in the pane `caller`."""

    async def exchange():
        async with mcp.Client(build_server(roost.client, caller and caller["launch"])) as session:
            return await session.call_tool(tool, arguments)

    result = asyncio.run(exchange())
    if result.is_error:
        raise Refused(result.content[0].text)
    return result.content[0].text if tool == "read_screen" else json.loads(result.content[0].text)


def tool(name, **arguments):
    """The directive by which the scripted model calls one of roost's tools."""
    return say(f"roost__{name} {json.dumps(arguments)}").replace("[[say:", "[[tool:", 1)


def plain(roost, name="parent", **options):
    return roost.new(name, "shell", args=["cat"], **options)


@pytest.mark.parametrize(("methods", "answered"), [(["server/discover"], 0), (["server/discover", "initialize"], 1)])
def test_a_client_that_gave_up_on_its_probe_gets_the_older_protocol(bare, methods, answered):
    client = {"name": "c", "version": "1"}
    newer = {"protocolVersion": "2026-07-28", "clientInfo": client, "clientCapabilities": {}}
    params = {
        "server/discover": {"_meta": {f"io.modelcontextprotocol/{name}": value for name, value in newer.items()}},
        "initialize": {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client},
    }
    requests = [{"jsonrpc": "2.0", "id": n, "method": each, "params": params[each]} for n, each in enumerate(methods)]
    with bare.popen("mcp", stdin=subprocess.PIPE) as server:
        server.stdin.write("".join(json.dumps(request) + "\n" for request in requests))
        server.stdin.flush()
        answer = json.loads(server.stdout.readline())
    assert (answer["id"], "tools" in answer["result"]["capabilities"], server.returncode) == (answered, True, 0)


def test_real_goose_starts_a_second_agent_and_reports_its_reply(roost):
    (roost.home / "mcp.py").write_text("raise SystemExit('a module of the project, named as one that roost needs')")
    roost.client.daemon()
    roost.env["PYTHONPATH"] = str(roost.home)
    assert roost.run("new", "goose", "--name", "boss", "--mcp", env={"GOOSE_MODE": "auto"}).returncode == 0
    started = roost.ask("boss", tool("start_pane", vendor="goose", prompt=say("forty-two")) + " [[echo:]]")
    child = json.loads(started["reply"])
    report = roost.ask("boss", tool("wait_for_turn", prompt_id=child["prompt_id"]) + " [[echo:]]")
    assert json.loads(report["reply"]) == {"pane": "goose", "outcome": "completed", "reply": "forty-two", "error": None}
    assert roost.client.pane("goose")["parent"] == "boss"
    assert roost.client.turns("goose")[0]["prompt"].startswith("Message from the agent in the pane boss:\n> ")
    # goose takes a first prompt without the tools of a server that is slow to start.
    eventually(lambda: roost.ask("goose", say("again")) and "roost__send" in roost.model.calls[-1].offered)


def test_over_stdio_with_a_bare_environment_the_child_gets_the_parents_own(roost):
    roost.paths.config.write_text("[mcp]\nallow_shell = true")
    (folder := roost.project / "part").mkdir()
    options = ("--name", "parent", "--team", "crew", "--budget", "5k", "--cwd", folder)
    roost.run("new", "shell", *options, "--", "cat", env={"SECRET": "only-here"}, umask=0o027)
    env = {"ROOST_HOME": roost.env["ROOST_HOME"], "ROOST_LAUNCH": roost.secret_of("parent")}
    server = mcp.StdioServerParameters(command=str(roost.bin / "roost"), args=["mcp"], env=env)
    command = ["sh", "-c", "echo $SECRET $ROOST_PANE $(umask); cat"]

    async def exchange():
        async with mcp.Client(server) as session:
            await session.call_tool("start_pane", {"vendor": "shell", "name": "child", "command": command})
            return (await session.list_tools()).tools

    offered = {each.name: set(each.input_schema["properties"]) for each in asyncio.run(exchange())}
    assert offered == {
        "list_panes": set(),
        "start_pane": {"vendor", "prompt", "name", "command"},
        "send": {"pane", "text"},
        "wait_for_turn": {"prompt_id", "timeout"},
        "read_reply": {"pane"},
        "read_screen": {"pane", "history"},
        "read_calls": {"pane"},
        "read_diff": {"pane"},
        "propose_task": {"text"},
    }
    roost.shows("child", "only-here child 0027")
    child = roost.client.pane("child")
    assert (child["team"], child["cwd"], child["budget"]) == ("crew", str(folder), {"tokens": 5000})


def test_an_unknown_caller_is_refused(roost):
    plain(roost, "other")
    ended = plain(roost)
    roost.client.stop("parent")
    for caller in (None, {"launch": "0123456789abcdef"}, ended):
        for name, arguments in (
            ("list_panes", {}),
            ("read_screen", {"pane": "other"}),
            ("start_pane", {"vendor": "goose"}),
        ):
            with pytest.raises(Refused, match="not a running pane"):
                call(roost, caller, name, **arguments)


def test_an_agent_sends_waits_and_reads_but_cannot_answer(roost):
    me, other = plain(roost), roost.new("other")
    listed = call(roost, me, "list_panes")
    assert [(pane["name"], pane.get("you")) for pane in listed] == [("parent", True), ("other", None)]
    assert other["launch"] not in str(listed)
    (sent,) = call(roost, me, "send", pane="other", text="[[run:touch ran]] [[say:over]]")
    ask = roost.wait("other", "awaiting_input")["ask"]
    (yes,) = call(roost, me, "send", pane="other", text="y")
    with pytest.raises(Refused, match="control character"):
        call(roost, me, "send", pane="other", text="y\r")
    waited = call(roost, me, "wait_for_turn", prompt_id=sent["prompt_id"], timeout=0.3)
    assert (waited["outcome"], "awaiting_input" in waited["note"], yes["state"]) == (None, True, "queued")
    assert (roost.client.pane("other")["ask"], (roost.project / "ran").exists()) == (ask, False)
    assert "touch ran" in call(roost, me, "read_screen", pane="other")
    roost.client.cancel("other", yes["prompt_id"])
    roost.client.approve("other")
    waited = call(roost, me, "wait_for_turn", prompt_id=sent["prompt_id"])
    assert (waited["reply"], call(roost, me, "read_reply", pane="other")) == ("over", waited)


def test_plain_commands_are_off_by_default_and_vendors_take_no_arguments(roost):
    me = plain(roost)
    with pytest.raises(Refused, match="allow_shell"):
        call(roost, me, "start_pane", vendor="shell", command=["cat"])
    with pytest.raises(Refused, match="arguments"):
        call(roost, me, "start_pane", vendor="goose", command=["--debug"])
    with pytest.raises(Forbidden, match="arguments"):
        roost.client.create("goose", model="--debug", parent=me["launch"])
    assert len(roost.client.panes()) == 1


def test_no_text_reaches_a_shell_pane_whoever_started_it_or_runs_in_it(roost):
    roost.paths.config.write_text("[mcp]\nallow_shell = true")
    me = plain(roost)
    call(roost, me, "start_pane", vendor="shell", name="mine", command=["cat"])
    roost.new("theirs", "shell", args=["sh"])
    roost.client.send("theirs", "goose session")
    eventually(lambda: roost.client.pane("theirs")["vendor"] == "goose")
    for name in ("mine", "theirs"):
        with pytest.raises(Refused, match="shell pane"):
            call(roost, me, "send", pane=name, text="y")
    with pytest.raises(Refused, match="shell pane"):
        call(roost, me, "start_pane", vendor="shell", command=["cat"], prompt="y")
    with pytest.raises(Forbidden, match="no prompt"):
        roost.client.create("shell", args=["cat"], prompt="y", parent=me["launch"])
    assert [pane["name"] for pane in roost.client.panes()] == ["parent", "mine", "theirs"]


def test_a_command_that_an_agent_starts_cannot_answer_through_roost(roost):
    roost.paths.config.write_text("[mcp]\nallow_shell = true")
    me = plain(roost)
    roost.new("other")
    roost.client.send("other", "[[run:true]]")
    ask = roost.wait("other", "awaiting_input")["ask"]
    script = "roost approve other; roost keys other Enter; roost ls"
    call(roost, me, "start_pane", vendor="shell", name="job", command=["sh", "-c", script])
    assert roost.wait("job", "exited")["exit_code"] == 0
    assert len(re.findall("may read from roost, but not act", call(roost, me, "read_screen", pane="job"))) == 2
    assert roost.client.pane("other")["ask"] == ask


def test_depth_and_number_are_capped(roost):
    roost.paths.config.write_text("[mcp]\nallow_shell = true\nmax_depth = 2\nmax_panes = 3")

    def spawn(parent):
        return roost.client.pane(call(roost, parent, "start_pane", vendor="shell", command=["cat"])["name"])

    root = plain(roost)
    grandchild = spawn(spawn(root))
    with pytest.raises(Refused, match="2 deep"):
        spawn(grandchild)
    spawn(root)
    with pytest.raises(Refused, match="at most 3"):
        spawn(root)
    roost.client.stop(grandchild["name"])
    assert spawn(root)["parent"] == "parent"


def test_agents_that_wait_in_a_ring_get_an_error(roost, api):
    panes, prompts = {}, {}
    for name in "abc":
        roost.new(name, "shell", args=["sh", "-c", r"printf '\033]7501;state=working\007'; cat"])
        panes[name], prompts[name] = roost.wait(name, "working"), roost.client.send(name, "hello")["id"]

    def would_hang():
        try:
            roost.client.turn_of(prompts["a"], timeout=0, waiter=panes["c"]["launch"])
        except (TimedOut, Conflict) as error:
            return isinstance(error, Conflict)

    with pytest.raises(Refused, match="its own"):
        call(roost, panes["a"], "wait_for_turn", prompt_id=prompts["a"])
    waits = [
        api.begin("GET", f"/v1/prompts/{prompts[to]}/turn?waiter={panes[by]['launch']}") for by, to in ("ab", "bc")
    ]
    api("GET", "/v1/panes")  # by its answer, the daemon has read the two before it
    with pytest.raises(Refused, match="a is waiting for c"):
        call(roost, panes["c"], "wait_for_turn", prompt_id=prompts["a"])
    waits.pop().close()
    eventually(lambda: not would_hang(), "a wait to end with its client")
    waits.pop().close()
