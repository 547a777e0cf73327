"""`roost serve`."""

import click

from roost.cli.output import json_option, note, print_json
from roost.client import Client
from roost.errors import Invalid


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), metavar="P", help="By default, the present one or a free one.")
@click.option("--off", is_flag=True, help="Close the port, and void the token.")
@json_option
def serve(port: int | None, off: bool, as_json: bool) -> None:
    """Offer the HTTP API on a loopback port, and print its URL.

    The daemon does the listening, across its restarts too, so this returns at once.
    """
    if off and port is not None:
        raise Invalid("--off takes no --port.")
    if off:
        Client().stop_serving()
        return print_json({"url": None, "token_file": None}) if as_json else note("The listener is off.")
    listener = Client().serve(port)
    if as_json:
        return print_json(listener)
    click.echo(listener["url"])
    return note(f"The bearer token is in {listener['token_file']}")
