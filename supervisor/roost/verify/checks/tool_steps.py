"""The check on what a turn says of its tool calls."""

from roost import shapes
from roost.verify.model.script import BEFORE_A_CALL
from roost.verify.trial import Trial, expect, needs


def steps(trial: Trial) -> None:
    """A tool call is what the pane is `doing` while it runs, and then a step that is `done`, or `denied`."""
    needs(trial.vendor.stores_steps, "Its plugin does not claim to give each tool call.")
    script = trial.stage.project / trial.word("hold")
    script.write_text(f"touch {script.name}.began\nuntil [ -e {script.name}.go ]; do sleep 0.1; done\n")
    text, file = trial.tool_prompt("step", then=f"sh {script.name}")
    prompt = trial.client.send(trial.pane, text)
    try:
        trial.approving("the command to begin", lambda _: script.with_suffix(".began").exists())
        trial.approving("the pane to say what it is doing", lambda pane: script.name in (pane["doing"] or ""))
        _expect_step(trial.client.turns(trial.pane)[-1], file.name, "running")
    finally:
        script.with_suffix(".go").touch()
    trial.approving("the turn to end", lambda pane: pane["state"] == "idle")
    step = _expect_step(trial.ending(prompt), file.name, "done")
    expect("The words before the step", step["words"], BEFORE_A_CALL if "[[run:" in text else None)
    expect("What the idle pane is doing", trial.client.pane(trial.pane)["doing"], None)

    text, file = trial.tool_prompt("step")
    prompt = trial.client.send(trial.pane, text)
    trial.client.deny(trial.pane, trial.asked(trial.pane)["id"])
    denied = trial.ending(prompt, trial.rehearsal.denied)
    _expect_step(denied, file.name, "denied")
    answers = [(answer["step"], answer["approved"], answer["by"]) for answer in denied["answers"]]
    expect("The turn's answers", answers, [(1, False, "person")])
    trial.converse(trial.pane)


def _expect_step(turn: shapes.Turn, word: str, state: shapes.StepState) -> shapes.ToolStep:
    found = [(word if word in step["summary"] else step["summary"], step["state"]) for step in turn["steps"]]
    expect("The turn's steps", found, [(word, state)])
    return turn["steps"][0]
