"""The matrix says only what a recording holds."""

import pytest

from roost.catalog import registry
from roost.verify import contract, matrix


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
