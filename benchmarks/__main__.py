"""`python -m benchmarks [NAME...]`. Each runs in a process of its own, as most cut themselves off the network."""

import subprocess
import sys

ALL = (
    "terminal",
    "crowd",
    "turns",
    "hook",
    "scale",
    "growth",
    "api",
    "history",
    "search",
    "work",
    "backlog",
    "pulls",
    "web",
    "gateway",
    "sandbox",
    "machines",
)

failed = False
for name in sys.argv[1:] or ALL:
    print(f"\n## {name}\n", flush=True)
    failed |= subprocess.run([sys.executable, "-c", f"from benchmarks.{name} import main; main()"]).returncode != 0
sys.exit(failed)
