"""The workspace through a real outer terminal, with a real daemon, hosts and shells."""

import base64
import os
import signal

import pytest

from roost.terminal.keys import Modes
from roost.terminal.screen import Colors
from roost.verify.stage import Stage
from support import Roost, eventually
from ui.outer import Outer

SHOW_INPUT = r"stty raw -echo; printf '%sready\r\n'; cat -v"


@pytest.fixture(scope="module")
def shared():
    with Stage() as stage:
        stage.env["PS1"] = "$ "
        yield Roost(stage)


@pytest.fixture
def home(shared):
    """A roost with no panes. The daemon is shared, as starting one is the slow part."""
    yield shared
    shared.paths.config.unlink(missing_ok=True)
    for pane in shared.client.panes():
        shared.client.remove(pane["name"])


def script(home, name, text):
    return home.new(name, "shell", args=["sh", "-c", text])


def titles(outer):
    """Where each pane's title is."""
    marks = [
        (x, y, line[x + 2 :]) for y, line in enumerate(outer.lines) for x in range(30, len(line)) if line[x] == "›"
    ]
    return {rest.split()[0]: (x, y) for x, y, rest in marks if rest}


def test_a_first_run_opens_a_shell_and_detaching_restores_the_terminal(home):
    with Outer(home) as outer:
        outer.shows("? lists the keys")
        outer.press("echo $((6*7)); roost attach; echo code $?", "Enter")
        for text in ("42", "already inside a roost pane", "code 2"):
            outer.shows(text)
        outer.press("C-b", "?")
        outer.shows("answer open questions")
        outer.press("Escape", "C-b", "d")
        outer.until(lambda: not outer.child.isalive() and outer.terminal.modes() == Modes())
        assert (outer.child.exitstatus, outer.terminal.screen.mode(7), outer.terminal.status) == (0, True, None)
    assert [pane["state"] for pane in home.client.panes()] == ["running"]


def test_a_signal_restores_the_terminal_too(home):
    script(home, "one", "echo up; cat")
    with Outer(home) as outer:
        outer.shows("up")
        os.kill(outer.child.pid, signal.SIGTERM)
        outer.until(lambda: outer.terminal.modes() == Modes() and outer.child.getecho())


def test_a_layout_is_made_by_keys_and_survives_a_crash_and_a_detach(home):
    script(home, "left", "echo up; cat")
    with Outer(home) as outer:
        outer.shows("up")
        outer.press("C-b", "%", "echo typed $((1+1)) early", "Enter", "C-b", ",", "C-u", "top", "Enter")
        assert outer.shows("typed 2 early")[0] > 70
        outer.until(lambda: "top" in titles(outer))
        outer.press("C-b", "-", "C-b", ",", "C-u", "low", "Enter")
        outer.until(lambda: titles(outer) == {"left": (33, 0), "top": (78, 0), "low": (78, 14)})
        home.kill_daemon()
        outer.press("C-b", "h", "alive", "C-b", "L", "L", "C-b", "}")
        outer.shows("alive")
        arranged = {"top": (33, 0), "left": (82, 0), "low": (82, 14)}
        outer.until(lambda: titles(outer) == arranged and saved_first(home) == "top")
        outer.press("C-b", "z")
        outer.until(lambda: list(titles(outer)) == ["left"])
        outer.press("C-b", "q")
        outer.until(lambda: not outer.child.isalive())
    with Outer(home) as outer:
        outer.until(lambda: titles(outer) == arranged)
        outer.press("C-b", "x", "y")
        outer.until(lambda: titles(outer) == {"top": (33, 0), "low": (82, 0)})


def saved_first(home):
    first = home.client.layout()["document"]["tabs"][0]["root"]["first"]
    return next(pane["name"] for pane in home.client.panes() if pane["id"] == first)


def test_each_client_has_its_own_focus_and_a_new_pane_takes_none(home):
    script(home, "one", "while read line; do echo $line $(stty size); done")
    with Outer(home) as wide:
        wide.shows("1 one")
        script(home, "two", "echo second; cat")
        wide.shows("2 two")
        with Outer(home, "attach", "two", size=(36, 12)) as narrow:
            narrow.shows("second")
            narrow.press("C-b", "1", "narrow", "Enter")
            wide.shows("narrow 10 36")
            wide.press("wide", "Enter")
            narrow.shows("wide 28 89")
        assert "second" not in wide.text


def test_input_reaches_a_pane_as_it_asked(home):
    script(home, "modern", SHOW_INPUT % r"\033[>1u\033[?2004h\033[?1004h\033[?1000;1006h\033[6 q")
    script(home, "plain", SHOW_INPUT % "")
    with Outer(home, "attach", "modern") as outer:
        x, y = outer.shows("ready")
        outer.until(lambda: outer.terminal.cursor_shape == 6)
        for name, expected in [
            ("modern", "^[[13;2u^[[27u^[[120;3u^[[98;5u^[[200~a b^[[201~^[[<0;3;2M^[[<0;3;2m^[[O"),
            ("plain", "^M^[^[x^Ba b"),
        ]:
            outer.until(lambda: name in titles(outer))  # noqa: B023
            outer.shows("ready")
            outer.press("S-Enter", "Escape", "M-x", "C-b", "C-b", "\x1b[200~a b\x1b[201~")
            outer.drag((x + 2, y + 1))
            outer.press("C-b", "n")
            home.shows(name, expected)


def test_scrollback_is_searched_and_copied(home):
    script(home, "log", "seq -f 'line %g of many' 9000; cat")
    with Outer(home) as outer:
        x, y = outer.shows("line 8990 of")
        outer.drag((x, y), (x + 3, y), (x + 8, y + 1))
        outer.until(lambda: outer.terminal.copied)
        assert base64.b64decode(outer.terminal.copied) == b"line 8990 of many\nline 8991"
        outer.mouse(64, x, y)
        outer.shows("scrollback 3/")
        outer.mouse(65, x, y)
        outer.hides("scrollback")
        outer.press("C-b", "[", "?", "line 12 ", "Enter")
        outer.shows("line 12 of many")
        outer.press("V", "y", "C-b", "]")
        outer.until(lambda: base64.b64decode(outer.terminal.copied) == b"line 12 of many")
        home.shows("log", "9000 of many\nline 12 of many")


def test_the_mouse_focuses_and_drags_a_border(home):
    script(home, "one", "echo first; cat")
    script(home, "two", "echo second; cat")
    with Outer(home, "attach", "one") as outer:
        outer.drag(outer.shows("two"))
        outer.shows("second")
        outer.press("C-b", "v")
        outer.until(lambda: len(titles(outer)) == 2)
        outer.drag((75, 9), (70, 9), (60, 9))
        outer.until(lambda: outer.lines[9][60:61] == "│")
        outer.drag((40, 9))
        outer.press("clicked")
        home.shows("two", "clicked")


def test_output_stays_in_its_rectangle(home):
    wild = r"\033[999;999HX\033[1;1H\033[2J\033]52;c;?\007\033]0;title\007\033[?7l" + "世" * 99 + r"\033[5;1Hend"
    script(home, "wild", f"read go; printf '{wild}'; cat")
    with Outer(home) as outer:
        outer.shows("1 wild")
        before = outer.lines
        outer.press("Enter")
        outer.shows("end")
        assert [line[:31] for line in outer.lines] == [line[:31] for line in before]
        assert b"]52;" not in outer.received and outer.terminal.screen.title() == ""


def test_an_exited_pane_keeps_its_screen_and_resumes(home):
    script(home, "job", "echo run >> runs; echo 終 $(wc -l < runs); exit 3")
    home.wait("job", "exited")
    with Outer(home) as outer:
        outer.shows("exited 3 · Enter resumes")
        outer.shows("終 1")
        outer.press("Enter")
        outer.shows("終 2")


def test_a_pane_that_exits_out_of_sight_shows_how_it_ended(home):
    script(home, "job", "echo begun; read go; seq -f 'step %g.' 99")
    script(home, "other", "echo elsewhere; cat")
    with Outer(home, "attach", "job") as outer:
        outer.shows("begun")
        outer.press("C-b", "n")
        outer.shows("elsewhere")
        home.client.keys("job", ["Enter"])
        outer.shows("exited")
        outer.press("C-b", "p")
        outer.shows("step 99.")
        outer.press("C-b", "[", "g")
        outer.shows("step 1.")


def test_closing_a_shell_asks_first_while_it_has_a_job(home):
    home.new("one", "shell", args=["bash", "--norc"])
    with Outer(home) as outer:
        outer.shows("1 one")
        outer.press("sleep 600", "Enter")
        outer.until(lambda: home.client.running("one")["programs"] == ["sleep 600"])
        outer.press("C-b", "x")
        outer.shows("one is running sleep 600. Close it?")
        outer.press("n", "C-z")
        outer.shows("Stopped")
        outer.press("C-b", "&")
        outer.shows("one is running sleep 600. Close it?")
        outer.press("y")
        outer.until(lambda: not home.client.panes())


def test_the_list_of_panes_tells_shells_apart_and_is_filtered(home):
    for name, project in (("one", "a/api"), ("two", "b/api"), ("three", "a-long-way-to-the-web")):
        (folder := home.project / project / "src").mkdir(parents=True)
        home.new(name, "shell", cwd=str(folder.parent))
    home.client.keys("two", ["cd src; sleep 600", "Enter"])
    with Outer(home, size=(80, 24)) as outer:
        outer.until(lambda: home.client.running("two")["programs"] == ["sleep 600"] and "3 three" in outer.text)
        outer.press("C-b", "w")
        outer.shows("two    b/api          src  sleep 600")
        outer.shows("three  …y-to-the-web")
        outer.mouse(0, *outer.shows("type to filter"))
        outer.press("sle api")
        outer.hides("one    a/api")
        outer.press("Enter", "C-b", ",")
        outer.shows("Rename pane  two")


def test_a_yes_out_of_habit_after_closing_goes_nowhere_and_a_long_paste_arrives_whole(home):
    script(home, "sink", "stty raw -echo; echo up; head -c 1000001 | tr -d x; echo ' is the rest'; cat")
    home.new("gone", "shell", args=["sh"])
    with Outer(home, "attach", "gone") as outer:
        outer.shows("2 gone")
        outer.press("C-b", "x")
        outer.shows("up")
        outer.press("y", "\x1b[200~" + "x" * 1_000_000 + "!\x1b[201~", "C-b", "d")
        outer.until(lambda: not outer.child.isalive())
    home.shows("sink", "! is the rest")


def test_the_config_and_the_outer_colours_apply(home):
    home.paths.config.write_text('prefix = "C-a"\n[keys]\nsidebar = "z"\n')
    script(home, "ask", r"read go; printf '\033]11;?\007'; cat")
    with Outer(home, colors=Colors((0, 0, 0), (250, 250, 250))) as outer:
        outer.shows("▌")
        outer.press("C-a", "z", "Enter")
        outer.shows("rgb:fafa/fafa/fafa")
        outer.hides("▌")
        for size in ((3, 2), (1, 1), (60, 10)):
            outer.resize(*size)
            outer.press("C-a", "?", "Escape")
        outer.until(lambda: "1 ask" in outer.lines[9])


def test_attaching_without_a_terminal_is_refused(home):
    done = home.run("attach")
    assert done.returncode == 2 and "needs a terminal" in done.stderr


def test_an_agent_s_question_is_announced_reached_and_approved(roost):
    script(roost, "mine", "echo up; cat")
    roost.new("api")
    with Outer(roost, "attach", "mine") as outer:
        outer.shows("up")
        roost.client.send("api", "[[run:touch made]] [[say:All done.]]")
        outer.until(lambda: b"\a\x1b]9;roost: api asks" in outer.received and outer.terminal.status.state == "blocked")
        outer.press("C-b", "a")
        outer.shows("do you allow?")
        outer.press("C-b", "x")
        outer.shows("Close it?")
        outer.press("n", "C-b", "1", "C-b", "i")
        outer.shows("y approve")
        outer.press("y", "y", "q")
        outer.shows("✓ api")
        outer.until(lambda: b"roost: api finished" in outer.received)
        assert (roost.project / "made").exists()
        outer.press("C-b", "a")
        outer.shows("○ api")
        outer.press("C-b", "N")
        outer.shows("1.52.0")
        outer.press("Enter")
        outer.until(lambda: [pane["vendor"] for pane in roost.client.panes()] == ["shell", "goose", "goose"])


def test_an_enter_that_is_typed_before_the_workspace_opens_is_an_enter(home):
    script(home, "keys", SHOW_INPUT % "")
    eventually(lambda: "ready" in home.client.screen("keys")["text"])
    with Outer(home) as outer:
        outer.write("one\rtwo")
        outer.shows("one^Mtwo")
