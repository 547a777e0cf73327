"""Where claude keeps its sessions, and what their records mean."""

from collections.abc import Iterator

from roost.vendor import (
    Continued,
    Event,
    Files,
    JsonLines,
    Opened,
    Prompted,
    Record,
    Replied,
    ToolCalled,
    ToolReturned,
    TurnEnded,
    Usage,
    text_of,
    when,
)


def read(record: Record) -> Iterator[Event]:
    yield from read_tokens(record)
    if record.get("isSidechain"):
        return
    text, at = text_of(record.get("message", {}).get("content")), when(record.get("timestamp"))
    yield from read_tools(record, at)
    match record:
        case {"type": "user", "promptSource": _}:  # tool results, commands and summaries have none
            yield Opened(cwd=record.get("cwd"))
            yield Prompted(text, key=record["uuid"], at=at)
        case {"type": "user"} if text.startswith("[Request interrupted by user"):
            yield TurnEnded("interrupted", at=at)
        case {"type": "assistant", "isApiErrorMessage": True}:
            yield TurnEnded("failed", said=text, at=at)
        case {"type": "assistant", "message": {"model": "<synthetic>"}}:
            pass  # filler that a resume puts after an unanswered prompt
        case {"type": "assistant", "message": {"stop_reason": "tool_use"}}:
            yield Continued()
        case {"type": "assistant", "message": {"id": call}} if text:
            yield Replied(text, step=call)
        case {"type": "system", "subtype": "turn_duration"}:
            yield TurnEnded("completed", at=at)


def read_tools(record: Record, at: float | None) -> Iterator[Event]:
    content = record["message"].get("content") if record.get("type") in ("user", "assistant") else ""
    for block in content if isinstance(content, list) else ():
        match block:
            case {"type": "tool_use", "id": call, "name": name, "input": arguments}:
                yield ToolCalled(name, arguments, key=call, at=at)
            case {"type": "tool_result", "tool_use_id": call}:
                yield ToolReturned(text_of(block.get("content")), key=call, failed=bool(block.get("is_error")), at=at)


def read_tokens(record: Record) -> Iterator[Event]:
    match record:
        # Each block of a reply is a row with the whole usage; the key makes it count once.
        case {"type": "assistant", "message": {"id": call, "model": model, "usage": used}} if model != "<synthetic>":
            cached, written = used.get("cache_read_input_tokens") or 0, used.get("cache_creation_input_tokens") or 0
            yield Usage(
                key=call,
                model=model,
                input=used["input_tokens"] + cached + written,
                cached=cached,
                cache_write=written,
                cache_write_1h=(used.get("cache_creation") or {}).get("ephemeral_1h_input_tokens") or 0,
                output=used["output_tokens"],
                at=when(record.get("timestamp")),
            )


STORE = Files(
    where=("$CLAUDE_CONFIG_DIR", "$HOME/.claude"),
    transcript=JsonLines("projects/*/{session}.jsonl", read),
    beside=(JsonLines("projects/*/{session}/subagents/*.jsonl", read_tokens),),
)
