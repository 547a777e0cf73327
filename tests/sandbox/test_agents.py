"""The real goose in a sandbox. The contract's check `sandbox` has what every vendor must do there."""

import json
import re

import pytest

from repositories import running
from roost.sandbox.engine import PYTHON
from support import eventually

FETCH = f'{PYTHON} -c \'import http.client as h, os; c = h.HTTPConnection(os.environ["http_proxy"][7:]); '
FETCH += 'c.request("GET", "http://other.test/"); print(c.getresponse().read())\''


@pytest.fixture(autouse=True)
def unasking(roost, sandbox):
    roost.env["GOOSE_MODE"] = "auto"


def tool(name, /, **arguments):
    return f"[[tool:roost__{name} {json.dumps(arguments)}]] [[echo:]]"


def test_run_refuses_a_host_at_once_and_the_model_reads_why(roost):
    done = roost.run("run", "goose", f"{running(FETCH)} [[echo:]]", "--sandbox")
    assert done.returncode == 0, done.stderr
    assert "roost's sandbox refused other.test" in done.stdout.replace("\\", "")
    assert "Denied: connect to other.test:80" in done.stderr


def test_what_it_starts_or_becomes_is_sandboxed_and_it_reaches_no_other_pane(roost):
    roost.new("mine", "shell", args=["sh", "-c", "echo a decoy; exec cat"])
    roost.new(sandbox=True, mcp=True)
    for prompt in (tool("read_screen", pane="mine"), tool("send", pane="mine", text="typed")):
        assert "only the sandboxed panes" in roost.ask("api", prompt)["reply"]
    assert "mine" not in roost.ask("api", tool("list_panes"))["reply"]
    roost.ask("api", tool("start_pane", vendor="goose", name="child"))
    fork = roost.json("fork", "api")
    assert (roost.client.pane("child")["sandbox"], fork["sandbox"]) == (True, True)
    assert '"you": true' in roost.ask(fork["name"], tool("list_panes"))["reply"]


def test_it_works_on_its_account_with_no_daemon_and_is_shown_an_image(roost):
    roost.paths.config.write_text('[accounts.work]\nvendor = "goose"\nenv = { GOOSE_PATH_ROOT = "~/work" }\n')
    (image := roost.home / "shot.png").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(20))
    roost.new(sandbox=True, account="work")
    assert roost.turn_of(roost.client.send("api", "[[say:seen]]", attach=[str(image)]))["reply"] == "seen"
    assert any(b"image/png" in body for body in roost.model.bodies)
    prompt = roost.client.send("api", "[[think:1]] [[run:touch made]] [[say:done]]")
    eventually(lambda: any("touch made" in heard for heard in roost.model.prompts))
    with roost.stopped_daemon():
        eventually((roost.project / "made").exists)
    assert roost.turn_of(prompt)["reply"] == "done"
    assert (roost.home / "work/data/sessions/sessions.db").exists()


def test_a_handoff_is_shown_its_export_but_no_image_that_a_prompt_only_quotes(roost):
    (image := roost.home / "private.png").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(20))
    roost.new(sandbox=True)
    roost.ask("api", f"The check said:\n{image}\n[[say:the first reply]]")
    assert not any(b"image/png" in body for body in roost.model.bodies)
    new = roost.json("handoff", "api", "goose")
    told = eventually(lambda: [heard for heard in roost.model.prompts if "is in the file" in heard])[-1]
    export = re.search(r"is in the file (/\S+)", told)[1]
    assert (
        new["sandbox"] and "the first reply" in roost.ask(new["name"], f"{running(f'cat {export}')} [[echo:]]")["reply"]
    )


def test_an_agent_over_acp(roost):
    (decoy := roost.home / "decoy").write_text("a decoy")
    roost.new("a", "acp", args=["goose", "acp"], sandbox=True, on_ask="approve")
    assert "No such file" in roost.ask("a", f"{running(f'cat {decoy}')} [[echo:]]")["reply"]
