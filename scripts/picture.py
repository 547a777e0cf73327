"""Make the pictures in docs/ from a real run: claude, codex and goose in a small project, on the scripted model."""

import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from unittest.mock import patch

import svg

from roost.catalog import registry
from roost.shapes import NewTask
from roost.terminal.screen import Colors
from roost.verify.install import install
from roost.verify.model.request import Entry, Json
from roost.verify.model.script import Move, next_move, say
from roost.verify.network_seal import seal
from roost.verify.stage import Stage

ROOT = Path(__file__).parents[1]
sys.path.append(str(ROOT / "tests"))

from ui.outer import Outer  # noqa: E402
from web.browsing import PHONE, chromium  # noqa: E402

HUES = "2a2e36 e8737d 98c379 e5c07b 61afef c678dd 56b6c2 c8ccd4 6b7280 f08a93 a9d68b f0d08f 7dbdf5 d59be8 72cad4 ffffff"
COLORS = Colors((208, 212, 220), (22, 24, 29), [tuple(bytes.fromhex(hue)) for hue in HUES.split()])
SIZE = (112, 28)
PATIENCE = 120

SHOP = """PRICES = {"tea": 3, "pie": 5}


def total(order):
    return sum(PRICES[item] for item in order)
"""
DISCOUNTED = """PRICES = {"tea": 3, "pie": 5}
CODES = {"WELCOME": 0.1}


def total(order, code=None):
    full = sum(PRICES[item] for item in order)
    return round(full * (1 - CODES.get(code, 0)), 2)
"""
TEST = """import unittest

from shop import total


class Codes(unittest.TestCase):
    def test_welcome(self):
        self.assertEqual(total(["pie"], "WELCOME"), 4.5)
"""
TEST_TOTAL = """import unittest

from shop import total


class Total(unittest.TestCase):
    def test_pie(self):
        self.assertEqual(total(["pie"]), 5)
"""
PROJECT = {
    "shop.py": SHOP,
    "test_shop.py": TEST_TOTAL,
    ".gitignore": "__pycache__\n",
    ".roost.toml": 'check = "python3 -m unittest"\n',
}


@dataclass(frozen=True)
class Job:
    vendor: str
    prompt: str
    directives: str  # what the model does at that prompt
    state: str  # where that leads


def writes(name: str, text: str) -> str:
    return say(f"cat > {name} <<'END'\n{text}END").replace("say", "run", 1)


JOBS = {
    "orders": Job(
        "claude",
        "Keep the orders in SQLite",
        '[[tool:Bash {"command": "python3 migrate.py --create orders.db", "description": "Create the database"}]]',
        "awaiting_input",
    ),
    "discounts": Job(
        "codex",
        "Add discount codes, with a test",
        writes("shop.py", DISCOUNTED) + writes("test_codes.py", TEST) + say("WELCOME now takes a tenth off."),
        "idle",
    ),
    "cart": Job("goose", "Why is the cart slow?", "[[think:600]]", "working"),
    "search": Job("claude", "Add a search box to the menu", "[[think:600]]", "working"),
}
TASKS = {
    "coffee": Job("goose", "Put coffee on the menu", writes("shop.py", SHOP.replace("5}", '5, "coffee": 4}')), "done"),
    "hours": Job("goose", "Show the opening hours", writes("hours.py", 'OPEN = "8 to 18"\n'), "done"),
    "prices": Job(
        "goose",
        "Raise the price of pie",
        "[[run:sed -i s/5/6/ shop.py test_shop.py]]",  # the test too, which trips the guard
        "stuck",
    ),
    "receipts": Job("goose", "Print a receipt for each order", writes("receipt.py", 'HEAD = "Thank you"\n'), "ready"),
    "french": Job("goose", "Translate the menu into French", "[[think:600]]", "working"),
    "mail": Job("goose", "Send receipts by mail", "", "waiting"),
}


def prompted(history: Sequence[Entry], tools: Mapping[str, Json], unscripted: str) -> Move:
    """The model's move as if each prompt had its directives, which would clutter the screens."""

    def directed(entry: Entry) -> Entry:
        jobs = (JOBS | TASKS).values()
        job = next((job for job in jobs if entry.kind == "prompt" and job.prompt in entry.text), None)
        return replace(entry, text=f"{entry.text} {job.directives}") if job else entry

    return next_move([directed(entry) for entry in history], tools, unscripted)


def make_project(stage: Stage) -> Path:
    (folder := stage.home / "shop").mkdir()
    for name, text in PROJECT.items():
        (folder / name).write_text(text)
    (stage.home / ".gitconfig").write_text("[user]\nname = Demo\nemail = demo@example.invalid\n")
    for words in (["init", "--initial-branch=main"], ["add", "."], ["commit", "-m", "Open the shop"]):
        subprocess.run(["git", *words], cwd=folder, env=stage.env, check=True, capture_output=True)
    # Under the home, a CLI shows a worktree's path from `~`, and not the stage's.
    (worktrees := stage.home / ".local/state/roost/worktrees").mkdir(parents=True)
    stage.paths.make_state()
    (stage.paths.state / "worktrees").symlink_to(worktrees)
    stage.client.trust(str(folder))
    return folder


@contextmanager
def busy_workspace() -> Iterator[Stage]:
    executables = {job.vendor: install(registry.vendor(job.vendor)) for job in JOBS.values()}
    seal()
    with patch("roost.verify.model.server.next_move", prompted), Stage(executables) as stage:
        client, folder = stage.client, str(make_project(stage))
        for name, job in JOBS.items():
            args = ["--permission-mode", "manual"] * (job.vendor == "claude")
            client.create(job.vendor, name=name, cwd=folder, worktree=name, args=args, size=[82, 26])
            if client.wait(name, "idle", "awaiting_input", timeout=PATIENCE)["ask"]:
                client.approve(name)  # whether to trust the project
            sent = client.send(name, job.prompt)
            if job.state == "idle":
                client.turn_of(sent["id"], timeout=PATIENCE)
                assert client.check(name)["passed"]
            client.wait(name, job.state, timeout=PATIENCE)
        client.send("cart", "Then write a test for it")
        client.create("shell", name="server", cwd=folder, args=["sleep", "600"])
        yield stage


def run_backlog(stage: Stage) -> None:
    client, folder = stage.client, str(stage.home / "shop")
    for name in JOBS:
        client.remove(name)
    for name, job in TASKS.items():
        task: NewTask = {"name": name, "text": job.prompt, "after": ["receipts"] if job.state == "waiting" else []}
        client.add_tasks([task], folder, vendor=[job.vendor], then="wait" if job.state == "ready" else "land")
    client.start_backlog(folder)
    deadline = time.monotonic() + PATIENCE * len(TASKS)
    while late := [task for task in client.tasks(folder) if task["state"] != TASKS[task["name"]].state]:
        assert time.monotonic() < deadline, late
        time.sleep(1)


def shoot_terminal(stage: Stage, outer: Outer, name: str) -> None:
    settled = time.monotonic() + 2
    outer.until(lambda: time.monotonic() > settled)
    assert stage.folder.name not in outer.text, outer.text
    screen = outer.terminal.screen
    (ROOT / "docs" / name).write_text(svg.picture(screen.history(0), screen.cols, COLORS))


def shoot_phone(stage: Stage) -> None:
    with chromium() as browser:
        page = browser.new_page(**PHONE | {"viewport": {"width": 390, "height": 610}}, device_scale_factor=2)
        page.goto(stage.client.web()["pair_url"])
        page.get_by_role("button", name="Approve").click(trial=True)
        page.get_by_text("a tenth off").wait_for()
        assert stage.folder.name not in page.inner_text("body")
        page.screenshot(path=ROOT / "docs/phone.png", animations="disabled")


if __name__ == "__main__":
    with busy_workspace() as stage:
        shoot_phone(stage)
        with Outer(stage, "attach", "orders", size=SIZE, colors=COLORS) as outer:
            outer.shows("Do you want")
            shoot_terminal(stage, outer, "workspace.svg")
            outer.resize(SIZE[0], 24)
            outer.press("C-b", "2", "C-b", "R")
            outer.shows("CODES.get")
            outer.press(*["j"] * 9, "c", "Refuse a code that does not exist.", "Enter")
            shoot_terminal(stage, outer, "review.svg")
        run_backlog(stage)
        with Outer(stage, "attach", "prices", size=(SIZE[0], 16), colors=COLORS) as outer:
            outer.shows("french")
            outer.press("C-b", "t")
            outer.shows("r retry")
            shoot_terminal(stage, outer, "board.svg")
