"""The contract on the real CLIs, and proof that it can fail."""

import json
import os
import re
import subprocess
import sys

import pytest

from roost.catalog import drift, registry
from roost.system.paths import Paths
from roost.verify import matrix
from roost.verify.install import write_launcher

# Runs a program on a terminal of its own, and rewords what it draws.
REWORDER = """
import os, pty, sys
if not os.isatty(0):
    os.execv(sys.argv[1], sys.argv[1:])
pty.spawn(sys.argv[1:], lambda fd: os.read(fd, 1 << 16).replace("◆".encode(), b"?").replace(b"would like", b"wishes"))
"""
# Runs a program under another name, with a store that nothing tells of.
MOVER = """
import os, subprocess, sys
env = os.environ | {"GOOSE_PATH_ROOT": sys.argv[1]}
sys.exit(subprocess.call(["other", *sys.argv[3:]], executable=sys.argv[2], env=env))
"""


def pytest_generate_tests(metafunc):
    if "other" in metafunc.fixturenames:
        names = filter(None, metafunc.config.getoption("vendors").split(","))
        metafunc.parametrize("other", list(names))


@pytest.fixture
def verify(tmp_path):
    """Runs `roost vendors verify` with `command` first on PATH under the vendor's name."""

    def run(name, command, *options):
        write_launcher(tmp_path / registry.vendor(name).program.name, *command)
        env = os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}", "ROOST_HOME": str(tmp_path)}
        argv = [sys.executable, "-m", "roost", "vendors", "verify", name, "--json", *options]
        done = subprocess.run(argv, env=env, cwd=tmp_path, capture_output=True, text=True)
        assert done.stdout, done.stderr
        [report] = json.loads(done.stdout)
        done.failed = {check["check"]: check for check in report["checks"] if check["verdict"] == "fail"}
        done.passed = [check["check"] for check in report["checks"] if check["verdict"] == "pass"]
        return done

    return run


def remembered(home, name):
    vendor = registry.vendor(name)
    return drift.passed(Paths.under(home), vendor)[len(vendor.verified) :]


@pytest.mark.long
def test_goose_meets_the_contract(verify, real, tmp_path):
    version = registry.vendor("goose").verified[0]
    done = verify("goose", [real("goose")], "--record")
    assert done.returncode == 0, done.stderr
    assert remembered(tmp_path, "goose") == [version]
    recorded = json.loads((tmp_path / "fixtures/goose" / version / "provenance.json").read_text())
    unproven = {check for check, result in recorded["results"].items() if result != "pass"}
    assert unproven == {"background_command", "given_task", "policy", "customised"}  # goose has none of these


@pytest.mark.contract
@pytest.mark.long
def test_the_other_vendors_meet_the_contract(verify, real, other):
    done = verify(other, [real(other)])
    assert done.returncode == 0, done.stderr
    assert {"turn", "tokens", "resume"} <= set(done.passed)


def test_a_moved_store_is_caught(verify, real, tmp_path):
    (tmp_path / "fixtures").mkdir()
    (tmp_path / "mover").write_text(MOVER)
    done = verify(
        "goose",
        [sys.executable, tmp_path / "mover", f"{tmp_path}/elsewhere", real("goose")],
        "--timeout",
        "8",
        "--record",
    )
    assert (done.returncode, list(done.failed), done.passed) == (1, ["bind"], ["detect", "launch"])
    assert "sessions.db is missing" in done.failed["bind"]["screen"]
    assert not remembered(tmp_path, "goose")
    goose = registry.vendor("goose")
    assert [path.name for path in tmp_path.glob("fixtures/*/*/*")] == ["provenance.json"]
    assert matrix.row(goose, matrix.recordings(goose, tmp_path / "fixtures"))["L3"] == "FAILED"


def test_a_reworded_dialog_is_caught(verify, real):
    reworded = [sys.executable, "-c", REWORDER, real("goose")]
    done = verify("goose", reworded, "--timeout", "8", "--only", "tokens", "--only", "approval")
    assert (done.returncode, list(done.failed), done.passed) == (1, ["approval"], ["detect", "tokens"])
    assert "Goose wishes to call" in done.failed["approval"]["screen"]


def test_the_demo_tells_its_story_and_leaves_nothing(real, tmp_path):
    (scratch := tmp_path / "tmp").mkdir()
    write_launcher(tmp_path / "goose", real("goose"))
    env = {"PATH": f"{tmp_path}:{os.defpath}", "ROOST_HOME": str(tmp_path), "TMPDIR": str(scratch)}
    printed = subprocess.check_output([sys.executable, "-m", "roost", "demo"], env=env, input="", text=True)
    for line in (
        "\nAdded GET /health.\n",
        "\nYes, in the same session.\n",
        "k tokens",
    ):
        assert line in printed
    assert re.search(r"\nstate +awaiting_input .*\n(.+\n)+\necho v1.0\n", printed)
    assert list(scratch.iterdir()) == []
