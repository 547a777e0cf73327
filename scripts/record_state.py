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
OF_EACH_PANE = ("turns", "queue", "screen", "audit", "failed")  # methods of the client


def main() -> None:
    goose, target = install(registry.vendor("goose")), REPOSITORY / "fixtures/state" / roost.__version__
    assert seal()
    with Stage({"goose": goose}) as stage:
        stage.paths.make_state()
        stage.paths.config.write_text(CONFIG)
        _use(stage)
        said = _said(stage.client)
        daemon = psutil.Process(stage.client.daemon()["pid"])
        daemon.terminate()
        while processes.is_alive(daemon):
            time.sleep(0.01)
        shutil.copytree(stage.paths.state, target / "state", ignore=shutil.ignore_patterns("*.sock", "*.lock", "*.log"))
        shutil.copy(stage.paths.config, target)
        (target / "said.json").write_text(json.dumps(said, indent=1, ensure_ascii=False) + "\n")
    for file in filter(Path.is_file, target.rglob("*")):
        for own in (REPOSITORY, Path.home(), sys.prefix):
            assert f"{own}/".encode() not in file.read_bytes(), f"{file} names {own}"


def _use(stage: Stage) -> None:
    """Leave something of each kind that roost keeps for a pane."""
    client, cwd = stage.client, str(stage.project)
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    for command in (("init", "--initial-branch=main"), ("commit", "--allow-empty", "--message=Begin")):
        subprocess.run([*git, *command, "--quiet"], cwd=cwd, env=stage.env, check=True)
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
    return {"panes": client.panes(), "layout": client.layout(), "events": list(client.events()), **of_each}


if __name__ == "__main__":
    main()
