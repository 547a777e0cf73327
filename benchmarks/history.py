"""Time and memory of `roost usage` and `roost sessions`, on made-up histories in claude's format."""

import json
import os
import subprocess
import sys
import tempfile
import time
import uuid
from datetime import UTC, datetime
from pathlib import Path

SIZES = (100, 1000)  # megabytes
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
        stamped = {**common, "timestamp": datetime.fromtimestamp(began + 10 * number, UTC).isoformat()}
        result = {"content": [{"type": "tool_result", "content": "a line of a file\n" * 500}]}
        rows += [{**stamped, "type": "assistant", "message": message}] * 2
        rows.append({**stamped, "type": "user", "message": result})
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{session}.jsonl"
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def measure(home: Path, *args: str) -> str:
    """The wall time and peak memory of one whole command."""
    env = {"HOME": str(home), "ROOST_HOME": str(home / "roost")}
    began = time.perf_counter()
    command = [sys.executable, "-P", "-m", "roost", *args]
    with subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        _, status, used = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"`roost {' '.join(args)}` failed.")
    megabytes = used.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return f"{time.perf_counter() - began:.2f} s, {megabytes:.0f} MB"


def main() -> None:
    print("| History | Calls | First `usage` | Repeat | After a new session | `sessions` |")
    print("| --- | --- | --- | --- | --- | --- |")
    for size in SIZES:
        with tempfile.TemporaryDirectory() as scratch:
            home, written, sessions = Path(scratch), 0, 0
            projects = home / ".claude/projects"
            while written < size * 1e6:
                began = time.time() - SPAN * (1 - written / (size * 1e6))
                written += write_session(projects / f"project-{sessions % 20}", began).stat().st_size
                sessions += 1
            cells = [measure(home, "usage"), measure(home, "usage")]
            write_session(projects / "project-0", time.time())
            cells += [measure(home, "usage"), measure(home, "sessions")]
            print(f"| {size:,} MB | {sessions * CALLS:,} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
