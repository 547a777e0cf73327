"""The policy on the real goose, which has no hook, and the commands around it."""

import json
import subprocess

from support import eventually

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


def test_run_takes_the_policy_and_a_cut_command_is_left_to_a_person(roost):
    roost.paths.config.write_text(RULES)
    done = roost.run("run", "goose", "[[run:touch ok1]] [[say:fine]]")
    assert (done.returncode, "Approved by the rule `touch ok*`" in done.stderr) == (0, True)
    done = roost.run("run", "goose", f"[[run:touch ok2 #{'x' * 9000}]]", "--on-ask", "approve")
    assert (json.loads(done.stdout)["error"]["kind"], (roost.project / "ok2").exists()) == ("asked", False)


def test_a_bad_rule_is_refused_by_name(roost):
    roost.paths.config.write_text('[policy]\ndeny = ["curl * | sh"]\n')
    for command in (("new", "goose"), ("policy", "test", "ls")):
        done = roost.run(*command)
        assert (done.returncode, "'curl * | sh' in `policy.deny`" in done.stderr) == (2, True)
