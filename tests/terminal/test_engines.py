"""Both screen engines pass the same tests."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from roost.terminal import rows
from roost.terminal.emulator import Status
from roost.terminal.screen import Colors
from terminal.screens import ENGINES, emulator, picture

pytestmark = pytest.mark.parametrize("name", ENGINES)


def after(name, output, **size):
    terminal = emulator(name, **size)
    terminal.feed(output.encode())
    return terminal


@pytest.mark.parametrize(
    ("output", "row"),
    [
        ("\x1b[1;38;2;1;2;3ma\x1b[22;48:5:200mb", "\x1b[0;1;38;2;1;2;3ma\x1b[0;38;2;1;2;3;48;5;200mb\x1b[0m"),
        ("\x1b[2;4:3;58:2::9:8:7;91ma", "\x1b[0;2;4:3;91;58;2;9;8;7ma\x1b[0m"),
        ("a\x1b[44m\x1b[K", "a\x1b[0;44m" + " " * 19 + "\x1b[0m"),
        ("\x1b[48;2;255;254;253m\x1b[2X", "\x1b[0;48;2;255;254;253m  \x1b[0m"),
        ("世e\u0301", f"世{rows.TAIL}e{rows.JOIN}\u0301"),
        ("世界\x1b[2Gx", f" x界{rows.TAIL}"),
        (
            "\x1b]8;id=1;http://a\x07a\x1b]8;;http://b\x07b",
            "\x1b]8;;http://a\x1b\\a\x1b]8;;http://b\x1b\\b" + rows.UNLINK,
        ),
        ("ab\x1b[3b", "abbbb"),
        ("\x1b(0qx\x1b(Bq", "─│q"),
        ("a\x1b_Gi=1;AAAA\x1b\\\x1bP+q544e\x1b\\\x1b[>1u\x1b[>4;2mb", "ab"),
        ("abcd\x1b[2G\x1b[P\x1b[2@", "a  cd"),
    ],
)
def test_a_row_keeps_what_was_drawn(name, output, row):
    assert after(name, output).screen.changed_rows()[0] == row


def test_a_sight_joins_wraps_and_knows_the_cursor(name):
    sight = after(name, "\x1b]2;busy\x07\x1b[?2004h" + "x" * 25 + "  \r\n世> hint\x1b[5G").sight()
    assert sight.lines == ["x" * 25, "世> hint"]
    assert (sight.before_cursor, sight.title, sight.modes) == ("世> ", "busy", [25, 2004])


def test_the_alternate_screen_leaves_the_first_as_it_was(name):
    terminal = after(name, "shell\x1b[?1049h\x1b[H" + "editor\r\n" * 9)
    assert terminal.modes().alternate
    terminal.feed(b"\x1b[?1049l!")
    assert terminal.screen.text(100) == "shell!"


def test_queries_are_answered_in_order(name):
    terminal = emulator(name)
    terminal.set_colors(Colors((0, 0, 0), (255, 255, 254)))
    answers = terminal.feed(b"ab\x1b[6n\x1b[>5u\x1b[?u\x1b]7501;?\x1b\\\x1b]11;?\x1b\\\x1b[?2026$p\x1b[?996n\x1b[c")
    assert answers == (
        b"\x1b[1;3R\x1b[?5u\x1b]7501;?\x1b\\\x1b]11;rgb:ffff/ffff/fefe\x1b\\\x1b[?2026;2$y\x1b[?997;2n\x1b[?62;22c"
    )
    assert terminal.feed(b"\x1b[>q").startswith(b"\x1bP>|roost ")


def test_the_clipboard_can_be_written_but_not_read_and_images_are_not_offered(name):
    terminal = emulator(name)
    assert terminal.feed(b"\x1b]52;c;?\x07\x1b_Gi=31,s=1,v=1,a=q,t=d,f=24;AAAA\x1b\\\x1b[21t") == b""
    assert terminal.copied is None
    terminal.feed(b"\x1b]52;c;aGk=\x07")
    assert terminal.copied == "aGk="


def test_only_the_root_status_record_counts(name):
    terminal = after(name, "\x1b]7501;state=blocked:kind=auth:msg=aGk:app=x\x07\x1b]7501;state=done:id=a\x07")
    terminal.feed(b"\x1b]7501;state=dancing\x07")
    assert terminal.status == Status("blocked", "auth", "hi", "x")
    terminal.feed(b"\x1b]7501;state=clear\x1b\\")
    assert terminal.status is None


def test_a_mode_set_across_reads_is_noticed(name):
    terminal = emulator(name)
    for byte in b"\x1b[?1002;1006h\x1b[>4;2m\x1b[5 q":
        terminal.feed(bytes([byte]))
        modes = terminal.modes()
    assert (modes.mouse, modes.sgr_mouse, modes.other_keys, terminal.cursor_shape) == (1002, True, 2, 5)


def test_history_survives_compaction_and_a_narrow_spell(name):
    lines = [f"{n:05} " + "word " * 13 + "end" for n in range(3000)]
    terminal = after(name, "\r\n".join(lines), cols=80, lines=24, scrollback=3000)
    terminal.screen.compact()
    terminal.screen.resize(36, 10)
    assert terminal.screen.history(0)[-1] == "nd"
    terminal.screen.resize(80, 24)
    assert terminal.screen.history(3000) == lines
    assert terminal.screen.text(2).split("\n") == lines[-26:]


def test_history_is_bounded(name):
    terminal = after(name, "line\r\n" * 20_000, cols=80, scrollback=100)
    assert 100 <= len(terminal.screen.history(20_000)) < 3000


FRAGMENTS = [
    *"\x1b[];:?>0123456789 \r\n\b\t\x07\\mHJKLMPX@STbdrhlu世\u0301\x9b\x7f\u202e",
    "\x1b[",
    "\x1b]8;;",
    "\x1b[?1049",
]
OUTPUT = st.lists(st.sampled_from([each.encode() for each in FRAGMENTS]) | st.binary(max_size=2), max_size=60)


@settings(max_examples=200)
@given(OUTPUT, st.integers(2, 30))
def test_any_output_gives_rows_that_fit_and_hold_no_controls(name, pieces, cols):
    terminal = emulator(name, cols=8, lines=3)
    for index, piece in enumerate(pieces):
        terminal.feed(piece)
        if index == 30:
            terminal.screen.resize(cols, 4)
    for row in terminal.screen.history(100):
        text = rows.to_text(row)
        assert len(rows.split(row)) <= terminal.screen.cols
        assert not any(ord(each) < 32 or 127 <= ord(each) < 160 for each in text)


def test_splitting_output_changes_nothing(name):
    output = "\x1b]2;t\x1b\\\x1b[31m世e\u0301\x1b]8;;u\x1b\\l\x1b]8;;\x07\x1b_x\x1b\\\x1b[2;3Hz"
    split = emulator(name)
    for byte in output.encode():
        split.feed(bytes([byte]))
    assert (picture(split), split.screen.title()) == (picture(after(name, output)), "t")
