"""The list of questions, from panes as plain values."""

import re

import pytest

from roost import shapes
from roost.terminal.keys import Key
from roost.ui.questions import Questions
from roost.ui.theme import Theme

TOOL = ["approve", "always", "deny", "reason"]


def asking(number, text, takes=TOOL, **more):
    ask = {"id": text, "kind": "tool", "text": text, "command": None, "detail": None, "options": [], "whole": True}
    pane = {"id": number, "name": f"p{number}", "vendor": "acme", "state": "awaiting_input", "since": number}
    return {**dict.fromkeys(shapes.Pane.__annotations__), **pane, "ask": {**ask, "takes": takes, **more}}


class Person:
    def __init__(self, *panes):
        self.panes, self.answers, self.refuse = list(panes), [], None
        self.list = Questions(lambda: self.panes, self.answer, None)

    def answer(self, pane, answer, refused):
        self.answers.append((pane["ask"]["text"], answer))
        self.refuse = refused

    def sees(self):
        body = self.list.box(43, 16, Theme()).body
        assert len(body) <= 16
        return "\n".join(re.sub(r"\x1b\[[\d;]*m", "", row) for row in body)

    def presses(self, *names):
        for name in names:
            self.sees()
            assert self.list.press(Key(name))


def test_a_key_never_answers_a_question_that_replaced_the_selected_one():
    person = Person(asking(1, "ls"), asking(2, "pwd"))
    person.panes[0] = asking(1, "rm")
    person.presses("y")
    assert person.answers == []
    person.presses("Down", "n", "a")
    assert person.answers == [("rm", {"approve": False}), ("pwd", {"approve": True, "always": True})]


def test_a_key_too_many_answers_nothing_unseen_and_reaches_no_pane():
    person = Person(asking(1, "ls"), asking(2, "pwd"))
    person.presses("y")
    assert person.list.press(Key("y")) and len(person.answers) == 1
    person.presses("y", "y")
    assert len(person.answers) == 2 and "Nobody is asking" in person.sees()
    person.refuse()
    assert "pwd" in person.sees()


def test_all_of_a_long_question_can_be_read_in_a_narrow_box():
    words = [f"word{number}" for number in range(900)]
    person, seen = Person(asking(1, "Write a", detail=" ".join(words[:800]) + "\n" + "\n".join(words[800:]))), set()
    for _ in range(60):
        seen.update(person.sees().split())
        person.presses("NPage")
    assert seen >= set(words)
    assert "y approve" in person.sees() and "r deny, say why" in person.sees()


@pytest.mark.parametrize(
    ("keys", "answer"),
    [
        (["y", "a"], None),
        ([*"1 2", "Enter"], {"choices": ["1", "2"], "text": None}),
        ([*"2 yes", "Enter"], {"choices": ["2"], "text": "yes"}),
        ([*"tno", "Enter"], {"text": "no"}),
        ([*"tno", "Escape"], None),
    ],
)
def test_only_the_keys_that_apply_are_shown_and_taken(keys, answer):
    options = [{"label": label, "description": "", "question": "Which?", "multiple": True} for label in "AB"]
    person = Person(asking(1, "Which?", ["choice", "text"], options=options, whole=False))
    assert "2. B" in person.sees() and "may not be all" in person.sees() and "approve" not in person.sees()
    person.presses(*keys)
    assert person.answers == ([("Which?", answer)] if answer else [])


def test_a_screen_at_which_a_pane_is_stuck_is_listed_and_takes_no_answer():
    hold = {"kind": "screen", "why": "It is stuck.", "screen": "New terms\nAccept them?"}
    person = Person({**asking(1, ""), "state": "unknown", "ask": None, "hold": hold})
    assert "Accept them?" in person.sees()
    person.presses("y", "n")
    assert person.answers == []
