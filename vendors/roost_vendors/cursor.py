"""Cursor CLI, written from public source and never run. It rewrites its transcript's end when a turn starts."""

import re
from collections.abc import Iterator

from roost.vendor import (
    Ask,
    Continued,
    Event,
    Files,
    JsonLines,
    Program,
    Prompted,
    Record,
    Reports,
    Screen,
    TaskArgument,
    TurnEnded,
    Vendor,
    text_of,
)

QUERY = re.compile(r"<user_query>(.*)</user_query>", re.DOTALL)  # a prompt's own tags are not escaped


def read(record: Record) -> Iterator[Event]:
    match record:
        case {"role": "user", "message": {"content": blocks}} if query := QUERY.search(text_of(blocks)):
            yield Prompted(query[1].strip())
        case {"role": "assistant", "message": {"content": blocks}}:
            calls = any(block["type"] == "tool_use" for block in blocks)
            # The next turn takes `turn_ended` away, so a reply has to stand without it.
            yield Continued() if calls else TurnEnded("completed", reply=text_of(blocks), sure=False)
        case {"type": "turn_ended", "status": "success"}:
            yield TurnEnded("completed")
        case {"type": "turn_ended"} if record["status"] == "aborted" or "User aborted" in record.get("error", ""):
            yield TurnEnded("interrupted")
        case {"type": "turn_ended"}:
            yield TurnEnded("failed", said=record.get("error"))


VENDOR = Vendor(
    name="cursor",
    program=Program(
        "cursor-agent",
        aliases=("agent",),
        version=r"\A(\d{4}\.\d\d\.\d\d\S*)",  # other programs called `agent` print their name first
        install="see https://cursor.com/cli",
    ),
    limits=(
        "Its empty composer is not known, so roost never types a prompt into it, and between turns it is `unknown`. "
        "Type in the pane, use `roost keys`, or give a first prompt after `--`.",
        "It stores no tokens, times or folders.",
        "A turn whose end it does not store stays open until the next prompt.",
        "What `/clear` and `/new` do to its session is not known.",
    ),
    kickoff=("--resume", "{session}"),  # given an id that it does not know, it starts a chat under that id
    own_kickoff=("--resume",),
    task=TaskArgument(positional=True, switches=("--force", "--yolo", "--trust")),
    resume=("--resume", "{session}"),
    model=("--model", "{model}"),
    store=Files(("$HOME/.cursor",), JsonLines("projects/*/agent-transcripts/{session}/{session}.jsonl", read)),
    ready=Reports(),
    busy=Screen(r"(?i)ctrl\+c to stop", last=6),
    asks=(
        Ask(
            "tool",
            Screen(r"(?is)(?P<text>Run this command\?.*?)\W*Run \(once\) \(y\).*Skip \(esc or n\)", last=16),
            yes=("y",),
            no=("n",),
        ),
        Ask("tool", Screen(r"(?is)(?P<text>Write to this file\?.*?)\W*Proceed \(y\)", last=16), yes=("y",), no=("n",)),
        Ask("trust", Screen(r"(?P<text>Workspace Trust Required)", last=24)),
    ),
    interrupt=("C-c",),
    quit=None,
)
