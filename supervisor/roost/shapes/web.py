"""The web page, and the devices that are paired with it."""

from typing_extensions import TypedDict


class Web(TypedDict):
    url: str
    pair_url: str  # works once
    expires_at: float  # when `pair_url` stops working
    read_only: bool  # of the device that it pairs
    warning: str | None


class Device(TypedDict):
    id: int
    name: str
    read_only: bool
    paired_at: float
    seen_at: float  # to the minute
    notified: bool  # it has asked for notifications
    push_problem: str | None  # why its last notification was not taken
