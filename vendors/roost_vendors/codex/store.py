"""Where codex keeps its sessions, and what their records mean."""

import json
import re
from collections.abc import Iterator

from roost.vendor import (
    Allowance,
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
    Subagent,
    ToolCalled,
    ToolReturned,
    TurnEnded,
    Usage,
    Window,
    at_tier,
    text_of,
    when,
)

FAILED = re.compile(r"^(?:Process exited with code|Exit code:) [1-9-]|^aborted by user", re.MULTILINE)
DENIED = re.compile(r"[\w ]{0,20}(?:blocked by PreToolUse hook|rejected by user)")
FOLDER = re.compile(r"(?:<cwd>|Current working directory: )([^<\n]+)")


@Remembering
def read(record: Record, memory: Memory) -> Iterator[Event]:
    if "payload" not in record:
        yield from read_bare(record)
        return
    payload, at = record["payload"], when(record.get("timestamp"))
    yield from read_tokens(record, memory, at)
    yield from read_spawns(payload, at)
    match record["type"], payload:
        case "session_meta", {"cwd": cwd}:
            yield Opened(cwd=cwd, parent=parent_of(payload))
        case "event_msg", _:
            yield from read_turn(payload, memory, at)
        case "response_item", {"role": "assistant", "content": said}:  # whether it is the reply is known only later
            yield Remarked(text_of([{"text": part.get("text")} for part in said]))
        case "response_item", {"call_id": call}:
            if memory.get("plain") and not payload["type"].endswith("_output"):
                yield Continued()
            yield from read_tool(payload, call, at)


def read_turn(event: Record, memory: Memory, at: float | None) -> Iterator[Event]:
    turn = event.get("turn_id")
    match event:
        case {"type": "task_started"}:
            memory["turn"] = turn
            if (event.get("turn_attribution") or {}).get("turn_trigger") not in (None, "user"):  # as for a goal
                yield Continued(woken=True, key=turn, at=at)
        # A prompt typed into a running turn has that turn's id, and /compact is a turn with no prompt.
        case {"type": "item_completed", "item": {"type": "UserMessage", "content": said}}:
            yield Prompted(text_of(said), key=turn, at=at)
        case {"type": "item_completed", "item": {"status": "declined", "id": call}}:  # the model is told "aborted"
            yield ToolReturned("", key=call, failed=True, denied=True, at=at)
        case {"type": "user_message", "message": said}:  # older releases; the oldest store no start or end of a turn
            memory["plain"] = not memory.get("turn")
            yield Prompted(said, key=memory.get("turn"), at=at)
        case {"type": "agent_message", "message": reply} if memory.get("plain"):
            yield TurnEnded("completed", reply=reply, sure=False, at=at)
        case {"type": "task_complete", "error": {"message": said} as error}:
            info = error.get("codex_error_info")  # a name, or an object under that name
            code = next(iter(info), None) if isinstance(info, dict) else info
            yield TurnEnded("failed", said=said, code=code, turn=turn, at=at)
        case {"type": "task_complete"}:
            yield TurnEnded("completed", reply=event.get("last_agent_message"), turn=turn, at=at)
        case {"type": "turn_aborted"}:
            yield TurnEnded("interrupted", turn=turn, at=at)
        case {"type": "token_count", "rate_limits": dict(limits)}:
            yield from read_limits(limits, at)


def read_bare(record: Record) -> Iterator[Event]:
    """The first releases stored the conversation's items alone, with no times and no tokens."""
    text = text_of([{"text": part.get("text")} for part in record.get("content") or ()])
    match record:
        case {"id": _, "instructions": _}:
            yield Opened()
        case {"role": "user"} if text.startswith(("<environment_context>", "<user_instructions>")):
            yield Opened(cwd=folder[1] if (folder := FOLDER.search(text)) else None)
        case {"role": "user"}:
            yield Prompted(text)
        case {"role": "assistant"}:
            yield TurnEnded("completed", reply=text, sure=False)


@Remembering
def read_child(record: Record, memory: Memory) -> Iterator[Event]:
    """A subagent's rollout. It may open with a copy of its parent's, whose turns start and end at once."""
    payload, at = record["payload"], when(record.get("timestamp"))
    yield from read_tokens(record, memory, at)
    yield from read_spawns(payload, at)
    match record["type"], payload.get("type"):
        case "session_meta", _:
            memory.setdefault("thread", payload["id"])
        case "event_msg", "task_started" | "task_complete" | "turn_aborted" as kind:
            yield Subagent(memory["thread"], working=kind == "task_started", at=at)


def read_spawns(payload: Record, at: float | None) -> Iterator[Event]:
    match payload.get("item"):
        case {"tool": "spawn_agent", "receiver_thread_ids": [thread]} | {"kind": "started", "agent_thread_id": thread}:
            yield Subagent(thread, working=True, session=thread, at=at)
        case {"type": "CollabAgentToolCall", "tool": "close_agent", "receiver_thread_ids": [thread]}:
            yield Subagent(thread, working=False, at=at)


def parent_of(header: Record) -> str | None:
    match header:
        case {"parent_thread_id": str(parent)} | {
            "source": {"subagent": {"thread_spawn": {"parent_thread_id": parent}}}
        }:
            return str(parent)
        case {"source": {"subagent": _}}:
            return "unknown"
    return None


def read_tokens(record: Record, memory: Memory, at: float | None) -> Iterator[Event]:
    match record["type"], (payload := record["payload"]):
        case "session_meta", _:  # a fork's is followed by a copy of the original's rows, header and all
            memory["origin"] = payload.get("forked_from_id") or payload.get("id") or ""
        case "turn_context", {"model": model}:
            memory["model"] = model
        # The tier that was asked for. The one that served the call is not stored.
        case "event_msg", {"type": "thread_settings_applied", "thread_settings": dict(settings)}:
            memory["tier"] = settings.get("service_tier")
        case "token_usage_record", {"usage": used}:
            memory["origin"] = None  # the running totals are not needed
            turn = payload.get("root_turn_id") or payload["turn_id"]
            yield usage(used, payload["response_id"], at_tier(payload.get("model"), memory.get("tier")), turn, at)
        # All that older releases store. It repeats itself, and so is known by the total that it has reached.
        case "event_msg", {"type": "token_count", "info": dict(info)} if memory.get("origin") is not None:
            before, total = memory.get("total", {}), info.get("total_token_usage") or {}
            if total != before or not total:
                memory["total"] = total
                used = info.get("last_token_usage") or {
                    name: max(0, n - before.get(name, 0)) for name, n in total.items()
                }
                reached = f"{total['input_tokens']}:{total['output_tokens']}" if total else at
                model = at_tier(memory.get("model"), memory.get("tier"))
                yield usage(used, f"{memory['origin']}:{reached}", model, None, at)


def usage(used: Record, key: str, model: str | None, turn: str | None, at: float | None) -> Usage:
    return Usage(
        key=key,
        model=model,
        input=used["input_tokens"],
        cached=used.get("cached_input_tokens", 0),
        cache_write=used.get("cache_write_input_tokens", 0),
        output=used["output_tokens"],
        reasoning=used.get("reasoning_output_tokens", 0),
        turn=turn,
        at=at,
    )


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
            failed, denied = bool(FAILED.search(text.partition("Output:")[0])), bool(DENIED.match(text))
            yield ToolReturned(text, key=call, failed=failed or denied, denied=denied, at=at)


def read_limits(limits: Record, at: float | None) -> Iterator[Event]:
    def window(stored: Record) -> Window:
        left = stored.get("resets_in_seconds")  # what older releases store
        resets_at = at + left if at and left is not None else stored.get("resets_at")
        return Window(used_percent=stored["used_percent"], minutes=stored.get("window_minutes"), resets_at=resets_at)

    if windows := tuple(window(limits[name]) for name in ("primary", "secondary") if limits.get(name)):
        yield Allowance(windows, name=limits.get("limit_id") or "codex", at=at)


STORE = Files(
    where=("$CODEX_HOME", "$HOME/.codex"),
    transcript=JsonLines("sessions/*/*/*/rollout-*-{session}.jsonl", read),
    others=(
        JsonLines("archived_sessions/rollout-*-{session}.jsonl", read),
        # When a person goes back to edit an earlier prompt, the session goes on in a new file.
        JsonLines("sessions/*/*/*/rollout-*-{session}_*.jsonl", read),
        JsonLines("archived_sessions/rollout-*-{session}_*.jsonl", read),
    ),
    child=read_child,
)
