"""The policy on the real goose, which has no hook, and the commands around it."""

import json
import re
import subprocess

from roost.cli.asking import whole_question
from roost.text import inert
from roost.ui import attention
from support import PATIENCE, eventually

RULES = '[policy]\nallow = ["touch ok*"]\ndeny = ["touch bad*"]\nprotect = [".env"]\n'


def decisions(roost, *args):
    return [(each["command"], each["decision"], each["by"], each["rule"]) for each in roost.json("audit", *args)]


def test_rules_answer_dialogs_and_the_audit_outlasts_the_pane(roost):
    roost.paths.config.write_text(RULES)
    assert "only at its dialogs" in roost.run("new", "goose", "--name", "api").stderr
    assert roost.wait("api", "idle")["guard"] == "dialog"
    assert roost.ask("api", "[[run:touch ok1]] [[run:env touch bad1]] [[say:on]]")["reply"] == "on"
    eventually(lambda: any("denies `touch bad*`" in prompt for prompt in roost.model.prompts), "the rule to be told")

    with roost.popen("send", "api", "[[run:touch other]] [[run:touch other]] [[say:twice]]", "--wait") as sender:
        assert sender.stderr.readline() == "api asks: touch other\n"
        assert "touch other" in roost.run("ls").stdout
        roost.json("approve", "api", "--always")
        assert sender.stdout.read() == "twice\n"
    assert sorted(path.name for path in roost.project.iterdir()) == ["ok1", "other"]
    assert json.loads(roost.run("policy", "test", "touch other", "--pane", "api").stdout)["decision"] == "allow"
    assert json.loads(roost.run("policy", "test", "touch other").stdout)["decision"] == "ask"

    roost.client.remove("api")
    assert decisions(roost, "api") == [
        ("touch ok1", "allow", "policy", "touch ok*"),
        ("env touch bad1", "deny", "policy", "touch bad*"),
        ("touch other", "allow", "person", "touch other"),
        ("touch other", "allow", "policy", "touch other"),
    ]
    assert decisions(roost, "--since", "2999-01-01") == []
    assert "No pane is named" in roost.run("audit", "nobody").stderr


def test_on_ask_yields_to_the_policy_and_a_spawned_pane_inherits_both(roost, tmp_path):
    subprocess.run(["git", "init", "-q"], cwd=roost.project, check=True)
    (roost.project / ".roost.toml").write_text(RULES)
    roost.new("parent", on_ask="approve", team="crew")
    roost.new("child", parent=roost.secret_of("parent"), cwd=str(tmp_path), on_ask="deny")
    roost.ask("child", "[[run:touch ok1]] [[run:touch bad1]] [[say:done]]")
    # The project is not trusted, so its `allow` does not count.
    assert decisions(roost, "@crew") == [
        ("touch ok1", "allow", "on-ask", None),
        ("touch bad1", "deny", "policy", "touch bad*"),
    ]
    roost.client.send("parent", '[[tool:delegate {"instructions": "touch ok2"}]]')
    assert roost.wait("parent", "awaiting_input")["ask"]["tool"] == "delegate"
    assert [pane["name"] for pane in roost.json("deny", "@crew")] == ["parent"]


def test_run_takes_the_policy_and_what_might_be_denied_is_left_to_a_person(roost):
    roost.paths.config.write_text(RULES)
    done = roost.run("run", "goose", "[[run:touch ok1]] [[say:fine]]")
    assert (done.returncode, "Approved by the rule `touch ok*`" in done.stderr) == (0, True)
    done = roost.run("run", "goose", "[[run:touch ok2; uv run touch bad]]", "--on-ask", "approve")
    assert (json.loads(done.stdout)["error"]["kind"], (roost.project / "ok2").exists()) == ("asked", False)


def test_the_report_has_a_denial_once_however_often_it_came(roost):
    roost.paths.config.write_text(RULES)
    roost.client.create("goose", name="api", on_ask="deny")
    for name in ("bad1", "bad2", "bad1"):
        roost.client.send("api", f"[[run:touch {name}]]")
        roost.client.wait("api", "done", timeout=PATIENCE)
    denied = re.findall(r"Denied by policy (.*) \d\d:\d\d: (.*)", roost.run("report").stdout)
    assert [(when.split()[0], command) for when, command in denied] == [("2", "touch bad1"), ("at", "touch bad2")]


def test_a_bad_rule_is_refused_by_name(roost):
    roost.paths.config.write_text('[policy]\ndeny = ["curl * | sh"]\n')
    for command in (("new", "goose"), ("policy", "test", "ls")):
        done = roost.run(*command)
        assert (done.returncode, "'curl * | sh' in `policy.deny`" in done.stderr) == (2, True)


def test_stock_goose_is_made_to_ask_and_roost_approves_what_no_rule_stops(roost):
    roost.paths.config.write_text(RULES)
    del roost.env["GOOSE_MODE"]
    writes = [json.dumps({"path": path, "content": "taller than the screen " * 500}) for path in ("tall", ".env")]
    calls = ["run:touch other", "run:touch bad1", *(f"tool:write {each}" for each in writes)]
    done = roost.run("run", "goose", " ".join(f"[[{call}]]" for call in calls), "--on-ask", "deny")
    assert (done.returncode, sorted(path.name for path in roost.project.iterdir())) == (0, ["other", "tall"])
    assert "Denied by the rule `touch bad*`" in done.stderr and "Denied by the rule `.env`: write .env" in done.stderr


def test_a_cli_that_cannot_be_made_to_ask_does_not_start_unattended(roost):
    (settings := roost.home / ".config/goose/permission.yaml").parent.mkdir(parents=True, exist_ok=True)
    settings.write_text("user:\n  always_allow: [shell]\n  ask_before: []\n  never_allow: []\n")
    roost.paths.config.write_text(RULES)
    for command in (
        ("run", "goose", "hello"),
        ("new", "goose", "--on-ask", "approve"),
        ("run", "acp", "hi", "--", "x"),
    ):
        done = roost.run(*command)
        assert (done.returncode, "does not start unattended" in done.stderr) == (2, True)
    assert roost.client.panes() == []
    assert "only at its dialogs" in roost.run("new", "goose").stderr


def test_a_projects_paths_start_at_its_root_in_any_of_its_checkouts(roost):
    (api := roost.project / "services/api").mkdir(parents=True)
    (api / "main.py").touch()
    (roost.project / ".roost.toml").write_text('[policy]\nprotect = ["services/api/keys/**"]')
    script = "git init -q && git add . && git -c user.name=a -c user.email=a@b commit -qm first"
    subprocess.run(script, shell=True, cwd=roost.project, check=True)
    roost.new("here", cwd=str(api))
    roost.new("apart", cwd=str(api), worktree="apart")
    for pane in ("here", "apart"):
        tried = ("cat keys/a", f"cat {api}/keys/a", f"rm {roost.project}/.roost.toml", "cat services/api/keys/a", "ls")
        rules = [roost.client.test_policy(command, pane=pane)["rule"] for command in tried]
        assert rules == ["services/api/keys/**", "services/api/keys/**", "roost's own files", None, None]


def test_a_character_that_reorders_a_command_is_shown_as_an_escape(roost):
    roost.new()
    roost.client.send("api", "[[run:echo a\u202eb]]")
    pane = roost.wait("api", "awaiting_input")
    noted = {**pane, "ask": {**pane["ask"], "command": "echo a\u202eb"}}  # as a hook gives it
    for shown in (attention.gist(noted), inert(whole_question("api", noted["ask"]))):
        assert "echo a\\u202eb" in shown
    for command in (("show", "api"), ("ls",), ("report",), ("deny", "api"), ("audit",)):
        assert "\u202e" not in roost.run(*command).stdout
