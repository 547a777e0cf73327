"""Where kimi keeps its sessions, and what their records mean."""

import re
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
    Refused,
    Replied,
    Subagent,
    ToolCalled,
    ToolReturned,
    TurnEnded,
    Usage,
    text_of,
)

DENIED = re.compile(r'Tool "[^"]*" was not run because the user rejected')
UNNAMED = "__kimi_env_model__"  # the alias of a model that the environment defines


def read(record: Record) -> Iterator[Event]:
    yield from read_tokens(record)
    at = record.get("time", 0) / 1000
    match record:
        case {"type": "turn.prompt", "origin": {"kind": "user"}, "input": said}:
            yield Prompted(text_of(said), key=record.get("promptId"), at=at)
        case {"type": "turn.prompt", "origin": {"trigger": "user-slash", "skillName": name} as origin}:
            yield Prompted(f"/skill:{name} {origin.get('skillArgs') or ''}".rstrip(), key=record.get("promptId"), at=at)
        case {"type": "turn.steer", "origin": {"kind": "user"}, "input": said}:
            yield Prompted(text_of(said), steers=True, at=at)
        case {"type": "turn.prompt"}:
            yield Continued(woken=True, at=at)
        case {"message": {"origin": {"event": "UserPromptSubmit", "blocked": True}, "content": said}}:
            yield Refused(re.sub(r"</?hook_result\b[^>]*>", "", text_of(said)), at=at)
        case {"event": {"type": "step.begin"}}:
            yield Continued()
        case {"type": "task.started" | "task.terminated" as change, "info": {"kind": "agent", "taskId": task}}:
            yield Subagent(task, working=change == "task.started", at=at)
        case {"event": {"type": "content.part", "stepUuid": step, "part": {"type": "text", "text": text}}}:
            yield Replied(text, step=step)
        case {"event": {"type": "tool.call", "toolCallId": call, "name": name} as event}:
            yield Continued()
            yield ToolCalled(name, event.get("args") or {}, key=call, delegates=name in ("Agent", "AgentSwarm"), at=at)
        case {"event": {"type": "tool.result", "toolCallId": call, "result": result}}:
            said, failed = text_of(result.get("output")), bool(result.get("isError"))
            yield ToolReturned(said, key=call, failed=failed, denied=failed and bool(DENIED.match(said)), at=at)
        case {"type": "turn.ended", "reason": "completed"}:
            yield TurnEnded("completed", at=at)
        case {"type": "turn.ended", "reason": "cancelled"}:
            yield TurnEnded("interrupted", at=at)
        case {"type": "turn.ended", "error": {"code": code, "message": said}}:
            yield TurnEnded("failed", said=f"[{code}] {said}", at=at)
        case {"type": "turn.ended", "reason": reason}:
            yield TurnEnded("failed", said=reason, at=at)


def read_tokens(record: Record) -> Iterator[Event]:
    match record:
        case {"type": "usage.record", "usage": used, "model": model}:  # the scope `session` is a compaction, no total
            yield Usage(
                model=None if model == UNNAMED else model,
                input=used["inputOther"] + used["inputCacheRead"] + used["inputCacheCreation"],
                cached=used["inputCacheRead"],
                cache_write=used["inputCacheCreation"],
                output=used["output"],
                fingerprint=f"{record['time']}:{used['inputOther']}:{used['output']}",
                at=record["time"] / 1000,
            )


def read_state(state: Record) -> Iterator[Event]:
    yield Opened(cwd=state.get("cwd"))


STORE = Files(
    where=("$KIMI_CODE_HOME", "$HOME/.kimi-code"),
    transcript=JsonLines("sessions/*/{session}/agents/main/wire.jsonl", read),
    beside=(
        JsonLines("sessions/*/{session}/agents/agent-*/wire.jsonl", read_tokens),
        JsonFile("sessions/*/{session}/state.json", read_state),
    ),
)
