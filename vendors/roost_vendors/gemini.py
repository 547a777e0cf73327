"""Gemini CLI. No record marks the end of a turn, and its title tells when one is over."""

import json
from collections.abc import Iterator

from roost.vendor import (
    Ask,
    Continued,
    Event,
    Failure,
    Files,
    JsonLines,
    Opened,
    Package,
    Program,
    Prompted,
    Record,
    Rehearsal,
    Screen,
    Setup,
    Title,
    TurnEnded,
    Usage,
    Vendor,
    text_of,
    when,
)


def read(record: Record) -> Iterator[Event]:
    yield from read_tokens(record)
    text, at = text_of(record.get("content")), when(record.get("timestamp"))
    match record:
        case {"sessionId": session}:
            yield Opened(session=session)
        case {"type": "user"} if text and not text.startswith("<session_context>"):
            yield Prompted(text, key=record["id"], at=at)
        case {"type": "gemini", "toolCalls": [_, *_]}:
            yield Continued()
        case {"type": "gemini", "tokens": dict()}:
            yield TurnEnded("completed", reply=text, sure=False, at=at)
        case {"type": "info"} if text == "Request cancelled.":
            yield TurnEnded("interrupted", sure=False, at=at)
        case {"type": "error"}:
            yield TurnEnded("failed", said=text, sure=False, at=at)


def read_tokens(record: Record) -> Iterator[Event]:
    match record:
        case {"type": "gemini", "tokens": dict(used)}:
            yield Usage(
                key=record["id"],
                model=record.get("model"),
                input=used["input"] + used["tool"],
                cached=used["cached"],
                output=used["output"] + used["thoughts"],
                reasoning=used["thoughts"],
                at=when(record["timestamp"]),
            )


SETTINGS = {
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False, "maxAttempts": 1},
    "privacy": {"usageStatisticsEnabled": False},
}
SIGNED_IN = {"security": {"auth": {"selectedType": "gemini-api-key"}}}

VENDOR = Vendor(
    name="gemini",
    program=Program("gemini", version=r"^(\d+\.\d+\.\d+\S*)$", install="npm install -g @google/gemini-cli"),
    rehearsal=Rehearsal(
        package=Package("npm", "@google/gemini-cli", "node_modules/.bin/gemini", node=True, version="0.72.0"),
        env={
            "GEMINI_API_KEY": "fake",
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "GEMINI_MODEL": "gemini-2.5-pro",
            "GOOGLE_GEMINI_BASE_URL": "$URL",
        },
        files={".gemini/settings.json": json.dumps(SETTINGS | SIGNED_IN)},
        model="gemini-2.5-flash",
        fresh="/clear",
        compact="/compress",
        dialog=Setup(env={"GEMINI_CLI_TRUST_WORKSPACE": None}),
        keyless=Setup(env={"GEMINI_API_KEY": None}),
    ),
    kickoff=("--session-id", "{session}"),
    own_kickoff=("--session-id", "--resume", "-r"),
    resume=("--resume", "{session}"),
    model=("--model", "{model}"),
    store=Files(
        where=("$GEMINI_CLI_HOME/.gemini", "$HOME/.gemini"),
        transcript=JsonLines("tmp/*/chats/session-*-{session:.8}.jsonl", read),
        beside=(JsonLines("tmp/*/chats/{session}/*.jsonl", read_tokens),),
    ),
    ready=Title(r"^◇") & Screen(r"Type your message", last=8),
    busy=Title(r"^✦"),
    asks=(Ask("tool", Title(r"^✋"), yes=("1",), no=("Escape",)),),
    failures=(Failure("signed_out", r"401"),),
    enter_pause=0.3,
    quit="/quit",
)
