"""An undo gives back the files' own bytes, or changes nothing."""

from pathlib import Path

import pytest

from repositories import contents
from roost.errors import Conflict
from support import alive, eventually
from ui.outer import Outer


@pytest.mark.parametrize(
    ("attributes", "own"),
    [
        ("* filter=strip", b"cell\noutput 1\nlast\noutput 2\n"),
        ("* filter=lower", b"Of The Same Size\n"),
        ("* text=auto", b"one\r\ntwo\r\n"),
        ("* text eol=crlf", b"one\ntwo\r\n"),
    ],
)
def test_what_git_does_not_commit_comes_back(roost, repo, attributes, own):
    repo.git("config", "filter.strip.clean", "sed /^output/d"), repo.git("config", "filter.lower.clean", "tr A-Z a-z")
    repo.commit(".gitattributes", attributes)
    names = ("appended", "rewritten", "deleted", "untracked")
    for name in names:
        (repo.folder / name).write_bytes(own)
    repo.git("add", *names[:3]), repo.git("commit", "-m", "Own")
    (repo.folder / "appended").chmod(0o600)
    before = contents(repo.agent())
    repo.turn(
        "echo new >> appended; echo new | tee rewritten > untracked; rm deleted; printf 'A\\r\\noutput\\n' > made"
    )
    after = contents(repo.folder)
    roost.client.undo("api")
    assert (contents(repo.folder), (repo.folder / "appended").stat().st_mode & 0o777) == (before, 0o600)
    roost.client.redo("api")
    assert contents(repo.folder) == after


def test_the_users_own_edit_to_a_file_that_git_passes_over_comes_back(roost, repo):
    repo.git("update-index", "--skip-worktree", "app.py"), (repo.folder / "app.py").write_text("mine")
    repo.agent(), repo.turn("echo theirs > app.py")
    roost.client.undo("api")
    assert ((repo.folder / "app.py").read_text(), repo.git("ls-files", "-v", "app.py")) == ("mine", "S app.py")


def test_an_ignored_file_that_the_agent_added_to_git_stays(roost, repo):
    (repo.folder / ".env").write_text("mine")
    repo.agent(), repo.turn("git add -f .env; touch new")
    for flags in (["--dry-run"], []):
        done = roost.json("undo", "api", *flags)
        assert ([file["path"] for file in done["files"]], done["left_out"]) == (["new"], [".env"])
    assert (repo.folder / ".env").read_text() == "mine"


def test_a_private_file_comes_back_private(roost, repo):
    (repo.folder / "key").touch(mode=0o600)
    repo.agent(), repo.turn("mv key moved")
    for action, name in ((roost.client.undo, "key"), (roost.client.redo, "moved")):
        action("api")
        assert (repo.folder / name).stat().st_mode & 0o777 == 0o600


def test_a_file_that_may_be_the_users_is_named_first_and_outlasts_the_pane(roost, repo):
    repo.agent(), repo.turn("echo mine > notes.md")
    with Outer(roost, "undo", "api") as outer:
        outer.shows("Go on?")
        assert ("notes.md" in outer.text, (repo.folder / "notes.md").exists()) == (True, True)
        outer.press("y", "Enter")
        outer.shows("brings it back")
    roost.client.remove("api")
    (kept,) = (roost.paths.state / "trash").iterdir()
    assert ((repo.folder / "notes.md").exists(), (kept / "notes.md").read_text()) == (False, "mine\n")


def test_a_turn_that_ended_since_the_undo_was_shown_refuses_it(roost, repo):
    repo.agent(worktree=True), repo.turn("touch one")
    plan = roost.client.undo("api", dry_run=True)
    repo.turn("touch two")
    for revision in (None, plan["revision"]):
        with pytest.raises(Conflict, match="these have changed: two"):
            roost.client.undo("api", plan["turns"][0], revision=revision)
    revision = roost.client.undo("api", dry_run=True)["revision"]
    assert [file["path"] for file in roost.client.undo("api", revision=revision)["files"]] == ["two"]
    with pytest.raises(Conflict, match="have changed"):  # sent twice
        roost.client.undo("api", revision=revision)


def test_an_undo_that_a_crash_cut_short_is_taken_back(roost, repo):
    stuck = roost.home / "stuck"
    stall = f'case "$*" in *"checkout-index --force"*) [ -e {stuck} ] || {{ echo $$ > {stuck}; exec sleep 600; }}; esac'
    (
        (roost.bin / "git").write_text(f'#!/bin/sh\n{stall}\nPATH=${{PATH#*:}} exec git "$@"\n'),
        (roost.bin / "git").chmod(0o755),
    )
    before = contents(repo.agent())
    repo.turn("echo x | tee new > app.py")
    after = contents(repo.folder)
    with roost.popen("undo", "api"):
        pid = int(eventually(lambda: stuck.exists() and stuck.read_text()))
        assert not Path(repo.folder, "new").exists()
        roost.kill_daemon()
    assert "half-done undo" in roost.client.diagnostics()["last_start"]["repaired"][0]
    assert (contents(repo.folder), alive(pid)) == (after, False)
    roost.wait("api", "idle"), roost.client.undo("api")
    assert contents(repo.folder) == before
