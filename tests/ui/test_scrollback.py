import pytest

from roost.terminal import rows
from roost.terminal.keys import Key
from roost.ui.scrollback import Scrollback
from terminal.screens import ENGINES, emulator


def scrollback(text, engine="ghostty"):
    terminal = emulator(engine, cols=10, lines=3)
    terminal.feed(text.replace("\n", "\r\n").encode())
    return Scrollback(terminal.screen.history(100), 10, 3, terminal.screen.cursor())


def press(back, keys):
    for key in keys:
        back.move(Key(key))


def test_a_selection_joins_wrapped_rows_and_keeps_wide_characters():
    back = scrollback("one 世界 and more\nnext  \n\n\nend")
    press(back, "gwvjj$")
    assert back.selection() == "世界 and more\nnext"


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("line", ["a世界世界世界世界世界", "123456789 世界"])
def test_a_wide_character_that_wraps_adds_no_space(engine, line):
    back = scrollback(line, engine)
    press(back, "gVG")
    assert back.selection().rstrip("\n") == line


def test_a_search_finds_text_across_a_wrap_in_either_direction():
    back = scrollback("世 a needle\nx\nx\nx\nNeedle\nx")
    assert back.search("needle", backward=True) and back.at == (5, 0)
    press(back, "n")
    assert (back.at, back.top) == ((0, 5), 0)
    assert "\x1b[0;7mneedl" in back.visible("")[0]
    press(back, "N")
    assert back.at == (5, 0)
    assert not back.search("NEEDLE", backward=True)


def test_older_rows_slip_in_above_without_moving_the_view():
    lines = [str(number) for number in range(1000)]
    back = Scrollback(lines[500:900], 10, 3, (0, 2))
    press(back, "vk")
    back.extend(lines)
    assert (back.lines, back.selection()) == (lines[:900], "898\n8")


def test_a_row_is_cropped_without_half_a_character():
    row = "".join(rows.measure("a世界b"))
    assert [rows.to_text(rows.crop(row, *span)) for span in [(0, 2), (2, 6)]] == ["a ", " 界b"]
