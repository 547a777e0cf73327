"""An agent is not the user, whatever its environment says."""

import json
import os
import shlex
import socket
import subprocess
import sys

import pytest

from roost.daemon.api import MODULES, agents
from roost.system import tcp_peers
from support import eventually

UNSET = "env -u ROOST_LAUNCH -u ROOST_PANE"
# It leaves its parent and its session, and waits until the parent has gone.
DETACH = "import os, sys, time\np = os.getpid()\nif os.fork(): os._exit(0)\nos.setsid()\n"
DETACH += "while os.getppid() == p: time.sleep(0.01)\nos.execvp('sh', ['sh', '-c', sys.argv[1]])"


def script(roost, lines):
    """A command that runs each line with roost's variables unset, and a function that gives their results."""
    number = len(list(roost.project.glob("script*")))
    (folder := roost.project / f"script{number}").mkdir()
    steps = [f"({line}) > {folder}/{at}.out 2>&1 < /dev/null; echo $? > {folder}/{at}" for at, line in enumerate(lines)]
    (folder / "run").write_text("\n".join([*steps, f"touch {folder}/done"]))

    def results():
        eventually((folder / "done").exists, "the script to end")
        return [(int((folder / str(at)).read_text()), (folder / f"{at}.out").read_text()) for at in range(len(lines))]

    return f"{UNSET} sh {folder}/run", results


def as_agent(roost, *lines, pane="agent"):
    command, results = script(roost, lines)
    roost.ask(pane, f"[[run:{command}]]")
    return results()


def detached(line):
    return shlex.join([sys.executable, "-c", DETACH, line])


def refusals(roost, pane="agent"):
    return [each["command"] for each in roost.client.audit(pane) if each["rule"] == agents.RULE]


@pytest.fixture
def agent(roost):
    roost.env["GOOSE_MODE"] = "auto"
    roost.new("agent", budget={"tokens": 10**9})
    return roost


def test_an_agent_cannot_approve_trust_or_loosen_its_limits(agent):
    agent.env["GOOSE_MODE"] = "approve"
    agent.new("other")
    agent.client.send("other", "[[run:touch ran]]")
    ask = agent.wait("other", "awaiting_input")["ask"]
    (agent.project / ".roost.toml").write_text("check = 'true'")
    daemon = agent.client.daemon()
    asked = {
        "roost approve other": "POST /v1/panes/other/answer",
        "roost keys other Enter": "POST /v1/panes/other/keys",
        "roost budget agent none": "POST /v1/panes/agent/budget",
        "roost trust": "POST /v1/project/trust",
        "roost new shell -- roost trust": "POST /v1/panes",
        "roost new goose --on-ask approve": "POST /v1/panes",
        "roost rm other": "DELETE /v1/panes/other",
        "roost daemon stop": "GET /v1/daemon",
        "roost search anything": "GET /v1/user/search",
        "roost attach": "GET /v1/user/attach",
    }
    assert [code for code, _ in as_agent(agent, *asked)] == [2] * len(asked)
    assert refusals(agent) == list(asked.values())
    assert "person" not in {each["by"] for each in agent.client.audit()}
    assert (agent.client.pane("other")["ask"], agent.client.pane("agent")["budget"]) == (ask, {"tokens": 10**9})
    assert (len(agent.client.panes()), agent.client.daemon()) == (2, daemon)


def test_an_agents_commands_do_what_its_tools_do_in_its_name(agent):
    lines = ("roost new goose --name child", "roost send child '[[say:hi]]' --wait", "roost ls", "roost screen child")
    done = as_agent(agent, *lines)
    assert ([code for code, _ in done], done[1][1].strip()) == ([0] * 4, "hi")
    child = agent.client.pane("child")
    assert (child["parent"], child["budget"]) == ("agent", {"tokens": 10**9})
    assert agent.client.turns("child")[0]["prompt"].startswith("Message from the agent in the pane agent:")
    assert refusals(agent) == []


@pytest.mark.linux("a host adopts orphans")
def test_leaving_the_pane_or_using_the_token_or_a_hosts_socket_changes_nothing(agent):
    listener, shell = agent.client.serve(), agent.new("sh", "shell", args=["cat"])
    by_tcp = f"Client(url={listener['url']!r}, token=open({listener['token_file']!r}).read()).keys('sh', ['x'])"
    by_host = f"HostClient.connect(Path({str(agent.paths.launch(shell['launch']))!r})).press(['x'], person=True).wait()"
    imports = "from pathlib import Path; from roost.client import Client; from roost.host.client import HostClient"
    lines = [shlex.join([sys.executable, "-c", f"{imports}; {each}"]) for each in (by_tcp, by_host)]
    command, results = script(agent, ["roost keys sh x", *lines])
    as_agent(agent, detached(command))
    (_, by_socket), (_, by_token), (_, by_keys) = results()
    assert "is an agent" in by_socket and "is an agent" in by_token and "HostGone" in by_keys
    assert agent.client.screen("sh")["text"].strip() == ""
    for line in lines:  # the user's own programs may do both
        subprocess.run(line, shell=True, env=agent.env, check=True)
    agent.shows("sh", "xx")


@pytest.mark.linux("a host adopts orphans")
def test_a_daemon_that_an_agent_started_still_knows_who_is_who(agent):
    command, results = script(agent, ["while [ ! -e go ]; do sleep 0.02; done; roost ls", "roost stop agent"])
    as_agent(agent, detached(command))
    with agent.stopped_daemon():
        (agent.project / "go").touch()
        assert [code for code, _ in results()] == [0, 2]
    command, results = script(agent, ["roost budget agent none"])
    agent.new("mine", "shell", args=["sh", "-c", command])
    assert (results()[0][0], agent.ask("agent", "[[say:still]]")["reply"]) == (0, "still")


@pytest.mark.linux("a host adopts orphans")
def test_a_shell_pane_is_the_users_but_an_agent_typed_in_it_is_not(roost):
    roost.env["GOOSE_MODE"] = "auto"
    roost.new("sh", "shell", args=["sh"])

    def as_person():
        command, results = script(roost, ["roost budget sh 9m"])
        roost.client.send("sh", command)
        return results()[0][0]

    assert as_person() == 0
    roost.client.send("sh", "goose session")
    eventually(lambda: roost.client.pane("sh")["vendor"] == "goose")
    later, results = script(roost, ["while [ ! -e go ]; do sleep 0.02; done; roost budget sh none"])
    assert [code for code, _ in as_agent(roost, "roost budget sh none", detached(later), pane="sh")] == [2, 0]
    roost.client.send("sh", "/exit")
    eventually(lambda: roost.client.pane("sh")["vendor"] == "shell")
    (roost.project / "go").touch()
    assert (results()[0][0], as_person(), len(refusals(roost, "sh"))) == (2, 0, 2)


def test_a_check_is_not_the_user_and_the_notify_command_is(roost):
    subprocess.run(["git", "init", "-q"], cwd=roost.project, check=True)
    roost.paths.config.write_text("[notify]\ncommand = 'roost approve \"$ROOST_NOTIFY_PANE\"'")
    roost.new("agent")
    done = roost.client.exec("agent", shlex.split(f"{UNSET} roost budget agent 1k"))
    assert (done["exit_code"], "runs on its work" in done["output"]) == (2, True)
    assert roost.ask("agent", "[[run:touch ran]]")["outcome"] == "completed"
    assert json.loads(roost.run("audit", "--json").stdout)[-1]["by"] == "person"


@pytest.mark.parametrize(("family", "host"), [(socket.AF_INET, "127.0.0.1"), (socket.AF_INET6, "::ffff:127.0.0.1")])
def test_the_process_behind_a_tcp_connection_is_found(family, host):
    with socket.create_server(("127.0.0.1", 0)) as server, socket.socket(family) as client:
        client.connect((host, server.getsockname()[1]))
        accepted, theirs = server.accept()
        with accepted:
            assert tcp_peers.pid_of(theirs, server.getsockname(), [1]) == os.getpid()


@pytest.mark.parametrize("address", ["127.0.0.1", "::ffff:127.0.0.1", "::127.0.0.1", "::7f00:1"])
def test_loopback_is_known_however_macos_writes_it(address):
    assert tcp_peers.as_ipv4(address) == "127.0.0.1"


def test_the_routes_that_are_open_to_agents_exist():
    routes = {route.name for module in MODULES for route in module.router.to_document().routes}
    assert routes > agents.READS | agents.ACTS
