"""`roost search` on 1 GB of made-up history in claude's format, each time as a whole command.

A session has about a megabyte, of which prompts and replies are about a twentieth, and tool results the rest. Words
follow Zipf's law over 50,000 made-up ones, and one message in ten has accents and Chinese. A time is the median
of five. `usage` is timed with no search index, and then again with one.
"""

import itertools
import json
import random
import statistics
import string
import subprocess
import sys
import tempfile
import time
import uuid
from datetime import UTC, datetime
from pathlib import Path

SIZE = 1e9  # bytes
TURNS, CALLS = 25, 4  # in a session, and in a turn
CHANCE = random.Random(1)
WORDS = ["".join(CHANCE.choices(string.ascii_lowercase, k=2 + len(str(rank)) + rank % 3)) for rank in range(50_000)]
WEIGHTS = list(itertools.accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))
RESULT = json.dumps(
    {
        "type": "user",
        "message": {"content": [{"type": "tool_result", "tool_use_id": "1", "content": "a line of a file\n" * 500}]},
    }
)
QUERIES = {
    "a rare word": WORDS[40_000],
    "the commonest word": WORDS[0],
    "four common words": " ".join(WORDS[10:14]),
    "accents and Chinese": "CAFE 迁移",
}


def prose(words: int) -> str:
    return " ".join(CHANCE.choices(WORDS, cum_weights=WEIGHTS, k=words)) + " Café 数据库迁移失败" * (
        CHANCE.random() < 0.1
    )


def write_session(folder: Path, began: float) -> int:
    """Returns its size."""
    lines = []
    for turn in range(TURNS):
        common = {"cwd": f"/{folder.name}", "timestamp": datetime.fromtimestamp(began + 60 * turn, UTC).isoformat()}
        asked = {"type": "user", "promptSource": "typed", "uuid": uuid.uuid4().hex, "message": {"content": prose(50)}}
        lines.append(json.dumps(common | asked))
        for last in [False] * CALLS + [True]:
            message = {
                "id": uuid.uuid4().hex,
                "model": "claude-sonnet-4-5",
                "stop_reason": "end_turn" if last else "tool_use",
                "content": [{"type": "text", "text": prose(270) if last else "Reading it."}],
                "usage": {"input_tokens": 900, "output_tokens": 200},
            }
            lines += [json.dumps({**common, "type": "assistant", "message": message}), *[RESULT] * (not last)]
    folder.mkdir(parents=True, exist_ok=True)
    return (folder / f"{uuid.uuid4()}.jsonl").write_text("\n".join(lines) + "\n")


def seconds(home: Path, *args: str, times: int = 5) -> float:
    took = []
    for _ in range(times):
        began, env = time.perf_counter(), {"HOME": str(home), "ROOST_HOME": str(home / "roost")}
        done = subprocess.run([sys.executable, "-P", "-m", "roost", *args, "--json"], env=env, capture_output=True)
        took.append(time.perf_counter() - began)
        if done.returncode or not json.loads(done.stdout):
            raise RuntimeError(f"`roost {' '.join(args)}` gave nothing: {done.stderr.decode()}")
    return statistics.median(took)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        home, written = Path(scratch), 0
        while written < SIZE:
            began = time.time() - 90 * 86400 * (1 - written / SIZE)
            written += write_session(home / f".claude/projects/project-{written % 20}", began)
        seconds(home, "usage", times=1)
        before = seconds(home, "usage")
        rows = [("The first search, which builds the index", f"{seconds(home, 'search', WORDS[0], times=1):.1f} s", "")]
        rows += [
            (f"A search for {what}", f"{seconds(home, 'search', words):.2f} s", "0.4 s")
            for what, words in QUERIES.items()
        ]
        size = sum(file.stat().st_size for file in (home / "roost/state").glob("search.db*"))
        rows.append(("The index, as a share of the stores", f"{size / written:.1%}", "10%"))
        rows.append(
            ("`roost usage` beside the index", f"{seconds(home, 'usage'):.2f} s", f"{before:.2f} s, as without")
        )
    print("| Measure | roost | Target |\n| --- | --- | --- |")
    print("\n".join(f"| {' | '.join(row)} |" for row in rows))


if __name__ == "__main__":
    main()
