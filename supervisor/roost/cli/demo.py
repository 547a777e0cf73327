"""`roost demo`."""

from __future__ import annotations

import os
import shlex
import sys
from typing import TYPE_CHECKING

import click

from roost.cli.output import json_option, note, print_json, print_text
from roost.errors import Invalid
from roost.system.paths import Paths

if TYPE_CHECKING:
    from roost.verify.stage import Stage

WEB_WELCOME = """Real agents on a scripted model: `deploy` is asking, `tests` is at work, and `prices` is done.

Script me with `[[say:TEXT]]`, `[[run:COMMAND]]`, `[[slow:SECONDS]]` or `[[fail:401]]`."""


@click.command()
@click.option("--web", is_flag=True, help="Serve the agents to a browser on this machine, until stopped.")
@json_option
def demo(web: bool, as_json: bool) -> None:
    """Try roost on real agents, with no account or key.

    They run against a scripted model, in a scratch home that is removed afterwards. It plays a short story of commands,
    and on a terminal it then opens the workspace.
    """
    from roost.catalog.probe import probe
    from roost.verify import executables
    from roost.verify.demo import demo_vendor, story, workspace
    from roost.verify.install import install
    from roost.verify.port_forward import PortForward
    from roost.verify.stage import Stage

    vendor = demo_vendor()
    try:
        executable = probe(vendor.program, os.environ, Paths.current().cache).path
    except Invalid:  # missing, or another program of its name
        executable = str(install(vendor))
    forward = PortForward() if web else None
    executables.close_doors()
    with Stage({vendor.name: executable}) as stage:
        if forward:
            return _serve(stage, vendor.name, forward.open(), as_json)
        if as_json:
            return print_json(list(story(stage, vendor.name)))
        for step in story(stage, vendor.name):
            if step["about"]:
                click.secho(f"\n# {step['about']}", dim=True)
            click.secho(f"$ {step['command']}", bold=True)
            if step["printed"]:
                print_text(step["printed"])
        if sys.stdin.isatty() and sys.stdout.isatty():
            sys.exit(workspace(stage, vendor.name))
    return None


def _serve(stage: Stage, vendor: str, port: int, as_json: bool) -> None:
    from roost.verify.demo import populate, story

    note("Starting the agents…")
    list(story(stage, vendor))
    populate(stage, vendor, WEB_WELCOME)
    site, home = stage.client.web(port=port), stage.env["ROOST_HOME"]
    if as_json:
        print_json({**site, "home": home})
    else:
        click.echo(f"{site['pair_url']}\nROOST_HOME={shlex.quote(home)}")
        note("Open the link on this machine. With that variable, other commands reach the demo. Ctrl+C ends it.")
    for _ in stage.client.follow():  # which also starts the daemon again, inside the seal, if it dies
        pass
