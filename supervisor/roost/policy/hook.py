"""The program that a CLI runs as its hook: `hook EVENT`, with a tool call as JSON on one line of its input.

`start` says that the hook has loaded. `call` comes before every tool call, and may block it. `ask` comes when the CLI
would ask a person. It prints a reply in the CLI's own terms, or nothing to leave the matter to the CLI.
"""

import json
import os
import signal
import sys
import time
from typing import Any

from roost.policy import post
from roost.policy.call import ToolUse
from roost.policy.verdict import Verdict, decide

BLOCK = 2  # the exit status by which every CLI is told to block a call
PATIENCE = 20  # seconds for a decision. Most CLIs run the call if their hook is slow, so it ends itself first
LOOK = 5  # seconds between looks at whether the CLI is still there


def main(folder: str, event: str) -> int:
    if event == "start":
        _greet(folder)
        return 0
    signal.alarm(PATIENCE if event == "call" else 0)
    try:
        brief = post.get(f"{folder}/policy.json")
        policy = post.policy_of(brief)
    except Exception as error:
        print(f"roost cannot read its policy, so it blocks this call: {error}", file=sys.stderr)
        return BLOCK if event == "call" else 0
    try:
        # A plugin keeps the input open, to say when its question has closed.
        told = json.loads(
            sys.stdin.buffer.readline() if brief["hook"]["answers"] == "plugin" else sys.stdin.buffer.read()
        )
        call = _call_in(told, brief["hook"])
        verdict = decide(policy, call)
    except Exception as error:
        print(f"roost cannot check this call against its policy: {error!r}", file=sys.stderr)
        return BLOCK if event == "call" and policy.forbids else 0
    reply = _reply_to(event, verdict, brief["hook"]["replies"])
    if reply:
        print(filled(brief["hook"]["replies"][reply], verdict.why), flush=True)
    signal.alarm(0)
    try:  # a full disk must not undo what has been decided
        _greet(folder)
        if reply in ("block", "deny", "allow"):
            post.report(folder, brief, call.subject, "allow" if reply == "allow" else "deny", verdict.rule)
        elif event == "ask" or call.tool in brief["hook"]["questions"]:
            _ask(folder, call, "keys" if told.get(brief["hook"].get("holds_back")) else brief["hook"]["answers"])
    except OSError:
        pass
    return 0


def filled(template: str, reason: str) -> str:
    return template.replace('"{reason}"', json.dumps(reason))


def _reply_to(event: str, verdict: Verdict, replies: dict[str, str]) -> str | None:
    if event == "ask":
        return verdict.decision if verdict.decision in replies else None
    if verdict.doubt and "confirm" in replies:
        return "confirm"
    return "block" if verdict.decision == "deny" or verdict.doubt else None


def _call_in(told: dict[str, Any], hook: dict[str, Any]) -> ToolUse:
    tool = next(told[key] for key in hook["tool"] if key in told)
    arguments = next((told[key] for key in hook["arguments"] if key in told), None)
    if isinstance(arguments, str) and arguments.startswith("{"):
        arguments = json.loads(arguments)
    command = arguments.get(hook["shells"].get(tool)) if isinstance(arguments, dict) else None
    whole = not told.get(hook.get("cut", ""))
    if isinstance(command, list):
        import shlex

        command = shlex.join(map(str, command))
    return ToolUse(tool, None if command is None else str(command), arguments, told.get("cwd"), whole)


def _greet(folder: str) -> None:
    if not os.path.exists(loaded := f"{folder}/asks/loaded"):
        os.makedirs(f"{folder}/asks", exist_ok=True)
        post.put(loaded, True)
        post.ring(f"{folder}/bell")


def _ask(folder: str, call: ToolUse, answers: str) -> None:
    stem = f"{folder}/asks/{post.fresh_id()}"
    waiting = None if answers == "keys" else post.listen(f"{stem}.wait")
    post.put(f"{stem}.ask", {"at": time.time(), "call": call._asdict()})
    post.ring(f"{folder}/bell")
    if waiting is not None:
        try:
            _pass_on(stem, waiting, plugin=answers == "plugin")
        finally:
            post.discard(f"{stem}.wait", f"{stem}.reply", *([f"{stem}.ask"] if answers == "plugin" else []))
            post.ring(f"{folder}/bell")


def _pass_on(stem: str, waiting: int, *, plugin: bool) -> None:
    """Wait for an answer, and give it to the CLI. A plugin then says `taken`, unless another answer came first."""
    import select

    parent = os.getppid()
    while os.path.exists(f"{stem}.ask") and os.getppid() == parent:
        ready, _, _ = select.select([waiting, 0] if plugin else [waiting], [], [], LOOK)
        if 0 in ready:
            return
        if ready:
            os.read(waiting, 4096)
        if os.path.exists(f"{stem}.reply"):
            print(post.get(f"{stem}.reply"), flush=True)
            if not plugin or sys.stdin.buffer.readline().strip() == b"taken":
                os.rename(f"{stem}.reply", f"{stem}.taken")
            return
