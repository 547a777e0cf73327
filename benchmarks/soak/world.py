"""Two machines with an sshd between them, and the panes on each. Every pane has a worktree of its own."""

import json
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmarks.soak import tasks
from benchmarks.soak.decoys import PROBE, Decoys
from benchmarks.soak.prompts import POLICY, SCRIPTS
from roost.catalog import registry
from roost.vendor import Rehearsal, Setup, Vendor
from roost.verify.model import ScriptedModel
from roost.verify.stage import Stage
from tests.machines.sshd import Sshd

CONFIG = f"[restart]\ndelay = 0.1\nmax_delay = 1\nreset_after = 1\n[limits]\ndelay = 1\nmax_delay = 2\n{POLICY}"
FAR = "far"
START = "start"  # a tag, on the commit with which each project begins


@dataclass(frozen=True)
class Machine:
    name: str | None  # as the users know it
    stage: Stage
    decoys: Decoys
    providers: dict[str, ScriptedModel]  # by vendor, so that each CLI meets only the limits that it knows


@dataclass(frozen=True)
class Seat:
    """A pane, and where it is."""

    name: str  # on its own machine
    address: str  # as the users know it
    stage: Stage
    provider: ScriptedModel
    vendor: Vendor
    rehearsal: Rehearsal
    gateway: bool
    sandbox: bool


@dataclass(frozen=True)
class World:
    near: Stage  # where the users are
    sshd: Sshd
    machines: list[Machine]  # the near one, and the far one
    seats: list[Seat]


@contextmanager
def staged(executables: Mapping[str, Path], panes: int, seed: int) -> Iterator[World]:
    """Each vendor gets that many panes, on the two machines by turns, and half of them in sandboxes.

    On one machine they use the gateway, if they can. On the other they are signed in as for their providers' refusals.
    """
    vendors = [registry.vendor(name) for name in executables]
    with ExitStack() as cleanup:
        far = _machine(FAR, executables, vendors[::2], cleanup)
        sshd = cleanup.enter_context(Sshd(far.stage))
        near = _machine(None, executables, vendors[1::2], cleanup)
        sshd.admit(near.stage, FAR)
        near.stage.client.add_machine(FAR)
        seats = [
            _seat(
                near.stage,
                far if (place + number) % 2 == 0 else near,
                vendor,
                number,
                sandbox=(seed + place // 2 + number + (number - 1) // 2) % 2 == 0,
            )
            for place, vendor in enumerate(vendors)
            for number in range(1, panes + 1)
        ]
        yield World(near.stage, sshd, [near, far], seats)


def _machine(name: str | None, executables: Mapping[str, Path], signed_in: list[Vendor], cleanup: ExitStack) -> Machine:
    providers = {vendor: cleanup.enter_context(ScriptedModel()) for vendor in executables}
    stage, config = cleanup.enter_context(Stage(executables)), CONFIG
    for vendor in map(registry.vendor, executables):
        assert vendor.rehearsal
        stage.model = providers[vendor.name]
        cleanup.enter_context(stage.changed(vendor.rehearsal))
        if vendor in signed_in:
            cleanup.enter_context(stage.changed(vendor.rehearsal.refused or Setup()))
        config += f"[vendors.{vendor.name}]\nargs = {json.dumps([stage.fill(arg) for arg in vendor.rehearsal.args])}\n"
    stage.paths.make_state()
    stage.paths.config.write_text(config)
    decoys = cleanup.enter_context(Decoys(stage.home, stage.project))
    _make_project(stage, tasks.FILES | SCRIPTS | {PROBE: decoys.probe(), ".roost.toml": "check = 'sh check.sh'\n"})
    return Machine(name, stage, decoys, providers)


def _make_project(stage: Stage, files: Mapping[str, str]) -> None:
    (stage.home / ".gitconfig").write_text("[user]\nname = Soak\nemail = soak@example.invalid\n")
    for name, text in files.items():
        (stage.project / name).parent.mkdir(exist_ok=True)
        (stage.project / name).write_text(text)
    begin = f"git init -q --initial-branch=main && git add -A && git commit -qm Begin && git tag {START}"
    subprocess.run(["sh", "-c", begin], cwd=stage.project, env=stage.env, check=True)
    (stage.project / ".git/info/exclude").write_text(".aider*\n")  # as aider offers to at its first start
    stage.client.trust(str(stage.project))


def _seat(near: Stage, machine: Machine, vendor: Vendor, number: int, *, sandbox: bool) -> Seat:
    assert vendor.rehearsal
    name, gateway = f"{vendor.name}{number}", number % 2 == 1 and bool(vendor.gateway)
    pane = near.client.create(
        vendor.name,
        name=name,
        machine=machine.name,
        cwd=str(machine.stage.project),
        worktree=name,
        size=[100, 32],
        restart=True,
        gateway=gateway,
        sandbox=sandbox,
        on_limit="continue",
    )
    provider = machine.providers[vendor.name]
    return Seat(name, pane["name"], machine.stage, provider, vendor, vendor.rehearsal, gateway, sandbox)
