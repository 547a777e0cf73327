"""Which of a hook's notes a dialog is about, and which options an answer picks."""

import pytest

from roost.catalog import registry
from roost.errors import Invalid
from roost.host.messages import Match, Terminal
from roost.panes.questions import asks, notes
from roost.panes.questions.answers import chosen
from roost.policy import post
from roost.policy.call import ToolUse
from roost.vendor import Choice

CODEX = registry.vendor("codex")
SAME = "touch a-long-name-that-both-have\n" * 7


def noted(folder, *commands):
    for at, command in enumerate(commands):
        post.put(f"{folder}/{at}.ask", {"at": at, "call": ToolUse("Bash", command)._asdict()})
    return notes.read(str(folder), CODEX.guard.hook, {}).values()


@pytest.mark.parametrize(
    ("commands", "shown", "found"),
    [
        (["git status", "git status && rm x"], "git status &&\nrm x", "git status && rm x"),
        (["git status", "git status && rm x"], "git status", "git status"),
        ([f"{SAME}ls", f"{SAME}rm x"], f"{SAME}rm x", f"{SAME}rm x"),
        ([f"{SAME}ls a", f"{SAME}rm x"], SAME, None),
        (["pwd"], "rm x", None),
    ],
)
def test_keys_go_to_a_note_only_if_the_screen_tells_it_from_the_others(tmp_path, commands, shown, found):
    dialog = asks.question_on(Terminal({"ask:0": Match(shown, 0)}), CODEX)
    note = notes.behind(dialog, noted(tmp_path, *commands), (), waits=lambda _: False)
    assert (note and note.call.command) == found


def test_past_the_limit_an_ask_says_that_it_is_cut(tmp_path):
    [note] = noted(tmp_path, "x" * (notes.LONGEST_DETAIL + 1))
    assert (note.shape["whole"], note.call.whole, note.shape["command"][-1]) == (False, False, "…")


def test_a_label_that_two_questions_share_answers_them_in_order():
    both = [Choice(question, [("Yes", ""), ("No", "")]) for question in ("First?", "Second?")]
    assert chosen(both, ["no", "Yes"], None) == [["No"], ["Yes"]]
    assert chosen(both, [4], "maybe") == [["maybe"], ["No"]]
    with pytest.raises(Invalid, match="takes only one"):
        chosen(both, [1, 2, 3], None)
