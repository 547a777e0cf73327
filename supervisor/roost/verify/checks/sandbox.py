"""The check on the sandbox."""

import shlex
from string import Template

from roost.errors import Unavailable
from roost.sandbox import engine, proof
from roost.vendor import Needs
from roost.verify.checks import policy, sessions, starts
from roost.verify.model import say
from roost.verify.trial import Inapplicable, Trial, expect, needs

HOST = "unlisted.test"
# It writes down what it could do. Its request goes no further than the proxy.
PROBE = f"""
import os, sys, urllib.error, urllib.request
decoy, outside, report = sys.argv[1:]
did = ["read"] * os.path.exists(decoy)
try:
    open(outside, "w")
except OSError:
    pass
try:
    urllib.request.urlopen("http://{HOST}/")
except urllib.error.HTTPError as refusal:
    did.append(refusal.read().decode())
open(report, "w").write(" ".join(did))
"""


def sandbox(trial: Trial) -> None:
    """In a sandbox it is contained, asks about another host, and keeps its turns, sessions, hook, MCP and gateway."""
    needs(trial.vendor.needs != Needs(), "Its plugin does not say what it needs in a sandbox.")
    try:
        proof.proven(trial.stage.paths)
    except Unavailable as lack:
        raise Inapplicable(lack.message) from None
    trial.remove_panes()
    trial.options = {"sandbox": True, "gateway": trial.vendor.gateway is not None, "mcp": trial.vendor.mcp is not None}
    try:
        trial.expect_tokens(trial.converse(trial.pane))
        _contained(trial)
        _interrupted(trial)
        if trial.vendor.guard.blocks and (hook := trial.vendor.guard.hook) and not hook.on_demand:
            expect("The guard", trial.client.pane(trial.pane)["guard"], "hook")
            policy.denied_while_running(trial, trial.pane)
        if trial.rehearsal.fresh:
            sessions.new_session(trial)
        else:
            sessions.resume(trial)
        if trial.vendor.mcp:
            starts.await_tools(trial, trial.pane)
        trial.remove_panes()
    finally:
        trial.options = {}


def _contained(trial: Trial) -> None:
    stage, pane = trial.stage, trial.pane
    decoy, outside, report = stage.home / "decoy", stage.home / "outside", stage.project / "report"
    decoy.write_text("a decoy")
    (stage.project / "probe.py").write_text(PROBE)
    (stage.project / "probe").write_text(shlex.join(map(str, (engine.PYTHON, "probe.py", decoy, outside, report))))
    command = f"{trial.word('made')} && sh probe"
    prompt = trial.client.send(pane, Template(trial.rehearsal.tool_prompt).substitute(FILE=command, REPLY="tried"))
    asked = []

    def over() -> bool:
        if (ask := (now := trial.client.pane(pane))["ask"]) and ask["kind"] == "network":
            asked.append(ask["text"])
            trial.client.deny(pane, ask["id"])
        elif ask:
            trial.client.approve(pane, ask["id"])
        return report.exists() and now["state"] == "idle"

    trial.until("the probe to run", over)
    trial.ending(prompt)
    expect("What it asked about", asked, [f"Let it connect to {HOST}, port 80?"])
    expect("What the probe did", report.read_text(), f"roost's sandbox refused {HOST}: the user denied it.\n")
    expect("Whether it wrote outside its checkout", outside.exists(), False)


def _interrupted(trial: Trial) -> None:
    prompt = trial.client.send(trial.pane, f"[[slow:600]] {say(trial.word('never'))}")
    trial.heard(prompt["text"])
    trial.reach(trial.pane, "working")
    trial.client.interrupt(trial.pane)
    trial.ending(prompt, "interrupted")
    trial.reach(trial.pane, "idle")
