"""Qwen Code. Its title tells when a turn is over. An interrupt may leave no record, and puts the prompt back."""

import json
from collections.abc import Collection, Sequence

from roost.vendor import (
    PROVIDER_LIMITS,
    Ask,
    Composer,
    Cursor,
    Extra,
    Failure,
    Folders,
    Fork,
    Images,
    Inbox,
    McpServer,
    Package,
    PidFile,
    Program,
    Record,
    Rehearsal,
    Screen,
    Setup,
    TaskArgument,
    Title,
    Vendor,
)
from roost_vendors.qwen.gateway import GATEWAY
from roost_vendors.qwen.hook import GUARD
from roost_vendors.qwen.needs import NEEDS
from roost_vendors.qwen.store import STORE


def session_of(runtime: Record, pids: Collection[int]) -> str | None:
    return runtime["session_id"] if runtime["pid"] in pids else None


def submission(text: str, images: Sequence[str]) -> object:
    """It reads no file outside its workspace, but copies there an image that is pasted."""
    return None if images else {"type": "submit", "text": text}


def mcp(server: McpServer) -> Extra:
    start = {"command": server.command, "args": server.args, "env": dict(server.env)}
    servers = {server.name: start | {"alwaysLoadTools": True}}  # or the model would have to search for them
    return Extra(args=("--mcp-config", "{folder}/mcp.json"), files={"mcp.json": json.dumps({"mcpServers": servers})})


# A dialog takes the composer's place. Its words are translated, and its title and shapes are not.
COMPOSER = Screen(r"^─{3}.*\n[>*!].*\n(?:(?:  .*)?\n)*─{3}")
BUSY = Title(r"^◐") | Screen(r"^  [⠁-⣿] .*\(\d[^()]*\)\n─{3}.*\n[>*!]")  # the title's status can be turned off
IDLE = COMPOSER & ~Title(r"^✳") & ~BUSY
BLOCKED = Screen(r"^  ✕ UserPromptSubmit operation blocked by hook:\n(?P<text>(?:.+\n)+)(?![\s\S]*^  > )")
ASKING = ~COMPOSER & (Title(r"^✳") | Screen(r"^  [⠁-⣿] Waiting for user confirmation.*\Z", last=1))
CALL = r"\A(?:[\s\S]*^  \? )?\s*(?P<text>[\s\S]*?)[\s█]*"  # what the last tool call on screen says
SETTINGS: dict[str, dict[str, object]] = {
    "general": {"enableAutoUpdate": False},
    "privacy": {"usageStatisticsEnabled": False},
    # Each of these adds calls to every turn.
    "ui": {"enableFollowupSuggestions": False},
    "memory": {"enableManagedAutoMemory": False, "enableManagedAutoDream": False, "enableAutoSkill": False},
}
WARY = SETTINGS | {"security": {"folderTrust": {"enabled": True}}}
OWN = {
    "general": SETTINGS["general"] | {"vimMode": True},
    "ui": SETTINGS["ui"] | {"showStatusInTitle": False, "statusLine": {"type": "command", "command": "seq 12"}},
}

VENDOR = Vendor(
    name="qwen",
    program=Program("qwen", version=r"^(\d+\.\d+\.\d+\S*)$", install="npm install -g @qwen-code/qwen-code"),
    verified=("0.24.4",),
    limits=(
        "Its default mode, `auto`, lets a model approve tools; pass `-- --approval-mode default` to be asked.",
        "It retries a 429 or a 500 for a minute or more. A turn that is interrupted meanwhile counts as failed.",
        "It stores the tokens of only some of its side calls.",
        "roost can approve a tool only while its interface is in English.",
    ),
    rehearsal=Rehearsal(
        package=Package("npm", "@qwen-code/qwen-code", "node_modules/.bin/qwen", node=True),
        subagent='[[tool:agent {"description": "d", "prompt": "$TASK"}]]',
        background='[[tool:run_shell_command {"command": "$COMMAND", "is_background": true}]]',
        wakes=True,
        env={"OPENAI_API_KEY": "fake", "OPENAI_BASE_URL": "$URL/v1", "OPENAI_MODEL": "qwen3-vl-plus"},
        files={".qwen/settings.json": json.dumps(SETTINGS)},
        args=("--approval-mode", "default"),
        model="qwen3-coder-plus",
        refusals=(
            "alibaba-plan",
            "openrouter-credits",
        ),
        fails=("401", "400"),
        fresh="/clear",
        compact="/compress",
        custom=Setup(files={".qwen/commands/check.md": "Check this closely: {{args}}"}),
        dialog=Setup(files={".qwen/settings.json": json.dumps(WARY)}),
        stock=Setup(files={".qwen/settings.json": json.dumps(SETTINGS | {"ui": {}, "memory": {}})}),
        side_calls=("Managed memory has TWO directories", "SUGGESTION MODE"),
        tuned={"gateway": "A call for its memory may begin at any time, so no moment has all of them counted."},
        customised=Setup(files={".qwen/settings.json": json.dumps(SETTINGS | OWN)}),
        keyless=Setup(env={"OPENAI_API_KEY": None}),
    ),
    kickoff=("--session-id", "{session}"),
    own_kickoff=("--session-id", "--resume", "-r", "--continue", "-c"),
    task=TaskArgument(
        flags=("-i", "--prompt-interactive"),
        positional=True,
        others=("-p", "--prompt"),
        switches=("-y", "--yolo", "-s", "--sandbox", "-d", "--debug", "-c", "--continue"),
        lists=(
            "--fallback-model",
            "--allowed-mcp-server-names",
            "--allowed-tools",
            "-e",
            "--extensions",
            "--include-directories",
            "--add-dir",
            "--core-tools",
            "--exclude-tools",
            "--disabled-slash-commands",
        ),
    ),
    folders=Folders.by_flag("--include-directories"),
    resume=("--resume", "{session}"),
    fork=Fork(("--resume", "{source}", "--fork-session"), anywhere=False),
    model=("--model", "{model}"),
    unset=("QWEN_CODE_SESSION_ID",),
    mcp=mcp,
    gateway=GATEWAY,
    needs=NEEDS,
    store=STORE,
    stores_steps=True,
    clues=(PidFile("projects/*/chats/*.runtime.json", session_of),),
    idle=IDLE,
    # A suggestion may stand right of the cursor.
    ready=IDLE & Cursor(r"^[>*] $") & Screen(r"^─{3}.*\n[>*].*\n─{3}.*$(?!\n  ↑ to manage attachments)"),
    busy=BUSY,
    asks=(
        Ask("tool", ASKING & Screen(CALL + r"^   [› ] 1\. Yes, allow once"), yes=("1",), no=("Escape",)),
        Ask("question", ASKING & Screen(CALL + r"^   [›❯ ] (?:\[.\] )?1\. "), no=("Escape",)),
        Ask(
            "trust",
            ~COMPOSER
            & Screen(r"(?P<text>Do you trust this folder\?)[\s\S]* 1\. Trust folder.*(?:\n +│.*)*\n +╰─+╯?\s*\Z"),
            yes=("1",),
            no=("Escape",),
        ),
        Ask("auth", ~COMPOSER & Screen(r"│ (?P<text>Connect a Provider)")),
    ),
    guard=GUARD,
    retrying=Screen(r"^ *↻ Retrying in .*\(attempt (?P<text>\d+)/\d+\)"),
    failures=(
        Failure("signed_out", r"^401 ", fix="The key or sign-in was refused. Run /auth in the pane."),
        *PROVIDER_LIMITS,
    ),
    paste_lines=True,  # it shows a long paste as a label, and a quick Enter sends the label alone
    clear=("d", "d", "C-u", "BSpace"),  # with vim keys C-u does nothing, and an interrupt leaves it in NORMAL mode
    # A whole reply can reach its store many seconds after the screen, while it starts on its memory.
    stores_ends=True,
    settle=3,  # it looks idle for a moment after it has stored a prompt
    quit="/quit",
    interrupt_again=True,  # in vim mode, the first Esc only leaves INSERT
    composer=Composer(
        blocked=IDLE & BLOCKED,
        spaced="!",
        returned=IDLE & ~Cursor(r"^[>*] $"),
        unknown=Screen(r"\A[\s\S]*^  ✕ Unknown command: (?P<text>/\S+)"),
        settings="~/.qwen/settings.json",
        images=Images(r"clipboard-[\d-]+|to manage attachments"),
        inbox=Inbox(args=("--input-file", "{folder}/inbox.jsonl"), line=submission),
    ),
)
