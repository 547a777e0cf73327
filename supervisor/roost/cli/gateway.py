"""`roost calls`: what the gateway saw."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING

import click

from roost.cli.arguments import pane_argument
from roost.cli.output import json_option, note, print_json_list, print_table
from roost.client import Client

if TYPE_CHECKING:
    from roost import shapes

HEADER = ("AT", "TURN", "STATUS", "FIRST BYTE", "TOOK", "INPUT", "CACHED", "OUTPUT", "MODEL")


@click.command()
@pane_argument
@json_option
def calls(pane: str, as_json: bool) -> None:
    """List the model calls of a pane that uses the gateway."""
    found = Client().calls(pane)
    if as_json:
        return print_json_list(found)
    return print_table(HEADER, map(_row, found)) if found else note("No calls yet.")


def _row(call: shapes.Call) -> tuple[object, ...]:
    used, model = call["usage"], call["model"] or "-"
    return (
        time.strftime("%H:%M:%S", time.localtime(call["at"])),
        call["turn"],
        call["status"],
        *(None if seconds is None else f"{seconds:.2f}s" for seconds in (call["first_byte"], call["seconds"])),
        *((f"{used['input']:,}", f"{used['cached']:,}", f"{used['output']:,}") if used else (None,) * 3),
        f"{model} (subagent)" if call["child"] else model,
    )
