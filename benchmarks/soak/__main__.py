"""`python -m benchmarks.soak`. Exits 1 on any breach."""

import sys
import time
from concurrent.futures import ThreadPoolExecutor

import click
import psutil

from benchmarks import rig
from benchmarks.soak import audit
from benchmarks.soak.load import Load
from roost.verify.stage import Stage

VENDORS = ("goose", "claude", "codex")
POLICY = "[restart]\ndelay = 0.1\nmax_delay = 1\nreset_after = 1\n"
GROWTH = {"descriptors": 4, "MB": 8}  # that the daemon may show between two quiet moments


@click.command()
@click.option("--seed", default=1)
@click.option("--prompts", default=1020)
@click.option("--kill-every", default=4.0, help="Seconds, on average.")
def main(seed: int, prompts: int, kill_every: float) -> None:
    began = time.monotonic()
    with Stage(rig.fetch_and_seal(*VENDORS)) as stage:
        stage.paths.make_state()
        stage.paths.config.write_text(POLICY)
        panes = {f"{vendor}{number}": vendor for vendor in VENDORS for number in (1, 2)}
        for name, vendor in panes.items():
            rig.start(stage, vendor, name, restart=True)
        load, share = Load(stage, seed, {name: [] for name in panes}), -(-prompts // len(panes))
        # One daemon serves the last two rounds, so that its growth can be seen.
        _round(load, share - 2 * (share // 4), kill_every)
        load.spare_daemon = True
        _round(load, share // 4, kill_every)
        before = _footprint(stage)
        _round(load, share // 4, kill_every)
        after = _footprint(stage)

        fates, found = audit.fates(load), list(audit.breaches(load))
        found += [f"the daemon's {what} grew" for what, most in GROWTH.items() if after[what] - before[what] > most]
        for name in panes:
            stage.client.remove(name)
        found += _orphans(stage)
        if "Traceback" in (log := stage.paths.log.read_text()):
            found.append(f"the daemon logged:\n{log[-3000:]}")
    print(f"Seed {seed}: {share * len(panes)} prompts in {time.monotonic() - began:.0f} s.")
    print(f"Killed: {dict(load.kills)}. Prompts: {dict(fates)}. Approved: {len(load.approved)}.")
    print(f"The daemon over the last quarter: {before}, then {after}.")
    print("\n".join(found) or "No breach.")
    sys.exit(bool(found))


def _round(load: Load, count: int, kill_every: float) -> None:
    """Ends with every pane idle, and no fault under way."""
    for faults, prompts in ((True, count - 1), (False, 1)):
        load.done.clear()
        with ThreadPoolExecutor(len(load.sent) + 2) as pool:
            others = [pool.submit(load.answer), *([pool.submit(load.kill, kill_every)] if faults else [])]
            try:
                for user in [pool.submit(load.use, pane, prompts) for pane in load.sent]:
                    user.result()
            finally:
                load.done.set()
            for other in others:
                other.result()


def _footprint(stage: Stage) -> dict[str, int]:
    daemon = psutil.Process(stage.client.daemon()["pid"])
    return {"descriptors": daemon.num_fds(), "MB": round(daemon.memory_info().rss / 1e6)}


def _orphans(stage: Stage) -> list[str]:
    """All that is left once the panes are gone should be the daemon and its nursery."""
    daemon = psutil.Process(stage.client.daemon()["pid"])
    try:
        rig.until(lambda: set(stage.processes()) <= {daemon, *daemon.children()})
    except TimeoutError:
        return [f"orphan: {each.cmdline()}" for each in set(stage.processes()) - {daemon, *daemon.children()}]
    return []


main()
