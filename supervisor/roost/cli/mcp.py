"""`roost mcp`."""

import io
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

    server = build_server(Client(scope="here"), os.environ.get("ROOST_LAUNCH"))
    with open(os.dup(0), "rb") as requests:  # the library would read descriptor 0 afresh, past what is buffered
        _drop_abandoned_probe(requests)
        sys.stdin = io.TextIOWrapper(requests)
        server.run()


def _drop_abandoned_probe(requests: io.BufferedReader) -> None:
    """copilot asks for the newer protocol, and falls back to the older if the server takes seconds to start.

    The library lets the first request choose the protocol, and would then refuse the second.
    """
    first, _, rest = requests.peek().partition(b"\n")
    if b'"server/discover"' in first and b'"initialize"' in rest:
        requests.readline()
