"""A remote pane's screen. Its launch gets a folder here like a local one's, so the workspace shows both alike."""

import json
from pathlib import Path
from urllib.parse import quote

from roost import shapes
from roost.errors import Conflict
from roost.host import protocol
from roost.machines.machine import Machine

LAST_WORDS = 200  # rows of history, as a host leaves


async def provide(machine: Machine, pane: shapes.Pane) -> Path:
    """The folder, with a socket that leads to the host, or with what the program left when it ended."""
    if not pane["launch"]:
        raise Conflict(f"{pane['name']} is still starting.")
    folder = machine.ssh.folder / "launches" / pane["launch"]
    if pane["phase"] != "exited":
        await machine.connection.forward(f"launches/{pane['launch']}/{protocol.SOCKET}")
        return folder
    route = f"/v1/panes/{quote(pane['name'].partition(':')[2])}/screen"
    left: dict[str, object] = {"code": pane["exit_code"], "at": 0, "hangup": False, "input_at": 0}
    for field, query in (("ansi", "ansi=true"), ("text", f"history={LAST_WORDS}")):
        left[field] = (await machine.call(shapes.Screen, "GET", f"{route}?{query}"))["text"]
    folder.mkdir(parents=True, exist_ok=True)
    (folder / protocol.SOCKET).unlink(missing_ok=True)
    (folder / protocol.EXIT).write_text(json.dumps({**left, "facts": {"entered_at": 0}}))
    return folder
