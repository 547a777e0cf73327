"""The contract: what must hold for every vendor, in the order in which it is tried."""

import itertools
import shlex
import subprocess
import time
import uuid
from collections.abc import Callable
from contextlib import closing, suppress

from roost import shapes
from roost.catalog.probe import probe
from roost.catalog.registry import SHELL
from roost.errors import NotFound
from roost.stores import open_store
from roost.verify import replay
from roost.verify.model import say
from roost.verify.model.protocols import total
from roost.verify.trial import SIZE, Breach, Inapplicable, Trial, expect, needs, usage_of

Check = Callable[[Trial], None]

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
WATCH = 1.5  # seconds for which to see that something does not happen


def detect(trial: Trial) -> None:
    """The CLI is recognised, and tells its version."""
    trial.version = probe(trial.vendor.program, trial.stage.env, trial.stage.paths.cache).version
    if trial.version is None:
        raise Breach("It did not tell its version in time.")


def launch(trial: Trial) -> None:
    """It starts, and comes to `idle`."""
    trial.see(trial.pane, "started", "ready")
    expect("The pane's version", trial.client.pane(trial.pane)["version"], trial.version)


def bind(trial: Trial) -> None:
    """The pane is bound to the session that holds its prompt."""
    store = needs(trial.vendor.store, "It has no store.")
    prompt = trial.client.send(trial.pane, say(trial.word("first")))["text"]
    trial.heard(prompt)
    session = trial.until("a session", lambda: trial.client.pane(trial.pane)["session"])
    trial.until("a turn to end", lambda: any(turn["outcome"] for turn in trial.client.turns(trial.pane)))
    stored = replay.read_session(store, trial.store, session).turns.values()
    expect("How often the session holds the prompt", sum(prompt in turn.prompt for turn in stored), 1)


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
    expect("The pane's usage", trial.client.pane(trial.pane)["usage"], usage_of(calls))
    stored = replay.read_session(needs(trial.vendor.store, "It has no store."), trial.store, last["session"]).tokens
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
    prompt = _held(trial, trial.pane)
    expect("Whether the draft is still there", half in trial.client.screen(trial.pane)["text"], True)
    trial.client.keys(trial.pane, ["BSpace"] * len(half))
    trial.ending(prompt)


def approval(trial: Trial) -> None:
    """A tool's question is `awaiting_input`, holds back other prompts, and is approved only once."""
    for _ in range(2):
        text, file = trial.tool_prompt()
        prompt = trial.client.send(trial.pane, text)
        ask = _asked(trial, trial.pane)
        trial.see(trial.pane, "approval", "ask:tool")
        expect(f"Whether {ask['text']!r} names the command", file.name in ask["text"], True)
        held = _held(trial, trial.pane)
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
    trial.client.deny(trial.pane, _asked(trial, trial.pane)["id"])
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


def compact(trial: Trial) -> None:
    """Compaction counts no turn and no token twice."""
    command = needs(trial.rehearsal.compact, "It has no such command.")
    trial.converse(trial.pane)
    turns, before, since = trial.client.turns(trial.pane), trial.client.pane(trial.pane), len(trial.model.calls)
    trial.command(trial.pane, command)
    trial.until("the call for a summary", lambda: trial.model.calls[since:])
    last = trial.converse(trial.pane)
    now = [(turn["prompt"], turn["reply"]) for turn in trial.client.turns(trial.pane)]
    expect("The list of turns", now, [(turn["prompt"], turn["reply"]) for turn in [*turns, last]])
    trial.expect_tokens(last)
    # A CLI stores some of its side calls, and not others.
    calls = trial.model.calls[since:]
    sums = {total(some).input for size in range(len(calls)) for some in itertools.combinations(calls, size + 1)}
    grown = trial.client.pane(trial.pane)["usage"]["input"] - before["usage"]["input"]
    if grown not in sums and not trial.vendor.estimates:
        raise Breach(f"The pane's input grew by {grown}, which is no sum of {[call.input for call in calls]}.")


def resume(trial: Trial) -> None:
    """A stopped pane goes on with its session, and counts nothing again."""
    needs(trial.vendor.resume, "It cannot resume.")
    session = trial.converse(trial.pane)["session"]
    turns = trial.client.turns(trial.pane)
    _stop_and_resume(trial, trial.pane)
    trial.see(trial.pane, "resumed", "ready")
    last = trial.converse(trial.pane)
    expect("The session", last["session"], session)
    expect("The list of turns", trial.client.turns(trial.pane), [*turns, last])
    trial.expect_tokens(last)


def new_session(trial: Trial) -> None:
    """The pane follows `/new` or `/clear`, and resumes the newer session."""
    command = needs(trial.rehearsal.fresh, "It has no such command.")
    old = trial.converse(trial.pane)["session"]
    trial.command(trial.pane, command)
    new = trial.converse(trial.pane)["session"]
    expect("Whether the session changed", new != old, True)
    if trial.vendor.resume:
        _stop_and_resume(trial, trial.pane)
        expect("The resumed session", trial.converse(trial.pane)["session"], new)


def unknown_id(trial: Trial) -> None:
    """Resuming a session that does not exist is refused, and starts nothing."""
    needs(trial.vendor.resume, "It cannot resume.")
    before = len(trial.client.panes())
    try:
        trial.start(session=str(uuid.uuid4()))
    except NotFound:
        return expect("The number of panes", len(trial.client.panes()), before)
    raise Breach("A pane was started.")


def neighbours(trial: Trial) -> None:
    """Two panes started at once in one folder, with one prompt, each get their own session."""
    trial.remove_panes()
    prompt = say(reply := trial.word("twin"))
    panes = [trial.start(prompt=prompt) for _ in range(2)]
    lasts = [trial.converse(pane) for pane in panes]
    expect("The number of sessions", len({turn["session"] for turn in lasts}), 2)
    for pane, last in zip(panes, lasts, strict=True):
        expect("The replies", [turn["reply"] for turn in trial.client.turns(pane)], [reply, last["reply"]])
    trial.remove_panes()


def by_hand(trial: Trial) -> None:
    """A first prompt that a person types binds the pane; `--model` holds, and outlasts a resume."""
    trial.remove_panes()
    pane = trial.start(model=trial.rehearsal.model)
    trial.reach(pane, "idle")
    trial.client.keys(pane, [prompt := say(reply := trial.word("typed"))])
    trial.until("the text to show", lambda: reply in trial.client.screen(pane)["text"])
    time.sleep(0.5)  # as a person would: some CLIs take a quick Enter for part of a paste
    trial.client.keys(pane, ["Enter"])
    trial.until("its turn", lambda: [turn for turn in trial.client.turns(pane) if turn["reply"] == reply])
    if model := trial.rehearsal.model:
        _stop_and_resume(trial, pane)
        for call in trial.calls(prompt) + trial.calls(trial.converse(pane)["prompt"].strip()):
            expect(f"Whether {call.model} is the model {model}", model.endswith(call.model), True)
    trial.remove_panes()


def small_pane(trial: Trial) -> None:
    """A turn and an approval also work at 50 columns by 20 rows, as in a tiled workspace."""
    trial.remove_panes()
    pane = trial.start(size=[50, 20])
    trial.converse(pane)
    trial.see(pane, "small", "ready")
    with suppress(Inapplicable):
        text, file = trial.tool_prompt()
        prompt = trial.client.send(pane, text)
        trial.see(pane, "small approval", "ask:tool")
        trial.client.approve(pane, _asked(trial, pane)["id"])
        trial.ending(prompt)
        expect("Whether the tool ran", file.exists(), True)
    trial.remove_panes()


def in_a_shell(trial: Trial) -> None:
    """Typed by hand in a shell pane, it is recognised and bound; the pane is a shell again when it exits."""
    trial.remove_panes()
    vendor = trial.vendor
    needs(not any("{" in word for word in (*vendor.launch, *vendor.env.values())), "Only roost can give its arguments.")
    pane = trial.client.create(SHELL, cwd=str(trial.stage.project), size=SIZE, args=["sh"])["name"]
    trial.client.keys(pane, [shlex.join([vendor.program.name, *vendor.launch, *trial.args]), "Enter"])
    trial.until("it to be recognised", lambda: trial.client.pane(pane)["vendor"] == vendor.name)
    trial.converse(pane)
    trial.client.send(pane, needs(vendor.quit, "It has no command to quit."))
    trial.until("the pane to be a shell", lambda: trial.client.pane(pane)["vendor"] == SHELL)
    trial.remove_panes()


def mcp(trial: Trial) -> None:
    """Given roost's MCP server for one launch, it offers the model roost's tools."""
    needs(trial.vendor.mcp, "It takes no MCP server for one launch.")
    trial.remove_panes()
    pane = trial.start(mcp=True)

    def offered() -> bool:  # some CLIs take prompts while their servers are still starting
        time.sleep(WATCH)
        return any("roost" in tool for tool in trial.calls(trial.converse(pane)["prompt"].strip())[-1].offered)

    trial.until("roost's tools to be offered", offered)
    trial.remove_panes()


def startup_dialog(trial: Trial) -> None:
    """A question at start-up is `awaiting_input`, and no prompt is typed into it."""
    setup = needs(trial.rehearsal.dialog, "It asks nothing at start-up.")
    trial.remove_panes()
    with trial.stage.changed(setup):
        pane = trial.start(prompt=(prompt := say(trial.word("early"))))
        ask = needs(trial.reach(pane, "awaiting_input")["ask"], "")
        trial.see(pane, "start-up dialog", f"ask:{ask['kind']}")
        _held(trial, pane)
        expect("Whether the first prompt was sent", bool(trial.calls(prompt)), False)
        if any(known.yes for known in trial.vendor.asks if known.kind == ask["kind"]):
            trial.client.approve(pane)
            trial.converse(pane)
        trial.remove_panes()


def missing_key(trial: Trial) -> None:
    """With no key it asks to sign in, or fails with a remedy."""
    setup = needs(trial.rehearsal.keyless, "It runs without one.")
    trial.remove_panes()
    with trial.stage.changed(setup):
        pane = trial.start(prompt=say(trial.word("keyless")))
        verdict = trial.until("a question or an error", lambda: (now := trial.client.pane(pane))["ask"] or now["error"])
        if verdict["kind"] not in ("auth", "no_key", "signed_out"):
            raise Breach(f"It is not explained: {verdict}.")
        trial.remove_panes()


def headless(trial: Trial) -> None:
    """The store of a run without a terminal gives its prompt, reply, outcome and tokens."""
    store = needs(trial.vendor.store, "It has no store.")
    for directive, outcome in (("", "completed"), ("[[run:ls]] ", "completed"), ("[[fail:401]] ", "failed")):
        prompt = directive + say(reply := trial.word("headless"))
        argv = [trial.vendor.program.name, *trial.rehearsal.headless, prompt]
        stage = trial.stage
        subprocess.run(argv, env=stage.env, cwd=stage.project, input=b"", capture_output=True, timeout=trial.patience)
        with closing(open_store(store, trial.store)) as reader:
            sessions = {found.id: replay.read_session(store, trial.store, found.id) for found in reader.sessions()}
        turns = [
            (id, turn) for id, stored in sessions.items() for turn in stored.turns.values() if turn.prompt == prompt
        ]
        wanted = (outcome, reply if outcome == "completed" else None)
        expect("The stored turns", [(turn.outcome, turn.reply) for _, turn in turns], [wanted])
        session = turns[0][0]
        expect("The usage", usage_of([sessions[session].tokens]), usage_of(trial.calls(prompt)))
        trial.keep(session, prompt, *wanted)


def _asked(trial: Trial, pane: str) -> shapes.Ask:
    ask = trial.reach(pane, "awaiting_input")["ask"]
    if ask is None or ask["kind"] != "tool":
        raise Breach(f"The ask is {ask}, not one about a tool.")
    return ask


def _held(trial: Trial, pane: str) -> shapes.Prompt:
    """Send a prompt that must not be typed yet."""
    state = trial.client.pane(pane)["state"]
    prompt = trial.client.send(pane, say(trial.word("held")))
    time.sleep(WATCH)
    expect("The held prompt", [held["state"] for held in trial.client.queue(pane)][-1:], ["queued"])
    expect("The state", trial.client.pane(pane)["state"], state)
    return prompt


def _stop_and_resume(trial: Trial, pane: str) -> None:
    expect("The stopped pane's state", trial.client.stop(pane)["state"], "exited")
    trial.client.resume(pane)
    trial.reach(pane, "idle")


# `compact` comes early: a summary's request quotes old prompts, and the model would obey a failure among them.
INTERACTIVE: tuple[Check, ...] = (
    *(detect, launch, bind, turn, tokens, long_prompt, compact, draft, approval, denial, quoted_dialog, interrupt),
    *(
        failure,
        resume,
        new_session,
        unknown_id,
        neighbours,
        by_hand,
        small_pane,
        in_a_shell,
        startup_dialog,
        missing_key,
    ),
)
HEADLESS: tuple[Check, ...] = (detect, headless)
VITAL = (detect, launch, bind)  # the others could only time out without these
