"""Where opencode keeps its sessions, and what their records mean."""

import re
from collections.abc import Iterator
from dataclasses import replace

from roost.vendor import (
    Continued,
    Database,
    Event,
    Files,
    JsonFile,
    Opened,
    Prompted,
    Record,
    Remarked,
    Rows,
    Subagent,
    ToolCalled,
    ToolReturned,
    TurnEnded,
    Usage,
    text_of,
)

SESSIONS = """
    SELECT id, title AS name, directory AS cwd, time_created / 1e3 AS created_at, time_updated / 1e3 AS updated_at
    FROM session WHERE parent_id IS NULL"""
LATER = """
    SELECT 1 FROM message later WHERE later.session_id = :session AND later.time_created > m.time_created
      AND json_extract(later.data, '$.role') = 'assistant'"""
# Row ids are reused, so time gives the order. A call's parent may be a message that compaction made up: its turn is
# that of the last real prompt by then. Only the newest message of each role can still change. `before` is the call
# that was the latest when a message was stored, and `answered` says that there has been another since.
MESSAGES = f"""
    SELECT m.time_created * 2 + (json_extract(m.data, '$.role') = 'assistant') AS seq, m.id, m.data,
        (SELECT json_group_array(json(data)) FROM (SELECT data FROM part WHERE message_id = m.id ORDER BY id)) AS parts,
        (SELECT u.id FROM message u JOIN part p ON p.message_id = u.id
         WHERE u.session_id = :session AND json_extract(u.data, '$.role') = 'user'
           AND u.time_created <= (SELECT time_created FROM message WHERE id = json_extract(m.data, '$.parentID'))
           AND json_extract(p.data, '$.type') = 'text' AND json_extract(p.data, '$.synthetic') IS NOT 1
         ORDER BY u.time_created DESC LIMIT 1) AS turn,
        (SELECT json_extract(data, '$.time') FROM message WHERE session_id = :session AND time_created < m.time_created
           AND json_extract(data, '$.role') = 'assistant' ORDER BY time_created DESC LIMIT 1) AS before,
        EXISTS ({LATER}) AS answered,
        json_extract(m.data, '$.time.completed') IS NULL AND NOT EXISTS ({LATER}) AS open
    FROM message m WHERE m.session_id = :session AND m.time_created >= :after / 2 AND seq > :after ORDER BY seq"""
SUBAGENTS = """
    WITH RECURSIVE family (id) AS (
        SELECT id FROM session WHERE parent_id = :session
        UNION SELECT session.id FROM session JOIN family ON parent_id = family.id)
    SELECT time_created AS seq, id, session_id, data, json_extract(data, '$.time.completed') IS NULL AS open
    FROM message WHERE session_id IN family
      AND json_extract(data, '$.role') = 'assistant' AND time_created >= :after ORDER BY seq"""
BETWEEN_CALLS = 0.1  # seconds, within one turn
TASK = re.compile(r'<task id="(.*?)" state="(\w+)">')  # how a subagent in the background stands


def read(row: Record) -> Iterator[Event]:
    message, turn = row["data"], row["turn"]
    texts = [part for part in row["parts"] if part["type"] == "text" and not part.get("synthetic")]
    if message["role"] == "user":
        yield from read_prompt(row, texts)
        return
    if not message.get("summary"):
        yield Continued(turn=turn)
    yield from read_tokens(row)
    yield from read_tools(row["parts"], turn)
    if message.get("summary") or "completed" not in message["time"]:
        return
    at = message["time"]["completed"] / 1e3
    refused = any(str(part.get("state", {}).get("error")).startswith("The user ") for part in row["parts"])
    match message:
        case {"error": {"name": "MessageAbortedError"}}:
            yield TurnEnded("interrupted", reply=text_of(texts) or None, turn=turn, at=at)
        case {"error": {"name": name, "data": data}}:  # it goes on after some, as by compacting
            said = " ".join(str(data[key]) for key in ("statusCode", "message") if key in data)
            yield TurnEnded("failed", said=said or name, sure=False, turn=turn, at=at)
        case {"finish": "tool-calls" | "unknown"} if not refused:
            pass
        case {"finish": finish} if finish != "tool-calls":
            yield TurnEnded("completed", reply=text_of(texts), turn=turn, at=at)
        case _:  # a denied tool, or an interrupt between retries
            yield TurnEnded("interrupted", sure=False, turn=turn, at=at)


def read_prompt(row: Record, texts: list[Record]) -> Iterator[Event]:
    """It is stored when it is typed, but the model gets it only after the call that was then running."""
    at, before = row["data"]["time"]["created"] / 1e3, row["before"] or {"completed": 0}
    if "completed" not in before and not row["answered"]:
        return
    steers = at < before.get("completed", 0) / 1e3 + BETWEEN_CALLS
    if texts:
        yield Prompted(texts[0]["text"], steers=steers, key=row["id"], at=at)
    for part in row["parts"]:
        if part.get("synthetic") and (task := TASK.match(part.get("text", ""))):
            yield Subagent(task[1], working=False, at=at)


def read_subagent(row: Record) -> Iterator[Event]:
    yield from read_tokens(row)
    if row["data"].get("error", {}).get("name") == "MessageAbortedError":
        yield Subagent(row["session_id"], working=False)


def read_tools(parts: list[Record], turn: str | None) -> Iterator[Event]:
    words: list[Record] = []  # since the last call; those after all of them may still be growing
    for part in parts:
        match part:
            case {"type": "text"} if not part.get("synthetic"):
                words.append(part)
            case {"type": "tool", "callID": call, "tool": name, "state": {"time": times} as state}:
                yield Remarked(text_of(words), turn=turn)
                words = []
                yield ToolCalled(
                    name, state["input"], key=call, delegates=name == "task", turn=turn, at=times["start"] / 1e3
                )
                if "end" in times:
                    said, failed = state.get("output") or state.get("error") or "", state["status"] == "error"
                    denied = failed and said.startswith("The user ")  # rejected it, dismissed it, or has a rule
                    yield ToolReturned(said, key=call, failed=failed, denied=denied, turn=turn, at=times["end"] / 1e3)
                    if name == "task" and (task := TASK.match(said)) and task[2] == "running":
                        yield Subagent(task[1], working=True)


def read_tokens(row: Record) -> Iterator[Event]:
    match row["data"]:
        case {"tokens": {"cache": cache} as used, "time": {"completed": at}} if used["input"] or used["output"]:
            read = used["input"] + cache["read"] + cache["write"]
            included = used.get("total") == read + used["output"]  # older releases count reasoning as output too
            yield Usage(
                key=row["id"],
                model=row["data"]["modelID"],
                input=read,
                cached=cache["read"],
                cache_write=cache["write"],
                output=used["output"] + (0 if included else used["reasoning"]),
                reasoning=used["reasoning"],
                cost=row["data"].get("cost") or None,  # it writes 0 for a model whose price it does not know
                fingerprint=f"{row['data']['time']['created']}:{at}:{used['input']}:{used['output']}",
                turn=row.get("turn"),
                at=at / 1e3,
            )


def read_former_session(session: Record) -> Iterator[Event]:
    """It names the session under which the database may have the same calls."""
    yield Opened(cwd=session.get("directory"), session=session.get("parentID", session["id"]))


def store_of(name: str) -> Database:
    return Database(
        where=(f"${name.upper()}_DB", f"$XDG_DATA_HOME/{name}/{name}.db", f"$HOME/.local/share/{name}/{name}.db"),
        sessions=SESSIONS,
        rows=(Rows(MESSAGES, read, json=("data", "parts", "before")), Rows(SUBAGENTS, read_subagent, json=("data",))),
        also=(f"$XDG_DATA_HOME/{name}/{name}-*.db", f"$HOME/.local/share/{name}/{name}-*.db"),  # of other channels
    )


# Before 1.2 each record was a file. Some releases copied these into the database, and the current one ignores them.
STORAGE = Files(
    where=("$XDG_DATA_HOME/opencode/storage", "$HOME/.local/share/opencode/storage"),
    transcript=JsonFile("session/*/ses_{session}.json", read_former_session),
    beside=(JsonFile("message/ses_{session}/*.json", lambda data: read_tokens({"id": data["id"], "data": data})),),
)
STORE = replace(store_of("opencode"), former=STORAGE)
