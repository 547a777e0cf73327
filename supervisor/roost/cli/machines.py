"""`roost machines`."""

from __future__ import annotations

import json
import os
import re
import sys
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

import click

from roost.cli.output import json_option, note, note_unanswered, pass_down, print_json, print_table, span
from roost.client import Client
from roost.errors import RoostError
from roost.system.paths import Paths
from roost.text import inert

if TYPE_CHECKING:
    from roost import shapes

T = TypeVar("T")


def complete_machine(ctx: click.Context, param: click.Parameter, start: str) -> list[str]:
    try:
        return [each["name"] for each in Client(start=False).machines() if each["name"].startswith(start)]
    except RoostError:
        return []


def any_machine() -> bool:
    """Known without a daemon, which some commands do not otherwise need."""
    return any((Paths.current().state / "machines").glob("*"))


def note_lost(client: Client) -> None:
    if any_machine():
        client.panes()
        note_unanswered(client.unanswered)


def elsewhere(ask: Callable[[Client], list[T]]) -> list[T]:
    """What the other machines add to an answer that a command works out for itself."""
    if not any_machine():
        return []
    found = ask(client := Client(scope="elsewhere"))
    note_unanswered(client.unanswered)
    return found


def export_remote(address: str, flags: list[str]) -> None:
    printed = Client()._export(address, flags)
    if "--json" in flags:
        printed = re.sub(r'^\{"pane": "[^"]*"', lambda _: f'{{"pane": {json.dumps(address)}', printed)
    sys.stdout.buffer.write((inert(printed) if sys.stdout.isatty() else printed).encode(errors="surrogateescape"))


name_argument = click.argument("name", shell_complete=complete_machine)


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def machines(ctx: click.Context, as_json: bool) -> None:
    """Run agents on other machines, over ssh.

    A pane there is NAME:PANE in every command. `roost new VENDOR --machine NAME --cwd D` starts one.
    """
    if ctx.invoked_subcommand is None:
        ctx.invoke(list_machines, as_json=as_json)
    else:
        pass_down(ctx, as_json=as_json)


@machines.command("list")
@json_option
def list_machines(as_json: bool) -> None:
    """List the machines. This is the default."""
    found = Client().machines()
    if as_json:
        print_json(found)
    elif found:
        print_table(("MACHINE", "STATE", "SEEN", "VERSION", "DESTINATION"), map(_row, found))
        for machine in found:
            if machine["error"]:
                note(f"{machine['name']}: {machine['error']}")
    else:
        note("No machines. `roost machines add NAME USER@HOST` adds one.")


@machines.command()
@name_argument
@click.argument("destination", metavar="[SSH-DESTINATION]", required=False)
@click.option("--command", metavar="PATH", help="Where roost is on that machine, if not on its PATH.")
@click.option("--install", is_flag=True, help="Put this version of roost in your home there.")
@json_option
def add(name: str, destination: str | None, command: str | None, install: bool, as_json: bool) -> None:
    """Add a machine, or sign in to one again.

    SSH-DESTINATION is what you would give to ssh; by default it is NAME. ssh may ask for a password.
    """
    client = Client()
    _sign_in(client, name, destination)
    if install:
        note(f"Installing roost on {name}…")
    _connected(client.add_machine(name, destination, command=command, install=install), as_json)


@machines.command()
@name_argument
@json_option
def upgrade(name: str, as_json: bool) -> None:
    """Put this version of roost on a machine. Its agents go on running."""
    client = Client()
    if any(each["name"] == name for each in client.machines()):
        _sign_in(client, name, None)
    _connected(client.upgrade_machine(name), as_json)


@machines.command()
@name_argument
@json_option
def rm(name: str, as_json: bool) -> None:
    """Forget a machine. Its panes go on running there."""
    gone = Client().remove_machine(name)
    if as_json:
        print_json(gone)
    else:
        note(f"Removed {name}. Its panes go on running there.")


@machines.command(hidden=True)
@click.option("--restart", is_flag=True)
def link(restart: bool) -> None:
    """The far end of a connection, which another machine's daemon runs through ssh."""
    from roost.cli.daemon import stop_daemon
    from roost.machines import link

    session = dict(os.environ)
    os.environ.update(link.login(session)[0])  # a profile may say where the state folder is
    if restart:
        stop_daemon(Paths.current())
    Client().daemon()
    link.serve(Paths.current().state, session)


def _sign_in(client: Client, name: str, destination: str | None) -> None:
    from roost.machines.ssh import Ssh

    known = next((each["destination"] for each in client.machines() if each["name"] == name), None)
    if known is None or destination in (None, known):  # or else the daemon refuses
        Ssh.to(name, destination or known or name, Paths.current()).sign_in(anew=known is None)


def _connected(machine: shapes.Machine, as_json: bool) -> None:
    name = machine["name"]
    hint = f"`roost new VENDOR --machine {name} --cwd FOLDER` starts an agent there."
    if as_json:
        print_json(machine)
    else:
        note(f"{name} is connected, with roost {machine['version']}. {hint}")


def _row(machine: shapes.Machine) -> tuple[object, ...]:
    seen = machine["last_seen"] and f"{span(time.time() - machine['last_seen'])} ago"
    now = machine["state"] == "connected"
    return machine["name"], machine["state"], "now" if now else seen, machine["version"], machine["destination"]
