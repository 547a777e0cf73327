import math
import sqlite3
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from roost.errors import Invalid, Unavailable
from roost.prompts import enterable, is_command, vetted
from roost.records import events, views
from roost.records.conversation import UNPROMPTED, Conversation
from roost.records.database import Database
from roost.records.queue import Queue
from roost.records.rows import Binding, Launch, PaneRow, Prompt, Turn
from roost.stores.reader import Batch
from roost.vendor import Continued, Prompted, Replied, Subagent, ToolCalled, ToolReturned, TurnEnded, Usage


class Fold:
    def __init__(self, history_before=None):
        self.db = Database(":memory:")
        self.pane = self.db.insert(PaneRow(name="p", vendor="v", cwd="/", since=0))
        self.db.insert(Launch(pane=1, token="t", vendor="v", cwd="/", marker="", started_at=0))
        self.binding = self.db.insert(
            Binding(launch=1, session="s", how="", started_at=0, history_before=history_before)
        )
        self.conversation = Conversation(self.db, 1, ())

    def __call__(self, *batch):
        self.binding = self.conversation.apply(self.binding, Batch(list(batch), {}, False, []))
        turns = [views.turn(self.db, self.pane, turn) for turn in self.db.select(Turn, "true")]
        return [(turn["prompt"], turn["outcome"], turn["reply"], turn["usage"]["output"]) for turn in turns]

    @property
    def output(self):
        return views.usage(self.db, "pane", 1)["output"]


def prompt(key, at=None):
    return Prompted(key, key=key, at=at)


def used(key, output, **more):
    return Usage(key=key, input=0, output=output, **more)


STORY = [
    *(prompt("a"), Replied("let me look"), used("1", 9), used("1", 9), used("1", 159), Continued()),
    *(Replied("do", step="x"), Replied("ne", step="x"), used("2", 1), TurnEnded("completed")),
    *(prompt("b"), Replied("partial")),
    *(
        prompt("c"),
        TurnEnded("failed", said="500", sure=False),
        Continued(),
        used("3", 5),
        TurnEnded("completed", reply="ok"),
    ),
]
TOLD = [("a", "completed", "done", 160), ("b", "interrupted", None, 0), ("c", "completed", "ok", 5)]


@given(st.lists(st.integers(0, len(STORY)), max_size=5))
def test_batches_may_fall_anywhere_and_a_rescan_changes_nothing(cuts):
    fold, edges = Fold(), [0, *sorted(cuts), len(STORY)]
    for start, end in pairwise(edges):
        fold(*STORY[start:end])
    assert fold() == fold(*STORY) == TOLD
    assert fold.output == 165
    assert sum('"turn.ended"' in line for _, line in events.page(fold.db, 0)) == 3


def test_an_unsure_end_waits_and_a_sure_one_takes_its_batchs_tokens():
    fold = Fold()
    assert fold(prompt("a"), TurnEnded("completed", reply="r", sure=False)) == [("a", None, None, 0)]
    assert fold(prompt("b"), TurnEnded("interrupted"), used("1", 7))[0] == ("a", "completed", "r", 0)
    assert fold(used("side call", 100))[1] == ("b", "interrupted", None, 7)
    assert fold.output == 107


def test_an_event_may_name_an_older_turn():
    fold = Fold()
    fold(prompt("a"), prompt("b"), prompt("a"))  # a row updated in place
    assert fold(used("1", 3, turn="a"), TurnEnded("completed", reply="r", turn="b")) == [
        ("a", "interrupted", None, 3),
        ("b", "completed", "r", 0),
    ]


@pytest.mark.parametrize(("before", "expected"), [(math.inf, []), (50, ["new"])])
def test_history_is_not_the_panes_even_when_replayed(before, expected):
    fold = Fold(before)
    story = [prompt("old", 10), used("1", 100), prompt("new", 60), used("2", 1)]
    fold(*story)
    assert [turn[0] for turn in fold(*story, prompt("after the clock was set back", 5))][:-1] == expected
    assert fold.output == len(expected)


def test_only_the_clis_own_record_confirms_a_prompt():
    fold = Fold()
    queue = Queue(fold.db, 1)
    sent = queue.add(Prompt(pane=1, text="one\ttwo", message="m", state="typing", queued_at=0))
    fold(Prompted("a person's", key="1"))
    assert queue.get(sent.id).state == "typing"
    fold(Prompted("one    two [roost:0123456789ab]", key="2"))
    assert (queue.get(sent.id).state, queue.get(sent.id).turn) == ("delivered", 2)


def test_half_a_surrogate_pair_is_stored():
    assert Fold()(prompt("a"), TurnEnded("completed", reply="\ud83d!"))[0][2] == "?!"


@pytest.mark.parametrize("text", ["a\x1b[201~\rrm -rf", "a\rb", "\x03", "a\x9b", "\udcff", " \n"])
def test_what_would_act_as_keys_is_refused(text):
    with pytest.raises(Invalid):
        vetted(text)


def test_enter_is_kept_from_a_backslash_or_a_completion():
    assert [enterable(text) for text in ("C:\\", "read @src/ma", "a@b")] == ["C:\\ ", "read @src/ma ", "a@b"]


def test_a_path_is_no_slash_command():
    assert [is_command(text) for text in ("/new", "/model x", "/etc/hosts is wrong", "a /new")] == [
        True,
        True,
        False,
        False,
    ]


def test_a_failed_change_takes_its_event_with_it():
    fold = Fold()
    with pytest.raises(ZeroDivisionError), fold.db.transaction():
        fold(prompt("a"))
        raise ZeroDivisionError
    assert (fold.db.select(Turn, "true"), events.latest(fold.db)) == ([], 0)


def test_old_events_go_and_the_cursor_goes_on(monkeypatch):
    monkeypatch.setattr(events, "KEPT", 2)
    fold = Fold()
    fold(*STORY)
    last = events.latest(fold.db)
    events.prune(fold.db)
    assert [seq for seq, _ in events.page(fold.db, 0)] == [last - 1, last]


def test_a_later_releases_database_is_left_alone(tmp_path):
    sqlite3.connect(tmp_path / "db").execute("PRAGMA user_version = 999")
    with pytest.raises(Unavailable, match="later roost"):
        Database(tmp_path / "db")


def started(key):
    return Subagent(key, working=True)


def finished(key):
    return Subagent(key, working=False)


def said(reply):
    return TurnEnded("completed", reply=reply)


def ends_told(fold):
    return fold.db.value("SELECT count(*) FROM events WHERE kind = 'turn.ended'")


DELEGATING = [
    *(prompt("a"), started("x"), started("y"), used("1", 1), said("started"), used("x1", 10)),
    *(
        finished("x"),
        Continued(woken=True),
        said("one to go"),
        finished("y"),
        Continued(woken=True),
        used("2", 100),
        said("all done"),
    ),
]


@pytest.mark.parametrize("size", range(1, len(DELEGATING) + 1))
def test_a_turn_ends_once_after_its_subagents_and_their_follow_ups(size):
    fold = Fold()
    seen = [fold(*DELEGATING[at : at + size]) for at in range(0, len(DELEGATING), size)]
    assert [turns[0][1] for turns in seen[:-1]] == [None] * (len(seen) - 1)
    assert (seen[-1], ends_told(fold)) == ([("a", "completed", "all done", 111)], 1)


def test_a_persons_prompt_has_its_own_turn_while_an_earlier_one_waits_for_a_subagent():
    fold = Fold()
    fold(prompt("a"), started("x"), said("started"))
    assert fold(prompt("b"), used("1", 1), said("aside")) == [("a", None, None, 0), ("b", "completed", "aside", 1)]
    assert fold(finished("x"), Continued(woken=True), used("2", 10), said("found"))[0] == (
        "a",
        "completed",
        "found",
        10,
    )


def test_a_turn_whose_cli_dies_under_a_subagent_has_not_completed():
    fold = Fold()
    fold(prompt("a"), started("x"), said("started"))
    fold.conversation.end_all()
    assert fold() == [("a", "interrupted", None, 0)]


def test_subagents_are_counted_whether_or_not_the_model_waits_for_them():
    fold = Fold()
    for event, count in [
        (prompt("a"), 0),
        (ToolCalled("task", {}, key="1", delegates=True), 1),
        (started("x"), 2),
        (ToolReturned("", key="1"), 1),
        (TurnEnded("interrupted"), 0),
    ]:
        fold(event)
        assert views.pane(fold.db, fold.pane, "live")["subagents"] == count
    assert fold.db.get(Turn, 1).acted


def test_a_steering_prompt_joins_a_running_turn_once_and_otherwise_begins_its_own():
    fold, steer = Fold(), Prompted("b", key="b", steers=True)
    fold(prompt("a"), Continued(), steer)
    assert fold(steer, TurnEnded("completed", reply="both", turn="b")) == [("a\n\nb", "completed", "both", 0)]
    assert fold(steer, Prompted("c", key="c", steers=True))[1:] == [("c", None, None, 0)]


def test_an_old_turn_that_is_stored_again_tells_nothing_of_the_running_one():
    fold, old = Fold(), (prompt("a"), TurnEnded("completed", reply="old"))
    fold(*old, prompt("b"))
    assert fold(*old, prompt("b")) == [("a", "completed", "old", 0), ("b", None, None, 0)]


@pytest.mark.parametrize("sure", [True, False])
def test_what_a_cli_begins_by_itself_is_a_turn_however_often_it_is_read(sure):
    first = (prompt("a"), used("1", 1), TurnEnded("completed", reply="serving", sure=sure))
    fold, follow_up = Fold(), (Continued(woken=True, key="w"), Continued(), used("2", 10), said("it has ended"))
    turns = [("a", "completed", "serving", 1), (UNPROMPTED, "completed", "it has ended", 10)]
    assert fold(*first, *follow_up) == fold(*first, *follow_up) == turns


def test_a_wake_within_a_turn_begins_none_when_it_is_read_again():
    fold, events = Fold(), (prompt("a"), Continued(woken=True, key="w"), said("done"))
    assert fold(*events) == fold(*events) == [("a", "completed", "done", 0)]


def test_a_kept_row_is_never_stale(tmp_path):
    db, reader = Database(tmp_path / "db"), Database(tmp_path / "db", writes=False)
    row = db.insert(PaneRow(name="first", vendor="v", cwd="/", since=0))
    assert db.find(PaneRow, row.id).name == "first"
    with pytest.raises(ZeroDivisionError), db.transaction():
        db.update(row, name="undone")
        assert db.find(PaneRow, row.id).name == "undone"
        raise ZeroDivisionError
    assert db.find(PaneRow, row.id).name == reader.find(PaneRow, row.id).name == "first"
    db.update(row, name="second")
    assert db.find(PaneRow, row.id).name == reader.find(PaneRow, row.id).name == "second"


def test_a_row_is_kept_until_anything_is_written(tmp_path):
    db = Database(tmp_path / "db")
    row = db.insert(PaneRow(name="first", vendor="v", cwd="/", since=0))
    mentioned = "name IN (SELECT pane FROM events)"
    kept = db.find(PaneRow, row.id)
    assert db.first(PaneRow, mentioned) is None
    assert db.find(PaneRow, row.id) is kept
    db.emit("pane.state", row.id)
    assert db.first(PaneRow, mentioned) == kept
    db.run("UPDATE panes SET name = 'second'")
    db.emit("pane.state", row.id)
    assert db.find(PaneRow, row.id).name == "second"
