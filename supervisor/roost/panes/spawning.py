"""Panes that agents start: what an agent may ask for, and what such a pane gets and may do."""

from roost import shapes
from roost.errors import Forbidden
from roost.panes.facts import PLAIN
from roost.panes.fleet import Fleet
from roost.panes.pane import Pane
from roost.panes.plan import Caller
from roost.records.rows import PaneRow


def check_allowed(fleet: Fleet, parent: PaneRow, request: shapes.NewPane) -> None:
    limits, plain = fleet.context.config().mcp, request["vendor"] == PLAIN.name
    if plain and not limits.allow_shell:
        raise Forbidden("Agents may not start plain commands.", "`allow_shell` under [mcp] in the config lets them.")
    if plain and (request.get("prompt") is not None or not request.get("args")):
        raise Forbidden("Agents may not type into a plain command.", "Give the whole command, and no prompt.")
    if not plain and (request.get("args") or request.get("model") or request.get("session")):
        raise Forbidden("Agents may not pass arguments to a vendor.")
    if parent.depth >= limits.max_depth:
        raise Forbidden(f"Spawned panes nest at most {limits.max_depth} deep.", "Do the work yourself.")
    running = "SELECT count(*) FROM panes WHERE depth > 0 AND (state != 'exited' OR restart_at IS NOT NULL)"
    if fleet.db.value(running) >= limits.max_panes:
        raise Forbidden(f"Agents may have at most {limits.max_panes} spawned panes running.", "Reuse one of them.")


async def inherited(parent: Pane) -> Caller:
    """The parent's environment, from its host: some CLIs give their MCP servers next to none of it.

    What roost added for the parent's own launch is left out.
    """
    run = parent.running()
    kept, vendor, token = await run.link.ask("env"), run.agent.vendor, run.launch.token
    env = {name: value for name, value in kept["env"].items() if name not in vendor.env and token not in value}
    return Caller(env, kept["umask"])


def is_agents_command(row: PaneRow) -> bool:
    return row.vendor == PLAIN.name and row.depth > 0


def check_may_act(fleet: Fleet, token: str) -> None:
    """Nobody approved a command that an agent started, so it must not be `roost approve` by another road."""
    row = fleet.db.first(PaneRow, "id IN (SELECT pane FROM launches WHERE token = ?)", token)
    if row and is_agents_command(row):
        raise Forbidden("A command that an agent started may read from roost, but not act through it.")
