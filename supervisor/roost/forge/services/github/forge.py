"""A repository on GitHub. A poll is one query for all its pull requests, and one for those with something new said."""

import re
import time
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any
from urllib.parse import quote, urlencode

from roost.forge.services import logs
from roost.forge.services.calls import parsed
from roost.forge.services.discussion import Discussion, Reading, placed, writers_among
from roost.forge.services.github import queries, replies
from roost.forge.services.github.gh import Gh
from roost.forge.services.service import About, ForgeCheck, ForgeRepository, ForgeUser, Issue, Pull, PullStatus
from roost.sandbox.launcher import Environment

PAGE = 25  # pull requests in a query. GitHub ends one that takes it more than 10 s


class GitHub:
    def __init__(self, repository: ForgeRepository, environment: Environment) -> None:
        self.repository = repository
        self.gh = Gh(repository.site, environment)
        self.root = f"repos/{repository.owner}/{repository.name}"
        self._where = {"owner": repository.owner, "name": repository.name}
        self._readings: dict[int, Reading] = {}

    async def about(self) -> About:
        found = await self.gh.ask(f"find {self.repository.url}", self.root)
        parent = self._named(found["parent"]) if found.get("parent") else None
        return About(self._named(found), found["default_branch"], found.get("permissions", {}).get("push"), parent)

    async def find_pull(self, head: ForgeRepository, branch: str) -> Pull | None:
        query = urlencode({"state": "open", "head": f"{head.owner}:{branch}", "per_page": 100})
        for item in await self.gh.ask("list the pull requests", f"{self.root}/pulls?{query}"):
            source = item["head"]
            if source["ref"] == branch and source["repo"] and self._named(source["repo"]) == head:
                return replies.rest_pull(item)
        return None

    async def open_pull(
        self, head: ForgeRepository, branch: str, base: str, title: str, body: str, draft: bool
    ) -> Pull:
        fields = {"head": f"{head.owner}:{branch}", "base": base, "title": title, "body": body, "draft": draft}
        if head != self.repository and head.owner == self.repository.owner:  # an organization's fork of its own
            fields["head_repo"] = f"{head.owner}/{head.name}"
        return replies.rest_pull(await self.gh.ask("open the pull request", f"{self.root}/pulls", "POST", fields))

    async def update_pull(self, number: int, title: str | None = None, body: str | None = None) -> Pull:
        fields = {name: text for name, text in (("title", title), ("body", body)) if text is not None}
        path, method = f"{self.root}/pulls/{number}", "PATCH" if fields else "GET"
        return replies.rest_pull(await self.gh.ask("update the pull request", path, method, fields or None))

    async def poll(self, numbers: Collection[int]) -> dict[int, PullStatus]:
        now = time.time()
        self.gh.allowance.begin_poll(now)
        nodes = await self._pulls(sorted(numbers), queries.SUMMARY)
        stamps = {
            number: (node["updatedAt"], node["comments"]["totalCount"], node["reviews"]["totalCount"])
            for number, node in nodes.items()
            if node["state"] == "OPEN" and (node["comments"]["totalCount"] or node["reviews"]["totalCount"])
        }
        readings = {n: each for n, each in self._readings.items() if each.holds(stamps.get(n), now)}
        for number, discussion in (await self._discussions([n for n in stamps if n not in readings])).items():
            readings[number] = Reading(discussion, stamps[number], now)
        self._readings = readings
        return {
            number: await self._status(node, readings[number].discussion if number in readings else Discussion())
            for number, node in nodes.items()
        }

    def pause(self, interval: float, now: float) -> float:
        return self.gh.allowance.pause(interval, now)

    async def log(self, check: ForgeCheck) -> str:
        if check.id.startswith("status:"):
            return ""
        of_actions = rf"{re.escape(self.repository.url)}/actions/runs/\d+/job/(\d+)"
        if found := re.match(of_actions, check.url or "", re.IGNORECASE):
            reply = await self.gh.call(f"{self.root}/actions/jobs/{found[1]}/logs", last=logs.FETCHED)
            return logs.ending(reply.body.decode(errors="replace")) if reply.ok else ""
        run = (await self.gh.query("read the check's report", queries.CHECK_OUTPUT, id=check.id))["node"]
        return logs.ending("\n".join(filter(None, (run["summary"], run["text"]))))

    async def issues(self, label: str) -> list[Issue]:
        nodes, after = [], None
        while True:
            data = await self.gh.query("list the issues", queries.ISSUES, **self._where, label=label, after=after)
            page = data["repository"]["issues"]
            nodes += page["nodes"]
            if not page["pageInfo"]["hasNextPage"]:
                break
            after = page["pageInfo"]["endCursor"]
        writers = await self._writers([replies.author(node) for node in nodes], replies.vouched(nodes))
        return [Issue(x["number"], x["url"], x["title"], x["body"], placed(replies.author(x), writers)) for x in nodes]

    def _named(self, found: Any) -> ForgeRepository:
        return replace(self.repository, owner=found["owner"]["login"], name=found["name"])

    async def _pulls(self, numbers: Sequence[int], fields: str) -> dict[int, Any]:
        nodes: dict[int, Any] = {}
        for start in range(0, len(numbers), PAGE):
            page = numbers[start : start + PAGE]
            data = await self.gh.query("read the pull requests", queries.of_pulls(page, fields), **self._where)
            nodes |= {number: node for number in page if (node := data["repository"][f"pull{number}"])}
        return nodes

    async def _all(self, node: Any, listing: queries.Listing) -> list[Any]:
        """The items of a list whose first page `node` has."""
        page = node[listing.field]
        items = list(page["nodes"])
        while page["pageInfo"]["hasNextPage"]:
            after = page["pageInfo"]["endCursor"]
            data = await self.gh.query("read the pull request", listing.next_page, id=node["id"], after=after)
            page = data["node"][listing.field]
            items += page["nodes"]
        return items

    async def _status(self, node: Any, discussion: Discussion) -> PullStatus:
        pull, contexts = replies.pull(node), []
        for each in node["commits"]["nodes"]:
            if each["commit"]["oid"] == pull.head and (rollup := each["commit"]["statusCheckRollup"]):
                contexts = await self._all(rollup, queries.CHECKS)
        checks, conflicts = replies.checks(contexts, pull.head), replies.CONFLICTS.get(node["mergeable"])
        merged_as = node["mergeCommit"]["oid"] if node["mergeCommit"] else None
        return PullStatus(pull, checks, discussion.review, conflicts, merged_as, discussion.comments)

    async def _discussions(self, numbers: Sequence[int]) -> dict[int, Discussion]:
        found, vouched = {}, set()
        for number, node in (await self._pulls(numbers, queries.DISCUSSION)).items():
            comments, reviews = await self._all(node, queries.COMMENTS), await self._all(node, queries.REVIEWS)
            threads = [(x, await self._all(x, queries.REPLIES)) for x in await self._all(node, queries.THREADS)]
            found[number] = replies.discussion(comments, reviews, threads)
            vouched |= replies.vouched(comments + reviews)
        writers = await self._writers([author for each in found.values() for author in each.authors], vouched)
        return {number: each.knowing(writers) for number, each in found.items()}

    async def _writers(self, authors: list[ForgeUser], vouched: set[str]) -> set[str]:
        """GitHub tells someone's permission only to those who can push. Others must go by what is `vouched`."""
        told = True

        async def may_push(login: str) -> bool:
            nonlocal told
            if told:
                reply = await self.gh.call(f"{self.root}/collaborators/{quote(login, safe='')}/permission")
                told = reply.status != 403
                if reply.status not in (403, 404):
                    return parsed(reply, self.gh.site, "read who has write access")["permission"] in ("write", "admin")
            return login in vouched

        return await writers_among(authors, may_push)
