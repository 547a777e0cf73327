"""The matrix says only what a recording holds."""

import json
from types import SimpleNamespace

import pytest

from roost.catalog import registry
from roost.errors import Invalid
from roost.verify import contract, fixture, matrix


def recording(version="1", **results):
    return {"version": version, "results": dict.fromkeys(contract.NAMES[:-1], "pass") | results}


@pytest.mark.parametrize(
    ("recorded", "tier", "cell"),
    [
        ([recording()], "L4", "live"),
        ([recording(bind="fail: It made no turn.")], "L2", "FAILED"),
        ([recording(), recording("2", bind="fail: It made no turn.")], "L2", "FAILED"),
        ([recording(bind="It failed launch.")], "L2", "not run"),
        ([recording(bind=None)], "L2", "not run"),
        ([], "L0", "source"),
    ],
)
def test_a_cell_and_the_tier_come_from_the_results(recorded, tier, cell):
    row = matrix.row(registry.vendor("goose"), recorded)
    assert (row["Tier"], row["L3"]) == (tier, cell)


def test_a_program_of_roosts_own_has_proven_nothing_until_it_is_run():
    row = matrix.row(registry.vendor("acp"), [])
    assert (row["Tier"], row["L1"], row["Approvals"]) == ("L0", "not run", "not run")


def test_one_check_is_recorded_beside_the_others_and_only_for_its_own_version(tmp_path):
    goose = registry.vendor("goose")
    trial = SimpleNamespace(vendor=goose, version="1", stage=SimpleNamespace(folder=tmp_path / "roost-stage"))
    passed, failed = (
        {"check": "steps", "verdict": word, "why": why} for word, why in (("pass", None), ("fail", "No."))
    )
    with pytest.raises(Invalid, match="no recording"):
        fixture.record_some(trial, [passed], tmp_path)
    for version in "12":
        (folder := tmp_path / "goose" / version).mkdir(parents=True)
        (folder / "provenance.json").write_text(json.dumps(recording(version, steps=None) | {"evidence": "live"}))
    for trial.version, result, cell in (("1", passed, "not run"), ("2", passed, "live"), ("2", failed, "FAILED")):
        fixture.record_some(trial, [result], tmp_path)
        assert matrix.row(goose, matrix.recordings(goose, tmp_path)).items() >= {"Steps": cell, "L4": "live"}.items()
