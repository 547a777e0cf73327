"""Queries about what a pane has spent."""

from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any

from roost import prices
from roost.config import Price
from roost.records.database import Database
from roost.vendor import Usage

USED = "model, input, output, cached, cache_write, cache_write_1h, reasoning, cost"
Prices = Mapping[str, Price]
_listed_cost = lru_cache(maxsize=1 << 14)(prices.cost)


def cost(call: Usage, own: Prices) -> float | None:
    """A price in the config comes before any other."""
    if price := own.get(call.model or ""):
        return price.dollars(call.input, call.cached, call.cache_write, call.output)
    return _listed_cost(call)


def total(costs: Iterable[float | None]) -> float | None:
    """Of those that are known; None if none is."""
    known = [each for each in costs if each is not None]
    return round(sum(known), 10) if known else None


def of_pane(db: Database, pane: int) -> Iterator[Usage]:
    return usages(db.run(f"SELECT {USED} FROM calls WHERE pane = ?", pane))


def of_pane_since(db: Database, pane: int, since: float) -> Iterator[Usage]:
    """A call has no time of its own, so this begins at the first call of a turn that had not ended by then."""
    first = """
        SELECT min(calls.id) FROM turns JOIN calls ON turn = turns.id
        WHERE turns.pane = ?1 AND (outcome IS NULL OR ended_at >= ?2)"""
    return usages(db.run(f"SELECT {USED} FROM calls WHERE pane = ?1 AND id >= ({first})", pane, since))


def usages(rows: Iterable[Any]) -> Iterator[Usage]:
    return (Usage(**row) for row in rows)
