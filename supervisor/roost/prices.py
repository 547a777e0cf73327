"""What a call to a model costs."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from roost import tiers

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, ModelPrice

    from roost.vendor import Usage

PERIOD = 1800  # seconds; prices change by the day, and some by the time of day, on the half hour
DAY = 86400
EPOCH = date(1970, 1, 1)
END_OF_CALENDAR = (date.max - EPOCH).days * DAY + DAY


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


# A model's list prices, in plain data. For each time from which they hold, latest first: for each half hour of the
# day, or for all of it: the rates for each length of request, longest first. An unknown model or tier has none.
Schedule = list[tuple[int, list[list[Rates]]]]
Counts = tuple[int, int, int, int, int, int]  # input, cached, cache_write, cache_write_1h, output, reasoning


def cost(usage: Usage) -> float | None:
    """Dollars: the store's own figure, else the list price of the time. None, never 0, for an unknown model."""
    counts = (usage.input, usage.cached, usage.cache_write, usage.cache_write_1h, usage.output, usage.reasoning)
    return cost_of(usage.model, counts, usage.cost, usage.at, schedule)


def cost_of(
    model: str | None, counts: Counts, own: float | None, at: float | None, schedules: Callable[[str], Schedule]
) -> float | None:
    """`cost`, from a call's parts."""
    if own:
        return own
    at = at or time.time()
    for since, day in schedules(model) if model and at < END_OF_CALENDAR else ():
        if at >= since:
            for rates in day[int(at // PERIOD) % len(day)]:
                if counts[0] > rates.over:  # a long request is billed wholly at the rates for its length
                    return _bill(counts, rates)
            break
    return None


def _bill(counts: Counts, rates: Rates) -> float:
    """What `genai_prices.calc_price` gives, at a speed fit for a whole history."""
    whole_input, cached, written, written_1h, output, reasoning = counts
    uncached = whole_input - cached - written
    millionths = (
        (uncached if uncached > 0 else 0) * rates.input
        + cached * rates.cached
        + (written - written_1h if written > written_1h else 0) * rates.cache_write
        + written_1h * rates.cache_write_1h
        + (output - reasoning if output > reasoning else 0) * rates.output
        + reasoning * rates.reasoning
    )
    return millionths / 1e6 + rates.thousand_requests / 1e3


def load() -> None:
    """Import the price list, which takes a third of a second, before `schedule` has to."""
    from genai_prices.data_snapshot import get_snapshot

    get_snapshot()


@lru_cache(maxsize=1024)
def schedule(name: str) -> Schedule:
    model, tier = tiers.split(name)
    listed = _listed(model)
    # Some CLIs name fast mode as a model. The list knows no such model, or takes it for the standard one.
    if model.endswith("-fast") and not (listed and "fast" in listed.id.lower()):
        listed, tier = _listed(model.removesuffix("-fast")), "fast"
    if listed is None:
        return []
    offers = [*(listed.prices if isinstance(listed.prices, list) else ()), *(listed.price_variants or ())]
    starts = [getattr(offer.constraint, "start_date", None) for offer in offers if offer.constraint]
    periods = [timedelta(seconds=second) for second in (range(0, DAY, PERIOD) if None in starts else [0])]
    days = sorted({EPOCH, *filter(None, starts)}, reverse=True)
    return [
        (int(midnight.timestamp()), [_by_length(_price(listed, tier, midnight + period)) for period in periods])
        for midnight in (datetime(day.year, day.month, day.day, tzinfo=UTC) for day in days)
    ]


def _by_length(price: ModelPrice | None) -> list[Rates]:
    if not price:
        return []
    starts = {tier.start for each in vars(price).values() for tier in getattr(each, "tiers", ())}
    return [_rates(price, over) for over in sorted({-1, *starts}, reverse=True)]


def _price(listed: ModelInfo, tier: str | None, at: datetime) -> ModelPrice | None:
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
