"""Gitea's JSON, as roost's values. No author is a writer yet."""

import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import urljoin

from roost.forge.services.discussion import GHOST, Opinion, timestamp
from roost.forge.services.service import CheckState, ForgeCheck, ForgeComment, ForgeUser, Pull, Review, State

DRAFT = re.compile(r"^(?:WIP:|\[WIP\]) *", re.IGNORECASE)  # a title that begins so is all that makes a draft
CHECKS: dict[str, CheckState] = {"success": "passed", "skipped": "passed", "warning": "passed", "pending": "pending"}
REVIEWS: dict[str, Review] = {"APPROVED": "approved", "REQUEST_CHANGES": "changes_requested"}
GHOST_ID = -1  # other ids below zero are the forge's own, such as that of Actions


def author(item: Any) -> ForgeUser:
    """What was migrated from another forge stands under the name of whoever migrated it."""
    user = item["user"]
    if not user or user["id"] == GHOST_ID or item.get("original_author"):
        return GHOST
    return ForgeUser(user["login"], writer=False, bot=user["id"] < 0)


def pull(item: Any) -> Pull:
    state: State = "merged" if item["merged"] else item["state"]
    title = DRAFT.sub("", item["title"])
    draft = bool(item.get("draft")) or title != item["title"]
    head, base = item["head"]["sha"], item["base"]["ref"]
    return Pull(item["number"], item["html_url"], state, title, item["body"] or "", draft, head, base)


def checks(statuses: Iterable[Any], commit: str, site: str) -> tuple[ForgeCheck, ...]:
    latest = {each["context"]: each for each in sorted(statuses, key=lambda each: each["id"])}
    return tuple(
        ForgeCheck(
            f"{commit}:{each['id']}",
            name,
            CHECKS.get(each["status"], "failed"),
            each["description"],
            _absolute(each["target_url"], site),
            commit,
        )
        for name, each in latest.items()
    )


def comment(item: Any) -> ForgeComment:
    return ForgeComment(
        f"comment:{item['id']}", author(item), item["body"], item["html_url"], timestamp(item["created_at"])
    )


def summary(review: Any) -> ForgeComment:
    return ForgeComment(
        f"review:{review['id']}",
        author(review),
        review["body"],
        review["html_url"],
        timestamp(review["submitted_at"]),
        resolved=review["dismissed"],
        approving=review["state"] == "APPROVED",
    )


def opinions(reviews: Iterable[Any]) -> tuple[Opinion, ...]:
    given = sorted((each for each in reviews if each["state"] in REVIEWS), key=lambda each: each["id"])
    return tuple(Opinion(author(each), None if each["dismissed"] else REVIEWS[each["state"]]) for each in given)


def line_comments(items: list[Any]) -> list[ForgeComment]:
    """Of one review, with their replies. Only the first of a thread says that it is resolved."""
    resolved = {_place(each) for each in items if each["resolver"]}
    return [
        ForgeComment(
            f"comment:{each['id']}",
            author(each),
            each["body"],
            each["html_url"],
            timestamp(each["created_at"]),
            each["path"],
            each["position"] or each["original_position"] or None,
            resolved=_place(each) in resolved,
        )
        for each in sorted(items, key=lambda each: each["id"])
    ]


def _place(item: Any) -> tuple[str, int, int]:
    return item["path"], item["position"], item["original_position"]


def _absolute(url: str, site: str) -> str | None:
    """Actions gives only a path."""
    return urljoin(site, url) if re.match(r"/(?!/)", url) else url or None
