"""GitHub's JSON, as roost's values. No author is a writer yet."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from roost.forge.services.discussion import GHOST, Discussion, Opinion, timestamp
from roost.forge.services.service import CheckState, ForgeCheck, ForgeComment, ForgeUser, Pull, Review, State

# Any other has failed. A run that needs action waits for a person, and there is nothing in it to mend.
CHECKS: dict[str | None, CheckState] = {
    **dict.fromkeys(("SUCCESS", "NEUTRAL", "SKIPPED"), "passed"),
    **dict.fromkeys((None, "PENDING", "EXPECTED", "ACTION_REQUIRED", "STALE"), "pending"),
}
REVIEWS: dict[str, Review | None] = {
    "APPROVED": "approved",
    "CHANGES_REQUESTED": "changes_requested",
    "DISMISSED": None,
}
CONFLICTS = {"CONFLICTING": True, "MERGEABLE": False}


def author(node: Any) -> ForgeUser:
    """GraphQL leaves "[bot]" off an app's name, which a person can then have too."""
    if not (found := node["author"]):
        return GHOST
    bot = found["__typename"] == "Bot"
    return ForgeUser(f"{found['login'].removesuffix('[bot]')}[bot]" if bot else found["login"], writer=False, bot=bot)


def vouched(nodes: Iterable[Any]) -> set[str]:
    """Those of whom these say that they can push. MEMBER and COLLABORATOR do not: they include people who only read."""
    return {author(x).login for x in nodes if x["authorAssociation"] == "OWNER" or x.get("authorCanPushToRepository")}


def rest_pull(item: Any) -> Pull:
    state: State = "merged" if item["merged_at"] else item["state"]
    head, base, draft = item["head"]["sha"], item["base"]["ref"], item.get("draft", False)
    return Pull(item["number"], item["html_url"], state, item["title"], item["body"] or "", draft, head, base)


def pull(node: Any) -> Pull:
    state, head, base = node["state"].lower(), node["headRefOid"], node["baseRefName"]
    return Pull(node["number"], node["url"], state, node["title"], node["body"], node["isDraft"], head, base)


def checks(nodes: list[Any], commit: str) -> tuple[ForgeCheck, ...]:
    """A workflow that ran twice on a commit leaves both runs in the list. One that has not started is the newer."""
    latest: dict[object, ForgeCheck] = {}
    runs = [node for node in nodes if node["__typename"] == "CheckRun"]
    for node in sorted(runs, key=lambda node: (node["startedAt"] is None, node["startedAt"] or "")):
        app, run = node["checkSuite"]["app"], node["checkSuite"]["workflowRun"]
        name = f"{run['workflow']['name']} / {node['name']}" if run else node["name"]
        conclusion = node["conclusion"] if node["status"] == "COMPLETED" else None
        summary = node["title"] or (conclusion or node["status"]).lower().replace("_", " ")
        check = ForgeCheck(node["id"], name, CHECKS.get(conclusion, "failed"), summary, node["detailsUrl"], commit)
        latest[name, app and app["slug"], run and run["event"]] = check
    for node in nodes:
        if node["__typename"] == "StatusContext":
            state, summary = CHECKS.get(node["state"], "failed"), node["description"] or ""
            run_id = f"status:{node['id']}:{node['createdAt']}"
            latest[run_id] = ForgeCheck(run_id, node["context"], state, summary, node["targetUrl"], commit)
    return tuple(latest.values())


def discussion(comments: list[Any], reviews: list[Any], threads: list[tuple[Any, list[Any]]]) -> Discussion:
    said = [_comment(node) for node in comments]
    for node in reviews:
        at, dismissed = timestamp(node["submittedAt"] or node["createdAt"]), node["state"] == "DISMISSED"
        resolved, approving = dismissed or node["isMinimized"], node["state"] == "APPROVED"
        said.append(replace(_comment(node), at=at, resolved=resolved, approving=approving))
    for thread, nodes in threads:
        path, line = thread["path"], thread["line"] or thread["originalLine"]
        said += [
            replace(_comment(node), path=path, line=line, resolved=thread["isResolved"] or node["isMinimized"])
            for node in nodes
            if node["state"] != "PENDING"
        ]
    given = sorted((node for node in reviews if node["state"] in REVIEWS), key=lambda node: node["submittedAt"] or "")
    opinions = tuple(Opinion(author(node), REVIEWS[node["state"]]) for node in given)
    return Discussion(tuple(each for each in said if each.text.strip()), opinions)


def _comment(node: Any) -> ForgeComment:
    at = timestamp(node["createdAt"])
    return ForgeComment(node["id"], author(node), node["body"], node["url"], at, resolved=node["isMinimized"])
