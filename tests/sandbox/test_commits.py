"""An agent commits on its branch, and can do nothing else to the repository."""

import shutil
import venv

import pytest

from boxes import Box
from repositories import Repository
from support import eventually


def commit(box, name):
    made = box.says(f"echo {name} > {name} && git add {name} && git commit -qm {name} && git rev-parse HEAD")
    box.roost.client.explain(box.name)  # which has the pane take a step
    return made


def test_its_commits_arrive_and_no_other_change_does(bare, shop):
    shop.git("remote", "add", "origin", "https://me:a-decoy@example.invalid/shop")
    before, config = shop.git("rev-parse", "main"), (shop.folder / ".git/config").read_text()
    box = Box(bare, cwd=str(shop.folder), worktree="work")
    made = commit(box, "one")
    assert shop.git("log", "--format=%H %an", "-1", "work") == f"{made} Test"
    assert shop.git("status", "--porcelain", at=box.folder) == ""
    assert box.says("git remote get-url origin") == "https://example.invalid/shop"

    box.says("git branch -f main HEAD; git tag v1; git config core.fsmonitor 'touch ran'")
    box.can(
        f"cd {shop.folder}/.git; echo > hooks/pre-commit; echo > refs/heads/main; rm -rf objects /run/roost/objects/*"
    )
    amended = box.says("git -c core.fsmonitor= commit -q --amend -m other && git rev-parse HEAD")
    bare.client.stop("box")
    assert shop.git("for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/tags").split() == [
        *(before, "refs/heads/main"),
        *(amended, "refs/heads/work"),
    ]
    assert (shop.folder / ".git/config").read_text() == config
    assert not (shop.folder / ".git/hooks/pre-commit").exists()
    shop.git("fsck", "--strict")


def test_it_follows_what_the_user_does_to_the_branch(bare, shop):
    shop.commit("both", "base\n")
    box = Box(bare, cwd=str(shop.folder), worktree="work")
    shop.commit("theirs", at=box.folder)
    shop.commit("both", "main\n")
    bare.client.explain("box")
    assert box.says("git log --format=%s -1; git log --format=%s -1 main; git status --porcelain") == "theirs\nboth"

    commit(box, "both")
    assert "CONFLICT" in shop.git("-c", "alias.try=!git merge main || true", "try", at=box.folder)
    bare.client.explain("box")
    assert box.says("git status --porcelain") == "UU both"
    merged = commit(box, "both")
    assert shop.git("rev-parse", "work", "work^2").split() == [merged, shop.git("rev-parse", "main")]
    assert shop.git("status", "--porcelain", at=box.folder) == ""
    assert "MERGE_HEAD" not in str(list((shop.folder / ".git/worktrees").rglob("*")))


def test_a_commit_is_kept_if_the_branch_moved_while_no_daemon_ran(bare, shop):
    box = Box(bare, cwd=str(shop.folder), worktree="work")
    with bare.stopped_daemon():
        made = box.says("git commit -q --allow-empty -m inside && git rev-parse HEAD")
        shop.commit("outside", at=box.folder)
    assert made[:12] in eventually(lambda: bare.client.pane("box")["warnings"])[0]
    assert shop.git("rev-parse", f"refs/roost/sandbox/{made[:12]}") == made
    assert shop.git("log", "--format=%s", "-1", "work") == "outside"


def test_in_the_main_checkout_what_git_would_run_stays_the_users(bare, shop):
    shop.commit(".husky/pre-commit", "#!/bin/sh\necho hooked > hooked\n")
    (shop.folder / ".husky/pre-commit").chmod(0o755)
    shop.git("config", "core.hooksPath", ".husky")
    (shop.folder / "staged").write_text("the user's")
    box = Box(bare, cwd=str(shop.folder))
    shop.git("add", "staged")
    assert not box.can("echo planted >> .husky/pre-commit")
    assert not box.can("mv .husky old")
    nested = (
        "git init -q sub && git -C sub commit -q --allow-empty -m x && git -C sub config core.fsmonitor 'touch ../ran'"
    )
    box.says(f"{nested} && git add sub; rm -f ran")
    made = commit(box, "one")
    (shop.folder / "ran").unlink(missing_ok=True)
    assert (shop.git("rev-parse", "main"), (shop.folder / "hooked").exists()) == (made, True)
    assert "A  staged" in shop.git("status", "--porcelain")
    assert not (shop.folder / "ran").exists()


def test_a_hook_finds_the_environment_that_it_names_in_the_main_checkout(bare, shop):
    venv.create(shop.folder / ".venv", symlinks=True)
    [packages] = shop.folder.glob(".venv/lib/*/site-packages")
    (packages / "linter.py").write_text("print('linted')")
    (shop.folder / ".env").write_text("a decoy")
    shop.hook(f'INSTALL_PYTHON={shop.folder}/.venv/bin/python\nexec "$INSTALL_PYTHON" -mlinter', "pre-commit")
    box = Box(bare, cwd=str(shop.folder), worktree="work")
    assert box.says("git commit -q --allow-empty -m one") == "linted"
    assert not box.can(f"cat {shop.folder}/.env || touch {packages}/planted")
    (box.folder / "new").write_text("work")
    assert bare.run("land", "box").returncode == 0


@pytest.mark.skipif(not shutil.which("git-crypt"), reason="git-crypt is not installed")
def test_it_commits_beside_encrypted_files_without_their_key(bare, shop):
    shop.git("crypt", "init")
    shop.commit(".gitattributes", "*.key filter=git-crypt diff=git-crypt\n")
    shop.commit("it's a.key", "one\n")
    box = Box(bare, cwd=str(shop.folder), worktree="work")
    box.says("echo two | tee -a *.key; echo > new")
    assert box.says("git add -A && git log -p >/dev/null && git status -s") == "A  new"
    assert not box.can(f"cat {shop.folder}/.git/git-crypt/keys/default || (echo > new.key; git add new.key)")
    commit(box, "other")
    assert bare.run("land", "box").returncode == 0
    assert (shop.folder / "it's a.key").read_text() == "one\ntwo\n"
    assert shop.git("grep", "-l", "GITCRYPT", "main").splitlines() == ["main:it's a.key", "main:new.key"]


def test_links_and_fifos_in_its_clone_lead_nowhere(bare, shop):
    (decoy := bare.home / "decoys").mkdir()
    (decoy / "work").write_text("a decoy")
    box = Box(bare, cwd=str(shop.folder), worktree="work")
    box.says(
        f'cd "$(git rev-parse --git-dir)"; rm -r refs/heads packed-refs index info; ln -s {decoy} refs/heads; '
        f"ln -s {decoy} info; ln -s {decoy}/work index; mkfifo packed-refs"
    )
    bare.client.stop("box")
    shop.commit("outside", at=box.folder)
    bare.client.resume("box")
    assert {path.name: path.read_text() for path in decoy.iterdir()} == {"work": "a decoy"}
    assert box.says("git log --format=%s -1") == "outside"


@pytest.mark.linux("git has a clone of each repository")
def test_it_commits_in_a_further_repository_too_and_has_no_more_of_that(bare, shop):
    library = Repository(bare, bare.home / "library")
    library.commit("price"), library.configure("[policy]\ndeny = ['make release']")
    (library.folder / "decoy").touch()
    (bare.home / "at-work").write_text("[user]\nname = Librarian\n")
    library.git("config", "--global", "includeIf.gitdir:~/library/.path", "~/at-work")
    before, box = (
        library.git("rev-parse", "main"),
        Box(bare, cwd=str(shop.folder), worktree="work", also=[str(library.folder)]),
    )
    made = commit(box, "one")
    box.says("cd ../library && echo 4 > price && git commit -qam Four && git branch -f main HEAD")
    for script in (f"cat {library.folder}/decoy", "echo >> ../library/.roost.toml", "echo > ../library/.git"):
        assert not box.can(script), script
    eventually(lambda: library.git("log", "-1", "--format=%s %an", "work") == "Four Librarian")
    assert (shop.git("rev-parse", "work"), library.git("rev-parse", "main")) == (made, before)
    assert bare.client.exec("box", ["cat", "../library/price"])["output"] == "4\n"
    assert bare.client.test_policy("make release", pane="box")["decision"] == "deny"
