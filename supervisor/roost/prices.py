"""What a call to a model costs."""

from __future__ import annotations

import time
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import lru_cache
from typing import TYPE_CHECKING

from roost.vendor import Usage

if TYPE_CHECKING:
    from genai_prices.types import ModelPrice

PERIOD = 1800  # seconds; prices change by the day, and some by the time of day, on the half hour


def cost(usage: Usage) -> float | None:
    """Dollars: the store's own figure, else the list price of the time. None, never 0, for an unknown model."""
    if usage.cost:
        return usage.cost
    price = _list_price(usage.model, int((usage.at or time.time()) // PERIOD)) if usage.model else None
    return None if price is None else _bill(usage, price)


def _bill(usage: Usage, price: ModelPrice) -> float:
    """What `genai_prices.calc_price` gives, at a speed fit for a whole history."""

    def rate(name: str, otherwise: float = 0) -> float:
        listed = vars(price).get(name)
        if listed is None:
            return otherwise
        # A long request is billed wholly at its tier's rate.
        reached = [tier.price for tier in getattr(listed, "tiers", ()) if usage.input > tier.start]
        return float(reached[-1] if reached else getattr(listed, "base", listed))

    read, output = rate("input_mtok"), rate("output_mtok")
    write = rate("cache_write_mtok", read)
    millionths = (
        max(0, usage.input - usage.cached - usage.cache_write) * read
        + usage.cached * rate("cache_read_mtok", read)
        + max(0, usage.cache_write - usage.cache_write_1h) * write
        + usage.cache_write_1h * rate("cache_write_1h_mtok", write)
        + max(0, usage.output - usage.reasoning) * output
        + usage.reasoning * rate("output_reasoning_mtok", output)
    )
    return millionths / 1e6 + rate("requests_kcount") / 1e3


@lru_cache(maxsize=1024)
def _list_price(model: str, period: int) -> ModelPrice | None:
    import genai_prices

    for name, provider in _names(model):
        try:
            at = datetime.fromtimestamp(period * PERIOD, UTC)
            found = genai_prices.calc_price(
                genai_prices.Usage(), name, provider_id=provider, genai_request_timestamp=at
            )
        except (LookupError, ValueError, OverflowError):
            continue
        return found.model_price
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
