"""Two machines with an sshd between them, and the panes on each. Every pane has a worktree of its own."""

import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmarks.soak.prompts import POLICY
from roost.catalog import registry
from roost.vendor import Rehearsal, Vendor
from roost.verify.stage import Stage
from tests.machines.sshd import Sshd

CONFIG = f"[restart]\ndelay = 0.1\nmax_delay = 1\nreset_after = 1\n[limits]\ndelay = 1\nmax_delay = 2\n{POLICY}"
FAR = "far"


@dataclass(frozen=True)
class Seat:
    """A pane, and where it is."""

    name: str  # on its own machine
    address: str  # as the users know it
    stage: Stage
    vendor: Vendor
    rehearsal: Rehearsal
    gateway: bool


@dataclass(frozen=True)
class World:
    near: Stage  # where the users are
    far: Stage
    sshd: Sshd
    seats: list[Seat]


@contextmanager
def staged(executables: Mapping[str, Path], panes: int) -> Iterator[World]:
    """Each vendor gets that many panes, on the two machines by turns. Half use the gateway, if they can."""
    with Stage(executables) as far, Sshd(far) as sshd, Stage(executables) as near:
        for stage in (near, far):
            _furnish(stage)
        sshd.admit(near, FAR)
        near.client.add_machine(FAR)
        seats = [
            _seat(near, far, registry.vendor(name), number, remote=(place + number) % 2 == 0)
            for place, name in enumerate(executables)
            for number in range(1, panes + 1)
        ]
        yield World(near, far, sshd, seats)


def _furnish(stage: Stage) -> None:
    stage.paths.make_state()
    stage.paths.config.write_text(CONFIG)
    (stage.home / ".gitconfig").write_text("[user]\nname = Soak\nemail = soak@example.invalid\n")
    for command in (("init", "--initial-branch=main"), ("commit", "--allow-empty", "--message=Begin")):
        subprocess.run(["git", *command, "--quiet"], cwd=stage.project, env=stage.env, check=True)
    (stage.project / ".git/info/exclude").write_text(".aider*\n")  # as aider offers to at its first start


def _seat(near: Stage, far: Stage, vendor: Vendor, number: int, *, remote: bool) -> Seat:
    assert vendor.rehearsal
    stage, name, gateway = far if remote else near, f"{vendor.name}{number}", number % 4 < 2 and bool(vendor.gateway)
    pane = near.client.create(
        vendor.name,
        name=name,
        machine=FAR if remote else None,
        cwd=str(stage.project),
        worktree=name,
        args=[stage.fill(arg) for arg in vendor.rehearsal.args],
        size=[100, 32],
        restart=True,
        gateway=gateway,
        on_limit="continue",
    )
    return Seat(name, pane["name"], stage, vendor, vendor.rehearsal, gateway)
