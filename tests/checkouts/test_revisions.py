"""What lands is what was shown, and what was checked."""

import subprocess

import pytest

from repositories import Repository, contents
from roost.errors import Conflict, Invalid, TooLarge
from support import eventually


def paths(shown):
    return [file["path"] for file in shown["files"]]


def test_work_that_changed_since_it_was_shown_does_not_land(roost, repo):
    folder = repo.worktree()
    (folder / "read").touch()
    seen = roost.json("diff", "one")["revision"]
    repo.git("add", "read", at=folder), repo.git("commit", "-m", "Read", at=folder), repo.commit("elsewhere")
    assert roost.json("diff", "one", "--stat")["revision"] == seen
    (folder / "unseen").touch()
    for flags in ([], ["--revision", seen[:7]]):
        refused = roost.run("land", "one", *flags)
        assert (refused.returncode, "these have changed: unseen." in refused.stderr) == (1, True)
    with pytest.raises(Conflict, match="not at 0000000"):
        roost.client.land("one", revision="0000000")
    with pytest.raises(Invalid, match="not a revision"):
        roost.client.land("one", revision="HEAD")
    assert roost.run("land", "one", "--revision", "latest").stdout.split()[3:8:4] == ["read", "unseen"]
    (folder / "never-shown").touch()
    assert paths(roost.client.land("one")) == ["never-shown"]


def test_an_agent_that_reads_its_diff_has_not_shown_it_to_the_user(roost, repo):
    repo.agent(worktree=True)
    repo.turn("touch read")
    roost.client.diff("api")
    repo.turn("touch unseen; roost diff api")
    roost.wait("api", "done")
    with pytest.raises(Conflict, match="unseen"):
        roost.client.land("api")


def test_what_a_revision_cannot_hold_is_refused_by_name(roost, repo):
    folder = repo.worktree()
    (folder / "small").touch()
    (folder / "large").write_bytes(bytes(11 << 20))
    with pytest.raises(Conflict, match=r"over 10 MiB.*: large\."):
        roost.client.land("one")
    (folder / "large").unlink(), (folder / "many").mkdir()
    for number in range(20_001):
        (folder / f"many/{number}").touch()
    with pytest.raises(TooLarge, match="most in many/"):
        roost.client.land("one")
    subprocess.run(["rm", "-r", folder / "many"], check=True)
    repo.git("init", "--quiet", "web", at=folder), repo.commit("page", at=folder / "web")
    for _ in ("as it is", "as a link in a commit"):
        for action in (roost.client.land, roost.client.discard):
            with pytest.raises(Conflict, match=r"another repository.*: web/\."):
                action("one")
        subprocess.run("git add -A; git commit -m All", shell=True, cwd=folder, env=roost.env, capture_output=True)


@pytest.mark.parametrize(("check", "said"), [("cat build/util", "No such file"), ("echo x >> app.py", "files: app.py")])
def test_a_check_that_passes_only_in_the_worktree_does_not_land(roost, repo, check, said):
    repo.configure(f"check = '{check}'")
    folder = repo.worktree()
    (folder / "build").mkdir(), (folder / "build/util").touch(), (folder / "new").touch()
    assert roost.client.check("one")["passed"]
    done = roost.client.land("one")
    assert (done["landed"], said in done["check"]["output"]) == (False, True)


def test_work_inside_a_submodule_lands_only_once_it_can_be_fetched(roost, repo):
    repo.add_submodule()
    repo.configure("check = 'cat library/code'")
    inner = repo.worktree() / "library"
    (inner / "code").write_text("v2")
    for _ in ("edited", "committed"):
        with pytest.raises(Conflict, match="library/"):
            roost.client.land("one")
        repo.git("commit", "--allow-empty", "-am", "v2", at=inner)
    repo.git("push", "--quiet", "origin", "HEAD:refs/heads/next", at=inner)
    assert roost.client.land("one")["check"]["output"] == "v2"


@pytest.mark.parametrize("how", ["by landing", "by the agent's own merge"])
def test_a_submodule_that_the_base_moved_stays_moved(roost, repo, how):
    library = repo.add_submodule()
    repo.git("config", "submodule.recurse", "true")
    folder = repo.worktree()
    library.commit("code", "v2")
    repo.git("pull", "--quiet", at=repo.folder / "library"), repo.git("commit", "-am", "v2")
    if how != "by landing":
        repo.git("merge", "main", at=folder)
    for name in ("first", "second"):
        (folder / name).touch()
        assert paths(roost.client.land("one")) == [name]
    assert repo.git("rev-parse", "main:library") == library.git("rev-parse", "HEAD")
    assert repo.git("status", "--short", at=folder) == ("" if how == "by landing" else "M library")


def test_another_branch_and_conflict_markers_are_refused(roost, repo):
    repo.git("branch", "unfinished")
    repo.commit("about-git", "<<<<<<< was always here\n")
    folder = repo.worktree()
    repo.git("switch", "--quiet", "unfinished", at=folder), repo.commit("half", at=folder)
    with pytest.raises(Conflict, match="on the branch unfinished"):
        roost.client.land("one")
    repo.git("switch", "--quiet", "one", at=folder)
    repo.commit("app.py", "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> main\n", at=folder)
    with pytest.raises(Conflict, match=r"markers of a conflict in: app\.py\."):
        roost.client.land("one")
    repo.commit("app.py", "Heading\n=======\n", at=folder)
    (folder / "about-git").write_text("<<<<<<< was always here\nmore\n")
    assert roost.client.land("one")["landed"]


def test_files_that_only_its_history_has_do_not_land(roost, repo):
    folder = repo.worktree()
    repo.commit("key", at=folder), repo.commit("code", at=folder)
    repo.git("rm", "key", at=folder), repo.git("commit", "-m", "Oops", at=folder)
    assert "the diff lacks: key" in roost.client.land("one")["note"]
    assert (repo.git("log", "main", "--", "key"), bool(repo.git("log", "--all", "--", "key"))) == ("", True)


def test_commits_that_it_was_started_on_are_in_its_diff(roost, repo):
    repo.commit("dropped")
    repo.worktree()
    repo.git("reset", "--hard", "HEAD~")
    assert paths(roost.client.diff("one")) == ["dropped"]


def test_hooks_that_git_ignores_run_and_may_not_change_what_lands(roost, repo):
    hooks = repo.folder / ".husky/_"
    hooks.mkdir(parents=True), (hooks / ".gitignore").write_text("*")
    script = "! git diff --cached | grep KEY >&2 || exit 1"
    script += "; grep -q ugly app.py || exit 0; echo neat > app.py; git add app.py"
    (hooks / "pre-commit").write_text(f"#!/bin/sh\n{script}\n"), (hooks / "pre-commit").chmod(0o755)
    repo.git("config", "core.hooksPath", ".husky/_")
    folder = repo.worktree()
    (folder / "app.py").write_text("KEY\n")
    assert subprocess.run(["git", "commit", "-am", "Key"], cwd=folder, env=roost.env, capture_output=True).returncode
    (folder / ".husky/_/pre-commit").unlink()
    assert "+KEY" in roost.run("land", "one").stderr
    (folder / "app.py").write_text("ugly\n")
    assert "hook changed app.py" in roost.run("land", "one").stderr
    assert roost.client.land("one")["landed"] and (repo.folder / "app.py").read_text() == "neat\n"


@pytest.mark.parametrize("own_commit", [False, True])
def test_for_a_conflict_roost_starts_the_merge_and_the_landing_ends_it(roost, repo, own_commit):
    folder = repo.agent(worktree=True)
    repo.turn("echo mine >> app.py; " + "git commit -qam Mine; " * own_commit + "touch loose")
    repo.commit("app.py", (repo.folder / "app.py").read_text() + "theirs\n"), repo.commit("other")
    assert roost.run("land", "api", "--send").returncode == 1
    roost.wait("api", "done")
    assert "Do not commit" in roost.client.turns("api")[-1]["prompt"]
    assert ("theirs" in (folder / "app.py").read_text(), (folder / "other").exists()) == (True, True)
    assert "markers" in roost.run("land", "api").stderr
    repo.turn("sed -i.bak '/^[<=>]/d' app.py; rm app.py.bak")
    assert paths(roost.client.diff("api")) == ["app.py", "loose"] == paths(roost.client.land("api", message="Both"))
    assert (repo.folder / "app.py").read_text().endswith("mine\ntheirs\n")
    assert set(repo.git("log", "-4", "--format=%s").split("\n")) >= {"Both", "other", *["Mine"] * own_commit}
    assert "Uncommitted" not in repo.git("log", "--format=%s")
    assert (repo.git("status", "--short", at=folder), contents(folder)) == ("", contents(repo.folder))


def test_the_bases_upstream_counts_as_the_base(roost, repo):
    teammate = Repository(roost, roost.project / "teammate")
    teammate.git("pull", "--quiet", str(repo.folder))
    repo.git("remote", "add", "--fetch", "origin", str(teammate.folder)), repo.git("branch", "-u", "origin/main")
    folder = repo.agent(worktree=True)
    teammate.commit("app.py", "theirs\n"), teammate.commit("their-file"), repo.git("fetch", "--quiet")
    repo.turn("echo mine > app.py")
    eventually(lambda: roost.client.pane("api")["conflicts"] == ["origin/main"])
    repo.turn("git checkout app.py; git merge origin/main; touch own")
    eventually(lambda: roost.client.pane("api")["conflicts"] == [])
    repo.commit("local")
    assert paths(roost.client.diff("api")) == ["own"]
    assert "commits of origin/main" in roost.client.land("api", squash=True)["note"]
    assert (repo.git("show", "--format=", "--name-only"), repo.git("rev-list", "main..origin/main")) == ("own", "")
    assert contents(folder) == contents(repo.folder)


def test_a_stopped_panes_check_does_not_get_the_daemons_environment(roost, repo):
    repo.configure("check = 'echo $PROJECT $LC_PAPER'")
    roost.json("new", "shell", "--name", "one", "--worktree", cwd=repo.folder, env={"PROJECT": "own", "LC_PAPER": "C"})
    roost.client.stop("one")
    assert roost.client.check("one")["output"] == "own C"
    roost.kill_daemon()
    roost.json("ls", env={"PROJECT": "another"})
    assert roost.json("check", "one", env={"PROJECT": "callers"})["output"] == "callers"
    assert roost.client._call("POST", "/v1/panes/one/check")["output"] == "C"  # as from a phone


def test_a_patch_is_exact_and_a_huge_one_is_cut(roost, repo):
    repo.commit("text", "a\n\nb\n")
    repo.git("config", "diff.suppressBlankEmpty", "true")
    folder = repo.worktree()
    (folder / "text").write_text("a\n\nc\n"), (folder / "binary").write_bytes(b"\0\1\2")
    patch = roost.run("diff", "one").stdout
    subprocess.run(["git", "apply"], input=patch, text=True, cwd=repo.folder, check=True)
    assert (contents(repo.folder), "\n a\n \n-b\n" in patch) == (contents(folder), True)
    (folder / "huge").write_text("a long line of text\n" * 450_000)
    cut = roost.run("diff", "one")
    assert (cut.returncode, "cut at 8 MiB" in cut.stderr, len(cut.stdout) <= 8 << 20) == (1, True, True)
