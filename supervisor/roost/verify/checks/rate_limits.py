"""The check on a queue that meets a rate limit."""

from roost.vendor import Setup
from roost.verify.model import say
from roost.verify.trial import Trial, expect, needs

LIMIT = 4  # seconds


def rate_limit(trial: Trial) -> None:
    """A prompt that is queued behind a rate limit waits until that lifts, and is then answered once."""
    needs(any(each.kind == "rate_limited" for each in trial.vendor.failures), "Its plugin knows no rate limit.")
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
