"""What the process outside a sandbox is told. It travels as JSON, in one variable."""

from typing import Literal, TypedDict

# An argument of the engine that is known only as it starts: a descriptor for a file's copy, for a text or for bytes in
# hex; or, in place of `{}`, the project's slot of caches or the proxy's port.
Late = tuple[Literal["copy", "text", "hex", "slot", "proxy"], str]
Argument = str | Late


class Network(TypedDict):
    hosts: list[str]  # patterns, each perhaps with a port
    models: list[str]  # the same, for hosts that may have any address, as the user has chosen them
    unneeded: list[str]  # refused with no question
    ports: list[int]  # of the machine's loopback, to be reached from inside
    serves: list[int]  # of the sandbox's loopback, to be reached from outside
    questions: str | None  # the folder in which to ask about another host


class SandboxPlan(TypedDict):
    engine: str
    arguments: list[Argument]
    namespaces: bool  # the engine is bubblewrap
    slots: str | None  # the folder of the project's caches
    placeholders: list[str]  # folders to make if they are missing, so that they can be kept read-only
    dropped: list[str]
    variables: dict[str, Argument]
    network: Network | None  # None keeps the machine's
    socket: str | None
    helpers: dict[str, list[str]]  # what may be asked for on that socket, and the command that is then run
