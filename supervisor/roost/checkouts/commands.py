"""Running a user's commands: with a deadline, no input, and only the end of their output kept."""

import re
from collections.abc import Sequence

from roost import shapes
from roost.checkouts import launcher
from roost.checkouts.launcher import Environment
from roost.errors import Invalid
from roost.text import CONTROL

KEPT = 8 << 10  # bytes of a check's output
EXEC_LIMIT, EXEC_KEPT = 3600, 1 << 20  # seconds, and bytes
STYLE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\)|\([0-B])")


async def run(
    argv: Sequence[str], folder: str, environment: Environment, limit: float = EXEC_LIMIT, kept: int = EXEC_KEPT
) -> shapes.Ran:
    if not argv:
        raise Invalid("The command is empty.")
    try:
        done = await launcher.run(argv, folder, environment, limit=limit, last=kept)
    except (OSError, ValueError) as error:
        raise Invalid(f"Cannot run {argv[0]!r} in {folder}: {error}.") from None
    return shapes.Ran(exit_code=done.status, output=done.output.decode(errors="replace"))


async def run_line(command: str, folder: str, environment: Environment, limit: float) -> shapes.Ran:
    """A line for the shell. Its output is plain text, fit to show and to put in a prompt."""
    ran = await run(["/bin/sh", "-c", command], folder, environment, limit, KEPT)
    lines = [line.rstrip("\r").rpartition("\r")[2] for line in STYLE.sub("", ran["output"]).split("\n")]
    late = f"\nroost ended it after {limit:g} s." if ran["exit_code"] is None else ""
    return {**ran, "output": (CONTROL.sub("", "\n".join(lines)).rstrip() + late).lstrip("\n")}
