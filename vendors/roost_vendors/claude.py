"""Claude Code. An interrupt before the first token leaves no record, and puts the prompt back in the composer."""

import json
from collections.abc import Iterator

from roost.vendor import (
    Ask,
    Continued,
    Cursor,
    Event,
    Extra,
    Failure,
    Files,
    JsonLines,
    McpServer,
    Opened,
    Package,
    PidFile,
    Program,
    Prompted,
    Record,
    Rehearsal,
    Replied,
    Reports,
    Screen,
    Setup,
    TurnEnded,
    Usage,
    Vendor,
    text_of,
    when,
)


def read(record: Record) -> Iterator[Event]:
    yield from read_tokens(record)
    if record.get("isSidechain"):
        return
    text, at = text_of(record.get("message", {}).get("content")), when(record.get("timestamp"))
    match record:
        case {"type": "user", "promptSource": _}:  # tool results, commands and summaries have none
            yield Opened(cwd=record.get("cwd"))
            yield Prompted(text, key=record["uuid"], at=at)
        case {"type": "user"} if text.startswith("[Request interrupted by user"):
            yield TurnEnded("interrupted", at=at)
        case {"type": "assistant", "isApiErrorMessage": True}:
            yield TurnEnded("failed", said=text, at=at)
        case {"type": "assistant", "message": {"model": "<synthetic>"}}:
            pass  # filler that a resume puts after an unanswered prompt
        case {"type": "assistant", "message": {"stop_reason": "tool_use"}}:
            yield Continued()
        case {"type": "assistant", "message": {"id": call}} if text:
            yield Replied(text, step=call)
        case {"type": "system", "subtype": "turn_duration"}:
            yield TurnEnded("completed", at=at)


def read_tokens(record: Record) -> Iterator[Event]:
    match record:
        # Each block of a reply is a row with the whole usage; the key makes it count once.
        case {"type": "assistant", "message": {"id": call, "model": model, "usage": used}} if model != "<synthetic>":
            cached, written = used.get("cache_read_input_tokens") or 0, used.get("cache_creation_input_tokens") or 0
            yield Usage(
                key=call,
                model=model,
                input=used["input_tokens"] + cached + written,
                cached=cached,
                cache_write=written,
                cache_write_1h=(used.get("cache_creation") or {}).get("ephemeral_1h_input_tokens") or 0,
                output=used["output_tokens"],
                at=when(record.get("timestamp")),
            )


def mcp(server: McpServer) -> Extra:
    servers = {server.name: {"command": server.command, "args": server.args, "env": dict(server.env)}}
    # Without the `=`, the flag would take the arguments after it too.
    return Extra(args=("--mcp-config={folder}/mcp.json",), files={"mcp.json": json.dumps({"mcpServers": servers})})


# A dialog takes the composer's place. After a refused key the composer is back, though it still reports `blocked`.
COMPOSER = Screen(r"^─{3}.*\n[❯!](?! \d\.).*\n(?:(?:  .*)?\n)*─{3}", last=40)
BUSY = Reports("working") | Screen(r"^─{3}.*\n.*esc to interrupt.*\Z", last=2)
RESTING = Reports("idle", "done", "error", "blocked") & ~BUSY
DIALOG = ~Cursor(r"^❯\xa0") & Screen(r"(?i)esc to (cancel|close|decline)", last=2)
INSIDE = r"(?:(?!─{3}).*\n)*?"  # lines of one box; a rule would begin the next
COMMAND = rf"(?P<text2> Bash command.*\n{INSIDE})╌+\n(?P<text>{INSIDE})╌+\n"
TOOL = Screen(rf"^─{{3,}}\n(?:{COMMAND})?(?P<text3>{INSIDE} Do you want .*(?:\n .*)??)\n [❯ ] 1\. Yes$", last=200)
TRUST = Screen(r"^ (?P<text>Trust this folder\?\s+.*)\n[\s\S]*❯ No, exit", last=30)
KEY = Screen(r"(?P<text>Do you want to use this API key\?)\s+Yes\s+❯ No", last=10)
QUESTION = Screen(rf"^─{{3,}}\n(?P<text>{INSIDE}) +❯ .*\n{INSIDE}.*\Z", last=60)
MENU = Screen(r"^▔{3,}.*\n+(?P<text>.*)", last=200)
SEEN = {"hasCompletedOnboarding": True, "hasSeenAutoDefaultNudge": True}

VENDOR = Vendor(
    name="claude",
    program=Program("claude", version=r"^(\S+) \(Claude Code\)", install="npm install -g @anthropic-ai/claude-code"),
    verified=("2.1.358",),
    limits=(
        "Its default mode, `auto`, rarely asks; pass `-- --permission-mode manual` to be asked.",
        "The tokens of its title and compaction calls are not counted.",
    ),
    rehearsal=Rehearsal(
        package=Package("npm", "@anthropic-ai/claude-code", "node_modules/.bin/claude", node=True),
        env={
            "ANTHROPIC_BASE_URL": "$URL",
            "ANTHROPIC_AUTH_TOKEN": "fake",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_MAX_RETRIES": "0",
            "DISABLE_AUTOUPDATER": "1",
            "ENABLE_TOOL_SEARCH": "false",  # or MCP tools are offered only once the model searches for them
        },
        files={".claude.json": json.dumps({**SEEN, "projects": {"$PWD": {"hasTrustDialogAccepted": True}}})},
        args=("--permission-mode", "manual"),
        model="claude-haiku-4-5",
        fresh="/clear",
        dialog=Setup(files={".claude.json": json.dumps(SEEN)}),
        keyless=Setup(env={"ANTHROPIC_AUTH_TOKEN": None}),
    ),
    kickoff=("--session-id", "{session}"),
    own_kickoff=("--session-id", "--resume", "-r", "--continue", "-c"),
    resume=("--resume", "{session}"),
    model=("--model", "{model}"),
    unset=("CLAUDECODE", "CLAUDE_CODE_CHILD_SESSION", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_ENTRYPOINT"),
    mcp=mcp,
    store=Files(
        where=("$CLAUDE_CONFIG_DIR", "$HOME/.claude"),
        transcript=JsonLines("projects/*/{session}.jsonl", read),
        beside=(JsonLines("projects/*/{session}/subagents/*.jsonl", read_tokens),),
    ),
    clues=(PidFile("sessions/{pid}.json", lambda process, _: process.get("sessionId")),),
    idle=COMPOSER & RESTING & ~DIALOG,
    # A suggestion may stand right of the cursor.
    ready=Screen(r"^─{3}.*\n❯.*\n─{3}", last=12) & Cursor(r"^❯\xa0$") & RESTING,
    busy=BUSY,
    asks=(
        Ask("tool", DIALOG & TOOL, yes=("1",), no=("Escape",), deaf=0.6),
        Ask("trust", DIALOG & TRUST, yes=("Down", "Enter"), no=("Escape",), deaf=0.6),
        Ask("auth", DIALOG & KEY, yes=("Up", "Enter"), no=("Enter",), deaf=0.6),
        Ask("auth", ~COMPOSER & Screen(r"^ *(?P<text>Select login method)", last=20)),
        Ask("question", DIALOG & (MENU | QUESTION), no=("Escape",), deaf=0.6),
    ),
    failures=(
        Failure("no_key", r"Not logged in", fix="Run /login in the pane, or export a key and resume it."),
        Failure(
            "signed_out",
            r"Please run /login|API Error: 401",
            fix="The key or sign-in was refused. Run /login in the pane.",
        ),
        Failure("quota", r"(?i)credit balance|usage limit|hit your .*limit"),
        Failure("rate_limited", r"\(429\)|Error: 429"),
    ),
    paste_lines=True,  # it wraps a paste of 4 lines or 850 characters in tags that say it may not be the user's words
    clear=("C-u",),
)
