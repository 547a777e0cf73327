"""Where gemini keeps its sessions, and what their records mean."""

import re
from collections.abc import Iterator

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
    TextFile,
    ToolCalled,
    ToolReturned,
    TurnEnded,
    Usage,
    text_of,
    when,
)

FOLDER = re.compile(r"\A<session_context>[\s\S]*?Workspace Directories:\*\*\n  - (.*)")
DENIED = ("[Operation Cancelled] Reason: User denied", "Tool execution denied by policy")
NUDGES = ("Please continue.", "System: Potential loop detected")  # its own words, stored with the prompt for display


@Remembering
def read(record: Record, memory: Memory) -> Iterator[Event]:
    yield from read_tokens(record)
    text, at = text_of(record.get("content")), when(record.get("timestamp"))
    match record:
        case {"sessionId": session}:
            yield Opened(session=session)
        case {"type": "user"} if folder := FOLDER.match(text):
            yield Opened(cwd=folder[1])
        case {"type": "user", "content": [{"functionResponse": _}, *_]}:
            pass
        case {"type": "warning"} if text.startswith("Agent execution blocked"):
            memory["sent_back"] = True  # if the hook was one for a turn's end, its reason follows like a nudge
            yield Refused(text.partition(": ")[2], at=at)  # which counts only for a prompt that has no turn yet
        case {"type": "user", "displayContent": shown} if text.startswith(NUDGES) or (
            memory.pop("sent_back", False) and not text.startswith(text_of(shown))
        ):
            yield Continued()
        case {"type": "user"} if text and not text.startswith(("<session_context>", "<hook_context>")):
            memory.pop("sent_back", None)
            # Where a prompt names files, `content` has their text as well.
            yield Prompted(text_of(record.get("displayContent")) or text, key=record["id"], at=at)
        case {"type": "gemini", "toolCalls": [_, *_] as calls}:
            yield Continued()
            yield from read_tools(calls, at)
        # A tool step is first stored in just this form. Rows that it makes up or replays have no model.
        case {"type": "gemini", "model": _}:
            yield TurnEnded("completed", reply=text, sure=False, at=at)
        case {"type": "info"} if text == "Request cancelled.":
            yield TurnEnded("interrupted", sure=False, at=at)
        case {"type": "error"} if text.startswith(("[API Error", "Model stream ended")):
            yield TurnEnded("failed", said=text, sure=False, at=at)


def read_whole(session: Record) -> Iterator[Event]:
    """Older releases keep a session as one document."""
    yield Opened(session=session["sessionId"])
    memory: Memory = {}
    for message in session["messages"]:
        yield from read(message, memory)


def read_whole_tokens(session: Record) -> Iterator[Event]:
    for message in session["messages"]:
        yield from read_tokens(message)


def read_root(marker: Record) -> Iterator[Event]:
    yield Opened(cwd=marker["text"].strip())


def read_tools(calls: list[Record], at: float | None) -> Iterator[Event]:
    for call in calls:
        yield ToolCalled(
            call["name"], call.get("args") or {}, key=call["id"], delegates=call["name"] == "invoke_agent", at=at
        )
        match call.get("result"):
            case [{"functionResponse": {"response": response}}, *_]:
                said = text_of(response.get("output") or response.get("error"))
                failed = call.get("status") != "success"
                yield ToolReturned(
                    said, key=call["id"], failed=failed, denied=failed and said.startswith(DENIED), at=at
                )


def read_tokens(record: Record) -> Iterator[Event]:
    match record:
        case {"type": "gemini", "tokens": dict(used)}:
            yield Usage(
                key=record["id"],
                model=record.get("model"),
                input=used["input"] + used.get("tool", 0),
                cached=used["cached"],
                output=used["output"] + used.get("thoughts", 0),
                reasoning=used.get("thoughts", 0),
                at=when(record["timestamp"]),
            )


STORE = Files(
    where=(
        "SANDBOX=sandbox-exec $GEMINI_CLI_HOME/.cache/.gemini",
        "SANDBOX=sandbox-exec $HOME/.cache/.gemini",
        "$GEMINI_CLI_HOME/.gemini",
        "$HOME/.gemini",
    ),
    # /compress appends the history that it keeps under new ids, but dates the file only once, at the end.
    transcript=JsonLines("tmp/*/chats/session-*-{session:.8}.jsonl", read, after_prompt=b'{"$set":{"lastUpdated"'),
    beside=(
        JsonLines("tmp/*/chats/{session}/*.jsonl", read_tokens),
        JsonFile("tmp/*/chats/{session}/*.json", read_whole_tokens),
        TextFile("tmp/*/.project_root", read_root),
    ),
    others=(JsonFile("tmp/*/chats/session-*-{session:.8}.json", read_whole),),
    also=("$HOME/.cache/.gemini",),  # under its macOS sandbox
)
