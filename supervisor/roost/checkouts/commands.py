"""Running a user's commands: with a deadline, no input, and only the end of their output kept."""

import asyncio
import re
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace

from roost import shapes
from roost.checkouts import confining, import_path
from roost.errors import Invalid
from roost.sandbox import launcher
from roost.sandbox.engine import Command
from roost.sandbox.launcher import Environment
from roost.system.paths import Paths
from roost.text import CONTROL

KEPT = 8 << 10  # bytes of a check's output
EXEC_LIMIT, EXEC_KEPT = 3600, 1 << 20  # seconds, and bytes
STYLE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\)|\([0-B])")


async def run(
    argv: Sequence[str],
    folder: str,
    environment: Environment,
    sandbox: Paths | None,
    *,
    limit: float = EXEC_LIMIT,
    kept: int = EXEC_KEPT,
    own_git: bool = False,
) -> shapes.Ran:
    """With `sandbox`, which is roost's own paths, it is confined."""
    if not argv:
        raise Invalid("The command is empty.")
    command, confined, cleanup = Command(list(argv), dict(environment.variables)), None, ExitStack()
    try:
        if sandbox:
            entering = confining.confined(sandbox, command, folder, own_git=own_git, beside=environment.beside)
            confined = await asyncio.to_thread(cleanup.enter_context, entering)
            command = confined.command
        else:
            imports = await asyncio.to_thread(import_path.variables, [folder, *environment.beside], command.env)
            command = Command(command.argv, command.env | imports)
        done = await launcher.run(
            command.argv, folder, replace(environment, variables=command.env), limit=limit, last=kept
        )
    except (OSError, ValueError) as error:
        raise Invalid(f"Cannot run {argv[0]!r} in {folder}: {error}.") from None
    finally:
        await asyncio.to_thread(cleanup.close)
    output = done.output.decode(errors="replace")
    if confined and done.status and (hints := await asyncio.to_thread(confined.hints, output[-KEPT:])):
        output = f"{output.rstrip()}\n{hints}\n"
    return shapes.Ran(exit_code=done.status, output=output)


async def run_line(
    command: str, folder: str, environment: Environment, sandbox: Paths | None, limit: float
) -> shapes.Ran:
    """A line for the shell. Its output is plain text, fit to show and to put in a prompt."""
    ran = await run(["/bin/sh", "-c", command], folder, environment, sandbox, limit=limit, kept=KEPT, own_git=True)
    lines = [line.rstrip("\r").rpartition("\r")[2] for line in STYLE.sub("", ran["output"]).split("\n")]
    late = f"\nroost ended it after {limit:g} s." if ran["exit_code"] is None else ""
    return {**ran, "output": (re.sub(CONTROL, "", "\n".join(lines)).rstrip() + late).lstrip("\n")}
