"""The part of a job's log that says why it failed."""

import re

from roost.text import cut, inert

FETCHED = 256 << 10  # bytes of a log's end
LINES, CHARACTERS, LINE = 100, 8000, 1000
ESCAPE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)")
STAMP = re.compile(r"^\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z ")


def ending(log: str) -> str:
    """Up to the last error, where one is marked: what follows that is the runner cleaning up."""
    lines = [STAMP.sub("", line).rstrip().rpartition("\r")[2] for line in ESCAPE.sub("", log).split("\n")]
    errors = [index for index, line in enumerate(lines) if line.startswith("##[error]")]
    kept = [cut(inert(line), LINE) for line in lines[: errors[-1] + 1 if errors else None][-LINES:]]
    while sum(len(line) + 1 for line in kept) > CHARACTERS:
        del kept[0]
    return "\n".join(kept).strip("\n")
