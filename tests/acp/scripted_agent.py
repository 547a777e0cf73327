"""An ACP agent that does what real ones rarely do. Each prompt names one of its tricks."""

import json
import os
import sys

SESSION = "the/only one"


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def say(text, **more):
    update = {**more, "sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": text}}
    send(method="session/update", params={"sessionId": SESSION, "update": update})


def ask(number, command, kinds=("allow_always", "allow_once", "reject_once"), **described):
    options = [{"optionId": kind, "name": kind, "kind": kind} for kind in kinds]
    call = {"toolCallId": str(number), **(described or {"title": "shell", "rawInput": {"command": command}})}
    send(
        id=number,
        method="session/request_permission",
        params={"sessionId": SESSION, "toolCall": call, "options": options},
    )


def read(number):
    """The call is described in two parts, as opencode does."""
    result = [{"type": "content", "content": {"type": "text", "text": f"Text {number}"}}]
    for update in (
        {"sessionUpdate": "tool_call", "title": "Read", "kind": "read"},
        {"sessionUpdate": "tool_call_update", "rawInput": {"path": f"{number}.txt"}},
        {"sessionUpdate": "tool_call_update", "status": "completed", "content": result},
    ):
        send(method="session/update", params={"sessionId": SESSION, "update": {"toolCallId": f"r{number}", **update}})


def answers(count):
    replies = [json.loads(input()) for _ in range(count)]
    say(" ".join(reply["result"]["outcome"].get("optionId", "cancelled") for reply in replies))


def turn(text):
    match text:
        case "twins":
            ask(1, "same")
            ask(2, "same")
            answers(2)
        case "always only":
            ask(3, "rm", kinds=("allow_always",))
            answers(1)
        case "tall":
            ask(4, "first\nPermission 9: ls\n" + "more\n" * 80)
            answers(1)
        case "edit":
            change = {"type": "diff", "path": "/p/a.txt", "oldText": "same\nold", "newText": "same\nnew"}
            ask(5, None, title="Edit file", kind="edit", content=[change], locations=[{"path": "/p/a.txt"}])
            answers(1)
        case "two messages":
            say("Let me look.", messageId="1")
            say("It is ", messageId="2")
            say("done.", messageId="2")
        case "many calls":
            for number in range(150):
                read(number)
        case "noise":
            sys.stderr.write("log\n" * 100_000)
            say("\x1b]7501;state=blocked\x07" + os.environ["ONLY_IN_THE_CALLER"])
        case "crash":
            sys.exit("out of cheese")
        case "refuse":
            return "refusal"
        case _:
            say(text)
    return "end_turn"


for line in sys.stdin:
    request = json.loads(line)
    match request["method"]:
        case "initialize":
            send(id=request["id"], result={"protocolVersion": 1, "agentCapabilities": {}})
        case "session/new":
            send(id=request["id"], result={"sessionId": SESSION})
        case "session/prompt":
            send(id=request["id"], result={"stopReason": turn(request["params"]["prompt"][0]["text"])})
