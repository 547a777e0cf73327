"""The worktrees, checkpoints and undos of the last release, taken over by this tree."""

from pathlib import Path

from repositories import contents, running


def test_the_work_of_the_last_release_is_undone_redone_and_landed(roost, repo, released):
    roost.env["GOOSE_MODE"] = "auto"
    repo.commit(".gitattributes", "*.bat text eol=crlf\n"), repo.commit("run.bat", "one\r\n")
    repo.commit(".roost.toml", "check = 'test -e first'")

    def turn(name, command):
        roost.json("send", name, running(command), "--wait")

    with roost.running(released):
        roost.json("trust", cwd=repo.folder)
        left = Path(roost.json("new", "shell", "--name", "gone", "--worktree", "left", cwd=repo.folder)["cwd"])
        (left / "first").touch(), (left / "left-behind").touch(), roost.json("rm", "gone")
        roost.json("new", "goose", "--name", "here", cwd=repo.folder)
        turn("here", "touch in-main")
        folder = Path(roost.json("new", "goose", "--name", "api", "--worktree", "topic", cwd=repo.folder)["cwd"])
        turn("api", "touch first")
        after_first = contents(folder)
        turn("api", "printf 'two\\r\\n' >> run.bat")
        turn("api", "touch third")
        after_third = contents(folder)
        roost.json("undo", "api"), roost.json("check", "api")
        shown = ("changes", "check", "branch", "project")
        panes, turns = roost.json("ls"), roost.json("turns", "api")
        diffs = [roost.json("diff", name)["patch"] for name in ("here", "api")]

    assert [[pane[key] for key in shown] for pane in roost.json("ls")] == [[p[key] for key in shown] for p in panes]
    assert [{key: now[key] for key in turns[0]} for now in roost.client.turns("api")] == turns
    assert [roost.client.diff(name)["patch"] for name in ("here", "api")] == diffs
    roost.client.redo("api")
    assert contents(folder) == after_third
    roost.client.undo("api", turns[1]["id"]), roost.client.undo("here")
    assert (contents(folder), (repo.folder / "in-main").exists()) == (after_first, False)
    assert [roost.client.land(name, revision="latest", remove=True)["landed"] for name in ("api", "left")] == [True] * 2
    assert ((repo.folder / "left-behind").exists(), repo.traces()["branches"]) == (True, ["main"])
