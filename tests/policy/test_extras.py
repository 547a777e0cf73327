import json

import pytest

from roost.errors import Invalid
from roost.panes.starting.extras import combine
from roost.vendor import Extra


def settings(**values):
    files = {"s.json": json.dumps(values)}
    return Extra(args=("--settings", "{folder}/s.json"), files=files, absorbs={"--settings": "s.json"})


def test_variables_that_hold_json_are_merged_over_the_users_own():
    extras = [Extra(env={"C": '{"plugin": ["ours"]}', "PLAIN": "1"}), Extra(env={"C": '{"mcp": {"roost": 1}}'})]
    extra, _ = combine(extras, {"C": '{"plugin": ["theirs"], "mcp": {"own": 2}}', "PLAIN": "0"}, [], "/")
    assert json.loads(extra.env["C"]) == {"plugin": ["theirs", "ours"], "mcp": {"own": 2, "roost": 1}}
    assert extra.env["PLAIN"] == "1"


@pytest.mark.parametrize("given", [["--settings", "own.json"], ['--settings={"env": {"A": "1"}}']])
def test_a_flag_that_counts_once_takes_in_the_users_own(tmp_path, given):
    (tmp_path / "own.json").write_text('\ufeff{"env": {"A": "1"}}')
    extra, theirs = combine([settings(env={"B": "2"}), settings(x=3)], {}, ["-v", *given, "-w"], str(tmp_path))
    assert (extra.args, theirs) == (("--settings", "{folder}/s.json"), ["-v", "-w"])
    assert json.loads(extra.files["s.json"]) == {"env": {"A": "1", "B": "2"}, "x": 3}


def test_settings_that_cannot_be_read_are_named(tmp_path):
    with pytest.raises(Invalid, match=r"missing\.json"):
        combine([settings()], {}, ["--settings", "missing.json"], str(tmp_path))
