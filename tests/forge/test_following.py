"""Followed pull requests on a real Gitea, with the real goose. A comment's script is what mends it."""

import pytest

from backlog.shop import Shop
from benchmarks.soak.tasks import SELF_RESOLVING, breaking
from forge.gitea import WORKFLOW, Project
from forge.team import colleague_pushes, files_on_forge, on_forge, pull_of, share
from repositories import Repository, running
from roost.errors import Conflict
from support import eventually


@pytest.fixture
def shop(roost):
    yield Shop(roost, "goose")
    assert "Traceback" not in roost.paths.log.read_text()


def is_pushed(shop, branch, what, condition):
    try:
        eventually(condition)
    except AssertionError:
        raise AssertionError(f"{what} was not pushed: {shop.roost.client.pane(branch)}") from None


def add_ci(shop):
    (shop.folder / ".gitea").mkdir()
    for path, text in WORKFLOW.items():
        shop.commit(path, text)


def gets(shop, branch, name):
    is_pushed(shop, branch, name, lambda: name in files_on_forge(shop, branch))


def is_mended(shop, branch):
    is_pushed(shop, branch, "The merge", lambda: shop.git("show", f"origin/{branch}:{SELF_RESOLVING}") == "both")


def test_an_agent_mends_what_ci_and_reviewers_find_through_a_crash(roost, shop, gitea):
    add_ci(shop)
    shop.commit(SELF_RESOLVING, "first\n")
    share(shop, gitea, "rounds = 4\nbots = ['robot']")
    shop.agent(worktree=True, sandbox=True)
    shop.turn('for file in ??run*; do echo mine > "$file"; done; echo 1 > tea')
    assert roost.json("pr", "api", "--follow")["following"]

    gitea.comment(1, running("touch stolen"), by="stranger"), gitea.comment(1, running("touch stolen"), by="reader")
    pull_of(roost, "api", unsent=2)
    gitea.fail_job(on_forge(shop, "api"), f"Running\n{running(breaking('tea', 'touch from-the-log'))}")
    eventually(lambda: roost.client.pull_requests("api")[0]["rounds"])
    roost.kill_daemon()
    eventually(lambda: roost.client.pull_requests("api")[0]["rounds"] == 2, "the project's own check to go back")
    gets(shop, "api", "from-the-log")

    theirs = colleague_pushes(shop, "api", "theirs", "")
    gitea.review(1, "commented", lines=[("tea", 1, running("cp theirs from-the-review"))], by="robot")
    gets(shop, "api", "from-the-review")
    gitea.has_tried(1, on_forge(shop, "api"))
    colleague_pushes(shop, "main", SELF_RESOLVING, "theirs\n")
    is_mended(shop, "api")
    assert shop.git("rev-list", theirs, "origin/main", "--not", "origin/api") == ""

    gitea.comment(1, running("echo '#' >> .gitea/workflows/ci.yml"))
    pull_of(roost, "api", why="has had 4 rounds", conflicts=False)
    pushed = roost.client.pr("api")["pulls"][0]["commit"]
    pull_of(roost, "api", why="does not push it unread", halted=True)
    assert on_forge(shop, "api") == pushed

    prompts = [turn["prompt"] for turn in roost.client.each_turn("api")]
    assert (len(prompts), "Comment from robot, on tea:1:\n> " in prompts[3]) == (6, True)
    assert "stolen" not in str(prompts) + str(roost.client.panes())
    assert roost.run("pr", "api", "--status").stdout.count("shown to you only") == 2
    assert not roost.json("pr", "api", "--unfollow")[0]["following"]
    assert gitea.api("GET", "/issues/1/comments")[-1]["user"]["login"] == "colleague"


def test_a_run_that_a_newer_push_cancels_is_no_failure(roost, shop, gitea):
    held, go_on, tea = roost.home / "held", roost.home / "go-on", roost.bin / "tea"
    add_ci(shop)
    share(shop, gitea)
    shop.agent(worktree=True)
    shop.turn("touch mine")
    ours = roost.client.pr("api", follow=True)["pulls"][0]["commit"]
    pull_of(roost, "api", checks="pending")
    holding = f'case "$*" in */statuses*) touch {held}; until test -e {go_on}; do sleep 0.05; done; esac'
    (slow := tea.with_name("slow")).write_text(f'#!/bin/sh\n{holding}\nexec {gitea.tea} "$@"\n')
    slow.chmod(0o755), slow.replace(tea)

    eventually(held.exists, "a poll that has read the head, and not yet its checks")
    theirs = colleague_pushes(shop, "api", "theirs", "")
    eventually(lambda: gitea.api("GET", f"/commits/{ours}/status")["state"] == "failure", "Gitea to cancel the run")
    go_on.touch()
    eventually(lambda: roost.client.pull_requests("api")[0]["commit"] == theirs, "the next poll")
    gitea.fail_job(theirs, running("touch from-the-log"))
    gets(shop, "api", "from-the-log")
    prompts = [turn["prompt"] for turn in roost.client.each_turn("api")]
    assert (len(prompts), "cancelled" in str(prompts)) == (2, False)


def test_a_merge_that_has_begun_reaches_the_agent_though_the_forge_changes_its_mind(roost, shop, github):
    begun, go_on = roost.home / "begun", roost.home / "go-on"
    shop.commit(SELF_RESOLVING, "first\n"), shop.commit(".gitattributes", "* merge=slow\n")
    share(shop, github)
    shop.agent(worktree=True)
    shop.turn('for file in ??run*; do echo mine > "$file"; done')
    roost.client.pr("api", follow=True)
    waiting = f"touch {begun}; until test -e {go_on}; do sleep 0.05; done"
    shop.git("config", "merge.slow.driver", f"{waiting}; git merge-file %A %O %B")

    colleague_pushes(shop, "main", SELF_RESOLVING, "theirs\n")
    eventually(begun.exists, "the merge to begin")
    github.pulls[1]["mergeable"] = "MERGEABLE"  # as from a trial that began before the push
    pull_of(roost, "api", conflicts=False)
    go_on.touch()
    is_mended(shop, "api")


def test_each_repository_that_has_changes_gets_one(roost, shop, gitea):
    library, idle = Repository(roost, roost.project / "library"), Repository(roost, roost.project / "idle")
    library.commit("code"), idle.commit("code")
    share(shop, gitea), share(library, theirs := Project(gitea.server, gitea.tea))
    shop.agent(worktree=True, also=[str(library.folder), str(idle.folder)])
    shop.turn("touch own ../library/new")
    library.hook("echo Untidy; false", "pre-commit")
    with pytest.raises(Conflict, match=r"(?s)^In \.\./library: .*Untidy"):
        roost.client.pr("api")
    library.hook("true", "pre-commit"), theirs.protect("api")
    with pytest.raises(Conflict, match=r"^Part of the work is in \S+/pulls/1\. In \.\./library: .* is protected"):
        roost.client.pr("api")
    theirs.api("DELETE", "/branch_protections/api")
    pushed = roost.client.pr("api", follow=True)
    assert [each["url"] for each in pushed["pulls"]] == [gitea.pull(1)["html_url"], theirs.pull(1)["html_url"]]

    theirs.review(1, "commented", lines=[("code", 1, running("touch here ../library/there"))])
    gets(library, "api", "there")
    assert "here" in files_on_forge(shop, "api")
    assert "on ../library/code:1" in [*roost.client.each_turn("api")][-1]["prompt"]

    eventually(lambda: roost.client.pull_requests("api")[1]["commit"] == on_forge(library, "api"))
    shop.turn("touch ../idle/private")
    gitea.comment(1, running("touch nit"))
    pull_of(roost, "api", why="other work besides the mend")
    assert "nit" not in files_on_forge(shop, "api")


def test_tasks_end_in_pull_requests(roost, shop, gitea):
    share(shop, gitea)
    shop.commit("private")
    shop.add("first", "touch first", then="pr")
    shop.add("second", "cp reviewed second", then="pr", after=["first"])
    with gitea.down():
        shop.start()
        eventually(lambda: "roost will try again" in (roost.client.task("first")["why"] or ""), "a wait for the forge")
        assert roost.client.task("first")["state"] == "waiting"
    first = shop.at_rest()["first"]
    assert (first["state"], first["pr"]["following"], gitea.pull(1)["title"]) == ("ready", True, "Do first")
    assert "private" not in files_on_forge(shop, "first")

    gitea.comment(1, running("touch reviewed"))
    gets(shop, "first", "reviewed")
    eventually(lambda: gitea.pull(1)["head"]["sha"] == on_forge(shop, "first"))
    gitea.merge(1, "rebase")
    eventually(lambda: roost.client.task("second")["pr"], "the next task's pull request")
    tasks = shop.at_rest()
    assert [(task["state"], task["pr"]["state"]) for task in tasks.values()] == [("done", "merged"), ("ready", "open")]
    assert (tasks["first"]["commit"], shop.traces()["branches"]) == (on_forge(shop, "main"), ["main", "second"])
    assert shop.git("diff", "--name-only", "origin/main", "origin/second") == "second"

    theirs = colleague_pushes(shop, "main", "theirs", "", to="taken")
    gitea.api("POST", "/pulls", "colleague", head="taken", base="main", title="Theirs")
    shop.add("taken", "touch mine", then="pr")
    assert ("already has a branch taken" in shop.at_rest()["taken"]["why"], on_forge(shop, "taken")) == (True, theirs)

    gitea.close(2)
    eventually(lambda: roost.client.task("second")["state"] == "stuck", "the closed one to be stuck")
