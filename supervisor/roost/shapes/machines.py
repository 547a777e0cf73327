"""Other machines, each with a daemon of its own."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict

MachineState = Literal["connected", "connecting", "unreachable"]


class Machine(TypedDict):
    name: str
    state: MachineState
    version: str | None  # of its roost
    error: str | None  # why it is unreachable, and what to do
    destination: str  # as given to ssh
    last_seen: float | None  # None while it is connected


class MachineOptions(TypedDict):
    command: NotRequired[str | None]  # the path of roost there
    install: NotRequired[bool]  # put this version of roost there first


class NewMachine(MachineOptions):
    name: str
    destination: NotRequired[str | None]  # by default, the name
