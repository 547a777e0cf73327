"""Commands for a project's `.roost.toml`."""

import click

from roost.cli.output import json_option, note, print_json, print_text
from roost.client import Client


@click.command()
@click.option("--revoke", is_flag=True, help="No longer trust it.")
@json_option
def trust(revoke: bool, as_json: bool) -> None:
    """Let this project's .roost.toml run its commands, until it changes."""
    done = Client().trust(revoke=revoke)
    if as_json:
        return print_json(done)
    note(f"{done['file']} is no longer trusted." if revoke else f"Trusted {done['file']}, until it changes.")
    return print_text("\n".join(done["commands"])) if done["commands"] and not revoke else None
