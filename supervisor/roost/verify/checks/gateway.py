"""The check on the gateway."""

from roost.verify.trial import Trial, expect, needs, usage_of


def gateway(trial: Trial) -> None:
    """Begun outside the gateway and resumed inside, it makes every call through it, and each counts once."""
    needs(trial.vendor.gateway, "It cannot be led through the gateway.")
    session = trial.converse(trial.pane)["session"]
    trial.remove_panes()
    before = len(trial.model.calls)
    pane = trial.start(gateway=True, session=session, mcp=trial.vendor.mcp is not None)
    turns = [trial.converse(pane)]
    for command in filter(None, (trial.rehearsal.compact, trial.rehearsal.fresh)):
        trial.command(pane, command)
        turns.append(trial.converse(pane))
    for turn in turns:
        trial.expect_tokens(turn)
        expect("The turn's notices", turn["notices"], [])
    trial.until("its calls to end", lambda: all(call["status"] for call in trial.client.calls(pane)))
    used, calls = trial.client.stop(pane)["usage"], trial.client.calls(pane)
    served = [call for call in trial.model.calls[before:] if call.status == 200]
    expect(
        "What the gateway saw",
        sorted((call["model"], *call["usage"].values()) for call in calls if call["usage"]),
        sorted((call.model, *usage_of([call]).values()) for call in served),
    )
    expect("The pane's usage", used, usage_of(served))
    expect("The turns that have no call", {turn["id"] for turn in turns} - {call["turn"] for call in calls}, set())
    trial.remove_panes()
