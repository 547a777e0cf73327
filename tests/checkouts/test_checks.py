import pytest

from repositories import running
from roost.errors import Conflict
from support import alive, eventually


def verdict(roost, name="api"):
    return eventually(lambda: roost.client.pane(name)["check"])


def test_the_check_follows_each_turn_that_changed_files_once_it_is_trusted(roost, repo):
    runs = roost.home / "runs"
    repo.configure(f"""check = "echo >> {runs}; printf '\\\\033[31mno {{}}\\\\n'; test -e good" """, trusted=False)
    folder = repo.agent(worktree="topic")
    (folder / ".roost.toml").write_text("check = 'true'")  # the agent's own copy counts for nothing
    repo.turn("touch one")
    assert "is not trusted" in roost.client.pane("api")["warnings"][0]
    assert "is not trusted" in roost.run("check", "api").stderr
    assert "check: echo" in roost.run("trust", "--no-sandbox", cwd=folder).stdout
    assert (roost.client.pane("api")["warnings"], runs.exists()) == ([], False)

    repo.turn("touch two")
    assert [verdict(roost)[key] for key in ("passed", "exit_code", "output")] == [False, 1, "no {}"]
    assert "> no {}" in roost.turn_of(roost.client.fix("api", "check"))["prompt"]
    queued = [roost.client.send("api", running(command)) for command in ("touch good", "rm good")]
    roost.turn_of(queued[-1])
    verdict(roost)
    assert [turn["check"] and turn["check"]["passed"] for turn in roost.client.turns("api")] == [
        *(None, False, None, True, False)
    ]
    assert runs.read_text() == "\n" * 3
    assert roost.run("check", "api").returncode == 1

    repo.commit(".roost.toml", "check = 'true'")
    with pytest.raises(Conflict, match="not trusted"):
        roost.client.check("api")
    assert "Only the user" in roost.ask("api", running("roost trust 2>&1") + "[[echo:]]")["reply"]


def test_checks_take_turns_and_have_a_deadline(roost, repo):
    repo.unconfine()
    roost.paths.config.write_text("[work]\nchecks = 1\n")
    log = roost.home / "log"
    alone = f"kill -0 $(tail -1 {log}) && echo overlap"
    repo.configure(f"check = '{alone}; echo $$ >> {log}; exec sleep 600'\ncheck_timeout = 0.5")
    repo.new("one"), repo.new("two", "two")
    with roost.popen("check", "one") as first, roost.popen("check", "two") as second:
        printed = first.communicate()[0] + second.communicate()[0]
    assert ("overlap" in printed, printed.count("ended it after 0.5 s")) == (False, 2)
    assert (verdict(roost, "one")["exit_code"], any(alive(int(pid)) for pid in log.read_text().split())) == (
        None,
        False,
    )


def test_a_check_that_a_crash_cut_short_runs_again(roost, repo):
    repo.unconfine()
    stuck = roost.home / "stuck"
    repo.configure(f"check = 'test -e {stuck} || {{ echo $$ > {stuck}; exec sleep 600; }}'")
    repo.agent()
    repo.turn("touch one")
    pid = int(eventually(lambda: stuck.exists() and stuck.read_text()))
    roost.kill_daemon()
    assert (verdict(roost)["passed"], roost.client.turns("api")[0]["check"]["passed"], alive(pid)) == (
        True,
        True,
        False,
    )


def test_conflicts_are_foreseen_and_handed_to_the_agent(roost, repo):
    def conflicts():
        return {pane["name"]: pane["conflicts"] for pane in roost.client.panes()}

    repo.agent(worktree="one"), repo.agent("web", worktree="two")
    repo.turn("echo api >> app.py")
    repo.turn("echo web >> app.py", "web")
    eventually(lambda: conflicts() == {"api": ["web"], "web": ["api"]})
    roost.wait("api", "idle")
    assert roost.client.pane("api")["unseen"] == "completed"
    assert (roost.json("land", "api")["landed"], roost.client.pane("api")["unseen"]) == (True, None)
    eventually(lambda: conflicts() == {"api": [], "web": ["main"]})
    assert repo.git("log", "-1", "--format=%s") == "one: change app.py"
    refused = roost.run("land", "web", "--send")
    assert (refused.returncode, "conflicts with main in: app.py" in refused.stderr) == (1, True)
    eventually(lambda: "no conflict marker is left" in roost.client.turns("web")[-1]["prompt"])
