"""`roost search` on 1 GB of made-up history in claude's format, each time as a whole command.

A session has about a megabyte, of which prompts and replies are about a twentieth, and tool results the rest. Words
follow Zipf's law over 50,000 made-up ones, and one message in ten has accents and Chinese. A time is the median
of five. `usage` is timed with no search index, and then again with one. The first search is timed once, beside that of
release 0.2.0, which must find the same sessions.
"""

import itertools
import json
import os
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

from scripts.releases import install_release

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


def timed(env: dict[str, str], *args: str) -> tuple[float, list[dict[str, object]]]:
    began = time.perf_counter()
    done = subprocess.run([sys.executable, "-P", "-m", "roost", *args, "--json"], env=env, capture_output=True)
    took = time.perf_counter() - began
    if done.returncode or not (printed := json.loads(done.stdout)):
        raise RuntimeError(f"`roost {' '.join(args)}` gave nothing: {done.stderr.decode()}")
    return took, printed


def environment(home: Path, state: str = "roost") -> dict[str, str]:
    return {"HOME": str(home), "ROOST_HOME": str(home / state)}


def seconds(home: Path, *args: str, times: int = 5) -> float:
    return statistics.median(timed(environment(home), *args)[0] for _ in range(times))


def first_search(home: Path) -> tuple[str, str, str]:
    release = install_release("0.2.0")
    ours, hits = timed(environment(home), "search", WORDS[0])
    theirs, their_hits = timed({**environment(home, "released"), "PYTHONPATH": str(release)}, "search", WORDS[0])
    if [hit["session"] for hit in hits] != [hit["session"] for hit in their_hits]:
        raise RuntimeError("This release and 0.2.0 find different sessions.")
    result = f"{ours:.1f} s, beside {theirs:.1f} s for 0.2.0: {ours / theirs:.2f}x"
    return "The first search, which builds the index", result, "0.33x"


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        home, written = Path(scratch), 0
        while written < SIZE:
            began = time.time() - 90 * 86400 * (1 - written / SIZE)
            written += write_session(home / f".claude/projects/project-{written % 20}", began)
        os.sync()  # or the first command that saves anything waits for all of that
        seconds(home, "usage", times=1)
        before = seconds(home, "usage")
        rows = [first_search(home)]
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
