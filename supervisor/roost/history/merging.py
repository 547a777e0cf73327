"""One answer from those of several machines."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import chain, zip_longest

from roost.history.tables import total
from roost.shapes import Grouping, Hit, PaneReport, UsageRow


def addressed(by: Grouping, others: Mapping[str, list[UsageRow]]) -> list[UsageRow]:
    """A pane or a project belongs to its machine. A vendor, a model, an account or a day is the same anywhere."""
    return [
        {**row, "key": f"{machine}:{row['key']}"} if row["key"] and by in ("pane", "project") else row
        for machine, rows in others.items()
        for row in rows
    ]


def usage(by: Grouping, own: list[UsageRow], others: Iterable[UsageRow]) -> list[UsageRow]:
    groups = defaultdict(list)
    for row in others:
        groups[row["key"]].append(row)
    if not groups:
        return own
    for row in own:
        groups[row["key"]].append(row)
    rows: list[UsageRow] = [{**total(group), "key": key} for key, group in groups.items()]
    if by == "day":
        return sorted(rows, key=lambda row: row["key"] or "")
    return sorted(rows, key=lambda row: -row["input"] - row["output"])


def hits(limit: int, *ranked: list[Hit]) -> list[Hit]:
    """Each index scores by its own words, so the machines take turns: each one's best, and then each one's next."""
    return [hit for hit in chain.from_iterable(zip_longest(*ranked)) if hit][:limit]


def reports(*pages: list[PaneReport]) -> list[PaneReport]:
    return sorted(chain.from_iterable(pages), key=lambda each: not each["needs"])
