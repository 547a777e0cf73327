"""What people and their tools do to a repository, and to a worktree, behind roost's back."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from roost.errors import Conflict, Invalid, RoostError
from support import alive, eventually

DYING_AT_THE_TRASH = """
import os, sys
sys.addaudithook(lambda event, args: event == "os.utime" and "/trash/" in str(args[0]) and os._exit(1))
"""
STOP_AT_FIRST = ("-c", "sequence.editor=sed -i.bak s/pick/edit/")


@pytest.fixture
def unprivileged(roost):
    """The daemon is held to files' permissions, as root is not. It must come before the first request."""
    if os.geteuid() == 0:
        dropping = ["setpriv", "--bounding-set=-dac_override,-dac_read_search", "--inh-caps=-all"]
        subprocess.run([*dropping, sys.executable, "-m", "roost", "daemon", "start"], env=roost.env, check=True)


def checking(roost, repo):
    """A landing of the file `new` on a commit of `key`, in the middle of its check; and what lets that pass."""
    began, go = roost.folder / "began", roost.folder / "go"
    repo.configure(f"check = 'touch {began}; until test -e {go}; do sleep 0.1; done'"), repo.unconfine()
    repo.commit("key")
    (repo.worktree() / "new").touch()
    queued = roost.client.land("one", wait=False)
    eventually(began.exists)
    return queued, go.touch


def test_a_file_that_git_is_told_to_stop_tracking_leaves_the_base(roost, repo):
    repo.commit("settings", "shared")
    folder = repo.worktree()
    (folder / "settings").write_text("secret"), (folder / ".gitignore").write_text("settings\n")
    roost.client.diff("one")
    repo.git("rm", "--cached", "settings", at=folder)
    assert [file["status"] for file in roost.client.diff("one")["files"]] == ["modified", "deleted"]
    roost.client.land("one")
    assert (repo.git("ls-files").split(), (folder / "settings").read_text()) == ([".gitignore", "app.py"], "secret")


def test_a_landing_that_was_taken_back_lands_again(roost, repo):
    (repo.worktree() / "new").touch()
    first = roost.client.land("one")
    assert roost.client.land("one", revision=first["revision"])["id"] == first["id"]
    repo.git("reset", "--keep", first["before"])
    assert roost.client.land("one", revision=first["revision"])["id"] != first["id"]
    assert (repo.folder / "new").exists()


def test_a_commit_that_the_base_drops_during_a_landing_does_not_come_back(roost, repo):
    queued, go = checking(roost, repo)
    repo.git("reset", "--hard", "HEAD~"), go()
    with pytest.raises(Conflict, match="main has lost commits"):
        roost.client.landing(queued["id"])
    assert [file["path"] for file in roost.client.diff("one")["files"]] == ["key", "new"]


def test_what_is_staged_in_the_base_during_a_landing_stays(roost, repo):
    queued, go = checking(roost, repo)
    (repo.folder / "new").write_text("mine"), repo.git("add", "new"), (repo.folder / "new").unlink(), go()
    with pytest.raises(RoostError, match="would be overwritten"):
        roost.client.landing(queued["id"])
    assert repo.git("show", ":new") == "mine"


def test_only_a_rebase_of_the_base_holds_up_a_landing_wherever_it_is(roost, repo):
    repo.git("worktree", "add", "-b", "dev", dev := roost.project / "dev")
    Path(repo.new(True, base="dev")["cwd"], "new").touch()
    for folder in (dev, repo.folder):
        repo.git(*STOP_AT_FIRST, "rebase", "-i", "HEAD~", at=folder)
    with pytest.raises(Conflict, match=f"A rebase is under way in {dev}"):
        roost.client.land("one")
    repo.git("rebase", "--continue", at=dev), repo.git("worktree", "remove", dev)
    assert roost.client.land("one")["landed"]


def test_a_worktree_whose_base_is_gone_gets_another(roost, repo):
    repo.commit("lower", at=repo.worktree("lower"))
    upper = Path(repo.new(True, "upper", base="lower")["cwd"])
    (upper / "upper").touch()
    roost.client.land("lower", remove=True)
    assert roost.client.land("upper")["base"] == "main"
    (upper / "more").touch(), repo.git("branch", "--move", "trunk")
    with pytest.raises(Conflict, match=r"no branch main.*--worktree upper --base"):
        roost.client.land("upper")
    roost.client.remove("upper"), repo.new("upper", base="trunk")
    assert roost.client.land("upper")["base"] == "trunk"


def test_a_submodules_own_commits_are_known_when_tagged_or_without_their_files(roost, repo):
    repo.add_submodule()
    folder = repo.worktree()
    repo.commit("own", at=folder / "library"), repo.git("tag", "v2", at=folder / "library")
    for action in (roost.client.land, roost.client.discard):
        with pytest.raises(Conflict, match=r"inside another repository.*library/"):
            action("one")
    for lose_files in (lambda: repo.git("rm", "--force", "library", at=folder), lambda: shutil.rmtree(folder)):
        lose_files()
        with pytest.raises(Conflict, match=r"would be lost.*modules/library"):
            roost.client.discard("one")


def test_a_clone_of_a_tag_is_no_work(roost, repo):
    repo.git("tag", "v1")
    folder = repo.worktree()
    repo.git("clone", "--depth=1", "--branch=v1", repo.folder.as_uri(), folder / "build/dependency")
    assert roost.client.discard("one")["trashed"] == ["build/dependency/"]


def test_a_submodule_in_a_submodule_is_set_up(roost, repo):
    library = repo.add_submodule()
    repo.git("clone", library.folder, inner := roost.project / "inner")
    library.git("submodule", "add", inner), library.git("commit", "-m", "Inner")
    repo.git("submodule", "update", "--remote", "--init", "--recursive"), repo.git("commit", "-am", "Inner")
    repo.configure("check = 'cat library/inner/code'")
    folder = repo.worktree()
    (folder / "library/inner/code").write_text("edited")
    with pytest.raises(Conflict, match="inside another repository"):
        roost.client.discard("one")
    (folder / "library/inner/code").write_text("v1"), (folder / "new").touch()
    assert roost.client.land("one", remove=True)["check"]["output"] == "v1"
    assert roost.client.worktrees() == []


def test_discard_keeps_an_autostash_and_the_detached_head_of_a_deleted_folder(roost, repo):
    stashing, deleted = repo.worktree("stashing"), repo.worktree("deleted")
    (stashing / "app.py").write_text("put aside")
    repo.git(*STOP_AT_FIRST, "rebase", "--autostash", "-i", "HEAD~", at=stashing)
    assert repo.git("log", "--oneline", "-m", "-Sput aside", roost.client.discard("stashing")["commit"])
    repo.git("checkout", "--detach", at=deleted), repo.commit("detached", at=deleted), shutil.rmtree(deleted)
    with pytest.raises(Invalid, match=r"no longer exists.*checks it out again"):
        roost.client.land("deleted")
    assert repo.git("show", roost.client.discard("deleted")["commit"] + ":detached") == "detached"


def test_a_discard_that_was_cut_off_still_names_all_the_work(roost, repo):
    roost.patch_python(DYING_AT_THE_TRASH)
    (repo.worktree() / "loose").write_text("work")
    daemon = roost.client.daemon()["pid"]
    with pytest.raises(RoostError):
        roost.client.discard("one")
    eventually(lambda: not alive(daemon))
    assert repo.git("show", roost.client.discard("one")["commit"] + ":loose") == "work"


def test_a_worktree_that_has_lost_its_repository_says_what_to_do(roost, repo):
    folder = repo.worktree()
    (folder / ".git").unlink(), (folder / "new").touch(), repo.git("init", at=folder)
    for action in (roost.client.diff, roost.client.land, roost.client.discard):
        with pytest.raises(Invalid, match="worktree repair"):
            action("one")
    shutil.rmtree(folder / ".git"), repo.git("worktree", "repair")
    assert roost.client.land("one")["landed"]
    shutil.rmtree(repo.folder)
    with pytest.raises(Invalid, match=r"Move it back.*worktrees prune"):
        roost.client.discard("one")
    roost.client.remove("one"), shutil.rmtree(folder), roost.client.prune_worktrees()
    assert roost.client.worktrees() == []


def test_worktrees_may_be_behind_a_link(roost, repo):
    (disk := roost.folder / "disk/worktrees").mkdir(parents=True)
    roost.paths.state.mkdir(parents=True, exist_ok=True), (roost.paths.state / "worktrees").symlink_to(disk)
    folder = repo.worktree()
    (folder / "new").touch(), (folder / ".env").touch()
    assert f"Kept in {roost.paths.state}/trash/" in roost.client.land("one", remove=True)["note"]


def test_files_and_folders_without_permission(unprivileged, roost, repo):
    repo.commit("closed/old")
    folder = repo.worktree()
    (folder / "closed/old").unlink(), (folder / "roots").touch(mode=0), (repo.folder / "closed").chmod(0o555)
    assert roost.client.diff("one")["left_out"] == ["roots"]
    with pytest.raises(Conflict, match="unreadable: roots"):
        roost.client.land("one")
    (folder / "roots").rename(folder / ".env")
    with pytest.raises(Conflict, match=r"read-only folder.*closed"):
        roost.client.land("one", revision="latest")
    (folder / ".env").rename(folder / "roots")
    assert roost.client.discard("one")["trashed"] == ["roots"]
