"""One answer in each provider's dialect: whole, or as a stream of events."""

import json
import secrets
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from roost.records.rows import CallRow
from roost.verify.model.request import Json
from roost.verify.model.script import ToolCall


@dataclass(frozen=True)
class Tokens:
    input: int = 0  # includes `cached` and `cache_write`
    cached: int = 0
    cache_write: int = 0
    output: int = 0  # includes `reasoning`
    reasoning: int = 0


def total(calls: Iterable[Tokens | CallRow]) -> Tokens:
    counts = [(call.input, call.cached, call.cache_write, call.output, call.reasoning) for call in calls]
    return Tokens(*map(sum, zip(*counts, strict=True)))


@dataclass(frozen=True)
class Dialect:
    model: str
    text: str
    tool: ToolCall | None
    serial: int
    id: str = field(default_factory=lambda: secrets.token_hex(12))

    @property
    def tokens(self) -> Tokens:
        """No two calls have the same counts, so a call counted twice or missed shows in any sum."""
        return Tokens(input=1200 + 17 * self.serial, cached=300 + self.serial, output=40 + 3 * self.serial, reasoning=8)

    def whole(self) -> Json:
        raise NotImplementedError

    def stream(self, pieces: Iterable[str]) -> Iterator[Json | str]:
        raise NotImplementedError


class Chat(Dialect):
    """OpenAI's chat completions."""

    def whole(self) -> Json:
        message = {"role": "assistant", "content": self.text, **self._calls()}
        return self._envelope("chat.completion", {"message": message}, last=True)

    def stream(self, pieces: Iterable[str]) -> Iterator[Json | str]:
        kind = "chat.completion.chunk"
        for piece in pieces:
            yield self._envelope(kind, {"delta": {"role": "assistant", "content": piece}})
        if self.tool:
            yield self._envelope(kind, {"delta": self._calls()})
        yield self._envelope(kind, {"delta": {}}, last=True)
        yield "[DONE]"

    def _calls(self) -> Json:
        if not self.tool:
            return {}
        function = {"name": self.tool.name, "arguments": json.dumps(self.tool.arguments)}
        return {"tool_calls": [{"index": 0, "id": f"call_{self.id}", "type": "function", "function": function}]}

    def _envelope(self, kind: str, choice: Json, *, last: bool = False) -> Json:
        used = self.tokens
        usage = {
            "prompt_tokens": used.input,
            "prompt_tokens_details": {"cached_tokens": used.cached},
            "completion_tokens": used.output,
            "completion_tokens_details": {"reasoning_tokens": used.reasoning},
            "total_tokens": used.input + used.output,
        }
        finish = "tool_calls" if self.tool else "stop"
        return {
            "id": f"chatcmpl-{self.id}",
            "object": kind,
            "created": int(time.time()),
            "model": self.model,
            "choices": [{"index": 0, "finish_reason": finish if last else None, **choice}],
            **({"usage": usage} if last else {}),
        }


class Responses(Dialect):
    """OpenAI's responses."""

    def whole(self) -> Json:
        used = self.tokens
        content = [{"type": "output_text", "text": self.text, "annotations": []}]
        items: list[Json] = [{"type": "message", "id": f"msg_{self.id}", "role": "assistant", "content": content}]
        if self.tool:
            namespace, _, name = self.tool.name.rpartition(".")
            function = {"name": name, "arguments": json.dumps(self.tool.arguments)}
            function |= {"namespace": namespace} if namespace else {}
            items.append({"type": "function_call", "id": f"fc_{self.id}", "call_id": f"call_{self.id}", **function})
        return {
            "id": f"resp_{self.id}",
            "object": "response",
            "created_at": int(time.time()),
            "model": self.model,
            "status": "completed",
            "output": [item | {"status": "completed"} for item in items],
            "usage": {
                "input_tokens": used.input,
                "input_tokens_details": {"cached_tokens": used.cached},
                "output_tokens": used.output,
                "output_tokens_details": {"reasoning_tokens": used.reasoning},
                "total_tokens": used.input + used.output,
            },
        }

    def stream(self, pieces: Iterable[str]) -> Iterator[Json | str]:
        def event(kind: str, **fields: object) -> Json:
            return {"type": f"response.{kind}", **fields}

        response = self.whole()
        message, *calls = response["output"]
        part = {"item_id": message["id"], "output_index": 0, "content_index": 0}
        yield event("created", response=response | {"status": "in_progress", "output": [], "usage": None})
        yield event("output_item.added", output_index=0, item=message | {"status": "in_progress", "content": []})
        yield event("content_part.added", **part, part=message["content"][0] | {"text": ""})
        for piece in pieces:
            yield event("output_text.delta", **part, delta=piece)
        yield event("output_item.done", output_index=0, item=message)
        for call in calls:
            yield event("output_item.added", output_index=1, item=call)
            yield event("output_item.done", output_index=1, item=call)
        yield event("completed", response=response)


class Messages(Dialect):
    """Anthropic's messages, which bill cache writes and do not count reasoning apart."""

    @property
    def tokens(self) -> Tokens:
        used = super().tokens
        return Tokens(input=used.input, cached=used.cached, cache_write=100, output=used.output)

    def whole(self) -> Json:
        used = self.tokens
        content: list[Json] = [{"type": "text", "text": self.text}]
        if self.tool:
            call = {"id": f"toolu_{self.id}", "name": self.tool.name, "input": self.tool.arguments}
            content.append({"type": "tool_use", **call})
        return {
            "id": f"msg_{self.id}",
            "type": "message",
            "role": "assistant",
            "model": self.model,
            "content": content,
            "stop_reason": "tool_use" if self.tool else "end_turn",
            "stop_sequence": None,
            "usage": {
                "input_tokens": used.input - used.cached - used.cache_write,
                "cache_read_input_tokens": used.cached,
                "cache_creation_input_tokens": used.cache_write,
                "output_tokens": used.output,
            },
        }

    def stream(self, pieces: Iterable[str]) -> Iterator[Json | str]:
        def block(index: int, opening: Json, deltas: Iterable[Json]) -> Iterator[Json]:
            yield {"type": "content_block_start", "index": index, "content_block": opening}
            yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
            yield {"type": "content_block_stop", "index": index}

        message = self.whole()
        opening = {"content": [], "stop_reason": None, "usage": message["usage"] | {"output_tokens": 1}}
        yield {"type": "message_start", "message": message | opening}
        yield from block(0, {"type": "text", "text": ""}, ({"type": "text_delta", "text": piece} for piece in pieces))
        for call in message["content"][1:]:
            arguments = {"type": "input_json_delta", "partial_json": json.dumps(call["input"])}
            yield from block(1, call | {"input": {}}, [arguments])
        ending = {"stop_reason": message["stop_reason"], "stop_sequence": None}
        yield {"type": "message_delta", "delta": ending, "usage": message["usage"]}
        yield {"type": "message_stop"}


class Gemini(Dialect):
    """Google's generateContent."""

    def whole(self) -> Json:
        return self._ending([{"text": self.text}, *self._calls()])

    def stream(self, pieces: Iterable[str]) -> Iterator[Json | str]:
        for piece in pieces:
            yield {"candidates": [{"content": {"role": "model", "parts": [{"text": piece}]}}]}
        yield self._ending(self._calls() or [{"text": ""}])

    def _calls(self) -> list[Json]:
        return [{"functionCall": {"name": self.tool.name, "args": self.tool.arguments}}] if self.tool else []

    def _ending(self, parts: list[Json]) -> Json:
        used = self.tokens
        return {
            "responseId": self.id,
            "modelVersion": self.model,
            "candidates": [{"finishReason": "STOP", "content": {"role": "model", "parts": parts}}],
            "usageMetadata": {
                "promptTokenCount": used.input,
                "cachedContentTokenCount": used.cached,
                "candidatesTokenCount": used.output - used.reasoning,
                "thoughtsTokenCount": used.reasoning,
                "totalTokenCount": used.input + used.output,
            },
        }


def dialect_at(path: str) -> type[Dialect] | None:
    endings = {"/chat/completions": Chat, "/responses": Responses, "/messages": Messages, "generatecontent": Gemini}
    return next((dialect for ending, dialect in endings.items() if path.lower().endswith(ending)), None)
