import json
import re
import socket
import time
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from roost.verify.model import ScriptedModel, say
from roost.verify.model.request import Entry, conversation
from roost.verify.model.script import ToolCall, next_move
from support import eventually

SHELL = {"bash": {"properties": {"command": {}, "why": {"type": "string"}}, "required": ["command", "why"]}}
PROMPT = "[[run:ls]] [[echo:]]"
SCHEMA = {"type": "object", "properties": {"command": {"type": "string"}}}
# For each protocol: its path, the key of its history, the prompt, a call with its result, and the tool on offer.
PROTOCOLS = {
    "chat": (
        "/v1/chat/completions",
        "messages",
        {"role": "user", "content": PROMPT},
        [{"role": "assistant", "tool_calls": [{"id": "1"}]}, {"role": "tool", "content": "README"}],
        {"type": "function", "function": {"name": "bash", "parameters": SCHEMA}},
    ),
    "responses": (
        "/v1/responses",
        "input",
        {"role": "user", "content": [{"type": "input_text", "text": PROMPT}]},
        [{"type": "function_call"}, {"type": "function_call_output", "output": "README"}],
        {"type": "function", "name": "bash", "parameters": SCHEMA},
    ),
    "messages": (
        "/v1/messages?beta=true",
        "messages",
        {"role": "user", "content": [{"type": "text", "text": PROMPT}]},
        [
            {"role": "assistant", "content": [{"type": "text", "text": "Running it."}, {"type": "tool_use"}]},
            {"role": "user", "content": [{"type": "tool_result", "content": [{"type": "text", "text": "README"}]}]},
        ],
        {"name": "bash", "input_schema": SCHEMA},
    ),
    "gemini": (
        "/v1beta/models/pro:generateContent",
        "contents",
        {"role": "user", "parts": [{"text": PROMPT}]},
        [
            {"role": "model", "parts": [{"functionCall": {}}]},
            {"role": "user", "parts": [{"functionResponse": {"response": {"output": "README"}}}]},
        ],
        {"functionDeclarations": [{"name": "bash", "parametersJsonSchema": SCHEMA}]},
    ),
}


@pytest.fixture
def model():
    with ScriptedModel() as model:
        yield model


def post(model, path, body):
    try:
        response = build_opener(ProxyHandler({})).open(Request(model.url + path, json.dumps(body).encode()))
    except HTTPError as error:
        response = error
    with response:
        return response.status, response.read().decode()


def prompted(text, **more):
    return {"messages": [{"role": "user", "content": text}], **more}


@settings(derandomize=True, database=None, max_examples=200)
@given(st.text("[]\\:say \n你"))
def test_say_gives_back_any_text(text):
    assert next_move([Entry("prompt", f"{say(text)} [[think:0]] and more")], {}).text == text


def test_tools_are_called_in_sequence_and_then_it_replies():
    history = [Entry("prompt", '[[run:ls]] [[tool:edit {"at": [1]}]] [[say:done]]')]
    moves = []
    for _ in range(3):
        moves.append(next_move(history, SHELL))
        history += [Entry("reply"), Entry("call"), Entry("result"), Entry("prompt", "a note of the CLI's")]
    tools = [ToolCall("bash", {"command": "ls", "why": "scripted"}), ToolCall("edit", {"at": [1]}), None]
    assert ([move.tool for move in moves], moves[-1].text) == (tools, "done")


def test_an_unanswered_prompt_joined_in_front_is_not_obeyed():
    move = next_move([Entry("prompt", "[[fail:401]] [[slow:9]]\n[[say:new]]")], {})
    assert (move.text, move.fail, move.slow) == ("new", None, 0)


def test_an_answered_prompt_is_not_obeyed_again():
    turns = [("user", "[[say:old]]"), ("assistant", "old"), ("user", "plain")]
    move = next_move(conversation({"messages": [{"role": role, "content": text} for role, text in turns]}), {})
    assert (move.prompt, move.text) == ("plain", "ok")


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_each_protocol_calls_a_tool_and_echoes_its_result(model, protocol, stream):
    path, key, prompt, exchange, tool = PROTOCOLS[protocol]
    _, first = post(model, path, {key: [prompt], "tools": [tool], "stream": stream})
    _, second = post(model, path, {key: [prompt, *exchange], "tools": [tool], "stream": stream})
    assert '"bash"' in first and '"README"' in second
    assert ("data: " in second) == stream
    called, replied = model.calls
    assert (called.tool, called.offered, replied.tool, replied.reply) == ("bash", ("bash",), None, "README")
    assert 0 < called.cached < called.input < replied.input


@pytest.mark.parametrize(
    ("directive", "status", "words"),
    [("fail:401", 401, "API key"), ("fail:quota", 429, "quota"), ("fail:503", 503, "503"), ("slow:soon", 400, "soon")],
)
def test_failures(model, directive, status, words):
    answer = post(model, "/v1/chat/completions", prompted(f"[[{directive}]]"))
    assert answer[0] == status and words in answer[1]
    assert not any(call.input for call in model.calls)


@pytest.mark.parametrize("directive", ["think", "slow"])
def test_a_call_that_is_hung_up_on_has_no_tokens(model, directive):
    body = json.dumps(prompted(f"[[{directive}:600]]", stream=True))
    with socket.create_connection(model.server_address) as client:
        client.sendall(f"POST /v1/messages HTTP/1.1\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode())
    deadline = time.monotonic() + 20
    while not model.calls and time.monotonic() < deadline:
        time.sleep(0.01)
    assert [(call.status, call.input, call.reply) for call in model.calls] == [(499, 0, None)]


def test_a_limit_refuses_one_key_until_it_lifts_and_comes_only_once(model):
    def call(text, key="one"):
        request = Request(f"{model.url}/v1/messages", json.dumps(prompted(text)).encode(), {"X-Api-Key": key})
        try:
            response = build_opener(ProxyHandler({})).open(request)
        except HTTPError as error:
            response = error
        with response:
            return response.status, response.headers["Retry-After"]

    assert call("[[limit:1]]") == (429, "1")
    eventually(lambda: call("[[limit:1]]") == (200, None))
    assert call("[[limit:600]]") == (429, "600")
    assert (call("another prompt")[0], call("another prompt", key="two")[0]) == (429, 200)


def test_a_refusal_may_come_in_headers_or_within_a_stream_and_a_wrong_name_is_told(model):
    def call(text, **more):
        request = Request(f"{model.url}/v1/messages", json.dumps(prompted(text) | more).encode())
        try:
            response = build_opener(ProxyHandler({})).open(request)
        except HTTPError as error:
            response = error
        with response:
            return response.status, response.headers, response.read().decode()

    status, headers, _ = call("[[fail:anthropic-five-hours 600]]")
    assert (status, round(int(headers["anthropic-ratelimit-unified-reset"]) - time.time(), -2)) == (429, 600)
    status, _, stream = call("[[fail:anthropic-overloaded-midway]]", stream=True)
    assert (status, re.findall("event: (.*)", stream)[-2:]) == (200, ["content_block_delta", "error"])
    assert [(each.status, each.input, each.begun) for each in model.calls] == [(429, 0, 0), (529, 0, 1234)]
    status, _, body = call("[[limit:600 nobody]]")
    assert (status, "anthropic-week" in body, call("[[say:on]]")[0]) == (400, True, 200)


def test_a_request_for_a_summary_does_not_answer_the_prompt_before_it():
    history = [Entry("prompt", "[[say:reply]]"), Entry("prompt", "Sum it up. The history is being compacted.")]
    assert next_move(history, SHELL).text == "ok"
