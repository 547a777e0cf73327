"""Where pi keeps its sessions, and what their records mean."""

import math
from collections.abc import Iterator

from roost.vendor import (
    Continued,
    Event,
    Files,
    JsonLines,
    Memory,
    Opened,
    Prompted,
    Record,
    Remarked,
    Remembering,
    ToolCalled,
    ToolReturned,
    TurnEnded,
    Usage,
    text_of,
    when,
)

AT_ONCE = 0.02  # seconds within which a prompt is stored, unless it has to wait for a running step


@Remembering
def read(record: Record, memory: Memory) -> Iterator[Event]:
    message, at = record.get("message"), when(record.get("timestamp"))
    key = f"{record.get('id')}@{at}"  # an id alone is unique only within its file
    owner = message if isinstance(message, dict) else record  # a compaction has its usage at the top
    if record["type"] == "custom_message" or owner.get("role") == "user":
        memory["injected"] = record["type"] == "custom_message"
    elif owner.get("role") == "assistant" and memory.pop("injected", False):  # an extension may have begun a turn
        yield Continued(woken=True, key=key, at=at)
    if used := owner.get("usage"):
        yield Usage(
            key=key,
            model=owner.get("model"),
            input=used["input"] + used["cacheRead"] + used["cacheWrite"],
            cached=used["cacheRead"],
            cache_write=used["cacheWrite"],
            output=used["output"],
            reasoning=used.get("reasoning", 0),
            cost=used["cost"]["total"] or None,  # it stores 0 for a model whose price it does not know
            at=at,
        )
    match record["type"], message:
        case "session", _:
            yield Opened(cwd=record["cwd"])
        case "message", {"role": "user", "content": said}:
            waited = (at or 0) - owner.get("timestamp", math.inf) / 1000  # from when it was typed
            yield Prompted(text_of(said), steers=waited > AT_ONCE, key=key, at=at)
        case "message", {"role": "assistant", "stopReason": "stop" | "length", "content": reply}:
            yield TurnEnded("completed", reply=text_of(reply), at=at)
        case "message", {"role": "assistant", "stopReason": "aborted"}:
            yield TurnEnded("interrupted", at=at)
        case "message", {"role": "assistant", "stopReason": "error"}:
            yield TurnEnded("failed", said=owner.get("errorMessage"), sure=False, at=at)
        case "message", {"role": "assistant", "content": blocks}:
            yield Continued()
            yield Remarked(text_of(blocks))
            for call in (block for block in blocks if block["type"] == "toolCall"):
                yield ToolCalled(call["name"], call["arguments"], key=call["id"], at=at)
        case "message", {"role": "toolResult", "toolCallId": call, "content": said}:
            yield ToolReturned(text_of(said), key=call, failed=bool(owner.get("isError")), at=at)
        case "context_edit", _:  # an error is struck out, to retry
            yield Continued()


STORE = Files(("$PI_CODING_AGENT_DIR", "$HOME/.pi/agent"), JsonLines("sessions/*/*_{session}.jsonl", read))
