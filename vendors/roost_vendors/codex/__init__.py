"""Codex. Every turn has an id and a record of its end. No flag pins a session, but it holds the session's lock open."""

import json
import shlex
from dataclasses import replace

from roost.vendor import (
    CURSOR_SHOWN,
    PROVIDER_LIMITS,
    Ask,
    Composer,
    Cursor,
    Extra,
    Failure,
    Fork,
    Images,
    McpServer,
    OpenFile,
    Package,
    Program,
    Rehearsal,
    Reports,
    Screen,
    Setup,
    TaskArgument,
    Vendor,
)
from roost_vendors.codex.folders import FOLDERS
from roost_vendors.codex.gateway import GATEWAY
from roost_vendors.codex.hook import GUARD
from roost_vendors.codex.needs import NEEDS
from roost_vendors.codex.store import STORE


def mcp(server: McpServer) -> Extra:
    settings = {"command": server.command, "args": server.args} | {f"env.{k}": v for k, v in server.env.items()}
    lines = (
        f"mcp_servers.{server.name}.{key}={json.dumps(value, ensure_ascii=False)}" for key, value in settings.items()
    )
    return Extra(args=tuple(word for line in lines for word in ("-c", line)))


PROVIDER = """
model = "gpt-5.4"
model_provider = "scripted"
check_for_update_on_startup = false
[model_providers.scripted]
name = "scripted"
base_url = "$URL/v1"
wire_api = "responses"
env_key = "OPENAI_API_KEY"
"""
HASTY = "request_max_retries = 0\nstream_max_retries = 0\n"
TRUSTED = '[projects."$PWD"]\ntrust_level = "trusted"\n'
# It draws its composer before it can take a prompt, and reports `idle` under some menus; those hide the cursor.
IDLE = Reports("idle", "done", "error") & CURSOR_SHOWN
MENU = ~CURSOR_SHOWN & Screen(r"(?i)^ *(press )?enter (to )?(confirm|continue|select|submit).*(?:\n.+)*\Z")
LAST = r"\A[\s\S]*^"  # a reply further up may hold the same words
TOOL = LAST + r"  (?P<text2>Would you like to [\s\S]*?)(?:^  \$ (?P<text>[\s\S]*?))?^[› ] 1\. Yes, .*\(y\)"
MCP_TOOL = Screen(LAST + r"  (?P<text>Allow the .* MCP server [\s\S]*?)^ *› 1\. Allow  ")
PANEL = ~CURSOR_SHOWN & Screen(r"(?P<text>\S.* · esc (?:close|back))\Z", last=1)  # as /status opens
NOTICE = ~CURSOR_SHOWN & Screen(r"\A\s*(?P<text>[\s\S]*?)^ *enter/esc continue.*\Z")  # as of a retired model
TRUST = Screen(r"^  (?P<text>Trust this folder\?[\s\S]*?)^› 1\. Trust.*(?:\n(?!›).*)*\Z")
HOOKS = Screen(r"^  (?P<text>Hooks need review\n[\s\S]*?)^› 1\. Review hooks\n  2\. Trust all.*(?:\n(?!›).*)*\Z")
# It offers a cheaper model from 90% of an allowance, and to write to the workspace's owner at the end of one.
OFFERS = "Approaching rate limits|Usage limit reached|You.ve reached your workspace credit limit"
AT_LIMIT = Screen(rf"^  (?P<text>(?:{OFFERS})(?:\n  \S.*)*)\n+[› ] 1\. .*(?:\n(?:[› ] .*)?)*\Z")
QUESTION = Screen(LAST + r"\n  (?P<text>\S.*(?:\n  .*)*?)\n+[›> ] 1\. ")

VENDOR = Vendor(
    name="codex",
    program=Program(
        "codex",
        version=r"^codex-cli (\S+)",
        install="npm install -g @openai/codex",
        shared=r".*/codex app-server (.*--managed-daemon|daemon )",
    ),
    verified=("0.177.4", "0.177.3"),
    limits=(
        "roost passes `--no-daemon`. Typed by hand without it, codex runs its turns in a server that no pane owns.",
        "A running command survives an interrupt, and an interrupted turn's partial reply is not stored.",
    ),
    rehearsal=Rehearsal(
        package=Package("npm", "@openai/codex", "node_modules/.bin/codex", node=True),
        subagent='[[tool:multi_agent_v1.spawn_agent {"message": "$TASK"}]]',
        background='[[tool:exec_command {"cmd": "$COMMAND", "yield_time_ms": 250}]]',
        env={"OPENAI_API_KEY": "fake"},
        files={
            ".codex/config.toml": PROVIDER + HASTY + TRUSTED,
            ".codex/rules/ask.rules": 'prefix_rule(pattern = ["touch"], decision = "prompt")\n',
        },
        model="gpt-5.2",
        refusals=(
            "chatgpt-five-hours",
            "openai-overloaded",
            "openai-overloaded-midway",
            "openai-rate-midway",
            "openai-quota-midway",
            "chatgpt-credits",
            "chatgpt-spend-cap",
        ),
        dialog=Setup(files={".codex/config.toml": PROVIDER, "$PWD/.git/HEAD": "ref: refs/heads/main\n"}),
        stock=Setup(files={".codex/config.toml": PROVIDER + TRUSTED, ".codex/rules/ask.rules": None}),
        customised=Setup(
            files={
                ".codex/config.toml": PROVIDER
                + TRUSTED
                + '[tui]\nvim_mode_default = true\nalternate_screen = "never"\n'
            }
        ),
        keyless=Setup(env={"OPENAI_API_KEY": None}),
    ),
    launch=("--no-daemon",),  # or a shared server runs the turns, without the pane's environment, and outlives it
    task=TaskArgument(
        positional=True,
        others=("-i", "--image"),
        switches=(
            "--dangerously-bypass-approvals-and-sandbox",
            "--yolo",
            "--approve-for-me",
            "--search",
            "--oss",
            "--no-alt-screen",
        ),
    ),
    folders=FOLDERS,
    resume=("resume", "{session}"),
    fork=Fork(("fork", "{source}", "--cd", ".")),
    model=("--model", "{model}"),
    unset=("CODEX_THREAD_ID", "CODEX_SESSION_ID"),
    mcp=mcp,
    gateway=GATEWAY,
    needs=NEEDS,
    store=STORE,
    stores_steps=True,
    clues=(OpenFile(r"/thread-writer-locks/([0-9a-f-]{36})\.lock$"),),
    idle=IDLE,
    ready=IDLE & Cursor(r"^› $") & Screen(r"^› Ask Codex to do anything"),
    # It reports `blocked` up to a second before it draws the question.
    busy=Reports("working") | (Reports("blocked") & CURSOR_SHOWN & Cursor(r"^› ")),
    stores_ends=True,
    asks=(
        Ask("tool", Reports("blocked") & MENU & Screen(TOOL), yes=("y",), no=("Escape",)),
        Ask("tool", Reports("blocked") & MCP_TOOL, yes=("Enter",), no=("Escape",)),
        Ask("trust", MENU & TRUST, yes=("Enter",), no=("C-c",)),
        Ask("trust", MENU & HOOKS, yes=("Down", "Enter"), no=("Escape",), deaf=1),
        Ask("auth", MENU & Screen(r"(?P<text>Choose how you want to use Codex\.)")),
        Ask("question", MENU & AT_LIMIT, no=("Escape",), at_limit=True),
        Ask("question", (MENU & QUESTION) | PANEL | NOTICE, no=("Escape",)),
    ),
    guard=GUARD,
    failures=(
        Failure("no_key", r"Missing environment variable", fix="Export that variable, then resume the pane."),
        Failure(
            "signed_out",
            r"401 Unauthorized|sign in again",
            fix="The key or sign-in was refused. Run `codex login`, then resume the pane.",
        ),
        Failure("quota", code=r"usage_limit_exceeded|\w+_spend_limit_exceeded"),
        Failure("rate_limited", code="rate_limit_exceeded|server_overloaded|policy_capacity_unavailable"),
        # It words any 500 as "high demand".
        *(replace(each, code="(?!internal_server_error).*") for each in PROVIDER_LIMITS),
    ),
    interrupt_again=True,  # in vim mode, the first Esc only leaves INSERT
    composer=Composer(
        blocked=IDLE & Screen(r"\A[\s\S]*^• Blocked by hook\n(?P<text>(?:  .*\n)+)(?![\s\S]*^›[\s\S]*^›)"),
        spaced="!/",
        confirm=("Enter",),  # it drops an Enter while it is changing sessions
        unknown=Screen(LAST + r"• Unrecognized command '(?P<text>/\S+)'"),
        settings="~/.codex/config.toml",
        images=Images(r"\[Image #\d+\]", shlex.quote),
    ),
    clear=("A", "C-k", "DC", "C-u", "BSpace"),  # it puts the cursor ahead of a command that it refuses
)
