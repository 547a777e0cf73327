"""Reading one file of a store from where the last read stopped."""

import os
import zlib
from collections.abc import Callable
from contextlib import suppress
from itertools import filterfalse
from typing import BinaryIO, Literal

from roost.stores.decoding import decoder
from roost.stores.reader import Part, is_plain
from roost.vendor import Event, JsonFile, JsonLines, Prompted, Shortcuts, Skim
from roost.vendor.store import Log, Read

BATCH = 1 << 20  # bytes
LONGEST_RECORD = 64 << 20
EDGE = 256  # the bytes before the cursor that must be unchanged for it to count

# All that a reader is wanted for, besides each session's header and first prompt. Speech is prompts and replies.
Only = Literal["calls", "speech"]


def read_log(file: BinaryIO, log: Log, part: Part, *, only: Only | None = None) -> None:
    if isinstance(log, JsonLines):
        _read_lines(file, log, part, only)
    else:
        _read_whole(file, log, part)


def first_events(file: BinaryIO, log: Log) -> list[Event]:
    """Those of the file's first record."""
    part = Part("", {})
    with suppress(ValueError, RecursionError):
        part.take(log.read, decoder()(file.readline(BATCH) if isinstance(log, JsonLines) else file.read()), 0)
    return part.events


def _read_lines(file: BinaryIO, log: JsonLines, part: Part, only: Only | None) -> None:
    if _edge(file, part.place.get("offset", 0)) != part.place.get("edge"):  # truncated, rewritten, or never read
        part.place.clear()
    offset = file.seek(part.place.get("offset", 0))
    end, decode, skim = offset + BATCH, decoder(), log.skim if only else None
    if only == "speech" and skim and skim.shortcuts and skim.read is log.read:
        return  # it has calls and nothing else
    read, passes_over = log.read, None
    while offset < end:
        if skim and not passes_over and (skim.read is log.read or part.place.get("prompted")):
            read, passes_over = _skimming(log, skim, only)
            if only == "calls" and skim.shortcuts:
                offset = _take_calls(file, skim.word, skim.shortcuts(), part, end)
                continue
        if not (line := file.readline(LONGEST_RECORD)):
            break
        known = len(part.events)
        try:
            if not ((passes_over and line.endswith(b"}\n") and passes_over(line)) or line.isspace()):
                part.take(read, decode(line), offset)
        except (ValueError, RecursionError) as error:
            if not line.endswith(b"\n") and len(line) < LONGEST_RECORD:
                break  # still being written
            part.skip(offset, ValueError(str(error)))
        heeded = log.after_prompt or (skim and not passes_over)
        if heeded and any(isinstance(event, Prompted) for event in part.events[known:]):
            if skim:
                part.place["prompted"] = True
            following = os.pread(file.fileno(), len(log.after_prompt), offset + len(line))
            if following != log.after_prompt:
                del part.events[known:]
                if log.after_prompt.startswith(following):
                    break  # too soon to tell
        offset += len(line)
    part.more = offset >= end
    part.place |= {"offset": offset, "edge": _edge(file, offset)}


def _skimming(log: JsonLines, skim: Skim, only: Only | None) -> tuple[Read, Callable[[bytes], bool]]:
    """How to read the lines after the first prompt, and which need no reading."""
    if only == "calls":
        return skim.read, lambda line: skim.word not in line
    return log.read, skim.shortcuts().is_silent if skim.shortcuts else lambda _: False


def _take_calls(file: BinaryIO, word: bytes, shortcuts: Shortcuts, part: Part, end: int) -> int:
    """Those of the whole lines ahead, or none if any is unusual. Returns the offset at which it leaves the file."""
    start = offset = file.tell()
    lines = []
    while offset < end and (line := file.readline(LONGEST_RECORD)).endswith(b"}\n"):
        offset += len(line)
        if line.rfind(word) >= 0:  # the quicker way, even for a word that is not there
            lines.append(line)
    try:
        for line in filterfalse(bytes.isascii, lines):
            line.decode()  # a decoder that passes over a text does not see that it is no UTF-8
        calls = list(shortcuts.calls(lines))
    except Exception:  # `read` will find the record that is at fault
        return file.seek(start)
    if not all(map(is_plain, calls)):
        return file.seek(start)
    part.events += calls
    return file.seek(offset)


def _edge(file: BinaryIO, offset: int) -> int:
    return zlib.crc32(os.pread(file.fileno(), min(offset, EDGE), max(0, offset - EDGE)))


def _read_whole(file: BinaryIO, log: Log, part: Part) -> None:
    content = file.read(LONGEST_RECORD)
    if (digest := zlib.crc32(content)) == part.place.get("digest"):
        return
    try:
        record = decoder()(content) if isinstance(log, JsonFile) else {"text": content.decode("utf-8-sig", "replace")}
    except (ValueError, RecursionError):
        return  # caught in the middle of a rewrite
    part.place |= {"digest": digest, "prompts": 0, "memory": {}}
    part.take(log.read, record, 0)
