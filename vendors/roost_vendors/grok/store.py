"""Where grok keeps its sessions, and what their records mean."""

from collections.abc import Iterator
from functools import partial

from roost.vendor import (
    Continued,
    Event,
    Files,
    JsonFile,
    JsonLines,
    Memory,
    Opened,
    Prompted,
    Record,
    Refused,
    Remembering,
    Replied,
    Subagent,
    ToolCalled,
    ToolReturned,
    TurnEnded,
    Usage,
    text_of,
)

DENIED = ("User rejected the execution", "Hook denied")


@Remembering
def read(record: Record, memory: Memory) -> Iterator[Event]:
    update, meta = record["params"]["update"], record["params"].get("_meta", {})
    at = time_of(record)
    match update["sessionUpdate"], update:
        case "user_message_chunk", {"content": {"type": "text", "text": text}}:
            own = update.get("_meta", {}).get("hideFromScrollback")
            yield Continued(woken=True, at=at) if own else Prompted(text, at=at)
        case "subagent_spawned", {"subagent_id": subagent}:
            memory["spawned"] = [*memory.get("spawned", ()), subagent]
            yield Subagent(subagent, working=True, at=at)
        case "subagent_finished", {"subagent_id": subagent, "child_session_id": session}:
            # A turn's tokens include those of the subagents that finished before it did, and of no others.
            apart = subagent not in memory.get("spawned", ())
            yield Subagent(subagent, working=False, session=session if apart else None, at=at)
        case "agent_message_chunk", {"content": {"type": "text", "text": text}}:
            yield Replied(text, step=str(meta.get("streamStartMs")))
        case "tool_call", {"toolCallId": call}:
            yield Continued()
            yield ToolCalled(update.get("title", ""), update.get("rawInput") or {}, key=call, at=at)
        case "tool_call_update", {"toolCallId": call, "status": "completed" | "failed" as status}:
            said = text_of([block["content"] for block in update.get("content") or () if "content" in block])
            failed = status == "failed"
            yield ToolReturned(said, key=call, failed=failed, denied=failed and said.startswith(DENIED), at=at)
        case "retry_state", {"type": "exhausted", "reason": said}:  # the end says `rate_limit`, also of a quota
            yield TurnEnded("failed", said=said, sure=False, at=at)
        case "hook_execution", {"event_name": "user_prompt_submit", "prompt_id": prompt, "runs": runs}:
            reasons = [run["status"].get("error", "") for run in runs if run["status"].get("blocked")]
            memory["blocked"] = prompt if reasons else None
            yield from (Refused(said.removeprefix("blocked: "), at=at) for said in reasons[:1])
        case "turn_completed", {"prompt_id": prompt} if prompt == memory.get("blocked"):
            pass  # there was no turn, and these are the tokens of the one before
        case "turn_completed", {"stop_reason": reason}:
            memory["spawned"] = []
            yield from read_tokens(record)
            if reason in ("end_turn", "cancelled"):
                yield TurnEnded("completed" if reason == "end_turn" else "interrupted", at=at)
            else:
                yield TurnEnded("failed", said=update.get("agent_result") or reason, at=at)


def read_tokens(record: Record, prefix: str = "") -> Iterator[Event]:
    match record["params"]["update"]:
        case {"sessionUpdate": "turn_completed", "prompt_id": prompt, "usage": {"modelUsage": models}}:
            for model, used in models.items():
                yield Usage(
                    key=f"{prefix}{prompt}:{model}",
                    model=model,
                    input=used["inputTokens"],
                    cached=used["cachedReadTokens"],
                    cache_write=used["cacheCreationTokens"],
                    output=used["outputTokens"],
                    reasoning=used["reasoningTokens"],
                    at=time_of(record),
                )


def time_of(record: Record) -> float:
    return float(record["params"].get("_meta", {}).get("agentTimestampMs", record["timestamp"] * 1000) / 1000)


def read_summary(summary: Record) -> Iterator[Event]:
    subagent = summary.get("session_kind") == "subagent"  # it does not say whose
    yield Opened(cwd=summary["info"]["cwd"], parent="unknown" if subagent else None, in_parent=subagent)


STORE = Files(
    where=("$GROK_HOME", "$HOME/.grok"),
    transcript=JsonLines("sessions/*/{session}/updates.jsonl", read),
    beside=(JsonFile("sessions/*/{session}/summary.json", read_summary),),
    child=partial(read_tokens, prefix="child:"),  # under its own session the same call counts for nothing
)
