"""What the stand-in has, and how GitHub's two APIs show it. Its branches are in real repositories."""

import itertools
import subprocess
import threading
import time
from contextlib import suppress
from datetime import UTC, datetime

from forge.github.descriptions import Missing
from roost.verify.stage import SYSTEM_PATH

NAME = "project"


class State:
    """Pull requests, comments and checks are kept with GraphQL's names for their fields."""

    def __init__(self, folder, host):
        self.folder, self.host, self.site = folder, host, f"https://{host}"
        self.lock, self.ids, self.began = threading.RLock(), itertools.count(1), int(time.time())
        self.access = {"me": "admin", "colleague": "write", "reader": "read"}
        self.pulls, self.issues, self.checks, self.logs, self.nodes = {}, {}, {}, {}, {}
        self.page = 5  # at most, whatever is asked for, so that the tests meet a second page
        self.git("init", "--quiet", "--bare", "--initial-branch=main", self.bare("me"), at=folder)

    def bare(self, owner):
        return self.folder / owner / f"{NAME}.git"

    def git(self, *args, at=None, check=True):
        env = {"PATH": SYSTEM_PATH, "HOME": str(self.folder)}
        argv = ["git", "-c", "user.name=GitHub", "-c", "user.email=github@example.invalid", *args]
        done = subprocess.run(argv, cwd=at or self.bare("me"), env=env, capture_output=True, text=True, check=check)
        return None if done.returncode else done.stdout.strip()

    def tip(self, owner, branch):
        with suppress(FileNotFoundError):  # far quicker than git, for a branch that has been pushed
            return (self.bare(owner) / "refs/heads" / branch).read_text().strip()
        return self.git("rev-parse", "--verify", f"refs/heads/{branch}", at=self.bare(owner), check=False)

    def node(self, kind, **fields):
        node = {"__typename": kind, "id": f"{kind}_{next(self.ids)}", "createdAt": self.now(), **fields}
        self.nodes[node["id"]] = node
        return node

    def now(self):
        """Each is later than the last."""
        return datetime.fromtimestamp(self.began + next(self.ids), UTC).strftime("%Y-%m-%dT%H:%M:%SZ")

    def by(self, login):
        app = login.endswith("[bot]")
        association = "OWNER" if login == "me" else "COLLABORATOR" if login in self.access else "NONE"
        author = {"__typename": "Bot" if app else "User", "login": login.removesuffix("[bot]")}
        return {"author": None if login == "ghost" else author, "authorAssociation": association}

    def can_push(self, login):
        return self.access.get(login) in ("admin", "write")

    def listing(self, items):
        """A connection, over a list that may still grow."""

        def resolve(_, first=None, last=None, after=None, states=None, labels=None, orderBy=None):
            kept = [
                x for x in items if (not states or x["state"] in states) and set(labels or ()) <= x.get("tags", set())
            ]
            start = max(0, len(kept) - last) if last else int(after or 0)
            end = start + min(first or last or 0, self.page)
            more = {"hasNextPage": end < len(kept), "endCursor": str(end)}
            return {"totalCount": len(kept), "nodes": kept[start:end], "pageInfo": more}

        resolve.items = items
        return resolve

    def current(self, pull):
        """An open one follows its branches."""
        if pull["state"] == "OPEN":
            head = self.tip(pull["owner"], pull["headRefName"])
            tips = (head or pull["headRefOid"], self.tip("me", pull["baseRefName"]))
            if tips != pull.get("tips"):
                self.git("fetch", "--quiet", self.bare(pull["owner"]), f"+{tips[0]}:refs/pull/{pull['number']}/head")
                merges = self.git("merge-tree", "--write-tree", *tips, check=False)
                pull |= {"tips": tips, "headRefOid": tips[0], "updatedAt": self.now()}
                pull["mergeable"] = "MERGEABLE" if merges else "CONFLICTING"
        commit = {"oid": pull["headRefOid"], "statusCheckRollup": self.checks.get(pull["headRefOid"])}
        return pull | {"commits": self.listing([{"commit": commit}])}

    def graph(self):
        def pull(_, number):
            if number not in self.pulls:
                raise Missing(f"Could not resolve to a PullRequest with the number of {number}.")
            return self.current(self.pulls[number])

        def repository(_, owner, name, followRenames):
            if (owner, name.lower()) != ("me", NAME):
                raise Missing(f"Could not resolve to a Repository with the name '{owner}/{name}'.")
            return {"pullRequest": pull, "issues": self.listing(list(self.issues.values()))}

        return {"repository": repository, "node": lambda _, id: self.nodes[id]}

    def rest(self, operation, viewer, asked):
        """A status and a body."""
        if asked["repo"].lower() != NAME or not self.bare(asked["owner"]).exists():
            return 404, {"message": "Not Found"}
        match operation:
            case "repos/get":
                push = asked["owner"] == viewer or (asked["owner"] == "me" and self.can_push(viewer))
                found = self.rest_repository(asked["owner"]) | {"permissions": {"push": push}}
                return 200, found | ({} if asked["owner"] == "me" else {"parent": self.rest_repository("me")})
            case "repos/get-collaborator-permission-level":
                if not self.can_push(viewer):
                    return 403, {"message": "Must have push access to view collaborator permission."}
                return 200, {"permission": self.access.get(asked["username"], "read")}
            case "pulls/list":
                return 200, [self.rest_pull(each) for each in self.open_from(asked["head"])]
            case "pulls/create":
                return self.create(asked)
            case "pulls/get" | "pulls/update":
                pull = self.pulls[int(asked["pull_number"])]
                pull |= {name: asked[name] for name in ("title", "body") if name in asked}
                return 200, self.rest_pull(pull)
            case "actions/download-job-logs-for-workflow-run":
                return (302, asked["job_id"]) if int(asked["job_id"]) in self.logs else (404, {"message": "Not Found"})
        raise AssertionError(f"The stand-in has no {operation}")

    def open_from(self, head):
        return [x for x in self.pulls.values() if x["state"] == "OPEN" and f"{x['owner']}:{x['headRefName']}" == head]

    def create(self, asked):
        if self.open_from(asked["head"]):
            cause = {"code": "custom", "message": f"A pull request already exists for {asked['head']}."}
            return 422, {"message": "Validation Failed", "errors": [cause]}
        number, (owner, branch) = len(self.pulls) + len(self.issues) + 1, asked["head"].split(":")
        self.pulls[number] = self.node(
            "PullRequest",
            number=number,
            url=f"{self.site}/me/{NAME}/pull/{number}",
            state="OPEN",
            title=asked["title"],
            body=asked["body"],
            isDraft=asked["draft"],
            owner=owner,
            headRefName=branch,
            baseRefName=asked["base"],
            **{name: self.listing([]) for name in ("comments", "reviews", "reviewThreads")},
        )
        return 201, self.rest_pull(self.pulls[number])

    def rest_repository(self, owner):
        return {"owner": {"login": owner}, "name": NAME, "default_branch": "main"}

    def rest_pull(self, pull):
        pull = self.current(pull)
        return {
            "number": pull["number"],
            "html_url": pull["url"],
            "state": "open" if pull["state"] == "OPEN" else "closed",
            "merged_at": pull.get("mergedAt"),
            "title": pull["title"],
            "body": pull["body"] or None,
            "draft": pull["isDraft"],
            "head": {
                "ref": pull["headRefName"],
                "sha": pull["headRefOid"],
                "repo": self.rest_repository(pull["owner"]),
            },
            "base": {"ref": pull["baseRefName"], "sha": pull["tips"][1], "repo": self.rest_repository("me")},
        }
