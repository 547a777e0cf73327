"""Factory's Droid. Its interactive mode needs an account, so the reader is tested on what `droid exec` stores."""

import json
from collections.abc import Iterator

from roost.vendor import (
    Ask,
    Continued,
    Event,
    Failure,
    Files,
    JsonFile,
    JsonLines,
    Opened,
    Package,
    Program,
    Prompted,
    Record,
    Rehearsal,
    Replied,
    Reports,
    Screen,
    TaskArgument,
    TurnEnded,
    Usage,
    Vendor,
    text_of,
    when,
)


def read(record: Record) -> Iterator[Event]:
    message = record.get("message", {})
    text = text_of(message.get("content"))
    match record["type"], message:
        case "session_start", _:
            yield Opened(cwd=record.get("cwd"))
        case "message", {"visibility": "user_only"} if text and "hookEventName" not in message:
            yield TurnEnded("failed", said=text, sure=False)  # the outcome that follows has only a code
        case "message", {"visibility": _}:
            pass  # injected context, or a hook's run
        case "message", {"role": "user"} if text:
            yield Prompted(text, key=record["id"], at=when(record.get("timestamp")))
        case "message", {"role": "assistant", "content": blocks}:
            yield Continued()
            if all(block["type"] != "tool_use" for block in blocks):
                yield Replied(text)
        case "agent_turn_outcome", _ if record["reason"] == "completed":
            yield TurnEnded("completed")
        case "agent_turn_outcome", _ if record["reason"] in ("cancelled", "permission_rejected"):
            yield TurnEnded("interrupted")
        case "agent_turn_outcome", _:
            yield TurnEnded("failed", said=record["reason"])


def read_settings(settings: Record) -> Iterator[Event]:
    if used := settings.get("tokenUsage"):
        yield Usage(
            total=True,
            model=settings.get("model"),
            input=used["inputTokens"] + used["cacheReadTokens"] + used["cacheCreationTokens"],
            cached=used["cacheReadTokens"],
            cache_write=used["cacheCreationTokens"],
            output=used["outputTokens"],
            reasoning=used["thinkingTokens"],
        )


MODEL = {
    "model": "scripted",
    "displayName": "scripted",
    "baseUrl": "$URL/v1",
    "apiKey": "fake",
    "provider": "generic-chat-completion-api",
}
BUSY = Screen(r"(?i)esc to stop", last=12)
MENU = Screen(r"(?i)↑↓ (?:to )?navigate.*enter (?:to )?select.*esc (?:to )?cancel", last=8)

VENDOR = Vendor(
    name="droid",
    program=Program(
        "droid", version=r"^(\d+\.\d+\.\d+\S*)$", help="Factory's AI coding agent", install="npm install -g droid"
    ),
    limits=(
        "Its interactive mode needs a Factory account. Only the reader has been run, on stores from `droid exec`.",
        "Its prompt has never been seen, so it is never `idle`, and `send` is refused: type in `roost attach`.",
        "`approve` knows no keys, and it takes neither a model nor an MCP server for one launch.",
    ),
    rehearsal=Rehearsal(
        package=Package("npm", "droid", "node_modules/.bin/droid", node=True, version="0.215.0"),
        env={"FACTORY_DROID_AUTO_UPDATE_ENABLED": "false"},
        files={".factory/settings.json": json.dumps({"customModels": [MODEL], "cloudSessionSync": False})},
        headless=("exec", "--model", "custom:scripted-0"),
    ),
    own_kickoff=("--resume", "-r"),
    task=TaskArgument(positional=True),
    resume=("--resume", "{session}"),
    store=Files(
        where=("$FACTORY_HOME_OVERRIDE/.factory", "$HOME/.factory"),
        transcript=JsonLines("sessions/*/{session}.jsonl", read),
        beside=(JsonFile("sessions/*/{session}.settings.json", read_settings),),
    ),
    ready=Reports(),  # never: nothing is known of its composer
    busy=BUSY,
    asks=(
        Ask(
            "auth",
            Screen(r"(?P<text>Please login with your Factory account to continue\.)[\s\S]*Login\s+.*Exit", last=12),
        ),
        Ask("tool", MENU & Screen(r"(?i)> (?:Yes, allow|No, cancel)", last=16), no=("Escape",)),
        Ask("question", MENU, no=("Escape",)),
    ),
    failures=(
        Failure("signed_out", r"model_authentication_failed|Error: 401|Authentication failed"),
        Failure("quota", r"model_usage_exhausted|Usage limit reached"),
        Failure("rate_limited", r"model_rate_limited|Error: 429"),
    ),
    quit=None,
)
