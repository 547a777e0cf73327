"""A stored session as turns, with no pane. It goes through the fold that panes use, into a scratch database."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager

from roost import shapes
from roost.records import tool_steps, turns, views
from roost.records.conversation import Conversation
from roost.records.database import Database
from roost.records.rows import Binding, Launch, PaneRow, Turn
from roost.records.tool_step_fold import ToolStepFold
from roost.stores.reader import Batch
from roost.vendor import Failure, ToolCalled, ToolReturned


class Replay(Conversation):
    """There is no screen to tell what the store leaves out, and no clock: such an end or time stays unknown."""

    def end(self, turn: Turn, otherwise: shapes.Outcome = "interrupted", cause: shapes.Error | None = None) -> None:
        self.db.update(turn, outcome=turn.likely or otherwise)
        tool_steps.close(self.db, turn.id, turn.likely or otherwise, turn.ended_at or 0)

    def timed(self, at: float | None) -> float:
        return at or 0

    def _note_call(self, event: ToolCalled | ToolReturned, turn: Turn | None, binding: Binding) -> None:
        if self.tool_steps.whole:  # or nobody will ask for them
            super()._note_call(event, turn, binding)

    def turns(self) -> Iterator[Turn]:
        return (turn for page in turns.pages(self.db, self.pane) for turn in page)

    def exchanges(self) -> Iterator[shapes.Exchange]:
        for turn in self.turns():
            exchange = shapes.Exchange(
                session=turn.session,
                prompt=turn.prompt,
                outcome=turn.likely,
                reply=turn.reply,
                error=self.failure(turn.said, turn.code) if turn.said else None,
                usage=views.usage(self.db, "turn", turn.id),
                started_at=turn.started_at or None,
                ended_at=turn.ended_at or None,
            )
            yield {**exchange, "tools": tool_steps.in_full(self.db, turn.id)} if self.tool_steps.whole else exchange


@contextmanager
def replayed(
    session: str, batches: Iterable[Batch], failures: Sequence[Failure] = (), *, tools: bool = False
) -> Iterator[Replay]:
    """With `tools`, each exchange has its tool calls, whole."""
    with closing(Database("")) as db:  # SQLite keeps this in a file of its own once it is large
        pane = db.insert(PaneRow(name="", vendor="", cwd="", since=0))
        launch = db.insert(Launch(pane=pane.id, token="", vendor="", cwd="", marker="", started_at=0))
        binding = db.insert(Binding(launch=launch.id, session=session, how="", started_at=0))
        replay = Replay(db, pane.id, failures)
        replay.tool_steps = ToolStepFold(db, replay.timed, whole=tools)
        for batch in batches:
            binding = replay.apply(binding, batch)
        yield replay
