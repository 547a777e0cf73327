"""What each forge is asked, through its real CLI."""

import asyncio
import time
from dataclasses import replace

import pytest
from jsonschema import ValidationError

from forge.gitea import WORKFLOW, Project
from repositories import Repository
from roost.checkouts.git import Git
from roost.errors import Invalid
from roost.forge.services.finding import connect, find_target
from roost.forge.services.service import ForgeError, ForgeUser, RateLimited, SignedOut, Unreachable
from roost.sandbox.launcher import Environment
from support import eventually

run = asyncio.run
AWKWARD = '@/etc/hostname, "quoted", {owner} $HOME é'


@pytest.fixture(params=["gitea", "github"])
def forge(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def clone(bare):
    repository = Repository(bare, bare.project / "clone")
    repository.commit("code", "one\ntwo\nthree\n")
    return repository


def service_for(forge, clone):
    return connect(forge.repository, Environment(clone.roost.env))


def target(clone, branch="work"):
    return run(find_target(Git(str(clone.folder), Environment(clone.roost.env)), branch, "main"))


def push(clone, *branches, remote="origin", name="code", text="one\n2\nthree\n"):
    """A commit on main's tip, as these branches."""
    clone.git("switch", "--quiet", "--detach", "main")
    clone.commit(name, text)
    clone.git("push", "--quiet", remote, *(f"HEAD:refs/heads/{branch}" for branch in branches))
    return clone.git("rev-parse", "HEAD")


def opened(service, branch="work"):
    return run(service.open_pull(service.repository, branch, "main", "Work", "", False)).number


def polled(service, number, condition=lambda status: True):
    return eventually(lambda: condition(status := run(service.poll([number]))[number]) and status, "a poll to show it")


def test_a_pull_request_is_opened_found_updated_and_merged(forge, clone):
    forge.attach(clone)
    service, here = service_for(forge, clone), forge.repository
    head = push(clone, "topic/a+b")
    assert run(service.find_pull(here, "topic/a+b")) is None

    pull = run(service.open_pull(here, "topic/a+b", "main", AWKWARD, f"true\n\n{AWKWARD}\n", True))
    assert (pull.title, pull.body, pull.draft, pull.head) == (AWKWARD, f"true\n\n{AWKWARD}\n", True, head)
    assert forge.pull(pull.number)["draft"] and pull.url.startswith(here.url)
    assert run(service.find_pull(here, "topic/a+b")) == pull
    assert run(service.find_pull(replace(here, owner="stranger"), "topic/a+b")) is None
    assert run(service.update_pull(pull.number, title="12")) == replace(pull, title="12")
    assert run(service.update_pull(pull.number, body="")) == replace(pull, title="12", body="")
    assert not any(polled(service, pull.number).conflicts for _ in range(2))
    with pytest.raises(ForgeError, match="already exists"):
        opened(service, "topic/a+b")

    push(clone, "clashing", text="one\nTWO\nthree\n"), push(clone, "work")
    clashing, work = opened(service, "clashing"), opened(service)
    forge.close(pull.number), forge.merge(work, "squash")
    clone.git("fetch", "--quiet")
    found = run(service.poll([pull.number, work, 999]))
    assert {number: (each.pull.state, each.merge_commit) for number, each in found.items()} == {
        pull.number: ("closed", None),
        work: ("merged", clone.git("rev-parse", "origin/main")),
    }
    assert polled(service, clashing, lambda status: status.conflicts).pull.state == "open"


def test_a_poll_has_every_comment_and_knows_who_can_push(forge, clone):
    forge.attach(clone)
    push(clone, "work")
    service = service_for(forge, clone)
    number = opened(service)
    assert (polled(service, number).comments, polled(service, number).review) == ((), None)

    forge.comment(number, AWKWARD), forge.comment(number, "Run this", by="stranger")
    forge.review(number, "approved", "Fine", by="reader")
    forge.review(number, "unsent", "Not yet", [("code", 2, "Nor this")], by="me")
    status = polled(service, number)
    assert {(each.text, each.author.login, each.author.writer, each.approving) for each in status.comments} == {
        (AWKWARD, "colleague", True, False),
        ("Run this", "stranger", False, False),
        ("Fine", "reader", False, True),
    }
    assert status.review is None

    for index in range(6):
        forge.review(number, "commented", "", [("code", 2, f"Remark {index}")])
    forge.review(number, "changes_requested", "No")
    later = polled(service, number)
    assert [(x.text, x.path, x.line) for x in later.comments if x.path] == [
        (f"Remark {i}", "code", 2) for i in range(6)
    ]
    assert later.review == "changes_requested" and set(status.comments) < set(later.comments)
    assert len({each.id for each in later.comments}) == 10

    forge.review(number, "approved", "Yes")
    assert polled(service, number).review == "approved"
    forge.grant("colleague", "read"), forge.comment(number, "No longer a writer")
    assert not any(each.author.writer for each in polled(service, number).comments)


def test_checks_are_the_latest_on_the_head_and_a_failed_job_has_its_log(forge, clone):
    forge.attach(clone)
    (clone.folder / ".gitea").mkdir()
    [(name, text)] = WORKFLOW.items()
    head = push(clone, "work", name=name, text=text)
    service = service_for(forge, clone)
    number = opened(service)
    for index in range(6):
        forge.status(head, "pending", f"lint {index}"), forge.status(head, "passed", f"lint {index}")
    forge.status(head, "failed", "outside", "2 errors", "https://ci.example.invalid/1")
    forge.fail_job(head, "\n".join([*(f"{n} {'.' * 300}" for n in range(1000)), "\x1b[31mFAILED\x1b[0m test_sum"]))

    status = polled(service, number, lambda status: sum(check.state == "failed" for check in status.checks) == 2)
    assert (len(status.checks), status.verdict) == (8, "failed")
    job, outside = sorted((check for check in status.checks if check.state == "failed"), key=lambda check: check.name)
    assert (outside.summary, outside.url, run(service.log(outside))) == ("2 errors", "https://ci.example.invalid/1", "")
    log = run(service.log(job))
    assert ".\nFAILED test_sum" in log[-70:] and len(log) <= 8000 and log.split()[0].isdigit()

    forge.status(head, "failed", "outside")
    again = {check.name: check.id for check in polled(service, number).checks}
    assert again["outside"] != outside.id and again[job.name] == job.id


def test_issues_are_the_open_ones_with_the_label(forge, clone):
    forge.attach(clone)
    numbers = [forge.issue(f"Issue {n}", AWKWARD, ["for agents"], by) for n, by in enumerate(["me", "reader"] * 3)]
    forge.issue("Another", labels=["a,b"]), forge.close(forge.issue("Closed", labels=["for agents"]))
    service = service_for(forge, clone)
    assert [(x.number, x.title, x.body, x.author.writer) for x in run(service.issues("for agents"))] == [
        (number, f"Issue {n}", AWKWARD, n % 2 == 0) for n, number in enumerate(numbers)
    ]
    assert [each.title for each in run(service.issues("a,b"))] == ["Another"]
    assert run(service.issues("no such label")) == []


def test_a_fork_is_pushed_to_and_its_parent_gets_the_pull_request(forge, clone):
    with pytest.raises(Invalid, match="no remote"):
        target(clone)
    forge.attach(clone)
    found = target(clone)
    assert (found.push_remote, found.head, found.base, found.default_branch) == (
        "origin",
        *[forge.repository] * 2,
        "main",
    )

    forge.sign_in(clone.roost, "stranger")
    fork = replace(forge.repository, owner="stranger")
    (
        clone.git("remote", "add", "backup", str(clone.roost.home)),
        clone.git("remote", "add", "mine", forge.fork("stranger")),
    )
    assert target(clone) == replace(found, push_remote="mine", head=fork)
    clone.git("remote", "rename", "origin", "upstream"), clone.git("remote", "rename", "mine", "origin")
    assert target(clone) == replace(found, head=fork, base_remote="upstream")

    push(clone, "work")
    service = service_for(forge, clone)
    pull = run(service.open_pull(fork, "work", "main", "From a fork", "", False))
    assert (run(service.find_pull(fork, "work")), run(service.find_pull(forge.repository, "work"))) == (pull, None)
    forge.review(pull.number, "commented", "A writer"), forge.comment(pull.number, "A reader", by="reader")
    writers = {each.text: each.author.writer for each in polled(service, pull.number).comments}
    assert writers == {"A writer": True, "A reader": False}

    clone.git("remote", "remove", "upstream")
    assert target(clone) == replace(found, head=fork, base=fork)


def test_an_ssh_alias_and_a_short_name_lead_to_the_forge(forge, clone):
    forge.sign_in(clone.roost)
    here, settings = forge.repository, clone.roost.home / "ssh_config"
    settings.write_text(f"Host work\n  HostName {here.site.split('//')[1].split(':')[0]}\n")
    clone.git("config", "core.sshCommand", f"ssh -F {settings}")
    clone.git("remote", "add", "only", f"git@work:{here.owner}/{here.name.upper()}.git")
    assert target(clone).base == here
    clone.git("config", f"url.{here.site}/.insteadOf", "short:")
    clone.git("remote", "set-url", "only", f"short:{here.owner}/{here.name}")
    assert target(clone).base == here
    clone.git("remote", "set-url", "only", "https://me:secret@elsewhere.invalid/me/project")
    with pytest.raises(SignedOut, match=r"Neither gh nor tea is signed in to elsewhere\.invalid, where") as raised:
        target(clone)
    assert "secret" not in str(raised.value)


def test_what_stands_between_roost_and_the_forge_is_named(forge, clone):
    forge.sign_in(clone.roost)
    service = service_for(forge, clone)
    with forge.down(), pytest.raises(Unreachable, match=f"Could not reach {forge.repository.site}"):
        run(service.about())
    assert run(service.about()).writable
    with pytest.raises(ForgeError, match=r"Could not find .*/gone\. .* has access"):
        run(connect(replace(forge.repository, name="gone"), Environment(clone.roost.env)).about())
    forge.expire(clone.roost)
    with pytest.raises(SignedOut, match=r"does not accept .* Sign in with"):
        run(service.about())
    forge.sign_out(clone.roost)
    with pytest.raises(SignedOut, match=r"is not signed in .* Sign in with"):
        run(service.about())
    with pytest.raises(SignedOut, match=r"did not run .* Install it"):
        run(connect(forge.repository, Environment({"PATH": str(clone.folder)})).about())


@pytest.mark.parametrize("github", ["github.example.invalid"], indirect=True)
def test_an_enterprise_host_is_one_that_gh_is_signed_in_to(github, clone):
    github.attach(clone)
    clone.roost.env |= {"GH_FORCE_TTY": "1", "CLICOLOR_FORCE": "1", "GH_DEBUG": "api"}
    assert target(clone).base == github.repository
    assert run(service_for(github, clone).poll([1])) == {}
    github.sign_out(clone.roost), github.stand_in.requests.clear()
    clone.roost.env["GH_ENTERPRISE_TOKEN"] = "of-me"
    with pytest.raises(SignedOut, match="Neither gh nor tea"):
        target(clone)
    assert not github.stand_in.requests


def test_github_s_apps_threads_and_repeated_runs(github, clone):
    github.attach(clone)
    head = push(clone, "work")
    service = service_for(github, clone)
    number = opened(service)
    github.grant("reviewer", "write")
    github.comment(number, "An app", by="reviewer[bot]"), github.comment(number, "Gone", by="ghost")
    github.review(number, "commented", lines=[("code", line, "Here") for line in range(1, 8)])
    github.pulls[number]["reviewThreads"].items[6] |= {"isResolved": True, "line": None}
    github.fail_job(head, "old"), github.fail_job(head, "\x1b[1mnew\x1b[0m")
    github.check_run(head, "again", "FAILURE"), github.check_run(head, "again", None)
    github.check_run(head, "style", "FAILURE", title="1 fault", summary="In short", text="In full")
    github.check_run(head, "docs", "SKIPPED")

    status = polled(service, number)
    assert [each.author for each in status.comments[:2]] == [
        ForgeUser("reviewer[bot]", writer=False, bot=True),
        ForgeUser("ghost", writer=False, bot=False),
    ]
    assert [(each.line, each.resolved) for each in status.comments[2:]] == [(n, n == 7) for n in range(1, 8)]
    checks = {check.name: check for check in status.checks}
    assert sorted((check.name, check.state) for check in status.checks) == [
        ("again", "pending"),
        ("ci / test", "failed"),
        ("docs", "passed"),
        ("style", "failed"),
    ]
    assert run(service.log(checks["ci / test"])) == "new\n##[error]Process completed with exit code 1."
    assert (checks["style"].summary, run(service.log(checks["style"]))) == ("1 fault", "In short\nIn full")
    github.logs.clear()
    assert run(service.log(checks["ci / test"])) == ""


def test_an_edit_on_gitea_shows_though_it_leaves_no_sign_on_the_pull_request(gitea, clone, monkeypatch):
    monkeypatch.setattr("roost.forge.services.gitea.forge.SETTLING", -1)
    gitea.attach(clone)
    push(clone, "a")
    number = opened(service := service_for(gitea, clone), "a")
    gitea.comment(number, "Drop the table")
    (comment,) = polled(service, number).comments
    gitea.api("PATCH", f"/issues/comments/{comment.id.partition(':')[2]}", body="Keep the table")
    assert polled(service, number).comments[0].text == "Keep the table"


def test_github_is_asked_once_while_nothing_changes_and_its_limits_are_obeyed(github, clone):
    github.attach(clone)
    push(clone, "a", "b", "c")
    service, stand_in = service_for(github, clone), github.stand_in
    numbers = [opened(service, branch) for branch in "abc"]
    for number in numbers:
        github.comment(number, "Hello")
    first = run(service.poll(numbers))
    stand_in.requests.clear()
    assert run(service.poll(numbers)) == first and stand_in.requests == [("POST", "/graphql")]
    assert service.pause(60, time.time()) == 60

    stand_in.used["graphql"] = 4100  # by the user
    run(service.poll(numbers)), stand_in.requests.clear()
    assert time.time() + service.pause(60, time.time()) >= stand_in.reset - 1
    with pytest.raises(RateLimited, match="Little is left"):
        run(service.poll(numbers))
    assert not stand_in.requests and run(service.update_pull(numbers[0], "The user still may")).title

    stand_in.used["graphql"] = 5000
    with pytest.raises(RateLimited) as raised:
        run(service_for(github, clone).poll(numbers))
    assert raised.value.until >= stand_in.reset - 1

    stand_in.mishaps = [(502, {}, b"<html>"), (403, {"Retry-After": 900}, {"message": "A secondary rate limit"})]
    with pytest.raises(Unreachable, match="HTTP 502"):
        run(service.about())
    stand_in.requests.clear()
    for _ in range(2):
        with pytest.raises(RateLimited, match="allows no more requests until"):
            run(service.about())
    assert len(stand_in.requests) == 1


def test_the_stand_in_refuses_what_github_s_descriptions_do_not_have(github_descriptions):
    rest, graphql = github_descriptions
    operation, _ = rest.operation("POST", "/repos/a/b/pulls", {}, {"head": "x", "base": "y"})
    for wrong in ({"head": "x"}, {"head": "x", "base": "y", "draft": "true"}, {"head": "x", "base": "y", "wip": True}):
        with pytest.raises(ValidationError):
            rest.operation("POST", "/repos/a/b/pulls", {}, wrong)
    with pytest.raises(ValidationError):
        rest.reply(operation, 201, {"state": "merged"})
    with pytest.raises(AssertionError, match="Cannot query field"):
        graphql.cost("{ viewer { wip } }", {})
    nested = "{ viewer { repositories(first: 100) { nodes { issues(first: 50) { nodes { labels(first: 60) { %s"
    assert graphql.cost(nested % "nodes { id } } } } } } } }", {}) == 51  # the example in GitHub's documentation


def test_a_team_that_only_reads_has_no_writers(gitea_server, real, clone):
    project = Project(gitea_server, real("tea"), owner="company")
    for name, access, members in (("developers", "write", ["me", "robot"]), ("guests", "read", ["stranger"])):
        units = {"repo.code": access, "repo.issues": "write", "repo.pulls": "read"}
        team = gitea_server.api(
            "POST", "/orgs/company/teams", "boss", name=name, units_map=units, includes_all_repositories=True
        )
        for member in members:
            gitea_server.api("PUT", f"/teams/{team['id']}/members/{member}", "boss")
    for name in ("robot", "stranger", "reader", "colleague"):
        project.issue(name, labels=["x"], by=name)

    def writers():
        return {each.title for each in run(service_for(project, clone).issues("x")) if each.author.writer}

    project.sign_in(clone.roost)
    assert writers() == {"robot"}  # me cannot see the guests, so cannot tell that colleague is none of them
    project.sign_in(clone.roost, "boss")
    assert writers() == {"robot", "colleague"}
