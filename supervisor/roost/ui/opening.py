"""Opening the workspace. The daemon is asked for what to show while the code that shows it is loaded."""

import os
import threading

from roost.client import Client
from roost.errors import Invalid
from roost.system.paths import Paths
from roost.ui.link import Mirror, Overview


def attach(pane: str | None = None) -> None:
    """Show the workspace until the user detaches."""
    client, paths = Client(), Paths.current()
    answers: list[Overview | Exception] = []

    def ask() -> None:
        try:
            answers.append(_overview(client, pane))
        except Exception as error:
            answers.append(error)

    (asking := threading.Thread(target=ask, daemon=True)).start()
    from roost import config
    from roost.system import ssh_agent
    from roost.ui import app

    asking.join()
    if isinstance(overview := answers[0], Exception):
        raise overview
    settings = config.load(paths.config)
    if not (os.isatty(0) and os.isatty(1)):
        raise Invalid("The workspace needs a terminal.", "From a script, use `roost ls` and `roost screen PANE`.")
    ssh_agent.revive(paths, os.environ)
    app.show(client, paths, settings, overview, zoom=pane is not None)


def _overview(client: Client, pane: str | None) -> Overview:
    if client.check_is_user("attach")["inside"]:
        raise Invalid(
            "This is already inside a roost pane, where the workspace would show itself without end.",
            "Switch panes with Ctrl+B w, or attach from another terminal.",
        )
    return Mirror(client).fetch(focus=None if pane is None else client.pane(pane)["id"])
