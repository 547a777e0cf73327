"""Qwen Code. An interrupt before the first token leaves no record, and puts the prompt back in the composer."""

import json
from collections.abc import Iterator

from roost.vendor import (
    Ask,
    Continued,
    Event,
    Extra,
    Failure,
    Files,
    JsonLines,
    McpServer,
    Opened,
    Package,
    PidFile,
    Program,
    Prompted,
    Record,
    Rehearsal,
    Screen,
    Setup,
    Title,
    TurnEnded,
    Vendor,
    text_of,
    when,
)


def read(record: Record) -> Iterator[Event]:
    parts, at = record.get("message", {}).get("parts", []), when(record.get("timestamp"))
    text = text_of([part for part in parts if not part.get("thought")])
    match record:
        case {"type": "user"} if "subtype" not in record:
            yield Opened(cwd=record["cwd"])
            yield Prompted(text, key=record["uuid"], at=at)
        case {"type": "assistant"} if any("functionCall" in part for part in parts):
            yield Continued()
        case {"type": "assistant", "usageMetadata": _}:
            yield TurnEnded("completed", reply=text, sure=False, at=at)


def mcp(server: McpServer) -> Extra:
    servers = {server.name: {"command": server.command, "args": server.args, "env": dict(server.env)}}
    return Extra(args=("--mcp-config", "{folder}/mcp.json"), files={"mcp.json": json.dumps({"mcpServers": servers})})


SETTINGS = {
    "general": {"enableAutoUpdate": False},
    "privacy": {"usageStatisticsEnabled": False},
    "ui": {"enableFollowupSuggestions": False},
    "memory": {"enableManagedAutoMemory": False, "enableManagedAutoDream": False, "enableAutoSkill": False},
    "model": {"generationConfig": {"maxRetries": 0}},
}

VENDOR = Vendor(
    name="qwen",
    program=Program("qwen", version=r"^(\d+\.\d+\.\d+\S*)$", install="npm install -g @qwen-code/qwen-code"),
    rehearsal=Rehearsal(
        package=Package("npm", "@qwen-code/qwen-code", "node_modules/.bin/qwen", node=True, version="0.24.4"),
        env={"OPENAI_API_KEY": "fake", "OPENAI_BASE_URL": "$URL/v1", "OPENAI_MODEL": "scripted"},
        files={".qwen/settings.json": json.dumps(SETTINGS)},
        args=("--approval-mode", "default"),
        model="qwen3-coder-plus",
        fresh="/clear",
        compact="/compress",
        dialog=Setup(
            files={".qwen/settings.json": json.dumps(SETTINGS | {"security": {"folderTrust": {"enabled": True}}})}
        ),
        keyless=Setup(env={"OPENAI_API_KEY": None}),
    ),
    kickoff=("--session-id", "{session}"),
    own_kickoff=("--session-id", "--resume", "-r", "--continue", "-c"),
    resume=("--resume", "{session}"),
    model=("--model", "{model}"),
    mcp=mcp,
    store=Files(
        ("$QWEN_RUNTIME_DIR", "$QWEN_HOME", "$HOME/.qwen"), JsonLines("projects/*/chats/{session}.jsonl", read)
    ),
    clues=(PidFile("projects/*/chats/*.runtime.json", lambda run, pids: run["pid"] in pids and run["session_id"]),),
    ready=Title(r"^Qwen") & Screen(r"Type your message", last=8),
    busy=Title(r"^◐"),
    asks=(Ask("tool", Title(r"^✳"), yes=("1",), no=("Escape",)),),
    failures=(Failure("signed_out", r"401"),),
    clear=("C-u",),
    quit="/quit",
)
