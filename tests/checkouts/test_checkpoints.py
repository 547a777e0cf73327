import subprocess

import pytest

from repositories import contents, running
from roost.errors import Conflict
from support import eventually


def paths(diff):
    return {file["path"]: file["status"] for file in diff["files"]}


def test_a_turn_has_its_own_changes_and_the_repository_is_left_alone(roost, repo):
    (repo.folder / "draft").write_text("mine\n")
    repo.git("add", "draft")
    repo.hook("touch hook-ran", "post-index-change")
    before = contents(repo.folder / ".git")
    repo.agent()
    first = repo.turn("sed -i.bak 1d app.py; rm app.py.bak; echo a > new; echo secret > .env")
    (repo.folder / "between").write_text("mine too\n")
    second = repo.turn("echo b >> new")
    assert (first["changes"], first["doubt"]) == ({"files": 2, "added": 1, "removed": 1}, None)
    assert paths(roost.json("diff", "api", "--turn", first["id"])) == {"app.py": "modified", "new": "added"}
    assert roost.run("diff", "api", "--turn", second["id"]).stdout.endswith("@@ -1 +1,2 @@\n a\n+b\n")
    assert roost.ask("api", "[[say:Nothing.]]")["changes"] == {"files": 0, "added": 0, "removed": 0}
    whole = roost.json("diff", "api")
    assert (whole["base"], set(paths(whole))) == (repo.git("rev-parse", "HEAD"), {"app.py", "new", "between"})
    assert roost.client.pane("api")["changes"] == {"files": 3, "added": 3, "removed": 1}
    assert contents(repo.folder / ".git") == before
    assert not (repo.folder / "hook-ran").exists()


def test_undo_keeps_a_persons_edits_and_tells_the_agent_once(roost, repo):
    app = repo.agent(worktree="topic") / "app.py"
    first = repo.turn("sed -i.bak 's/line 1$/first/' app.py; rm app.py.bak")
    app.write_text(app.read_text().replace("line 10\n", "mine\n"))
    second = repo.turn("echo last >> app.py; git commit -qam last")
    edited = app.read_text()
    assert roost.json("undo", "api", "--dry-run")["turns"] == [second["id"]]
    assert app.read_text() == edited
    done = roost.json("undo", "api", "--turn", first["id"])
    assert (done["turns"], done["committed"]) == ([second["id"], first["id"]], True)
    assert app.read_text() == (repo.folder / "app.py").read_text().replace("line 10\n", "mine\n")
    assert roost.run("undo", "api").returncode == 1
    assert "undid your earlier changes to app.py" in roost.ask("api", "Go on. [[say:ok]]")["prompt"]
    assert roost.ask("api", "Again. [[say:ok]]")["prompt"] == "Again. [[say:ok]]"
    roost.client.redo("api")
    assert app.read_text() == edited
    assert "brought back" in roost.ask("api", "And now? [[say:ok]]")["prompt"]

    app.write_text(edited.replace("last\n", "the very last\n"))
    with pytest.raises(Conflict, match=r"overlaps in: app\.py"):
        roost.client.undo("api")
    assert app.read_text().endswith("the very last\n")


def test_undo_and_redo_cope_with_every_kind_of_file(roost, repo):
    for name in ("folder/inner", "linked/inner", "plain", "script", "old name"):
        repo.commit(name, f"{name}\r\n" * 9)
    (repo.folder / ".env").write_text("secret")
    (repo.folder / "notes").write_text("untracked")
    script = roost.home / "script"
    script.write_text(r"""
        git mv 'old name' 'new name'; git commit -qm rename; chmod +x script; printf '\0\1\2' > binary
        rm -r folder plain linked notes; echo file > folder; mkdir plain; echo in > plain/inner; ln -s plain linked
        for name in ':(glob)*' -rf 'größe "x"' "$(printf 'two\nlines')"; do echo odd > "./$name"; done
        : > .gitignore; head -c 11000000 /dev/zero > large
    """)
    before = contents(repo.agent())
    turn = repo.turn(f"sh {script}")
    after, diff = contents(repo.folder), roost.json("diff", "api", "--turn", turn["id"])
    assert diff["left_out"] == ["large"]
    assert [(file["was"], file["path"]) for file in diff["files"] if file["was"]] == [("old name", "new name")]
    assert [file["path"] for file in diff["files"] if file["binary"]] == ["binary"]
    assert roost.json("undo", "api")["left_out"] == ["large", ".env"]
    assert contents(repo.folder) == before | {"large": after["large"]}
    roost.client.redo("api")
    assert contents(repo.folder) == after


def test_a_turn_typed_by_hand_starts_at_its_enter(roost, repo):
    repo.agent()
    (repo.folder / "mine").write_text("before the turn\n")
    roost.client.keys("api", ["[[think:1]] " + running("echo x > theirs")])
    roost.shows("api", "theirs")
    roost.client.keys("api", ["Enter"])
    turn = eventually(lambda: next((turn for turn in roost.client.turns("api") if turn["changes"]), None))
    assert (paths(roost.client.diff("api", turn["id"])), turn["doubt"]) == ({"theirs": "added"}, None)


def test_a_turn_that_no_daemon_saw_begin_is_in_doubt(roost, repo):
    repo.agent()
    repo.turn("echo 1 > one")
    roost.client.keys("api", [running("echo 2 > two")])
    roost.shows("api", "two")
    with roost.stopped_daemon():
        (repo.folder / "mine").touch()
        roost.press_unwatched("api", "Enter")
        eventually((repo.folder / "two").exists)
    turn = eventually(lambda: next((turn for turn in roost.client.turns("api")[1:] if turn["changes"]), None))
    assert "start was noticed late" in turn["doubt"]


def test_undo_refuses_while_another_agent_works_and_after_it(roost, repo):
    repo.agent(), repo.agent("web")
    gate = roost.home / "gate"
    slow = roost.client.send("web", running(f"echo w > web; until test -e {gate}; do sleep 0.05; done"))
    eventually((repo.folder / "web").exists)
    assert "web worked in the same folder" in repo.turn("echo a > api")["doubt"]
    with pytest.raises(Conflict, match="web is in the middle of a turn"):
        roost.client.undo("api", force=True)
    gate.touch()
    assert "api worked in the same folder" in roost.turn_of(slow)["doubt"]
    roost.wait("web", "idle")
    with pytest.raises(Conflict, match="same folder"):
        roost.client.undo("web")
    (repo.folder / ".git/MERGE_HEAD").touch()
    with pytest.raises(Conflict, match="merge is under way"):
        roost.client.undo("api", force=True)
    (repo.folder / ".git/MERGE_HEAD").unlink()
    assert paths(roost.client.undo("api", force=True)) == {"api": "deleted"}


def test_a_folder_that_is_no_repository_loses_nothing_else(roost):
    roost.env["GOOSE_MODE"] = "auto"
    roost.new()
    assert roost.ask("api", running("touch made"))["changes"] is None
    for command in (
        *(f"{verb} api" for verb in ("diff", "undo", "redo", "check", "land")),
        "rm api --discard",
        "trust",
    ):
        done = roost.run(*command.split())
        assert (done.returncode, "not in a git repository" in done.stderr) == (2, True), command
    subprocess.run(["git", "init", "--quiet"], cwd=roost.project, check=True)
    assert roost.ask("api", running("echo x > later"))["changes"] == {"files": 1, "added": 1, "removed": 0}
