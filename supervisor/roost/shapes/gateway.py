"""What the gateway saw."""

from typing_extensions import TypedDict

from roost.shapes.panes import Usage


class Call(TypedDict):
    """One request to a model."""

    id: int
    at: float
    turn: int | None
    session: str | None
    child: bool  # a subagent made it
    model: str | None
    status: int | None  # null until it ends; 499 if the CLI hung up first, and 502 if the provider or the gateway did
    usage: Usage | None  # null if it was cut short, or failed with no figures
    first_byte: float | None  # seconds until the provider began to answer
    seconds: float | None
