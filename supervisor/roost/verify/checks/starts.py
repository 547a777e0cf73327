"""Checks on the ways in which a CLI is started."""

import shlex
import time
from contextlib import suppress

from roost.catalog import SHELL
from roost.catalog.probe import probe
from roost.verify.model import say
from roost.verify.trial import SIZE, WATCH, Breach, Inapplicable, Trial, expect, needs


def detect(trial: Trial) -> None:
    """The CLI is recognised, and tells its version."""
    trial.version = probe(trial.vendor.program, trial.stage.env, trial.stage.paths.cache).version
    if trial.version is None:
        raise Breach("It did not tell its version in time.")


def launch(trial: Trial) -> None:
    """It starts, and comes to `idle`."""
    trial.see(trial.pane, "started", "ready")
    expect("The pane's version", trial.client.pane(trial.pane)["version"], trial.version)


def small_pane(trial: Trial) -> None:
    """A turn and an approval also work at 50 columns by 16 rows, as in a tiled workspace."""
    trial.remove_panes()
    pane = trial.start(size=[50, 16])
    trial.converse(pane)
    trial.see(pane, "small", "ready")
    with suppress(Inapplicable):
        text, file = trial.tool_prompt()
        prompt = trial.client.send(pane, text)
        trial.see(pane, "small approval", "ask:tool")
        trial.client.approve(pane, trial.asked(pane)["id"])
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
    await_tools(trial, trial.start(mcp=True))
    trial.remove_panes()


def await_tools(trial: Trial, pane: str) -> None:
    def offered() -> bool:  # some CLIs take prompts while their servers are still starting
        time.sleep(WATCH)
        if search := trial.rehearsal.mcp_prompt:
            return "list_panes" in (trial.ending(trial.client.send(pane, search))["reply"] or "")
        trial.model.bodies.clear()
        trial.converse(pane)
        return trial.was_sent("list_panes")  # perhaps by its name alone, for the model to look up

    trial.until("roost's tools to be offered", offered)


def startup_dialog(trial: Trial) -> None:
    """A question at start-up is `awaiting_input`, and no prompt is typed into it."""
    setup = needs(trial.rehearsal.dialog, "It asks nothing at start-up.")
    trial.remove_panes()
    with trial.stage.changed(setup):
        pane = trial.start(prompt=(prompt := say(trial.word("early"))))
        ask = trial.until("a question", lambda: trial.client.pane(pane)["ask"])
        trial.see(pane, "start-up dialog", f"ask:{ask['kind']}")
        trial.held(pane)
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
