"""The daemon as a whole."""

from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict

from roost.shapes.panes import Prompt

LONGEST_BODY = 8 << 20  # of a request; JSON may spend six bytes on each of a prompt's


class Event(TypedDict):
    seq: int
    at: float
    kind: str
    pane: str | None
    data: dict[str, Any]


class Layout(TypedDict):
    revision: int
    document: dict[str, Any]


class Daemon(TypedDict):
    pid: int
    version: str
    socket: str


class Vendor(TypedDict):
    name: str
    path: str | None  # None if it is not installed
    version: str | None
    tier: str | None  # the one that its real CLI has proven; L0 is none
    declared: str | None  # the tier that its plugin claims
    evidence: Literal["live", "source"]
    drift: str | None
    problem: str | None  # why it cannot be launched, and how to install it
    needs_arguments: NotRequired[bool]  # it starts only with some, and the config gives none


class Listener(TypedDict):
    url: str
    token_file: str


class StoreReader(TypedDict):
    vendor: str
    location: str
    problems: list[str]


class Problem(TypedDict):
    pane: str | None  # None if it is the daemon's own
    says: str


class Start(TypedDict):
    """What the daemon found when it started: the panes that still ran, those that did not, and what it mended."""

    adopted: list[str]
    lost: list[str]
    repaired: list[str]


class Diagnostics(TypedDict):
    daemon: Daemon
    listener: Listener | None
    vendors: list[Vendor]
    readers: list[StoreReader]
    stuck: list[Prompt]  # with their texts cut short
    problems: list[Problem]
    last_start: Start
