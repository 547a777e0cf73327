import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from repositories import contents
from roost.errors import Conflict, RoostError
from support import alive, eventually


def with_work(repo, name="one"):
    """A worktree with one commit, and one file that is not committed."""
    folder = Path(repo.new(f"topic/{name}", name)["cwd"])
    repo.commit(f"{name}-committed", at=folder)
    (folder / f"{name}-loose").write_text("loose")
    return folder


def everything(repo, folder):
    views = [(contents(at), repo.git("status", "--short", "--branch", at=at)) for at in (repo.folder, folder)]
    return views, repo.git("for-each-ref"), repo.git("worktree", "list")


@pytest.mark.parametrize(
    ("moved", "flags", "subjects"),
    [
        (False, [], ["Done", "one-committed"]),
        (True, [], ["Merge branch 'topic/one' into main", "later"]),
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
def test_a_crash_leaves_all_of_a_landing_or_none(roost, repo, during):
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
    before = everything(repo, folder)
    with roost.popen("land", "one"):
        pid = int(eventually(lambda: stuck.exists() and stuck.read_text()))
        roost.kill_daemon()
    repaired = roost.client.diagnostics()["last_start"]["repaired"]
    assert not alive(pid)
    if during == "check":
        assert everything(repo, folder) == before
    else:
        assert repaired == ["Finished a landing on main."]
        assert contents(repo.folder) == contents(folder)
        assert [repo.git("status", "--short", at=at) for at in (repo.folder, folder)] == ["", ""]
        assert repo.git("rev-parse", "main") == repo.git("rev-parse", "topic/one")


def test_discard_drops_all_and_says_how_to_get_it_back(roost, repo):
    folder = with_work(repo)
    work = contents(folder)
    repo.git("init", "--quiet", "nested", at=folder)
    with pytest.raises(Conflict, match="nested"):
        roost.client.discard("one")
    subprocess.run(["rm", "-rf", folder / "nested"], check=True)
    way_back = roost.run("rm", "one", "--discard").stdout.partition("back: ")[2]
    assert repo.traces() == {"branches": ["main"], "worktrees": 0, "folders": [], "listed": [], "panes": []}
    repo.git("reflog", "expire", "--expire=now", "--all"), repo.git("gc", "--quiet", "--prune=now")
    subprocess.run(way_back, shell=True, check=True)
    assert contents(repo.new("topic/one")["cwd"]) == work
