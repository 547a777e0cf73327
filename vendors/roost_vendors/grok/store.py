"""Where grok keeps its sessions, and what their records mean."""

from collections.abc import Iterator

from roost.vendor import (
    Continued,
    Event,
    Files,
    JsonFile,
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
)


def read(record: Record) -> Iterator[Event]:
    update, meta = record["params"]["update"], record["params"].get("_meta", {})
    at = meta.get("agentTimestampMs", record["timestamp"] * 1000) / 1000
    match update["sessionUpdate"], update:
        case "user_message_chunk", {"content": {"type": "text", "text": text}}:
            yield Prompted(text, at=at)
        case "agent_message_chunk", {"content": {"type": "text", "text": text}}:
            yield Replied(text, step=str(meta.get("streamStartMs")))
        case "tool_call", {"toolCallId": call}:
            yield Continued()
            yield ToolCalled(update.get("title", ""), update.get("rawInput") or {}, key=call, at=at)
        case "tool_call_update", {"toolCallId": call, "status": "completed" | "failed" as status}:
            said = text_of([block["content"] for block in update.get("content") or () if "content" in block])
            yield ToolReturned(said, key=call, failed=status == "failed", at=at)
        case "retry_state", {"type": "exhausted", "reason": said}:  # the end says `rate_limit`, also of a quota
            yield TurnEnded("failed", said=said, sure=False, at=at)
        case "turn_completed", {"prompt_id": prompt, "stop_reason": reason}:
            for model, used in update.get("usage", {}).get("modelUsage", {}).items():
                yield Usage(
                    key=f"{prompt}:{model}",
                    model=model,
                    input=used["inputTokens"],
                    cached=used["cachedReadTokens"],
                    cache_write=used["cacheCreationTokens"],
                    output=used["outputTokens"],
                    reasoning=used["reasoningTokens"],
                    at=at,
                )
            if reason in ("end_turn", "cancelled"):
                yield TurnEnded("completed" if reason == "end_turn" else "interrupted", at=at)
            else:
                yield TurnEnded("failed", said=update.get("agent_result") or reason, at=at)


def read_summary(summary: Record) -> Iterator[Event]:
    subagent = summary.get("session_kind") == "subagent"  # it does not say whose
    yield Opened(cwd=summary["info"]["cwd"], parent="unknown" if subagent else None, in_parent=subagent)


STORE = Files(
    where=("$GROK_HOME", "$HOME/.grok"),
    transcript=JsonLines("sessions/*/{session}/updates.jsonl", read),
    beside=(JsonFile("sessions/*/{session}/summary.json", read_summary),),
)
