"""Meta's Muse Code, written from public source and never run. A turn is a run, with an id and a record of its end."""

import json
from collections.abc import Iterator

from roost.vendor import (
    Ask,
    Cursor,
    Event,
    Failure,
    Files,
    JsonLines,
    Opened,
    Program,
    Prompted,
    Record,
    Replied,
    Screen,
    TurnEnded,
    Usage,
    Vendor,
)


def read(record: Record) -> Iterator[Event]:
    match record:
        case {"children": children}:  # a frame around other records
            for child in children:
                yield from read(json.loads(child["record_json"]))
        case {"payload_type": "runtime.session.metadata", "payload": {"record": {"workspace_root": cwd}}}:
            yield Opened(cwd=cwd)
        case {"payload_type": "runtime.session", "payload": {"kind": "run", "run_id": turn, "event": event}}:
            yield from read_run(event, turn, key=record["id"], at=record["recorded_at"] / 1e6)


def read_run(event: Record, turn: str, *, key: str, at: float) -> Iterator[Event]:
    match event:
        case {"kind": "started", "prompt": str(text)}:  # two other records may repeat it, but name no run
            yield Prompted(text, key=turn, at=at)
        case {"kind": "assistant_message_committed", "text": text}:
            yield Replied(text, turn=turn)
        case {"kind": "model_completed", "usage": used}:  # `goal_usage_attribution` repeats these figures
            yield Usage(
                key=key,
                input=used["input_tokens"],
                cached=used.get("cached_tokens", 0),
                cache_write=used.get("cache_write_tokens", 0),
                output=used["output_tokens"],
                reasoning=used.get("reasoning_tokens", 0),
                turn=turn,
                at=at,
            )
        case {"kind": "terminal", "terminal": "completed" | "failed" as outcome}:
            yield TurnEnded(outcome, said=event.get("reason"), turn=turn, at=at)
        case {"kind": "terminal"}:
            yield TurnEnded("interrupted", turn=turn, at=at)


BUSY = Screen(r"esc to interrupt", last=12)
TOOL = Screen(r"(?s)(?P<text>Would you like to run the following command\?.*?)\W*1\. Allow this stage once", last=24)
COMPOSER = r"── Voice input.*\n[❯⟩]"  # it stays while the CLI works or asks
IDLE = Screen(COMPOSER, last=12) & ~BUSY & ~TOOL

VENDOR = Vendor(
    name="muse",
    program=Program("muse", version=r"^Muse Code (\S+)", install="see Meta's instructions for Muse Code"),
    limits=(
        "That input includes cached tokens, and output reasoning, is inferred from Meta's API. Models are not read.",
        "A turn is read from its run's `started` record, which old versions may lack.",
        "What it stores for an interrupt is not known, so any end but `completed` or `failed` counts as one.",
        "A reply that quotes its approval dialog is taken for one.",
        "What `/clear` and `/new` do to its session is not known.",
    ),
    resume=("resume", "{session}"),
    model=("--model", "{model}"),
    store=Files(
        ("$XDG_DATA_HOME/muse", "$HOME/.local/share/muse"), JsonLines("sessions/*/*/*/{session}/session.jsonl", read)
    ),
    idle=IDLE,
    # An empty composer may hold a tip, and then only the cursor can tell it from a draft.
    ready=IDLE & (Screen(COMPOSER + "$", last=12) | Cursor(r"^[❯⟩] $")),
    busy=BUSY,
    asks=(
        Ask("tool", TOOL, yes=("1",), no=("Escape",)),
        Ask(
            "trust",
            Screen(r"(?s)(?P<text>Do you trust this workspace\?).*1  Trust and continue", last=16),
            yes=("1",),
            no=("2",),
        ),
        Ask("auth", Screen(r"(?s)(?P<text>Log in with browser).*Set an API key", last=16)),
        Ask("question", Screen(r"(?s)(?P<text>Request user input.*?)\s*Enter to (select|toggle)", last=24)),
    ),
    failures=(Failure("quota", r"usage limit reached"),),
    quit=None,
)
