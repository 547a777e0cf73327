"""Questions that an agent asks."""

from typing_extensions import TypedDict


class Ask(TypedDict):
    id: str
    kind: str
    text: str
