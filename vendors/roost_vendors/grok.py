"""Grok Build. An interrupt before the first token leaves no record of an end, and puts the prompt back."""

import json
from collections.abc import Collection, Iterator

from roost.vendor import (
    CURSOR_SHOWN,
    Ask,
    Continued,
    Cursor,
    Event,
    Extra,
    Failure,
    Files,
    JsonFile,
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
    Screen,
    Setup,
    Title,
    TurnEnded,
    Usage,
    Vendor,
)


def read(record: Record) -> Iterator[Event]:
    update, meta = record["params"]["update"], record["params"].get("_meta", {})
    at = meta.get("agentTimestampMs", record["timestamp"] * 1000) / 1000
    match update["sessionUpdate"], update:
        case "user_message_chunk", {"content": {"type": "text", "text": text}}:
            yield Prompted(text, at=at)
        case "agent_message_chunk", {"content": {"type": "text", "text": text}}:
            yield Replied(text, step=str(meta.get("streamStartMs")))
        case "tool_call", _:
            yield Continued()
        case "turn_completed", {"prompt_id": prompt, "stop_reason": reason}:
            for model, used in update.get("usage", {}).get("modelUsage", {}).items():
                yield Usage(
                    key=f"{prompt}:{model}",
                    model=model,
                    input=used["inputTokens"],
                    cached=used["cachedReadTokens"],
                    cache_write=used["cacheCreationTokens"],
                    output=used["outputTokens"],
                    reasoning=used["reasoningTokens"],
                    at=at,
                )
            if reason in ("end_turn", "cancelled"):
                yield TurnEnded("completed" if reason == "end_turn" else "interrupted", at=at)
            else:
                yield TurnEnded("failed", said=update.get("agent_result") or reason, at=at)


def read_summary(summary: Record) -> Iterator[Event]:
    yield Opened(cwd=summary["info"]["cwd"])


def active_session(rows: list[Record], pids: Collection[int]) -> str | None:
    ours = sorted((row["opened_at"], row["session_id"]) for row in rows if row["pid"] in pids)
    return ours[-1][1] if ours else None


def mcp(server: McpServer) -> Extra:
    env = [{"name": name, "value": value} for name, value in server.env.items()]
    servers = [{"name": server.name, "command": server.command, "args": server.args, "env": env}]
    agent = f"---\nname: roost\ndescription: Grok with roost's tools\nmcpServers: {json.dumps(servers)}\n---\n"
    return Extra(args=("--agent", "{folder}/agent.md"), files={"agent.md": agent})


MODELS = '[models]\ndefault = "one"\nmax_retries = 1\n' + "".join(
    f'[model.{name}]\nmodel = "{name}"\nbase_url = "$URL/v1"\napi_key = "fake"\n' for name in ("one", "two")
)

# The composer stays while it works, and even under the sign-in menu.
COMPOSER = Screen(r"^ +╰─.*╯\n+.*\Z", last=4)
BUSY = Title(r"^[⠁-⣿⚠]") | Screen(r"\[stop\]\n+ +╭|Ctrl\+c:cancel.*\Z", last=30)
SIGN_IN = Screen(r"(?P<text>Login with Grok).*\n.*Quit", last=40) & ~Screen(r"Ctrl\+x:shortcuts.*\Z", last=1)
IDLE = COMPOSER & ~BUSY & ~SIGN_IN
PANEL = r"^ {1,2}┃\n(?P<text>(?: {1,2}┃.*\n)+?) {1,2}┃\n"  # a dialog's start, and then what it says
CHOOSING = Screen(r"^ +1/\d:select.*\Z", last=1)

VENDOR = Vendor(
    name="grok",
    program=Program(
        "grok",
        version=r"^grok (\S+) \(\w+\)",  # superagent-ai's grok-cli is also `grok`
        install="npm install -g @xai-official/grok",
    ),
    verified=("1.0.41",),
    limits=(
        "A turn's tokens are stored only as it ends. Its title, summary, suggestion and compaction calls are not counted.",
        "roost's MCP server comes with an agent file, which takes the default agent's place.",
    ),
    rehearsal=Rehearsal(
        package=Package("npm", "@xai-official/grok", "node_modules/.bin/grok", node=True),
        env={
            "GROK_DISABLE_AUTOUPDATER": "1",
            "GROK_TELEMETRY_ENABLED": "0",
            "GROK_TURN_SUMMARY": "0",
            "GROK_PROMPT_SUGGESTIONS": "0",
            "GROK_TITLE_REFRESH": "0",
        },
        files={".grok/config.toml": MODELS},
        model="two",
        tool_prompt="[[run:python3 -c 1 > $FILE]] [[say:$REPLY]]",  # it runs `touch` unasked
        dialog=Setup(
            files={
                "$PWD/.git/HEAD": "ref: refs/heads/main\n",
                "$PWD/AGENTS.md": "Be brief.\n",
                "$PWD/.grok/hooks/none.json": '{"hooks": {}}',
            }
        ),
        keyless=Setup(files={".grok/config.toml": None}),
    ),
    kickoff=("--session-id", "{session}"),
    own_kickoff=("--session-id", "-s", "--resume", "-r", "--continue", "-c"),
    resume=("--resume", "{session}"),
    model=("--model", "{model}"),
    mcp=mcp,
    store=Files(
        where=("$GROK_HOME", "$HOME/.grok"),
        transcript=JsonLines("sessions/*/{session}/updates.jsonl", read),
        beside=(JsonFile("sessions/*/{session}/summary.json", read_summary),),
    ),
    clues=(PidFile("active_sessions.json", active_session),),
    idle=IDLE,
    # A suggestion may stand right of the cursor; a draft adds `Enter:send` to the footer.
    ready=IDLE & CURSOR_SHOWN & Cursor(r"^ +│ ❯ $") & ~Screen(r"Enter:send.*\Z", last=1),
    busy=BUSY,
    asks=(
        # Enter would take the first row, which is always-approve. A digit acts alone.
        Ask(
            "tool",
            CHOOSING & Screen(PANEL + r".*┃  1 .*\n.*┃  2 \(.\) Yes, proceed *\n.*┃  3 \(.\) No, reject", last=200),
            yes=("2",),
            no=("3",),
        ),
        Ask("tool", CHOOSING & Screen(PANEL + r".*┃  1 ", last=200)),
        Ask(
            "trust",
            ~COMPOSER & Screen(r"(?P<text>Do you trust the contents of this directory\?)", last=40),
            yes=("y",),
            no=("n",),
        ),
        Ask("auth", SIGN_IN),
    ),
    failures=(
        Failure(
            "signed_out",
            r"\b401\b|Authentication required",
            fix="The key or sign-in was refused. Run `grok login`, then resume the pane.",
        ),
        Failure("quota", r"(?i)quota|credits|usage limit"),
        Failure("rate_limited", r"(?i)\b429\b|rate.limit"),
    ),
    interrupt=("C-c",),
    clear=("C-u",),
    quit="/quit",
)
