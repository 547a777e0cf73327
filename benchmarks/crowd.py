"""Key echo in a pane that has claude's rules, while 50 agents work, beside tmux.

The pane runs `cat` under a full screen that ends as claude's does, since claude's own drawing would hide roost's share.
In roost the agents are real goose panes, which stream one turn after another. tmux has as many windows that stream
words as fast. Both run at once and the keys alternate, so that both meet the same load.
"""

import json
import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory

from benchmarks import rig
from benchmarks.terminal import keystroke, print_rows, varied_lines
from benchmarks.terminal_rigs import ROWS, RoostRig, TmuxRig
from roost.catalog import registry
from roost.verify.model.server import BEAT
from roost.verify.stage import Stage

AGENTS, KEYS = 50, 1000
TURN = 10  # seconds


def write_stand_in(folder: Path) -> Path:
    version = registry.vendor("claude").verified[-1]
    screens = json.loads((Path(__file__).parents[1] / "fixtures/claude" / version / "screens.json").read_text())
    foot = screens[0]["sight"]["lines"][-4:]  # the composer between its rules, and the keys
    (folder / "screen").write_bytes(b"".join(varied_lines(ROWS)) + "\n".join(foot).encode())
    (script := folder / "claude").write_text(f"""#!/bin/sh
[ "$1" = --version ] && exec echo '{version} (Claude Code)'
cat {folder}/screen; printf '\\033[2A\\033[3G\\033[?2004h\\033]7501;state=idle\\007'; exec cat
""")
    script.chmod(0o755)
    return script


def set_to_work(stage: Stage) -> None:
    names = [f"goose{number}" for number in range(AGENTS)]
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda name: rig.start(stage, "goose", name), names))
    for name in names:
        for _ in range(20):
            stage.client.send(name, f"[[slow:{TURN}]]")
        time.sleep(TURN / AGENTS)  # so that their turns do not end together


def stream(project: Path, done: threading.Event) -> None:
    rig.until(lambda: len(list(project.glob("tty.*"))) == AGENTS)
    ttys = [os.open(name.read_text().strip(), os.O_WRONLY | os.O_NOCTTY) for name in project.glob("tty.*")]
    with suppress(OSError):
        while not done.wait(BEAT):
            for tty in ttys:
                os.write(tty, b"word ")


def main() -> None:
    executables, done = rig.fetch_and_seal("goose"), threading.Event()
    with TemporaryDirectory() as folder:
        claude = write_stand_in(Path(folder))
        with RoostRig(executables | {"claude": claude}) as ours, TmuxRig() as theirs, ThreadPoolExecutor(1) as pool:
            rig.start(ours.stage, "claude", "typed")
            set_to_work(ours.stage)
            theirs.start([str(claude), *["tty > new.$$; mv new.$$ tty.$$; exec sleep 600"] * AGENTS])
            pool.submit(stream, theirs.stage.project, done)
            try:
                with ours.attach() as first, theirs.attach() as second:
                    for outer in (first, second):
                        outer.time(b"", "❯".encode())
                        outer.idle(1)
                    # Under load an erasure and the next key can share a frame, so that key must be another.
                    samples = [(keystroke(first, key), keystroke(second, key)) for key in (b"Q", b"Z") * (KEYS // 2)]
            finally:
                done.set()
            assert all(pane["queued"] for pane in ours.stage.client.panes()[1:]), "some agents ran out of work"
    columns, label = list(zip(*samples, strict=True)), f"Key echo with claude's rules, while {AGENTS} agents work"
    print_rows(
        [
            (f"{label}, median", "ms", [median(each) for each in columns], ""),
            ("The same, at p99", "ms", [quantiles(each, n=100)[-1] for each in columns], "2x"),
        ]
    )
