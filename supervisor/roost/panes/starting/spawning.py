"""Panes that agents start: what an agent may ask for, and what such a pane gets and may do."""

from roost import shapes
from roost.catalog import SHELL
from roost.errors import Forbidden
from roost.panes.fleet import Fleet
from roost.panes.gateway.routing import without_gateway
from roost.panes.pane import Pane
from roost.panes.starting.plan import Caller
from roost.records import panes
from roost.records.rows import PaneRow


def check_allowed(fleet: Fleet, parent: PaneRow, request: shapes.NewPane) -> None:
    limits, plain = fleet.context.config().mcp, request["vendor"] == SHELL
    if plain and not limits.allow_shell:
        raise Forbidden("Agents may not start plain commands.", "`allow_shell` under [mcp] in the config lets them.")
    if plain and (request.get("prompt") is not None or not request.get("args")):
        raise Forbidden("Agents may not type into a plain command.", "Give the whole command, and no prompt.")
    if not plain and (request.get("args") or request.get("model") or request.get("session")):
        raise Forbidden("Agents may not pass arguments to a vendor.")
    if request.get("also"):
        raise Forbidden("Agents may not add further repositories.", "Ask the user.")
    if parent.depth >= limits.max_depth:
        raise Forbidden(f"Spawned panes nest at most {limits.max_depth} deep.", "Do the work yourself.")
    if panes.spawned_and_running(fleet.db) >= limits.max_panes:
        raise Forbidden(f"Agents may have at most {limits.max_panes} spawned panes running.", "Reuse one of them.")


async def inherited(parent: Pane) -> Caller:
    """The parent's environment, from its host: some CLIs give their MCP servers next to none of it.

    What roost added for the parent's own launch is left out.
    """
    given, umask = await parent.reachable().environment()
    given = without_gateway(given)
    live = await parent.do(parent.running)
    added, token = live.vendor.env if live.vendor else (), live.launch.token
    return Caller({name: value for name, value in given.items() if name not in added and token not in value}, umask)


def is_agents_command(row: PaneRow) -> bool:
    return row.vendor == SHELL and row.depth > 0
