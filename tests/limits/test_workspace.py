"""Limits and history in the workspace, through a real outer terminal."""

from limits.queues import queue
from roost.verify.model import say
from ui.outer import Outer


def test_a_session_is_found_resumed_and_forked_and_a_limit_shows(roost):
    roost.new("old")
    session = roost.ask("old", say("a zebra crossing"))["session"]
    roost.client.remove("old")
    with Outer(roost) as outer:
        outer.shows("? lists the keys")
        outer.press("C-b", "S", "ZEBRA", "Enter")
        outer.shows("a zebra crossing")
        outer.press("Enter")
        outer.shows("○ goose")
        assert roost.client.pane("goose")["session"] == session
        outer.press("C-b", "B")
        outer.shows("Fork it here")
        outer.press("Enter")
        outer.shows("○ goose-fork")
        queue(roost, "goose", "[[limit:600]]", say("later"))
        outer.shows("‖ goose")
        outer.press("C-b", "a")
        outer.shows("Rate limit exceeded")
