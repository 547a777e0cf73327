"""`python -m benchmarks.soak` runs one group of vendors, prints a table of the result, and exits 1 on a breach."""

import pickle
import shutil
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext, suppress
from pathlib import Path

import click

from benchmarks import rig
from benchmarks.soak import audit, leaks
from benchmarks.soak.evidence import Evidence, gather
from benchmarks.soak.faults import Faults, busy_cores
from benchmarks.soak.users import Users
from benchmarks.soak.world import FAR, World, staged


@click.command()
@click.option("--vendors", default="goose,claude,codex", show_default=True)
@click.option("--panes", default=2, show_default=True, help="For each vendor.")
@click.option("--prompts", default=1020, show_default=True, help="In all.")
@click.option("--kill-every", default=4.0, show_default=True, help="Seconds, on average.")
@click.option("--seed", default=1, show_default=True)
@click.option("--busy", is_flag=True, help="Keep every core busy meanwhile.")
@click.option("--keep", type=Path, help="After a breach, copy the evidence and both machines' files to this folder.")
def main(vendors: str, panes: int, prompts: int, kill_every: float, seed: int, busy: bool, keep: Path | None) -> None:
    executables, began = rig.fetch_and_seal(*vendors.split(",")), time.monotonic()
    with busy_cores() if busy else nullcontext(), staged(executables, panes) as world:
        users, faults = Users(world, seed), Faults(world, seed, kill_every)
        found = _soak(world, users, faults, share=-(-prompts // len(world.seats)))
        evidence = {seat.address: gather(seat, users, faults) for seat in world.seats}
        found += [f"{pane}: {breach}" for pane, each in evidence.items() for breach in audit.breaches(each)]
        found += [f"{pane} was stuck: {shown}" for pane, shown in users.stuck.items()]
        found += [f"nobody expected the question of {shown}" for shown in users.surprises.values()]
        found += [*leaks.tracebacks(world.near), *leaks.tracebacks(world.far)]
        if found and keep:
            _keep(world, evidence, keep)
        found += _clear(world)
    outcomes = sum(map(audit.outcomes, evidence.values()), Counter[str]())
    kills = users.killed + Counter(kill.victim for kill in faults.kills)
    group = ", ".join(executables) + " (busy cores)" * busy
    rig.header("Group", "Prompts", "Time", "Kills", "Outcomes", "Breaches")
    rig.row(group, outcomes.total(), f"{time.monotonic() - began:.0f} s", _told(kills), _told(outcomes), len(found))
    for breach in found:
        print(breach)
    sys.exit(bool(found))


def _soak(world: World, users: Users, faults: Faults, share: int) -> list[str]:
    """Send each pane its share. The same daemons serve the last two quarters, so that their growth can be seen."""
    stages, footprints = (world.near, world.far), []
    for count in (share - 2 * (share // 4), share // 4, share // 4):
        _round(world, users, faults, count - 1)
        _round(world, users, None, 1)
        faults.spare_daemons = True
        footprints.append([leaks.footprint(stage) for stage in stages])
    return [breach for pair in zip(*footprints[1:], strict=True) for breach in leaks.growth(*pair)]


def _round(world: World, users: Users, faults: Faults | None, count: int) -> None:
    done = threading.Event()
    with ThreadPoolExecutor(len(world.seats) + 2) as pool:
        others = [pool.submit(users.answer, done), *([pool.submit(faults.strike, done)] if faults else [])]
        try:
            for script in [pool.submit(users.send, seat, count) for seat in world.seats]:
                script.result()
        finally:
            done.set()
        for other in others:
            other.result()


def _clear(world: World) -> list[str]:
    for seat in world.seats:
        world.near.client.remove(seat.address)
    world.near.client.remove_machine(FAR)
    return [*leaks.orphans(world.near), *leaks.orphans(world.far)]


def _keep(world: World, evidence: dict[str, Evidence], folder: Path) -> None:
    for name, stage in (("near", world.near), ("far", world.far)):
        with suppress(shutil.Error):  # all but the sockets has been copied
            shutil.copytree(stage.folder, folder / name, symlinks=True, dirs_exist_ok=True)
    (folder / "evidence.pickle").write_bytes(pickle.dumps(evidence))


def _told(counts: Counter[str]) -> str:
    return ", ".join(f"{count} {what}" for what, count in counts.most_common())


main()
