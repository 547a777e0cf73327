"""Claude Code. An interrupt before the first token leaves no record, and puts the prompt back in the composer."""

import json

from roost.vendor import (
    PROVIDER_LIMITS,
    Background,
    Composer,
    Cursor,
    Extra,
    Failure,
    Folders,
    Fork,
    Images,
    McpServer,
    OwnResume,
    Package,
    PidFile,
    Program,
    Rehearsal,
    Reports,
    Screen,
    Setup,
    TaskArgument,
    Vendor,
)
from roost_vendors.claude.dialogs import ASKS, COMPOSER, DIALOG
from roost_vendors.claude.gateway import GATEWAY
from roost_vendors.claude.hook import GUARD
from roost_vendors.claude.needs import NEEDS
from roost_vendors.claude.store import STORE


def mcp(server: McpServer) -> Extra:
    servers = {server.name: {"command": server.command, "args": server.args, "env": dict(server.env)}}
    # Without the `=`, the flag would take the arguments after it too.
    return Extra(args=("--mcp-config={folder}/mcp.json",), files={"mcp.json": json.dumps({"mcpServers": servers})})


LEFT_RUNNING = Reports("working", saying=r"^\d+ .* still running$")  # a turn is over, and its commands go on
BUSY = (Reports("working") & ~LEFT_RUNNING) | Screen(r"^─{3}.*\n.*esc to interrupt.*\Z", last=2)
RESTING = (Reports("idle", "done", "error", "blocked") | LEFT_RUNNING) & ~BUSY
RESUMES = Screen(r"^ +Continuing (?:automatically|shortly).*(?:\n(?!─{3}).*)*\Z")  # under the composer
RETRYING = Screen(r"(?i)^\S (?:(?P<text>[45]\d\d)\b)?.*retrying in .* attempt (?P<text2>\d+)/.*\n(?:(?:  .*)?\n)*─{3}")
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
        subagent='[[tool:Agent {"description": "d", "prompt": "$TASK"}]]',
        background='[[tool:Bash {"command": "$COMMAND", "run_in_background": true}]]',
        wakes=True,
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
        refusals=(
            "anthropic-five-hours",
            "anthropic-week",
            "anthropic-credits",
            "anthropic-spend-limit",
            "anthropic-throttled",
            "anthropic-overloaded",
            "anthropic-overloaded-midway",
        ),
        refused=Setup(
            env={
                "ANTHROPIC_AUTH_TOKEN": None,
                "CLAUDE_CODE_OAUTH_TOKEN": "fake",
                "CLAUDE_CODE_SUBSCRIPTION_TYPE": "max",
            }
        ),
        fresh="/clear",
        custom=Setup(files={".claude/commands/check.md": "Check this closely: $ARGUMENTS"}),
        dialog=Setup(files={".claude.json": json.dumps(SEEN), "$PWD/.git/HEAD": "ref: refs/heads/main\n"}),
        stock=Setup(
            env=dict.fromkeys(
                (
                    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
                    "CLAUDE_CODE_MAX_RETRIES",
                    "ENABLE_TOOL_SEARCH",
                )
            )
        ),
        customised=Setup(
            files={
                ".claude/settings.json": json.dumps(
                    {"editorMode": "vim", "statusLine": {"type": "command", "command": "seq 12"}}
                ),
                ".claude/keybindings.json": json.dumps(
                    {"bindings": [{"context": "Chat", "bindings": {"enter": "chat:newline"}}]}
                ),
            }
        ),
        keyless=Setup(env={"ANTHROPIC_AUTH_TOKEN": None}),
    ),
    kickoff=("--session-id", "{session}"),
    own_kickoff=("--session-id", "--resume", "-r", "--continue", "-c"),
    task=TaskArgument(
        positional=True,
        others=("-p", "--print"),
        switches=(
            "-p",
            "--print",
            "--dangerously-skip-permissions",
            "--allow-dangerously-skip-permissions",
            "-c",
            "--continue",
            "--fork-session",
            "--verbose",
            "--ide",
            "--chrome",
            "--no-chrome",
            "--bare",
            "--strict-mcp-config",
        ),
        lists=(
            "--add-dir",
            "--allowedTools",
            "--allowed-tools",
            "--disallowedTools",
            "--disallowed-tools",
            "--tools",
            "--mcp-config",
            "--betas",
            "--file",
        ),
    ),
    folders=Folders.by_flag("--add-dir"),
    resume=("--resume", "{session}"),
    fork=Fork(("--resume", "{source}", "--fork-session", "--session-id", "{session}")),
    model=("--model", "{model}"),
    unset=("CLAUDECODE", "CLAUDE_CODE_CHILD_SESSION", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_ENTRYPOINT"),
    mcp=mcp,
    gateway=GATEWAY,
    needs=NEEDS,
    store=STORE,
    stores_steps=True,
    clues=(PidFile("sessions/{pid}.json", lambda process, _: process.get("sessionId")),),
    idle=COMPOSER & RESTING & ~DIALOG,
    # A suggestion may stand right of the cursor.
    ready=Screen(r"^─{3}.*\n❯.*\n─{3}") & Cursor(r"^❯\xa0$") & RESTING,
    busy=BUSY,
    asks=ASKS,
    retrying=RETRYING,
    guard=GUARD,
    failures=(
        Failure("no_key", r"Not logged in", fix="Run /login in the pane, or export a key and resume it."),
        Failure(
            "signed_out",
            r"Please run /login|API Error: 401",
            fix="The key or sign-in was refused. Run /login in the pane.",
        ),
        Failure("quota", code="usage_limit_reached|billing_error"),
        Failure("quota", r"(?i)hit your .*limit|(hour|session|opus|sonnet) limit reached|out of .*usage"),
        *PROVIDER_LIMITS,
        Failure("rate_limited", code="rate_limit|overloaded"),
    ),
    own_resume=OwnResume(RESUMES, cancel=("Escape",)),
    paste_lines=True,  # it wraps a paste of 4 lines or 850 characters in tags that say it may not be the user's words
    clear=("A", "C-u", "BSpace"),  # in vim's NORMAL mode, A goes to the end of the line
    interrupt_again=True,  # in vim mode, the first Esc only leaves INSERT
    composer=Composer(
        blocked=Screen("UserPromptSubmit")
        & Screen(r"\A[\s\S]*^. UserPromptSubmit operation blocked by hook:\n(?P<text>.*)"),
        spaced="!/",
        confirm=(
            "C-x",
            "Enter",
        ),  # it wants a second Enter after dropping invisible characters; this one is seldom rebound
        settings="~/.claude/keybindings.json and settings.json",
        images=Images(r"\[Image #\d+\]"),
    ),
    background=Background(left_running=LEFT_RUNNING, stop=("C-x", "C-k", "C-x", "C-k")),
)
