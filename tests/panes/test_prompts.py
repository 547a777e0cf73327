"""Text stays text, and each prompt finds its own turn."""

from dataclasses import replace

import pytest

from roost import prompts
from roost.catalog import registry
from roost.errors import Conflict
from roost.host.messages import Match, Terminal
from roost.panes.queue import delivery
from roost.panes.queue.delivery import Clear, PressMore, Retype, Wait
from roost.panes.queue.keyboard import check_fits
from roost.panes.snapshot import PaneSnapshot
from roost.records.queue import cause_of
from roost.records.rows import Prompt
from roost.vendor import Composer, Images, Refused
from roost.verify.checks.prompts import PNG
from support import eventually

TYPED = Prompt(id=2, pane=1, text="continue", message="m", queued_at=0, state="typing", typed_at=100)
LOST = replace(TYPED, id=1, state="uncertain", typed_at=50)


@pytest.mark.parametrize("text", ["/new", "/speckit.plan a\nb", " /mcp:tool x", "!ls -l", "!ls\n"])
def test_what_is_the_clis_own(text):
    assert prompts.is_command(text)


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("![shot][1]", "\\![shot][1]"),
        ("!important\n`touch x`", "\\!important\n`touch x`"),
        (" !ls", "\\ !ls"),
        ("\ufeff\u3164!ls", "\\\ufeff\u3164!ls"),
        ("\u200b/clear", "\\\u200b/clear"),
        ("/etc/hosts is odd", " /etc/hosts is odd"),
        (" Exit\n", "\\ Exit\n"),
        ("exit codes", "exit codes"),
        ("你好!", "你好!"),
    ],
)
def test_text_is_kept_from_passing_for_a_command(text, written):
    assert not prompts.is_command(text)
    assert prompts.shielded(text, Composer(spaced="/")) == written


@pytest.mark.parametrize(("text", "spaced"), [("a :key", True), ("a @b", True), ("a\\", True), ("/new", False)])
def test_enter_never_meets_a_completion(text, spaced):
    assert prompts.enterable(text) == text + " " * spaced


def test_each_image_is_a_paste_of_its_own():
    composer = Composer(images=Images("#", repr))
    parts = prompts.parts_of("\\/a.png\nsee /a.png\n/b c.png", ["/a.png", "/b c.png"], composer, " end")
    assert parts == [("\\", None), ("'/a.png'", "#"), ("\nsee /a.png\n", None), ("'/b c.png'", "#"), (" end", None)]


@pytest.mark.parametrize(
    ("stored", "at", "waiting", "cause"),
    [
        ("[Image #1]", 101, [TYPED], 2),
        ("continue", 101, [LOST, TYPED], 2),
        ("continue", 51, [LOST, TYPED], 1),
        ("continue", 101, [LOST, replace(TYPED, text="other")], 1),  # a store with no times, read late
        ("a person's", 99, [TYPED], None),
        ("a person's", 101, [LOST], None),
        ("a person's", 101, [replace(TYPED, typed_at=None)], None),
        ("a person's", 101, [replace(TYPED, text="/model")], None),
        ("café", 101, [replace(TYPED, text="cafe\u0301\u200b", typed_at=None)], 2),
    ],
)
def test_which_prompt_a_turn_is_for(stored, at, waiting, cause):
    assert getattr(cause_of(stored, at, waiting), "id", None) == cause


def decided(now, prompt=TYPED, *, since=90, stranded=False, refusal=None, **holding):
    terminal = Terminal({name: Match(text, since) for name, text in {"idle": "", **holding}.items()})
    seen = PaneSnapshot(vendor=registry.vendor("claude"), terminal=terminal, in_flight=prompt, stranded=stranded)
    return delivery.decide(replace(seen, refusal=refusal), now)


def test_a_hooks_refusal_counts_only_for_the_prompt_that_it_followed():
    assert decided(101, refusal=Refused("No", at=100.5)).why == 'A hook of yours refused it: "No".'
    assert [decided(102, since=101, blocked="No"), decided(103, since=101, blocked="No").state] == [Wait(1), "refused"]
    assert decided(103, blocked="No", ready="") == Wait(17)
    assert decided(103, since=101, blocked="No", refusal=Refused("No", at=99)) == Wait(18)


def test_a_prompt_that_enter_left_behind_is_tried_again_then_named_and_cleared():
    assert [decided(101), decided(102)] == [Wait(0.5), PressMore(TYPED, 18)]
    assert "keybindings.json" in decided(120).why
    assert [decided(121, None, stranded=True), decided(121, None)] == [Clear(), Wait()]


def test_a_prompt_that_was_put_back_is_never_submitted_again():
    assert decided(110, since=105) == Wait(15)


def test_a_command_that_the_cli_lacks_goes_again_as_text():
    asked = replace(TYPED, text="/tmp is full")
    assert decided(101, asked, unknown="/tmp") == Retype(asked)
    assert decided(101, asked, unknown="/usr", ready="") == Wait(3)
    assert decided(101, replace(asked, as_text=True), unknown="/tmp", ready="") == Wait(19)


@pytest.mark.parametrize("vendor", ["droid", "cursor"])
def test_a_cli_that_is_never_ready_refuses_at_once(bare, vendor):
    with pytest.raises(Conflict, match="never types"):
        check_fits(vendor)
    done = bare.run("new", vendor, "--prompt", "hello")
    assert (done.returncode, "never types" in done.stdout + done.stderr) == (1, True)


def test_send_attaches_an_image_or_says_why_not(roost):
    roost.new()
    roost.new("plain", "shell", args=["cat"])
    (roost.project / "a.png").write_bytes(PNG)
    (roost.project / "b.png").write_text("words")
    for pane, file, why in [
        ("api", "b.png", "not a readable"),
        ("api", "c.png", "no file"),
        ("plain", "a.png", "cannot"),
    ]:
        done = roost.run("send", pane, "look", "--attach", file)
        assert done.returncode and why in done.stderr
    assert roost.run("send", "api", "[[say:seen]]", "--attach", "a.png", "--wait").stdout == "seen\n"
    assert b"data:image/png" in roost.model.bodies[-1]


def test_a_turn_shows_the_prompt_without_its_shield(roost):
    roost.new()
    for text in ("![shot][1]\n`touch x`", "exit"):
        assert roost.ask("api", text)["prompt"] == text
    eventually(lambda: roost.client.pane("api")["state"] == "idle")
