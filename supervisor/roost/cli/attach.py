"""`roost attach`, which is also what bare `roost` does."""

import os

import click

from roost.cli.arguments import complete_pane
from roost.cli.caller import inside_roost
from roost.client import Client
from roost.errors import Invalid
from roost.system.paths import Paths


@click.command()
@click.argument("pane", required=False, shell_complete=complete_pane)
def attach(pane: str | None = None) -> None:
    """Open the workspace, at PANE if given. Ctrl+B d detaches, and Ctrl+B ? lists the keys."""
    from roost import config
    from roost.system import ssh_agent
    from roost.ui import app

    paths = Paths.current()
    if inside_roost():
        raise Invalid(
            "This is already inside a roost pane, where the workspace would show itself without end.",
            "Switch panes with Ctrl+B w, or attach from another terminal.",
        )
    settings = config.load(paths.config)
    if not (os.isatty(0) and os.isatty(1)):
        raise Invalid("The workspace needs a terminal.", "From a script, use `roost ls` and `roost screen PANE`.")
    ssh_agent.revive(paths, os.environ)
    app.attach(Client(), paths, settings, pane)
