"""GitHub Copilot CLI. It ends every model call alike, and says only afterwards that it was aborted or failed."""

import json

from roost.vendor import (
    PROVIDER_LIMITS,
    Ask,
    Background,
    Composer,
    Extra,
    Failure,
    Folders,
    Images,
    McpServer,
    Package,
    PidFile,
    Program,
    Rehearsal,
    Screen,
    Setup,
    TaskArgument,
    Vendor,
)
from roost_vendors.copilot.hook import GUARD
from roost_vendors.copilot.needs import NEEDS
from roost_vendors.copilot.store import STORE


def mcp(server: McpServer) -> Extra:
    servers = {server.name: {"command": server.command, "args": server.args, "env": dict(server.env)}}
    return Extra(
        args=("--additional-mcp-config", "@{folder}/mcp.json"), files={"mcp.json": json.dumps({"mcpServers": servers})}
    )


# The footer names the mode only between turns. Compaction and a missing sign-in show above the folder instead.
STATUS = r".*(?:\n(?![╭╰╻╹]|─+$).*)*\Z"  # the rest of the footer, and a status line of any height
LEFT_RUNNING = "Waiting for background shells"  # in place of the mode; it takes prompts all the same
FOOTER = rf"^(?:╹▀+|─+)\n (?:(?:.* · )?(?:Interactive|Plan|Autopilot) ·|. {LEFT_RUNNING})" + STATUS
NOTICE = r"^(?P<text>%s).*\n(?:.*\n)?(?:╻▄+|─+)$"
COMPACTING = Screen(NOTICE % r". Compacting conversation")
SIGNED_OUT = Screen(NOTICE % r"Please use /login.*")
IDLE = Screen(FOOTER) & ~COMPACTING & ~SIGNED_OUT
DIALOG = Screen(r"^╰─+╯" + STATUS)  # it takes the composer's place
BOX = r"\A(?:[\s\S]*^(?:│ )?╭─+╮.*\n)?(?P<text>[\s\S]*?)"  # from the last one that opens, as around a command
YES = r"^│ [❯ ] 1\. Yes +│$"
TOOL = Screen(BOX + YES + r"[\s\S]*(?: No, and tell Copilot|\(Esc to stop\))")
REST = r".*(?:\n│.*)*\n╰─+╯" + STATUS  # of the last box
ON_NO = Screen(r"^│ ❯ \d\. (?!Yes)" + REST)  # that row is a text field, in which `1` would be typed
OTHER_MODEL = Screen(r"^╭─+╮.*\n│ (?P<text>Switch to auto mode\?)" + REST)
FIELD = r"(?:\n[╻─].*(?:\n(?![╹─]).*)+\n[╹─].*)?"  # for an answer in words
SEEN = {"appTipShown": True}

VENDOR = Vendor(
    name="copilot",
    program=Program("copilot", version=r"^GitHub Copilot CLI (\S+?)\.?$", install="npm install -g @github/copilot"),
    verified=("1.0.102",),
    limits=(
        "It was run with its own-provider settings, never signed in to GitHub. So its offer of another model at a "
        "limit is known only from its source.",
        "It retries a 429 for a minute or more, and is `working` meanwhile.",
        "It turns a prompt's tabs into spaces.",
        "`/new` keeps the old session open, and roost does not follow a switch back to it in the sidebar.",
        "An interrupted turn's partial reply, and the tokens of an aborted call, are not stored.",
    ),
    rehearsal=Rehearsal(
        package=Package("npm", "@github/copilot", "node_modules/.bin/copilot", node=True),
        subagent='[[tool:task {"name": "n", "description": "d", "agent_type": "task",'
        ' "mode": "background", "prompt": "$TASK"}]]',
        background='[[tool:bash {"command": "$COMMAND", "description": "d", "mode": "async"}]]',
        wakes=True,
        env={
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_MODEL": "gpt-4.1",
            "COPILOT_OFFLINE": "true",
            "COPILOT_PROVIDER_API_KEY": "fake",
            "COPILOT_PROVIDER_BASE_URL": "$URL/v1",
        },
        files={
            ".copilot/config.json": json.dumps({**SEEN, "trustedFolders": ["$PWD"]}),
            ".copilot/settings.json": json.dumps({"banner": "never", "showTipsOnStartup": False}),
        },
        model="gpt-4o",
        refusals=(
            "github-week",
            "github-month",
            "openrouter-credits",
        ),
        fails=("401", "500"),
        custom=Setup(
            files={
                ".copilot/skills/check/SKILL.md": "---\nname: check\ndescription: Checks\n---\nCheck this closely.\n"
            }
        ),
        dialog=Setup(files={".copilot/config.json": json.dumps(SEEN)}),
        stock=Setup(files={".copilot/settings.json": None}),
        customised=Setup(
            files={
                ".copilot/settings.json": json.dumps(
                    {"editorMode": "vim", "experimental": True, "statusLine": {"type": "command", "command": "seq 12"}}
                )
            }
        ),
        keyless=Setup(env={"COPILOT_OFFLINE": None, "COPILOT_PROVIDER_BASE_URL": None}),
    ),
    kickoff=("--session-id", "{session}"),
    own_kickoff=("--session-id", "--resume", "-r", "--continue"),
    background=Background(interrupted=True),
    task=TaskArgument(flags=("-i", "--interactive"), others=("-p", "--prompt")),
    folders=Folders.by_flag("--add-dir"),
    resume=("--resume={session}",),  # given an unknown id, `--session-id` would start afresh
    model=("--model", "{model}"),
    unset=("COPILOT_CLI", "COPILOT_AGENT_SESSION_ID", "COPILOT_LOADER_PID"),
    mcp=mcp,
    needs=NEEDS,
    store=STORE,
    stores_steps=True,
    clues=(PidFile("session-state/{session}/inuse.{pid}.lock"),),
    stores_ends=True,
    idle=IDLE,
    ready=IDLE & Screen(r"^(?:╻▄+|─+)\n[┃❯]\n" + FOOTER),
    busy=(Screen(r"esc esc (interrupt|edit)" + STATUS) & ~IDLE) | COMPACTING,
    asks=(
        Ask(
            "trust",
            DIALOG & Screen(r"^│ (?P<text>Do you trust the files in this folder\?)[\s│]*" + YES + REST),
            yes=("1",),
            no=("Escape",),
        ),
        Ask("question", DIALOG & OTHER_MODEL, no=("Escape",), at_limit=True),
        Ask("tool", DIALOG & TOOL & ~ON_NO, yes=("1",), no=("Escape",)),
        Ask("tool", DIALOG & TOOL, no=("Escape",)),
        Ask("question", DIALOG & Screen(BOX + r"^╰─+╯" + STATUS), no=("Escape",)),
        Ask(
            "question",
            Screen(r"\A[\s\S]*^─+\n (?P<text>[\s\S]*?)\s*^ .*enter accept.*\n(?: .*\n)?─+$" + FIELD + STATUS),
            no=("Escape",),
        ),
        Ask("auth", SIGNED_OUT),
    ),
    guard=GUARD,
    failures=(
        Failure("signed_out", r"^Authentication failed"),
        Failure("quota", code="quota"),
        *PROVIDER_LIMITS,
        Failure("rate_limited", code="rate_limit"),
    ),
    interrupt=("C-c",),  # Esc works only twice, and only at a certain pace
    interrupt_again=True,  # in vim mode, the first only leaves INSERT
    composer=Composer(
        spaced="/",
        normal=Screen(r"^ -- NORMAL -- ·" + STATUS),
        unknown=Screen(r"\A[\s\S]*^ ✗ Unknown command: (?P<text>/\S+)"),
        settings="~/.copilot/settings.json",
        images=Images(r"\[image: .*?\]"),
    ),
    clear=("A", "C-u", "BSpace"),  # in vim's NORMAL mode, A goes to the end of the line
)
