"""Reading tokens out of answers, however they are cut, wrapped or damaged."""

import gzip
import json
import tracemalloc
import zlib
from dataclasses import asdict
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from roost.gateway import protocols, tally
from roost.gateway.tally import Tally
from roost.verify.model.protocols import Chat, Gemini, Messages, Responses

DIALECTS = {"chat": Chat, "responses": Responses, "anthropic": Messages, "gemini": Gemini}
PACKERS = {"identity": bytes, "gzip": gzip.compress, "deflate": zlib.compress}
FORGERY = '\n\ndata: {"model": "forged", "usage": {"prompt_tokens": 9, "input_tokens": 9}}\n\n'
WORDS = "type message_start message response usage usageMetadata model choices candidates input_tokens prompt_tokens"
WORDS += " error code service_tier speed"

any_protocol = st.sampled_from(sorted(DIALECTS))
cuts = st.lists(st.integers(0, 4000), max_size=30)
words = st.sampled_from(WORDS.split())
any_json = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | words,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(words, inner, max_size=4),
    max_leaves=12,
)


def streamed(events, newline="\n", indent=None):
    texts = (
        event if isinstance(event, str) else json.dumps(event, indent=indent, ensure_ascii=False) for event in events
    )
    lines = [line for text in texts for line in (": ping", *(f"data: {each}" for each in text.split("\n")), "")]
    return "".join(line + newline for line in lines).encode()


def read(protocol, body, at=(), encoding="identity"):
    reader = Tally(protocol, encoding)
    for start, end in pairwise([0, *sorted(at), None]):
        reader.feed(body[start:end])
    reader.finish()
    return reader


def billed(answer):
    return {name: count for name, count in asdict(answer.tokens).items() if count}


def counted(reader):
    return {name: count for name, count in (reader.usage or {}).items() if count}


@settings(max_examples=200)
@given(
    any_protocol,
    st.text(max_size=40) | st.just(FORGERY),
    st.sampled_from(["\n", "\r\n", "\r", None]),
    st.sampled_from([None, 1]),
    st.sampled_from(sorted(PACKERS)),
    cuts | st.just(range(0, 2000, 3)),
)
def test_the_tokens_do_not_depend_on_the_text_or_on_how_it_arrives(protocol, text, newline, indent, encoding, at):
    answer = DIALECTS[protocol]("the-model", text, None, 3)
    body = streamed(answer.stream([text]), newline, indent) if newline else json.dumps(answer.whole()).encode()
    reader = read(protocol, PACKERS[encoding](body), at, encoding)
    assert (reader.model, counted(reader), reader.final) == ("the-model", billed(answer), True)


@settings(max_examples=200)
@given(any_protocol, st.lists(any_json, max_size=4), st.binary(max_size=40), st.sampled_from([*PACKERS, "br"]), cuts)
def test_no_answer_raises_or_gives_a_count_that_cannot_be_stored(protocol, events, noise, encoding, at):
    for body in (streamed(events), json.dumps(events).encode()):
        packed = PACKERS.get(encoding, bytes)(body)
        for damaged in (packed, packed[: len(packed) // 2] + noise + packed[len(packed) // 2 :]):
            reader = read(protocol, damaged, at, encoding)
            assert all(type(count) is int and 0 <= count < 1 << 43 for count in counted(reader).values())
            assert isinstance(reader.model, str | None)


def test_anthropics_last_event_may_give_only_its_output():
    start = {"type": "message_start", "message": {"usage": {"input_tokens": 25, "output_tokens": 1}}}
    end = {"type": "message_delta", "usage": {"input_tokens": None, "output_tokens": 15}}
    assert not read("anthropic", streamed([start])).final
    assert counted(read("anthropic", streamed([start, end]))) == {"input": 25, "output": 15}


def test_geminis_stream_may_be_one_array():
    answer = Gemini("the-model", "hello", None, 1)
    assert counted(read("gemini", json.dumps(list(answer.stream(["hel", "lo"]))).encode())) == billed(answer)


@pytest.mark.parametrize("odd", [b"x" * (8 << 20), b'{"usage": ' + b"[" * 100_000], ids=["long", "deep"])
def test_an_event_past_the_limits_costs_only_itself(odd, monkeypatch):
    monkeypatch.setattr(tally, "LONGEST", 1 << 18)
    answer = Chat("the-model", "hello", None, 1)
    body = gzip.compress(b"data: " + odd + b"\n\n" + streamed(answer.stream(["hello"])), 1)
    tracemalloc.start()
    reader = read("chat", body, encoding="gzip")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert counted(reader) == billed(answer) and peak < 3 << 20


@pytest.mark.parametrize(
    ("header", "at"),
    [("30", 130), ("1.5", 101.5), ("Thu, 01 Jan 1970 00:05:00 GMT", 300)]
    + [(odd, None) for odd in ("", "soon", "-1", "nan", "1e99", "1:2")],
)
def test_retry_after_is_seconds_or_a_date(header, at):
    assert protocols.reset_time(header, 100) == at


def test_half_a_surrogate_pair_in_a_models_name_is_replaced():
    assert read("chat", rb'{"model": "big\ud800", "usage": {"prompt_tokens": 3}}').model == "big?"


@pytest.mark.parametrize(
    ("protocol", "event", "counts"),
    [
        (
            "responses",
            {"response": {"usage": {"input_tokens": 90, "input_tokens_details": {"cache_write_tokens": 60}}}},
            {"input": 90, "cache_write": 60},
        ),
        (
            "chat",
            {"usage": {"prompt_tokens": 90, "prompt_tokens_details": {"cached_tokens": 20, "cache_write_tokens": 60}}},
            {"input": 90, "cached": 20, "cache_write": 60},
        ),
        (
            "chat",
            {"usage": {"prompt_tokens": 32, "completion_tokens": 9, "total_tokens": 135}},
            {"input": 32, "output": 103},
        ),
        ("gemini", {"usageMetadata": {"promptTokenCount": 27, "toolUsePromptTokenCount": 400}}, {"input": 427}),
    ],
)
def test_each_kind_of_token_is_counted(protocol, event, counts):
    assert counted(read(protocol, streamed([event]))) == counts


@pytest.mark.parametrize(
    ("protocol", "event", "status"),
    [
        ("anthropic", {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}, 529),
        ("anthropic", {"type": "error", "error": {"type": "api_error"}}, 500),
        ("responses", {"type": "response.failed", "response": {"error": {"code": "rate_limit_exceeded"}}}, 429),
        ("responses", {"type": "response.failed", "response": {"error": None}}, 500),
        ("responses", {"type": "error", "code": "context_length_exceeded", "message": "Too long"}, 400),
        ("chat", {"error": {"type": "insufficient_quota", "code": None}}, 429),
        ("chat", {"error": {"code": 502}, "choices": [{"finish_reason": "error"}]}, 502),
        ("chat", {"error": "The model crashed"}, 500),
        ("gemini", {"error": {"code": 503, "status": "UNAVAILABLE"}}, 503),
        ("responses", {"type": "response.created", "response": {"model": "m", "error": None}}, None),
        (
            "gemini",
            {"candidates": [{"content": {"parts": [{"functionCall": {"args": {"error": {"code": 429}}}}]}}]},
            None,
        ),
    ],
)
def test_an_error_inside_an_answer_has_the_status_that_it_would_have_alone(protocol, event, status):
    for body in (streamed([{"model": "m"}, event]), json.dumps(event).encode()):
        assert read(protocol, body).failure == status


def test_a_call_is_named_by_the_tier_that_served_it():
    def responses(served):
        asked = {"response": {"model": "m", "service_tier": "priority", "usage": None}}
        return streamed([asked, {"response": {"model": "m", "service_tier": served, "usage": {"input_tokens": 1}}}])

    assert [read("responses", responses(served)).model for served in ("priority", "default")] == ["m (fast)", "m"]
    start = {"type": "message_start", "message": {"model": "m", "usage": {"input_tokens": 25, "speed": "fast"}}}
    assert read("anthropic", streamed([start, {"usage": {"output_tokens": 15}}])).model == "m (fast)"
