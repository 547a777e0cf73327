"""Google's Antigravity CLI, written from public source and never run. No record marks the end of a turn."""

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
    Screen,
    TaskArgument,
    TurnEnded,
    Vendor,
    when,
)

REQUEST = re.compile(r"<USER_REQUEST>(.*)</USER_REQUEST>", re.DOTALL)


def read(record: Record) -> Iterator[Event]:
    at = when(record.get("created_at"))
    match record:  # by `type`, as tool results too have the model for their `source`
        case {"type": "USER_INPUT", "content": content} if request := REQUEST.search(content):
            yield Prompted(request[1].strip(), at=at)
        case {"type": "PLANNER_RESPONSE", "tool_calls": [_, *_]}:
            yield Continued()
        case {"type": "PLANNER_RESPONSE", "status": "DONE", "content": reply} if reply:
            yield TurnEnded("completed", reply=reply, sure=False, at=at)


BUSY = Screen(r"esc to cancel", last=6)  # it shows under an approval too
TOOL = r"(?is)(?P<text>Requesting permission for:.*Do you want to proceed\?|Run this command\?(?=.*1\. Yes))"

VENDOR = Vendor(
    name="antigravity",
    program=Program("agy", version=r"\A(\d+\.\d+\.\d+\S*)$", install="see https://antigravity.google"),
    limits=(
        "Tokens are not read: it keeps them in a format that is not published.",
        "What it stores for a denial or an API error is not known, so any turn with no reply counts as interrupted.",
        "The keys that approve a tool or trust a folder are not known; answer those in the pane.",
        "If a session's file in `conversations/` is gone, it resumes with no memory, and roost does not notice.",
        "What `/clear` and `/new` do to its session is not known.",
    ),
    task=TaskArgument(flags=("-i",)),
    resume=("--conversation", "{session}"),
    model=("--model", "{model}"),
    store=Files(
        ("$HOME/.gemini/antigravity-cli",),
        JsonLines("brain/{session}/.system_generated/logs/transcript_full.jsonl", read),
    ),
    ready=Screen(r"^>$", last=6) & ~BUSY,
    busy=BUSY,
    asks=(
        Ask("tool", BUSY & Screen(TOOL, last=24), no=("Escape",)),
        Ask("trust", Screen(r"(?s)(?P<text>Do you trust the contents of this project\?).*Yes, I trust", last=16)),
        Ask(
            "question",
            Screen(r"enter Select · esc Skip", last=4) & Screen(r"(?P<text>Question \d+/\d+:.*)", last=24),
            no=("Escape",),
        ),
    ),
)
