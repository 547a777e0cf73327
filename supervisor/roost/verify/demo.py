"""`roost demo`: real panes on a stage."""

import os
import shlex
import subprocess
from collections.abc import Iterator
from typing import TypedDict

from roost.catalog import registry
from roost.errors import RoostError
from roost.vendor import Vendor
from roost.verify.stage import Stage
from roost.verify.trial import PATIENCE

WELCOME = """Three real agents on a scripted model: `deploy` is asking, and `tests` is at work.

- Ctrl+B a goes to the one that needs you, and Ctrl+B ? lists the keys.
- Ctrl+B d ends the demo, and removes all that it made.

Script me with `[[say:TEXT]]`, `[[run:COMMAND]]`, `[[slow:SECONDS]]` or `[[fail:401]]`."""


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
    yield roost("ls")


def workspace(stage: Stage, vendor: str) -> int:
    """Open the workspace on the story's pane, which has finished, on one at work and on one that asks."""
    stage.model.unscripted = WELCOME
    stage.client.send("api", "What is this?")
    prompts = {
        "tests": "Fix the flaky test. [[slow:120]] [[say:It is fixed.]]",
        "deploy": "Ship it. [[run:echo shipped]] [[say:Shipped.]]",
    }
    for name, prompt in prompts.items():
        stage.client.create(vendor, name=name, cwd=str(stage.project), prompt=prompt)
    stage.client.wait("deploy", "awaiting_input", timeout=PATIENCE)
    terminal = {name: os.environ[name] for name in ("TERM", "COLORTERM", "NO_COLOR") if name in os.environ}
    return subprocess.call(["roost", "attach"], env=stage.env | terminal, cwd=stage.project)
