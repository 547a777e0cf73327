"""What checkpoints and landings cost in a repository of 50,000 files, in 500 folders two deep.

The delay is measured through the daemon, on the real goose: the time from a prompt's `prompt.queued` event to its
`prompt.typing`, less the same with checkpoints off. Each round also times a plain `git status` there.

A landing is timed from the request to its result, less the time of its check, which sleeps for a second. Each is
of three edited files in a worktree, after the first landing has made the clean checkout.

The room is that of the checkpoints' folder on the disk, after turns that each change a line in three files. They are
taken by the daemon's own function, without an agent. A turn's room does not depend on the turns before it, so the
figure for 1,000 is scaled from 50; `main(1000)` takes them all.
"""

import asyncio
import random
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

from benchmarks import rig
from roost.checkouts import store
from roost.checkouts.location import locate
from roost.checkouts.snapshots import Snapshots
from roost.sandbox.launcher import Environment
from roost.verify.stage import Stage

FILES = [f"part{n % 25}/module{n // 25 % 20}/file{n}.py" for n in range(50_000)]
ROUNDS = 7
CHECK = 1  # seconds


def git(stage: Stage, *args: str, given: str = "") -> float:
    began = time.perf_counter()
    subprocess.run(
        ["git", *args], cwd=stage.project, env=stage.env, input=given.encode(), capture_output=True, check=True
    )
    return time.perf_counter() - began


def make_repository(stage: Stage) -> None:
    texts = ((path, f"# {path}\n" + "value = 1\n" * 40) for path in FILES)
    entries = "".join(f"M 100644 inline {path}\ndata {len(text)}\n{text}\n" for path, text in texts)
    (stage.home / ".gitconfig").write_text("[user]\nname = Bench\nemail = bench@example.invalid\n")
    git(stage, "init", "--initial-branch=main")
    git(stage, "fast-import", given=f"commit refs/heads/main\ncommitter b <b> 0 +0000\ndata 0\n{entries}")
    git(stage, "reset", "--hard")
    time.sleep(1)  # git reads again any file that is as new as its index
    git(stage, "status")


def edit(folder: Path, chance: random.Random) -> None:
    for path in chance.sample(FILES, 3):
        with (folder / path).open("a") as file:
            file.write(f"value = {chance.random()}\n")


def until_typed(stage: Stage, listener: rig.Listener, *, checkpoints: bool) -> float:
    stage.paths.config.write_text(f"[work]\ncheckpoints = {str(checkpoints).lower()}\n")
    prompt = stage.client.send("goose", "[[say:ok]]")
    stage.client.turn_of(prompt["id"], timeout=rig.PATIENCE)
    stage.client.wait("goose", "idle", timeout=rig.PATIENCE)
    times = {event["kind"]: event["at"] for _, event in listener.heard if event["data"].get("prompt") == prompt["id"]}
    return times["prompt.typing"] - times["prompt.queued"]


def delays(stage: Stage, chance: random.Random) -> None:
    rig.start(stage, "goose", "goose")
    listener = rig.Listener(stage)
    rig.header("Before the prompt", "`git status`", "Delay", "Ratio", "Target")
    cases: dict[str, Callable[[], None]] = {
        "All is committed": lambda: None,
        "Three files were edited since the last turn": lambda: edit(stage.project, chance),
        "There are edits, but none since the last turn": lambda: None,
    }
    for case, prepare in cases.items():
        statuses, on, off = [], [], []
        for _ in range(ROUNDS):
            prepare()
            statuses.append(git(stage, "status"))
            on.append(until_typed(stage, listener, checkpoints=True))
            off.append(until_typed(stage, listener, checkpoints=False))
        status, delay = median(statuses), median(on) - median(off)
        rig.row(case, f"{status * 1000:.0f} ms", f"{delay * 1000:.0f} ms", f"{delay / status:.2f}", "1.5")
    listener.close()


def landings(stage: Stage, chance: random.Random) -> None:
    git(stage, "commit", "--all", "--message=Edits")
    (stage.project / ".roost.toml").write_text(f"check = 'sleep {CHECK}'")
    stage.client.trust(str(stage.project))
    folders = {
        name: Path(stage.client.create("shell", name=name, cwd=str(stage.project), worktree=True)["cwd"])
        for name in "ab"
    }

    def land(name: str) -> float:
        edit(folders[name], chance)
        revision = stage.client.diff(name)["revision"]
        time.sleep(1)  # as the diff is read
        began = time.perf_counter()
        assert stage.client.land(name, revision=revision)["landed"]
        return time.perf_counter() - began - CHECK

    land("a"), land("b")
    rig.header("A landing", "`git status`", "Added to its check", "Ratio", "Target")
    for case, names in {"On the base as it was": "b" * ROUNDS, "On a base that has moved": "ab" * 4}.items():
        statuses, added = zip(*((git(stage, "status"), land(name)) for name in names), strict=True)
        status, delay = median(statuses), median(added)
        rig.row(case, f"{status * 1000:.0f} ms", f"{delay * 1000:.0f} ms", f"{delay / status:.2f}", "3")


async def room(stage: Stage, chance: random.Random, turns: int) -> None:
    checkout = locate(stage.project)
    assert checkout
    borrowing, folder = (
        store.borrowing(checkout, stage.paths, Environment(stage.env)),
        store.store_of(checkout, stage.paths),
    )
    before, trees, snapshots = store.size(folder), [], Snapshots()
    for _ in range(turns):
        edit(stage.project, chance)
        trees.append((await snapshots.take(borrowing, checkout))["tree"])
    loose, packed = store.size(folder) - before, await store.pack(borrowing, folder, trees)
    rig.header("Room for 1,000 turns", "As written", "Once packed", "Target")
    rig.row(f"From {turns:,}", *(f"{size / turns / 1000:.1f} MB" for size in (loose, packed)), "50 MB")


def main(turns: int = 50) -> None:
    chance = random.Random(0)
    with Stage(rig.fetch_and_seal("goose")) as stage:
        make_repository(stage)
        delays(stage, chance)
        print()
        landings(stage, chance)
        print()
        asyncio.run(room(stage, chance, turns))
