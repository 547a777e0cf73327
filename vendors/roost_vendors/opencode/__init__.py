"""OpenCode. Each model call is a message that is filled in place, and only its last state tells how the turn went."""

import json
from collections.abc import Callable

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
    Package,
    Program,
    Rehearsal,
    Screen,
    Setup,
    TaskArgument,
    Vendor,
)
from roost_vendors.opencode.hook import GUARD
from roost_vendors.opencode.needs import NEEDS
from roost_vendors.opencode.store import STORE


def mcp_by(variable: str) -> Callable[[McpServer], Extra]:
    def mcp(server: McpServer) -> Extra:
        local = {"type": "local", "command": [server.command, *server.args], "environment": dict(server.env)}
        return Extra(env={variable: json.dumps({"mcp": {server.name: local}})})

    return mcp


MODELS = {"first": {"modalities": {"input": ["text", "image"], "output": ["text"]}}, "second": {}}


def config(sdk: str, *, asking: bool = True, called: str = "scripted", **options: str) -> str:
    provider = {"npm": sdk, "options": {"baseURL": "$URL/v1", **options}, "models": MODELS}
    chosen = {"model": f"{called}/first", "enabled_providers": [called], "provider": {called: provider}}
    return json.dumps(chosen | {"permission": {"bash": "ask"}} if asking else chosen)


def rehearsal(name: str, package: str, plugins: str, **env: str) -> Rehearsal:
    switches = {f"{name.upper()}_DISABLE_{what}": "1" for what in ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD")}
    return Rehearsal(
        package=Package("npm", package, f"node_modules/.bin/{name}", node=True),
        subagent='[[tool:task {"description": "d", "subagent_type": "general", "prompt": "$TASK"}]]',
        env=switches | env,
        files={
            f".config/{name}/{name}.json": config("@ai-sdk/openai-compatible", apiKey="fake"),
            # Unless its plugins look installed, it waits for npm.
            f".config/{name}/node_modules/.keep": "",
            f".config/{name}/package-lock.json": json.dumps({"packages": {"": {"dependencies": {plugins: "*"}}}}),
        },
        model="scripted/second",
        refusals=(
            "anthropic-spend-limit",
            "openrouter-credits",
        ),
        waits_out=("zen-week",),
        refused=Setup(  # only its makers' own provider has a dialog at a limit
            files={
                f".config/{name}/{name}.json": config("@ai-sdk/openai-compatible", called="opencode-go", apiKey="fake")
            }
        ),
        fails=("401",),
        custom=Setup(files={f".config/{name}/command/check.md": "Check this closely: $ARGUMENTS"}),
        stock=Setup(
            env=dict.fromkeys(key for key in env if "RETRY" in key),
            files={f".config/{name}/{name}.json": config("@ai-sdk/openai-compatible", asking=False, apiKey="fake")},
        ),
        customised=Setup(files={f".config/{name}/tui.json": json.dumps({"keybinds": {"command_list": "ctrl+k"}})}),
        keyless=Setup(files={f".config/{name}/{name}.json": config("@ai-sdk/anthropic")}),
    )


def failures(name: str) -> tuple[Failure, ...]:
    login = f"Run `{name} auth login`, then resume the pane."
    return (
        Failure("no_key", r"API key is missing", fix=login),
        Failure("signed_out", r"^401 ", fix=f"The key or sign-in was refused. {login}"),
        *PROVIDER_LIMITS,
    )


# The composer is a box with a bar down its left, over a footer. In a wide pane, a sidebar shares those lines.
BUSY = Screen(r"^ *╹▀.*\n+.*(?:[⬝■]{8}| interrupt\b)")
IDLE = CURSOR_SHOWN & Screen(r"^ *╹▀.*\n(?:(?! *┃).*\n)*?.*(?:ctrl\+p|\bcommands\b)") & ~BUSY
BLANK = r" *┃(?: {20,}.*)?\n"
EMPTY = Screen(rf"^(?! *┃).*\n{BLANK}(?:{BLANK}| *┃  Ask anything.*\n(?: *┃  \S.*\n)?){BLANK}(?: *┃  .*\n)+ *╹")
REQUEST = r"┃  △ (?P<text2>Permission required\b[\s\S]*?)(?:┃  \$ (?P<text>[\s\S]*?))?Allow once +Allow always"
PERMISSION = ~CURSOR_SHOWN & Screen(r"\A[\s\S]*" + REQUEST)  # the last one: a prompt may quote another
QUESTION = Screen(r"esc dismiss.*(?:\n *┃.*)*\Z") & Screen(
    r"^(?! *┃).*\n(?: *┃.*\n)*? *┃  (?P<text>\S.*)(?:\n *┃.*)*\Z"
)
UPSELL = ~CURSOR_SHOWN & Screen(r"  (?P<text>(?:Free|Go) limit reached) +esc\b(?:.*\n){1,20}.*don't show again")
FOLLOW_UP = Screen(r"┃  △ (?P<text>Always allow|Reject permission).*(?:\n *┃.*)*\Z")

VENDOR = Vendor(
    name="opencode",
    program=Program("opencode", version=r"^(\d+\.\d+\.\d+\S*)$", install="npm install -g opencode-ai"),
    verified=("1.19.5",),
    limits=(
        "It runs commands unasked unless its `permission` setting says otherwise.",
        "It retries a 429 or a 500 for over a minute, or for as long as the provider says, and is `working` meanwhile.",
        "Without its hook, `approve` takes the selected answer, which is `Allow once` unless a person has moved it.",
        "The tokens of title calls and of interrupted calls are not stored. The store of 2.x is not read.",
    ),
    rehearsal=rehearsal("opencode", "opencode-ai", "@opencode-ai/plugin"),
    task=TaskArgument(flags=("--prompt",), typed=True),
    resume=("--session", "{session}"),
    # Its home screen comes first, where a prompt would begin an empty session.
    fork=Fork(("--session", "{source}", "--fork"), anywhere=False, loaded=~Screen(r"^ *┃  Ask anything")),
    model=("--model", "{model}"),
    mcp=mcp_by("OPENCODE_CONFIG_CONTENT"),
    needs=NEEDS,
    store=STORE,
    stores_steps=True,
    idle=IDLE,
    ready=IDLE & EMPTY & Cursor(r"^ *┃  $"),
    busy=BUSY,
    asks=(
        Ask("tool", PERMISSION, yes=("Enter",), no=("Escape",)),
        Ask("question", UPSELL, no=("Escape",), at_limit=True),
        Ask("question", QUESTION | FOLLOW_UP, no=("Escape",)),
    ),
    guard=GUARD,
    retrying=Screen(
        r"\bretrying\b(?P<text> in(?: ~?\d+ ?[a-z]+){1,3})?.*(?:\n.*)??attempt #(?P<text2>\d+)\]"
        r".*(?:\n(?! *[┃╹]).*)*\Z"
    ),
    failures=failures("opencode"),
    stores_ends=True,
    enter_pause=0.2,  # or a slash command only opens its menu
    interrupt=("Escape", "Escape"),
    interrupt_again=True,  # a timer left by the last interrupt can forget the first Esc
    composer=Composer(
        spaced="!/",
        confirm=("Enter",),  # on a busy machine, it reads the text and Enter together in spite of the pause
        settings="its tui.json",
        images=Images(r"\[Image \d+\]"),
    ),
    clear=("C-u", "BSpace"),
)
