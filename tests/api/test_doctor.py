import json
import sqlite3
from contextlib import closing

import psutil

from roost.verify.install import write_launcher
from support import alive, eventually


def examine(roost, **options):
    done = roost.run("doctor", "--json", **options)
    report = json.loads(done.stdout)
    assert done.returncode == (0 if report["ok"] else 1)
    return report


def told(report, status):
    return {c["check"]: f"{c['says']} {c['fix']}" for c in report["checks"] if c["status"] == status}


def test_a_sound_set_up(roost, api):
    roost.new("one")
    roost.ask("one", "[[say:hello]]")
    report = examine(roost)
    assert {"config", "state", "cache", "screen", "daemon", "goose", "store", "listener"} <= set(told(report, "ok"))
    assert report["ok"]
    assert report["diagnostics"] == api("GET", "/v1/diagnostics").body
    assert [(each["vendor"], each["problems"]) for each in report["diagnostics"]["readers"]] == [("goose", [])]


def test_each_fault_comes_with_what_to_do(roost, api):
    roost.paths.config.write_text("scrolback = 5")
    api.token_file.chmod(0o644)
    report = examine(roost)
    api.token_file.chmod(0o600)
    assert told(report, "fail").keys() == {"config", "privacy"}
    assert "Did you mean `scrollback`?" in told(report, "fail")["config"]
    assert "chmod 600" in told(report, "fail")["privacy"]


def test_settings_for_a_misspelt_vendor_are_a_warning(bare):
    bare.paths.config.parent.mkdir(exist_ok=True)
    bare.paths.config.write_text("[vendors.claud]\nmodel = 'opus'")
    assert "No vendor is named 'claud'. Did you mean claude?" in told(examine(bare), "warn")["config"]


def test_drift_and_an_impostor_are_warnings(roost):
    for printed, says in (("99.0.0 \nAn AI agent", "roost vendors verify goose"), ("a migrator", "is not the goose")):
        (folder := roost.folder / printed[0]).mkdir()
        write_launcher(folder / "goose", "echo", printed + "\n")
        report = examine(roost, env={"PATH": f"{folder}:{roost.env['PATH']}"})
        assert (report["ok"], says in told(report, "warn")["goose"]) == (True, True)


def test_a_daemon_that_cannot_start_does_not_stop_the_other_checks(bare):
    bare.paths.make_state()
    bare.paths.database.write_text("not a database, though long enough to be taken for one")
    done = bare.run("doctor")
    assert done.returncode == 1
    assert "file is not a database" in done.stdout
    assert "No agent CLI is on PATH" in done.stdout


def test_it_tells_of_the_last_start_stuck_prompts_and_an_unfamiliar_store(roost):
    roost.new("kept")
    roost.ask("kept", "[[say:hello]]")
    roost.new("gone", "shell", args=["sh", "-c", r"printf '\033]7501;state=working\007'; cat"])
    host = psutil.Process(roost.wait("gone", "working")["pid"]).parent()
    prompt = roost.client.send("gone", "hello")
    assert roost.client.diagnostics()["stuck"] == []
    with closing(sqlite3.connect(roost.home / ".local/share/goose/sessions/sessions.db")) as store, store:
        store.execute("INSERT INTO schema_version (version) VALUES (99)")
    roost.kill_daemon()
    host.kill()
    eventually(lambda: not alive(host.pid))
    report = examine(roost)
    assert report["diagnostics"]["last_start"] == {"adopted": ["kept"], "lost": ["gone"], "repaired": []}
    assert [each["id"] for each in report["diagnostics"]["stuck"]] == [prompt["id"]]
    warned = told(report, "warn")
    assert ("roost restore" in warned["start"], "roost queue gone" in warned["queue"], "99" in warned["store"]) == (
        True,
    ) * 3
