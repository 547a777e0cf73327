"""`roost mcp`."""

import os
import sys

import click

from roost.client import Client
from roost.errors import Invalid


@click.command()
def mcp() -> None:
    """Serve MCP on stdio, so that an agent can drive other panes.

    An agent's CLI runs this. `roost new VENDOR --mcp` arranges that for one launch.
    """
    if sys.stdin.isatty():
        raise Invalid("This command is for an agent's CLI to run.", "Use `roost new VENDOR --mcp`.")
    from roost.mcp import build_server

    build_server(Client(scope="here"), os.environ.get("ROOST_LAUNCH")).run()
