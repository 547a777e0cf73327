"""The points at which a feature joins a pane's life, on the real goose."""

from roost.verify.model import say

# Adds a feature that emits an event at each point.
NOTING = """
import sys
if "roost.daemon" in sys.orig_argv:
    from roost.panes.features import Feature
    from roost.panes.fleet import Fleet

    class Noting(Feature):
        def __init__(self, db):
            self.note = lambda point: db.emit("noted", None, point=point)

    for point in ("created", "turn_started", "turn_ended", "exited", "removed"):
        setattr(Noting, point, lambda self, _, point=point: self.note(point))

    async def adopt_all(fleet, true=Fleet.adopt_all):
        fleet.context.features.listed = [*fleet.context.features.listed, Noting(fleet.db)]
        await true(fleet)

    Fleet.adopt_all = adopt_all
"""


def test_each_point_is_reached_once_and_in_order_across_a_crash(roost):
    roost.patch_python(NOTING)
    roost.new()
    first = roost.client.send("api", f"[[slow:1]] {say('one')}")
    roost.shows("api", "word1")
    roost.kill_daemon()
    roost.turn_of(first)
    roost.client.send("api", "[[slow:30]]")
    roost.shows("api", "word40")
    roost.client.remove("api")
    noted = [event["data"]["point"] for event in roost.client.events() if event["kind"] == "noted"]
    assert noted == ["created", *["turn_started", "turn_ended"] * 2, "exited", "removed"]
