"""OpenCode. Each model call is a message that is filled in place, and only its last state tells how the turn went."""

import json
from collections.abc import Callable, Iterator

from roost.vendor import (
    CURSOR_SHOWN,
    Ask,
    Continued,
    Cursor,
    Database,
    Event,
    Extra,
    Failure,
    McpServer,
    Package,
    Program,
    Prompted,
    Record,
    Rehearsal,
    Rows,
    Screen,
    Setup,
    TurnEnded,
    Usage,
    Vendor,
    text_of,
)

SESSIONS = """
    SELECT id, title AS name, directory AS cwd, time_created / 1e3 AS created_at, time_updated / 1e3 AS updated_at
    FROM session WHERE parent_id IS NULL"""
# Row ids are reused, so time gives the order. A call's parent may be a message that compaction made up: its turn is
# that of the last real prompt by then. Only the newest message of each role can still change.
MESSAGES = """
    SELECT m.time_created * 2 + (json_extract(m.data, '$.role') = 'assistant') AS seq, m.id, m.data,
        (SELECT json_group_array(json(data)) FROM (SELECT data FROM part WHERE message_id = m.id ORDER BY id)) AS parts,
        (SELECT u.id FROM message u JOIN part p ON p.message_id = u.id
         WHERE u.session_id = :session AND json_extract(u.data, '$.role') = 'user'
           AND u.time_created <= (SELECT time_created FROM message WHERE id = json_extract(m.data, '$.parentID'))
           AND json_extract(p.data, '$.type') = 'text' AND json_extract(p.data, '$.synthetic') IS NOT 1
         ORDER BY u.time_created DESC LIMIT 1) AS turn,
        json_extract(m.data, '$.time.completed') IS NULL AND NOT EXISTS (
            SELECT 1 FROM message later WHERE later.session_id = :session AND later.time_created > m.time_created
              AND json_extract(later.data, '$.role') = 'assistant') AS open
    FROM message m WHERE m.session_id = :session AND m.time_created >= :after / 2 AND seq > :after ORDER BY seq"""
SUBAGENTS = """
    SELECT time_created AS seq, id, data, json_extract(data, '$.time.completed') IS NULL AS open FROM message
    WHERE session_id IN (SELECT id FROM session WHERE parent_id = :session)
      AND json_extract(data, '$.role') = 'assistant' AND time_created >= :after ORDER BY seq"""


def read(row: Record) -> Iterator[Event]:
    message, turn = row["data"], row["turn"]
    texts = [part for part in row["parts"] if part["type"] == "text" and not part.get("synthetic")]
    if message["role"] == "user":
        if texts:
            yield Prompted(texts[0]["text"], key=row["id"], at=message["time"]["created"] / 1e3)
        return
    yield from read_tokens(row)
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
            yield Continued(turn=turn)
        case {"finish": finish} if finish != "tool-calls":
            yield TurnEnded("completed", reply=text_of(texts), turn=turn, at=at)
        case _:  # a denied tool, or an interrupt between retries
            yield TurnEnded("interrupted", sure=False, turn=turn, at=at)


def read_tokens(row: Record) -> Iterator[Event]:
    match row["data"]:
        case {"tokens": {"cache": cache} as used, "time": {"completed": at}} if used["input"] or used["output"]:
            yield Usage(
                key=row["id"],
                model=row["data"]["modelID"],
                input=used["input"] + cache["read"] + cache["write"],
                cached=cache["read"],
                cache_write=cache["write"],
                output=used["output"] + used["reasoning"],
                reasoning=used["reasoning"],
                cost=row["data"].get("cost") or None,  # it writes 0 for a model whose price it does not know
                turn=row.get("turn"),
                at=at / 1e3,
            )


def store(name: str) -> Database:
    return Database(
        where=(f"${name.upper()}_DB", f"$XDG_DATA_HOME/{name}/{name}.db", f"$HOME/.local/share/{name}/{name}.db"),
        sessions=SESSIONS,
        rows=(Rows(MESSAGES, read, json=("data", "parts")), Rows(SUBAGENTS, read_tokens, json=("data",))),
    )


def mcp_by(variable: str) -> Callable[[McpServer], Extra]:
    def mcp(server: McpServer) -> Extra:
        local = {"type": "local", "command": [server.command, *server.args], "environment": dict(server.env)}
        return Extra(env={variable: json.dumps({"mcp": {server.name: local}})})

    return mcp


def config(sdk: str, **options: str) -> str:
    provider = {"npm": sdk, "options": {"baseURL": "$URL/v1", **options}, "models": {"first": {}, "second": {}}}
    chosen = {"model": "scripted/first", "enabled_providers": ["scripted"], "provider": {"scripted": provider}}
    return json.dumps({**chosen, "permission": {"bash": "ask"}})


def rehearsal(name: str, package: str, plugins: str, **env: str) -> Rehearsal:
    switches = {f"{name.upper()}_DISABLE_{what}": "1" for what in ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD")}
    return Rehearsal(
        package=Package("npm", package, f"node_modules/.bin/{name}", node=True),
        env=switches | env,
        files={
            f".config/{name}/{name}.json": config("@ai-sdk/openai-compatible", apiKey="fake"),
            # Unless its plugins look installed, it waits for npm.
            f".config/{name}/node_modules/.keep": "",
            f".config/{name}/package-lock.json": json.dumps({"packages": {"": {"dependencies": {plugins: "*"}}}}),
        },
        model="scripted/second",
        fails=("401",),
        keyless=Setup(files={f".config/{name}/{name}.json": config("@ai-sdk/anthropic")}),
    )


def failures(name: str) -> tuple[Failure, ...]:
    login = f"Run `{name} auth login`, then resume the pane."
    return (
        Failure("no_key", r"API key is missing", fix=login),
        Failure("signed_out", r"^401 ", fix=f"The key or sign-in was refused. {login}"),
        Failure("quota", r"(?i)quota|credit balance"),
        Failure("rate_limited", r"^429 "),
    )


# The composer is a box with a bar down its left, over a footer. In a wide pane, a sidebar shares those lines.
BUSY = Screen(r"^ *╹▀.*\n+.*(?:[⬝■]{8}|esc (?:again to )?interrupt)", last=40)
IDLE = CURSOR_SHOWN & Screen(r"^ *╹▀.*\n(?:.*\n){0,2}.*ctrl\+p", last=100) & ~BUSY
BLANK = r" *┃(?: {20,}.*)?\n"
EMPTY = Screen(
    rf"^(?! *┃).*\n{BLANK}(?:{BLANK}| *┃  Ask anything.*\n(?: *┃  \S.*\n)?){BLANK}(?: *┃  .*\n)+ *╹", last=100
)
REQUEST = r"┃  △ (?P<text2>Permission required\b[\s\S]*?)(?:┃  \$ (?P<text>[\s\S]*?))?Allow once +Allow always"
PERMISSION = ~CURSOR_SHOWN & Screen(r"\A[\s\S]*" + REQUEST, last=100)  # the last one: a prompt may quote another
QUESTION = Screen(r"esc dismiss.*(?:\n *┃.*)*\Z", last=4) & Screen(
    r"^(?! *┃).*\n(?: *┃.*\n)*? *┃  (?P<text>\S.*)(?:\n *┃.*)*\Z", last=60
)
FOLLOW_UP = Screen(r"┃  △ (?P<text>Always allow|Reject permission).*(?:\n *┃.*)*\Z", last=30)

VENDOR = Vendor(
    name="opencode",
    program=Program("opencode", version=r"^(\d+\.\d+\.\d+\S*)$", install="npm install -g opencode-ai"),
    verified=("1.19.5",),
    limits=(
        "It runs commands unasked unless its `permission` setting says otherwise.",
        "It retries a 429 or a 500 for over a minute, and is `working` meanwhile.",
        "`approve` takes the selected answer, which is `Allow once` unless a person has moved the selection.",
        "The tokens of title calls and of interrupted calls are not stored. The store of 2.x is not read.",
    ),
    rehearsal=rehearsal("opencode", "opencode-ai", "@opencode-ai/plugin"),
    resume=("--session", "{session}"),
    model=("--model", "{model}"),
    mcp=mcp_by("OPENCODE_CONFIG_CONTENT"),
    store=store("opencode"),
    idle=IDLE,
    ready=IDLE & EMPTY & Cursor(r"^ *┃  $"),
    busy=BUSY,
    asks=(
        Ask("tool", PERMISSION, yes=("Enter",), no=("Escape",)),
        Ask("question", QUESTION | FOLLOW_UP, no=("Escape",)),
    ),
    failures=failures("opencode"),
    stores_ends=True,
    enter_pause=0.2,  # or a slash command only opens its menu
    interrupt=("Escape", "Escape"),
    interrupt_again=True,  # a timer left by the last interrupt can forget the first Esc
)
