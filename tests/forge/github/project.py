"""A project on the stand-in for GitHub. It has the same people and methods as one on Gitea: see `gitea.py`."""

import json
import re
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from functools import wraps
from pathlib import Path

from forge.github.server import StandIn
from forge.github.state import NAME, State
from roost.forge.services.service import ForgeRepository

STATES = {"passed": "SUCCESS", "failed": "FAILURE", "pending": "PENDING"}
CLEANUP = ["##[error]Process completed with exit code 1.", "Post job cleanup.", "Cleaning up orphan processes"]


def at_once(method):
    """No request sees it half done."""

    @wraps(method)
    def locked(self, *args, **options):
        with self.lock:
            return method(self, *args, **options)

    return locked


class Project(State):
    def __init__(self, gh, rest, graphql, host="github.com"):
        super().__init__(Path(tempfile.mkdtemp(prefix="roost-")), host)
        self.gh, self.repository = gh, ForgeRepository("github", self.site, "me", NAME)
        self.url = f"{self.repository.url}.git"
        self.stand_in = StandIn(self, self.folder / "socket", rest, graphql)

    def __enter__(self):
        self.stand_in.start()
        return self

    def __exit__(self, *_):
        self.stand_in.stop()
        shutil.rmtree(self.folder, ignore_errors=True)
        assert not self.stand_in.faults, self.stand_in.faults[0]

    def attach(self, repository):
        self.sign_in(repository.roost)
        repository.git("remote", "add", "origin", self.url)
        repository.git("push", "--quiet", "--set-upstream", "origin", "main")

    def sign_in(self, roost, name="me", token=None):
        if not (roost.bin / "gh").exists():
            (roost.bin / "gh").symlink_to(self.gh)
        (settings := roost.home / ".config/gh").mkdir(parents=True, exist_ok=True)
        own = {"version": "1", "http_unix_socket": str(self.stand_in.socket), "telemetry": "disabled"}
        (settings / "config.yml").write_text(json.dumps(own))
        secret = {"oauth_token": token or f"of-{name}"}
        (settings / "hosts.yml").write_text(json.dumps({self.host: {"user": name, "users": {name: secret}, **secret}}))
        subprocess.run(["git", "config", "--global", f"url.{self.folder}/.insteadOf", f"{self.site}/"], env=roost.env)

    def sign_out(self, roost):
        (roost.home / ".config/gh/hosts.yml").unlink()

    def expire(self, roost):
        self.sign_in(roost, token="expired")

    @contextmanager
    def down(self):
        self.stand_in.stop()
        try:
            yield
        finally:
            self.stand_in.start()

    def grant(self, name, permission):
        self.access[name] = permission

    def fork(self, by):
        self.git("clone", "--quiet", "--bare", ".", self.bare(by))
        return f"{self.site}/{by}/{NAME}.git"

    @at_once
    def pull(self, number):
        return self.rest_pull(self.pulls[number])

    @at_once
    def comment(self, number, text, by="colleague"):
        self.pulls[number]["comments"].items.append(self._said("IssueComment", number, text, by))

    @at_once
    def review(self, number, state, text="", lines=(), by="colleague"):
        """A remark on a line that has a thread joins it."""
        unsent, threads = state == "unsent", self.pulls[number]["reviewThreads"].items
        facts = {"state": "PENDING" if unsent else state.upper(), "submittedAt": None if unsent else self.now()}
        review = self._said("PullRequestReview", number, text, by, **facts)
        review["authorCanPushToRepository"] = lambda _: self.can_push(by)
        self.pulls[number]["reviews"].items.append(review)
        for path, line, body in lines:
            if not (thread := next((x for x in threads if (x["path"], x["line"]) == (path, line)), None)):
                place = {"path": path, "line": line, "originalLine": line}
                thread = self.node("PullRequestReviewThread", **place, isResolved=False, comments=self.listing([]))
                threads.append(thread)
            remark = self._said(
                "PullRequestReviewComment", number, body, by, state="PENDING" if unsent else "SUBMITTED"
            )
            thread["comments"].items.append(remark)

    @at_once
    def status(self, commit, state, name="ci", summary="", url=""):
        contexts = self._contexts(commit)
        contexts[:] = [each for each in contexts if each.get("context") != name]
        facts = {"context": name, "state": STATES[state], "description": summary or None, "targetUrl": url or None}
        contexts.append(self.node("StatusContext", **facts))

    @at_once
    def check_run(self, commit, name, conclusion, **facts):
        """Of an app that is not Actions, unless `facts` say so."""
        run = {"name": name, "status": "COMPLETED" if conclusion else "QUEUED", "conclusion": conclusion}
        run |= {"startedAt": conclusion and self.now(), "checkSuite": {"app": {"slug": "linter"}}}
        self._contexts(commit).append(self.node("CheckRun", **run | facts))

    @at_once
    def fail_job(self, commit, log):
        job = 2**35 + next(self.ids)
        self.logs[job] = "\ufeff" + "".join(f"2026-01-01T00:00:00.1234567Z {x}\r\n" for x in log.split("\n") + CLEANUP)
        suite = {"app": {"slug": "github-actions"}, "workflowRun": {"event": "push", "workflow": {"name": "ci"}}}
        url = f"{self.repository.url}/actions/runs/7/job/{job}"
        self.check_run(commit, "test", "FAILURE", checkSuite=suite, detailsUrl=url)

    @at_once
    def merge(self, number, method="merge"):
        """By `merge` or `squash`."""
        pull = self.current(self.pulls[number])
        head, base = pull["tips"]
        parents = {"merge": ["-p", base, "-p", head], "squash": ["-p", base]}[method]
        commit = self.git("commit-tree", self.git("merge-tree", "--write-tree", base, head), *parents, "-m", "Merged")
        self.git("update-ref", f"refs/heads/{pull['baseRefName']}", commit)
        self.pulls[number] |= {"state": "MERGED", "mergedAt": self.now(), "mergeCommit": {"oid": commit}}
        for closed in re.findall(r"(?i)\bcloses #(\d+)", pull["body"]):
            self.close(int(closed))

    @at_once
    def close(self, number):
        (self.pulls | self.issues)[number]["state"] = "CLOSED"

    @at_once
    def issue(self, title, body="", labels=(), by="colleague"):
        number = len(self.pulls) + len(self.issues) + 1
        facts = {"number": number, "url": f"{self.repository.url}/issues/{number}", "title": title, "body": body}
        self.issues[number] = self.node("Issue", **facts, state="OPEN", tags=set(labels), **self.by(by))
        return number

    def edit_issue(self, number, body, by):
        self.issues[number]["body"] = body

    def is_open(self, number):
        return self.issues[number]["state"] == "OPEN"

    def _said(self, kind, number, text, by, **facts):
        self.pulls[number]["updatedAt"] = self.now()
        url = f"{self.pulls[number]['url']}#{next(self.ids)}"
        return self.node(kind, body=text, url=url, isMinimized=False, **self.by(by), **facts)

    def _contexts(self, commit):
        if commit not in self.checks:
            self.checks[commit] = self.node("StatusCheckRollup", contexts=self.listing([]))
        return self.checks[commit]["contexts"].items
