"""GitHub Copilot CLI. It ends every model call alike, and says only afterwards that it was aborted or failed."""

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
    TurnEnded,
    Usage,
    Vendor,
    when,
)


def read(record: Record) -> Iterator[Event]:
    data, at = record["data"], when(record["timestamp"])
    match record["type"], data:
        case "session.start", {"context": {"cwd": cwd}}:
            yield Opened(cwd=cwd)
        case "user.message", {"content": text}:
            yield Prompted(text, key=record["id"], at=at)
        case "assistant.message", {"toolRequests": [_, *_]}:
            yield Continued()
        case "assistant.message", {"content": reply}:
            yield TurnEnded("completed", reply=reply, sure=False, at=at)
        case "abort", _:
            yield TurnEnded("interrupted", at=at)
        case "session.error", {"message": said}:
            yield TurnEnded("failed", said=said, at=at)
        case "session.usage_record", {"usage": used}:
            yield Usage(key=record["id"], input=used["inputTokens"], output=used["outputTokens"], at=at)


def mcp(server: McpServer) -> Extra:
    servers = {server.name: {"command": server.command, "args": server.args, "env": dict(server.env)}}
    return Extra(
        args=("--additional-mcp-config", "@{folder}/mcp.json"), files={"mcp.json": json.dumps({"mcpServers": servers})}
    )


VENDOR = Vendor(
    name="copilot",
    program=Program("copilot", version=r"^GitHub Copilot CLI (\S+?)\.?$", install="npm install -g @github/copilot"),
    rehearsal=Rehearsal(
        package=Package("npm", "@github/copilot", "node_modules/.bin/copilot", node=True, version="1.0.102"),
        env={
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_MODEL": "gpt-4.1",
            "COPILOT_OFFLINE": "true",
            "COPILOT_PROVIDER_API_KEY": "fake",
            "COPILOT_PROVIDER_BASE_URL": "$URL/v1",
        },
        files={
            ".copilot/config.json": json.dumps({"trustedFolders": ["$PWD"], "appTipShown": True}),
            ".copilot/settings.json": json.dumps({"banner": "never", "showTipsOnStartup": False}),
        },
        model="gpt-4o",
        dialog=Setup(files={".copilot/config.json": json.dumps({"appTipShown": True})}),
    ),
    kickoff=("--session-id", "{session}"),
    own_kickoff=("--session-id", "--resume", "-r", "--continue"),
    resume=("--resume={session}",),
    model=("--model", "{model}"),
    mcp=mcp,
    store=Files(("$COPILOT_HOME", "$HOME/.copilot"), JsonLines("session-state/{session}/events.jsonl", read)),
    clues=(PidFile("session-state/{session}/inuse.{pid}.lock"),),
    ready=Screen(r"/ commands · \? help", last=3),
    busy=Screen(r"esc esc ", last=3),
    asks=(Ask("tool", Screen(r"Do you want to run this command", last=12), yes=("1",), no=("Escape",)),),
    failures=(Failure("signed_out", r"401"),),
    interrupt=("C-c",),
)
