"""What the routes have in common. They are all `async`, as the database belongs to the loop's thread."""

from typing import Annotated

from fastapi import Depends, Path, Query, Request

from roost.daemon.fleet import Fleet
from roost.supervision.pane import Pane

LARGEST = 2**63 - 1  # of SQLite's integers


async def _fleet(request: Request) -> Fleet:
    fleet: Fleet = request.app.state.fleet
    return fleet


TheFleet = Annotated[Fleet, Depends(_fleet)]


async def _pane(fleet: TheFleet, pane: str) -> Pane:
    return fleet.named(pane)


ThePane = Annotated[Pane, Depends(_pane)]
PromptId = Annotated[int, Path(ge=0, le=LARGEST)]
Timeout = Annotated[float | None, Query(ge=0, le=86400 * 365, description="Seconds; without it, no limit.")]
