"""`roost events`."""

import json
import time

import click

from roost.cli.arguments import complete_pane
from roost.cli.history import since_option
from roost.cli.machines import note_lost
from roost.cli.output import json_option, print_json
from roost.client import Client
from roost.text import excerpt


@click.command()
@click.option("--after", type=click.IntRange(0), default=0, metavar="SEQ", help="Begin after this event.")
@since_option
@click.option("--follow", is_flag=True, help="Go on as events happen.")
@click.option("--pane", shell_complete=complete_pane, help="Only this pane's.")
@json_option
def events(after: int, since: float, follow: bool, pane: str | None, as_json: bool) -> None:
    """Print what has happened, one event a line."""
    client = Client()
    note_lost(client)
    after = max(after, client.latest_event(before=since)) if since else after
    for event in client.follow(after, pane=pane) if follow else client.events(after, pane=pane):
        if as_json:
            print_json(event)
            continue
        told = " ".join(
            f"{key}={json.dumps(value, ensure_ascii=False)}"
            for key, value in event["data"].items()
            if value is not None
        )
        at = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(event["at"]))
        click.echo(
            f"{event['seq']:>6}  {at}  {event['pane'] or '-':<12}  {event['kind']:<16}  {excerpt(told, 160)}".rstrip()
        )
