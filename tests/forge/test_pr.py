"""`roost pr`, on a real Gitea through the real tea, and on the stand-in for GitHub through the real gh."""

import os
import shutil
import signal

import pytest

from forge.team import colleague_pushes, files_on_forge, on_forge, pull_of, share
from repositories import Repository
from roost.errors import RoostError
from support import alive, eventually
from ui.outer import Outer


@pytest.fixture
def shop(bare):
    repository = Repository(bare, bare.project / "shop")
    repository.commit("price", "3\n"), repository.commit(".github/PULL_REQUEST_TEMPLATE.md", "## Why\n")
    repository.configure("check = '! grep TODO price'")
    yield repository
    assert "Traceback" not in bare.paths.log.read_text()


def refusal(roost, name="one", **options):
    with pytest.raises(RoostError) as raised:
        roost.client.pr(name, **options)
    return str(raised.value)


def test_from_a_revision_to_a_squash_merge_and_a_prune(bare, shop, gitea):
    share(shop, gitea)
    tree = shop.worktree()
    assert "no changes" in refusal(bare)
    shop.commit("key", "hush", at=tree), shop.git("rm", "--quiet", "key", at=tree)
    (tree / "price").write_text("4\n")
    bare.client.diff("one")
    (tree / "price").write_text("TODO\n")
    assert "these have changed: price" in refusal(bare)
    assert "The check failed, so nothing was pushed.\nTODO" in refusal(bare, revision="latest")
    assert on_forge(shop, "one") == ""

    (tree / "price").write_text("4\n"), (tree / ".github/PULL_REQUEST_TEMPLATE.md").write_text("The agent's")
    bare.client.diff("one")
    opened = bare.json("pr", "one", "--title", "Raise the price", "--draft")
    pull = gitea.pull(opened["number"])
    assert (pull["html_url"], pull["title"], pull["body"]) == (opened["url"], "WIP: Raise the price", "## Why")
    assert (pull["head"]["sha"], shop.git("status", "--short", at=tree)) == (shop.git("rev-parse", "one"), "")
    assert shop.git("log", "--format=%s", "main..one") == "Raise the price"  # with neither the key nor the TODO

    shop.git("commit", "--quiet", "--amend", "-m", "feat: raise it", at=tree), (tree / "note").touch()
    assert "Updated pull request #1" in bare.run("pr", "one").stdout  # over its own commit
    assert (on_forge(shop, "one"), gitea.pull(1)["title"]) == (shop.git("rev-parse", "one"), "WIP: Raise the price")
    assert bare.client.pr("one")["pulls"][0]["action"] == "none"

    theirs = colleague_pushes(shop, "one", "theirs", "")
    shop.hook('grep -q "^feat\\|^Merge" "$1"', "commit-msg")
    (tree / "more").touch()
    assert (f"merge {theirs[:12]}`" in refusal(bare), on_forge(shop, "one")) == (True, theirs)
    shop.git("merge", "--quiet", "--no-edit", theirs, at=tree)
    bare.client.pr("one")
    shop.git("reset", "--quiet", "--hard", "HEAD^", at=tree)  # roost pushed last, but that has their commit
    assert "did not push" in refusal(bare)
    shop.git("merge", "--quiet", "origin/one", at=tree)

    gitea.api("PATCH", "/pulls/1", title="Raise the price")
    gitea.status(on_forge(shop, "one"), "failed"), gitea.review(1, "changes_requested", "Too dear")
    pull_of(bare, "one", checks="failed", review="changes_requested", unsent=1)
    assert "#1 (checks failed, changes requested, 1 comment)" in bare.run("ls").stdout
    assert "> Too dear" in bare.run("pr", "one", "--status").stdout
    assert "Needs you: Pull request #1 fails ci." in bare.run("report").stdout

    colleague_pushes(shop, "one", "price", "5\n")  # so the base never has the branch's own patch
    eventually(lambda: gitea.pull(1)["head"]["sha"] == on_forge(shop, "one"))
    gitea.merge(1, "squash")
    pull_of(bare, "one", state="merged")
    assert "was merged" in refusal(bare)
    bare.client.remove("one")
    assert ([each["kept"] for each in bare.client.prune_worktrees()], shop.traces()["branches"]) == ([None], ["main"])
    assert "Pull request #1 (merged)" in bare.run("report").stdout
    eventually(lambda: not list(bare.paths.state.glob("forges/*/*")), "the environment to be dropped")


def test_work_after_a_squash_merge_gets_a_pull_request_with_only_what_is_new(bare, shop, gitea):
    share(shop, gitea)
    tree = shop.worktree()
    (tree / "price").write_text("4\n"), (tree / "first").touch()
    bare.client.pr("one")
    colleague_pushes(shop, "one", "theirs", "")
    eventually(lambda: gitea.pull(1)["head"]["sha"] == on_forge(shop, "one"))
    gitea.merge(1, "squash")
    pull_of(bare, "one", state="merged")
    assert bare.client.diff("one")["files"] == []
    shop.git("push", "--quiet", "origin", ":one"), shop.commit("price", "5\n", at=tree)
    assert [file["path"] for file in bare.client.diff("one")["files"]] == ["price"]
    assert gitea.pull(bare.client.pr("one")["number"])["title"] == "price"
    assert shop.git("diff", "--name-only", "origin/main...origin/one") == "price"
    assert (shop.git("rev-parse", "one"), shop.git("status", "--short", at=tree)) == (on_forge(shop, "one"), "")

    gitea.merge(2, "squash")
    pull_of(bare, "one", state="merged")
    shop.git("pull", "--quiet", "origin", "main"), shop.commit("price", "3\n")  # the base takes that back
    (tree / "last").touch()
    assert [file["path"] for file in bare.client.diff("one")["files"]] == ["last"]
    before = shop.git("rev-parse", "main")
    bare.run("land", "one", "-m", "The last")
    assert shop.git("diff", "--name-only", before, "main") == "last"


def test_each_refusal_says_why_and_loses_nothing(bare, shop, gitea, sandbox):
    tree = shop.worktree()
    (tree / "price").write_text("4\n")
    assert "no remote" in refusal(bare)
    share(shop, gitea)
    assert "no agent" in refusal(bare, follow=True)
    (bare.bin / "tea").rename(bare.home / "tea")
    assert "install tea" in refusal(bare)
    (bare.home / "tea").rename(bare.bin / "tea"), gitea.expire(bare)
    assert "tea login" in refusal(bare)
    gitea.sign_in(bare)

    shop.hook('read ref commit rest; echo "$1 $ref:" $(cat ~/.git-credentials) $SOME_TOKEN.; false', "pre-push")
    said = bare.run("pr", "one", env={"SOME_TOKEN": "of-the-user"}).stderr
    assert ("pre-push hook refused" in said, "origin refs/heads/one: ." in said) == (True, True), said
    (shop.folder / ".git/hooks/pre-push").unlink()
    gitea.protect("one")
    assert "origin/one is protected" in refusal(bare)

    shop.commit("private")
    (shop.worktree("two") / "price").write_text("5\n")
    assert "a push would publish them" in refusal(bare, "two")
    assert (shop.git("ls-remote", "--heads").count("refs/"), (tree / "price").read_text()) == (1, "4\n")
    assert [pane["pr"] for pane in bare.client.panes()] == [None, None]


def test_no_program_of_an_agents_gets_the_credentials_and_a_hang_up_pushes_nothing(bare, shop, github):
    shop.unconfine()
    shop.configure(f"check = 'echo $$ > {bare.home}/pid; test -e {bare.home}/go || exec sleep 600'")
    share(shop, github)
    tree = shop.worktree()
    (tree / "new").touch(), (tree / ".gitignore").write_text("tools\n"), (tree / "tools").mkdir()
    with bare.popen("pr", "one") as command:
        check = eventually(lambda: (bare.home / "pid").exists() and (bare.home / "pid").read_text().strip())
        command.send_signal(signal.SIGINT)
    eventually(lambda: not alive(int(check)), "the check to be ended")
    assert on_forge(shop, "one") == ""

    for name in ("git", "gh"):
        (tree / "tools" / name).write_text(f"#!/bin/sh\ntouch {bare.home}/ran; exit 1\n")
        (tree / "tools" / name).chmod(0o755)
    (bare.home / "go").touch()
    bare.json("pr", "one", env={"PATH": f"{tree}/tools:{bare.env['PATH']}"})
    assert ("new" in files_on_forge(shop, "one"), (bare.home / "ran").exists()) == (True, False)
    for flags in ([], ["--status"]):
        assert "not act through it" in bare.client.exec("one", ["roost", "pr", "one", *flags])["output"]


def test_a_fork_on_github_from_the_workspace_and_a_forge_that_goes_down(bare, shop, github):
    share(shop, github)
    shop.git("remote", "rename", "origin", "upstream"), shop.git("remote", "add", "origin", github.fork("stranger"))
    github.sign_in(bare, "stranger")
    (shop.worktree() / "new").touch()
    with Outer(bare) as outer:
        outer.shows("one")
        outer.press("C-b", "R")
        outer.shows("all its work")
        outer.press("P")
        outer.shows("Push 1 file and open a pull request?")
        outer.press("y")
        outer.shows("Opened pull request #1")
        outer.press("q")
        github.status(on_forge(shop, "one"), "passed")
        outer.shows("#1 checks passed")
    assert ("new" in files_on_forge(shop, "one"), on_forge(shop, "one", "upstream")) == (True, "")
    with github.down():
        pull_of(bare, "one", why="may be out of date")
        assert "Could not reach https://github.com" in refusal(bare)

    github.sign_out(bare)
    token = {"GH_TOKEN": "of-stranger"}  # which no daemon is started with
    bare.json("pr", "one", env=token)
    bare.kill_daemon()
    github.close(1)
    pull_of(bare, "one", state="closed", why=None)
    assert bare.json("pr", "one", env=token)["number"] == 2
    github.stand_in.used["graphql"] = 4500  # by the user's other programs
    pull_of(bare, "one", why="allowance")
    assert not any(b"of-stranger" in file.read_bytes() for file in bare.paths.state.rglob("*") if file.is_file())


@pytest.mark.skipif(not (shutil.which("git-lfs") or os.environ.get("CI")), reason="git-lfs is not installed")
def test_large_files_go_along_though_the_push_runs_no_hook(bare, shop, github):
    shop.git("lfs", "install"), shop.commit(".gitattributes", "*.bin filter=lfs -text\n")
    share(shop, github)
    (shop.worktree() / "picture.bin").write_text("large")
    bare.client.pr("one")
    assert [file.read_text() for file in github.folder.rglob("lfs/objects/*/*/*")] == ["large"]
