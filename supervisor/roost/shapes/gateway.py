"""What the gateway saw."""

from typing_extensions import TypedDict

from roost.shapes.meanings import Time
from roost.shapes.panes import Usage


class Call(TypedDict):
    """One request to a model.

    `first_byte` and `seconds` are the seconds until the provider began to answer, and until it had finished. A call
    that the CLI did not store has the `turn` that was running, or that began just after. `child` says that a
    subagent made it, which not every CLI tells. `usage` is null if it was cut short, or failed with no figures.

    `status` is null while it runs, 499 if the CLI hung up, and 502 if the provider could not be reached or the
    answer broke off. An error inside a stream has the status that it would have had alone, such as 429, or else 500.
    """

    id: int
    at: Time
    turn: int | None
    session: str | None
    child: bool  # a subagent made it
    model: str | None
    status: int | None  # null until it ends; 499 if the CLI hung up first, and 502 if the provider or the gateway did
    usage: Usage | None  # null if it was cut short, or failed with no figures
    first_byte: float | None  # seconds until the provider began to answer
    seconds: float | None
