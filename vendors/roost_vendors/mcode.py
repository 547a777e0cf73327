"""MiniMax Code, written from public source and never run. A turn is one row, whose status changes in place."""

from collections.abc import Iterator

from roost.vendor import (
    Ask,
    Database,
    Event,
    Failure,
    Program,
    Prompted,
    Record,
    Rows,
    Screen,
    TaskArgument,
    TurnEnded,
    Usage,
    Vendor,
)

SESSIONS = """
    SELECT session_id AS id, title AS name, workspace_dir AS cwd,
           created_at_ms / 1000.0 AS created_at, updated_at_ms / 1000.0 AS updated_at
    FROM local_runtime_sessions WHERE session_kind IS NOT 'task' AND parent_session_id IS NULL"""
TURNS = """
    WITH said AS NOT MATERIALIZED (
        SELECT id, turn_id, role, created_at_ms, json_extract(data_json, '$.msg_content') AS text
        FROM local_runtime_message_rows
        WHERE session_id = :session AND id > :after AND msg_id NOT LIKE 'compaction-%' AND text != '')
    SELECT prompt.id AS seq, turn_id, prompt.text, prompt.created_at_ms,
           turn.status, turn.status = 'accepted' AS open, turn.completed_at_ms, session.error_message,
           (SELECT text FROM said WHERE id > prompt.id AND turn_id = turn.turn_id AND role = 'assistant'
            ORDER BY id DESC) AS reply
    FROM said AS prompt
    JOIN local_runtime_turn_ingress AS turn USING (turn_id)
    JOIN local_runtime_sessions AS session USING (session_id)
    WHERE prompt.role = 'user' ORDER BY prompt.id"""
CALLS = "SELECT id AS seq, * FROM local_runtime_token_usage WHERE session_id = :session AND id > :after ORDER BY id"


def read_turn(row: Record) -> Iterator[Event]:
    turn, at = row["turn_id"], row["completed_at_ms"] and row["completed_at_ms"] / 1000
    yield Prompted(row["text"], key=turn, at=row["created_at_ms"] / 1000)  # text that steers a turn has the same key
    match row["status"]:
        case "completed":
            yield TurnEnded("completed", reply=row["reply"], turn=turn, at=at)
        case "failed":
            yield TurnEnded("failed", said=row["error_message"], turn=turn, at=at)
        case "aborted":
            yield TurnEnded("interrupted", turn=turn, at=at)


def read_call(row: Record) -> Iterator[Event]:
    kinds = ("input", "cache_read", "cache_write", "output", "reasoning")
    fresh, cached, written, output, reasoning = (row[f"{kind}_tokens"] or 0 for kind in kinds)
    yield Usage(
        model=row["model"] or None,
        input=fresh + cached + written,
        cached=cached,
        cache_write=written,
        output=output + reasoning,
        reasoning=reasoning,
        cost=row["cost_usd"] or None,
        turn=row["turn_id"],
        at=row["ts"] / 1000,
    )


BUSY = Screen(r"Esc stop", last=8)
FOLDERS = ("$MINIMAX_DATA_DIR", "$MAVIS_DATA_DIR", "$HOME/.minimax")

VENDOR = Vendor(
    name="mcode",
    program=Program("mcode", version=r"(\d+\.\d+\.\d+\S*)", install="npm install -g @minimax-ai/code"),
    limits=(
        "It offers no way to allow a tool just once, so `roost approve` refuses; answer in the pane.",
        "Its five token counts are taken not to overlap, which was not checked against a provider.",
        "Version 0.4.12 has no flag for the model, and exits if given `--model`.",
        "Its start-up dialogs are not known, nor whether its prompt's hint goes away under a draft.",
    ),
    task=TaskArgument(positional=True),
    resume=("--session", "{session}"),
    model=("-m", "{model}"),
    store=Database(
        where=tuple(f"{folder}/v2/sqlite/runtime-state.sqlite" for folder in FOLDERS),
        sessions=SESSIONS,
        rows=(Rows(TURNS, read_turn), Rows(CALLS, read_call)),
    ),
    ready=Screen(r"Start · @ file or Plugin|Message · Enter send", last=6) & ~BUSY,
    busy=BUSY,
    asks=(
        Ask(
            "tool",
            Screen(r"(?s)◆ (?P<text>Approval required.*?)\W*1 Allow for this conversation", last=24),
            no=("Escape",),
        ),
    ),
    failures=(Failure("quota", r"LLM usage limit reached|LLM credits exhausted"),),
    quit=None,
)
