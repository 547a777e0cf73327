"""`roost run`: one turn of a fresh session, for cron and CI."""

from __future__ import annotations

import sys
from dataclasses import replace
from typing import TYPE_CHECKING, Any, cast

import click

from roost.cli.arguments import (
    also_option,
    budget_option,
    complete_vendor,
    gateway_option,
    read_text,
    sandbox_option,
    timeout_option,
)
from roost.cli.limits import account_option, on_limit_option
from roost.cli.output import note, print_json
from roost.client import Client
from roost.errors import Invalid, RoostError
from roost.text import failure

if TYPE_CHECKING:
    from roost import shapes
    from roost.run.runner import OnAsk

READ_LIMIT = 10  # seconds


@click.command()
@click.argument("words", metavar="[VENDOR PROMPT] [-- ARGS]", nargs=-1, shell_complete=complete_vendor)
@click.option("--task", "source", metavar="FILE", help="A task as JSON; - reads it from stdin.")
@click.option("--vendor", "pinned", metavar="V", help="The only vendor that the task may name.")
@click.option("--cwd", metavar="D", help="By default, this folder.")
@click.option("--worktree", metavar="BRANCH", help="Work in a git worktree, which stays afterwards.")
@click.option("--base", metavar="REF", help="What the worktree's new branch starts from.")
@also_option
@click.option("--model", metavar="M", help="By default, the config's or the CLI's own.")
@click.option(
    "--on-ask",
    type=click.Choice(("fail", "deny", "approve", "wait")),
    default="fail",
    show_default=True,
    help="What to do when a tool needs approval.",
)
@timeout_option
@account_option
@on_limit_option
@gateway_option
@sandbox_option
@budget_option
@click.option("--json", is_flag=True, expose_value=False, help="The result is always JSON.")
def run(
    words: tuple[str, ...], source: str | None, pinned: str | None, on_ask: OnAsk, timeout: float | None, **options: Any
) -> None:
    """Run one turn in a fresh pane, and print one line of JSON.

    PROMPT of - reads it from stdin. ARGS, after --, go to the agent's CLI. Exits 0 if the turn completed, 1 if it
    failed, 2 for an invalid task, 124 past the deadline, and 130 or 143 for a signal.
    """
    from roost.run import result, task
    from roost.run.deadline import Deadline, Stopped
    from roost.run.runner import TurnRunner

    deadline, task_id, vendor, pane = Deadline(), None, "", None
    args = words[2:] if source is None else words
    try:
        with deadline.within(READ_LIMIT):
            if (source is None and len(words) < 2) or (args and "--" not in sys.argv):
                raise Invalid("Give either --task FILE, or VENDOR and one quoted PROMPT.", "ARGS go after --.")
            if source is None:
                asked = task.Task(None, words[0], read_text(words[1]), None)
            else:
                document = task.decode(task.read(source))
                task_id = task.id_of(document)
                asked = task.parse(document)
        task.check(asked, pinned)
    except RoostError as error:
        ending = result.refused(error)
    except Stopped as stop:
        late = Invalid(f"The input did not end within {READ_LIMIT} s.", "Close it after writing.")
        ending = result.refused(late) if stop.late else result.stopped(stop, None)
    else:
        seconds = min(each for each in (asked.seconds, timeout, task.LONGEST_RUN) if each is not None)
        runner = TurnRunner(Client(), replace(asked, seconds=seconds), on_ask, lambda text: note(f"roost: {text}"))
        ending = runner.run(deadline, cast("shapes.PaneOptions", {**options, "args": list(args)}))
        vendor, pane = asked.vendor, runner.pane
    print_json(result.line(task_id, ending, pane))
    if ending.error:
        note(f"roost: {failure(ending.error, vendor)}")
    sys.exit(ending.exit_code)
