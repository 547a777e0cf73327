"""Where copilot keeps its sessions, and what their records mean."""

from collections.abc import Iterator

from roost.vendor import (
    Continued,
    Event,
    Files,
    JsonLines,
    Opened,
    Prompted,
    Record,
    ToolCalled,
    ToolReturned,
    TurnEnded,
    Usage,
    when,
)


def read(record: Record) -> Iterator[Event]:
    data, at = record["data"], when(record["timestamp"])
    match record["type"], data:
        case ("session.usage_record", {"usage": used}) | (
            "session.compaction_complete",
            {"compactionTokensUsed": used},
        ):
            yield Usage(
                key=record["id"],
                model=used.get("model"),
                input=used["inputTokens"],
                cached=used.get("cacheReadTokens", 0),
                cache_write=used.get("cacheWriteTokens", 0),
                output=used["outputTokens"],
                reasoning=used.get("reasoningTokens", 0),
                at=at,
            )
        case _ if "agentId" in record:
            pass  # a subagent's prompts and replies are in the same file
        case "session.start", {"context": {"cwd": cwd}}:
            yield Opened(cwd=cwd)
        case "user.message", {"content": text}:
            yield Prompted(text, key=record["id"], at=at)
        case ("assistant.turn_start", _) | ("assistant.message", {"toolRequests": [_, *_]}):
            yield Continued()
        case "assistant.message", {"content": reply}:
            yield TurnEnded("completed", reply=reply, sure=False, at=at)
        case "tool.execution_start", {"toolCallId": call, "toolName": name}:
            given = data.get("arguments") or {}
            yield ToolCalled(name, given if isinstance(given, dict) else {"input": given}, key=call, at=at)
        case "tool.execution_complete", {"toolCallId": call, "success": success}:
            said = (data.get("result") or {}).get("content") or (data.get("error") or {}).get("message")
            yield ToolReturned(said or "", key=call, failed=not success, at=at)
        case "abort", _:
            yield TurnEnded("interrupted", at=at)
        case "session.error", {"message": said}:
            yield TurnEnded("failed", said=said, at=at)


STORE = Files(("$COPILOT_HOME", "$HOME/.copilot"), JsonLines("session-state/{session}/events.jsonl", read))
