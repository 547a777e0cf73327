"""Any agent that speaks the Agent Client Protocol. The CLI is roost's own client, and the arguments name the agent."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace

from roost.vendor import (
    PROVIDER_LIMITS,
    Ask,
    Cursor,
    Event,
    Extra,
    Failure,
    Files,
    Guard,
    Hook,
    JsonLines,
    McpServer,
    Opened,
    Program,
    Prompted,
    Record,
    Rehearsal,
    Remarked,
    Reports,
    Request,
    Screen,
    ToolCalled,
    ToolReturned,
    TurnEnded,
    Usage,
    Vendor,
    diff,
)
from roost_vendors import goose

# goose sends a provider's failure as a reply, with the usage of the turn before.
FAILED_REPLY = re.compile(r"Ran into this error: (.*)\n\nPlease retry if you think this is a transient [a-z ]+\.\Z")


def read(record: Record) -> Iterator[Event]:
    at = record["at"]
    match record:
        case {"type": "session"}:
            yield Opened(cwd=record["cwd"], session=record["session"])
        case {"type": "prompt"}:
            yield Prompted(record["text"], key=record["id"], at=at)
        case {"type": "tool"}:
            yield from read_tool(record, at)
        case {"type": "permission", "id": call, "answer": "reject_once" | "reject_always"}:
            yield ToolReturned("", key=call, failed=True, denied=True, at=at)
        case {"type": "end", "stop": "cancelled"}:  # goose then repeats the usage of the turn before
            yield TurnEnded("interrupted", at=at)
        case {"type": "end", "reply": reply} if failed := FAILED_REPLY.match(reply):
            yield TurnEnded("failed", said=failed[1], at=at)
        case {"type": "end", "stop": stop}:
            if record["usage"]:
                yield tokens(record["usage"], record["model"], at)
            if stop == "end_turn":
                yield TurnEnded("completed", reply=record["reply"], at=at)
            else:
                yield TurnEnded("failed", said=record["said"] or f"It stopped with the reason {stop}.", at=at)


def read_tool(record: Record, at: float) -> Iterator[Event]:
    """There is a record whenever a call is described anew. Earlier clients wrote one, with no id, as it ended."""
    call, given = record.get("id") or str(at), record["input"] or {}
    began = record.get("began", at)
    if words := record.get("words"):
        yield Remarked(words)
    yield ToolCalled(
        record["title"] or "a tool", given if isinstance(given, dict) else {"input": given}, key=call, at=began
    )
    if record["status"] in ("completed", "failed"):
        yield ToolReturned(record.get("result") or "", key=call, failed=record["status"] == "failed", at=at)


def tokens(used: Record, model: str | None, at: float) -> Usage:
    """goose counts the cache within its input and opencode beside it, and so with thoughts; the total tells which."""
    cached, written, thought = (used.get(f"{name}Tokens", 0) for name in ("cachedRead", "cachedWrite", "thought"))
    beside = used["totalTokens"] - used["inputTokens"] - used["outputTokens"]
    cache_beside = cached + written if beside in (cached + written, cached + written + thought) else 0
    return Usage(
        model=model,
        input=used["inputTokens"] + cache_beside,
        cached=cached,
        cache_write=written,
        output=used["outputTokens"] + (thought if beside - cache_beside >= thought else 0),
        reasoning=thought,
        at=at,
    )


def mcp(server: McpServer) -> Extra:
    env = [{"name": name, "value": value} for name, value in server.env.items()]
    return Extra(args=("--mcp", json.dumps({**vars(server), "env": env})))


def read_call(tool: str, arguments: Record) -> Request | None:
    diffs = [diff(each["path"], each["old"], each["new"]) for each in arguments.get("diffs", ())]
    return Request(detail="\n".join(diffs)) if diffs else None


# The agent decides what to ask about, so the client runs the hook for those calls alone.
HOOK = Hook(
    install=lambda hooking: Extra(args=("--hook", hooking.script)),
    shells={"shell": "command"},
    replies={"allow": "y", "deny": "n"},
    answers="plugin",
    read=read_call,
    reply=lambda _, given: "y" if given.approve else "n",
    carries_reason=False,
)
IDLE = Reports("idle", "done", "error")
JOURNAL = ("--journal", "{store}/{session}.jsonl")
# A question too tall for the screen is taken from the report instead.
QUESTION = Screen(r"^(?P<text>Permission \d+: .*(?:\n(?:  .*)?)*)\nAllow\? .*\Z", last=200) | Reports("blocked")
NO = ("C-u", "n", "Enter")

# The contract runs it on goose, which a stage puts on its PATH under this vendor's program name.
AGENT = goose.REHEARSAL
REHEARSAL = Rehearsal(
    package=replace(AGENT.package, version=goose.VENDOR.verified[0]),
    env=AGENT.env,
    args=("roost-acp", "acp"),
    model=AGENT.model,
    denied="completed",
    refusals=("zen-week", "anthropic-spend-limit", "openai-overloaded", "openrouter-credits"),
    fresh=None,
    compact=None,
    skip={
        "interrupt": "goose, over ACP, does not stop for a cancel until its model has begun to answer.",
        "in_a_shell": "Only roost starts it.",
    },
)

VENDOR = Vendor(
    name="acp",
    program=Program("roost-acp", version="", install="", own=True),
    verified=("0.3.0",),  # roost's own version
    limits=(
        "The contract runs it on goose, which does not stop for an interrupt until its model has begun to answer.",
        "Tokens are what the agent gives with a turn's end: for goose and opencode, its last model call alone.",
        "A failure that an agent other than goose passes off as an ordinary reply reads as a completed turn.",
        "roost does not sign in over ACP. Sign in with the agent's own CLI first.",
    ),
    rehearsal=REHEARSAL,
    launch=("-P", "-m", "roost.acp"),
    needs_arguments=True,
    kickoff=JOURNAL,
    resume=(*JOURNAL, "--resume"),
    model=("--model", "{model}"),
    mcp=mcp,
    store=Files(("$ROOST_STORES/acp",), JsonLines("{session}.jsonl", read)),
    stores_steps=True,
    estimates=True,
    idle=IDLE,
    ready=IDLE & Cursor(r"^> $"),
    busy=Reports("working"),
    asks=(
        Ask("tool", Reports("blocked") & Cursor(r"^Allow\? \[y/") & QUESTION, yes=("C-u", "y", "Enter"), no=NO),
        Ask("tool", Reports("blocked") & QUESTION, no=NO),  # the agent offers no way to allow it just once
    ),
    guard=Guard(hook=HOOK),
    failures=(
        Failure(
            "no_key",
            r"(?i)provider not set|no provider|API key is missing",
            fix="The agent has no key or model. Set one up with its own CLI, then stop and resume the pane.",
        ),
        Failure(
            "signed_out",
            r"(?i)authentication (required|failed)|(incorrect|invalid).{1,3}api.key|\b401\b",
            fix="The key or sign-in was refused. Renew it with the agent's own CLI, then stop and resume the pane.",
        ),
        *PROVIDER_LIMITS,
    ),
    interrupt=("C-c",),
)
