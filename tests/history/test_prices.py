from datetime import UTC, datetime, timedelta

import genai_prices
import pytest
from genai_prices.data_snapshot import get_snapshot

from roost.prices import cost
from roost.vendor import Usage

AT = datetime(2026, 6, 1, 12, tzinfo=UTC)


def priced(model, **counts):
    return cost(Usage(model=model, at=AT.timestamp(), **counts))


def test_each_kind_of_token_has_its_own_rate():
    counts = {"input": 1000, "cached": 400, "cache_write": 300, "cache_write_1h": 100, "output": 50, "reasoning": 20}
    expected = (300 * 1 + 400 * 0.1 + 200 * 1.25 + 100 * 2 + 50 * 5) / 1e6
    assert priced("claude-haiku-4-5", **counts) == pytest.approx(expected)


def test_the_stores_own_figure_comes_first():
    assert priced("gpt-4o", input=1000, output=10, cost=7.5) == 7.5


@pytest.mark.parametrize("model", [None, "", "home-made", "ollama/home-made", "/"])
def test_an_unknown_model_is_not_free(model):
    assert priced(model, input=1000, output=10, cost=0) is None


def test_a_provider_may_stand_before_the_model():
    assert priced("openai/gpt-4o", input=10**6, output=0) == priced("gpt-4o", input=10**6, output=0) == 2.5


@pytest.mark.parametrize("tokens", [1000, 200_000, 200_001, 900_000])
def test_every_listed_model_costs_what_the_library_says(tokens):
    theirs = genai_prices.Usage(
        input_tokens=tokens,
        cache_read_tokens=400,
        cache_write_tokens=300,
        cache_write_1h_tokens=100,
        output_tokens=50,
        output_reasoning_tokens=20,
    )
    ours = {"input": tokens, "cached": 400, "cache_write": 300, "cache_write_1h": 100, "output": 50, "reasoning": 20}
    compared = 0
    for provider in get_snapshot().providers:
        for model in provider.models:
            try:
                listed = genai_prices.calc_price(theirs, model.id, provider_id=provider.id, genai_request_timestamp=AT)
            except LookupError:  # its id is not a name that the API takes
                continue
            assert priced(f"{provider.id}/{model.id}", **ours) == pytest.approx(float(listed.total_price)), model.id
            compared += 1
    assert compared > 500


def test_a_price_changes_when_the_library_says():
    changes = 0
    for provider in get_snapshot().providers:
        for model in (model for model in provider.models if isinstance(model.prices, list)):
            starts = [getattr(each.constraint, "start_date", None) for each in model.prices if each.constraint]
            days = [datetime(day.year, day.month, day.day, tzinfo=UTC) for day in filter(None, starts)] or [AT]
            seconds = [-1, 0, *(range(1799, 86400, 1800) if None in starts else ())]
            seen = set()
            for at in (day + timedelta(seconds=second) for day in days for second in seconds):
                counts, when = genai_prices.Usage(input_tokens=900, output_tokens=50), {"genai_request_timestamp": at}
                try:
                    listed = genai_prices.calc_price(counts, model.id, provider_id=provider.id, **when)
                except LookupError:
                    continue
                seen.add(
                    ours := cost(Usage(model=f"{provider.id}/{model.id}", input=900, output=50, at=at.timestamp()))
                )
                assert ours == pytest.approx(float(listed.total_price)), (model.id, at)
            changes += len(seen) > 1
    assert changes > 5


@pytest.mark.parametrize("prefix", ["", "us.", "amazon-bedrock/", "arn:aws:bedrock:us-east-1:1:inference-profile/us."])
def test_a_bedrock_id_has_a_price(prefix):
    assert 3 <= priced(f"{prefix}anthropic.claude-sonnet-4-5-20250929-v1:0", input=10**5, output=0) * 10 <= 3.5


@pytest.mark.parametrize(
    ("model", "dollars"),
    [
        ("claude-opus-5", 25),
        ("claude-opus-5 (fast)", 50),
        ("claude-opus-5-fast", 50),
        ("gpt-5.4", 15),
        ("gpt-5.4 (fast)", 30),
        ("openai/gpt-5.4-fast", 30),
        ("gpt-5.4 (flex)", 7.5),
        ("claude-haiku-4-5 (fast)", None),  # the list has no such tier
        ("claude-opus-4.6-fast", None),
        ("grok-4-fast", 0.5),  # a model of its own
    ],
)
def test_a_tier_has_its_own_price_or_none(model, dollars):
    call = Usage(model=model, input=0, output=10**6, at=datetime(2026, 12, 1, tzinfo=UTC).timestamp())
    assert cost(call) == dollars
