"""The example of docs/adding-a-vendor.md, installed as a third party's package beside a broken one."""

import json
import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

HERE = Path(__file__).parent
GUIDE = (HERE.parents[1] / "docs/adding-a-vendor.md").read_text()


def block(language):
    return re.search(f"```{language}\n(.*?)```", GUIDE, re.DOTALL)[1]


def install(site, name, source, entry):
    (site / f"roost_{name}.py").write_text(source)
    (info := site / f"roost_{name}-1.0.dist-info").mkdir()
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: roost-{name}\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(f"[roost.vendors]\n{name} = {entry}\n")


@pytest.fixture
def run(tmp_path):
    entries = tomllib.loads(block("toml"))["project"]["entry-points"]["roost.vendors"]
    install(tmp_path, "acme", block("python"), entries["acme"])
    install(tmp_path, "broken", "import a_module_that_is_gone", "roost_broken:VENDOR")
    (tmp_path / "acme").write_text(f"#!{sys.executable}\n{(HERE / 'acme.py').read_text()}")
    (tmp_path / "acme").chmod(0o755)
    env = {"PATH": f"{tmp_path}:{os.defpath}", "PYTHONPATH": str(tmp_path), "ROOST_HOME": str(tmp_path)}
    command = [sys.executable, "-m", "roost", "vendors"]
    return lambda *args: subprocess.run([*command, *args], env=env, capture_output=True, text=True)


def listed(run):
    return {row["name"]: row for row in json.loads(run("--json").stdout)}


def test_the_example_meets_the_contract_and_then_has_no_drift(run):
    assert "roost vendors verify acme" in listed(run)["acme"]["drift"]
    assert listed(run)["acme"].items() >= {"tier": "L0", "declared": "L4"}.items()
    done = run("verify", "acme", "--timeout", "30")
    assert done.returncode == 0, done.stdout + done.stderr
    assert re.search(r"pass +resume.*pass +approval", done.stdout, re.DOTALL)
    assert listed(run)["acme"].items() >= {"version": "1.4.2", "tier": "L4", "drift": None}.items()


def test_a_broken_plugin_is_named_and_harms_no_other(run, tmp_path):
    unclosed = "\nfrom dataclasses import replace\nfrom roost.vendor import Ask, Screen, Title\n"
    unclosed += 'VENDOR = replace(VENDOR, name="odd", asks=(Ask("tool", Screen("a") & ~Title("(b")),))'
    install(tmp_path, "odd", block("python") + unclosed, "roost_odd:VENDOR")
    rows = listed(run)
    assert "of (b" in rows["odd"]["problem"]
    assert "a_module_that_is_gone" in rows["broken"]["problem"]
    assert (rows["acme"]["problem"], rows["goose"]["tier"]) == (None, "L4")


@pytest.mark.parametrize(
    ("args", "code", "words"),
    [
        (["broken"], 1, "roost_broken:VENDOR is broken"),
        (["acne"], 2, "Did you mean acme?"),
        (["goose"], 2, "--install"),
        (["acme@2"], 2, "--install"),
        (["acme", "--only", "nothing"], 2, "detect, launch"),
    ],
)
def test_verify_refuses_with_a_reason(run, args, code, words):
    done = run("verify", *args)
    assert (done.returncode, done.stdout) == (code, "")
    assert words in done.stderr
