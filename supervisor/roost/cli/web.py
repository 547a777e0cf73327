"""`roost web`."""

from __future__ import annotations

import sys
import time
from typing import TYPE_CHECKING

import click

from roost.cli.output import json_option, note, pass_down, print_json, print_table, span
from roost.client import Client
from roost.errors import Invalid

if TYPE_CHECKING:
    from roost import shapes


@click.group(invoke_without_command=True)
@click.option("--port", type=click.IntRange(0, 65535), metavar="P", help="By default, the last one or a free one.")
@click.option("--host", metavar="ADDRESS", help="The address to listen on. By default, loopback.")
@click.option("--url", metavar="PUBLIC-URL", help="The HTTPS proxy in front, such as Tailscale's.")
@click.option("--read-only", is_flag=True, help="The device that this link pairs can change nothing.")
@click.option("--off", is_flag=True, help="Close the port. Devices stay paired.")
@json_option
@click.pass_context
def web(
    ctx: click.Context, port: int | None, host: str | None, url: str | None, read_only: bool, off: bool, as_json: bool
) -> None:
    """Answer and review from a phone or a browser.

    Prints a link that pairs one device. The daemon serves the page, across its restarts too, so this returns at once.
    """
    settings = port is not None or host or url or read_only
    if ctx.invoked_subcommand:
        if settings or off:
            raise Invalid(f"`roost web {ctx.invoked_subcommand}` takes no option but --json.")
        pass_down(ctx, as_json=as_json)
    elif off:
        if settings:
            raise Invalid("--off takes no other option.")
        Client().stop_web()
        if as_json:
            print_json({"url": None, "pair_url": None})
        else:
            note("The page is off.")
    else:
        site = Client().web(port=port, host=host, url=url, read_only=read_only)
        if site["warning"]:
            note(f"Warning: {site['warning']}")
        if as_json:
            print_json(site)
        else:
            _invite(site)


def _invite(site: shapes.Web) -> None:
    if sys.stdout.isatty():
        _print_code(site["pair_url"])
    click.echo(site["pair_url"])
    device, minutes = "read-only device" if site["read_only"] else "device", (site["expires_at"] - time.time()) / 60
    note(f"This link pairs one {device}, within {minutes:.0f} minutes. After that, the page is at {site['url']}")


def _print_code(text: str) -> None:
    import io

    import segno

    segno.make_qr(text).terminal(drawn := io.StringIO(), compact=True, border=2)
    for line in drawn.getvalue().splitlines():
        click.secho(line, fg="bright_white", bg="black")  # on a light terminal it would come out inverted


@web.command()
@json_option
def devices(as_json: bool) -> None:
    """List the paired devices."""
    paired, now = Client().devices(), time.time()
    if as_json:
        return print_json(paired)
    if not paired:
        return note("No device is paired. `roost web` prints a link that pairs one.")
    rows = [
        (
            device["name"],
            "read-only" if device["read_only"] else "full",
            _notifications(device),
            f"{span(now - device['paired_at'])} ago",
            f"{span(now - device['seen_at'])} ago",
        )
        for device in paired
    ]
    print_table(("DEVICE", "ACCESS", "NOTIFICATIONS", "PAIRED", "SEEN"), rows)
    for device in paired:
        if device["push_problem"]:
            note(f"{device['name']}: {device['push_problem']}")
    return None


def _notifications(device: shapes.Device) -> str:
    if not device["notified"]:
        return "off"
    return "failing" if device["push_problem"] else "on"


@web.command()
@click.argument("device")
@json_option
def revoke(device: str, as_json: bool) -> None:
    """Shut a device out at once."""
    gone = Client().revoke(device)
    if as_json:
        print_json(gone)
    else:
        note(f"Revoked {gone['name']}.")
