"""Where codex keeps its sessions, and what their records mean."""

import json
import re
from collections.abc import Iterator

from roost.vendor import (
    Allowance,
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
    Window,
    text_of,
    when,
)

FAILED = re.compile(r"^(?:Process exited with code|Exit code:) [1-9-]|^aborted by user", re.MULTILINE)


def read(record: Record) -> Iterator[Event]:
    payload, at = record["payload"], when(record.get("timestamp"))
    match record["type"], payload:
        case "session_meta", {"cwd": cwd}:
            yield Opened(cwd=cwd, parent=payload.get("parent_thread_id"))
        case "token_usage_record", {"usage": used}:  # `token_count` events repeat themselves
            yield Usage(
                key=payload["response_id"],
                model=payload.get("model"),
                input=used["input_tokens"],
                cached=used["cached_input_tokens"],
                cache_write=used.get("cache_write_input_tokens", 0),
                output=used["output_tokens"],
                reasoning=used["reasoning_output_tokens"],
                turn=payload["turn_id"],
                at=at,
            )
        # A prompt typed into a running turn has that turn's id, and /compact is a turn with no prompt.
        case "event_msg", {"type": "item_completed", "turn_id": turn, "item": {"type": "UserMessage", "content": said}}:
            yield Prompted(text_of(said), key=turn, at=at)
        case "event_msg", {"type": "task_complete", "turn_id": turn, "error": {"message": said}}:
            yield TurnEnded("failed", said=said, turn=turn, at=at)
        case "event_msg", {"type": "task_complete", "turn_id": turn}:
            yield TurnEnded("completed", reply=payload.get("last_agent_message"), turn=turn, at=at)
        case "event_msg", {"type": "turn_aborted", "turn_id": turn}:
            yield TurnEnded("interrupted", turn=turn, at=at)
        case "event_msg", {"type": "token_count", "rate_limits": dict(limits)}:
            yield from read_limits(limits, at)
        case "response_item", {"call_id": call}:
            yield from read_tool(payload, call, at)


def read_tool(item: Record, call: str, at: float | None) -> Iterator[Event]:
    match item:
        case {"type": "function_call", "name": name, "arguments": given}:
            try:
                arguments = dict(json.loads(given))
            except (ValueError, TypeError):  # it is stored as the model wrote it
                arguments = {"input": given}
            yield ToolCalled(name, arguments, key=call, at=at)
        case {"type": "custom_tool_call", "name": name, "input": given}:
            yield ToolCalled(name, {"input": given}, key=call, at=at)
        case {"type": "local_shell_call", "action": action}:
            yield ToolCalled("shell", action, key=call, at=at)
        case {"type": "function_call_output" | "custom_tool_call_output", "output": output}:
            text = "".join(part.get("text", "") for part in output) if isinstance(output, list) else text_of(output)
            yield ToolReturned(text, key=call, failed=bool(FAILED.search(text.partition("Output:")[0])), at=at)


def read_limits(limits: Record, at: float | None) -> Iterator[Event]:
    def window(stored: Record) -> Window:
        left = stored.get("resets_in_seconds")  # what older releases store
        resets_at = at + left if at and left is not None else stored.get("resets_at")
        return Window(used_percent=stored["used_percent"], minutes=stored.get("window_minutes"), resets_at=resets_at)

    if windows := tuple(window(limits[name]) for name in ("primary", "secondary") if limits.get(name)):
        yield Allowance(windows, name=limits.get("limit_id") or "codex", at=at)


STORE = Files(("$CODEX_HOME", "$HOME/.codex"), JsonLines("sessions/*/*/*/rollout-*-{session}.jsonl", read))
