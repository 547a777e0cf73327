"""Where goose keeps its sessions, and what their records mean."""

from collections.abc import Iterator

from roost.vendor import (
    Continued,
    Database,
    Event,
    Prompted,
    Record,
    Replied,
    Rows,
    ToolCalled,
    ToolReturned,
    TurnEnded,
    Usage,
    text_of,
)

SESSIONS = """
    SELECT id, name, working_dir AS cwd,
           CAST(strftime('%s', created_at) AS INTEGER) AS created_at,
           CAST(strftime('%s', updated_at) AS INTEGER) AS updated_at
    FROM sessions WHERE session_type != 'sub_agent'"""
MESSAGES = """
    SELECT id AS seq, message_id, role, content_json, metadata_json, created_timestamp
    FROM messages WHERE session_id = :session AND id > :after ORDER BY id"""
# A delegate's calls are stored under a session of its own.
LEDGER = """
    SELECT id AS seq, model, input_tokens, output_tokens, cache_read_tokens, cache_write_tokens, cost, created_timestamp
    FROM usage_ledger
    WHERE session_id IN (SELECT :session UNION SELECT id FROM sessions WHERE parent_session_id = :session)
      AND id > :after ORDER BY id"""


def read_message(row: Record) -> Iterator[Event]:
    if not (row["metadata_json"] or {}).get("userVisible", True):
        return
    blocks = {block["type"]: block for block in row["content_json"]}
    text, at = text_of(row["content_json"]), row["created_timestamp"]
    yield from read_tools(row["content_json"], at)
    match row["role"], blocks:
        case "user", {"toolResponse": _}:
            yield Continued()
        case ("user", _) if text == "/compact":
            pass
        case ("assistant", _) if text == "Compaction complete" and "inference" not in row["metadata_json"]:
            pass
        case "user", {"text": _}:
            # Compaction inserts every message again, under a new row id but the same message id.
            yield Prompted(text, key=row["message_id"], at=at)
        case "assistant", {"error": {"message": said}}:
            yield TurnEnded("failed", said=said.partition("\n\n")[0], sure=False, at=at)
        case "assistant", {"toolRequest": _}:
            yield Continued()
        case "assistant", {"text": _} if "usage" not in (row["metadata_json"] or {}):
            yield Replied(text)  # an interrupt sometimes leaves the part that had streamed, with no usage
        case "assistant", {"text": _}:
            # 1.50 stores the text before a tool call as a row of its own, just like a reply.
            yield TurnEnded("completed", reply=text, sure=False, at=at)


def read_tools(blocks: list[Record], at: float) -> Iterator[Event]:
    for block in blocks:
        match block:
            case {"type": "toolRequest", "id": call, "toolCall": {"value": {"name": name} as asked}}:
                yield ToolCalled(name, asked.get("arguments") or {}, key=call, at=at)
            case {"type": "toolResponse", "id": call, "toolResult": {"value": {"content": content} as result}}:
                yield ToolReturned(text_of(content), key=call, failed=bool(result.get("isError")), at=at)
            case {"type": "toolResponse", "id": call, "toolResult": {"error": said}}:
                yield ToolReturned(str(said), key=call, failed=True, at=at)


def read_ledger(row: Record) -> Iterator[Event]:
    yield Usage(
        model=row["model"],
        input=row["input_tokens"] or 0,
        output=row["output_tokens"] or 0,
        cached=row["cache_read_tokens"] or 0,
        cache_write=row["cache_write_tokens"] or 0,
        cost=row["cost"],
        at=row["created_timestamp"],
    )


STORE = Database(
    where=(
        "$GOOSE_PATH_ROOT/data/sessions/sessions.db",
        "$XDG_DATA_HOME/goose/sessions/sessions.db",
        "$HOME/.local/share/goose/sessions/sessions.db",
    ),
    sessions=SESSIONS,
    rows=(Rows(MESSAGES, read_message, json=("content_json", "metadata_json")), Rows(LEDGER, read_ledger)),
    schema=("SELECT max(version) FROM schema_version", (16, 17)),
)
