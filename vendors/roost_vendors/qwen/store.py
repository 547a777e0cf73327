"""Where qwen keeps its sessions, and what their records mean."""

import re
from collections.abc import Iterator

from roost.vendor import (
    Continued,
    Event,
    Files,
    JsonLines,
    Opened,
    Prompted,
    Record,
    Remarked,
    Subagent,
    ToolCalled,
    ToolReturned,
    TurnEnded,
    Usage,
    text_of,
    when,
)

MAIN_CALL = re.compile(r"[^#]+#{8}\d+")  # the `prompt_id` of a call that is neither a subagent's nor on the side
DENIED = "[Operation Cancelled] Reason: User did not allow"
LAUNCHED = re.compile(r"Background agent launched successfully\.\s+(?:task_id|agentId): (\S+)")
NOTIFIED = re.compile(r"<task-notification>\s*<task-id>(.*?)</task-id>")


def read(record: Record) -> Iterator[Event]:
    parts, at = record.get("message", {}).get("parts", []), when(record.get("timestamp"))
    text = text_of([part for part in parts if not part.get("thought")])
    if calls := any("functionCall" in part for part in parts):
        yield Continued()
        yield Remarked(text)
    yield from read_tools(parts, at)
    match record:
        case {"type": "user", "subtype": "notification" | "cron" | "goal_runtime"}:
            yield from (Subagent(task, working=False, at=at) for task in NOTIFIED.findall(text))
            yield Continued(woken=True, key=record.get("uuid"), at=at)
        case {"type": "user", "subtype": "mid_turn_user_message"}:
            shown = record.get("systemPayload", {}).get("displayText")
            yield Continued()
            yield Prompted(shown or text, steers=True, key=record["uuid"], at=at)
        case {"subtype": "slash_command"}:
            yield Opened(cwd=record["cwd"])
        case {"type": "user"} if "subtype" not in record:
            yield Opened(cwd=record["cwd"])
            yield Prompted(text.partition("\n--- Content from referenced files ---")[0], key=record["uuid"], at=at)
        case {"type": "assistant"} if calls:
            pass
        case {"type": "assistant", "usageMetadata": _}:
            yield TurnEnded("completed", reply=text, sure=False, at=at)
        case {"type": "assistant"} | {"toolCallResult": {"status": "cancelled"}}:
            yield TurnEnded("interrupted", sure=False, at=at)
        case {"subtype": "ui_telemetry", "systemPayload": {"uiEvent": event}}:
            yield from read_call(event, record["uuid"], at)


def read_tools(parts: list[Record], at: float | None) -> Iterator[Event]:
    for part in parts:
        match part:
            case {"functionCall": {"id": call, "name": name} as asked}:
                arguments = asked.get("args") or {}
                yield ToolCalled(name, arguments, key=call, delegates=name in ("agent", "task"), at=at)
            case {"functionResponse": {"id": call, "response": response}}:
                said = text_of(response.get("output") or response.get("error"))
                failed = "error" in response
                yield ToolReturned(said, key=call, failed=failed, denied=failed and said.startswith(DENIED), at=at)
                if launched := LAUNCHED.match(said):
                    yield Subagent(launched[1], working=True, at=at)


def read_call(event: Record, key: str, at: float | None) -> Iterator[Event]:
    match event:
        # Unlike the replies' own figures, these cover most side calls too.
        case {"event.name": "qwen-code.api_response", "input_token_count": sent, "output_token_count": output}:
            yield Usage(
                key=key,
                model=event["model"],
                input=sent,
                cached=event["cached_content_token_count"],
                output=max(output, event["total_token_count"] - sent),  # only some providers count thoughts in it
                reasoning=event["thoughts_token_count"],
                at=at,
            )
        # There is one for each try, so a reply may yet follow.
        case {"event.name": "qwen-code.api_error", "prompt_id": call} if MAIN_CALL.fullmatch(call):
            yield TurnEnded("failed", said=event["error_message"], sure=False, at=at)


STORE = Files(("$QWEN_RUNTIME_DIR", "$QWEN_HOME", "$HOME/.qwen"), JsonLines("projects/*/chats/{session}.jsonl", read))
