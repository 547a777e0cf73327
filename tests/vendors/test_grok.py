"""grok numbers its approval rows differently for each tool, and most of them allow more than was asked."""

import json

import pytest

from roost import matching
from roost.history import reports
from roost.system.paths import Paths
from roost.vendor import Opened
from roost_vendors.grok import VENDOR, active_session
from roost_vendors.grok.store import read_summary

ALWAYS = "Yes, and don't ask again for anything (always-approve mode)"
REJECT = "No, reject (type to add feedback)"


def asked(says, rows):
    numbered = [f"{number} ({'○●'[number == 1]}) {row}" for number, row in enumerate(rows, 1)]
    panel = [f"  ┃  {line}".rstrip() for line in ("", *says, "", *numbered, "")]
    sight = matching.Sight([*panel, "", f"  1/{len(rows)}:select  │  Tab:next option"])
    return next(ask for ask in VENDOR.asks if matching.match(ask.rule.form, sight) is not None)


@pytest.mark.parametrize(
    ("rows", "yes", "no"),
    [
        ([ALWAYS, "Yes, proceed", REJECT, "Never allow: python3 -c"], "2", "3"),
        ([ALWAYS, "Always allow: rm -rf x", "Yes, proceed", REJECT, "Never allow: rm -rf"], "3", "4"),
        ([ALWAYS, "Yes, allow all edits during this session", "Yes", REJECT], "3", "4"),
        ([ALWAYS, "Yes, send once", REJECT], "2", "3"),
    ],
)
def test_approve_takes_the_row_that_allows_once(rows, yes, no):
    ask = asked(["Tidy up", "rm -rf x"], rows)
    assert (ask.kind, ask.yes, ask.no) == ("tool", (yes,), (no,))


def test_a_command_that_quotes_the_rows_does_not_choose_the_key():
    quoted = ["cat <<END", "", f"1 (●) {ALWAYS}", "2 (○) Yes, proceed", f"3 (○) {REJECT}"]
    assert asked(quoted, [ALWAYS, "Always allow: cat", "Yes, proceed", REJECT]).yes == ("3",)


def test_unfamiliar_rows_are_never_approved():
    ask = asked(["Allow it?"], [ALWAYS, "Yes, for this project", REJECT])
    assert (ask.kind, ask.yes) == ("tool", ())


def test_a_process_has_the_session_that_it_opened_last():
    rows = [
        {"pid": 7, "session_id": "new", "opened_at": "2026-01-02T00:00:02Z"},
        {"pid": 7, "session_id": "old", "opened_at": "2026-01-02T00:00:01Z"},
        {"pid": 8, "session_id": "other", "opened_at": "2026-01-02T00:00:03Z"},
    ]
    assert (active_session(rows, {6, 7}), active_session(rows, {9})) == ("new", None)


def test_a_subagent_has_a_parent():
    assert list(read_summary({"info": {"cwd": "/p"}})) == [Opened(cwd="/p")]
    assert next(read_summary({"info": {"cwd": "/p"}, "session_kind": "subagent"})).parent


def test_a_subagents_tokens_count_once(tmp_path):
    for session, kind, output in (("main", "user", 30), ("helper", "subagent", 10)):  # the 30 include the 10
        (folder := tmp_path / ".grok/sessions/p" / session).mkdir(parents=True)
        (folder / "summary.json").write_text(json.dumps({"info": {"cwd": "/p"}, "session_kind": kind}))
        used = dict.fromkeys(("inputTokens", "cachedReadTokens", "cacheCreationTokens", "reasoningTokens"), 0)
        usage = {"modelUsage": {"m": used | {"outputTokens": output}}}
        end = {"sessionUpdate": "turn_completed", "prompt_id": session, "stop_reason": "end_turn", "usage": usage}
        (folder / "updates.jsonl").write_text(json.dumps({"timestamp": 1, "params": {"update": end}}) + "\n")
    [row] = reports.usage(Paths.under(tmp_path / "roost"), {"HOME": str(tmp_path)}, "vendor")
    assert row["output"] == 30
