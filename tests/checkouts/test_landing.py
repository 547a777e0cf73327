from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from repositories import Repository, contents, running
from roost.errors import RoostError
from support import alive, eventually
from ui.outer import Outer


def with_work(repo, name="one"):
    """A worktree with one commit, and one file that is not committed."""
    folder = Path(repo.new(f"topic/{name}", name)["cwd"])
    repo.commit(f"{name}-committed", at=folder)
    (folder / f"{name}-loose").write_text("loose")
    return folder


def everything(repo, folder):
    views = [(contents(at), repo.git("status", "--short", "--branch", at=at)) for at in (repo.folder, folder)]
    return views, repo.git("for-each-ref")


@pytest.mark.parametrize(
    ("moved", "flags", "subjects"),
    [
        (False, [], ["Done", "one-committed"]),
        (True, [], ["Done", "later"]),
        (False, ["--squash"], ["Done", ".roost.toml"]),
        (True, ["--squash"], ["Done", "later"]),
    ],
)
def test_land_checks_the_result_and_moves_the_base(roost, repo, moved, flags, subjects):
    (repo.folder / ".env").touch()
    needs = "test -e one-loose -a -e .env -a -e build" + " -a -e later" * moved
    repo.configure(f"copy = ['.env']\nsetup = 'mkdir build'\ncheck = '{needs}'")
    folder = with_work(repo)
    if moved:
        repo.commit("later")
    (repo.folder / "app.py").write_text("my own work")
    before = repo.git("rev-parse", "main")
    done = roost.json("land", "one", "-m", "Done", *flags)
    assert (done["before"], done["commit"], done["check"]["passed"]) == (before, repo.git("rev-parse", "main"), True)
    assert repo.git("log", "-2", "--first-parent", "--format=%s").split("\n") == subjects
    assert (repo.git("status", "--short"), (repo.folder / "one-loose").read_text()) == ("M app.py", "loose")
    assert (repo.git("rev-parse", "HEAD", at=folder), repo.git("status", "--short", at=folder)) == (done["commit"], "")
    assert roost.client.diff("one")["files"] == []
    assert "nothing to land" in roost.run("land", "one").stderr
    roost.client.remove("one"), roost.client.prune_worktrees()
    assert (repo.traces()["branches"], repo.traces()["worktrees"]) == (["main"], 0)


def test_a_landing_that_fails_changes_nothing(roost, repo):
    repo.configure("check = 'test ! -e breaks'")
    folder = with_work(repo)

    def refused():
        before = everything(repo, folder)
        try:
            return roost.client.land("one")
        except RoostError as error:
            return str(error)
        finally:
            assert everything(repo, folder) == before

    (repo.folder / "one-loose").write_text("mine")
    assert "would overwrite uncommitted work" in refused()
    (repo.folder / ".git/info/exclude").write_text("one-committed")
    (repo.folder / "one-loose").rename(repo.folder / "one-committed")
    assert "one-committed" in refused()
    (repo.folder / "one-committed").unlink()
    repo.commit("one-loose", "theirs")
    assert refused()["conflicts"] == ["one-loose"]
    repo.git("reset", "--hard", "HEAD~")
    repo.hook("echo a secret; exit 1", "pre-commit")
    assert "a secret" in refused()
    repo.hook("", "pre-commit")
    (lock := repo.folder / ".git/refs/heads/main.lock").touch()
    assert "main.lock" in refused()
    lock.unlink()
    repo.commit("breaks")
    assert refused()["check"]["merged_with"] == "main"
    roost.client.trust(str(repo.folder), revoke=True)
    assert "not trusted" in refused()
    repo.git("switch", "--quiet", "--create", "elsewhere")
    assert roost.client.land("one", check=False)["commit"] == repo.git("rev-parse", "main")
    assert not (repo.folder / "one-loose").exists()


def test_several_land_at_once(roost, repo):
    repo.configure("check = 'true'")
    repo.new(None, "bystander")
    for name in "abc":
        with_work(repo, name)
    with ThreadPoolExecutor(3) as pool:
        assert [done["landed"] for done in pool.map(roost.client.land, "abc")] == [True] * 3
    assert (len(list(repo.folder.glob("?-*"))), repo.git("status", "--short")) == (6, "")
    assert roost.client.diff("bystander")["files"] == []


@pytest.mark.parametrize("during", ["check", "files", "refs/heads/main", "refs/heads/topic/one"])
def test_a_landing_goes_on_after_a_crash(roost, repo, during):
    repo.unconfine()
    stuck = roost.home / "stuck"
    stall = f"if [ ! -e {stuck} ]; then echo $$ > {stuck}; exec sleep 600; fi"
    repo.configure(f"check = '{stall if during == 'check' else 'true'}'")
    folder = with_work(repo)
    repo.commit("later")
    if during == "files":  # the first is written, and the second is not
        (repo.folder / ".git/info/attributes").write_text("one-loose filter=slow")
        repo.git("config", "filter.slow.smudge", f'if [ "$PWD" = {repo.folder} ]; then {stall}; fi; cat')
    elif during != "check":
        repo.hook(f'grep -q " {during}$" || exit 0; {stall}', "reference-transaction")
    with roost.popen("land", "one") as waiting:
        pid = int(eventually(lambda: stuck.exists() and stuck.read_text()))
        roost.kill_daemon()
        assert "Landed topic/one on main" in waiting.communicate()[0]
    (repaired,) = roost.client.diagnostics()["last_start"]["repaired"]
    assert repaired == ("Went on with a landing on main." if during == "check" else "Finished a landing on main.")
    assert (alive(pid), contents(repo.folder), len(roost.client.landings())) == (False, contents(folder), 1)
    assert [repo.git("status", "--short", at=at) for at in (repo.folder, folder)] == ["", ""]
    assert repo.git("rev-parse", "main") == repo.git("rev-parse", "topic/one")


def stalling(roost):
    """A line of shell that waits until the file `go` is there, and a function that waits until it has begun."""
    began, go = roost.home / "began", roost.home / "go"
    line = f"echo $$ >> {began}; until [ -e {go} ]; do sleep 0.05; done"
    return line, lambda count=1: eventually(lambda: began.exists() and began.read_text().split()[count - 1 :]), go


def test_a_landing_is_cancelled_by_a_stop_or_on_request_and_the_queue_goes_on(roost, repo):
    repo.unconfine()
    stall, begun, go = stalling(roost)
    repo.configure("check = 'true'")
    for name in "abc":
        with_work(repo, name)
    repo.hook(stall, "pre-commit")
    queued = [roost.client.land(name, wait=False) for name in "abc"]
    (pid,) = begun()
    assert [each["phase"] for each in roost.json("landings")] == ["preparing", "queued", "queued"]
    assert roost.client.land("c", revision=queued[2]["revision"], wait=False)["id"] == queued[2]["id"]
    assert roost.json("land", "topic/b", "--cancel")["phase"] == "cancelled"
    roost.client.stop("a")
    assert not alive(int(pid))
    go.touch()
    assert [roost.client.landing(each["id"])["phase"] for each in queued] == ["cancelled", "cancelled", "landed"]
    assert sorted(file.name for file in repo.folder.glob("?-*")) == ["c-committed", "c-loose"]
    assert roost.client.land("c", revision=queued[2]["revision"])["commit"] == repo.git("rev-parse", "main")


def test_slow_hooks_in_many_landings_hold_up_no_other_pane(roost, repo):
    stall, begun, go = stalling(roost)
    for name in "abcdefgh":  # more than a pool of threads has
        other = Repository(roost, roost.project / name)
        other.unconfine()
        other.commit("first")
        with_work(other, name)
        other.hook(stall, "pre-commit")
        roost.client.land(name, wait=False)
    begun(8)
    repo.agent()
    assert repo.turn("touch made")["changes"]["files"] == 1
    roost.client.stop("api")
    go.touch()
    assert all(roost.client.landing(each["id"])["landed"] for each in roost.client.landings())


def test_a_base_that_moves_during_the_landing_is_merged_and_checked_anew(roost, repo):
    repo.unconfine()
    stall, begun, go = stalling(roost)
    repo.configure("check = 'ls'")
    folder = with_work(repo)
    repo.hook(stall, "pre-commit")
    queued = roost.client.land("one", wait=False)
    begun()
    (folder / "written-since").touch()
    (repo.folder / "later").touch(), repo.git("add", "later"), repo.git("commit", "--no-verify", "-m", "later")
    go.touch()
    assert "later" in roost.client.landing(queued["id"])["check"]["output"]
    assert (repo.git("status", "--short", at=folder), (repo.folder / "written-since").exists()) == (
        "?? written-since",
        False,
    )


def test_the_clean_checkout_stays_warm_and_checks_a_tree_once(roost, repo):
    repo.configure("check = 'mkdir -p build; echo >> build/runs; wc -l < build/runs; test ! -e litter && touch litter'")
    with_work(repo), with_work(repo, "two")
    (lock := repo.folder / ".git/refs/heads/main.lock").touch()
    assert "main.lock" in roost.run("land", "one").stderr
    lock.unlink()
    assert [roost.client.land(name)["check"]["output"].strip() for name in ("one", "two")] == ["1", "2"]


def test_a_rename_that_changes_only_case_is_undone_and_lands(roost, repo):
    """On macOS both names lead to one file."""
    folder = repo.agent(worktree=True)
    before = contents(folder)
    repo.turn("git mv app.py App.py")
    after = contents(folder)
    roost.client.undo("api")
    assert contents(folder) == before != after
    roost.client.redo("api")
    roost.client.land("api")
    assert contents(repo.folder) == after


def test_the_message_is_the_users_or_names_the_files(roost, repo):
    repo.agent(worktree=True)
    roost.ask("api", "Use token abc123. " + running("touch one"))
    roost.client.land("api")
    assert repo.git("log", "-1", "--format=%B") == "api: change one"
    repo.turn("touch two")
    repo.git("config", "--global", "core.editor", "sed -i.bak '1s/.*/#7 Edited/'")
    with Outer(roost, "land", "api") as outer:
        outer.shows("Landed api on main")
    assert repo.git("log", "-1", "--format=%B") == "#7 Edited"
