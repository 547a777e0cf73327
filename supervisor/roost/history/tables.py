"""Usage as a table for people, and as CSV for spreadsheets."""

import csv
import io
from collections.abc import Sequence
from typing import TypedDict

from roost.shapes import Grouping, UsageRow
from roost.text import inert

BAR = 20  # columns
EIGHTHS = " ▏▎▍▌▋▊▉"


def total(rows: Sequence[UsageRow]) -> UsageRow:
    costs = [row["cost"] for row in rows if row["cost"] is not None]
    return UsageRow(
        key="total",
        calls=sum(row["calls"] for row in rows),
        input=sum(row["input"] for row in rows),
        cached=sum(row["cached"] for row in rows),
        cache_write=sum(row["cache_write"] for row in rows),
        output=sum(row["output"] for row in rows),
        reasoning=sum(row["reasoning"] for row in rows),
        cost=sum(costs) if costs else None,
        unpriced_calls=sum(row["unpriced_calls"] for row in rows),
        estimated=any(row["estimated"] for row in rows),
    )


class Priced(TypedDict):
    cost: float | None
    unpriced_calls: int


def dollars(row: Priced) -> str:
    if (cost := row["cost"]) is None:
        return "unknown"
    return (f"${cost:.4f}" if 0 < cost < 0.1 else f"${cost:,.2f}") + (" + unknown" if row["unpriced_calls"] else "")


def bar(value: int, largest: int) -> str:
    whole, part = divmod(max(1, round(8 * BAR * value / largest)), 8)
    return ("█" * whole + EIGHTHS[part]).rstrip()


def as_csv(rows: Sequence[UsageRow], by: Grouping) -> str:
    text, fields = io.StringIO(), list(UsageRow.__annotations__)
    writer = csv.DictWriter(text, fields, lineterminator="\n")
    writer.writerow(dict(zip(fields, [by, *fields[1:]], strict=True)))
    for row in rows:
        cost = "unknown" if row["cost"] is None else f"{row['cost']:.6f}"
        writer.writerow({**row, "key": _text_cell(row["key"] or ""), "cost": cost})
    return text.getvalue()


def _text_cell(text: str) -> str:
    """A spreadsheet runs a cell that begins like a formula, unless an apostrophe comes first."""
    return ("'" if text.lstrip().startswith(("=", "+", "-", "@")) else "") + inert(text)
