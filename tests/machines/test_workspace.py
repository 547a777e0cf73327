"""Remote panes in the workspace."""

from base64 import b64encode

import psutil

from roost.ui.layout import Split, Tab, dump
from support import eventually
from ui.outer import Outer


def viewed(pair, name):
    """Whether anything but its daemon is connected to a remote pane's host."""
    host = psutil.Process(pair.far.client.pane(name)["pid"]).parent()
    return len(host.net_connections("unix")) > 2


def test_remote_and_local_panes_share_a_tab_with_scrollback_mouse_and_clipboard(pair):
    near = pair.near
    here, there = near.new("here", "shell"), pair.new("there", "shell")
    pair.new("hidden", "shell")
    tabs = dump([Tab(Split(True, 0.5, there["id"], here["id"]))])
    near.client.save_layout({**near.client.layout(), "document": {"tabs": tabs}})
    with Outer(near) as outer:
        outer.shows("far:project")
        outer.press("seq 100 300; echo in $HOME", "Enter")
        outer.shows(f"in {pair.far.home}")
        assert viewed(pair, "there") and not viewed(pair, "hidden")

        outer.press("C-b", "[", "g")
        outer.shows("│101 ")
        outer.press("q", r"printf '\e]52;c;Y29waWVk\a\e[?1000h\e[?1006h%s\n' mouse-$((1+1)); cat -v", "Enter")
        x, y = outer.shows("mouse-2")
        outer.until(lambda: b"\x1b]52;c;" + b64encode(b"copied") in outer.received)
        outer.mouse(0, x, y)
        outer.shows("^[[<0;1;")

        outer.press("C-b", '"', "echo split $HOME", "Enter")
        outer.shows(f"split {pair.far.home}")
        outer.press("exit 3", "Enter")
        outer.shows("exited 3")
        outer.press("C-b", "c")
        outer.shows("far:shell-2")
        eventually(lambda: not viewed(pair, "there"), "its screen to stop")
    with Outer(near, "attach", "far:shell") as outer:
        outer.shows(f"split {pair.far.home}")


def test_a_remote_question_rings_and_is_answered_from_the_list(pair):
    near = pair.near
    near.new("here", "shell")
    pair.new()
    with Outer(near, "attach", "here") as outer:
        outer.shows("far:api")
        prompt = near.client.send("far:api", "[[run:true]] [[say:done]]")
        outer.until(lambda: b"\x1b]9;roost: far:api asks" in outer.received)
        outer.press("C-b", "i")
        outer.shows("Questions")
        outer.press("y")
        outer.until(lambda: b"far:api finished" in outer.received or near.client.pane("far:api")["unseen"])
    assert near.turn_of(prompt)["reply"] == "done"


def test_a_lost_pane_is_dimmed_and_drops_keys_until_it_is_back(pair):
    pair.new("cat", "shell", args=["cat"])
    with Outer(pair.near) as outer:
        outer.shows("far:cat")
        outer.press("before", "Enter")
        outer.shows("before")
        with pair.cut():
            outer.shows("far is unreachable. It was last seen")
            outer.shows("lost")
            assert b"\x1b[0;2mbefore" in outer.received
            outer.press("dropped", "Enter")
            outer.shows("Not typed")
        outer.hides("far is unreachable")
        outer.press("after", "Enter")
        outer.shows("after")
    assert pair.far.client.screen("cat")["text"].split() == ["before", "before", "after", "after"]


def test_the_form_for_a_new_agent_offers_the_machine_with_its_own_vendors(pair):
    pair.near.new("here", "shell")
    (pair.far.home / "work").mkdir()
    with Outer(pair.near) as outer:
        outer.shows("here")
        outer.press("C-b", "N")
        outer.shows("no agent CLI is installed")
        outer.press("Tab", "Tab", "Tab", "Tab", "Right", "Tab", "work", "Enter")
        outer.shows("far:goose")
    assert pair.near.client.pane("far:goose")["cwd"] == str(pair.far.home / "work")
