"""`python -m benchmarks.soak` runs one group of vendors, prints a table of the result, and exits 1 on a breach."""

import pickle
import shutil
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext, suppress
from itertools import cycle
from pathlib import Path

import click

from benchmarks import rig
from benchmarks.soak import audit, landed, leaks
from benchmarks.soak.backlog import Backlog
from benchmarks.soak.evidence import gather, gather_base, probe_reports
from benchmarks.soak.faults import Faults, busy_cores
from benchmarks.soak.users import Users
from benchmarks.soak.world import FAR, World, staged

Lot = tuple[Backlog, int]  # so many tasks for that backlog


@click.command()
@click.option("--vendors", default="goose,claude,codex", show_default=True)
@click.option("--panes", default=2, show_default=True, help="For each vendor.")
@click.option("--prompts", default=1020, show_default=True, help="In all.")
@click.option("--tasks", type=int, help="In all. By default, one for every 20 prompts.")
@click.option("--kill-every", default=4.0, show_default=True, help="Seconds, on average.")
@click.option("--seed", default=1, show_default=True)
@click.option("--busy", is_flag=True, help="Keep every core busy meanwhile.")
@click.option("--keep", type=Path, help="After a breach, copy the evidence and both machines' files to this folder.")
def main(
    vendors: str,
    panes: int,
    prompts: int,
    tasks: int | None,
    kill_every: float,
    seed: int,
    busy: bool,
    keep: Path | None,
) -> None:
    executables, began = rig.fetch_and_seal(*vendors.split(",")), time.monotonic()
    with busy_cores() if busy else nullcontext(), staged(executables, panes, seed) as world:
        users, faults = Users(world, seed), Faults(world, seed, kill_every)
        with_shell = list({seat.vendor.name: 0 for seat in world.seats if "[[run:" in seat.rehearsal.tool_prompt})
        backlogs = [Backlog(users.client, machine, with_shell) for machine in world.machines]
        lots = _lots(backlogs, prompts // 20 if tasks is None else tasks) if with_shell else []
        found = _soak(world, users, faults, -(-prompts // len(world.seats)), lots)
        evidence = {seat.address: gather(seat, users, faults) for seat in world.seats}
        found += [f"{pane}: {breach}" for pane, each in evidence.items() for breach in audit.breaches(each)]
        found += [f"{pane} was stuck: {shown}" for pane, shown in users.stuck.items()]
        found += [f"nobody expected the question of {shown}" for shown in users.surprises.values()]
        bases, probes = [], 0
        for backlog in backlogs:
            machine = backlog.machine
            own = {seat.name: evidence[seat.address] for seat in world.seats if seat.stage is machine.stage}
            bases.append(base := gather_base(backlog, own, faults))
            probes += len(reports := probe_reports(machine.stage.project))
            there = [*landed.breaches(base), *machine.decoys.breaches(reports), *leaks.tracebacks(machine.stage)]
            there += [f"the backlog stalled: {backlog.stalled}"] if backlog.stalled else []
            found += [f"{machine.name or 'near'}: {breach}" for breach in there]
        if found and keep:
            _keep(world, (evidence, bases), keep)
        found += _clear(world)
    outcomes = sum(map(audit.outcomes, evidence.values()), Counter[str]())
    kills = users.killed + Counter(kill.victim for kill in faults.kills)
    group = ", ".join(executables) + " (busy cores)" * busy
    cells = {
        "Group": group,
        "Prompts": outcomes.total(),
        "Time": f"{time.monotonic() - began:.0f} s",
        "Kills": _told(kills),
        "Outcomes": _told(outcomes),
        "Tasks": _told(Counter(task["state"] for base in bases for task in base.tasks.values())),
        "Panes' landings": sum(len(base.landings) for base in bases),
        "Prompts refused": sum(map(audit.limits_met, evidence.values())),
        "Tries for the decoys": probes,
        "Breaches": len(found),
    }
    rig.header(*cells)
    rig.row(*cells.values())
    for breach in found:
        print(breach)
    sys.exit(bool(found))


def _lots(backlogs: list[Backlog], tasks: int) -> list[Lot]:
    """Ten tasks at a time, on the machines by turns."""
    return list(zip(cycle(backlogs), (min(10, left) for left in range(tasks, 0, -10))))


def _soak(world: World, users: Users, faults: Faults, share: int, lots: list[Lot]) -> list[str]:
    """Send each pane its share. The same daemons serve the last two quarters, so that their growth can be seen."""
    stages, footprints = [machine.stage for machine in world.machines], []
    for count, some in zip(_half_and_quarters(share), _half_and_quarters(len(lots)), strict=True):
        _round(world, users, faults, count - 1, lots[:some])
        _round(world, users, None, 1, [])
        lots = lots[some:]
        faults.spare_daemons = True
        footprints.append([leaks.footprint(stage) for stage in stages])
    return [breach for pair in zip(*footprints[1:], strict=True) for breach in leaks.growth(*pair)]


def _half_and_quarters(count: int) -> tuple[int, int, int]:
    return count - 2 * (count // 4), count // 4, count // 4


def _round(world: World, users: Users, faults: Faults | None, count: int, lots: list[Lot]) -> None:
    def keep_backlogs() -> None:
        for backlog, tasks in lots:
            backlog.work_through(tasks)

    done = threading.Event()
    with ThreadPoolExecutor(len(world.seats) + 3) as pool:
        others = [pool.submit(users.answer, done), *([pool.submit(faults.strike, done)] if faults else [])]
        try:
            for script in [pool.submit(keep_backlogs), *(pool.submit(users.send, seat, count) for seat in world.seats)]:
                script.result()
        finally:
            done.set()
        for other in others:
            other.result()


def _clear(world: World) -> list[str]:
    for seat in world.seats:
        world.near.client.remove(seat.address)
    world.near.client.remove_machine(FAR)
    for stage in (machine.stage for machine in world.machines):
        if stage.client.tasks():
            stage.client.pause_backlog(str(stage.project))
    return [orphan for machine in world.machines for orphan in leaks.orphans(machine.stage)]


def _keep(world: World, evidence: object, folder: Path) -> None:
    for machine in world.machines:
        with suppress(shutil.Error):  # all but the sockets has been copied
            shutil.copytree(machine.stage.folder, folder / (machine.name or "near"), symlinks=True, dirs_exist_ok=True)
    (folder / "evidence.pickle").write_bytes(pickle.dumps(evidence))


def _told(counts: Counter[str]) -> str:
    return ", ".join(f"{count} {what}" for what, count in counts.most_common())


main()
