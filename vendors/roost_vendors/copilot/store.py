"""Where copilot keeps its sessions, and what their records mean."""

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
    Refused,
    Remarked,
    Remembering,
    Subagent,
    ToolCalled,
    ToolReturned,
    TurnEnded,
    Usage,
    when,
)

COUNTS = ("inputTokens", "cacheReadTokens", "cacheWriteTokens", "outputTokens", "reasoningTokens")
OWN_SOURCES = ("skill-", "system", "agent-")  # of messages that no person typed


@Remembering
def read(record: Record, memory: Memory) -> Iterator[Event]:
    data, at = record["data"], when(record["timestamp"])
    yield from read_tokens(record, memory, at)
    match record["type"], data:
        case "subagent.started", {"executionMode": "background", "toolCallId": call}:
            yield Subagent(f"background:{call}", working=True, at=at)
        case "subagent.completed" | "subagent.failed", {"toolCallId": call}:
            yield Subagent(f"background:{call}", working=False, at=at)
        case _ if "agentId" in record:
            pass  # a subagent's prompts and replies are in the same file
        case "session.start", {"context": {"cwd": cwd}}:
            yield Opened(cwd=cwd)
        case "user.message", _ if data.get("isAutopilotContinuation") or data.get("source", "").startswith(OWN_SOURCES):
            yield Continued()
        case "hook.end", {"hookType": "userPromptSubmitted", "output": {"decision": "block"} as output}:
            yield Refused(output.get("reason") or "", at=at)
        case "hook.end", {"hookType": "agentStop", "output": {"decision": "block"}}:
            memory["sent_back"] = True  # the hook's reason follows, as though a person had queued it
            yield Continued()
        case "user.message", {"delivery": delivery} if memory.pop("sent_back", False) and delivery == "queued":
            yield Continued()
        case "user.message", {"content": text}:
            yield Prompted(text, steers=data.get("delivery") == "steering", key=record["id"], at=at)
        case ("assistant.turn_start", _) | ("assistant.message", {"toolRequests": [_, *_]}):
            yield Continued()
            if said := data.get("content"):
                yield Remarked(said)
        case "assistant.message", {"content": reply}:
            yield TurnEnded("completed", reply=reply, sure=False, at=at)
        case "tool.execution_start", {"toolCallId": call, "toolName": name}:
            given = data.get("arguments") or {}
            arguments = given if isinstance(given, dict) else {"input": given}
            waits = name == "task" and arguments.get("mode") != "background"
            yield ToolCalled(name, arguments, key=call, delegates=waits, at=at)
        case "tool.execution_complete", {"toolCallId": call, "success": success}:
            said = (data.get("result") or {}).get("content") or (data.get("error") or {}).get("message")
            denied = (data.get("error") or {}).get("code") in ("denied", "rejected")
            yield ToolReturned(said or "", key=call, failed=not success, denied=denied, at=at)
        # Esc at its question stops the turn, and the call then has no result.
        case "permission.completed", {"toolCallId": call, "result": {"kind": "cancelled"}}:
            yield ToolReturned("", key=call, failed=True, denied=True, at=at)
        case "system.notification", {"kind": {"type": kind}} if kind.startswith("shell"):
            yield Continued(woken=True, key=record.get("id"), at=at)
        case "abort", _:
            yield TurnEnded("interrupted", at=at)
        case "session.error", {"message": said}:
            yield TurnEnded("failed", said=said, code=data.get("errorType"), at=at)


def read_tokens(record: Record, memory: Memory, at: float | None) -> Iterator[Event]:
    match record["type"], record["data"]:
        case "session.start", _:
            memory["totals"] = {}  # as of the last exit; None once each call is seen to have a record
        case "session.usage_record", {"usage": used}:
            memory["totals"] = None
            yield usage(used, record["id"], used.get("model"), at)
        case "session.compaction_complete", {"compactionTokensUsed": used} if memory.get("totals") is None:
            yield usage(used, record["id"], used.get("model"), at)
        case "assistant.message", {"outputTokens": output}:
            memory["output"] = memory.get("output", 0) + output
        case "session.shutdown", {"modelMetrics": models} if memory.get("totals") is not None:
            totals = {model: metrics["usage"] for model, metrics in models.items()}
            for model, used in since_last_exit(totals, memory["totals"], memory.get("output", 0)).items():
                yield usage(used, f"{record['id']}:{model}", model, at)
            memory.update(totals=totals, output=0)


def since_last_exit(totals: Record, before: Record, output: int) -> Record:
    """Older releases store tokens only as they exit. Some count from the session's start, and some from the resume.

    The `output` of the replies since the resume tells which.
    """
    growth = {
        model: {name: totals.get(model, {}).get(name, 0) - before.get(model, {}).get(name, 0) for name in COUNTS}
        for model in {*totals, *before}
    }
    grew = all(count >= 0 for used in growth.values() for count in used.values())
    return growth if grew and sum(used["outputTokens"] for used in growth.values()) >= output else totals


def usage(used: Record, key: str, model: str | None, at: float | None) -> Usage:
    return Usage(
        key=key,
        model=model,
        input=used["inputTokens"],
        cached=used.get("cacheReadTokens", 0),
        cache_write=used.get("cacheWriteTokens", 0),
        output=used["outputTokens"],
        reasoning=used.get("reasoningTokens", 0),
        at=at,
    )


STORE = Files(("$COPILOT_HOME", "$HOME/.copilot"), JsonLines("session-state/{session}/events.jsonl", read))
