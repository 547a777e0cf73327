"""goose. It stores no end of turn, and nothing at all for an interrupt or a 429: its prompt coming back ends those."""

from shlex import join

from roost.vendor import (
    CURSOR_SHOWN,
    PASTE_MODE,
    PROVIDER_LIMITS,
    Ask,
    Composer,
    Cursor,
    Extra,
    Failure,
    Folders,
    Fork,
    Images,
    McpServer,
    Package,
    Program,
    Rehearsal,
    Screen,
    Setup,
    Shown,
    Vendor,
)
from roost_vendors.goose.gateway import GATEWAY
from roost_vendors.goose.hook import GUARD
from roost_vendors.goose.needs import NEEDS
from roost_vendors.goose.store import STORE


def mcp(server: McpServer) -> Extra:
    """It saves an extension with its session, and refuses to be given it again. So what it saves names no launch."""
    command = join(["env", *(f"{name}={value}" for name, value in server.env.items()), server.command, *server.args])
    saved = join(["/bin/sh", "-c", 'eval "exec $ROOST_MCP"'])
    return Extra(args=("--with-extension", f"{server.name}:{saved}"), env={"ROOST_MCP": command}, saved=True)


# Answered questions stay on screen, and a reply can quote one; only a real one hides the cursor.
DIALOG = ~CURSOR_SHOWN & Screen(r"^└\Z", last=1)
CALL = r'(?:.*\n +"tool_name": "(?P<text>.*)",\n +"arguments": \{\n)?(?P<text2>(?:    .*\n)+?)(?: {4,6}\}\n){0,2}'
TOOL = rf"^(?:  Tool approval request\n{CALL}\n)?◆  (?P<text3>.*)\n│  "
PLACEHOLDER = Screen(r"^> (Enter to send|Interrupted, what|Press Ctrl\+C again)", last=2) & Cursor(r"^> ?$")
ERROR = r"(?:Ran into this error|Network error|Please add credits|Please check your account|Please resend your message)"
# A stream that breaks off has the error right after its last word.
LEAD = r"^(?:error: |warning: |.*(?=Network error: |Ran into this error: ))?"
GAUGE = r"  [━╌].*\n> "
# A call that has no result under it yet: only its question, or a spinner with its latest output.
HEADING = r"^  ─+\n  ▸ (?P<text>[\w-]+).*"
ARGUMENTS = r"(?:\n    command: (?P<text2>.+(?:\n.+)*)|\n    (?:path:? )?(?P<text3>.+)(?:\n.+)*)?"
CHOICES = r"(?:\n    .*)+\n+[◆◇]  .*(?:\n[│└].*)*"
QUESTION = rf"(?:\n+  Tool approval request{CHOICES})?"
# In a short pane, the question pushes the heading off the screen.
REQUEST = r'^ +"tool_name": "(?P<text4>[\w-]+)",\n +"arguments": \{(?:\n +"(?:command|path)": "(?P<text5>.*)",?)?'
CALLING = ~PASTE_MODE & Screen(rf"(?:{HEADING}{ARGUMENTS}{QUESTION}|{REQUEST}{CHOICES})(?:\n+[⠀-⣿] .*)?\Z")

REHEARSAL = Rehearsal(
    package=Package("npm", "@aaif/goose-binary-{os}-{arch}", "node_modules/@aaif/goose-binary-{os}-{arch}/bin/goose"),
    subagent='[[tool:delegate {"instructions": "$TASK", "async": true}]]',
    env={
        "GOOSE_PROVIDER": "openai",
        "GOOSE_MODEL": "gpt-4o",
        "GOOSE_MODE": "approve",
        "GOOSE_DISABLE_KEYRING": "1",
        "GOOSE_DISABLE_SESSION_NAMING": "true",
        "GOOSE_PROVIDER_SKIP_BACKOFF": "true",
        "GOOSE_TELEMETRY_OFF": "1",
        "OPENAI_API_KEY": "fake",
        "OPENAI_HOST": "$URL",
    },
    model="gpt-4.1",
    refusals=(
        "openrouter-credits",
        "zen-week",
        "anthropic-spend-limit",
        "openai-overloaded",
        "openrouter-rate-midway",
    ),
    denied="completed",
    custom=Setup(
        files={".agents/skills/check/SKILL.md": "---\nname: check\ndescription: Checks\n---\nCheck this closely.\n"}
    ),
    dialog=Setup(env={"GOOSE_TELEMETRY_OFF": None}),
    stock=Setup(
        env=dict.fromkeys(
            (
                "GOOSE_MODE",
                "GOOSE_DISABLE_SESSION_NAMING",
                "GOOSE_PROVIDER_SKIP_BACKOFF",
            )
        )
    ),
    keyless=Setup(env={"GOOSE_PROVIDER": "anthropic"}),
    demo=True,
)

VENDOR = Vendor(
    name="goose",
    program=Program(
        "goose",
        version=r"^\s*(?:goose )?(\d+\.\d+\.\d+\S*)\s*$",
        help="An AI agent",  # pressly's database migrator is also `goose`, and old builds print a bare version
        install="brew install block-goose-cli, or see https://github.com/aaif-goose/goose",
    ),
    verified=("1.52.0", "1.50.0"),
    limits=(
        "It never asks unless `GOOSE_MODE` is `approve` or `smart_approve`.",
        "An interrupted turn has no reply, and the tokens of an aborted call are not stored.",
        "It stores a tool call only when that ends. Until then its step comes from the screen, which may cut it short.",
    ),
    rehearsal=REHEARSAL,
    launch=("session",),
    kickoff=("--name", "{marker}"),
    own_kickoff=("-n", "--name"),
    folders=Folders(instructions="--system"),
    resume=("--resume", "--session-id", "{session}"),
    fork=Fork(("--resume", "--session-id", "{source}", "--fork"), anywhere=False),
    model=("--model", "{model}"),
    mcp=mcp,
    gateway=GATEWAY,
    needs=NEEDS,
    store=STORE,
    stores_steps=True,
    clues=(Shown(PASTE_MODE & Screen(r"^Started a new session · (?P<text>\S+)\n  [━╌].*\n> .*\Z", last=3)),),
    idle=PASTE_MODE,  # on only while its line editor waits
    ready=PASTE_MODE & PLACEHOLDER,
    busy=Screen(r"\(Ctrl\+C to interrupt\)\Z", last=1),
    calling=CALLING,
    asks=(
        # The keys move from the selected row, so they hold only while that is the first.
        Ask("tool", DIALOG & Screen(TOOL + "● Allow "), yes=("Enter",), no=("Down", "Down", "Enter")),
        Ask("tool", DIALOG & Screen(TOOL + "○ Allow")),
        Ask("question", DIALOG & Screen(r"^◆  (?P<text>.*)\n│  [●○] Yes +/ [●○] No.*\n└\Z"), yes=("y",), no=("n",)),
        Ask("question", DIALOG & Screen(r"\A[\s\S]*^◆  (?P<text>.*)")),
    ),
    finished=Screen(r"^> Enter to send", last=2),
    # The first pattern only spares most screens the second, which is slow.
    failed=Screen(ERROR)
    & Screen(LEAD + r"(?P<text>" + ERROR + r".*)\n(?:(?!> ).*\n)*?" + GAUGE + r"(?!Interrupted).*\Z"),
    guard=GUARD,
    failures=(
        Failure(
            "no_key", r"No \w+ configured|value not found: \w*KEY", fix="Run `goose configure`, then resume the pane."
        ),
        Failure("signed_out", r"Authentication (error|failed)"),
        *PROVIDER_LIMITS,
    ),
    settle=0,  # it writes its rows before it draws the prompt
    interrupt=("C-c",),
    # 1.50 runs a `!` even after a space.
    composer=Composer(spaced="/", settings="~/.config/goose/config.yaml", images=Images()),
    clear=("C-u", "BSpace"),
)
