"""Remote panes beside `ssh -t HOST tmux attach`, on Linux: `python -m benchmarks.machines [MEASURE...]`.

Each machine is a stage behind a real sshd on loopback, in a network with nothing else on it. So the bytes on the wire
are all that loopback carried, in both directions and with their headers. The two are timed in turns, in a 160x48
terminal. ssh's obscuring of keystroke timing, which would slow tmux alone, is off. The idle CPU is that of this
machine's daemon and ssh processes; what each other machine spends on being connected is in the row below it.
"""

import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from statistics import median

import psutil

from benchmarks.rig import cpu_share, fetch_and_seal, header, row
from benchmarks.terminal import ECHO, FLOOD, keystroke, outputs
from benchmarks.terminal_rigs import COLS, ROWS, Attached, TmuxRig
from roost.verify.stage import Stage
from tests.machines.sshd import Sshd

MACHINES, PANES = 10, 20
PLAIN_KEYS = ("IgnoreUnknown ObscureKeystrokeTiming", "ObscureKeystrokeTiming no")


@contextmanager
def both(script: str, log: bytes = b"") -> Iterator[list]:
    """For roost and for tmux, a function that starts `script` on the other machine, and attaches to it."""
    with TmuxRig() as tmux, Sshd(tmux.stage) as sshd, Stage() as near:
        sshd.admit(near, "far", *PLAIN_KEYS)
        near.client.add_machine("far")
        (tmux.stage.project / "log").write_bytes(log)

        @contextmanager
        def ours() -> Iterator[Attached]:
            options = {"machine": "far", "cwd": str(tmux.stage.project), "size": [COLS, ROWS]}
            pane = near.client.create("shell", args=["sh", "-c", script], **options)
            with Attached([str(near.bin / "roost")], near) as outer:
                yield outer
            near.client.remove(pane["name"])

        @contextmanager
        def theirs() -> Iterator[Attached]:
            tmux.start([script])
            with Attached([str(near.bin / "ssh"), "-t", "far", *tmux.tmux, "attach"], near) as outer:
                yield outer
            subprocess.run([*tmux.tmux, "kill-server"], check=True)

        yield [ours, theirs]


def echo() -> None:
    with both(ECHO) as ways, ExitStack() as stack:
        outers = [stack.enter_context(attach()) for attach in ways]
        for outer in outers:
            outer.time(b"", b"ready")
            outer.idle(1)
        samples = [[keystroke(outer) for outer in outers] for _ in range(200)]
    ours, theirs = map(median, zip(*samples, strict=True))
    row("Key echo, median", f"{ours:.2f} ms", f"{theirs:.2f} ms", f"{ours / theirs:.2f}x", "1.5x")


def flood() -> None:
    def rate(outer: Attached) -> float:
        def carried() -> int:
            return psutil.net_io_counters(pernic=True)["lo"].bytes_sent

        outer.idle(2)
        before, began = carried(), time.monotonic()
        outer.idle(2)
        return (carried() - before) / (time.monotonic() - began) / 1000

    for kind, text in outputs():
        rates = []
        with both(FLOOD, text) as ways:
            for attach in ways:
                with attach() as outer:
                    rates.append(rate(outer))
        figures = (f"{each:,.0f} KB/s" for each in rates)
        row(f"On the wire, under a flood of {kind}", *figures, f"{rates[0] / rates[1]:.2f}x", "1x")


def scale() -> None:
    def fill(name: str, far: Stage) -> None:
        for _ in range(PANES):
            far.client.create("shell", args=["cat"], cwd=str(far.project))
        near.client.add_machine(name)

    def ls() -> float:
        began = time.perf_counter()
        printed = subprocess.run([near.bin / "roost", "ls"], env=near.env, capture_output=True, check=True)
        took = time.perf_counter() - began
        assert printed.stdout.count(b"running") == MACHINES * PANES, printed.stderr
        return took * 1000

    with ExitStack() as stack:
        stages = {f"far{number}": stack.enter_context(Stage()) for number in range(MACHINES)}
        servers = {name: stack.enter_context(Sshd(far)) for name, far in stages.items()}
        near = stack.enter_context(Stage())
        for name, sshd in servers.items():
            sshd.admit(near, name)
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(fill, stages, stages.values()))
        time.sleep(2)
        row(
            f"`roost ls`, {MACHINES} machines of {PANES} panes, median",
            f"{median(ls() for _ in range(11)):.0f} ms",
            "",
            "",
            "250 ms",
        )
        there = [psutil.Process(stages["far0"].client.daemon()["pid"]), *servers["far0"].processes()]
        with ThreadPoolExecutor(2) as pool:
            shares = list(pool.map(partial(cpu_share, during=lambda: time.sleep(8)), (near.processes(), there)))
        row("CPU of this machine, idle with those", f"{shares[0]:.2f}%", "", "", "1%")
        row("CPU of one of the others: its daemon and sshd", f"{shares[1]:.2f}%", "", "", "")


MEASURES = {measure.__name__: measure for measure in (echo, flood, scale)}


def main(names: list[str] | None = None) -> None:
    fetch_and_seal()
    header("Measure", "roost", "ssh and tmux", "Ratio", "Target")
    for name in names or MEASURES:
        MEASURES[name]()


if __name__ == "__main__":
    main(sys.argv[1:])
