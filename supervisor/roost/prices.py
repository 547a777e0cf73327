"""What a call to a model costs."""

from roost.vendor import Usage


def cost(usage: Usage) -> float | None:
    """Dollars: the store's own figure, else the list price. None, never 0, for a model with no known price."""
    if usage.cost:
        return usage.cost
    if not usage.model:
        return None
    import genai_prices

    tokens = genai_prices.Usage(
        input_tokens=usage.input,
        cache_read_tokens=usage.cached,
        cache_write_tokens=usage.cache_write,
        output_tokens=usage.output,
    )
    try:
        return float(genai_prices.calc_price(tokens, usage.model).total_price)
    except (LookupError, ValueError):
        return None
