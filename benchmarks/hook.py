"""What roost's hook adds to a tool call: from starting it, as a CLI does, to its exit. No daemon is involved."""

import json
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median, quantiles

from benchmarks import rig
from roost.catalog import registry
from roost.panes.questions import guard
from roost.records.rows import PaneRow
from roost.system.paths import Paths

ROUNDS = 60
RULES = """[policy]
allow = ["pytest *", "git status", "git diff *"]
deny = ["rm -rf *", "git push *"]
protect = [".env", "~/.ssh/**"]
"""
CASES = {
    "No policy": ("", "Bash", {"command": "git status"}),
    "A command that passes": (RULES, "Bash", {"command": "cd src && pytest -q tests/a.py | tail -5"}),
    "A command that is denied": (RULES, "Bash", {"command": "sudo sh -c 'rm -rf build'"}),
    "A write of 100 KB": (RULES, "Write", {"file_path": "a.txt", "content": "line\n" * 20_000}),
}


def measure(home: Path, config: str, tool: str, arguments: dict[str, str]) -> tuple[list[float], bytes]:
    paths = Paths.under(home)
    (folder := paths.launch("one")).mkdir(parents=True)
    paths.config.write_text(config)
    row = PaneRow(name="a", vendor="claude", cwd=str(home), since=0)
    extras = guard.extras(paths, row, registry.vendor("claude"), "one", {}, True, [])
    for name, text in extras[0].files.items():
        (folder / name).write_text(text)
    told, samples = json.dumps({"tool_name": tool, "tool_input": arguments}).encode(), []
    for _ in range(ROUNDS):
        began = time.perf_counter()
        printed = subprocess.check_output(f"/bin/sh {folder}/hook call", shell=True, input=told)
        samples.append(1000 * (time.perf_counter() - began))
    return samples, printed


def main() -> None:
    rig.header("The hook, for one call", "Median", "95th percentile", "Target for the median")
    for name, case in CASES.items():
        with tempfile.TemporaryDirectory() as home:
            samples, printed = measure(Path(home), *case)
        assert bool(printed) == ("denied" in name), printed
        rig.row(name, f"{median(samples):.0f} ms", f"{quantiles(samples, n=20)[-1]:.0f} ms", "60 ms")
