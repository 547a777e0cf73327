"""Which remedies apply to a pane, and the words that a key or a button takes the place of."""

import pytest

from roost.cli.remedies import COMMANDS
from roost.records import remedies
from roost.records.rows import PaneRow, Prompt
from roost.text import without_commands

FAILED = Prompt(pane=1, text="x", message="", queued_at=0, state="delivered", turn=1)
DOUBTED = Prompt(pane=1, text="x", message="", queued_at=0, state="uncertain")


def hold(kind):
    return {"hold": {"kind": kind, "why": ""}}


@pytest.mark.parametrize(
    ("row", "prompt", "check_failed", "expected"),
    [
        ({}, None, False, []),
        ({"state": "exited"}, FAILED, True, ["resume"]),
        ({"state": "exited", "restart_at": 1}, None, False, []),
        ({"state": "unknown"}, None, False, ["stop"]),
        ({"state": "working", "retrying": {"status": 500, "attempts": 2}}, None, False, ["interrupt"]),
        ({"state": "awaiting_input", "ask": {"takes": []}}, None, False, ["screen"]),
        ({"state": "awaiting_input", "ask": {"takes": ["deny"]}}, FAILED, False, []),
        (hold("limit"), FAILED, False, ["handoff"]),
        (hold("budget"), None, False, ["budget"]),
        (hold("draft"), None, False, ["screen"]),
        (hold("uncertain"), DOUBTED, False, ["retry", "cancel"]),
        (hold("failure"), DOUBTED, False, ["retry", "cancel"]),
        (hold("failure"), None, True, ["fix", "go"]),
        (hold("failure") | {"failure_hold": "A turn failed."}, FAILED, False, ["retry", "go"]),
        (hold("failure") | {"failure_hold": "A turn failed."}, None, False, ["go"]),
        ({}, FAILED, True, ["retry", "fix"]),
        ({"moved_to": 2}, FAILED, False, []),
    ],
)
def test_the_remedies_of_a_pane(row, prompt, check_failed, expected):
    pane = PaneRow(**{"name": "api", "vendor": "goose", "cwd": "/", "since": 0, "state": "idle", **row})
    phase = "unreachable" if pane.state == "unknown" else "live"
    assert remedies.of_pane(pane, phase, prompt, check_failed=check_failed) == expected
    assert set(expected) <= set(COMMANDS)


def test_only_the_sentence_with_a_command_is_left_out():
    said = 'A hook refused it: "No `rm`." `roost queue a.b` can retry or cancel it. That is all.'
    assert without_commands(said) == 'A hook refused it: "No `rm`." That is all.'


def test_advice_for_which_there_is_no_key_stays():
    said = "It is not trusted. Read it, then run `roost trust` in /shop."
    assert without_commands(f"{said} `roost tasks retry t` tries again.") == said
