"""What only the real kilo does."""

import shutil
import subprocess

import pytest

from roost.catalog import registry
from roost.verify.stage import Stage
from support import Roost

pytestmark = pytest.mark.contract

# kilo's patience is ten seconds.
SLOW_GIT = """#!/bin/sh
case "$*" in *kilo*write-tree*) rm "$HOME/armed" 2>/dev/null && sleep 12;; esac
exec {git} "$@"
"""


def pytest_generate_tests(metafunc):
    metafunc.parametrize("vendor", {"kilo"} & set(metafunc.config.getoption("vendors").split(",")))


def test_a_slow_snapshot_does_not_stop_a_turn_at_a_question(real, vendor):
    with Stage({vendor: real(vendor)}) as stage:
        subprocess.run(["git", "init", "--quiet"], cwd=stage.project, check=True)
        (stage.bin / "git").write_text(SLOW_GIT.format(git=shutil.which("git")))
        (stage.bin / "git").chmod(0o755)
        (stage.home / "armed").touch()
        roost = Roost(stage)
        roost.new("a", vendor, args=list(registry.vendor(vendor).rehearsal.args))
        assert roost.ask("a", "[[say:patient]]")["reply"] == "patient"
        assert not (stage.home / "armed").exists()
