from dataclasses import replace

import pytest

from roost.catalog import drift, probe, registry
from roost.errors import Invalid
from roost.system.paths import Paths

GOOSE = registry.vendor("goose")


def fake(folder, script):
    (folder / "goose").write_text(f"#!/bin/sh\n{script}\n")
    (folder / "goose").chmod(0o755)
    return {"PATH": f"{folder}:/usr/bin:/bin"}


@pytest.mark.parametrize(
    ("script", "quoted"),
    [
        ("echo 'goose version: v3.26.0'", "goose version: v3.26.0"),
        ("[ $1 = --version ] && echo 2.7.0 || echo 'Usage: goose DRIVER DBSTRING'", "Usage: goose DRIVER DBSTRING"),
    ],
)
def test_the_database_migrator_is_refused_in_its_own_words(tmp_path, script, quoted):
    with pytest.raises(Invalid, match=quoted):
        probe.probe(GOOSE.program, fake(tmp_path, script), tmp_path)


def test_a_binary_is_asked_once_until_it_changes(tmp_path):
    def answering(version):
        return fake(tmp_path, f"echo >> {tmp_path}/asked; echo ' {version}'; echo An AI agent")

    env = answering("1.0.0")
    assert [probe.probe(GOOSE.program, env, tmp_path).version for _ in range(3)] == ["1.0.0"] * 3
    assert (tmp_path / "asked").read_text() == "\n\n"
    assert probe.probe(GOOSE.program, answering("1.10.0"), tmp_path).version == "1.10.0"


def test_one_that_does_not_answer_has_no_version(tmp_path, monkeypatch):
    monkeypatch.setattr(probe, "TIME_LIMIT", 0.1)
    assert probe.probe(GOOSE.program, fake(tmp_path, "sleep 100; true"), tmp_path).version is None
    assert "did not tell its version" in drift.drift(GOOSE, None, GOOSE.verified)


def test_versions_compare_as_versions(tmp_path):
    vendor, paths = replace(GOOSE, verified=("1.9.0",)), Paths.under(tmp_path)
    assert drift.drift(vendor, "1.9", vendor.verified) is None
    assert "older than the verified 1.9.0" in drift.drift(vendor, "1.9.0-rc1", vendor.verified)
    newer = "goose 1.10.0 is newer than the verified 1.9.0. Run `roost vendors verify goose`."
    assert drift.drift(vendor, "1.10.0", drift.passed(paths, vendor)) == newer
    drift.remember(paths, vendor, "1.10.0")
    assert drift.drift(vendor, "1.10.0", drift.passed(paths, vendor)) is None


def test_an_untested_version_runs_and_says_so(roost, real):
    fake(roost.bin, f'[ "$1" = --version ] && echo " 9.0.0" || exec {real("goose")} "$@"')
    assert "roost vendors verify goose" in roost.run("new", "goose").stderr
    assert roost.ask("goose", "[[say:fine]]")["reply"] == "fine"
    assert "newer" in roost.client.pane("goose")["drift"]
