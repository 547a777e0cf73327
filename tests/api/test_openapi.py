"""The committed document is current, and the daemon keeps to it whatever it is sent."""

import json
import os
from pathlib import Path

import psutil
import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode, checks

DOCUMENT = Path(__file__).parents[2] / "docs/openapi.json"
SCHEMA = schemathesis.openapi.from_path(DOCUMENT)
ENDLESS = "/stream"  # these have tests of their own
OPERATIONS = [each.ok() for each in SCHEMA.get_all_operations() if not each.ok().path.endswith(ENDLESS)]
EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 10))  # for each route
CHECKS = [
    checks.not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]


def test_the_document_is_current(api):
    stale = "Run `python -m roost.daemon.api > docs/openapi.json`."
    assert json.loads(DOCUMENT.read_text()) == api("GET", "/openapi.json").body, stale


def aim(case, roost):
    """Random names would meet only 404. Whatever runs is `true`, and whatever is typed goes to `cat`."""
    if case.path_parameters.keys() & {"pane", "team", "prompt"}:
        for pane in roost.client.panes():
            if (pane["name"], pane["state"]) != ("target", "running"):
                roost.client.remove(pane["name"])
        if not roost.client.panes():
            roost.new("target", "shell", args=["cat"], team="target")
        case.path_parameters |= dict.fromkeys(case.path_parameters.keys() & {"pane", "team"}, "target")
    if "prompt" in case.path_parameters:
        case.path_parameters["prompt"] = roost.client.send("target", "hello")["id"]
    if isinstance(case.body, dict) and "vendor" in case.body:
        args = case.body.get("args")
        case.body |= {"vendor": "shell", "args": ["true", *args] if isinstance(args, list) else ["true"]}


@pytest.mark.parametrize("operation", OPERATIONS, ids=lambda operation: operation.label)
def test_no_request_breaks_the_daemon_or_the_document(roost, api, operation):
    if any(link.isup and name != "lo" for name, link in psutil.net_if_stats().items()):
        pytest.skip("These routes start processes, so they are fuzzed only with no network.")
    takes_body = bool(operation.body)
    modes = GenerationMode if takes_body or operation.query else [GenerationMode.POSITIVE]

    @settings(
        max_examples=EXAMPLES if takes_body or operation.query else 3,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(st.one_of([operation.as_strategy(generation_mode=mode) for mode in modes]), st.integers(0, 3))
    def attempt(case, stray):
        if stray != 3:
            aim(case, roost)
        elif isinstance(case.body, dict):
            case.body.pop("vendor", None)
        if operation.path.endswith("/exec") and isinstance(case.body, dict):
            words = case.body.get("command")
            case.body["command"] = ["true", *words] if isinstance(words, list) else words
        if operation.path.endswith(("/wait", "/turn")):
            case.query = {**(case.query or {}), "timeout": 0}
        case.call_and_validate(base_url=api.url, headers={"Authorization": f"Bearer {api.token}"}, checks=CHECKS)

    attempt()
