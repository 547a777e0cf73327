"""Reading the usual rows of a long history without building what is not wanted. `store.py` reads all other rows."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Annotated, Literal

from msgspec import UNSET, Meta, Struct, UnsetType
from msgspec.json import Decoder

from roost.vendor import Shortcuts, Usage, at_tier

Count = Annotated[int, Meta(ge=0, lt=1 << 40)]


class Step(Struct, gc=False):
    type: Literal["message"]


class Written(Struct, gc=False):
    ephemeral_1h_input_tokens: Count | None = None


class Used(Struct, gc=False):
    input_tokens: Count
    output_tokens: Count
    cache_read_input_tokens: Count | None = None
    cache_creation_input_tokens: Count | None = None
    cache_creation: Written | None = None
    speed: str | None = None
    iterations: list[Step] | None = None


class Call(Struct, gc=False):
    id: str = ""
    model: str = ""
    usage: Used | UnsetType = UNSET


class CallRow(Struct, gc=False):
    type: Literal["assistant", "user"]  # a subagent's result has its usage too
    message: Call
    timestamp: Annotated[datetime, Meta(tz=True)]


class Block(Struct, gc=False):
    type: str


class Blocks(Struct, gc=False):
    content: list[Block]
    stop_reason: str | None = None


class ToolRow(Struct, gc=False, rename={"source": "promptSource", "plan": "planContent", "error": "isApiErrorMessage"}):
    type: str
    message: Blocks
    source: str | UnsetType = UNSET
    plan: str | UnsetType = UNSET
    error: bool = False


call_row, tool_row = Decoder(CallRow).decode, Decoder(ToolRow).decode


def calls(lines: Sequence[bytes]) -> Iterator[Usage]:
    latest = {}
    for row in map(call_row, lines):
        call = row.message
        if row.type == "assistant" and (used := call.usage) is not UNSET and call.model != "<synthetic>":
            at = row.timestamp
            if not (call.id and call.model and at.year > 1970 and (used.output_tokens or used.input_tokens)):
                raise ValueError("an unusual call")
            latest[call.id] = call.model, used, at
    for key, (model, used, at) in latest.items():
        cached, written = used.cache_read_input_tokens or 0, used.cache_creation_input_tokens or 0
        yield Usage(
            key=key,
            model=at_tier(model, used.speed) if used.speed else model,
            input=used.input_tokens + cached + written,
            cached=cached,
            cache_write=written,
            cache_write_1h=(used.cache_creation.ephemeral_1h_input_tokens or 0) if used.cache_creation else 0,
            output=used.output_tokens,
            at=at.timestamp(),
        )


def is_silent(line: bytes) -> bool:
    """Whether it is a call to a tool, or tools' results."""
    try:
        row = tool_row(line)
    except (ValueError, RecursionError):
        return False
    blocks = row.message.content
    if row.type == "assistant":
        return not row.error and (
            row.message.stop_reason == "tool_use" or (bool(blocks) and blocks[-1].type == "tool_use")
        )
    if row.type != "user" or row.source is not UNSET or row.plan is not UNSET:
        return False
    return all(block.type == "tool_result" for block in blocks)


SHORTCUTS = Shortcuts(calls, is_silent)
