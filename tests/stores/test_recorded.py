"""Older releases, forks and subagents, on stores that the real CLIs wrote. Totals are those of the model's ledger."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from recordings import restore_store
from roost.catalog import registry
from roost.history import reports
from roost.system.paths import Paths
from roost.verify import replay

RECORDED = Path(__file__).parent / "recorded"
FIXTURES = Path(__file__).parents[2] / "fixtures"
HOMES = {"kimi": ".kimi-code"}
SLOW = "word0 word1 word2 word3 word4 word5 word6 word7 word8 word9\n…"


class Home:
    def __init__(self, folder):
        self.folder, self.paths, self.env = folder, Paths.under(folder / "roost"), {"HOME": str(folder)}

    def take(self, recording):
        name = recording.partition("-")[0]
        return shutil.copytree(RECORDED / recording, self.folder / HOMES.get(name, f".{name}"))

    def take_database(self, name, place):
        (self.folder / place).parent.mkdir(parents=True)
        recording = FIXTURES / name / registry.vendor(name).verified[0]
        restore_store(recording, self.folder).rename(self.folder / place)
        return closing(sqlite3.connect(self.folder / place, isolation_level=None))

    def input(self):
        return sum(row["input"] for row in reports.usage(self.paths, self.env, "vendor", warn=pytest.fail))

    def sessions(self):
        return reports.sessions(self.paths, self.env, warn=pytest.fail)


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path)


def replies(location, listed):
    stored = replay.read_session(registry.vendor(listed["vendor"]).store, location, listed["session"])
    return [turn.reply if turn.outcome == "completed" else None for turn in stored.turns.values()]


@pytest.mark.parametrize(
    ("recording", "tokens", "said"),
    [
        ("claude-2.0.30", 12041, ["one", "two", "three", "last"]),  # with a subagent, and then /cost
        ("codex-0.58.0", 6255, ["one", "two", SLOW, "last"]),
        ("gemini-0.20.0", 4987, ["one", "two", None, "last"]),
        ("copilot-1.0.40", 4970, ["one", "two", "three"]),  # resumed twice
    ],
)
def test_an_older_release_gives_its_session_turns_and_tokens(home, recording, tokens, said):
    location = home.take(recording)
    [listed] = home.sessions()
    assert (home.input(), replies(location, listed)) == (tokens, said)


def test_on_grok_a_subagent_that_outlasts_a_turn_is_part_of_it_and_a_commands_end_begins_another(home):
    location = home.take("grok-1.0.41")
    [listed] = home.sessions()
    assert (home.input(), replies(location, listed)) == (15151, ["one", "launched", "bg", "bg", "waited", "long"])


def test_kimis_fork_counts_once_and_still_counts_when_the_original_is_deleted(home):
    location = home.take("kimi-2.1.0")
    assert (len(home.sessions()), home.input()) == (2, 10212)
    for session in list(location.glob("sessions/*/*")):
        assert home.input() == 10212
        shutil.rmtree(session)


def test_opencodes_fork_counts_once_even_in_another_channels_file(home):
    with home.take_database("opencode", ".local/share/opencode/opencode-beta.db") as database:
        before = home.input()
        database.executescript("""
            CREATE TEMP TABLE forks AS SELECT * FROM session;
            UPDATE forks SET id = id || 'f', time_created = time_created + 1e6;
            INSERT INTO session SELECT * FROM forks;
            INSERT INTO message SELECT id || 'f', session_id || 'f', time_created, time_updated, data FROM message""")
    assert home.input() == before > 0


def test_opencodes_former_folder_counts_once_even_after_it_was_copied_into_the_database(home):
    def tokens():
        [row] = reports.usage(home.paths, home.env, "vendor", warn=pytest.fail)
        return row["calls"], row["input"], row["output"]

    data = home.folder / ".local/share/opencode"
    with home.take_database("opencode", data / "opencode.db") as database:
        database.executescript("DELETE FROM part; DELETE FROM message; DELETE FROM session WHERE rowid > 1")
        shutil.copytree(RECORDED / "opencode-1.1.65", data / "storage")  # two turns, one with a subagent
        assert tokens() == (4, 5174, 226)
        same = ("ses_d3d4c06dbffe2GDPd3Fq4RrTFa", "/tmp/roost-recorded/project")
        database.execute("UPDATE session SET (id, directory) = (?, ?)", same)
        for path in data.glob("storage/message/*/*.json"):
            copy = "INSERT INTO message SELECT ?1, id, ?2 ->> '$.time.created', 0, ?2 FROM session"
            database.execute(copy, (path.stem, path.read_text()))
    assert tokens() == (4, 5174, 226)
    shutil.rmtree(data / "storage")
    assert tokens() == (4, 5174, 226)


def test_a_goose_session_from_before_the_ledger_counts_once_when_it_is_carried_forward(home):
    with home.take_database("goose", ".local/share/goose/sessions/sessions.db") as database:
        before = home.input()
        (home.paths.state / "history.db").unlink()
        database.executescript("DELETE FROM usage_ledger; UPDATE sessions SET updated_at = datetime()")
        assert home.input() == before > 0
        database.execute("""
            INSERT INTO usage_ledger (session_id, created_timestamp, input_tokens, output_tokens, cost_source)
            SELECT id, 1, accumulated_input_tokens, accumulated_output_tokens, 'carried_forward' FROM sessions""")
    assert home.input() == before


def test_an_older_goose_is_read_before_and_after_a_current_one_resumes_its_session(home):
    location = home.folder / ".local/share/goose/sessions/sessions.db"
    location.parent.mkdir(parents=True)
    restore_store(RECORDED / "goose-1.34.0", home.folder).rename(location)
    [listed] = home.sessions()
    assert (home.input(), replies(location, listed)) == (3702, ["first reply", "ok"])
    restore_store(RECORDED / "goose-1.34.0-resumed", home.folder).rename(location)
    assert (home.input(), replies(location, listed)) == (4970, ["first reply", "ok", "third reply"])


def test_codex_counts_the_same_with_and_without_a_record_for_each_call(home):
    location = shutil.copytree(FIXTURES / "codex/0.177.3/store", home.folder / ".codex")
    both = home.input()
    (home.paths.state / "history.db").unlink()
    for path in location.rglob("*.jsonl"):
        path.write_text("".join(row for row in path.read_text().splitlines(True) if "token_usage_record" not in row))
    assert home.input() == both > 0


def test_an_older_codex_rollout_counts_once_when_it_is_forked_and_when_it_is_archived(home):
    location = home.take("codex-0.58.0")
    [rollout] = location.rglob("*.jsonl")
    header = json.loads(rollout.read_text().partition("\n")[0])
    original, header["payload"]["id"] = header["payload"]["id"], (fork := "f" * 8 + header["payload"]["id"][8:])
    rollout.with_name(rollout.name.replace(original, fork)).write_text(f"{json.dumps(header)}\n{rollout.read_text()}")
    assert home.input() == 6255
    (location / "archived_sessions").mkdir()
    rollout.rename(location / "archived_sessions" / rollout.name)
    assert (len(home.sessions()), home.input()) == (2, 6255)


def test_claudes_former_folder_is_read(home):
    shutil.copytree(RECORDED / "claude-2.0.30", home.folder / ".config/claude")
    assert home.input() == 12041


def test_copilots_totals_count_once_where_they_run_on_across_a_resume(home):
    [log] = home.take("copilot-1.0.40").rglob("events.jsonl")
    rows, sums = [json.loads(row) for row in log.read_text().splitlines()], {}
    for row in (row for row in rows if row["type"] == "session.shutdown"):
        metrics = row["data"]["modelMetrics"]["gpt-4.1"]
        metrics["usage"] = sums = {name: count + sums.get(name, 0) for name, count in metrics["usage"].items()}
    log.write_text("".join(json.dumps(row) + "\n" for row in rows))
    assert home.input() == 4970
