"""The little that one pane may know of another."""

import asyncio
from dataclasses import dataclass, field

from roost import shapes
from roost.host.client import HostClient


@dataclass
class Presence:
    phase: shapes.Phase = "starting"
    host: HostClient | None = None
    woken: asyncio.Event = field(default_factory=asyncio.Event)  # set, the pane's task takes a step
