"""`roost demo`."""

import os
import sys

import click

from roost.cli.output import json_option, print_json, print_text
from roost.errors import Invalid
from roost.system.paths import Paths


@click.command()
@json_option
def demo(as_json: bool) -> None:
    """Try roost on real agents, with no account or key.

    They run against a scripted model, in a scratch home that is removed afterwards. It plays a short story of commands,
    and on a terminal it then opens the workspace.
    """
    from roost.catalog.probe import probe
    from roost.verify import casting
    from roost.verify.demo import demo_vendor, story, workspace
    from roost.verify.install import install
    from roost.verify.stage import Stage

    vendor = demo_vendor()
    try:
        executable = probe(vendor.program, os.environ, Paths.current().cache).path
    except Invalid:  # missing, or another program of its name
        executable = str(install(vendor))
    casting.close_doors()
    with Stage({vendor.name: executable}) as stage:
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
