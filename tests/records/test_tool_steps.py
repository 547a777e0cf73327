"""A turn's tool calls and answers, from events."""

import pytest

from records.test_conversation import Fold, prompt
from roost.cli.steps import unfolded
from roost.policy.call import ToolUse
from roost.records import events, turn_answers, turns, views
from roost.records.call_summary import summary
from roost.records.rows import PaneRow, Turn
from roost.stores.reader import Batch, Part
from roost.vendor import Continued, Given, Remarked, Replied, ToolCalled, ToolReturned, TurnEnded


class Steps(Fold):
    def view(self, turn=1, steps=None):
        return views.turn(self.db, self.pane, self.db.get(Turn, turn), steps)

    def steps(self, turn=1):
        return [(step["words"], step["summary"], step["state"]) for step in self.view(turn)["steps"]]

    def answers(self):
        return [(each["step"], each["approved"], each["said"], each["by"]) for each in self.view()["answers"]]

    def doing(self, state="working", since=0):
        pane = views.pane(self.db, self.db.update(self.db.get(PaneRow, 1), state=state, since=since), "live")
        return pane["doing"], pane["doing_since"]

    def answer(self, given, command=None, arguments=None, by="person"):
        ask = {"kind": "tool" if command else "question", "command": command, "text": "Which?"}
        turn_answers.add(self.db, self.pane, ask, given, by, ToolUse("", command, arguments))

    def show(self, text, since):
        self.conversation.tool_steps.call_on_screen(self.conversation.open_turn(), text, since)


def run(key, command=None, at=None):
    return ToolCalled("sh", {"command": command or key}, key=key, at=at)


def back(key, text="", **more):
    return ToolReturned(text, key=key, **more)


STORY = [
    *(prompt("a"), Replied("Let me look."), Continued(), run("ls"), run("pwd"), back("pwd"), run("ls"), back("ls")),
    *(Remarked("Now"), Remarked("the tests."), run("make"), back("make", "2 failed", failed=True)),
    *(run("rm"), back("rm", "Hook: roost's policy denies `rm`.", failed=True), run("mv"), back("mv", denied=True)),
    *(Remarked("Last."), run("sleep")),
]
TOLD = [
    ("Let me look.", "ls", "done"),
    (None, "pwd", "done"),
    ("Now\n\nthe tests.", "make", "failed"),
    (None, "rm", "denied"),
    (None, "mv", "denied"),
    ("Last.", "sleep", "running"),
]


@pytest.mark.parametrize("size", [1, 2, 3, 100])
def test_batches_may_fall_anywhere_and_reading_again_adds_nothing(size):
    fold = Steps()
    for start in range(0, len(STORY), size):
        fold(*STORY[start : start + size])
    told = events.latest(fold.db)
    fold(*STORY)
    assert (fold.steps(), events.latest(fold.db)) == (TOLD, told)
    fold(back("sleep"), run("next"), prompt("b"), *STORY[1:])  # as when a compaction stores the history again
    assert (fold.steps()[-1], fold.steps(2)) == ((None, "next", "failed"), [])


@pytest.mark.parametrize(
    ("end", "state"),
    [
        (lambda fold: fold(TurnEnded("interrupted")), "failed"),
        (lambda fold: fold(TurnEnded("failed", said="500")), "failed"),
        (lambda fold: fold(prompt("b")), "failed"),
        (lambda fold: fold.conversation.end_all("failed"), "failed"),
        (lambda fold: fold(TurnEnded("completed")), "done"),  # a plugin need not give results
    ],
)
def test_no_step_outlasts_its_turn_and_a_late_record_still_counts(end, state):
    fold = Steps()
    fold(prompt("a"), run("x", at=100.5))
    assert [fold.doing(), fold.doing(since=200), fold.doing("awaiting_input")] == [
        ("sh: x", 100.5),
        ("sh: x", 200),
        (None, None),
    ]
    end(fold)
    assert (fold.steps(), fold.doing()[0]) == ([(None, "x", state)], None)
    fold(back("x", denied=True), ToolCalled("sh", {}, key="late", turn="a"))
    assert fold.steps() == [(None, "x", "denied"), (None, "", state)]


def test_calls_from_before_the_pane_had_the_session_are_no_steps():
    fold = Steps(history_before=50)
    fold(prompt("old", at=10), run("old", at=11))
    fold(prompt("a", at=100), run("old", at=101), run("new", at=102))
    assert fold.steps() == [(None, "new", "running")]


def test_words_and_arguments_may_be_stored_after_the_call():
    fold = Steps()
    fold(prompt("a"), Remarked(""), ToolCalled("sh", {}, key="x"))
    fold(Remarked("Let"), run("x"), back("x"))
    fold(Remarked("Let me see."), run("x", "cut by a compaction"), back("x"))
    assert fold.steps() == [("Let me see.", "x", "done")]


def test_a_call_with_nulls_or_endless_arguments_stops_nothing():
    fold, part, deep = Steps(), Part("", {}), {}
    for _ in range(2000):
        deep = {"a": deep}
    told = [prompt("a"), Remarked(None), ToolCalled(None, None, key=1), ToolReturned(None, key=1, failed=True)]
    part.take(lambda _: [*told, ToolCalled("x", deep, key="2"), TurnEnded("completed", reply="ok")], {}, 0)
    assert fold(*part.events) == [("a", "completed", "ok", 0)]
    assert fold.steps() == [(None, "", "failed"), (None, "", "done")]


def test_a_provider_may_use_an_id_again():
    fold = Steps()
    story = [prompt("a"), run("0", "ls", 10.5), back("0", at=11.5), run("0", "make", 20.5)]
    fold(*story)
    fold(*story)
    assert fold.steps() == [(None, "ls", "done"), (None, "make", "running")]
    fold(back("0", at=30), run("0", "pwd", 30))
    assert fold.steps()[1:] == [(None, "make", "done"), (None, "pwd", "running")]


def test_a_call_on_screen_stands_in_until_it_is_stored():
    fold = Steps()
    fold(prompt("a"))
    fold.show("sh", 10.5)  # the screen was read between two writes
    fold.show("sh\nmake te...", 10.6)
    assert fold.doing() == ("sh: make te...", 10.5)
    fold(Remarked("Testing."), run("k", "make test", 40.5), back("k", at=40.5))
    fold.show("sh\nmake te...", 10.5)  # as a new daemon would
    [step] = fold.view()["steps"]
    assert (step["words"], step["summary"], step["ended_at"] - step["started_at"]) == ("Testing.", "make test", 30)
    fold.show("sh\nonly quoted by the reply", 50.5)
    fold(TurnEnded("completed"))
    assert len(fold.steps()) == 1


def test_an_answer_finds_its_call_whether_that_is_stored_before_or_after_it():
    fold = Steps()
    fold(prompt("a"), run("one"), run("two"))
    fold.answer(Given(False, "Not that."), "one")
    fold.answer(Given(True), "two", by="policy")
    fold.answer(Given(False), "three", by="on-ask")
    fold(back("one", "Denied.", failed=True), back("two", failed=True), run("three"), TurnEnded("completed"))
    assert [state for _, _, state in fold.steps()] == ["denied", "failed", "denied"]
    assert fold.answers() == [(1, False, "Not that.", "person"), (3, False, None, "on-ask")]
    assert [each["step"] for each in fold.view(steps=1)["answers"]] == [3]


def test_a_choice_is_listed_once_whether_roost_or_the_terminal_took_it():
    fold, asked = Steps(), {"questions": [{"question": "Which?", "options": []}]}
    fold(prompt("a"), ToolCalled("Ask", asked, key="1"))
    fold.answer(Given(True, chosen=[["Red", "Blue"]]), arguments=asked)
    fold(back("1", "Which?=Red, Blue"), ToolCalled("Ask", asked, key="2"), back("2", "Which?=Green"))
    assert fold.answers() == [(1, True, "Red, Blue", "person"), (2, True, "Which?=Green", "terminal")]


@pytest.mark.parametrize(
    ("arguments", "wanted"),
    [
        ({"description": "Test", "command": "make test"}, "make test"),
        ({"cmd": "cd a\n\nrm b", "workdir": "/p"}, "cd a ↵ rm b"),
        ({"command": ["bash", "-lc", "ls | wc"]}, "ls | wc"),
        ({"command": ["rm", "a b"]}, "rm 'a b'"),
        ({"command": "echo \x1b[2J\u202e\ud800"}, r"echo \x1b[2J\u202e\ud800"),
        ({"command": "x" * 1_000_000}, "x" * 199 + "…"),
        ({"file_path": "/p/src/a.py", "content": "secret"}, "src/a.py"),
        ({"path": "/pp/a.py"}, "/pp/a.py"),
        ({"input": "*** Begin Patch\n*** Update File: a\n+x\n*** Add File: b\n+y"}, "a b"),
        ({"pattern": "TODO", "path": "/p/src"}, "TODO in src"),
        ({"description": "Find the bug", "prompt": "At length"}, "Find the bug"),
        ({"issue": 7, "labels": ["a"], "command": None}, 'issue: 7, labels: ["a"], command: null'),
        ({}, ""),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_a_summary_is_one_short_inert_line(arguments, wanted):
    assert summary(arguments, "/p") == wanted


def test_words_are_bounded_and_cannot_pass_for_a_step_in_a_terminal():
    fold = Steps()
    fold(prompt("a"), Remarked("\x1b[2J\ndone 0s sh forged\n" + "x" * 9000), run("real"))
    printed = unfolded(fold.view())
    assert len(fold.steps()[0][0]) == 2000 and "\x1b" not in printed
    assert [line.split()[0] for line in printed.split("\n") if line[0] != " "] == ["Turn", "running"]


def test_a_step_costs_no_more_in_a_turn_that_has_a_thousand():
    fold, work = Steps(), []
    fold(prompt("a"))

    def instructions_for(key):
        work.clear()
        fold.db._connection.set_progress_handler(lambda: work.append(1), 1)
        fold.conversation.apply(fold.binding, Batch([run(key), back(key)], {}, False, []))
        fold.doing(), fold.view(steps=1), turns.page(fold.db, 1, steps=1), turns.page(fold.db, 1)
        fold.db._connection.set_progress_handler(None, 1)
        return len(work)

    early = instructions_for("early")
    fold(*(event for number in range(1000) for event in (run(str(number)), back(str(number)))))
    assert instructions_for("late") < 1.2 * early
    assert [step["number"] for step in fold.view(steps=2)["steps"]] == [1001, 1002]
