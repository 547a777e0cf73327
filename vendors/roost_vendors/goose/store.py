"""Where goose keeps its sessions, and what their records mean."""

from collections.abc import Iterator

from roost.vendor import (
    Continued,
    Database,
    Event,
    Prompted,
    Record,
    Remarked,
    Replied,
    Rows,
    Subagent,
    ToolCalled,
    ToolReturned,
    TurnEnded,
    Usage,
    text_of,
)

LEDGERED = 15  # the schema from which each call's tokens are stored, and a delegate names its parent
OLDER, NEWER = range(LEDGERED), range(LEDGERED, 1000)
DECLINED = "The user has declined to run this tool"
COUNTS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens", "cost")
SESSIONS = """
    SELECT id, name, working_dir AS cwd,
           CAST(strftime('%s', created_at) AS INTEGER) AS created_at,
           CAST(strftime('%s', updated_at) AS INTEGER) AS updated_at
    FROM sessions WHERE session_type != 'sub_agent'"""
MESSAGES = f"""
    SELECT id AS seq, message_id, role, content_json, metadata_json, created_timestamp,
        CAST(strftime('%s', timestamp) AS INTEGER) AS stored_at,
        created_timestamp >= (
            SELECT CAST(strftime('%s', min(applied_at)) AS INTEGER) FROM schema_version WHERE version >= {LEDGERED}
        ) AS metered
    FROM messages WHERE session_id = :session AND id > :after ORDER BY id"""
# A delegate in the background is at work from the row that says it started until it replies without calling a tool.
# Either row may be stored first, so each row stands for how the delegate is now.
DELEGATES = """
    WITH announced AS MATERIALIZED (
        SELECT id, content_json, created_timestamp FROM messages
        WHERE session_id = (SELECT parent_session_id FROM sessions WHERE parent_session_id = :session)
          AND role = 'user' AND instr(content_json, ' started in background')),
    started AS MATERIALIZED (
        SELECT s.id AS delegate, m.id AS row FROM announced m JOIN sessions s ON s.parent_session_id = :session
        WHERE abs(m.created_timestamp - strftime('%s', s.created_at)) < 3600
          AND instr(m.content_json, '"Task ' || s.id || ' started in background'))
    SELECT m.id AS seq, delegate, m.created_timestamp, coalesce((
        SELECT role = 'user' OR instr(content_json, '"type":"toolRequest"') FROM messages
        WHERE session_id = delegate ORDER BY id DESC LIMIT 1), 1) AS working
    FROM started JOIN messages m ON m.id = row OR m.session_id = delegate WHERE m.id > :after ORDER BY m.id"""
# A delegate's calls are stored under a session of its own.
LEDGER = """
    SELECT id AS seq, model, input_tokens, output_tokens, cache_read_tokens, cache_write_tokens, cost,
        created_timestamp, CASE WHEN cost_source = 'carried_forward' AND id = (
            SELECT min(id) FROM usage_ledger first WHERE first.session_id = usage_ledger.session_id
        ) THEN session_id END AS carried
    FROM usage_ledger
    WHERE session_id IN (SELECT :session UNION SELECT id FROM sessions WHERE parent_session_id = :session)
      AND id > :after ORDER BY id"""
# A session from before there was a ledger has only its totals. If it is resumed, they become its first row there.
TOTALS = """
    SELECT 0 AS seq, json_extract(model_config_json, '$.model_name') AS model,
        CAST(strftime('%s', updated_at) AS INTEGER) AS at, *
    FROM sessions WHERE :after < 0 AND accumulated_input_tokens > 0 AND """
OF_FAMILY = """id IN (SELECT :session UNION SELECT id FROM sessions WHERE parent_session_id = :session)
      AND NOT EXISTS (SELECT 1 FROM usage_ledger WHERE session_id = sessions.id)"""


def read_message(row: Record) -> Iterator[Event]:
    if not (row["metadata_json"] or {}).get("userVisible", True):
        return
    blocks = {block["type"]: block for block in row["content_json"]}
    text, at = text_of(row["content_json"]), row["created_timestamp"]
    if "toolRequest" in blocks:
        yield Continued()
        yield Remarked(text)
    yield from read_tools(row["content_json"], at, max(at, row["stored_at"] or at))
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
            pass
        case "assistant", {"text": _} if row["metered"] and "usage" not in (row["metadata_json"] or {}):
            yield Replied(text)  # an interrupt sometimes leaves the part that had streamed, with no usage
        case "assistant", {"text": _}:
            # 1.50 stores the text before a tool call as a row of its own, just like a reply.
            yield TurnEnded("completed", reply=text, sure=False, at=at)


def read_tools(blocks: list[Record], at: float, stored_at: float) -> Iterator[Event]:
    """A result is dated like its call, however long that ran. It is stored when the call ends."""
    for block in blocks:
        match block:
            case {"type": "toolRequest", "id": call, "toolCall": {"value": {"name": name} as asked}}:
                arguments = asked.get("arguments") or {}
                yield ToolCalled(name, arguments, key=call, delegates=name == "delegate", at=at)
                if name == "load" and arguments.get("cancel"):
                    yield Subagent(str(arguments.get("source")), working=False, at=at)
            case {"type": "toolResponse", "id": call, "toolResult": {"value": {"content": content} as result}}:
                said, failed = text_of(content), bool(result.get("isError"))
                denied = failed and said.startswith(DECLINED)
                yield ToolReturned(said, key=call, failed=failed, denied=denied, at=stored_at)
            case {"type": "toolResponse", "id": call, "toolResult": {"error": said}}:
                yield ToolReturned(str(said), key=call, failed=True, at=stored_at)


def read_delegate(row: Record) -> Iterator[Event]:
    yield Subagent(row["delegate"], working=bool(row["working"]), at=row["created_timestamp"])


def read_ledger(row: Record) -> Iterator[Event]:
    yield Usage(
        key=row["carried"] and f"{row['carried']}:carried",
        model=row["model"],
        input=row["input_tokens"] or 0,
        output=row["output_tokens"] or 0,
        cached=row["cache_read_tokens"] or 0,
        cache_write=row["cache_write_tokens"] or 0,
        cost=row["cost"],
        at=row["created_timestamp"],
    )


def read_totals(session: Record) -> Iterator[Event]:
    """Older schemas lack some of the columns."""
    totals = {name: session.get(f"accumulated_{name}") for name in COUNTS}
    yield from read_ledger({**session, **totals, "carried": session["id"], "created_timestamp": session["at"]})


STORE = Database(
    where=(
        "$GOOSE_PATH_ROOT/data/sessions/sessions.db",
        "$XDG_DATA_HOME/goose/sessions/sessions.db",
        "$HOME/.local/share/goose/sessions/sessions.db",
    ),
    sessions=SESSIONS,
    rows=(
        Rows(MESSAGES, read_message, json=("content_json", "metadata_json")),
        Rows(LEDGER, read_ledger, schemas=NEWER),
        Rows(DELEGATES, read_delegate, schemas=NEWER),
        Rows(TOTALS + OF_FAMILY, read_totals, schemas=NEWER),
        Rows(TOTALS + "id = :session", read_totals, schemas=OLDER),
    ),
    schema=("SELECT max(version) FROM schema_version", (16, 17)),
)
