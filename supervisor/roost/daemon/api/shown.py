"""A request with `Roost-Shown` acts only on the pane or the task that its sender saw. See `records/stamps.py`."""

from fastapi import Request

from roost.backlog import controls, views
from roost.daemon.api.elsewhere import in_scope
from roost.errors import Changed
from roost.records import stamps


async def check(request: Request) -> None:
    if not (shown := request.headers.get("Roost-Shown")) or (found := await _subject(request)) is None:
        return
    name, stamp = found
    if not stamps.same_subject(shown, stamp):
        raise Changed(f"The {name} that was shown is gone, and another has its name.", "Nothing was done.")
    if not stamps.same_state(shown, stamp):
        raise Changed(f"{name} has changed since it was shown.", "Nothing was done. Look at it again.")


async def _subject(request: Request) -> tuple[str, str] | None:
    """The name and the stamp of what the path names."""
    named, state = request.path_params, request.app.state
    if "task" in named:
        task = controls.named(state.backlog, named["task"])
        return task.name, views.stamp(task)
    if "pane" in named:
        pane = state.fleet.named(named["pane"]).view()
    elif "name" in named and (machine := in_scope(request).get(named.get("machine", ""))):
        pane = await machine.named(named["name"])
    else:
        return None
    return (pane["name"], pane["stamp"]) if pane["stamp"] else None
