import pytest

from roost.terminal.drafts import draft_after, has_text, paste_pieces
from roost.terminal.keys import (
    MOTION,
    Modes,
    Mouse,
    encode_key,
    encode_mouse,
    encode_paste,
    parse_key,
)


@pytest.mark.parametrize(
    ("name", "legacy", "other_keys", "kitty"),
    [
        ("A", "A", "A", "A"),
        ("Enter", "\r", "\r", "\r"),
        ("S-Enter", "\r", "\x1b[27;2;13~", "\x1b[13;2u"),
        ("Escape", "\x1b", "\x1b", "\x1b[27u"),
        ("C-c", "\x03", "\x1b[27;5;99~", "\x1b[99;5u"),
        ("M-x", "\x1bx", "\x1b[27;3;120~", "\x1b[120;3u"),
        ("M-X", "\x1bX", "\x1b[27;3;88~", "\x1b[120;4u"),
        ("C-Space", "\0", "\x1b[27;5;32~", "\x1b[32;5u"),
        ("BTab", "\x1b[Z", "\x1b[Z", "\x1b[9;2u"),
        ("BSpace", "\x7f", "\x7f", "\x7f"),
        ("C-Left", "\x1b[1;5D", "\x1b[1;5D", "\x1b[1;5D"),
        ("F3", "\x1bOR", "\x1bOR", "\x1b[13~"),
        ("PPage", "\x1b[5~", "\x1b[5~", "\x1b[5~"),
    ],
)
def test_a_key_is_encoded_as_the_program_asked(name, legacy, other_keys, kitty):
    encoded = [encode_key(parse_key(name), modes) for modes in (Modes(), Modes(other_keys=2), Modes(kitty=1))]
    assert encoded == [legacy, other_keys, kitty]


def test_further_modes():
    assert encode_key(parse_key("Up"), Modes(application_cursor=True)) == "\x1bOA"
    assert encode_key(parse_key("A"), Modes(kitty=31)) == "\x1b[97:65;2;65u"
    assert encode_key(parse_key("C-c"), Modes(other_keys=1)) == "\x03"


@pytest.mark.parametrize("word", ["hello", "C-hello", "", "a-b"])
def test_other_words_are_not_keys(word):
    assert parse_key(word) is None


def test_a_paste_cannot_end_itself():
    assert encode_paste("a\x1b[201~\r", Modes(paste=True)) == "\x1b[200~a␛[201~\r\x1b[201~"


def test_a_paste_is_cut_at_lines_and_at_a_length():
    assert paste_pieces("a" * 500 + "de\n\nf") == ["a" * 500, "de\n", "\n", "f"]


def test_a_program_gets_only_the_mouse_actions_that_it_asked_for():
    drag = Mouse(MOTION, 4, 1)
    assert encode_mouse(drag, Modes(mouse=1000, sgr_mouse=True)) == ""
    assert encode_mouse(drag, Modes(mouse=1002, sgr_mouse=True)) == "\x1b[<32;5;2M"
    assert encode_mouse(Mouse(0, 0, 0, released=True), Modes(mouse=1000)) == "\x1b[M#!!"


def test_what_counts_as_text():
    assert all(map(has_text, ["a", "é\r", "\x1b[97;1;97u", "\x1b[200~a\x1b[201~"]))
    assert not any(map(has_text, ["\x1b", "\x1b[27u", "\x03", "\x1b[99;5u", "\r", "\x1bOA", "\x1b[13;2u"]))


@pytest.mark.parametrize(
    ("typed", "left"),
    [("ls", True), ("ls\x7f\x7f", False), ("ls\r", False), ("ls\x03", False), ("\x1b[A", True), ("\x1b[D", False)],
)
def test_a_draft_is_followed(typed, left):
    assert bool(draft_after(0, typed)) == left
