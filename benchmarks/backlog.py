"""What the backlog costs, beside a shell script that does the same with git and goose's headless mode.

Each task adds one file, in a worktree, and is checked and landed. They run one at a time, so the difference is roost's
own: the sandbox, the CLI's screen, checkpoints, the guard and the queue.
"""

import subprocess
import time
from statistics import median

from benchmarks import rig
from roost.verify.stage import Stage

TASKS, MANY, WAITING = 10, 2000, 20  # the last is seconds
SCRIPT = """
for n in $(seq $0); do
  git worktree add -q -b s$n ../s$n && cd ../s$n
  GOOSE_MODE=auto goose run -q -t "[[run:touch s$n]]" > /dev/null
  sh -c true && git add -A && git commit -qm s$n
  cd "$OLDPWD" && git merge -q --ff-only s$n && git worktree remove ../s$n && git branch -qd s$n || exit 1
done
"""


def timed(stage: Stage, *argv: str) -> float:
    began = time.perf_counter()
    subprocess.run(argv, cwd=stage.project, env=stage.env, check=True, capture_output=True)
    return time.perf_counter() - began


def main() -> None:
    with Stage(rig.fetch_and_seal("goose")) as stage:
        client, folder = stage.client, str(stage.project)
        (stage.home / ".gitconfig").write_text("[user]\nname = Bench\nemail = bench@example.invalid\n")
        (stage.project / ".roost.toml").write_text("check = 'true'\n[tasks]\nvendor = ['goose']\nthen = 'land'\n")
        timed(stage, "sh", "-c", "git init -b main && git add -A && git commit -m First")
        client.trust(folder)
        script = timed(stage, "sh", "-c", SCRIPT, str(TASKS)) / TASKS
        client.add_tasks([{"text": f"Task {n}\n[[run:touch t{n}]]"} for n in range(TASKS)], folder)
        own = (timed(stage, "roost", "tasks", "start", "--jobs", "1") + timed(stage, "roost", "tasks", "wait")) / TASKS
        rig.header("Measure", "Script", "roost", "Target")
        rig.row("One task", f"{script:.2f} s", f"{own:.2f} s", "2 s more")

        client.add_tasks([{"name": "slow", "text": f"[[think:{10 * WAITING}]]"}], folder)
        client.add_tasks([{"text": f"Later {n}", "after": ["slow"]} for n in range(MANY - TASKS - 1)], folder)
        rig.until(lambda: any(pane["state"] == "working" for pane in client.panes()))
        time.sleep(2)
        calls = len(stage.model.calls)
        share = rig.cpu_share(rig.roost_processes(stage), lambda: time.sleep(WAITING))
        rig.row("While a model thinks", "", f"{share:.2f}% of a core, {len(stage.model.calls) - calls} calls", "1%, 0")
        listing = median(timed(stage, "roost", "tasks") for _ in range(9))
        rig.row(f"`roost tasks`, of {MANY:,}", "", f"{listing * 1000:.0f} ms", "300 ms")
