"""`roost sessions`, `usage`, `export` and the picker, on what the real goose stored in roost and outside it."""

import csv
import json
import subprocess

import pytest

from roost.verify.stage import Stage
from support import PATIENCE, Roost


@pytest.fixture(scope="module")
def roost(real):
    """A session begun outside roost and resumed in the pane `api`; and in `moved`, one in a store of its own."""
    with Stage({"goose": real("goose")}) as stage:
        roost = Roost(stage)
        outside = [stage.bin / "goose", "run", "--text", "outside [[say:early]]"]
        subprocess.run(outside, env=stage.env, cwd=stage.project, capture_output=True, check=True, timeout=PATIENCE)
        assert roost.run("resume", "--name", "api", input="absent\nOUTSIDE\n1\n").stdout == "api\n"
        roost.ask("api", "inside [[say:late]]")
        stage.env["GOOSE_PATH_ROOT"] = str(stage.folder / "elsewhere")
        roost.new("moved")
        del stage.env["GOOSE_PATH_ROOT"]
        roost.ask("moved", "elsewhere [[say:far]]")
        roost.client.stop("moved")
        yield roost


def counts(row):
    return {name: int(row[name]) for name in ("input", "cached", "output")}


def test_usage_by_pane_leaves_out_what_a_session_had_before(roost):
    rows = {row["key"]: counts(row) for row in roost.json("usage", "--by", "pane")}
    assert rows.pop(None) == counts(vars(roost.model.calls[0]))
    assert rows == {pane["name"]: pane["usage"] for pane in roost.client.panes()}


def test_the_table_and_the_csv_have_all_that_the_provider_billed(roost):
    (row,) = csv.DictReader(roost.run("usage", "--by", "model", "--since", "1h", "--csv").stdout.splitlines())
    assert (row["model"], counts(row)) == ("gpt-4o", roost.billed())
    _, first, total = roost.run("usage", "--by", "vendor").stdout.splitlines()
    assert first.split()[:2] == ["goose", "3"]
    assert first.endswith("█" * 20)
    assert total.endswith(f"${float(row['cost']):.4f}")
    assert roost.json("usage", "--since", "2999-01-01") == []


def test_sessions_name_their_panes(roost):
    listed = {each["prompt"]: (each["pane"], each["open"], each["cwd"]) for each in roost.json("sessions", "goose")}
    assert listed == {
        "outside [[say:early]]": ("api", True, str(roost.project)),
        "elsewhere [[say:far]]": ("moved", False, str(roost.project)),
    }


def test_an_export_has_the_whole_conversation(roost):
    assert [turn["reply"] for turn in roost.json("export", "api")["turns"]] == ["early", "late"]
    assert "> inside [[say:late]]\n\nlate\n" in roost.run("export", "api").stdout


def test_a_raw_export_has_that_sessions_records_from_its_own_store(roost):
    raw = roost.run("export", "moved", "--raw").stdout
    assert "elsewhere" in json.loads(raw.splitlines()[0])["content_json"]
    assert "inside" not in raw


def test_a_raw_export_of_a_file_is_verbatim(bare):
    stored = b'{"type":  "odd", "text": "\xff\x1b"}\r\nnot JSON\n'
    path = bare.home / ".claude/projects/p/s.jsonl"
    path.parent.mkdir(parents=True)
    path.write_bytes(stored)
    assert bare.run("export", "claude", "s", "--raw", text=False, input=b"").stdout == stored


@pytest.mark.parametrize(
    ("args", "said"),
    [
        (("usage", "--since", "01/02/2026"), "give an age"),
        (("sessions", "gose"), "Did you mean goose"),
        (("export", "goose", "absent"), "no session 'absent'"),
        (("resume",), "No session was chosen"),
    ],
)
def test_bad_input_names_its_cause(roost, args, said):
    done = roost.run(*args)
    assert (done.returncode, done.stdout) == (2, "")
    assert said in done.stderr
