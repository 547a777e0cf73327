"""Make docs/workspace.svg from a real run: goose panes against the scripted model, seen through `roost attach`."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import svg

from roost.catalog import registry
from roost.terminal.screen import Colors
from roost.ui.layout import Split, Tab, dump
from roost.verify.install import install
from roost.verify.sandbox import seal
from roost.verify.stage import Stage

ROOT = Path(__file__).parents[1]
sys.path.append(str(ROOT / "tests"))

from ui.outer import Outer  # noqa: E402

HUES = "2a2e36 e8737d 98c379 e5c07b 61afef c678dd 56b6c2 c8ccd4 6b7280 f08a93 a9d68b f0d08f 7dbdf5 d59be8 72cad4 ffffff"
COLORS = Colors((208, 212, 220), (22, 24, 29), [tuple(bytes.fromhex(hue)) for hue in HUES.split()])
SIZE = (120, 30)

# Each pane's project, its prompt, and the state that the prompt leads to.
PANES = {
    "api": ("shop", "Add a health check. [[run:pytest tests/test_health.py]]", "awaiting_input"),
    "checkout": ("shop", "Why is the cart slow? [[think:600]]", "working"),
    "docs": ("shop", "Proofread the README. [[say:I fixed two typos and a dead link.]]", "idle"),
    "search": ("site", "Index the blog. [[think:600]]", "working"),
    "styles": ("site", None, "idle"),
}


@contextmanager
def busy_workspace() -> Iterator[Stage]:
    goose = install(registry.vendor("goose"), None)
    seal()
    with Stage({"goose": goose}) as stage:
        client, ids = stage.client, {}
        for name, (project, _, _) in PANES.items():
            (folder := stage.home / project).mkdir(exist_ok=True)
            ids[name] = client.create("goose", name=name, cwd=str(folder), size=[90, 20])["id"]
        for name, (_, prompt, state) in PANES.items():
            sent = prompt and client.send(name, prompt)
            if sent and state == "idle":
                client.turn_of(sent["id"], timeout=60)
            client.wait(name, state, timeout=60)
        client.send("checkout", "Then write a test for it.")
        tabs = [Tab(Split(False, 0.72, ids["api"], ids["docs"]))]
        client.save_layout({**client.layout(), "document": {"tabs": dump(tabs), "focus": ids["api"]}})
        yield stage


def shoot(outer: Outer, colors: Colors) -> str:
    settled = time.monotonic() + 1
    outer.until(lambda: time.monotonic() > settled)
    screen = outer.terminal.screen
    return svg.picture(screen.history(0), screen.cols, colors)


if __name__ == "__main__":
    with busy_workspace() as stage, Outer(stage, size=SIZE, colors=COLORS) as outer:
        outer.shows("asking")
        outer.shows(" 9s")
        (ROOT / "docs/workspace.svg").write_text(shoot(outer, COLORS))
