"""What a request holds, whichever of the four protocols it speaks."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

Json = dict[str, Any]


@dataclass(frozen=True)
class Entry:
    """One piece of the conversation so far."""

    kind: Literal["prompt", "reply", "call", "result"]
    text: str = ""


def conversation(body: Json) -> list[Entry]:
    history = body.get("messages") or body.get("input") or body.get("contents") or []
    if isinstance(history, str):
        return [Entry("prompt", history)]
    return [entry for message in history for entry in _entries(message)]


def tools(body: Json) -> dict[str, Json]:
    """The schema of each tool on offer, by name."""
    return dict(_declared(body.get("tools") or []))


def _entries(message: Json) -> Iterator[Entry]:
    match message:
        case {"role": "tool", "content": result} | {"type": "function_call_output", "output": result}:
            yield Entry("result", _text(result))
        case {"type": "function_call"} | {"tool_calls": [_, *_]}:
            yield Entry("call")
        case {"role": "user" | "assistant" | "model" as role}:
            content = message.get("content") or message.get("parts") or ""
            blocks: list[Json] = [{"text": content}] if isinstance(content, str) else content
            for block in blocks:
                match block:
                    case {"type": "tool_result"}:
                        yield Entry("result", _text(block.get("content", "")))
                    case {"functionResponse": {"response": response}}:
                        yield Entry("result", _text(response.get("output", response)))
                    case {"type": "tool_use"} | {"functionCall": _}:
                        yield Entry("call")
                    case {"text": str(text)}:
                        yield Entry("prompt" if role == "user" else "reply", text)


def _text(content: object) -> str:
    if isinstance(content, list):
        return "\n".join(block.get("text", "") for block in content)
    return content if isinstance(content, str) else json.dumps(content)


def _declared(offered: list[Json]) -> Iterator[tuple[str, Json]]:
    for tool in offered:
        match tool:
            case {"function": function}:
                yield from _declared([function])
            case {"functionDeclarations": group}:
                yield from _declared(group)
            case {"name": namespace, "tools": group}:
                yield from ((f"{namespace}.{name}", schema) for name, schema in _declared(group))
            case {"name": name}:
                yield name, tool.get("parameters") or tool.get("input_schema") or tool.get("parametersJsonSchema") or {}
