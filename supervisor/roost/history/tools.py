"""The tool calls of a pane's turns, whole. A pane keeps only their summaries, so its sessions are replayed."""

from collections.abc import Iterable, Iterator

from roost.history.transcript import stored_turns
from roost.shapes import Exchange
from roost.stores.reader import Reader


def with_tools(turns: Iterable[Exchange], reader: Reader, vendor: str) -> Iterator[Exchange]:
    """Each turn with its calls. Turns come in the order in which they were stored, so one is held at a time."""
    stored: dict[str, Iterator[Exchange]] = {}
    for turn in turns:
        if turn["session"] not in stored:
            stored[turn["session"]] = stored_turns(reader, vendor, turn["session"], tools=True)
        found = (each["tools"] for each in stored[turn["session"]] if _is_same(each, turn))
        if (calls := next(found, None)) is None:
            del stored[turn["session"]]  # it has left the store, but those after it may not have
        yield {**turn, "tools": calls or []}


def _is_same(stored: Exchange, turn: Exchange) -> bool:
    """A pane may have taken a prompt for a turn's second where the store alone does not, or the other way round."""
    if stored["started_at"] and turn["started_at"] and abs(stored["started_at"] - turn["started_at"]) > 2:
        return False
    one, other = sorted((stored["prompt"], turn["prompt"]), key=len)
    return one == other or other.startswith(f"{one}\n\n")
