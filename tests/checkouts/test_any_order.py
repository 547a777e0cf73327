"""Whatever happens, and in whatever order: nothing written is lost, and what lands is what was named and checked."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

SEEDS = os.environ.get("ANY_ORDER_SEEDS", "1").split()


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.linux("it mounts a small disk")
def test_any_order(real, seed):
    if not shutil.which("unshare") or subprocess.run(["unshare", "-rm", "true"]).returncode:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("this needs a mount namespace")
    scenario = Path(__file__).with_name("any_order.py")
    env = os.environ | {"PYTHONPATH": f"{scenario.parents[1]}:{scenario.parents[2]}"}
    command = ["unshare", "-rm", sys.executable, scenario, real("goose"), seed, "40"]
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert {"land", "undo"} <= {*done.stdout.splitlines()[-1].split()}
