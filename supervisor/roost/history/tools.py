"""The tool calls of a stored session, by turn."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from roost import marker
from roost.shapes import Exchange, ToolCall
from roost.stores.reader import Reader
from roost.vendor import Prompted, ToolCalled, ToolReturned


def with_tools(turns: Iterable[Exchange], reader: Reader) -> Iterator[Exchange]:
    """Each turn with its calls. Turns come in the order in which they were stored, so one is held at a time."""
    stored: dict[str, Iterator[tuple[Prompted, list[ToolCall]]]] = {}
    for turn in turns:
        if turn["session"] not in stored:
            stored[turn["session"]] = _by_prompt(reader, turn["session"])
        found = (calls for prompt, calls in stored[turn["session"]] if _begins(prompt, turn))
        if (calls := next(found, None)) is None:
            del stored[turn["session"]]  # it has left the store, but those after it may not have
        yield {**turn, "tools": calls or []}


def _begins(prompt: Prompted, turn: Exchange) -> bool:
    if prompt.at and turn["started_at"] and abs(prompt.at - turn["started_at"]) > 2:
        return False
    return marker.hidden(prompt.text).encode(errors="replace").decode() == turn["prompt"]


def _by_prompt(reader: Reader, session: str) -> Iterator[tuple[Prompted, list[ToolCall]]]:
    prompt, seen = None, set[tuple[str, str | None]]()
    calls: defaultdict[str, ToolCall] = defaultdict(lambda: ToolCall(name="", arguments={}, result=None, failed=False))
    for event in (event for batch in reader.batches(session, {}) for event in batch.events):
        match event:
            case Prompted(key=key) if ("prompt", key) not in seen:
                seen |= {("prompt", key), *(("call", each) for each in calls)}
                if prompt:
                    yield prompt, [call for call in calls.values() if call["name"]]
                prompt = event
                calls.clear()
            case ToolCalled(key=key) if ("call", key) not in seen:
                calls[key].update({"name": event.name, "arguments": dict(event.arguments)})
            case ToolReturned(key=key):
                calls[key].update({"result": event.text, "failed": event.failed})
    if prompt:
        yield prompt, [call for call in calls.values() if call["name"]]
