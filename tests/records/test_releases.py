"""What a user stored with any release opens whole. A later release may say more, but not less or otherwise."""

import json
import shutil
from pathlib import Path

import pytest

from roost import config
from roost.ui import layout

RELEASES = sorted((Path(__file__).parents[2] / "fixtures/state").iterdir())


def part_of(now, then):
    """`now`, less the fields that were added since `then`."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: part_of(now[key], value) for key, value in then.items()}
    if isinstance(now, list) and isinstance(then, list):
        return [part_of(*pair) for pair in zip(now, then, strict=True)]
    return now


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_a_released_state_folder_opens(bare, release):
    shutil.copytree(release, bare.paths.config.parent, dirs_exist_ok=True)
    then, client = json.loads((release / "said.json").read_text()), bare.client
    now = {"panes": client.panes(), "layout": client.layout(), "events": list(client.events())[: len(then["events"])]}
    for what in then.keys() - now.keys():
        panes = [pane for pane in then["panes"] if what != "calls" or pane["gateway"]]
        now[what] = [getattr(client, what)(pane["name"]) for pane in panes]
    assert part_of(now, then) == then
    assert [tab.name for tab in layout.parse(now["layout"]["document"]["tabs"])] == ["work"]
    assert config.load(bare.paths.config).vendors["goose"].model == "gpt-4.1"
    assert bare.new("fresh", "shell")["id"] > max(pane["id"] for pane in then["panes"])
