import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from roost.errors import Invalid, NotFound
from support import eventually


def test_a_panes_whole_life(roost, api):
    made = api("POST", "/v1/panes", {"vendor": "goose", "name": "one", "cwd": str(roost.project)})
    assert (made.status, made.body["name"]) == (201, "one")
    assert api("POST", "/v1/panes", {"vendor": "goose", "name": "one"}).refusal == (409, "taken")

    def send(text, **options):
        return api("POST", "/v1/panes/one/prompts", {"text": text, **options})

    def turn(sent):
        return api("GET", f"/v1/prompts/{sent.body['id']}/turn").body

    first = send("[[run:touch made]] [[say:done]]")
    ask = api("GET", "/v1/panes/one/wait?state=awaiting_input").body["ask"]
    assert send("[[say:never]]", queue=False).refusal == (409, "conflict")
    second = send("[[think:60]]")
    assert (second.status, second.body["state"]) == (202, "queued")
    assert api("GET", f"/v1/prompts/{first.body['id']}/turn?timeout=0").refusal == (408, "timed_out")
    assert api("POST", "/v1/panes/one/answer", {"approve": True, "ask": "stale"}).refusal == (409, "conflict")
    assert not (roost.project / "made").exists()
    assert api("POST", "/v1/panes/one/answer", {"approve": True, "ask": ask["id"]}).status == 200
    assert (turn(first)["reply"], (roost.project / "made").exists()) == ("done", True)

    eventually(lambda: any("think:60" in prompt for prompt in roost.model.prompts))
    assert "think:60" in api("GET", "/v1/panes/one/screen").body["text"]
    assert api("POST", "/v1/panes/one/interrupt").status == 200
    assert turn(second)["outcome"] == "interrupted"
    session = api("POST", "/v1/panes/one/stop").body["session"]
    assert send("[[say:never]]").refusal == (409, "conflict")
    assert api("POST", "/v1/panes/one/resume").body["session"] == session
    assert turn(send("[[say:back]]"))["reply"] == "back"
    assert [each["reply"] for each in api("GET", "/v1/panes/one/turns").body] == ["done", None, "back"]

    (stored,) = api("GET", "/v1/sessions?vendor=goose").body
    assert (stored["session"], stored["pane"]) == (session, "one")
    (used,) = api("GET", "/v1/usage?by=vendor").body
    assert (used["key"], {name: used[name] for name in roost.billed()}) == ("goose", roost.billed())
    assert (roost.client.sessions("goose"), roost.client.usage("vendor")) == ([stored], [used])
    assert api("GET", "/v1/sessions?vendor=geese").refusal == (404, "not_found")


def test_a_key_sends_once_even_at_once_and_across_a_restart(roost, api):
    roost.new("one")

    def send(_=None):
        return api("POST", "/v1/panes/one/prompts", {"text": "[[say:once]]"}, Idempotency_Key="k").body

    with ThreadPoolExecutor(8) as pool:
        (prompt,) = {sent["id"] for sent in pool.map(send, range(8))}
    assert roost.turn_of({"id": prompt})["reply"] == "once"
    roost.kill_daemon()
    assert roost.client.send("one", "[[say:once]]", key="k")["id"] == send()["id"] == prompt
    assert api("POST", "/v1/panes/one/prompts", {"text": "other", "key": "k"}).refusal == (409, "conflict")
    assert roost.ask("one", "[[say:next]]")["reply"] == "next"
    assert [turn["reply"] for turn in roost.client.turns("one")] == ["once", "next"]


@pytest.mark.parametrize(
    ("method", "path", "raw", "status", "says"),
    [
        ("GET", "/v1/nowhere", None, 404, "Not Found"),
        ("PATCH", "/v1/panes", None, 405, "Method"),
        ("GET", "/v1/events?after_seq=-1", None, 400, "after_seq"),
        ("GET", f"/v1/prompts/{2**64}/turn", None, 400, "prompt"),
        ("POST", "/v1/panes", "{", 400, "not JSON"),
        ("POST", "/v1/panes", b'"\xff"', 400, "body"),
        pytest.param("POST", "/v1/panes", "[" * 100_000, 400, "body", id="nested"),
        ("POST", "/v1/panes", '{"vendor": "geese"}', 404, "geese"),
        ("POST", "/v1/panes", '{"vendor": "shell", "nmae": "x"}', 400, "nmae"),
        ("POST", "/v1/panes", '{"vendor": "shell", "name": ".."}', 400, "cannot be a name"),
        ("POST", "/v1/panes", '{"vendor": "shell", "cwd": "here"}', 400, "absolute"),
        ("POST", "/v1/panes", '{"vendor": "shell", "prompt": " "}', 400, "empty"),
        ("POST", "/v1/panes", '{"vendor": "shell", "budget": {"dollars": NaN}}', 400, "budget"),
        ("POST", "/v1/panes", r'{"vendor": "shell", "args": ["cat", "\u0000"]}', 400, "NUL"),
        ("POST", "/v1/panes", r'{"vendor": "goose", "env": {"A": "\ud800"}}', 400, "surrogate"),
        ("PUT", "/v1/layout", '{"revision": 0, "document": {"a": NaN}}', 400, "layout"),
        pytest.param(
            "PUT",
            "/v1/layout",
            f'{{"revision": 0, "document": {{"a": {"[" * 400}{"]" * 400}}}}}',
            400,
            "layout",
            id="deep",
        ),
    ],
)
def test_bad_input_is_named_and_changes_nothing(roost, api, method, path, raw, status, says):
    answer = api(method, path, raw=raw)
    assert answer.refusal[0] == status
    assert says in answer.body["error"]["message"]
    assert (roost.client.panes(), roost.client.layout()["revision"]) == ([], 0)


def test_a_form_is_told_to_be_json(api):
    answer = api("POST", "/v1/panes", {"vendor": "shell"}, Content_Type="application/x-www-form-urlencoded")
    assert "application/json" in answer.body["error"]["fix"]


@pytest.mark.parametrize("name", [".", "..", "", "a/b", "../panes", "a?b#c", "%2e", "a\n", "\udcff"])
def test_an_odd_name_reaches_no_other_route_or_pane(roost, name):
    roost.new("a", "shell", args=["cat"])
    for act in (roost.client.pane, roost.client.remove, roost.client.turns):
        with pytest.raises(NotFound, match="No pane is named"):
            act(name)
    with pytest.raises(NotFound, match="team"):
        roost.client.send_team(name, "hello")
    assert len(roost.client.panes()) == 1


def test_bytes_that_are_not_utf8_reach_the_command_as_they_were(roost):
    odd, out = os.fsdecode(b"caf\xe9"), roost.project / "bytes"
    script = 'printf "%s %s" "$ODD" "$1" > bytes'
    env = {"ODD": odd, odd: "1", "PATH": f"/{odd}:{roost.env['PATH']}"}
    assert roost.run("new", "shell", "--name", "odd", "--", "sh", "-c", script, "sh", odd, env=env).returncode == 0
    roost.wait("odd", "exited")
    assert out.read_bytes() == b"caf\xe9 caf\xe9"
    out.unlink()
    assert roost.run("resume", "odd", env=env).returncode == 0
    roost.wait("odd", "exited")
    assert out.read_bytes() == b"caf\xe9 caf\xe9"
    assert roost.run("doctor", env=env).returncode == 0
    with pytest.raises(Invalid):
        roost.client.create("shell", name=odd)


def test_an_argument_that_is_not_utf8_comes_back_in_the_resume_command(roost):
    odd = os.fsdecode(b"caf\xe9")
    roost.new("one")
    session = roost.ask("one", "[[say:hi]]")["session"]
    roost.client.remove("one")
    roost.client.create("goose", name="two", session=session, args=[odd])
    roost.client.stop("two")
    assert roost.client.resume_command("two")["argv"][-1] == odd
