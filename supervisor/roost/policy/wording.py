"""All of a question as text, for a terminal."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from roost import shapes


def in_full(ask: shapes.Ask) -> str:
    return "\n".join(_parts(ask))


def _parts(ask: shapes.Ask) -> Iterator[str]:
    listed = {option["question"] for option in ask["options"]}
    if listed:  # a question with no options is in the text alone
        yield from (line for line in ask["text"].split("\n") if not any(line in each for each in listed))
    else:
        yield ask["command"] or ask["text"]
    if ask["detail"]:
        yield f"\n{ask['detail']}"
    question = None
    for number, option in enumerate(ask["options"], 1):
        if option["question"] != question:
            question = option["question"]
            yield question + (" (one or more)" if option["multiple"] else "")
        yield f"  {number}. {option['label']}" + (f": {option['description']}" if option["description"] else "")
