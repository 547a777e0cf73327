"""The gateway as a user meets it, on the real CLIs."""

import json
import time
from contextlib import suppress

import psutil
import pytest

from roost.catalog import registry
from roost.errors import Conflict
from roost.verify.install import write_launcher
from roost.verify.stage import Stage
from support import Roost, alive, eventually
from ui.outer import Outer

DELEGATE = "[[tool:delegate " + json.dumps({"instructions": "Look around."}) + "]] [[say:delegated]]"
NOTICE = "Ran without the gateway"


def pytest_generate_tests(metafunc):
    if "other" in metafunc.fixturenames:
        names = filter(None, metafunc.config.getoption("vendors").split(","))
        metafunc.parametrize("other", [name for name in names if registry.vendor(name).gateway])


def gateways(roost):
    found = []
    for process in roost.processes():
        with suppress(psutil.Error):
            found += [process] * ("roost.gateway" in process.cmdline())
    return found


def url_of(roost, name="api"):
    return psutil.Process(roost.client.pane(name)["pid"]).environ()["OPENAI_HOST"]


def check_all_is_counted_once(roost, name="api"):
    def agree():  # a title may still be on its way
        used = [call["usage"] for call in roost.client.calls(name) if call["usage"]]
        listed = {count: sum(each[count] for each in used) for count in roost.billed()}
        return listed == roost.billed() == roost.client.pane(name)["usage"]

    eventually(agree, "the calls, the pane's usage and the ledger to agree")


def kinds(roost, *prefixes):
    return [event["kind"] for event in roost.client.events() if event["kind"].startswith(prefixes)]


def test_titles_and_children_are_listed_and_nothing_counts_twice(roost):
    roost.env |= {"GOOSE_MODE": "auto", "GOOSE_DISABLE_SESSION_NAMING": "false"}
    roost.paths.config.write_text("[vendors.goose]\ngateway = true\n")
    assert roost.new()["gateway"]
    turn = roost.ask("api", DELEGATE)
    roost.client.send("api", "/new")
    assert (turn["reply"], roost.ask("api", "[[say:anew]]")["reply"]) == ("delegated", "anew")
    eventually(lambda: any(not call.offered for call in roost.model.calls), "a title")
    check_all_is_counted_once(roost)
    calls = roost.json("calls", "api")
    assert [(call["turn"], call["child"]) for call in calls[:3]] == [
        (turn["id"], child) for child in (False, True, False)
    ]
    assert calls[0]["session"] == turn["session"] != calls[1]["session"]
    assert kinds(roost, "gateway.reg", "gateway.adm")[:2] == ["gateway.registered", "gateway.admitted"]
    assert roost.json("fork", "api")["gateway"]
    assert "gpt-4o (subagent)" in roost.run("calls", "api").stdout
    secret = url_of(roost).rpartition("/")[2].encode()
    assert not [path for path in roost.paths.state.rglob("*") if path.is_file() and secret in path.read_bytes()]


def test_a_stream_and_a_child_go_on_while_the_daemon_is_dead(roost):
    roost.env["GOOSE_MODE"] = "auto"
    roost.new(gateway=True, budget={"tokens": 10**6})
    prompt = roost.client.send("api", f"[[run:until test -e go; do sleep 0.05; done]] [[slow:1]] {DELEGATE}")
    eventually(lambda: roost.model.calls)
    with roost.stopped_daemon():
        (roost.project / "go").touch()
        eventually(lambda: len(roost.model.prompts) == 4, "the last stream to begin")
    roost.kill_daemon()
    eventually(lambda: len(roost.model.calls) == 4, "it to end")
    turn = roost.turn_of(prompt)
    assert (turn["reply"].split()[-1], turn["notices"], turn["usage"]) == ("delegated", [], roost.billed())
    assert [(call["status"], call["turn"]) for call in roost.client.calls("api")] == [(200, turn["id"])] * 4
    check_all_is_counted_once(roost)


@pytest.mark.parametrize("daemon_too", [False, True])
def test_a_dead_gateway_fails_its_call_comes_back_and_leaves_with_the_last_pane(roost, daemon_too):
    roost.new(gateway=True)
    prompt = roost.client.send("api", "[[slow:60]] [[say:never]]")
    roost.shows("api", "word0")
    [dead] = gateways(roost)
    if daemon_too:
        roost.kill_daemon()
    dead.kill()
    eventually(lambda: not alive(dead.pid))
    assert roost.turn_of(prompt)["outcome"] == "failed"
    assert roost.ask("api", "[[say:after]]")["reply"] == "after"
    assert [call["status"] for call in roost.client.calls("api")] == [502, 200]
    check_all_is_counted_once(roost)
    roost.client.stop("api")
    eventually(lambda: not gateways(roost), "the gateway to leave")


def test_a_stop_seals_then_interrupts_and_closes_last(roost):
    roost.new(gateway=True)
    roost.client.send("api", "[[slow:60]] [[say:never]]")
    eventually(lambda: roost.model.prompts and roost.client.turns("api"))
    roost.client.stop("api")
    order = ["gateway.sealed", "turn.ended", "launch.exited", "gateway.closed"]
    assert kinds(roost, *order) == order
    assert [call["status"] for call in roost.client.calls("api")] == [499]
    eventually(lambda: [call.status for call in roost.model.calls] == [499])


def test_a_restart_gets_a_new_url_and_no_other_pane_inherits_one(roost):
    pane = roost.new(gateway=True, restart=True)
    roost.ask("api", "[[say:first]]")
    old = url_of(roost)
    roost.new("spawned", parent=pane["launch"])
    assert url_of(roost, "spawned") == roost.model.url
    roost.kill_daemon()
    psutil.Process(pane["pid"]).kill()
    eventually(lambda: roost.client.pane("api")["pid"] not in (None, pane["pid"]), "a restart")
    assert roost.ask("api", "[[say:second]]")["reply"] == "second" and url_of(roost) != old
    check_all_is_counted_once(roost)
    with pytest.raises(Conflict, match="does not use the gateway"):
        roost.client.calls("spawned")


def test_a_session_saved_with_another_provider_resumes_through_the_gateway(roost):
    roost.env |= {"ANTHROPIC_HOST": roost.model.url, "ANTHROPIC_API_KEY": "fake"}
    roost.new("outside", args=["--provider", "anthropic", "--model", "claude-haiku-4-5"])
    session = roost.ask("outside", "[[say:outside]]")["session"]
    roost.client.remove("outside")
    roost.model.calls.clear()
    roost.new(gateway=True, session=session)
    assert roost.ask("api", "[[say:inside]]")["notices"] == []
    check_all_is_counted_once(roost)


@pytest.mark.parametrize("provider", ["anthropic", "google", "openrouter"])
def test_gooses_other_providers_go_through_it(roost, provider):
    name = provider.upper()
    roost.env |= {"GOOSE_PROVIDER": provider, f"{name}_HOST": roost.model.url, f"{name}_API_KEY": "fake"}
    roost.new(gateway=True, args=["--name", "mine"])
    assert roost.ask("api", "[[say:hello]]")["reply"] == "hello"
    check_all_is_counted_once(roost)


def test_only_a_turn_that_went_around_the_gateway_says_so(roost, real):
    roost.new(gateway=True)
    assert roost.ask("api", f"[[say:{NOTICE}]]")["notices"] == []
    roost.client.stop("api")
    write_launcher(roost.bin / "goose", "env", f"OPENAI_HOST={roost.model.url}", real("goose"))
    roost.client.resume("api")
    done = roost.run("send", "api", "[[say:around]]", "--wait")
    assert (done.stdout, NOTICE in done.stderr) == ("around\n", True)
    assert [turn["notices"] for turn in roost.client.turns("api")] == [[], [NOTICE]]
    assert roost.client.pane("api")["notices"] == [NOTICE] and roost.client.pane("api")["usage"] == roost.billed()
    assert NOTICE in roost.run("turns", "api").stdout.splitlines()[-1]
    with Outer(roost) as outer:
        outer.shows(f"! {NOTICE}")
    assert roost.json("run", "goose", "hello", "--gateway")["notices"] == [NOTICE]


def test_a_spent_budget_keeps_the_next_call_from_the_provider(roost):
    roost.env["GOOSE_MODE"] = "auto"
    done = roost.run("run", "goose", "[[run:true]] [[say:never]]", "--gateway", "--budget", "1000")
    result = json.loads(done.stdout)
    assert (result["error"]["kind"], result["usage"], len(roost.model.prompts)) == ("budget", roost.billed(), 1)


def test_a_429_shows_while_the_turn_still_runs(roost):
    del roost.env["GOOSE_PROVIDER_SKIP_BACKOFF"]
    roost.new(gateway=True)
    sent = time.time()
    roost.client.send("api", "[[limit:300]] [[say:later]]")
    pane = eventually(lambda: (now := roost.client.pane("api"))["retrying"] and now)
    assert (pane["state"], pane["retrying"]["status"]) == ("working", 429)
    assert sent + 299 <= pane["limited_until"] <= time.time() + 301


def test_a_refusal_leaves_no_pane(roost):
    for vendor, env, why in (
        ("shell", {}, "not an agent"),
        ("goose", {"GOOSE_PROVIDER": "claude-code"}, "subscription"),
    ):
        done = roost.run("new", vendor, "--gateway", env=env)
        assert (done.returncode, why in done.stderr) == (2, True)
    (roost.project / "bad.pem").write_text("no certificate")
    assert "bad.pem cannot be read" in roost.run("new", "goose", "--gateway", env={"SSL_CERT_FILE": "bad.pem"}).stderr
    assert roost.client.panes() == []
    eventually(lambda: not gateways(roost), "the gateway to leave")


@pytest.mark.contract
def test_other_clis_keep_to_it_in_their_usual_setups_and_show_its_refusal(real, other):
    with Stage({other: real(other)}) as stage:
        roost, args = Roost(stage), list(registry.vendor(other).rehearsal.args)
        stage.env["HTTPS_PROXY"] = stage.model.url  # which serves as no proxy, so the CLI must go past it
        if other == "claude":  # settings win over the environment, and only one --settings counts
            args += [
                "--settings",
                json.dumps(
                    {"model": "mine", "env": {"ANTHROPIC_BASE_URL": stage.model.url, "NO_PROXY": "corp.example"}}
                ),
            ]
        if other == "codex":  # its built-in provider, which tries a WebSocket first
            config = stage.home / ".codex/config.toml"
            config.write_text(
                config.read_text().replace('model_provider = "scripted"', stage.fill('openai_base_url = "$URL/v1"'))
            )
            args += ["--model", "scripted"]
            (stage.home / ".codex/auth.json").write_text('{"auth_mode": "apikey", "OPENAI_API_KEY": "fake"}')
        roost.new(vendor=other, args=args, gateway=True)
        assert roost.ask("api", "[[say:hello]]")["notices"] == []
        assert other != "claude" or "mine" in [call["model"] for call in roost.client.calls("api")]
        eventually(lambda: other != "codex" or len(roost.model.calls) == 2, "its title")
        check_all_is_counted_once(roost)
        used = roost.billed()
        roost.client.set_budget("api", {"tokens": used["input"] + used["output"] + 1})
        turn = roost.ask("api", "[[run:echo hello]] [[say:never]]")
        assert (turn["outcome"], turn["error"]["kind"]) == ("failed", "budget")
        assert "never" not in [call.reply for call in roost.model.calls if call.offered]
