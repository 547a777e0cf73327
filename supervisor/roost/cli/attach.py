"""`roost attach`, which is also what bare `roost` does."""

import click

from roost.cli.arguments import complete_pane


@click.command()
@click.argument("pane", required=False, shell_complete=complete_pane)
def attach(pane: str | None) -> None:
    """Open the workspace, at PANE if given. Ctrl+B d detaches, and Ctrl+B ? lists the keys."""
    from roost.ui import app

    app.attach(pane)
