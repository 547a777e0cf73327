"""Work outlives its pane, and removing a worktree loses nothing."""

import json
import os
import subprocess
import time
from pathlib import Path

import pytest

from repositories import contents, running
from roost.checkouts import trash
from roost.errors import Conflict
from roost.system.paths import Paths
from support import alive, eventually

NO_TRACE = {"branches": ["main"], "worktrees": 0, "folders": [], "listed": [], "panes": []}


def test_discard_drops_all_and_says_how_to_get_it_back(roost, repo):
    folder = repo.worktree()
    repo.commit("committed", at=folder)
    (folder / "large").write_bytes(bytes(11 << 20))
    (
        (folder / "loose").write_text("only staged"),
        repo.git("add", "loose", at=folder),
        (folder / "loose").write_text("loose"),
    )
    work = contents(folder)
    way_back = roost.run("rm", "one", "--discard").stdout.partition("back: ")[2]
    assert (repo.traces(), list(roost.paths.state.glob("trash/*"))) == (NO_TRACE, [])
    repo.git("reflog", "expire", "--expire=now", "--all"), repo.git("gc", "--quiet", "--prune=now")
    subprocess.run(way_back, shell=True, check=True)
    assert (contents(repo.new("one")["cwd"]), repo.git("show", "one^2:loose")) == (work, "only staged")


@pytest.mark.parametrize("command", [["rm", "one", "--discard"], ["worktrees", "prune", "one"]])
def test_what_no_commit_has_goes_to_the_trash_and_a_repository_refuses(roost, repo, command):
    folder = repo.left("one")
    (folder / ".env").write_text("key"), (folder / "build").mkdir(), (folder / "build/data.db").write_text("rows")
    (
        repo.git("clone", "--quiet", str(repo.folder), "build/clone", at=folder),
        repo.commit("unpushed", at=folder / "build/clone"),
    )
    refused = roost.run(*command)
    assert (refused.returncode, "build/clone/" in refused.stdout + refused.stderr) == (1, True)
    repo.git("push", "--quiet", "origin", "HEAD:refs/heads/pushed", at=folder / "build/clone")
    said = roost.run(*command).stderr
    (kept,) = (roost.paths.state / "trash").iterdir()
    assert f"kept in {kept}: .env, build/\n" in said
    assert [(kept / name).read_text() for name in (".env", "build/data.db")] == ["key", "rows"]
    assert not (folder.exists() or (kept / ".gitignore").exists())


def test_the_trash_drops_what_can_be_rebuilt_first(tmp_path, monkeypatch):
    paths, now = Paths.under(tmp_path), time.time()
    for name, days in (("expired", 31), ("old", 3), ("new", 0)):
        for file in ("data", "node_modules/a", "target/CACHEDIR.TAG"):
            (tmp_path / name / file).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name / file).write_bytes(b"x" * 100_000)
        os.utime(trash.put(paths, tmp_path / name, name), (now - days * 86400,) * 2)

    def left_within(size):
        monkeypatch.setattr(trash, "LARGEST", size)
        trash.tidy(paths, now)
        return {entry.name.split("-")[2]: len(contents(entry)) for entry in trash.home(paths).iterdir()}

    assert left_within(10**6) == {"old": 3, "new": 3}
    assert left_within(250_000) == {"old": 1, "new": 1}
    assert left_within(0) == {"new": 1}


def test_commands_take_the_branch_of_a_run_and_the_report_keeps_it_all(roost, repo):
    roost.env["GOOSE_MODE"] = "auto"
    repo.configure("check = 'test -e made'")
    ran = json.loads(roost.run("run", "goose", running("touch made"), "--worktree", "fix/t1", cwd=repo.folder).stdout)
    assert roost.client.panes() == []
    assert "made" in roost.run("diff", "fix/t1").stdout
    assert (
        roost.run("exec", "fix/t1", "--", "ls").stdout
        == roost.client.exec("fix/t1", ["ls"])["output"]
        == "app.py\nmade\n"
    )
    roost.client.undo("fix/t1")
    assert roost.run("check", "fix/t1").returncode == 1
    roost.client.redo("fix/t1")
    landed = roost.json("land", "fix/t1", "--rm")
    roost.kill_daemon()
    (told,) = roost.json("report")
    assert (told["removed"], told["usage"], told["cost"] > 0, told["landings"]) == (True, ran["usage"], True, [landed])
    assert (told["turns"][0]["changes"]["files"], roost.client.report(time.time())) == (1, [])
    assert "Landed fix/t1 on main" in roost.run("report").stdout
    roost.client.prune_worktrees()
    assert repo.traces() == NO_TRACE


def test_land_rm_cleans_up_unless_something_would_be_lost(roost, repo):
    for name in ("one", "two"):
        (repo.worktree(name) / name).touch()
    Path(roost.client.pane("one")["cwd"], ".env").touch()
    assert roost.client.land("one", remove=True)["note"].endswith(": .env")
    repo.hook("touch written-since", "pre-commit")
    assert "two and its worktree stay" in roost.client.land("two", remove=True)["note"]
    assert ([pane["name"] for pane in roost.client.panes()], repo.traces()["branches"]) == (["two"], ["main", "two"])


def test_a_stop_cancels_the_making_of_a_worktree(roost, repo):
    repo.unconfine()
    stuck = roost.home / "stuck"
    repo.hook(f"echo $$ > {stuck}; exec sleep 600")
    with roost.popen("new", "shell", "--worktree", cwd=repo.folder) as starting:
        pid = int(eventually(lambda: stuck.exists() and stuck.read_text()))
        assert roost.run("stop", "shell").returncode == 0
        assert "was stopped" in starting.communicate()[1]
    assert (repo.traces(), alive(pid)) == (NO_TRACE, False)


def test_comments_wait_with_the_work(roost, repo):
    repo.left("one")
    first, second = roost.client.draft_comments("one", [{"path": "app.py", "line": n, "text": "Why?"} for n in (1, 2)])
    with pytest.raises(Conflict, match="no agent to tell"):
        roost.client.comment("one", [first])
    roost.kill_daemon()
    repo.agent(worktree="one")
    roost.client.comment("api", [first])
    assert roost.client.diff("api")["comments"] == [second]
    assert roost.client.draft_comments("api", [{**second, "text": ""}]) == []
