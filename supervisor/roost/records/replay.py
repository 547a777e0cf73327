"""A stored session as turns, with no pane. It goes through the fold that panes use, into a scratch database."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager

from roost import shapes
from roost.records import turns, views
from roost.records.conversation import Conversation
from roost.records.database import Database
from roost.records.rows import Binding, Launch, PaneRow, Turn
from roost.stores.reader import Batch
from roost.vendor import Failure


class Replay(Conversation):
    """There is no screen to tell what the store leaves out, and no clock: such an end or time stays unknown."""

    def end(self, turn: Turn, otherwise: shapes.Outcome = "interrupted", cause: shapes.Error | None = None) -> None:
        self.db.update(turn, outcome=turn.likely or otherwise)

    def timed(self, at: float | None) -> float:
        return at or 0

    def turns(self) -> Iterator[Turn]:
        return (turn for page in turns.pages(self.db, self.pane) for turn in page)

    def exchanges(self) -> Iterator[shapes.Exchange]:
        for turn in self.turns():
            yield shapes.Exchange(
                session=turn.session,
                prompt=turn.prompt,
                outcome=turn.likely,
                reply=turn.reply,
                error=self.failure(turn.said, turn.code) if turn.said else None,
                usage=views.usage(self.db, "turn", turn.id),
                started_at=turn.started_at or None,
                ended_at=turn.ended_at or None,
            )


@contextmanager
def replayed(session: str, batches: Iterable[Batch], failures: Sequence[Failure] = ()) -> Iterator[Replay]:
    with closing(Database("")) as db:  # SQLite keeps this in a file of its own once it is large
        pane = db.insert(PaneRow(name="", vendor="", cwd="", since=0))
        launch = db.insert(Launch(pane=pane.id, token="", vendor="", cwd="", marker="", started_at=0))
        binding = db.insert(Binding(launch=launch.id, session=session, how="", started_at=0))
        replay = Replay(db, pane.id, failures)
        for batch in batches:
            binding = replay.apply(binding, batch)
        yield replay
