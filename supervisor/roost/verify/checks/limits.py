"""Checks on a queue that meets a limit, and on a conversation that is forked."""

from roost.vendor import Setup
from roost.verify import replay
from roost.verify.model import say
from roost.verify.trial import Trial, expect, needs

LIMIT = 4  # seconds


def rate_limit(trial: Trial) -> None:
    """A prompt that is queued behind a rate limit waits until that lifts, and is then answered once."""
    pane, since, replies = trial.pane, len(trial.model.calls), [trial.word("limited"), trial.word("waited")]
    with trial.stage.changed(Setup(files={str(trial.stage.paths.config): f"[limits]\ndelay = {LIMIT}\n"})):
        first = trial.client.send(pane, f"[[think:1]] [[limit:{LIMIT}]] {say(replies[0])}")
        second = trial.client.send(pane, say(replies[1]))
        met = needs(trial.client.turn_of(first["id"], timeout=trial.patience), "The prompt made no turn.")
        if met["outcome"] != "completed":  # or else the CLI has waited by itself
            expect("The kind of failure", met["error"] and met["error"]["kind"], "rate_limited")
            expect("Whether the account is limited", any(each["limited"] for each in trial.client.limits()), True)
        expect("The reply", trial.ending(second)["reply"], replies[1])
    expect("Whether the model refused", any(call.status == 429 for call in trial.model.calls[since:]), True)
    expect("How often it was answered", [turn["reply"] for turn in trial.client.turns(pane)].count(replies[1]), 1)


def fork(trial: Trial) -> None:
    """A fork has the conversation so far in a session of its own, and counts none of that as a turn or a token."""
    needs(trial.vendor.fork, "It has no fork; a briefing stands in.")
    store, source = needs(trial.vendor.store, "It has no store."), trial.converse(trial.pane)
    name = trial.client.fork(trial.pane)["name"]
    own = trial.converse(name)
    expect("Whether the session is another", own["session"] != source["session"], True)
    expect("The fork's turns", [turn["id"] for turn in trial.client.turns(name)], [own["id"]])
    expect("The fork's usage", trial.client.pane(name)["usage"], own["usage"])
    trial.expect_tokens(own)
    copied = [turn.prompt for turn in replay.read_session(store, trial.store, own["session"]).turns.values()]
    expect("Whether it has the conversation", any(source["prompt"] in prompt for prompt in copied), True)
    trial.client.remove(name)
