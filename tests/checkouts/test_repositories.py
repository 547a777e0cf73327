"""What people's real repositories have."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from repositories import Repository, contents
from roost.errors import Conflict


def needs(program):
    if not shutil.which(program):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program} is not installed")


@pytest.mark.parametrize("index", ["--sparse-index", "--no-sparse-index"])
def test_a_new_file_outside_a_sparse_checkouts_cone(roost, repo, index):
    repo.commit("inside/a"), repo.commit("outside/b")
    repo.git("sparse-checkout", "set", "--cone", index, "inside")
    repo.configure("check = 'true'")
    for name in ("one", "two"):
        folder = repo.worktree(name)
        (folder / "outside").mkdir(), (folder / "outside" / name).write_text(name)
    assert roost.client.land("one")["landed"]
    kept = roost.client.discard("two")["commit"]
    listed = [repo.git("ls-tree", "--name-only", f"{commit}:outside").split() for commit in ("main", kept)]
    assert (listed, repo.git("status", "--short"), roost.client.diff("one")["files"]) == (
        [["b", "one"], ["b", "two"]],
        "",
        [],
    )


def test_an_unlocked_git_crypt_repository(roost, repo):
    needs("git-crypt")
    repo.git("crypt", "init")
    repo.commit(".gitattributes", "secret filter=git-crypt diff=git-crypt\n"), repo.commit("secret", "plain\n")
    repo.configure("check = 'cat secret'")
    folder = repo.agent(worktree=True)
    repo.turn("echo more >> secret"), repo.turn("rm secret")
    roost.wait("api", "done"), roost.client.undo("api")
    assert (folder / "secret").read_text() == "plain\nmore\n"
    done = roost.client.land("api", remove=True)
    assert (done["check"]["output"], (repo.folder / "secret").read_text()) == ("plain\nmore", "plain\nmore\n")
    assert b"plain" not in subprocess.check_output(["git", "cat-file", "blob", "main:secret"], cwd=repo.folder)


def test_git_lfs(roost, repo):
    needs("git-lfs")
    repo.git("lfs", "install"), repo.git("lfs", "track", "*.bin"), repo.git("add", ".gitattributes")
    repo.commit("model.bin", "weights")
    repo.configure("check = 'cat model.bin'")
    folder = repo.agent(worktree=True)
    repo.turn("echo worse > model.bin")
    roost.wait("api", "done"), roost.client.undo("api")
    assert (folder / "model.bin").read_text() == "weights"
    roost.client.redo("api")
    done = roost.client.land("api", remove=True)
    assert (done["check"]["output"], done["note"], (repo.folder / "model.bin").read_text()) == (
        "worse",
        None,
        "worse\n",
    )


@pytest.mark.parametrize(
    "settings", [{"GIT_DEFAULT_HASH": "sha256"}, {"GIT_DEFAULT_REF_FORMAT": "reftable"}], ids=["sha256", "reftable"]
)
def test_other_formats_in_a_bare_layout(roost, settings):
    """A git before 2.45 has no reftable, and keeps its refs in files."""
    (roost.bin / "git").symlink_to(shutil.which("git"))
    roost.env |= settings
    origin, shop = Repository(roost, roost.project / "origin"), roost.project / "shop"
    origin.commit(".roost.toml", "check = 'echo main'"), origin.git("switch", "--quiet", "--create", "aside")
    origin.commit(".roost.toml", "check = 'echo aside'"), origin.git("switch", "--quiet", "main")
    origin.git("clone", "--quiet", "--bare", ".", str(shop / ".bare"))
    for branch in ("aside", "main"):
        origin.git("worktree", "add", "--quiet", f"../{branch}", at=shop / ".bare")
    origin.folder = shop / "main"
    assert roost.client.trust(str(shop / "aside"), sandbox=False)["commands"] == ["check: echo main"]
    folder = origin.agent(worktree=True)
    origin.turn("echo mine > .roost.toml; git commit -qam Mine; git cherry-pick aside")
    roost.wait("api", "done")
    with pytest.raises(Conflict, match="cherry-pick is under way"):
        roost.client.land("api")
    origin.git("cherry-pick", "--abort", at=folder), origin.git("reset", "--hard", "main", at=folder)
    origin.turn("touch kept"), origin.turn("touch undone")
    roost.wait("api", "done"), roost.client.undo("api")
    assert roost.client.land("api", remove=True)["check"]["output"] == "main"
    assert sorted(contents(shop / "main")) == [".roost.toml", "kept"]


def test_what_a_filter_drops_outlasts_a_landing_that_replaces_its_file(roost, repo):
    repo.git("config", "filter.strip.clean", "grep -v ^output"), repo.commit(".gitattributes", "*.nb filter=strip\n")
    repo.commit("a.nb", "cell\noutput\n")
    (repo.worktree() / "a.nb").write_text("cell\nanother\n")
    kept = Path(roost.client.land("one")["note"].rpartition(" in ")[2].rstrip("."))
    assert ((repo.folder / "a.nb").read_text(), (kept / "a.nb").read_text()) == ("cell\nanother\n", "cell\noutput\n")


@pytest.mark.parametrize("mark", ["--skip-worktree", "--assume-unchanged"])
def test_an_edit_that_git_is_told_to_pass_over_is_shown_and_kept_and_does_not_land_unasked(roost, repo, mark):
    repo.commit("local", "shared"), repo.unconfine()
    repo.configure(f"setup = 'echo mine > local; git update-index {mark} local app.py'")
    folder = repo.worktree()
    assert roost.client.diff("one")["files"] == []
    (folder / "app.py").write_text("hidden")
    assert [file["path"] for file in roost.client.diff("one")["files"]] == ["app.py"]
    with pytest.raises(Conflict, match=r"told not to commit: app\.py\."):
        roost.client.land("one")
    roost.client.remove("one")
    assert roost.client.prune_worktrees()[0]["changes"] == 1
    gone = roost.client.discard("one")
    assert (repo.git("show", f"{gone['commit']}:app.py"), gone["trashed"]) == ("hidden", ["local"])
