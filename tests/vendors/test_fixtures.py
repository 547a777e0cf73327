"""Every plugin against what its CLI really stored and showed, with no CLI and no daemon."""

import re
from contextlib import closing
from dataclasses import asdict
from pathlib import Path

import pytest

from recordings import restore_store
from roost import marker
from roost.catalog import registry
from roost.matching import Sight
from roost.panes import state
from roost.panes.snapshot import PaneSnapshot
from roost.panes.turns import ending
from roost.records import tool_steps
from roost.records.conversation import UNPROMPTED
from roost.records.replay import replayed
from roost.stores import open_store
from roost.verify import fixture, matrix, replay

ROOT = Path(__file__).parents[2]
FIXTURES = ROOT / "fixtures"
RECORDINGS = sorted(path.parent for path in FIXTURES.glob("*/*/provenance.json"))


def each_with(document):
    folders = [folder for folder in RECORDINGS if fixture.load(folder, document)]
    return pytest.mark.parametrize("folder", folders, ids=lambda folder: f"{folder.parent.name}-{folder.name}")


@each_with("screens")
def test_the_rules_read_each_screen_rightly(folder):
    vendor = registry.vendor(folder.parent.name)
    scenes = fixture.load(folder, "screens")
    assert [
        scene["name"] for scene in scenes if not replay.shows(vendor, Sight(**scene["sight"]), scene["shows"])
    ] == []


def by_screen(vendor, folder, turn):
    """How a pane ends a turn whose store has no end, on the screen that was recorded after a reply."""
    [scene] = [scene for scene in fixture.load(folder, "screens") if scene["name"] == "replied"]
    return ending(turn, replay.terminal_of(vendor, Sight(**scene["sight"])))[0]


@each_with("sessions")
def test_the_store_gives_each_turn_and_token(folder, tmp_path):
    vendor, location = registry.vendor(folder.parent.name), restore_store(folder, tmp_path)
    for session, expected in fixture.load(folder, "sessions").items():
        stored = replay.read_session(vendor.store, location, session)
        assert asdict(stored.tokens) == expected["tokens"]
        prompted = [each for each in expected["turns"] if each["prompt"] != UNPROMPTED]
        turns = iter(prompted)
        found = []
        for turn in stored.turns.values():
            if turn.unprompted:
                assert turn.outcome == "completed" and turn.reply
                continue
            prompt = marker.hidden(turn.prompt).strip()
            really = next((each for each in turns if prompt in (each["prompt"], "\\" + each["prompt"])), None)
            assert really, f"{prompt!r} was no prompt, or is out of order"
            if really["outcome"] == "completed":
                assert (turn.outcome or by_screen(vendor, folder, turn), turn.reply) == ("completed", really["reply"])
                found.append(really)
            elif turn.outcome == "completed":  # the model had replied, and only roost knows that it stopped a subagent
                assert really["outcome"] == "interrupted" and "endless" in prompt
            else:  # the screen may be all that tells of an interrupt or a failure
                assert turn.outcome in (really["outcome"], None)
        assert found == [each for each in prompted if each["outcome"] == "completed"]


@each_with("provenance")
def test_a_fixture_says_where_it_came_from_and_names_no_machine(folder):
    provenance = fixture.load(folder, "provenance")
    live = {"version", "date", "platform", "command", "results"}
    assert provenance.keys() >= {"live": live, "source": {"written_from"}}[provenance["evidence"]]
    particular = r"roost-[0-9a-f]{8}|/root/|/Users/|/home/(?!user/)\w+/\.cache/roost|/supervisor/roost/"
    for path in folder.rglob("*"):
        text = path.relative_to(folder).as_posix() + (path.read_text() if path.is_file() else "")
        assert not re.search(particular, text), path


@pytest.mark.parametrize("name", registry.names())
def test_a_vendor_has_a_recording_of_each_version_that_it_calls_verified(name):
    vendor = registry.vendor(name)
    assert {each["version"] for each in matrix.recordings(vendor, FIXTURES)} >= set(vendor.verified)


def test_the_matrix_is_up_to_date():
    page = matrix.render(registry.load_all()[0], FIXTURES)
    assert (ROOT / "docs/cli-vendor-matrix.md").read_text() == page, (
        "Run `roost vendors matrix > docs/cli-vendor-matrix.md`."
    )


@pytest.mark.parametrize("name", [name for name in registry.names() if registry.vendor(name).verified])
def test_the_store_gives_each_step_once_with_its_words_and_its_end(name, tmp_path):
    vendor, steps = registry.vendor(name), []
    folder = FIXTURES / name / vendor.verified[-1]
    with closing(open_store(vendor.store, restore_store(folder, tmp_path))) as reader:
        for session in reader.sessions():
            with replayed(session.id, [*reader.batches(session.id, {})] * 2, tools=True) as twice:
                steps += [step for turn in twice.turns() for step in tool_steps.listed(twice.db, turn.id)]
    made = [step for step in steps if re.fullmatch(r"(touch|python3 -c 1 >) made\d+", step["summary"])]
    assert len({step["summary"] for step in made}) == len(made) > 3
    # pi's recording does not tell a denial from a failure; a pane knows by the answer that it gave.
    denied = "failed" if name == "pi" else "denied"
    assert [step["state"] for step in made if step["state"] != "done"] == [denied]
    assert {step["words"] for step in made} == {None if name == "aider" else "Running it."}
    assert {step["state"] for step in steps if "mkdir denied" in step["summary"][:30]} <= {"denied"}


def test_claude_names_all_of_a_long_folder_that_it_asks_to_trust():
    said = [" Trust this folder?", "", " │ /home/you/.local/state/roost/worktrees/sh", " │ op/discounts", ""]
    choices = [" ❯ No, exit", "   Yes, I trust this folder", "", " enter to confirm · esc to cancel"]
    terminal = replay.terminal_of(claude := registry.vendor("claude"), Sight(["─" * 44, *said, *choices]))
    assert state.decide(PaneSnapshot(vendor=claude, terminal=terminal), 0).ask["text"].endswith("op/discounts")


def test_claude_asks_for_trust_in_other_words_in_a_repository():
    said = [" Trust this repository?", "", " /x/shop", " Opened from /y/shop/pie", "", " Files here can run code.", ""]
    choices = [" ❯ No, exit", "   Yes, I trust this repository", "", " enter to confirm · esc to cancel"]
    assert replay.shows(registry.vendor("claude"), Sight(["─" * 80, *said, *choices]), "ask:trust")
