"""What pi's recording does not hold: a retry that is given up or succeeds, a price, a dialog not yet drawn."""

import pytest

from recordings import fold
from roost import matching
from roost_vendors.pi import VENDOR
from roost_vendors.pi.store import read

STRUCK_OUT = {"type": "context_edit", "targetId": "a", "replacement": None}


def message(role, text="", **more):
    return {
        "type": "message",
        "id": text,
        "message": {"role": role, "content": [{"type": "text", "text": text}], **more},
    }


ERROR = message("assistant", stopReason="error", errorMessage="500: down")


@pytest.mark.parametrize(
    ("after", "ending"),
    [
        ([ERROR], ("failed", None)),
        ([ERROR, STRUCK_OUT], (None, None)),
        ([ERROR, STRUCK_OUT, message("assistant", "back", stopReason="stop")], ("completed", "back")),
    ],
)
def test_an_error_is_the_end_only_if_it_is_not_retried(after, ending):
    [turn] = fold(event for record in [message("user", "go"), *after] for event in read(record)).turns.values()
    assert (turn.outcome, turn.reply) == ending


@pytest.mark.parametrize(("stored", "cost"), [(0, None), (0.25, 0.25)])
def test_a_compaction_counts_and_a_price_of_nothing_is_unknown(stored, cost):
    used = {"input": 600, "cacheRead": 400, "cacheWrite": 20, "output": 5, "cost": {"total": stored}}
    [usage] = read({"type": "compaction", "id": "c", "usage": used})
    assert (usage.input, usage.cached, usage.cost) == (1020, 400, cost)


def test_a_dialog_that_is_reported_but_not_yet_drawn_is_still_work():
    sight = matching.Sight(["── ⠹ Working ──", "", "───", "/project", "0.0%/128k  one"], status="blocked")
    assert matching.match(VENDOR.busy.form, sight) is not None
