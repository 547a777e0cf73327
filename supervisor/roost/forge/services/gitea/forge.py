"""A repository on Gitea.

It has no batched or conditional requests. A poll lists the open pull requests, and reads on only where that shows a
change. Checks leave no trace in the list, so those that are running are read each time, and the rest take turns.
Nor does an edited comment, so each poll also reads the discussion that has waited longest.
"""

import time
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import urlsplit

from roost.forge.services import logs
from roost.forge.services.calls import Denied, parsed
from roost.forge.services.discussion import Discussion, Reading, placed, writers_among
from roost.forge.services.gitea import replies
from roost.forge.services.gitea.access import Access
from roost.forge.services.gitea.tea import Tea
from roost.forge.services.service import About, ForgeCheck, ForgeRepository, Issue, Pull, PullStatus
from roost.sandbox.launcher import Environment

TURNS = 10  # pull requests in each poll whose checks are read though none was running
SETTLING = 2  # seconds. Times are in whole seconds, so a second change can hide behind the first


@dataclass(frozen=True)
class Known:
    status: PullStatus
    reading: Reading
    changed: float  # when its stamp was first seen
    checked: float  # when its checks were read
    unmergeable: tuple[str, str] | None  # its head and base, if it could not be merged


class Gitea:
    def __init__(self, repository: ForgeRepository, environment: Environment) -> None:
        self.repository = repository
        self.tea = Tea(repository.site, environment)
        self.root = f"/repos/{repository.owner}/{repository.name}"
        self._known: dict[int, Known] = {}

    async def about(self) -> About:
        found = await self.tea.ask(f"find {self.repository.url}", self.root)
        parent = self._named(found["parent"]) if found.get("parent") else None
        return About(self._named(found), found["default_branch"], found["permissions"]["push"], parent)

    async def find_pull(self, head: ForgeRepository, branch: str) -> Pull | None:
        async for item in self.tea.each("list the pull requests", f"{self.root}/pulls", state="open"):
            source = item["head"]
            if source["label"] == branch and source["repo"] and self._named(source["repo"]) == head:
                return replies.pull(item)
        return None

    async def open_pull(
        self, head: ForgeRepository, branch: str, base: str, title: str, body: str, draft: bool
    ) -> Pull:
        source = branch if head == self.repository else f"{head.owner}:{branch}"
        fields = {"head": source, "base": base, "title": _titled(title, draft), "body": body}
        return replies.pull(await self.tea.ask("open the pull request", f"{self.root}/pulls", "POST", fields))

    async def update_pull(self, number: int, title: str | None = None, body: str | None = None) -> Pull:
        step, path = "update the pull request", f"{self.root}/pulls/{number}"
        pull = replies.pull(await self.tea.ask(step, path))
        fields = {} if title is None else {"title": _titled(title, pull.draft)}
        if body is not None:
            fields["body"] = body
        return replies.pull(await self.tea.ask(step, path, "PATCH", fields)) if fields else pull

    async def poll(self, numbers: Collection[int]) -> dict[int, PullStatus]:
        self.tea.allowance.begin_poll(time.time())
        self._known = {number: known for number, known in self._known.items() if number in numbers}
        items = await self._pulls(numbers)
        resting = [number for number, known in self._known.items() if known.status.verdict != "pending"]
        skipped = sorted(resting, key=lambda number: self._known[number].checked)[TURNS:]
        stalest = min(self._known, key=lambda number: self._known[number].reading.at, default=None)
        if stalest is not None:
            known = self._known[stalest]
            self._known[stalest] = replace(known, reading=replace(known.reading, at=0))
        access, found = Access(self.tea, self.root), {}
        for number, item in items.items():
            if item["state"] == "open":
                self._known[number] = await self._read(item, self._known.get(number), number in skipped, access)
                found[number] = self._known[number].status
            else:
                merged_as = item["merge_commit_sha"] if item["merged"] else None
                found[number] = PullStatus(replies.pull(item), (), None, None, merged_as, ())
        return found

    def pause(self, interval: float, now: float) -> float:
        return self.tea.allowance.pause(interval, now)

    async def log(self, check: ForgeCheck) -> str:
        if (job := await self._job(check)) is None:
            return ""
        reply = await self.tea.call(f"{self.root}/actions/jobs/{job}/logs", last=logs.FETCHED)
        return logs.ending(reply.body.decode(errors="replace")) if reply.ok else ""

    async def issues(self, label: str) -> list[Issue]:
        # Gitea splits the filter at commas, and drops from it a label that it does not know.
        narrowed = "" if "," in label else label
        listed = self.tea.each("list the issues", f"{self.root}/issues", state="open", type="issues", labels=narrowed)
        issues = [
            Issue(item["number"], item["html_url"], item["title"], item["body"], replies.author(item))
            async for item in listed
            if any(each["name"].casefold() == label.casefold() for each in item["labels"])
        ]
        writers = await writers_among((each.author for each in issues), Access(self.tea, self.root).may_push)
        return [replace(each, author=placed(each.author, writers)) for each in sorted(issues, key=lambda x: x.number)]

    def _named(self, found: Any) -> ForgeRepository:
        return replace(self.repository, owner=found["owner"]["login"], name=found["name"])

    async def _pulls(self, numbers: Collection[int]) -> dict[int, Any]:
        items = {}
        if numbers:
            step, path = "list the pull requests", f"{self.root}/pulls"
            async for item in self.tea.each(step, path, state="open", sort="recentupdate"):
                if item["number"] in numbers:
                    items[item["number"]] = item
                if len(items) == len(numbers):
                    break
        for number in numbers:
            # Gitea tries again to merge one that has long been idle only when it is asked for by itself.
            if number not in items or not (items[number]["mergeable"] or replies.pull(items[number]).draft):
                reply = await self.tea.call(f"{self.root}/pulls/{number}")
                if reply.status != 404:
                    items[number] = parsed(reply, self.tea.site, "read the pull request")
        return items

    async def _read(self, item: Any, known: Known | None, skipped: bool, access: Access) -> Known:
        pull, now = replies.pull(item), time.time()
        stamp = (item["updated_at"], item["comments"], item.get("review_comments"), pull.head)
        same = known if known and known.reading.stamp == stamp else None
        if same and same.reading.holds(stamp, now) and same.reading.at > same.changed + SETTLING:
            reading = same.reading
        else:
            reading = Reading(await self._discussion(pull.number, access), stamp, now)
        if same and skipped:
            checks, checked = same.status.checks, same.checked
        else:
            listed = self.tea.each("read the checks", f"{self.root}/commits/{pull.head}/statuses")
            checks, checked = replies.checks([each async for each in listed], pull.head, self.tea.site), now
        # `mergeable` is also false for a draft, and while Gitea is finding out. So it must be false twice.
        unmergeable = None if item["mergeable"] or pull.draft else (pull.head, item["base"]["sha"])
        conflicts = False if item["mergeable"] else None
        if unmergeable and known and known.unmergeable == unmergeable:
            conflicts = True
        status = PullStatus(pull, checks, reading.discussion.review, conflicts, None, reading.discussion.comments)
        return Known(status, reading, same.changed if same else now, checked, unmergeable)

    async def _discussion(self, number: int, access: Access) -> Discussion:
        step, path = "read the comments", f"{self.root}/pulls/{number}/reviews"
        comments = [replies.comment(x) for x in await self.tea.ask(step, f"{self.root}/issues/{number}/comments")]
        reviews = [each async for each in self.tea.each(step, path) if each["state"] != "PENDING"]
        for review in reviews:
            comments.append(replies.summary(review))
            if review["comments_count"]:
                comments += replies.line_comments(await self.tea.ask(step, f"{path}/{review['id']}/comments"))
        discussion = Discussion(tuple(each for each in comments if each.text.strip()), replies.opinions(reviews))
        return discussion.knowing(await writers_among(discussion.authors, access.may_push))

    async def _job(self, check: ForgeCheck) -> int | None:
        """A check's address has a job's place in its run, and a log is asked for by the job's id."""
        if not check.url or not check.url.lower().startswith(f"{self.repository.url}/actions/runs/".lower()):
            return None
        step, runs = "find the check's log", f"{self.root}/actions/runs"
        with suppress(Denied):  # before Gitea 1.25
            async for run in self.tea.each(step, runs, "workflow_runs", head_sha=check.commit):
                async for job in self.tea.each(step, f"{runs}/{run['id']}/jobs", "jobs"):
                    if urlsplit(job["html_url"]).path == urlsplit(check.url).path:
                        return int(job["id"])
        return None


def _titled(title: str, draft: bool) -> str:
    return f"WIP: {title}" if draft and not replies.DRAFT.match(title) else title
