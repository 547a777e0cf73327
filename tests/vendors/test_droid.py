"""droid's endings and user records that `droid exec` cannot be made to write."""

import pytest

from roost.vendor import Prompted
from roost.vendor.failures import explain
from roost_vendors.droid import VENDOR, read


@pytest.mark.parametrize(
    ("reason", "outcome", "kind"),
    [
        ("cancelled", "interrupted", None),
        ("permission_rejected", "interrupted", None),
        ("model_usage_exhausted", "failed", "quota"),
        ("model_rate_limited", "failed", "rate_limited"),
        ("a_reason_of_a_later_version", "failed", "unknown"),
    ],
)
def test_every_reason_ends_the_turn(reason, outcome, kind):
    [ended] = read({"type": "agent_turn_outcome", "turnId": "1", "reason": reason})
    assert (ended.outcome, ended.said and explain(VENDOR.failures, ended.said)["kind"]) == (outcome, kind)


@pytest.mark.parametrize(
    ("marks", "events"),
    [
        ({}, [Prompted("hi", key="1")]),
        ({"visibility": "llm_only"}, []),
        ({"visibility": "user_only", "hookEventName": "Stop"}, []),
    ],
)
def test_only_an_unmarked_user_record_is_a_prompt(marks, events):
    message = {"role": "user", "content": [{"type": "text", "text": "hi"}], **marks}
    assert list(read({"type": "message", "id": "1", "message": message})) == events
