"""Limits and history in the workspace, through a real outer terminal."""

from limits.queues import held, queue, replies
from roost.verify.model import say
from support import eventually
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


def test_a_held_queue_is_retried_and_then_goes_on(roost):
    roost.new(on_fail="hold")
    queue(roost, "api", "[[fail:401]]", say("later"))
    held(roost, "api", "failure")
    with Outer(roost, size=(80, 24)) as outer:
        outer.shows("Ctrl+B r what to do")
        assert "`roost" not in outer.text
        outer.press("C-b", "r")
        outer.shows("Try again: [[fail:401]]")
        outer.press("Enter")
        eventually(lambda: replies(roost, "api") == ["failed", "failed"])
    held(roost, "api", "failure")
    with Outer(roost) as outer:
        outer.shows("‖ api")
        outer.press("C-b", "r")
        outer.shows("Go on with the queue")
        outer.press("Down", "Enter")
        eventually(lambda: replies(roost, "api") == ["failed", "failed", "later"])
        roost.client.set_budget("api", {"tokens": 1})
        prompt = roost.client.send("api", say("afforded"))
        held(roost, "api", "budget")
        outer.until(lambda: "budget" in outer.text and "Ctrl+B r what to do" in outer.text)
        outer.press("C-b", "r")
        outer.shows("Raise its budget")
        outer.press("Enter", "100m", "Enter")
        outer.shows("It has a new budget.")
    assert roost.turn_of(prompt)["reply"] == "afforded"
