"""Grok Build. An interrupt before the first token leaves no record of an end, and puts the prompt back."""

from collections.abc import Collection

from roost.vendor import (
    CURSOR_SHOWN,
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
    PidFile,
    Program,
    Record,
    Rehearsal,
    Screen,
    Setup,
    TaskArgument,
    Vendor,
)
from roost_vendors.grok.hook import GUARD, agent
from roost_vendors.grok.needs import NEEDS
from roost_vendors.grok.store import STORE


def active_session(rows: list[Record], pids: Collection[int]) -> str | None:
    ours = sorted((row["opened_at"], row["session_id"]) for row in rows if row["pid"] in pids)
    return ours[-1][1] if ours else None


def mcp(server: McpServer) -> Extra:
    env = [{"name": name, "value": value} for name, value in server.env.items()]
    servers = [{"name": server.name, "command": server.command, "args": server.args, "env": env}]
    return agent(mcpServers=servers)


MODELS = '[models]\ndefault = "one"\n' + "".join(
    f'[model.{name}]\nmodel = "{name}"\nbase_url = "$URL/v1"\napi_key = "fake"\n' for name in ("one", "two")
)
HASTY = {
    "GROK_MAX_RETRIES": "1",
    "GROK_TURN_TRANSIENT_RETRY": "0",
    "GROK_TURN_SUMMARY": "0",
    "GROK_PROMPT_SUGGESTIONS": "0",
    "GROK_TITLE_REFRESH": "0",
}

# The composer stays while it works, and even under the sign-in menu.
FOOTER = r"(?:\n(?! +[╭╰┃]).*)+\Z"  # its keys, under a status line of any height
COMPOSER = Screen(r"^ +╰─.*╯" + FOOTER)
BUSY = Screen(r"\[stop\]\n+ +╭|Ctrl\+c:cancel.*\Z")  # the title can keep its spinner after a turn
SIGN_IN = Screen(r"(?P<text>Login with Grok)") & ~Screen(r"^ +(?:Shift\+Tab|Tab/→|Enter|Space):", last=1)
SIGNING_IN = r"^ +(?P<text>Connecting\.\.\.|.* browser .*|Paste your token.*)\n[\s\S]*ctrl\+q +quit\Z"
IDLE = COMPOSER & ~BUSY & ~SIGN_IN
CHOOSING = Screen(r"^ +1/\d:select", last=1)
ROW = r" +┃ +[^\s█].*\n"
# A description, then the command or the path, then the rows to choose from.
BLOCKED = r"^ +┃  (?P<text>Prompt blocked by .*\n(?: +┃.*\n)+?) +┃  1 \(.\) Edit"  # by a user's hook
UPSELL = Screen(r"^ +┃  (?P<text>You(?:.ve)? hit .*(?:limit|cap).*)\n(?: +┃.*\n)+(?:(?! +[╭╰┃]).*\n)*.*:dismiss.*\Z")
PANEL = rf"^ +┃\n(?:(?P<text2>{ROW})(?! +┃\n))?(?P<text>(?: +┃.*\n)+?)(?: +┃  ← → .*\n)? +┃\n(?= +┃  1 \()"


def approval(row: int) -> Ask:
    """Enter would take the first row, which is always-approve, and the row that allows once differs by tool."""
    choices = rf" +┃  {row} \(.\) Yes(?:, proceed|, send once)?\n +┃  {row + 1} \(.\) No, reject.*\n"
    rule = CHOOSING & Screen(rf"{PANEL}(?:{ROW})+{choices}(?:{ROW})*(?: +┃\n)?(?:(?! +[╭╰┃]).*\n)*.*\Z")
    return Ask("tool", rule, yes=(str(row),), no=(str(row + 1),))


VENDOR = Vendor(
    name="grok",
    program=Program(
        "grok",
        version=r"^grok (\S+) \(\w+\)",  # superagent-ai's grok-cli is also `grok`
        install="npm install -g @xai-official/grok",
    ),
    verified=("1.0.41",),
    limits=(
        "A turn's tokens are stored only as it ends.",
        "Its title, summary, suggestion and compaction calls are not counted.",
        "When a hook of yours sends it back to work, it stores both replies as one text.",
        "It saves a model given by `--model` as the default in its own config.",
        "roost's MCP server and hook come with an agent file, which takes the default agent's place. "
        "So it has the hook only if there are `deny` or `protect` rules as it starts.",
    ),
    rehearsal=Rehearsal(
        package=Package("npm", "@xai-official/grok", "node_modules/.bin/grok", node=True),
        subagent='[[tool:spawn_subagent {"description": "d", "prompt": "$TASK"}]]',
        background='[[tool:run_terminal_command {"command": "$COMMAND", "description": "d", "background": true}]]',
        wakes=True,
        env={"GROK_DISABLE_AUTOUPDATER": "1", "GROK_TELEMETRY_ENABLED": "0", **HASTY},
        files={".grok/config.toml": MODELS},
        model="two",
        refusals=(
            "xai-plan",
            "xai-credits",
            "openai-overloaded",
            "openrouter-rate-midway",
        ),
        mcp_prompt='[[tool:search_tool {"query": "roost"}]] [[echo:]]',
        tool_prompt="[[run:python3 -c 1 > $FILE]] [[say:$REPLY]]",  # it runs `touch` unasked
        custom=Setup(
            files={".grok/skills/check/SKILL.md": "---\nname: check\ndescription: Checks\n---\nCheck this closely.\n"}
        ),
        dialog=Setup(
            files={
                "$PWD/.git/HEAD": "ref: refs/heads/main\n",
                "$PWD/AGENTS.md": "Be brief.\n",
                "$PWD/.grok/hooks/none.json": '{"hooks": {}}',
            }
        ),
        stock=Setup(env=dict.fromkeys(HASTY)),
        side_calls=("Write an ultra-short dashboard line",),
        customised=Setup(
            files={".grok/config.toml": MODELS + '[ui.status_line]\ntype = "command"\ncommand = "seq 3"\n'}
        ),
        keyless=Setup(files={".grok/config.toml": None}),
    ),
    kickoff=("--session-id", "{session}"),
    own_kickoff=("--session-id", "-s", "--resume", "-r", "--continue", "-c"),
    task=TaskArgument(
        positional=True,
        others=("-p", "--single", "--prompt-file", "--prompt-json"),
        switches=(
            "--always-approve",
            "-c",
            "--continue",
            "--debug",
            "--no-plan",
            "--no-subagents",
            "--no-alt-screen",
            "--fullscreen",
            "--minimal",
        ),
    ),
    folders=Folders(instructions="--rules"),
    resume=("--resume", "{session}"),
    fork=Fork(("--resume", "{source}", "--fork-session", "--session-id", "{session}"), anywhere=False),
    model=("--model", "{model}"),
    mcp=mcp,
    needs=NEEDS,
    store=STORE,
    stores_steps=True,
    clues=(PidFile("active_sessions.json", active_session),),
    idle=IDLE,
    # A suggestion may stand right of the cursor; a draft adds `Enter:send` to the footer.
    ready=IDLE & CURSOR_SHOWN & Cursor(r"^ +│ ❯ $") & ~Screen(r"Enter:send.*\Z", last=1),
    busy=BUSY,
    asks=(
        Ask("question", ~COMPOSER & UPSELL, no=("X",), at_limit=True),
        *map(approval, (2, 3, 4)),
        Ask("tool", CHOOSING & Screen(PANEL), no=("C-c",)),
        Ask(
            "question",
            ~COMPOSER & Screen(r"^ +┃\n(?P<text>(?: +┃.*\n)+?) +┃  z \(.\) Type your answer"),
            no=("C-c",),
        ),
        Ask("question", ~COMPOSER & Screen(BLOCKED), no=("3",), at_refusal=True),
        Ask(
            "trust",
            ~COMPOSER & Screen(r"(?P<text>Do you trust the contents of this directory\?)"),
            yes=("y",),
            no=("n",),
        ),
        Ask("auth", SIGN_IN | ~COMPOSER & Screen(SIGNING_IN)),
    ),
    guard=GUARD,
    failures=(
        Failure(
            "signed_out",
            r"\b401\b|Authentication required",
            fix="The key or sign-in was refused. Run `grok login`, then resume the pane.",
        ),
        *PROVIDER_LIMITS,
    ),
    interrupt=("C-c",),
    clear=("C-u",),
    quit="/quit",
    composer=Composer(
        blocked=Screen(r"\A[\s\S]*⚠ Prompt blocked by \S+ (?P<text>.*)"),
        spaced="!/",
        settings="~/.grok/config.toml",
        images=Images(r"\[Image #\d+\]"),
    ),
)
