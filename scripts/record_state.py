"""Record this release's state folder as `fixtures/state/VERSION/`, with what roost said of it. Run once a release."""

import json
import shutil
import time
from pathlib import Path

import psutil

import roost
from roost.catalog import registry
from roost.system import processes
from roost.ui import layout
from roost.verify.install import install
from roost.verify.sandbox import seal
from roost.verify.stage import Stage

CONFIG = 'scrollback = 5000\n\n[restart]\nattempts = 3\n\n[vendors.goose]\nmodel = "gpt-4.1"\n'


def main() -> None:
    goose, target = install(registry.vendor("goose")), Path(__file__).parents[1] / "fixtures/state" / roost.__version__
    assert seal()
    with Stage({"goose": goose}) as stage:
        client, cwd = stage.client, str(stage.project)
        stage.paths.make_state()
        stage.paths.config.write_text(CONFIG)
        client.create("goose", name="api", cwd=cwd, team="shop", budget={"tokens": 90_000}, args=["--max-turns", "9"])
        for text in ("[[say:Añadido ✓]]", "[[fail:401]]"):
            client.turn_of(client.send("api", text)["id"])
        for text in ("[[think:30]]", "still queued"):
            client.send("api", text)
        client.create("shell", name="build", cwd=cwd, args=["sh", "-c", "echo broken; exit 3"])
        client.wait("build", "exited")
        client.stop("api")
        tabs = [layout.Tab(layout.Split(True, 0.6, *(pane["id"] for pane in client.panes())), "work")]
        client.save_layout({"revision": 0, "document": {"tabs": layout.dump(tabs)}})
        names = [pane["name"] for pane in client.panes()]
        said = {
            "panes": client.panes(),
            "layout": client.layout(),
            "events": list(client.events()),
            **{what: [getattr(client, what)(name) for name in names] for what in ("turns", "queue", "screen")},
        }
        daemon = psutil.Process(client.daemon()["pid"])
        daemon.terminate()
        while processes.is_alive(daemon):
            time.sleep(0.01)
        shutil.copytree(stage.paths.state, target / "state", ignore=shutil.ignore_patterns("*.sock", "*.lock", "*.log"))
        shutil.copy(stage.paths.config, target)
        (target / "said.json").write_text(json.dumps(said, indent=1, ensure_ascii=False) + "\n")


if __name__ == "__main__":
    main()
