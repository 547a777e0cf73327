"""A real Gitea on loopback, and a project on it.

`me` owns the project and is signed in with tea. `colleague` has write access, `reader` is a collaborator who can only
read, and `stranger` and `robot` have no access of their own. None of them is the site's admin.
"""

import getpass
import http.client
import json
import os
import re
import socket
import subprocess
from contextlib import closing, contextmanager, suppress

from roost.forge.services.service import ForgeRepository
from roost.verify.stage import SYSTEM_PATH
from support import eventually

PEOPLE = ("me", "colleague", "reader", "stranger", "robot")
PASSWORD = "not-a-secret"
SETTINGS = """
RUN_USER = {user}
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
WORK_PATH = {folder}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
PATH = {folder}/gitea.db
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 60000
[security]
INSTALL_LOCK = true
[api]
MAX_RESPONSE_ITEMS = 5
[queue]
TYPE = channel
[indexer]
ISSUE_INDEXER_TYPE = db
[cron]
ENABLED = false
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Warn
"""
REVIEWS = {"approved": "APPROVED", "changes_requested": "REQUEST_CHANGES", "commented": "COMMENT", "unsent": "PENDING"}
STATES = {"passed": "success", "failed": "failure", "pending": "pending"}


class Refused(AssertionError):
    pass


def token_in(output):
    """On a busy machine, Gitea may log a line after the token."""
    return re.search(r"\b[0-9a-f]{40}\b", output)[0]


def free_port():
    """Below those that the system hands out, so that no other test is given it while Gitea is starting, or down."""
    for port in range(10_000 + os.getpid() % 20_000, 32_000):
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise AssertionError("no port is free")


class Server:
    """Its pages have five items, so that the tests meet a second page."""

    def __init__(self, program, folder):
        self.folder, self.token = folder, None
        self.port = free_port()
        self.site = f"http://127.0.0.1:{self.port}"
        (folder / "app.ini").write_text(SETTINGS.format(user=getpass.getuser(), folder=folder, port=self.port))
        self.command = [program, "--config", folder / "app.ini"]
        self.env = {"HOME": str(folder), "PATH": SYSTEM_PATH, "USER": getpass.getuser()}
        self.run("migrate")
        account = ["--username=boss", f"--password={PASSWORD}", "--email=boss@example.invalid", "--admin"]
        self.token = token_in(self.run("admin", "user", "create", *account, "--access-token"))
        self.tokens = {"boss": self.token}

    def __enter__(self):
        self.start()
        for name in PEOPLE:
            account = {"username": name, "email": f"{name}@example.invalid", "must_change_password": False}
            self.api("POST", "/admin/users", by="boss", password=PASSWORD, **account)
        return self

    def __exit__(self, *_):
        self.stop()

    def run(self, *args):
        return subprocess.check_output([*self.command, *args], env=self.env, cwd=self.folder, text=True)

    def start(self):
        with open(self.folder / "output", "a") as output:
            self.process = subprocess.Popen(
                [*self.command, "web"], env=self.env, cwd=self.folder, stdout=output, stderr=output
            )
        eventually(self.answers, "Gitea to start")

    def stop(self):
        self.process.kill()
        self.process.wait()

    def answers(self):
        assert self.process.poll() is None, (self.folder / "output").read_text()
        with suppress(OSError):
            return self.api("GET", "/version", by="boss")

    def request(self, method, path, body, headers):
        with closing(http.client.HTTPConnection("127.0.0.1", self.port)) as connection:
            connection.request(method, path, json.dumps(body), {"Content-Type": "application/json", **headers})
            reply = connection.getresponse()
            text = reply.read()
        if reply.status >= 300:
            raise Refused(f"{method} {path}: {reply.status} {text}")
        return json.loads(text or "null")

    def api(self, method, path, /, by="me", **body):
        return self.request(method, f"/api/v1{path}", body, {"Authorization": f"token {self.token}", "Sudo": by})

    def token_of(self, name):
        if name not in self.tokens:
            self.tokens[name] = token_in(self.run("admin", "user", "generate-access-token", "-u", name, "--raw"))
        return self.tokens[name]


class Project:
    """What the people do on the forge. The stand-in for GitHub has the same methods."""

    def __init__(self, server, tea, owner="me"):
        self.server, self.tea, self.site = server, tea, server.site
        name = f"project-{os.urandom(3).hex()}"
        self.repository = ForgeRepository("gitea", self.site, owner, name)
        self.url = f"{self.repository.url}.git"
        if owner == "me":
            server.api("POST", "/user/repos", name=name, default_branch="main")
        else:
            server.api("POST", "/orgs", by="boss", username=owner)
            server.api("POST", f"/orgs/{owner}/repos", by="boss", name=name, default_branch="main")
        self.grant("colleague", "write"), self.grant("reader", "read")

    def api(self, method, path, /, by="me", **body):
        return self.server.api(method, f"/repos/{self.repository.owner}/{self.repository.name}{path}", by, **body)

    def attach(self, repository):
        """Make this the `origin` of a test's repository, which needs a commit, and sign its roost in as `me`."""
        self.sign_in(repository.roost)
        repository.git("remote", "add", "origin", self.url)
        repository.git("push", "--quiet", "--set-upstream", "origin", "main")
        eventually(lambda: not self.api("GET", "")["empty"], "Gitea to notice the push")

    def sign_in(self, roost, name="me"):
        """tea and git, on that stage."""
        token = self.server.token_of(name)
        self.sign_out(roost)
        add = ["login", "add", "--name=forge", f"--url={self.site}", f"--token={token}"]
        if not (roost.bin / "tea").exists():
            (roost.bin / "tea").symlink_to(self.tea)
        subprocess.run([self.tea, *add], env=roost.env, cwd=roost.home, check=True, capture_output=True)
        (roost.home / ".git-credentials").write_text(f"http://{name}:{token}@127.0.0.1:{self.server.port}\n")
        subprocess.run(["git", "config", "--global", "credential.helper", "store"], env=roost.env, check=True)

    def sign_out(self, roost):
        for folder in (".config", "Library/Application Support"):
            (roost.home / folder / "tea/config.yml").unlink(missing_ok=True)

    def expire(self, roost):
        """Leave tea with a token that the forge does not know."""
        for settings in roost.home.glob("**/tea/config.yml"):
            settings.write_text(re.sub(r" token: \S+", f" token: {'a' * 40}", settings.read_text()))

    @contextmanager
    def down(self):
        self.server.stop()
        try:
            yield
        finally:
            self.server.start()

    def grant(self, name, permission):
        self.api("PUT", f"/collaborators/{name}", by="boss", permission=permission)

    def fork(self, by):
        """Returns its URL."""
        return self.api("POST", "/forks", by=by)["clone_url"]

    def protect(self, pattern):
        self.api("POST", "/branch_protections", rule_name=pattern)

    def pull(self, number):
        """As the forge has it: `title`, `body`, `state`, `draft`, and `head` and `base` with their `ref` and `sha`."""
        return self.api("GET", f"/pulls/{number}")

    def comment(self, number, text, by="colleague"):
        self.api("POST", f"/issues/{number}/comments", by, body=text)

    def review(self, number, state, text="", lines=(), by="colleague"):
        """`state` is one of REVIEWS. Each of `lines` is a path, a line and a text."""
        comments = [{"path": path, "new_position": line, "body": body} for path, line, body in lines]
        self.api("POST", f"/pulls/{number}/reviews", by, event=REVIEWS[state], body=text, comments=comments)

    def status(self, commit, state, name="ci", summary="", url=""):
        """A check that runs elsewhere, and has no log. `state` is one of STATES."""
        self.api("POST", f"/statuses/{commit}", state=STATES[state], context=name, description=summary, target_url=url)

    def fail_job(self, commit, log):
        """Play the runner of Actions, and fail that commit's job with this log. The commit must have WORKFLOW."""
        registration = self.api("POST", "/actions/runners/registration-token")["token"]
        runner = self._runner("Register", {}, name="runner", token=registration, labels=["here"])["runner"]
        known = {"x-runner-uuid": runner["uuid"], "x-runner-token": runner["token"]}

        def its_task():
            task = self._runner("FetchTask", known).get("task")
            return task if task and task["context"]["sha"] == commit else None

        task = eventually(its_task, "the job")["id"]
        rows = [{"time": "2026-01-01T00:00:00Z", "content": line} for line in log.split("\n")]
        self._runner("UpdateLog", known, taskId=task, index=0, rows=rows, noMore=True)
        self._runner("UpdateTask", known, state={"id": task, "result": "RESULT_FAILURE"})

    def has_tried(self, number, commit):
        """Wait until it has found that commit mergeable. Of two trials that overlap, it may keep the older result.

        It shows a new head a while before it begins the trial, and lists the push as it begins.
        """
        eventually(lambda: commit in str(self.api("GET", f"/issues/{number}/timeline")), "Gitea to list the push")
        eventually(lambda: self.pull(number)["mergeable"], "Gitea's trial")

    def merge(self, number, method="merge"):
        """By `merge`, `squash` or `rebase`."""
        eventually(lambda: self.pull(number)["mergeable"], "Gitea to find it mergeable")

        def merged():
            try:
                self.api("POST", f"/pulls/{number}/merge", Do=method)
            except Refused as refusal:
                if "try again later" not in str(refusal):
                    raise
                return False
            return True

        eventually(merged, "Gitea to merge")

    def close(self, number):
        self.api("PATCH", f"/issues/{number}", state="closed")

    def issue(self, title, body="", labels=(), by="colleague"):
        """Returns its number."""
        number = self.api("POST", "/issues", by, title=title, body=body)["number"]
        for name in set(labels) - {each["name"] for each in self.api("GET", "/labels")}:
            self.api("POST", "/labels", name=name, color="#888888")
        if labels:
            self.api("POST", f"/issues/{number}/labels", labels=list(labels))
        return number

    def edit_issue(self, number, body, by):
        self.api("PATCH", f"/issues/{number}", by, body=body)

    def is_open(self, number):
        return self.api("GET", f"/issues/{number}")["state"] == "open"

    def _runner(self, call, headers, **body):
        return self.server.request("POST", f"/api/actions/runner.v1.RunnerService/{call}", body, headers)


WORKFLOW = {
    ".gitea/workflows/ci.yml": "name: ci\non: push\njobs:\n  test:\n    runs-on: here\n    steps:\n      - run: make\n"
}
