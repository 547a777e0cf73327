"""The web page, and the devices that are paired with it."""

from typing_extensions import TypedDict

from roost.shapes.meanings import Advice, Time


class Web(TypedDict):
    url: str
    pair_url: str  # works once
    expires_at: Time  # when `pair_url` stops working
    read_only: bool  # of the device that it pairs
    warning: Advice | None


class Device(TypedDict):
    id: int
    name: str
    read_only: bool
    paired_at: Time
    seen_at: Time  # to the minute
    notified: bool  # it has asked for notifications
    push_problem: str | None  # why its last notification was not taken
