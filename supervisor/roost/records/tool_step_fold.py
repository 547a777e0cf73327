"""Folding a store's tool calls into a turn's steps, so that meeting one again changes nothing.

Some CLIs store a call only once it has ended, so the rule `calling` reads it from the screen. That step has no
key, and the next stored call takes its place.
"""

import re
from collections.abc import Callable
from dataclasses import replace

from roost import shapes
from roost.records import call_summary, tool_steps, turn_answers
from roost.records.database import Database
from roost.records.rows import PaneRow, Turn
from roost.records.tool_steps import ToolStepRow
from roost.text import cut, excerpt
from roost.vendor import ToolCalled, ToolReturned

LONGEST_WORDS = 2000  # characters
LONGEST_NAME = 100
SLACK = 2  # seconds; some stores keep only whole ones
BY_POLICY = re.compile(r".{0,80}roost's policy ")  # a CLI puts a few words of its own before the hook's


class ToolStepFold:
    def __init__(self, db: Database, timed: Callable[[float | None], float], *, whole: bool = False) -> None:
        """With `whole`, each call's arguments and result are kept too."""
        self.db, self.timed, self.whole = db, timed, whole
        self.changed: set[int] = set()  # the turns of which clients have yet to be told

    def remark(self, turn: Turn, text: str) -> None:
        """Keep what the model said for the next call."""
        if (text := cut(text.strip(), LONGEST_WORDS)) not in (turn.remark or ""):
            self.db.update(turn, remark=cut(f"{turn.remark}\n\n{text}" if turn.remark else text, LONGEST_WORDS))

    def call(self, turn: Turn, event: ToolCalled) -> None:
        if turn.remark:
            self.db.update(turn, remark=None)
        summary = call_summary.summary(event.arguments, self.db.get(PaneRow, turn.pane).cwd)
        step = ToolStepRow(
            turn=turn.id,
            number=0,
            key=event.key,
            tool=event.name if self.whole else excerpt(event.name, LONGEST_NAME),
            summary=summary,
            words=turn.remark,
            asks=bool(call_summary.questions(event.arguments)),
            started_at=self.timed(event.at),
            arguments=dict(event.arguments) if self.whole else None,
        )
        known = tool_steps.keyed(self.db, turn, event.key)
        if known is None or (_follows(event, known) and not tool_steps.keyed(self.db, turn, event.key, summary)):
            self._add(turn, step)
        elif known.turn == turn.id and (changes := _news(known, step)):
            self.db.update(known, **changes)
            self.changed.add(turn.id)

    def call_on_screen(self, turn: Turn, shown: str, since: float) -> None:
        """Some CLIs store a call only when it ends. What the screen shows stands in for it until the next is stored."""
        tool, _, rest = shown.partition("\n")
        tool, summary = excerpt(tool, LONGEST_NAME), call_summary.one_line(rest)
        step = ToolStepRow(turn=turn.id, number=0, key=None, tool=tool, summary=summary, started_at=since)
        last = tool_steps.last(self.db, turn.id)
        known = last and _is_like(last, step) and since <= (last.ended_at or since)  # the store may have been quicker
        half_drawn = last and last.key is None and len(last.summary) < len(summary)
        if half_drawn or not known:
            with self.db.transaction():
                self._add(turn, step)
                self.announce(turn.pane)

    def result(self, turn: Turn, event: ToolReturned) -> None:
        """It counts even if the turn has ended, as a store may lag behind the screen."""
        step = tool_steps.keyed(self.db, turn, event.key)
        if step is None or (step.returned and not (self.whole and not step.result)):
            return
        if event.at and event.at < step.started_at - SLACK:  # of an earlier call with the same id
            return
        state, at = _state_after(step, event), max(self.timed(event.at), step.started_at)
        self.db.update(step, state=state, returned=True, ended_at=at, result=event.text if self.whole else None)
        if step.asks and state == "done":
            turn_answers.add_from_result(self.db, step, event.text, at)
        self.changed.add(step.turn)

    def announce(self, pane: int) -> None:
        for turn in sorted(self.changed):
            tool_steps.announce(self.db, pane, turn)
        self.changed.clear()

    def _add(self, turn: Turn, step: ToolStepRow) -> None:
        last = tool_steps.last(self.db, turn.id)
        step = replace(step, number=last.number + 1 if last else 1)
        if last and last.key is None:
            self.db.delete(last)
            step = replace(step, number=last.number)
            if _is_like(last, step):
                step = replace(step, started_at=last.started_at)
                if last.state == "denied":
                    step = replace(step, state="denied", ended_at=last.ended_at)
        if (answer := turn_answers.claim(self.db, step)) and not answer.approved:
            step = replace(step, state="denied", ended_at=step.started_at)
        self.db.insert(step)
        if turn.outcome:
            tool_steps.close(self.db, turn.id, turn.outcome, step.started_at)
        self.changed.add(turn.id)


def _follows(event: ToolCalled, known: ToolStepRow) -> bool:
    """Whether a call was made after another had ended. Some providers use an id again, such as `call_0`."""
    at, ended = event.at or 0, known.ended_at or 0
    return known.returned and (at > ended or 0 < at == ended // 1)  # some stores keep only whole seconds


def _news(known: ToolStepRow, told: ToolStepRow) -> dict[str, object]:
    """What a call that is stored again adds. Its arguments may come late, and so may the words before it."""
    names = [] if known.returned else ["tool", "summary", "asks", "arguments"]
    if told.words and told.words.startswith(known.words or ""):
        names.append("words")
    return {name: getattr(told, name) for name in names if getattr(told, name) != getattr(known, name)}


def _is_like(one: ToolStepRow, other: ToolStepRow) -> bool:
    """A screen may have cut the summary of either."""
    short, long = sorted((each.summary.rstrip(". …") for each in (one, other)), key=len)
    return one.tool == other.tool and long.startswith(short)


def _state_after(step: ToolStepRow, event: ToolReturned) -> shapes.StepState:
    if event.denied or (event.failed and (step.state == "denied" or BY_POLICY.match(event.text))):
        return "denied"
    return "failed" if event.failed else "done"
