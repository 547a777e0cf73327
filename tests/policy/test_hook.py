"""The hook as a CLI runs it, with no daemon."""

import json
import os
import shlex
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
        extras = guard.extras(self.paths, row, registry.vendor("claude"), "one", {}, True, [])
        for name, text in extras[0].files.items():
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


def test_roosts_own_files_are_protected_with_no_rules(tmp_path):
    launch = Launch(tmp_path, "")
    config, state = (shlex.quote(str(path)) for path in (launch.paths.config, launch.paths.state))
    edit = {"tool_name": "Edit", "tool_input": {"file_path": str(launch.paths.config)}}
    assert "roost's own files" in launch.call("", raw=json.dumps(edit))
    for command in (f"sed -i /deny/d {config}", f"cd {state} && cat token", f"rm {state}/launches/*/policy.json"):
        assert "roost's own files" in launch.call(command)
    assert [launch.call(f"cat {state}/{lent}/a/b") for lent in ("worktrees", "handoffs")] == ["", ""]


def test_a_hook_that_hangs_ends_itself_and_blocks(tmp_path):
    launch = Launch(tmp_path, '[policy]\ndeny = ["rm *"]\n')
    script = (launch.folder / "hook").read_text()
    hasty = script.replace("import main\n", "import main; main.__globals__.update(PATIENCE=1)\n")
    (launch.folder / "hook").write_text(hasty)
    launch.paths.config.unlink()
    os.mkfifo(launch.paths.config)  # as a disk that does not answer
    assert "could not check this call" in launch.call("ls")
