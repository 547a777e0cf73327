import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from repositories import Repository
from roost.client import Client
from roost.errors import Invalid, NotFound, RoostError, Taken
from support import alive, eventually

NO_TRACE = {"branches": ["main"], "worktrees": 0, "folders": [], "listed": [], "panes": []}


@pytest.fixture
def repo(roost):
    made = Repository(roost, roost.project / "my repo")
    made.commit("src/first")
    yield made
    for pane in roost.client.panes():
        roost.client.remove(pane["name"])
    for folder in (made.folder, roost.paths.state / "worktrees"):
        shutil.rmtree(folder, ignore_errors=True)
    roost.client.prune_worktrees()
    assert roost.client.worktrees() == []


def test_a_pane_gets_its_own_worktree_and_a_prune_undoes_it(roost, repo):
    elsewhere = {"GIT_DIR": str(roost.home)}  # as in a git hook
    started = roost.json("new", "goose", "--worktree", "fix/login", cwd=repo.folder / "src", env=elsewhere, umask=0o022)
    (tree,) = roost.json("worktrees")
    assert (started["branch"], started["cwd"]) == ("fix/login", f"{tree['path']}/src")
    assert (tree["panes"], tree["changes"], tree["unmerged"]) == (["goose"], 0, 0)
    assert repo.git("branch", "--show-current", at=tree["path"]) == "fix/login"
    assert Path(started["cwd"], "first").stat().st_mode & 0o777 == 0o644
    assert (repo.git("branch", "--show-current"), repo.git("status", "--porcelain")) == ("main", "")
    roost.client.stop("goose")
    kept = roost.run("worktrees", "prune", "fix/login")
    assert (kept.returncode, kept.stdout) == (1, "fix/login  Kept. It is used by goose.\n")
    roost.client.remove("goose")
    assert roost.run("worktrees", "prune").stdout == "fix/login  Removed.\n"
    assert repo.traces() == NO_TRACE


def test_work_of_every_kind_is_kept(roost, repo):
    repo.git("config", "status.showUntrackedFiles", "no")
    names = ("edited", "untracked", "staged", "committed", "detached", "locked", "entered", "deleted", "merged")
    at = {name: repo.left(name) for name in names}
    (at["edited"] / "src/first").write_text("changed")
    (at["untracked"] / "new").touch()
    (at["staged"] / "new").touch(), repo.git("add", "new", at=at["staged"])
    repo.git("checkout", "--quiet", "--detach", at=at["detached"])
    for name in ("committed", "detached", "deleted", "merged"):
        repo.commit(name, at=at[name])
    shutil.rmtree(at["deleted"])
    repo.git("worktree", "lock", at["locked"])
    repo.git("merge", "merged")
    roost.new("visitor", "shell", args=["sh", "-c", 'cd "$0"; echo there; cat', str(at["entered"])])
    roost.shows("visitor", "there")
    results = {tree["branch"]: tree for tree in roost.client.prune_worktrees()}
    assert [name for name in names if not results[name]["kept"]] == ["merged"]
    assert [name for name in names if results[name]["changes"]] == ["edited", "untracked", "staged"]
    assert [name for name in names if results[name]["unmerged"]] == ["committed", "detached", "deleted"]
    assert [name for name in names if not at[name].exists()] == ["deleted", "merged"]
    assert set(repo.traces()["branches"]) == {"main", *names} - {"merged"}
    with pytest.raises(NotFound):
        roost.client.prune_worktrees("main")


def test_a_commit_that_only_another_worktree_has_is_not_merged(roost, repo):
    first, second = repo.left("first"), repo.left("second")
    repo.commit("work", at=first)
    repo.git("merge", "first", at=second)
    assert [tree["unmerged"] for tree in roost.client.prune_worktrees() if tree["kept"]] == [1, 1]


def test_a_worktree_is_taken_up_again_but_never_shared(roost, repo):
    path = repo.left("topic")
    (path / "draft").touch()
    with pytest.raises(Invalid):
        repo.new("topic", args=["no-such-command"])
    assert (repo.new("topic")["cwd"], (path / "draft").exists()) == (str(path), True)
    for branch in ("topic", "main"):
        with pytest.raises(Taken):
            repo.new(branch, name="two")
    roost.client.remove("one")
    shutil.rmtree(path)
    assert Path(repo.new("topic")["cwd"], "src/first").exists()


def test_an_existing_branch_is_used_and_never_deleted(roost, repo):
    repo.git("branch", "old")
    repo.commit("later")
    with pytest.raises(Invalid):
        repo.new("old", args=["no-such-command"])
    assert not (repo.left("old") / "later").exists()
    roost.client.prune_worktrees()
    assert repo.traces() == NO_TRACE | {"branches": ["main", "old"]}


def test_a_remote_branch_is_tracked(repo):
    repo.git("remote", "add", "origin", "../nowhere")
    repo.git("update-ref", "refs/remotes/origin/theirs", "HEAD")
    repo.commit("later")
    path = repo.left("theirs")
    assert (repo.git("rev-parse", "--abbrev-ref", "@{u}", at=path), (path / "later").exists()) == (
        "origin/theirs",
        False,
    )


def test_several_start_at_once_in_folders_of_their_own(repo):
    with ThreadPoolExecutor(4) as pool:
        panes = list(pool.map(repo.new, ["a/b", "a-b", "c", "größe"], "wxyz"))
    assert [repo.git("branch", "--show-current", at=pane["cwd"]) for pane in panes] == ["a/b", "a-b", "c", "größe"]


@pytest.mark.parametrize("branch", ["", "-f", "a b", "../up", "HEAD", "@{-1}", "x.lock", "\udcff"])
def test_a_bad_branch_name_is_refused(repo, branch):
    with pytest.raises(Invalid, match="name of a branch"):
        repo.new(branch)
    assert repo.traces() == NO_TRACE


def test_a_failed_start_names_its_step_and_leaves_nothing(roost, repo):
    with pytest.raises(Invalid, match="find a git repository"):
        repo.new("topic", cwd=str(roost.home))
    with pytest.raises(Invalid, match="no commit"):
        repo.new("topic", cwd=str(Repository(roost, roost.project / "empty").folder))
    with pytest.raises(RoostError, match="create the branch main/sub"):
        repo.new("main/sub")
    with pytest.raises(Invalid, match="no-such-command"):
        repo.new("topic", args=["no-such-command"])
    assert repo.traces() == NO_TRACE
    repo.hook("touch litter; echo no licence >&2; exit 1")
    with pytest.raises(RoostError, match=r"check out the worktree of topic.*no licence"):
        repo.new("topic")
    assert repo.traces() == NO_TRACE


@pytest.mark.parametrize("during", ["branch", "checkout", "hook"])
def test_a_crash_halfway_leaves_nothing(roost, repo, during):
    repo.unconfine()
    stuck = repo.folder / ".git/stuck"
    stall = f"if [ ! -e '{stuck}' ]; then echo $$ > '{stuck}'; exec sleep 600; fi"
    if during == "branch":
        repo.hook(f'[ "$1" = committed ] || exit 0; {stall}', "reference-transaction")
    elif during == "checkout":
        (repo.folder / ".git/info/attributes").write_text("* filter=slow")
        repo.git("config", "filter.slow.smudge", stall)
    else:
        repo.hook(stall)
    with roost.popen("new", "shell", "--worktree", "topic", cwd=repo.folder) as starting:
        pid = int(eventually(lambda: stuck.exists() and stuck.read_text()))
        roost.kill_daemon()
        assert starting.wait() == 1
    assert "topic" in repo.git("branch")
    assert "worktree of topic" in roost.client.diagnostics()["last_start"]["repaired"][-1]
    assert (repo.traces(), alive(pid)) == (NO_TRACE, False)


def test_a_worktree_is_furnished_before_its_pane_starts(roost, repo):
    repo.commit(".gitignore", "*.key\n.env\nready\n")
    repo.commit(".worktreeinclude", "*.key\r\nloose\r\n")
    for name in (".env", "src/a.key", "loose"):
        (repo.folder / name).write_text("secret")
    repo.configure("copy = ['.env']\nsetup = 'echo $ROOST_PORT > ready'", trusted=False)
    assert "not trusted" in roost.run("new", "shell", "--worktree", "untrusted", cwd=repo.folder).stderr
    roost.client.trust(str(repo.folder), sandbox=repo.confined)
    one, two = (repo.new(name, name, args=["sh", "-c", "echo $(cat ready)=$ROOST_PORT; cat"]) for name in "ab")
    roost.shows("a", f"{one['port']}={one['port']}")
    assert one["port"] != two["port"]
    assert " " not in one["cwd"]
    assert [Path(one["cwd"], name).exists() for name in (".env", "src/a.key", "loose")] == [True, True, False]
    assert not Path(roost.client.pane("shell")["cwd"], "ready").exists()
    echo = ("sh", "-c", "echo $PWD $ROOST_PORT; exit 3")
    here, served = roost.run("exec", "b", "--", *echo), roost.client.exec("b", echo)
    assert (here.returncode, here.stdout) == (3, f"{two['cwd']} {two['port']}\n") == tuple(served.values())


def test_a_failed_setup_is_shown_and_nothing_starts(roost, repo):
    repo.configure("setup = 'touch litter; echo no such package; exit 7'")
    with pytest.raises(RoostError, match=r"status 7\.\n  no such package"):
        repo.new("topic")
    assert repo.traces() == NO_TRACE
    repo.configure("setup = 'sleep 600'")
    with roost.popen("new", "shell", "--worktree", "topic", cwd=repo.folder) as starting:
        eventually(lambda: "setup is running" in roost.run("ls").stdout)
        roost.run("rm", "shell")
        assert "stopped during its setup" in starting.communicate()[1]
    assert repo.traces() == NO_TRACE


def test_a_branch_starts_from_its_base_and_lands_on_it(roost, repo):
    repo.git("branch", "release")
    repo.configure("base = 'main'")
    repo.git("switch", "--quiet", "--create", "mine"), repo.commit("private")
    usual, chosen = repo.new("usual"), repo.new("chosen", "two", base="release")
    heads = [repo.git("rev-parse", "HEAD", at=pane["cwd"]) for pane in (usual, chosen)]
    assert heads == repo.git("rev-parse", "main", "release").split()
    Path(chosen["cwd"], "fix").touch()
    assert roost.client.land("two")["base"] == "release"
    with pytest.raises(Invalid, match="no branch, tag or commit"):
        repo.new("third", "three", base="--all")


def test_a_squashed_branch_is_pruned_even_after_later_edits(roost, repo):
    for name in ("fresh", "edited"):
        path = repo.left(name)
        repo.commit(name, "one\n", at=path), repo.commit(name, "two\n", at=path)
        repo.git("merge", "--quiet", "--squash", name), repo.git("commit", "-m", "Squashed")
    repo.commit("edited", "three\n")
    roost.client.prune_worktrees()
    assert repo.traces() == NO_TRACE


def test_a_worktree_with_a_submodule_is_pruned_once_it_is_clean(roost, repo):
    library = Repository(roost, roost.project / "library")
    library.commit("code")
    local = ("-c", "protocol.file.allow=always", "submodule", "--quiet")
    repo.git(*local, "add", str(library.folder)), repo.git("commit", "-m", "Library")
    path = repo.left("topic")
    repo.git(*local, "update", "--init", at=path)
    repo.git("switch", "--quiet", "--create", "unpushed", at=path / "library")
    repo.commit("more", at=path / "library"), repo.git(*local, "update", at=path)
    assert "library" in roost.client.prune_worktrees()[0]["kept"]
    repo.git("branch", "-D", "unpushed", at=path / "library")
    roost.client.prune_worktrees()
    assert repo.traces() == NO_TRACE


def test_a_bare_layout_is_filed_under_its_project(roost, repo):
    repo.commit(".roost.toml", "check = 'true'")
    shop = roost.project / "shop"
    repo.git("clone", "--quiet", "--bare", ".", str(shop / ".bare"))
    (shop / ".git").write_text("gitdir: ./.bare\n")
    repo.git("worktree", "add", "--quiet", "main", at=shop)
    pane = repo.new("topic", cwd=str(shop / "main"))
    assert (Path(pane["cwd"]).parent.name, pane["project"]) == ("shop", str(shop))
    assert roost.client.trust(pane["cwd"], sandbox=False)["file"] == str(shop / "main/.roost.toml")
    Path(pane["cwd"], "new").touch()
    assert roost.client.land("one")["landed"] and (shop / "main/new").exists()


def test_a_state_folder_with_a_space_is_not_used_for_worktrees(roost, repo):
    home = roost.folder / "Application Support"
    client = Client(home, env=roost.env | {"ROOST_HOME": str(home)})
    try:
        pane = client.create("shell", cwd=str(repo.folder), worktree="topic")
        assert pane["cwd"] == f"{roost.home}/.local/state/roost/worktrees/my-repo/topic"
    finally:
        client.remove("shell")


def test_a_session_of_a_pruned_worktree_is_offered_its_repository(roost, repo):
    repo.agent(worktree="topic")
    session = roost.ask("api", "[[say:Hello.]]")["session"]
    roost.client.remove("api"), roost.client.prune_worktrees()
    assert f"--cwd {repo.folder}" in roost.run("resume", "goose", session).stderr
