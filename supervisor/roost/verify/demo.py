"""`roost demo`: real panes on a stage."""

import os
import shlex
import subprocess
from collections.abc import Callable, Iterator
from typing import TypedDict

from roost.catalog import registry
from roost.errors import RoostError, Unavailable
from roost.sandbox import proof
from roost.vendor import Vendor
from roost.verify.stage import Stage
from roost.verify.trial import PATIENCE

WELCOME = """Real agents on a scripted model: `deploy` is asking, `tests` is at work, and `prices` is done.

- Ctrl+B a goes to the one that needs you, and Ctrl+B ? lists the keys.
- Ctrl+B R, on `prices`, opens its diff: comment on it, undo it or land it.
- Ctrl+B d ends the demo, and removes all that it made.

Script me with `[[say:TEXT]]`, `[[run:COMMAND]]`, `[[slow:SECONDS]]` or `[[fail:401]]`."""

PROJECT = {
    "shop.py": 'PRICES = {"tea": 3}\n\n\ndef total(order):\n    return sum(PRICES[item] for item in order)\n',
    "MENU": "tea\n",
    "check.sh": "grep -qE '^(def )?total' shop.py && exit\n"
    "echo 'shop.py lacks total. [[run:echo \"total = add_up\" >> shop.py]] [[say:Mended.]]'\nexit 1\n",
    ".roost.toml": 'check = "sh check.sh"\n',
}

TIDY = (
    "Give total a plainer name\n[[run:sed -i.old 's/def total/def add_up/' shop.py; rm shop.py.old]] [[say:Renamed.]]"
)
COFFEE = "Add coffee\n[[run:echo coffee >> MENU]] [[say:Added.]]"

DISCOUNTS = (
    "Give a tenth off. [[run:sed -i.old -e 's/(order):/(order, off=0.1):/' -e 's/return /return (1 - off) * /' "
    "shop.py; rm shop.py.old; echo 'Orders get a tenth off.' > NEWS.md]] [[say:Done.]]"
)


class Step(TypedDict):
    about: str | None
    command: str
    printed: str


def demo_vendor() -> Vendor:
    for vendor in registry.load_all()[0]:
        if vendor.rehearsal and vendor.rehearsal.demo:
            return vendor
    raise RoostError("No vendor plugin offers a demo.", "`roost vendors` shows which are broken.")


def story(stage: Stage, vendor: str) -> Iterator[Step]:
    """Run the commands that a script would, and give what each printed."""

    def roost(*words: str, about: str | None = None) -> Step:
        argv = ["roost", *words]
        try:
            done = subprocess.run(
                argv, env=stage.env, cwd=stage.project, input="", capture_output=True, text=True, timeout=PATIENCE
            )
        except subprocess.TimeoutExpired:
            raise RoostError(f"`{shlex.join(argv)}` did not finish.", f"Run `roost vendors verify {vendor}`.") from None
        if done.returncode:
            raise RoostError(f"`{shlex.join(argv)}` failed: {done.stderr.strip()}")
        return Step(about=about, command=shlex.join(argv), printed=done.stdout.rstrip())

    _make_project(stage)
    about = "The project's .roost.toml names a check, which runs only once you trust it."
    try:
        proof.proven(stage.paths)
    except Unavailable as lack:
        sandboxed = False
        yield roost(
            "trust", "--no-sandbox", about=f"{about} This demo leaves out its sandbox and backlog. {lack.message}"
        )
    else:
        sandboxed = True
        yield roost("trust", about=f"{about} It runs in a sandbox.")
    yield roost(
        "new", vendor, "--name", "api", about=f"A real {vendor}, on a scripted model that obeys [[directives]]."
    )
    yield roost("send", "api", "Add a health check. [[say:Added GET /health.]]", "--wait")
    yield roost("send", "api", "Release it. [[run:echo v1.0]] [[say:Released.]]", about="A tool needs approval.")
    yield roost("wait", "api", "--for", "awaiting_input")
    yield roost("show", "api")
    yield roost("approve", "api")
    yield roost("wait", "api", "--for", "idle")
    yield roost("stop", "api", about="The conversation outlives the process.")
    yield roost("resume", "api")
    yield roost("send", "api", "Are you there? [[say:Yes, in the same session.]]", "--wait")
    yield roost("turns", "api", about=f"Replies and tokens come from {vendor}'s own store.")
    yield roost("new", vendor, "--name", "menu", "--worktree", about="Another, in a git worktree of its own.")
    yield roost("send", "menu", "Add pie. [[run:echo pie >> MENU]] [[say:Added.]]")
    yield roost("wait", "menu", "--for", "awaiting_input")
    yield roost("approve", "menu")
    yield roost("wait", "menu", "--for", "done")
    yield roost("diff", "menu", about="Review its work.")
    revision = str(stage.client.diff("menu", patch=False)["revision"])[:10]
    about = "Put that very revision on main, if the check passes on it, and clean up."
    yield roost("land", "menu", "--revision", revision, "-m", "Add pie", "--rm", about=about)
    if sandboxed:
        yield from _backlog(roost, vendor)
    yield roost("ls")


def _backlog(roost: Callable[..., Step], vendor: str) -> Iterator[Step]:
    options = ("--vendor", vendor, "--then", "land")
    about = "A backlog. The first task breaks the check, and is sent the failure to mend."
    yield roost("tasks", "add", TIDY, "--name", "tidy", *options, about=about)
    yield roost("tasks", "add", COFFEE, "--name", "coffee", "--after", "tidy", *options)
    yield roost("tasks", "start")
    yield roost("tasks", "wait")


def _make_project(stage: Stage) -> None:
    (stage.home / ".gitconfig").write_text("[user]\nname = Demo\nemail = demo@example.invalid\n")
    for name, text in PROJECT.items():
        (stage.project / name).write_text(text)
    for words in (["init", "--initial-branch=main"], ["add", *PROJECT], ["commit", "-m", "Open the shop"]):
        subprocess.run(["git", *words], cwd=stage.project, env=stage.env, check=True, capture_output=True)


def populate(stage: Stage, vendor: str, welcome: str = WELCOME) -> None:
    """After the story: a pane that has finished, one at work, one that asks, and one with work to review."""
    stage.model.unscripted = welcome
    stage.client.send("api", "What is this?")
    prompts = {
        "tests": "Fix the flaky test. [[slow:120]] [[say:It is fixed.]]",
        "deploy": "Ship it. [[run:echo shipped]] [[say:Shipped.]]",
    }
    for name, prompt in prompts.items():
        stage.client.create(vendor, name=name, cwd=str(stage.project), prompt=prompt)
    stage.client.wait("deploy", "awaiting_input", timeout=PATIENCE)
    stage.client.create(vendor, name="prices", cwd=str(stage.project), worktree="discounts", prompt=DISCOUNTS)
    stage.client.wait("prices", "awaiting_input", timeout=PATIENCE)
    stage.client.approve("prices")
    stage.client.wait("prices", "idle", timeout=PATIENCE)


def workspace(stage: Stage, vendor: str) -> int:
    populate(stage, vendor)
    terminal = {name: os.environ[name] for name in ("TERM", "COLORTERM", "NO_COLOR") if name in os.environ}
    return subprocess.call(["roost", "attach"], env=stage.env | terminal, cwd=stage.project)
