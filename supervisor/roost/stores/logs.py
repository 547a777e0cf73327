"""Reading one file of a store from where the last read stopped."""

import json
import os
import zlib
from contextlib import suppress
from typing import BinaryIO

from roost.stores.reader import Part
from roost.vendor import Event, JsonFile, JsonLines, Prompted, Skim
from roost.vendor.store import Log

BATCH = 1 << 20  # bytes
LONGEST_RECORD = 64 << 20
EDGE = 256  # the bytes before the cursor that must be unchanged for it to count


def read_log(file: BinaryIO, log: Log, part: Part, *, skims: bool = False) -> None:
    """One that `skims` may leave out all but the tokens, once it has had the first prompt."""
    if isinstance(log, JsonLines):
        _read_lines(file, log, part, log.skim if skims else None)
    else:
        _read_whole(file, log, part)


def first_events(file: BinaryIO, log: Log) -> list[Event]:
    """Those of the file's first record."""
    part = Part("", {})
    with suppress(ValueError, RecursionError):
        part.take(log.read, json.loads(file.readline(BATCH) if isinstance(log, JsonLines) else file.read()), 0)
    return part.events


def _read_lines(file: BinaryIO, log: JsonLines, part: Part, skim: Skim | None) -> None:
    if _edge(file, part.place.get("offset", 0)) != part.place.get("edge"):  # truncated, rewritten, or never read
        part.place.clear()
    start = offset = file.seek(part.place.get("offset", 0))
    quick = skim if skim and (skim.read is log.read or part.place.get("prompted")) else None
    while line := file.readline(LONGEST_RECORD):
        known = len(part.events)
        try:
            passed_over = quick.word not in line and line.endswith(b"}\n") if quick else False
            if not (passed_over or line.isspace()):
                part.take((quick or log).read, json.loads(line), offset)
        except (ValueError, RecursionError) as error:
            if not line.endswith(b"\n") and len(line) < LONGEST_RECORD:
                break  # still being written
            part.skip(offset, ValueError(str(error)))
        prompted = not quick and any(isinstance(event, Prompted) for event in part.events[known:])
        if prompted and skim:
            quick, part.place["prompted"] = skim, True
        if prompted and log.after_prompt:
            following = os.pread(file.fileno(), len(log.after_prompt), offset + len(line))
            if following != log.after_prompt:
                del part.events[known:]
                if log.after_prompt.startswith(following):
                    break  # too soon to tell
        offset += len(line)
        if offset - start >= BATCH:
            part.more = True
            break
    part.place |= {"offset": offset, "edge": _edge(file, offset)}


def _edge(file: BinaryIO, offset: int) -> int:
    return zlib.crc32(os.pread(file.fileno(), min(offset, EDGE), max(0, offset - EDGE)))


def _read_whole(file: BinaryIO, log: Log, part: Part) -> None:
    content = file.read(LONGEST_RECORD)
    if (digest := zlib.crc32(content)) == part.place.get("digest"):
        return
    try:
        record = json.loads(content) if isinstance(log, JsonFile) else {"text": content.decode("utf-8-sig", "replace")}
    except (ValueError, RecursionError):
        return  # caught in the middle of a rewrite
    part.place |= {"digest": digest, "prompts": 0, "memory": {}}
    part.take(log.read, record, 0)
