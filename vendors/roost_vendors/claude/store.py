"""Where claude keeps its sessions, and what their records mean."""

import re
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
    Replied,
    Shortcuts,
    Skim,
    Subagent,
    ToolCalled,
    ToolReturned,
    TurnEnded,
    Usage,
    at_tier,
    text_of,
    when,
)

# A custom command or a skill. A built-in one, which the model never sees, has its name first.
COMMAND = re.compile(
    r"<command-message>.*?<command-name>/?(.*?)</command-name>(?:\s*<command-args>(.*)</command-args>)?", re.DOTALL
)
OWN_WORDS = re.compile(r"<(?:command|local-command|bash|user-memory|system|teammate)-|Caveat: The messages|/compact\b")
NOTIFICATION = "<task-notification>"
TASK = re.compile(r"<task-id>(.*?)</task-id>")
UNNAMED = "unnamed"  # stands for the subagents that claude counts, but whose start no record tells of


@Remembering
def read(record: Record, memory: Memory) -> Iterator[Event]:
    yield from read_tokens(record)
    if "cwd" in record and not memory.get("opened"):
        memory["opened"] = True
        # Older releases put a subagent's file beside the sessions.
        yield Opened(cwd=record["cwd"], parent=record.get("sessionId") if "agentId" in record else None)
    if record.get("isSidechain"):
        return
    at = when(record.get("timestamp"))
    match record:
        case {"type": "user", "planContent": plan}:  # a person chose to clear the context, and to carry this out
            memory["ends"] = True
            yield Prompted(f"Implement the following plan:\n\n{plan}", steers=True, key=record["uuid"], at=at)
        case {"type": "system", "promptSubmitEnding": {"ending": {"kind": "blocked_by_hook", "reason": said}}}:
            yield Refused(said, at=at)
        case {"type": "user", "message": {"content": content}}:
            yield from read_tools(content, at, denied="toolDenialKind" in record)
            yield from read_user(record, text_of(content), memory, at)
        case {"type": "assistant", "message": message}:
            yield from read_assistant(record, text_of(message.get("content")), memory, at)
            yield from read_tools(message.get("content"), at)
        case {"attachment": {"type": "queued_command", "prompt": said, "commandMode": mode} as queued}:
            if mode == "task-notification":
                yield from read_notification(text_of(said), record, memory, at)
            elif mode == "prompt" and is_persons(queued):
                yield Prompted(text_of(said), steers=True, key=record["uuid"], at=at)
        case {"type": "system", "subtype": "turn_duration"}:
            yield from read_pending(record, memory, at)
            yield TurnEnded("completed", at=at)
        case {"type": "summary" | "mode" | "permission-mode" | "file-history-snapshot"}:
            yield Opened()  # a file may have nothing else


def is_persons(record: Record) -> bool:
    if record.get("isMeta") or record.get("isCompactSummary"):
        return False
    if source := record.get("promptSource"):
        return bool(source != "system")
    return bool((record.get("origin") or {}).get("kind", "human") == "human")


def read_user(record: Record, text: str, memory: Memory, at: float | None) -> Iterator[Event]:
    source = record.get("promptSource")  # older releases have none; nor have tool results, commands and summaries
    if "toolUseResult" in record:
        yield from read_launch(record["toolUseResult"], memory, at)
    elif text.startswith(NOTIFICATION) and source in (None, "system"):
        yield from read_notification(text, record, memory, at)
    elif source == "system" and "turnOrigin" in record:  # as when a limit resets, or a timer fires
        yield Continued(woken=True, key=record["uuid"], at=at)
    elif not is_persons(record):
        return
    elif source:
        memory["ends"] = source in ("typed", "queued")
        yield Prompted(text, key=record["uuid"], at=at)
    elif text.startswith("[Request interrupted by user"):
        yield TurnEnded("interrupted", at=at)
    elif command := COMMAND.match(text):
        memory["ends"] = "origin" in record
        yield Prompted(f"/{command[1]} {command[2] or ''}".rstrip(), key=record["uuid"], at=at)
    elif text and not OWN_WORDS.match(text):
        memory["ends"] = False
        yield Prompted(text, key=record["uuid"], at=at)


def read_assistant(record: Record, text: str, memory: Memory, at: float | None) -> Iterator[Event]:
    match record:
        case {"isApiErrorMessage": True}:
            yield failure(record, text, at)
        case {"message": {"model": "<synthetic>"}}:
            pass  # filler that a resume puts after an unanswered prompt
        case {"message": {"stop_reason": "tool_use"}} | {"message": {"content": [*_, {"type": "tool_use"}]}}:
            yield Continued()
            if text:
                yield Remarked(text)
        case {"message": {"id": call}} if text:
            yield Replied(text, step=call)
            if not memory.get("ends", True):  # older releases, and `claude -p`, store no end of a turn
                yield TurnEnded("completed", sure=False, at=at)


def failure(record: Record, said: str, at: float | None) -> TurnEnded:
    """`error` says `rate_limit` of a spent plan too, and `server_error` of an overload."""
    match record:
        case {"quotaLimits": {"status": "rejected"} as limits}:
            return TurnEnded("failed", said=said, code="usage_limit_reached", resets_at=limits.get("resetsAt"), at=at)
        case {"apiErrorStatus": 529}:
            return TurnEnded("failed", said=said, code="overloaded", at=at)
    return TurnEnded("failed", said=said, code=record.get("error"), at=at)


def read_launch(result: object, memory: Memory, at: float | None) -> Iterator[Event]:
    match result:
        case (
            {"status": "async_launched", "agentId": task}
            | {"status": "async_launched", "taskType": "local_workflow", "taskId": task}
            | {"resumedAgentId": task}
        ):
            memory["tasks"] = sorted({*memory.get("tasks", ()), task})
            yield Subagent(task, working=True, at=at)


def read_notification(text: str, record: Record, memory: Memory, at: float | None) -> Iterator[Event]:
    finished = TASK.findall(text.partition("<result>")[0])
    memory["tasks"] = [task for task in memory.get("tasks", ()) if task not in finished]
    yield from (Subagent(task, working=False, at=at) for task in finished)
    yield Continued(woken=True, key=record.get("uuid"), at=at)


def read_pending(end: Record, memory: Memory, at: float | None) -> Iterator[Event]:
    """An end counts the subagents whose results the model has yet to hear, and that count is the last word."""
    pending, tasks = (
        end.get("pendingBackgroundAgentCount", 0) + end.get("pendingWorkflowCount", 0),
        memory.get("tasks", []),
    )
    if not pending:
        memory["tasks"] = []
        yield from (Subagent(task, working=False, at=at) for task in tasks)
    if (unnamed := pending > len(tasks)) != memory.get(UNNAMED, False):
        memory[UNNAMED] = unnamed
        yield Subagent(UNNAMED, working=unnamed, at=at)


def read_tools(content: object, at: float | None, *, denied: bool = False) -> Iterator[Event]:
    for block in content if isinstance(content, list) else ():
        match block:
            case {"type": "tool_use", "id": call, "name": name, "input": arguments}:
                yield ToolCalled(name, arguments, key=call, delegates=name in ("Agent", "Task"), at=at)
            case {"type": "tool_result", "tool_use_id": call}:
                said, failed = text_of(block.get("content")), bool(block.get("is_error"))
                yield ToolReturned(said, key=call, failed=failed, denied=failed and denied, at=at)


def read_tokens(record: Record) -> Iterator[Event]:
    match record:
        # Each block of a reply is a row with the whole usage; the key makes it count once.
        case {"type": "assistant", "message": {"id": call, "model": model, "usage": used}} if model != "<synthetic>":
            at = when(record.get("timestamp"))
            yield usage(used, call, model, at)
            for number, step in enumerate(used.get("iterations") or ()):
                if step.get("type") == "advisor_message":  # another model's, and not in the sums above
                    yield usage(step, f"{call}:{number}", step.get("model"), at)
        case {"type": "progress", "data": {"message": dict(relayed)}}:  # a subagent's row, in some releases
            yield from read_tokens(relayed)


def usage(used: Record, key: str, model: str | None, at: float | None) -> Usage:
    cached, written = used.get("cache_read_input_tokens") or 0, used.get("cache_creation_input_tokens") or 0
    return Usage(
        key=key,
        model=at_tier(model, used.get("speed")),
        input=used["input_tokens"] + cached + written,
        cached=cached,
        cache_write=written,
        cache_write_1h=(used.get("cache_creation") or {}).get("ephemeral_1h_input_tokens") or 0,
        output=used["output_tokens"],
        at=at,
    )


def shortcuts() -> Shortcuts:
    from roost_vendors.claude.shortcuts import SHORTCUTS

    return SHORTCUTS


TOKENS = Skim(b'"usage"', read_tokens, shortcuts)
STORE = Files(
    where=("$CLAUDE_CONFIG_DIR", "$HOME/.claude"),
    transcript=JsonLines("projects/*/{session}.jsonl", read, skim=TOKENS),
    beside=(JsonLines("projects/*/{session}/subagents/**/*.jsonl", read_tokens, skim=TOKENS),),
    also=("$XDG_CONFIG_HOME/claude", "$HOME/.config/claude"),
)
