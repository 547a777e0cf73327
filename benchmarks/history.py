"""Time and memory of `roost usage` and `roost sessions`, on made-up histories in claude's format.

The first `usage` is also timed beside `ccusage claude daily`, if a `ccusage` is on the PATH or named by CCUSAGE. It
runs offline, on the same files, and must arrive at the same number of tokens.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

TARGETS = {250: 2.5, 1000: 2.0}  # for so many megabytes, times what ccusage takes
TIMES = 9  # first runs of each, by turns; the median is shown
CALLS = 100  # in a session, which then has about a megabyte
SPAN = 90 * 86400  # seconds


def write_session(folder: Path, began: float) -> Path:
    """Each call has two rows, as claude writes one for each block, and a tool result of 9 KB."""
    session = str(uuid.uuid4())
    common = {"sessionId": session, "cwd": f"/projects/{folder.name}"}
    rows: list[dict[str, object]] = [
        {**common, "type": "user", "promptSource": "typed", "uuid": session, "message": {"content": "Fix the build."}}
    ]
    for number in range(CALLS):
        usage = {"input_tokens": 9, "cache_read_input_tokens": 900 * number, "output_tokens": 200 + number}
        message = {"id": uuid.uuid4().hex, "model": "claude-sonnet-4-5", "stop_reason": "tool_use", "usage": usage}
        stamped = {**common, "timestamp": f"{datetime.fromtimestamp(began + 10 * number, UTC):%FT%T}.000Z"}
        result = {"content": [{"type": "tool_result", "content": "a line of a file\n" * 500}]}
        rows += [{**stamped, "type": "assistant", "requestId": message["id"], "message": message}] * 2
        rows.append({**stamped, "type": "user", "message": result})
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{session}.jsonl"
    path.write_text("".join(json.dumps(row, separators=(",", ":")) + "\n" for row in rows))
    return path


class Run(NamedTuple):
    seconds: float
    megabytes: float  # at the peak of its largest process
    printed: Any

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB"


def measure(home: Path, *args: str, program: Sequence[str] = (sys.executable, "-P", "-m", "roost")) -> Run:
    """One whole command."""
    env = {"HOME": str(home), "ROOST_HOME": str(home / "roost"), "PATH": os.environ["PATH"]}
    began = time.perf_counter()
    with subprocess.Popen(
        [*program, *args, "--json"], env=env, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as process:
        printed = process.stdout.read() if process.stdout else b""
        _, status, used = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - began
    if status:
        raise RuntimeError(f"`{program[-1]} {' '.join(args)}` failed.")
    return Run(seconds, used.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3), json.loads(printed))


def first_runs(home: Path, target: float) -> list[object]:
    """roost with no index, ccusage, and the ratio of their times."""
    program = os.environ.get("CCUSAGE") or shutil.which("ccusage")
    ours, theirs = [], []
    for _ in range(TIMES):
        shutil.rmtree(home / "roost", ignore_errors=True)
        ours.append(measure(home, "usage"))
        if program:
            theirs.append(measure(home, "claude", "daily", "--offline", program=[program]))
    first = median(ours)
    if not theirs:
        return [first, "not installed", ""]
    peer = median(theirs)
    if peer.printed["totals"]["totalTokens"] != sum(row["input"] + row["output"] for row in first.printed):
        raise RuntimeError("roost and ccusage count different numbers of tokens.")
    return [first, peer, f"{first.seconds / peer.seconds:.1f}x (target {target:g}x)"]


def median(runs: list[Run]) -> Run:
    return sorted(runs, key=lambda run: run.seconds)[len(runs) // 2]


def main() -> None:
    print("| History | Calls | First `usage` | ccusage | Ratio | Repeat | After a new session | `sessions` |")
    print("| --- | --- | --- | --- | --- | --- | --- | --- |")
    for size, target in TARGETS.items():
        with tempfile.TemporaryDirectory() as scratch:
            home, written, sessions = Path(scratch), 0, 0
            projects = home / ".claude/projects"
            while written < size * 1e6:
                began = time.time() - SPAN * (1 - written / (size * 1e6))
                written += write_session(projects / f"project-{sessions % 20}", began).stat().st_size
                sessions += 1
            os.sync()  # or the first command that saves anything waits for all of that
            cells = [*first_runs(home, target), measure(home, "usage")]
            write_session(projects / "project-0", time.time())
            cells += [measure(home, "usage"), measure(home, "sessions")]
            print(f"| {size:,} MB | {sessions * CALLS:,} | {' | '.join(map(str, cells))} |")


if __name__ == "__main__":
    main()
