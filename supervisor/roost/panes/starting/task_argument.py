"""A task among the arguments that a user gave a CLI, as in `roost new claude "fix the bug"`. It is sent only once."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from roost.catalog import registry
from roost.records import turns
from roost.records.database import Database
from roost.records.rows import PaneRow
from roost.vendor import TaskArgument


class SplitArguments(NamedTuple):
    settings: list[str]
    task: list[str]  # its words


def settings_of(db: Database, row: PaneRow) -> list[str]:
    """A pane's arguments, less any task."""
    vendor = registry.if_present(row.vendor)
    return without_task(vendor.task, row.args, turns.first_prompt(db, row.id)) if vendor else row.args


def without_task(grammar: TaskArgument, args: Sequence[str], first_prompt: str | None) -> list[str]:
    return split(replace(grammar, flags=(*grammar.flags, *grammar.others)), args, first_prompt).settings


def taken_out(row: PaneRow) -> tuple[PaneRow, str | None]:
    """A new pane without the task that roost is to type itself, and that task."""
    vendor = registry.unless_shell(row.vendor)
    if not (vendor and vendor.task.typed):
        return row, None
    settings, task = split(vendor.task, row.args)
    return replace(row, args=settings), " ".join(task) or None


def split(grammar: TaskArgument, args: Sequence[str], first_prompt: str | None = None) -> SplitArguments:
    """CLIs add switches, so a word after a flag is also known for the task by being the pane's `first_prompt`."""
    found, flag = SplitArguments([], []), None  # the flag whose value may come next
    for at, arg in enumerate(args):
        if arg == "--" and grammar.positional:
            return SplitArguments(found.settings, [*found.task, *args[at + 1 :]])
        if arg.startswith("-") and flag not in grammar.flags:
            name, joined, value = arg.partition("=")
            flag = None if joined or name in grammar.switches else name
            if name not in grammar.flags:
                found.settings.append(arg)
            elif joined:
                found.task.append(value)
        else:
            is_task = flag in grammar.flags or (grammar.positional and (flag is None or arg == first_prompt))
            (found.task if is_task else found.settings).append(arg)
            flag = flag if flag in grammar.lists else None
    return found
