"""Routes for panes."""

import json
from typing import Annotated
from weakref import WeakKeyDictionary

from fastapi import Body, Query, Request, Response
from fastapi.responses import StreamingResponse

from roost import shapes
from roost.daemon.api import agents
from roost.daemon.api.elsewhere import TheOthers
from roost.errors import Conflict, Invalid, NotFound, Taken, TimedOut
from roost.panes import controls, running, screen_stream, waiting
from roost.panes import explain as explaining
from roost.panes.pane import Pane
from roost.panes.starting import creation, launch
from roost.panes.starting.plan import LaunchPlan
from roost.routing.common import TheAgent, TheFleet, ThePane, Timeout, to_json, while_connected
from roost.routing.refusals import documented
from roost.routing.router import Router

router = Router(prefix="/v1", tags=["panes"], responses=documented(NotFound))
_listed = WeakKeyDictionary[Pane, tuple[shapes.Pane, str]]()


@router.get("/panes", response_model=list[shapes.Pane])
async def list_panes(fleet: TheFleet, others: TheOthers) -> Response:
    """What `roost ls --json` prints."""
    remote = await others.panes()
    listed = ",".join([*map(_as_json, fleet.panes.values()), *map(to_json, remote)])
    return Response(f"[{listed}]", headers=others.headers, media_type="application/json")


def _as_json(pane: Pane) -> str:
    """A pane keeps its view until it changes, and so the text is kept for as long."""
    view, kept = pane.view(), _listed.get(pane)
    if kept is None or kept[0] is not view:
        kept = _listed[pane] = view, to_json(view)
    return kept[1]


@router.post("/panes", status_code=201, responses=documented(Taken))
async def create_pane(agent: TheAgent, fleet: TheFleet, others: TheOthers, request: shapes.NewPane) -> shapes.Pane:
    """Start a pane, or resume a `session` in a new one. Answers once its process runs."""
    request = agents.new_pane(fleet, agent, request)
    if request.get("machine"):
        return await others.create(request)
    return (await creation.create(fleet, request)).view()


@router.get("/panes/{pane}")
async def show_pane(pane: ThePane) -> shapes.Pane:
    """One pane, with the whole of its question."""
    return pane.view()


@router.delete("/panes/{pane}")
async def remove_pane(agent: TheAgent, fleet: TheFleet, pane: ThePane) -> shapes.Pane:
    """Stop the pane if it runs, and forget it."""
    agents.check_removal(agent, pane)
    return await fleet.remove(pane)


@router.get("/panes/{pane}/explain")
async def explain(pane: ThePane) -> shapes.Explanation:
    """Why roost believes that the pane is in its state."""
    return await explaining.explain(pane)


@router.get("/panes/{pane}/running")
async def show_running(pane: ThePane) -> shapes.Running:
    """A shell's present folder, and its jobs."""
    return await running.of(pane)


@router.get("/panes/{pane}/screen")
async def screen(
    pane: ThePane, ansi: bool = False, history: Annotated[int, Query(ge=0, le=10**7)] = 0
) -> shapes.Screen:
    """The screen as text. `ansi` keeps its styles, and `history` adds that many earlier lines."""
    return shapes.Screen(pane=pane.row.name, text=await controls.screen(pane, ansi=ansi, history=history))


@router.get(
    "/panes/{pane}/screen/stream",
    response_class=StreamingResponse,
    responses={200: {"content": {"text/event-stream": {}}}},
)
async def follow_screen(pane: ThePane) -> StreamingResponse:
    """The styled screen and its cursor, and again at each change, until the program ends. The pane keeps its size."""
    frames = screen_stream.follow(pane)
    return StreamingResponse(
        (f"data: {json.dumps(frame)}\n\n" async for frame in frames), media_type="text/event-stream"
    )


@router.get("/panes/{pane}/wait", responses=documented(TimedOut, Conflict))
async def wait(
    request: Request, pane: ThePane, state: Annotated[list[shapes.Awaited], Query()], timeout: Timeout = None
) -> shapes.Pane:
    """Answers once the pane is in one of the states: 408 at the timeout, and 409 if it exits instead.

    `state` may be repeated.
    """
    return await while_connected(request, waiting.for_state(pane, state, timeout))


@router.post("/panes/{pane}/interrupt", responses=documented(Conflict))
async def interrupt(pane: ThePane) -> shapes.Pane:
    """End the running turn."""
    await controls.interrupt(pane)
    return pane.view()


@router.post("/panes/{pane}/keys", responses=documented(Conflict))
async def press_keys(pane: ThePane, keys: Annotated[list[str], Body(embed=True, max_length=500)]) -> shapes.Pane:
    """Press keys, by tmux's names, with no check. Other words are typed."""
    await controls.keys(pane, keys)
    return pane.view()


@router.post("/panes/{pane}/bind", responses=documented(Conflict))
async def bind(pane: ThePane, session: Annotated[str, Body(embed=True)]) -> shapes.Pane:
    """Say which session is the pane's."""
    await controls.bind(pane, session)
    return pane.view()


@router.post("/panes/{pane}/rename", responses=documented(Taken))
async def rename(fleet: TheFleet, pane: ThePane, name: Annotated[str, Body(embed=True)]) -> shapes.Pane:
    """Give the pane another name."""
    if name != (row := pane.row).name:
        pane.amend("pane.renamed", {"was": row.name}, name=creation.free_name(fleet, name))
    return pane.view()


@router.post("/panes/{pane}/seen")
async def mark_seen(agent: TheAgent, pane: ThePane) -> shapes.Pane:
    """Mark its last turn as seen."""
    if agent is None:
        pane.mark_seen()
    return pane.view()


@router.post("/panes/{pane}/unseen")
async def mark_unseen(pane: ThePane, outcome: Annotated[shapes.Outcome, Body(embed=True)]) -> shapes.Pane:
    """Take back `seen`. The `outcome` is what the pane's `unseen` was."""
    pane.mark_unseen(outcome)
    return pane.view()


@router.post("/panes/{pane}/stop")
async def stop(pane: ThePane) -> shapes.Pane:
    """End its program. The pane stays listed, and can be resumed."""
    await pane.stop()
    return pane.view()


@router.post("/panes/{pane}/resume", responses=documented(Conflict))
async def resume(pane: ThePane, caller: shapes.Caller | None = None) -> shapes.Pane:
    """Start an exited pane again, on its session."""
    await pane.resume(creation.caller_of(caller))
    return pane.view()


@router.post("/restore")
async def restore(fleet: TheFleet, caller: shapes.Caller | None = None) -> list[shapes.Restored]:
    """Resume every pane that a shutdown or a crash took away."""
    return await fleet.restore(creation.caller_of(caller))


@router.post("/panes/{pane}/command")
async def pane_command(pane: ThePane, caller: shapes.Caller | None = None) -> shapes.Command:
    """The vendor's own command that would resume this pane."""
    return _command((await launch.plan_resume(pane, creation.caller_of(caller), printed=True))[1])


@router.post("/command")
async def session_command(fleet: TheFleet, request: shapes.NewPane) -> shapes.Command:
    """The vendor's own command that would resume a session."""
    caller = creation.caller_of(request)
    row = await creation.describe(fleet, {**request, "gateway": False, "sandbox": False}, caller)
    return _command(await creation.plan_new(fleet, row, request, caller))


def _command(plan: LaunchPlan) -> shapes.Command:
    if not plan.resumed:
        raise Invalid("There is no session to resume.")
    env = {name: value for name, value in plan.launch.store_env.items() if value}
    return shapes.Command(argv=plan.argv, cwd=plan.launch.cwd, env=env)
