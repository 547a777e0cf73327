"""A turn is exact, and its state has evidence. All on the real goose."""

import json

import pytest

from roost.errors import Conflict
from roost.verify.model import say
from support import eventually

DIALOG = """◆  Goose would like to call the above tool, do you allow?
│  ● Allow (Allow the tool call once)
│  ○ Always Allow
│  ○ Deny
│  ○ Cancel
└"""
MARKDOWN = f"# Title\n\n| a | b |\n| - | - |\n| **1** | `2` |\n\n```py\n\tx = 1\n```\n{'long ' * 200}end"


def states(roost, after):
    return [event["data"]["state"] for event in roost.client.events(after) if event["kind"] == "pane.state"]


def latest(roost):
    return list(roost.client.events())[-1]["seq"]


def test_replies_are_the_stored_text_and_never_a_question(roost):
    roost.new()
    start = latest(roost)
    for reply in ("Would you like a PR?", DIALOG, MARKDOWN, "Ran into this error: none, really"):
        turn = roost.ask("api", say(reply))
        assert (turn["outcome"], turn["reply"]) == ("completed", reply)
    assert states(roost, start) == ["working", "idle"] * 4
    assert roost.client.pane("api")["usage"] == roost.billed()


def test_silence_is_not_idleness(roost):
    roost.new()
    start = latest(roost)
    assert roost.ask("api", "[[think:2]] [[say:thought]]")["reply"] == "thought"
    assert states(roost, start) == ["working", "idle"]

    prompt = roost.client.send("api", "[[run:sleep 2]] [[say:slept]]")
    roost.wait("api", "awaiting_input")
    start = latest(roost)
    roost.client.approve("api")
    assert roost.turn_of(prompt)["reply"] == "slept"
    assert states(roost, start) == ["working", "idle"]


def test_a_running_turn_has_no_outcome_or_reply(roost):
    roost.new()
    roost.client.send("api", "[[slow:30]]")
    [turn] = eventually(lambda: roost.client.turns("api"))
    assert (turn["outcome"], turn["reply"], turn["ended_at"]) == (None, None, None)


@pytest.mark.parametrize(
    ("prompt", "ripe", "key"),
    [
        ("[[run:touch x]]", "do you allow", "Escape"),
        ("[[slow:30]]", "word3", "C-c"),
        ("[[think:30]]", "to interrupt", "C-c"),
    ],
)
def test_a_persons_interrupt_ends_the_turn_and_spoils_no_other(roost, prompt, ripe, key):
    roost.new()
    sent = roost.client.send("api", prompt)
    roost.shows("api", ripe)
    roost.client.keys("api", [key])
    turn = roost.turn_of(sent)
    assert (turn["outcome"], turn["reply"]) == ("interrupted", None)
    after = roost.ask("api", "[[say:next]]")
    assert (after["prompt"], after["reply"]) == ("[[say:next]]", "next")
    assert not (roost.project / "x").exists()


def test_half_a_reply_is_never_a_completed_turn(roost):
    """About one time in five, goose stores what it had streamed."""
    roost.new()
    for number in range(25):
        sent = roost.client.send("api", f"[[slow:30]] try {number}.")
        eventually(lambda: "word1" in roost.client.screen("api")["text"].partition(f"try {number}.")[2])  # noqa: B023
        roost.client.interrupt("api")
        assert roost.turn_of(sent)["outcome"] == "interrupted"


def test_interrupting_an_idle_agent_twice_does_not_quit_it(roost):
    roost.new()
    roost.client.interrupt("api")
    roost.client.interrupt("api")
    assert roost.ask("api", "[[say:here]]")["reply"] == "here"


def test_a_failure_is_never_the_previous_reply(roost):
    roost.new()
    roost.ask("api", "[[say:earlier]]")
    for status, kind in (("401", "signed_out"), ("429", "rate_limited"), ("quota", "quota"), ("500", "unknown")):
        done = roost.run("send", "api", f"[[fail:{status}]]", "--wait", "--json")
        turn = json.loads(done.stdout)
        assert (done.returncode, turn["outcome"], turn["reply"], turn["error"]["kind"]) == (1, "failed", None, kind)
        assert turn["error"]["said"] in done.stderr
        assert (turn["error"]["fix"] is None) == (kind == "unknown")
        assert turn["error"]["said"] in roost.run("show", "api").stdout
    sent = roost.client.send("api", "[[slow:30]]")
    roost.client.interrupt("api")
    assert roost.turn_of(sent)["outcome"] == "interrupted"  # although the errors are still on screen


def test_a_prompt_is_held_through_a_turn_that_asks(roost):
    roost.new()
    first = roost.client.send("api", "[[think:0.3]] [[run:touch x]] [[say:first]]")
    second = roost.client.send("api", "[[say:second]]")
    ask = roost.wait("api", "awaiting_input")["ask"]
    assert (ask["kind"], "touch x" in ask["text"], "do you allow" in ask["text"]) == ("tool", True, True)
    assert [(each["state"], each["why"]) for each in roost.client.queue("api")] == [("queued", "A question is open.")]
    with pytest.raises(Conflict, match="asks something else"):
        roost.client.approve("api", "stale")
    with pytest.raises(Conflict, match="cannot take a prompt"):
        roost.client.send("api", "now", queue=False)
    roost.client.deny("api", ask["id"])
    assert [roost.turn_of(each)["reply"] for each in (first, second)] == ["first", "second"]
    assert not (roost.project / "x").exists()
    with pytest.raises(Conflict, match="not asking"):
        roost.client.approve("api")


def test_approve_refuses_once_a_person_has_selected_always(roost):
    roost.new()
    roost.client.send("api", "[[run:touch x]]")
    roost.wait("api", "awaiting_input")
    roost.client.keys("api", ["Down"])
    roost.shows("api", "● Always Allow")
    eventually(lambda: (ask := roost.client.pane("api")["ask"]) and "approve" not in ask["takes"])
    with pytest.raises(Conflict, match="no safe keys"):
        roost.client.approve("api")
    assert not (roost.project / "x").exists()


def test_the_keys_that_deny_make_no_question_of_their_own(roost):
    roost.new()
    start = latest(roost)
    for _ in range(5):
        sent = roost.client.send("api", "[[run:true]]")
        roost.wait("api", "awaiting_input")
        assert roost.client.deny("api")["ask"] is None
        roost.turn_of(sent)
    assert states(roost, start).count("awaiting_input") == 5


def test_two_equal_questions_have_two_ids(roost):
    roost.new()
    sent = roost.client.send("api", "[[run:echo >> x]] [[run:echo >> x]] [[say:twice]]")
    first = roost.wait("api", "awaiting_input")["ask"]
    roost.client.approve("api", first["id"])
    second = roost.wait("api", "awaiting_input")["ask"]
    assert second["id"] != first["id"]
    roost.client.deny("api", second["id"])
    assert roost.turn_of(sent)["reply"] == "twice"
    assert (roost.project / "x").read_text() == "\n"


def test_a_draft_is_left_alone(roost):
    roost.new()
    roost.client.keys("api", ["half a line"])
    sent = roost.client.send("api", "[[say:mine]]")
    eventually(lambda: roost.client.pane("api")["held"] == "There is a draft in the pane.")
    assert roost.client.screen("api")["text"].endswith("> half a line")
    roost.client.keys("api", ["Enter"])
    assert roost.turn_of(sent)["reply"] == "mine"
    assert [turn["prompt"] for turn in roost.client.turns("api")] == ["half a line", "[[say:mine]]"]


def test_fifty_long_prompts_arrive_once_each_in_order(roost):
    roost.new()
    texts = [f"[[say:r{n}]]\n" + "naïve 日本語 שלום 🪿 \t`$(x)`\n\n" * 45 + f"end {n}" for n in range(50)]
    sent = [roost.client.send("api", text) for text in texts]
    assert [roost.turn_of(each)["reply"] for each in sent] == [f"r{n}" for n in range(50)]
    turns = roost.client.turns("api")
    assert [turn["prompt"] for turn in turns] == texts
    assert [turn["usage"]["input"] for turn in turns] == [call.input for call in roost.model.calls]


def test_two_waiting_senders_get_their_own_replies(roost):
    roost.new()
    senders = {word: roost.popen("send", "api", f"[[slow:0.3]] [[say:{word}]]", "--wait") for word in ("left", "right")}
    for word, sender in senders.items():
        assert sender.communicate()[0].endswith(f"{word}\n")


def test_compaction_counts_nothing_twice(roost):
    roost.new()
    for word in ("one", "two"):
        roost.ask("api", f"[[say:{word}]]")
    before = roost.client.turns("api")
    sent = roost.client.send("api", "/compact")
    assert roost.wait("api", "awaiting_input")["ask"]["kind"] == "question"
    roost.client.approve("api")
    assert roost.turn_of(sent) is None
    roost.ask("api", "[[say:three]]")
    *earlier, last = roost.client.turns("api")
    assert (earlier, last["reply"]) == (before, "three")
    assert roost.client.pane("api")["usage"] == roost.billed()


def test_a_delegates_tokens_count_for_its_parent(roost):
    roost.env["GOOSE_MODE"] = "auto"
    roost.new()
    turn = roost.ask("api", '[[tool:delegate {"instructions": "look around"}]] [[say:back]]')
    assert any("look around" in call.prompt and "delegate" not in call.offered for call in roost.model.calls)
    assert (turn["reply"], turn["usage"]) == ("back", roost.billed())
    assert len(roost.client.turns("api")) == 1


def test_a_budget_interrupts_and_holds_the_queue(roost):
    roost.env["GOOSE_MODE"] = "auto"
    roost.new(budget={"tokens": 100})
    first = roost.client.send("api", "[[run:sleep 30]] [[say:never]]")
    second = roost.client.send("api", "[[say:later]]")
    assert roost.turn_of(first)["outcome"] == "interrupted"
    with pytest.raises(Conflict, match="of a budget of 100"):
        roost.turn_of(second)
    roost.json("budget", "api", "0.0001usd")
    assert "of a budget of $0.0001" in roost.client.pane("api")["held"]
    roost.json("budget", "api", "none")
    assert roost.turn_of(second)["reply"] == "later"


def test_the_users_command_is_told_with_no_client_attached(roost):
    told = roost.folder / "told"
    roost.paths.config.write_text(
        f"""[notify]\ncommand = 'echo "$ROOST_NOTIFY_PANE $ROOST_NOTIFY_KIND $ROOST_NOTIFY_TEXT" >> {told}'"""
    )
    roost.new()

    def hears(words):
        eventually(lambda: told.exists() and words in told.read_text(), words)

    roost.client.send("api", "[[run:true]] [[say:$(touch pwned)]]")
    hears("api asks ")
    roost.client.approve("api")
    hears("api finished $(touch pwned)")
    roost.client.send("api", "[[fail:429]]")
    hears("api failed Wait for the rate limit")
    assert len(told.read_text().splitlines()) == 3
