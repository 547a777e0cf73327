"""The usual number of turns, steps, decisions and tasks, and then ten times that, under a cap on memory.

One real goose pane gets its past through roost's own record code, while no daemon runs.
"""

import resource
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from itertools import islice
from pathlib import Path

import psutil

from benchmarks import rig
from roost.backlog import queries
from roost.backlog.rows import TaskRow
from roost.records import audit, launches
from roost.records.conversation import Conversation
from roost.records.database import Database
from roost.stores.reader import Batch
from roost.system.processes import is_alive
from roost.ui.board import RECENT
from roost.vendor import Event, Prompted, ToolCalled, ToolReturned, TurnEnded, Usage
from roost.verify.stage import Stage

TURNS, STEPS, TASKS, DECISIONS = 2000, 2000, 2000, 25_000  # as usual; the steps are all in the last turn
CAP = 300 << 20  # bytes of data, for the daemon and for each command
PANE, WORDS = "old", "Some words of the kind that a prompt or a reply has. " * 6
Figures = dict[str, tuple[float, int | None]]  # by measure: seconds, and the daemon's peak in MB


def conversation(turns: int, steps: int) -> Iterator[Event]:
    for turn in range(1, turns + 1):
        yield Prompted(f"{turn}. {WORDS}", key=f"old-{turn}")
        for key in (f"old-{turn}-{step}" for step in range(steps if turn == turns else 0)):
            yield ToolCalled("shell", {"command": f"pytest -q tests/test_{key}.py"}, key=key)
            yield ToolReturned("1 passed", key=key)
        yield Usage(input=20_000, output=500, model="gpt-4o", key=f"old-{turn}")
        yield TurnEnded("completed", reply=WORDS)


def add_turns(db: Database, pane: int, times: int) -> None:
    launch = launches.current(db, pane)
    binding = launch and launches.last_binding(db, launch)
    assert binding
    events = conversation(TURNS * times, STEPS * times)
    while batch := list(islice(events, 50)):
        binding = Conversation(db, pane, ()).apply(binding, Batch(batch, binding.cursor, False, []))
    db.run("UPDATE turns SET announced = 1, judged = 1")  # as a daemon that had seen them would have
    db.run("UPDATE workplaces SET measured = (SELECT max(id) FROM turns)")


def add_decisions(db: Database, pane: int, times: int) -> None:
    for number in range(DECISIONS * times):
        told = {"at": time.time(), "command": f"pytest -q tests/test_{number}.py", "by": "policy", "rule": "pytest *"}
        audit.add(db, pane, f"old-{number}", told | {"decision": "allow" if number % 100 else "deny"})


def add_tasks(db: Database, project: Path, times: int) -> None:
    """A fifth of them wait, each for the one before. The rest were done over the past year."""
    count = TASKS * times
    for number in range(count):
        done = {"state": "done", "cleaned": True, "attempts": 1, "cost": 0.5, "landed_as": f"{number:040x}"}
        task = TaskRow(
            project=str(project),
            name=f"task-{number}",
            title=WORDS[:60],
            vendors=["goose"],
            most_tries=3,
            changed_at=time.time() - 365 * 86400 * (1 - number / count),
            **(done if number < count * 0.8 else {"after": [f"task-{number - 1}"]}),
        )
        queries.add(db, task, WORDS)


def capped(stage: Stage, *args: str) -> None:
    """Run a command under the cap, which a daemon that it starts inherits."""
    cap = partial(resource.setrlimit, resource.RLIMIT_DATA, (CAP, CAP))
    done = subprocess.run(["roost", *args], cwd=stage.project, env=stage.env, capture_output=True, preexec_fn=cap)
    assert done.returncode == 0, done.stderr.decode()


def timed(work: Callable[[], object], daemon: int | None = None) -> tuple[float, int | None]:
    if daemon:
        Path(f"/proc/{daemon}/clear_refs").write_text("5")  # which resets its peak
    began = time.perf_counter()
    work()
    took = time.perf_counter() - began
    return took, daemon and int(Path(f"/proc/{daemon}/status").read_text().split("VmHWM:")[1].split()[0]) // 1000


def measure(stage: Stage, times: int) -> Figures:
    client, figures = stage.client, Figures()
    subprocess.run(["git", "init", "--quiet"], cwd=stage.project, env=stage.env, check=True)
    rig.start(stage, "goose", PANE)
    client.turn_of(client.send(PANE, "hello")["id"], timeout=rig.PATIENCE)
    pane, daemon = client.pane(PANE)["id"], psutil.Process(client.daemon()["pid"])
    daemon.kill()
    rig.until(lambda: not is_alive(daemon))
    with closing(Database(stage.paths.database)) as db, db.transaction():
        figures["Recording the turns"] = timed(partial(add_turns, db, pane, times))
        figures["Recording the decisions"] = timed(partial(add_decisions, db, pane, times))
        figures["Recording the tasks"] = timed(partial(add_tasks, db, stage.project, times))
    figures["Adoption"] = timed(partial(capped, stage, "ls"))
    pid, get = client.daemon()["pid"], partial(client._call, "GET")
    assert client.pane(PANE)["usage"]["output"] >= 500 * TURNS * times

    def command(line: str) -> None:
        figures[f"`roost {line}`"] = timed(partial(capped, stage, *line.split()), pid)

    for line in ("ls", f"turns {PANE}", f"turns {PANE} --steps", "audit", "audit --json", "tasks", "report"):
        command(line)
    figures["The board's tasks"] = timed(partial(client.tasks, since=time.time() - RECENT), pid)
    figures["The page's conversation"] = timed(
        partial(get, f"/v1/panes/{PANE}/turns", before=1 << 50, limit=20, steps=1), pid
    )
    command(f"send {PANE} again --wait")
    command(f"rm {PANE}")
    assert client.daemon()["pid"] == pid and "Traceback" not in stage.paths.log.read_text()
    return figures


def main() -> None:
    executables, runs = rig.fetch_and_seal("goose"), []
    for times in (1, 10):
        with Stage(executables) as stage:
            runs.append(measure(stage, times))
    rig.header("Measure", "1x", "10x", "The daemon's peak at 1x", "At 10x")
    for name in runs[0]:
        times, peaks = zip(*(run[name] for run in runs), strict=True)
        rig.row(name, *(f"{each * 1000:,.0f} ms" for each in times), *(f"{each} MB" if each else "" for each in peaks))
