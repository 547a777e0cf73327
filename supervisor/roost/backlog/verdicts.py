"""Reading a reviewer's reply. Models dress what they are asked for in Markdown."""

import re
from typing import Literal

from roost import shapes
from roost.checkouts.comments import LONGEST, MOST

VERDICT = re.compile(r"(?i)[\s*_`#]*verdict[*_`]*:[\s*_`]*(approve|changes)[\s*_`.]*")
COMMENT = re.compile(
    r"\s*(?:[-*+]\s+|\d+[.)]\s+)?[*`]*([^\s*`:][^*`:]{0,500}):(\d{1,9})(?:[-–]\d+)?[*`]*:[*`]*\s+(\S.*)"
)


def verdict(reply: str) -> Literal["approve", "changes"] | None:
    """Only its last line counts, as the reply may quote the change."""
    last = next((line for line in reversed(reply.splitlines()) if line.strip(" `")), "")
    if found := VERDICT.fullmatch(last[:200]):
        return "approve" if found[1].lower() == "approve" else "changes"
    return None


def comments(reply: str) -> list[shapes.Comment]:
    found = list(filter(None, map(COMMENT.fullmatch, reply.splitlines())))[: MOST // 2]
    return [shapes.Comment(path=each[1], line=int(each[2]), text=each[3][: LONGEST // 2]) for each in found]
