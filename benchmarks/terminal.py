"""The terminal's speed and size beside tmux's, on Linux: `python -m benchmarks.terminal [MEASURE...]`.

Both run in a 160x48 outer PTY with 10,000 lines of history. Output is either what four real agents wrote to a terminal,
replayed, or a generated log: random words and numbers, and a coloured level on each line.
"""

import gzip
import json
import os
import random
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.terminal_rigs import Attached, ReleaseRig, Rig, RoostRig, TmuxRig
from roost.catalog import registry
from roost.host.client import HostClient
from roost.panes.starting.screen_rules import rules_of

Row = tuple[str, str, list[float], str]  # the measure, its unit, roost's and its peer's figures, and the target
RIGS = (RoostRig, TmuxRig)
ECHO = "echo ready; exec cat"
# A recording asks the terminal questions, whose answers must be read, and may leave any mode on, which takes a reset.
QUIET = "stty -echo -icanon"
DRAIN = rf"""{QUIET}; echo ready
grep --line-buffered -ao go$ | while read go; do cat log; printf '\033cEND%d' $((n += 1)); done"""
FLOOD = f"{QUIET}; while :; do cat log; done & exec cat >/dev/null"
RECORDINGS = Path(__file__).parents[1] / "fixtures/recordings"


def varied_lines(count: int) -> list[bytes]:
    rng = random.Random(1)
    words = ["".join(rng.choices("abcdefghijklmnopqrstuvwxyz", k=rng.randint(2, 9))) for _ in range(5000)]
    levels = ["\x1b[32minfo\x1b[0m", "\x1b[33mwarn\x1b[0m", "\x1b[1;31merror\x1b[0m"]
    return [
        f"{rng.getrandbits(32):08x} {rng.choice(levels)} {' '.join(rng.choices(words, k=length))}\n".encode()
        for length in rng.choices(range(6, 19), k=count)
    ]


def outputs() -> Iterator[tuple[str, bytes]]:
    """20 MB of each kind."""
    files = (RECORDINGS / f"{name}.json.gz" for name in ("goose", "claude", "codex", "opencode"))
    bursts = (burst for file in files for burst in json.loads(gzip.decompress(file.read_bytes()))["output"])
    recorded = "".join(bursts).encode(errors="surrogateescape")
    yield "agents' output", recorded * (20_000_000 // len(recorded))
    yield "a log", b"".join(varied_lines(220_000))[:20_000_000]


def keystroke(outer: Attached, key: bytes = b"Q") -> float:
    took = outer.time(key, key)
    os.write(outer.fd, b"\x7f")
    outer.idle(0.02)
    return took * 1000


def each(measure: Callable[[Rig], float], kinds: Iterable[type[Rig]] = RIGS) -> list[float]:
    figures = []
    for kind in kinds:
        with kind() as rig:
            figures.append(measure(rig))
    return figures


def echo() -> Iterator[Row]:
    with ExitStack() as stack:
        rigs, outers = [stack.enter_context(kind()) for kind in (*RIGS, ReleaseRig)], []
        for rig in rigs:
            rig.start([ECHO])
            outers.append(stack.enter_context(rig.attach()))
            outers[-1].time(b"", b"ready")
            outers[-1].idle(1)
        samples = [[keystroke(outer) for outer in outers] for _ in range(300)]  # in turns, so both meet the same load
        now, theirs, release = map(median, zip(*samples, strict=True))
        yield "Key echo, median", "ms", [now, theirs], "1 ms"
        yield "The same, beside roost 0.2.0", "ms", [now, release], "1x"
        time.sleep(3)
        rigs.pop()
        before = [rig.cpu() for rig in rigs]
        time.sleep(5)
        yield "CPU, attached and idle", "%", [(rig.cpu() - b) * 20 for rig, b in zip(rigs, before, strict=True)], ""


def flood() -> Iterator[Row]:
    def measure(text: bytes, rig: Rig) -> float:
        (rig.stage.project / "log").write_bytes(text)
        rig.start([ECHO, FLOOD], side_by_side=True)
        with rig.attach() as outer:
            outer.time(b"", b"ready")
            outer.idle(1)
            return median(keystroke(outer) for _ in range(300))

    for kind, text in outputs():
        yield f"Key echo beside a flood of {kind}, median", "ms", each(partial(measure, text)), "1x"


def drain() -> Iterator[Row]:
    """Third in turn is a bare PTY that is read and thrown away, which no multiplexer can beat."""
    for kind, text in outputs():
        with ExitStack() as stack:
            rigs, outers = [stack.enter_context(rig()) for rig in RIGS], []
            for rig in rigs:
                (rig.stage.project / "log").write_bytes(text)
                rig.start([DRAIN])
                outers.append(stack.enter_context(rig.attach()))
            outers.append(stack.enter_context(Attached(["sh", "-c", DRAIN], rigs[0].stage)))
            for outer in outers:
                outer.time(b"", b"ready")
            marks = [b"END%d" % n for n in range(1, 10)]
            samples = [[outer.idle(0.2) or outer.time(b"go\r", mark) for outer in outers] for mark in marks]
        ours, theirs, bare = map(median, zip(*samples, strict=True))
        yield f"Draining 20 MB of {kind}, attached, median", "s", [ours, theirs], ""
        yield "The same, beside a bare PTY", "s", [ours, bare], "1.25x"


def attach() -> Iterator[Row]:
    """From Enter at a shell. Forking this process takes longer than tmux does, the more so after other measures."""

    def once(rig: Rig) -> float:
        with Attached(["sh", "-c", 'echo prompt; read _; exec "$@"', "sh", *rig.attach_command()], rig.stage) as outer:
            outer.time(b"", b"prompt")
            return outer.time(b"\r", b"ready") * 1000

    with RoostRig() as ours, TmuxRig() as tmux, ReleaseRig() as release:
        for rig in (rigs := (ours, tmux, release)):
            rig.start([ECHO] * 12)
        samples = [[once(rig) for rig in rigs] for _ in range(45)]
    now, theirs, before = map(median, zip(*samples, strict=True))
    yield "Attaching to 12 panes, to the first paint, median", "ms", [now, theirs], ""
    yield "The same, beside roost 0.2.0", "ms", [now, before], "0.5x"


def memory() -> Iterator[Row]:
    def measure(rig: Rig) -> float:
        (rig.stage.project / "log").write_bytes(b"".join(varied_lines(10_000)))
        rig.start(["cat log; touch done.$$; exec cat"] * 50)
        while len(list(rig.stage.project.glob("done.*"))) < 50:
            time.sleep(0.1)
        time.sleep(5)
        return rig.memory()

    now, theirs, before = each(measure, (*RIGS, ReleaseRig))
    yield "Memory (PSS), 50 panes of 10,000 lines", "MB", [now, theirs], "1x"
    yield "The same, beside roost 0.2.0", "MB", [now, before], "1x"


def chatter() -> Iterator[Row]:
    lines = [line[:-1].ljust(99)[:99] + b"\n" for line in varied_lines(1000)]

    def measure(as_agents: bool, rig: Rig) -> float:
        rig.start(["tty > new.$$; mv new.$$ tty.$$; exec sleep 600"] * 100)
        while len(names := list(rig.stage.project.glob("tty.*"))) < 100:
            time.sleep(0.1)
        ttys = [os.open(name.read_text().strip(), os.O_WRONLY | os.O_NOCTTY) for name in names]
        for pane in rig.stage.client.panes() if as_agents and isinstance(rig, RoostRig) else ():
            with closing(HostClient.connect(rig.stage.paths.launch(pane["launch"]))) as host:
                host.watch(rules_of(registry.vendor("claude"))).wait()

        def print_for(seconds: int) -> float:
            began = time.monotonic()
            for tick in range(seconds * 50):
                for tty in ttys:
                    os.write(tty, lines[tick])
                time.sleep(max(0, began + (tick + 1) / 50 - time.monotonic()))
            return time.monotonic() - began

        print_for(4)
        before, took = rig.cpu(), print_for(10)
        used = rig.cpu() - before
        for tty in ttys:
            os.close(tty)
        return used / took * 100

    yield "CPU, 100 panes each printing 50 lines (5 KB) a second", "%", each(partial(measure, False)), "1.2x"
    yield "The same, with claude's rules on each", "%", each(partial(measure, True)), "1.2x"


MEASURES = {measure.__name__: measure for measure in (echo, flood, drain, attach, memory, chatter)}


def print_rows(rows: Iterable[Row]) -> None:
    print("| Measure | roost | peer | Ratio | Target |\n| --- | --- | --- | --- | --- |")
    for label, unit, (ours, theirs), target in rows:
        ratio = f"{ours / theirs:.2f}x" if theirs > 0.01 else ""
        places = 2 if min(ours, theirs) < 5 and ours < 20 else 0
        figures = " | ".join(f"{figure:.{places}f}{' ' * (unit != '%')}{unit}" for figure in (ours, theirs))
        print(f"| {label} | {figures} | {ratio} | {target} |", flush=True)


def main(names: list[str] | None = None) -> None:
    print_rows(row for name in names or MEASURES for row in MEASURES[name]())


if __name__ == "__main__":
    main(sys.argv[1:])
