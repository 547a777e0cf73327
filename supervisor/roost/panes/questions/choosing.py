"""Filling in a CLI's form by keys. Each step is chosen from the screen, as a CLI may drop or double a key."""

import asyncio
import time
from collections.abc import Callable

from roost.errors import Conflict
from roost.host.client import HostClient
from roost.panes.questions import asks
from roost.panes.snapshot import elapsed
from roost.vendor import Step, Vendor

DEAF = 1  # seconds for which a fresh form may drop keys
STEADY = 0.2  # seconds between a change on the screen and the next key
MOST_STEPS = 60


async def fill_in(
    host: HostClient, vendor: Vendor | None, since: float, step_for: Callable[[str], Step | None], name: str
) -> None:
    """Returns once the form has gone."""
    by_hand = f"Answer it in `roost attach {name}`."
    await asyncio.sleep(DEAF - elapsed(time.time(), since))
    step = step_for(await host.screen())
    if step is None or step.question != 0:
        raise Conflict("Someone has begun to answer, or the form is not one that roost knows.", by_hand)
    for _ in range(MOST_STEPS):
        if step is None or (dialog := asks.question_on(await host.look(), vendor)) is None:
            break
        if step.last:
            return await asks.press(host, vendor, dialog, step.keys, name)
        await asks.send(host, step.keys, dialog)
        step = await _after(step, host, step_for)
    raise Conflict(f"{name} did not take the answer, which is left unsent.", by_hand)


async def _after(step: Step, host: HostClient, step_for: Callable[[str], Step | None]) -> Step | None:
    """The next step, once the screen has moved on and come to rest."""
    deadline, before = time.monotonic() + asks.TAKES, None
    while time.monotonic() < deadline:
        await asyncio.sleep(STEADY)
        now = step_for(await host.screen())
        if now and now != step and now == before:
            return now
        before = now
    return None
