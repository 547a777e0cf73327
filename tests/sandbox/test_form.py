"""The workspace's form can ask for a sandbox."""

import pytest

from roost.terminal.keys import parse_key
from roost.ui.new_agent import NewAgent


@pytest.mark.parametrize(("presses", "asked"), [(0, None), (1, True), (2, False)])
def test_the_last_row_chooses(tmp_path, monkeypatch, presses, asked):
    monkeypatch.setenv("ROOST_HOME", str(tmp_path))
    started = []
    form = NewAgent(None, {"": ""}, started.append, lambda machine: None)
    form.offer([])
    for name in ("S-Tab", *["Right"] * presses, "Enter"):
        form.press(parse_key(name))
    assert [wanted.options.get("sandbox") for wanted in started] == [asked]
