"""The hook as a CLI runs it, with no daemon."""

import json
import subprocess

import pytest

from roost.catalog import registry
from roost.panes.questions import guard
from roost.records.rows import PaneRow
from roost.system.paths import Paths


class Launch:
    def __init__(self, home, config):
        self.paths = Paths.under(home / "it's here")
        self.folder = self.paths.launch("one")
        self.folder.mkdir(parents=True)
        self.paths.config.write_text(config)
        row = PaneRow(name="a", vendor="claude", cwd=str(home), since=0)
        for name, text in guard.extras(self.paths, row, registry.vendor("claude"), "one", {}, True)[0].files.items():
            (self.folder / name).write_text(text)

    def call(self, command, raw=None):
        """What blocks the call, if anything does."""
        told = raw or json.dumps({"tool_name": "Bash", "tool_input": {"command": command}})
        done = subprocess.run(["sh", self.folder / "hook", "call"], input=told, text=True, capture_output=True)
        assert done.returncode in (0, 2)
        return done.stderr if done.returncode else done.stdout


def test_it_follows_the_config_and_blocks_when_it_cannot_read_the_policy(tmp_path):
    launch = Launch(tmp_path, '[policy]\ndeny = ["rm *"]\n')
    assert ("denies `rm *`" in launch.call("sudo rm x"), launch.call("ls")) == (True, "")
    assert '"ask"' in launch.call("ls 'open")
    assert "cannot check" in launch.call("", raw="not JSON")
    launch.paths.config.write_text('\ufeff[policy]\r\ndeny = ["ls"]\r\n')
    assert (launch.call("rm x"), "denies `ls`" in launch.call("ls")) == ("", True)
    for broken in ("not TOML", '[policy]\ndeny = ["a | b"]'):
        launch.paths.config.write_text(broken)
        assert "cannot read its policy" in launch.call("pwd")
    launch.paths.config.write_text("")
    (launch.folder / "policy.json").unlink()
    assert "cannot read its policy" in launch.call("pwd")


def test_with_no_policy_it_blocks_nothing(tmp_path):
    launch = Launch(tmp_path, "")
    launch.paths.config.write_text("not TOML")
    assert [launch.call("rm -rf x"), launch.call("ls 'open"), launch.call("", raw="not JSON")] == ["", "", ""]


@pytest.mark.parametrize(("config", "blocks"), [("", False), ('[policy]\nprotect = [".env"]', True)])
def test_if_its_python_is_gone_it_blocks_only_under_a_policy(tmp_path, monkeypatch, config, blocks):
    monkeypatch.setattr("sys.executable", "/gone/python")
    assert bool(Launch(tmp_path, config).call("ls")) == blocks
