"""roost and tmux behind one interface, each attached through an outer PTY."""

import os
import select
import shlex
import subprocess
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import pexpect
import psutil

from roost.client import Client
from roost.ui.layout import Split, Tab, dump
from roost.verify.stage import Stage
from scripts.releases import install_release

COLS, ROWS = 160, 48
PATIENCE = 60


class Attached:
    """An outer terminal that reads as fast as it can and draws nothing."""

    def __init__(self, argv: list[str], stage: Stage) -> None:
        self.child = pexpect.spawn(argv[0], argv[1:], env=stage.env, cwd=str(stage.project), dimensions=(ROWS, COLS))
        self.fd = self.child.child_fd

    def __enter__(self) -> "Attached":
        return self

    def __exit__(self, *_: object) -> None:
        self.child.close(force=True)

    def time(self, keys: bytes, until: bytes) -> float:
        """Seconds from typing `keys` to reading `until`."""
        seen, began = b"", time.perf_counter()
        os.write(self.fd, keys)
        while until not in seen:
            if not select.select([self.fd], (), (), PATIENCE)[0] or time.perf_counter() - began > PATIENCE:
                raise TimeoutError(f"{until!r} never came")
            seen = seen[-len(until) :] + os.read(self.fd, 1 << 16)
        return time.perf_counter() - began

    def idle(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            if select.select([self.fd], (), (), left)[0]:
                os.read(self.fd, 1 << 16)


class Rig:
    def __init__(self, executables: Mapping[str, Path] | None = None) -> None:
        self.stage = Stage(executables)

    def attach_command(self) -> list[str]:
        raise NotImplementedError

    def attach(self) -> Attached:
        return Attached(self.attach_command(), self.stage)

    def __enter__(self) -> "Rig":
        self.stage.__enter__()
        return self

    def __exit__(self, *_: object) -> None:
        self.stage.__exit__()

    def cpu(self) -> float:
        """Seconds of CPU that the multiplexer's own processes have used."""
        return sum(_cpu(process) for process in self.processes())

    def memory(self) -> float:
        return sum(process.memory_full_info().pss for process in self.processes()) / 1e6

    def processes(self) -> list[psutil.Process]:
        found = []
        for process in self.stage.processes():
            with suppress(psutil.NoSuchProcess):
                found += [process] * self.owns(process.cmdline())
        return found


class RoostRig(Rig):
    def start(self, scripts: list[str], side_by_side: bool = False) -> None:
        client, options = self.stage.client, {"cwd": str(self.stage.project), "size": [COLS, ROWS]}
        ids = [client.create("shell", args=["sh", "-c", script], **options)["id"] for script in scripts]
        if side_by_side:
            client.save_layout({**client.layout(), "document": {"tabs": dump([Tab(Split(True, 0.5, *ids))])}})

    def attach_command(self) -> list[str]:
        return [str(self.stage.bin / "roost")]

    def owns(self, argv: list[str]) -> bool:
        return "-m" in argv[:3]


class ReleaseRig(RoostRig):
    """roost 0.2.0, whose speed this one's is held against."""

    def start(self, scripts: list[str], side_by_side: bool = False) -> None:
        stage = self.stage
        stage.env["PYTHONPATH"] = str(install_release("0.2.0"))
        subprocess.run([stage.bin / "roost", "daemon", "start"], env=stage.env, check=True, capture_output=True)
        stage.client = Client(stage.folder / "roost", env=stage.env, start=False)  # which leaves an older daemon alone
        super().start(scripts, side_by_side)


class TmuxRig(Rig):
    def start(self, scripts: list[str], side_by_side: bool = False) -> None:
        (config := self.stage.folder / "tmux.conf").write_text("set -g history-limit 10000\n")
        self.tmux = ["tmux", "-u", "-f", str(config), "-S", str(self.stage.folder / "tmux")]
        verb = ["new", "-d", "-x", str(COLS), "-y", str(ROWS)]
        for script in scripts:
            command = [*self.tmux, *verb, shlex.join(["sh", "-c", script])]
            subprocess.run(command, env=self.stage.env, cwd=self.stage.project, check=True)
            verb = ["split-window", "-dh"] if side_by_side else ["new-window", "-d"]

    def attach_command(self) -> list[str]:
        return [*self.tmux, "attach"]

    def owns(self, argv: list[str]) -> bool:
        return argv[:1] != [] and os.path.basename(argv[0]) == "tmux"


def _cpu(process: psutil.Process) -> float:
    """From the scheduler, as ticks are too coarse for a hundred processes that each use almost nothing."""
    total = 0
    for thread in process.threads():
        with suppress(FileNotFoundError), open(f"/proc/{process.pid}/task/{thread.id}/schedstat") as file:
            total += int(file.read().split()[0])
    return total / 1e9
