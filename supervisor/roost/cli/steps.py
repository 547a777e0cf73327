"""What an agent is doing, and what it did in a turn, as the commands word it."""

from __future__ import annotations

import heapq
import time
from collections.abc import Iterator
from textwrap import indent
from typing import TYPE_CHECKING

from roost.cli.output import span
from roost.text import excerpt, gist, inert

if TYPE_CHECKING:
    from roost import shapes

DECIDERS = {"policy": " by the policy", "on-ask": " by --on-ask", "terminal": " in its terminal"}


def doing(pane: shapes.Pane) -> str | None:
    """The time comes first, as a table cuts the end."""
    return pane["doing"] and f"For {span(time.time() - (pane['doing_since'] or pane['since']))}, {pane['doing']}"


def unfolded(turn: shapes.Turn) -> str:
    """Only roost's own lines begin at the margin, so no text of the agent's can pass for a step."""
    took = span((turn["ended_at"] or time.time()) - turn["started_at"])
    steps = ((step["number"], line) for step in turn["steps"] for line in _step(step))
    answers = ((answer["step"], _answer(answer)) for answer in turn["answers"])
    lines = [
        f"Turn {turn['id']} of {turn['pane']}: {turn['outcome'] or 'running'}, {took}",
        _set_in(turn["prompt"], "  > "),
        *(line for _, line in heapq.merge(steps, answers, key=lambda placed: placed[0])),
        _set_in(gist(turn["error"]) if turn["error"] else turn["reply"] or ""),
    ]
    return "\n".join(filter(None, lines))


def _step(step: shapes.ToolStep) -> Iterator[str]:
    took = span((step["ended_at"] or time.time()) - step["started_at"])
    yield _set_in(step["words"] or "")
    yield f"{step['state']:<7} {took:>4}  {excerpt(step['tool'], 100)}  {excerpt(step['summary'], 200)}".rstrip()


def _answer(answer: shapes.TurnAnswer) -> str:
    verb = "Denied" if not answer["approved"] else "Answered" if answer["said"] else "Approved"
    said = f" → {excerpt(answer['said'], 1000)}" if answer["said"] else ""
    return f"{'answer':<12}  {verb}{DECIDERS.get(answer['by'], '')}: {excerpt(answer['question'], 200)}{said}"


def _set_in(text: str, margin: str = "  ") -> str:
    return indent(inert(text.strip()), margin)
