"""What a call to a model costs."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from roost import tiers
from roost.vendor import Usage

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, ModelPrice

PERIOD = 1800  # seconds; prices change by the day, and some by the time of day, on the half hour


class Rates(NamedTuple):
    """Dollars for a million tokens of each kind, in a request whose input is `over` this many."""

    over: int
    input: float
    cached: float
    cache_write: float
    cache_write_1h: float
    output: float
    reasoning: float
    thousand_requests: float


def cost(usage: Usage) -> float | None:
    """Dollars: the store's own figure, else the list price of the time. None, never 0, for an unknown model."""
    if usage.cost:
        return usage.cost
    for rates in _by_length(usage.model, int((usage.at or time.time()) // PERIOD)) if usage.model else ():
        if usage.input > rates.over:  # a long request is billed wholly at the rates for its length
            return _bill(usage, rates)
    return None


def _bill(usage: Usage, rates: Rates) -> float:
    """What `genai_prices.calc_price` gives, at a speed fit for a whole history."""
    millionths = (
        max(0, usage.input - usage.cached - usage.cache_write) * rates.input
        + usage.cached * rates.cached
        + max(0, usage.cache_write - usage.cache_write_1h) * rates.cache_write
        + usage.cache_write_1h * rates.cache_write_1h
        + max(0, usage.output - usage.reasoning) * rates.output
        + usage.reasoning * rates.reasoning
    )
    return millionths / 1e6 + rates.thousand_requests / 1e3


@lru_cache(maxsize=1024)
def _by_length(name: str, period: int) -> list[Rates]:
    """For the longest requests first; none for an unknown model or tier, or a time that no calendar has."""
    with suppress(ValueError, OverflowError):
        if price := _price(name, datetime.fromtimestamp(period * PERIOD, UTC)):
            starts = {tier.start for each in vars(price).values() for tier in getattr(each, "tiers", ())}
            return [_rates(price, over) for over in sorted({-1, *starts}, reverse=True)]
    return []


def _price(name: str, at: datetime) -> ModelPrice | None:
    model, tier = tiers.split(name)
    listed = _listed(model)
    # Some CLIs name fast mode as a model. The list knows no such model, or takes it for the standard one.
    if model.endswith("-fast") and not (listed and "fast" in listed.id.lower()):
        listed, tier = _listed(model.removesuffix("-fast")), "fast"
    if listed is None:
        return None
    standard = listed.get_prices(at)
    if tier is None:
        return standard
    words = (word for word, meant in tiers.TIERS.items() if meant == tier)
    offered = (listed.get_prices(at, {"speed": word, "service_tier": word}) for word in words)
    return next((price for price in offered if vars(price) != vars(standard)), None)


def _rates(price: ModelPrice, over: int) -> Rates:
    def rate(name: str, otherwise: float = 0) -> float:
        listed = vars(price).get(name)
        if listed is None:
            return otherwise
        reached = [tier.price for tier in getattr(listed, "tiers", ()) if over >= tier.start]
        return float(reached[-1] if reached else getattr(listed, "base", listed))

    read, output = rate("input_mtok"), rate("output_mtok")
    write = rate("cache_write_mtok", read)
    return Rates(
        over=over,
        input=read,
        cached=rate("cache_read_mtok", read),
        cache_write=write,
        cache_write_1h=rate("cache_write_1h_mtok", write),
        output=output,
        reasoning=rate("output_reasoning_mtok", output),
        thousand_requests=rate("requests_kcount"),
    )


@lru_cache(maxsize=1024)
def _listed(model: str) -> ModelInfo | None:
    import genai_prices

    for name, provider in _names(model):
        with suppress(LookupError, ValueError):
            return genai_prices.calc_price(genai_prices.Usage(), name, provider_id=provider).model
    return None


def _names(model: str) -> Iterator[tuple[str, str | None]]:
    """CLIs that speak to many providers write `provider/model`, as OpenRouter does."""
    provider, slash, rest = model.partition("/")
    if slash:
        yield rest, provider
        yield model, "openrouter"
    else:
        yield model, None
    yield model.rpartition("/")[2], "aws"  # Bedrock's ids, alone or at the end of an ARN
