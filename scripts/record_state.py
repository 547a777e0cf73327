"""Record this release's state folder as `fixtures/state/VERSION/`, with what roost said of it. Run once a release."""

import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

import psutil

import roost
from roost.catalog import registry
from roost.client import Client
from roost.system import processes
from roost.ui import layout
from roost.verify.install import install
from roost.verify.network_seal import seal
from roost.verify.stage import Stage

REPOSITORY = Path(__file__).parents[1]
CONFIG = """scrollback = 5000

[restart]
attempts = 3

[vendors.goose]
model = "gpt-4.1"

[policy]
allow = ["touch *"]
deny = ["rm -rf *"]
"""
OF_ALL = ("panes", "layout", "tasks")  # methods of the client
OF_EACH_PANE = ("turns", "queue", "screen", "audit", "failed")


def main() -> None:
    goose, target = install(registry.vendor("goose")), REPOSITORY / "fixtures/state" / roost.__version__
    assert seal()
    with Stage({"goose": goose}) as stage:
        stage.paths.make_state()
        stage.paths.config.write_text(CONFIG)
        _run_a_backlog(stage)
        _use(stage)
        said = _said(stage.client)
        daemon = psutil.Process(stage.client.daemon()["pid"])
        daemon.terminate()
        while processes.is_alive(daemon):
            time.sleep(0.01)
        # git cannot keep a worktree in a commit. The tests of upgrades make those with the release itself.
        left_out = shutil.ignore_patterns("*.sock", "*.lock", "*.log", "worktrees")
        shutil.copytree(stage.paths.state, target / "state", ignore=left_out)
        shutil.copy(stage.paths.config, target)
        (target / "said.json").write_text(json.dumps(said, indent=1, ensure_ascii=False) + "\n")
    for file in filter(Path.is_file, target.rglob("*")):
        for own in (REPOSITORY, Path.home(), sys.prefix):
            assert f"{own}/".encode() not in file.read_bytes(), f"{file} names {own}"


def _make_repository(stage: Stage, folder: Path) -> None:
    identity = (("config", "user.name", "Test"), ("config", "user.email", "test@example.invalid"))
    for command in (("init", "--initial-branch=main"), *identity, ("add", "."), ("commit", "--allow-empty", "-mBegin")):
        subprocess.run(["git", *command], cwd=folder, env=stage.env, check=True, capture_output=True)


def _run_a_backlog(stage: Stage) -> None:
    """Leave a task that has landed, one that was dropped, and two that wait."""
    (shop := stage.home / "shop").mkdir()
    (shop / ".roost.toml").write_text('check = "test ! -e broken"\n')
    _make_repository(stage, shop)
    client, options = stage.client, {"vendor": ["goose"], "then": "land", "sandbox": False}
    client.trust(str(shop), sandbox=False)
    client.add_tasks([{"name": "prices", "text": "List the prices\n[[run:touch prices.md]]"}], str(shop), **options)
    client.start_backlog(str(shop), budget={"tokens": 200_000})
    [task] = client.wait_for_backlog(timeout=120)
    assert task["state"] == "done", task["why"]
    client.pause_backlog(str(shop))
    later = [{"name": "tax", "text": "Añade el IVA"}, {"name": "totals", "text": "Sum them", "after": ["tax"]}]
    client.add_tasks([*later, {"name": "coupons", "text": "Add coupons"}], str(shop), **options)
    client.drop_task("coupons")


def _use(stage: Stage) -> None:
    """Leave something of each kind that roost keeps for a pane."""
    client, cwd = stage.client, str(stage.project)
    _make_repository(stage, stage.project)
    client.create("goose", name="gone", cwd=cwd, team="shop")
    client.turn_of(client.send("gone", "[[say:What it spent outlasts it.]]")["id"])
    client.remove("gone")
    client.create(
        "goose", name="api", cwd=cwd, team="shop", budget={"tokens": 90_000}, args=["--max-turns", "9"], gateway=True
    )
    client.set_team_budget("shop", {"tokens": 500_000})
    for text in ("[[run:rm -rf build]]", "[[say:Añadido ✓]]", "[[fail:401]]", "[[run:touch notes.md]]"):
        client.turn_of(client.send("api", text)["id"])
    client.wait("api", "idle")
    client.undo("api")
    for text in ("[[think:30]]", "still queued"):
        client.send("api", text)
    client.create("shell", name="build", cwd=cwd, args=["sh", "-c", "echo broken; exit 3"])
    client.wait("build", "exited")
    client.stop("api")
    tabs = [layout.Tab(layout.Split(True, 0.6, *(pane["id"] for pane in client.panes())), "work")]
    client.save_layout({"revision": 0, "document": {"tabs": layout.dump(tabs)}})


def _said(client: Client) -> dict[str, object]:
    names = [pane["name"] for pane in client.panes()]
    of_each = {what: [getattr(client, what)(name) for name in names] for what in OF_EACH_PANE}
    of_each["calls"] = [client.calls(pane["name"]) for pane in client.panes() if pane["gateway"]]
    of_all = {what: getattr(client, what)() for what in OF_ALL}
    return {**of_all, "events": list(client.events()), **of_each}


if __name__ == "__main__":
    main()
