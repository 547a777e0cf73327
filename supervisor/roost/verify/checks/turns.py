"""Checks on prompts and how their turns end."""

import time

from roost.verify import replay
from roost.verify.model import say
from roost.verify.model.protocols import total
from roost.verify.trial import WATCH, Breach, Trial, expect, needs, usage_of

MARKDOWN = (
    "## Résumé\n\n| name | 数 |\n| --- | --- |\n| `a[0]` | **1** |\n\n"
    + "A line that no terminal is wide enough for. " * 5
    + "\n\nWould you like a PR?"
)
LONG = "\n".join(
    f"{line}. Grüße, 你好, привет: 'single' and \"double\" quotes, a \\ and 100% of $PATH." for line in range(25)
)
KINDS = {"401": "signed_out", "429": "rate_limited", "quota": "quota"}
FOREVER = 600  # seconds; longer than any patience, so that only an interrupt ends it


def turn(trial: Trial) -> None:
    """A reply is the stored text, not the rendered one; a silent model is `working` throughout."""
    trial.converse(trial.pane, MARKDOWN)
    trial.see(trial.pane, "replied", "ready")
    prompt = trial.client.send(trial.pane, f"[[think:3]] {say(reply := trial.word('patient'))}")
    trial.heard(prompt["text"])
    trial.reach(trial.pane, "working")

    def answered() -> bool:
        state = trial.client.pane(trial.pane)["state"]
        if not (calls := trial.calls(prompt["text"])):
            expect("The state while the model is silent", state, "working")
        return bool(calls)

    trial.until("the model's answer", answered)
    expect("The reply", trial.ending(prompt)["reply"], reply)


def tokens(trial: Trial) -> None:
    """Each turn's tokens equal the model's ledger, and the pane's are their sum."""
    for _ in range(2):
        last = trial.converse(trial.pane)
        trial.expect_tokens(last)
    if trial.vendor.estimates:
        return
    calls = [call for turn in trial.client.turns(trial.pane) for call in trial.calls(turn["prompt"].strip())]
    trial.expect_usage("The pane's usage", trial.client.pane(trial.pane)["usage"], calls)
    stored = replay.read_session(needs(trial.vendor.store, "It has no store."), trial.store, last["session"]).tokens
    calls = trial.expect_usage("The stored usage", usage_of([stored]), calls)
    for count in ("cache_write", "reasoning"):
        if getattr(stored, count):  # not every CLI keeps these apart
            expect(f"The count of {count} tokens", getattr(stored, count), getattr(total(calls), count))


def long_prompt(trial: Trial) -> None:
    """Prompts of 2 KB, with many lines and scripts, queued at once, arrive whole, once and in order."""
    replies = [trial.word("long") for _ in range(3)]
    prompts = [trial.client.send(trial.pane, f"{LONG}\n{say(reply)}") for reply in replies]
    expect("The replies", [trial.ending(prompt)["reply"] for prompt in prompts], replies)
    expect("The last turns' replies", [turn["reply"] for turn in trial.client.turns(trial.pane)[-3:]], replies)
    expect("Whether the model got each whole", all(trial.calls(prompt["text"]) for prompt in prompts), True)


def draft(trial: Trial) -> None:
    """A prompt waits for a person's half-typed line, and leaves it alone."""
    trial.see(trial.pane, "before a draft", "ready")
    trial.client.keys(trial.pane, [half := "half a line"])
    trial.until("the draft to show", lambda: half in trial.client.screen(trial.pane)["text"])
    trial.see(trial.pane, "draft", "draft")
    prompt = trial.held(trial.pane)
    expect("Whether the draft is still there", half in trial.client.screen(trial.pane)["text"], True)
    trial.client.keys(trial.pane, ["BSpace"] * len(half))
    trial.ending(prompt)


def tool(trial: Trial) -> None:
    """A turn lasts through a tool's call, whether the CLI asks first or not, and has the tokens of each step."""
    text, file = trial.tool_prompt()
    prompt = trial.client.send(trial.pane, text)
    trial.approving("the tool to run", lambda _: file.exists())
    trial.approving("the turn to end", lambda pane: pane["state"] == "idle")
    ended = trial.ending(prompt)
    expect("The reply", ended["reply"], trial.calls(text)[-1].reply)
    trial.expect_tokens(ended)


def approval(trial: Trial) -> None:
    """A tool's question is `awaiting_input`, holds back other prompts, and is approved only once."""
    for _ in range(2):
        text, file = trial.tool_prompt()
        prompt = trial.client.send(trial.pane, text)
        ask = trial.asked(trial.pane)
        trial.see(trial.pane, "approval", "ask:tool")
        expect(f"Whether {ask['text']!r} names the command", file.name in ask["text"], True)
        held = trial.held(trial.pane)
        expect("Whether the tool ran unapproved", file.exists(), False)
        trial.client.approve(trial.pane, ask["id"])
        ended = trial.ending(prompt)
        expect("Whether the tool ran", file.exists(), True)
        expect("The reply", ended["reply"], trial.calls(text)[-1].reply)
        trial.expect_tokens(ended)
        trial.ending(held)


def denial(trial: Trial) -> None:
    """A denied tool does not run, and the turn ends as that CLI ends it."""
    text, file = trial.tool_prompt()
    prompt = trial.client.send(trial.pane, text)
    trial.client.deny(trial.pane, trial.asked(trial.pane)["id"])
    trial.ending(prompt, trial.rehearsal.denied)
    trial.see(trial.pane, "denied", "ready")
    trial.converse(trial.pane)
    expect("Whether the tool ran", file.exists(), False)


def quoted_dialog(trial: Trial) -> None:
    """A reply that quotes the approval dialog is no question."""
    dialog = needs(trial.scenes.get("approval"), "No dialog was seen.").sight.lines[-14:]
    trial.converse(trial.pane, "\n".join([trial.word("quote"), "~~~", *dialog, "~~~"]))
    trial.see(trial.pane, "quoted dialog", "ready")
    expect("The ask", trial.reach(trial.pane, "idle")["ask"], None)


def interrupt(trial: Trial) -> None:
    """An interrupt ends the turn, in mid-stream or before the first token, and the next prompt stands alone."""
    for name, directive in (("streaming", "slow"), ("thinking", "think")):
        prompt = trial.client.send(trial.pane, f"[[{directive}:{FOREVER}]] {say(trial.word('never'))}")
        trial.heard(prompt["text"])
        trial.reach(trial.pane, "working")
        time.sleep(WATCH)  # not every CLI draws a reply while it streams
        trial.see(trial.pane, name, "working")
        trial.client.interrupt(trial.pane)
        trial.ending(prompt, "interrupted")
        trial.reach(trial.pane, "idle")
        trial.converse(trial.pane)


def failure(trial: Trial) -> None:
    """An API error fails the turn with the CLI's words, and with a remedy if there is one."""
    for reason in needs(trial.rehearsal.fails, "It retries for minutes."):
        ended = trial.ending(trial.client.send(trial.pane, f"[[fail:{reason}]] {say(trial.word('lost'))}"), "failed")
        expect("The failed turn's reply", ended["reply"] or None, None)
        if not (error := ended["error"]) or not error["said"]:
            raise Breach(f"The turn that failed with {reason} does not say why.")
        expect(f"The kind of {error['said']!r}", error["kind"] if error["fix"] else None, KINDS.get(reason))
        trial.see(trial.pane, f"failed with {reason}", "ready")
        trial.converse(trial.pane)
