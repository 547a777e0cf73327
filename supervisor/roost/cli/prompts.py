"""Commands that talk to the agent in a pane."""

from __future__ import annotations

import heapq
import math
import os
import sys
import time
from contextlib import suppress
from itertools import chain
from typing import TYPE_CHECKING

import click

from roost.catalog import SHELL
from roost.cli.arguments import pane_argument, panes_argument, panes_named, read_text, timeout_option
from roost.cli.asking import stuck_screen, whole_question
from roost.cli.output import json_option, note, print_json, print_json_list, print_table, print_text, span, tokens
from roost.cli.panes import print_pane
from roost.cli.steps import unfolded
from roost.cli.work_notes import turn_cell
from roost.client import Client
from roost.client.base import LEAST_PATIENCE
from roost.errors import Invalid, RoostError, TimedOut
from roost.text import excerpt, failure, gist

if TYPE_CHECKING:
    from roost import shapes

STATES = ("starting", "working", "awaiting_input", "idle", "unknown", "running", "exited", "done")


@click.command()
@pane_argument
@click.argument("text")
@click.option("--attach", metavar="FILE", multiple=True, help="Send an image with it. May be repeated.")
@click.option("--wait", "waiting", is_flag=True, help="Wait for this prompt's own turn, and print its reply.")
@timeout_option
@click.option("--no-queue", is_flag=True, help="Fail unless the agent takes it now.")
@click.option("--interrupt", "cut_in", is_flag=True, help="End the running turn, and go first.")
@click.option("--key", metavar="K", help="For idempotency: a repeat with this key sends nothing.")
@json_option
def send(
    pane: str,
    text: str,
    attach: tuple[str, ...],
    waiting: bool,
    timeout: float | None,
    no_queue: bool,
    cut_in: bool,
    key: str | None,
    as_json: bool,
) -> None:
    """Send a prompt, which is typed once the agent is ready.

    TEXT of - reads it from stdin. A PANE of @TEAM sends it to each pane of the team.
    """
    client, team = Client(patience=None if timeout is None else max(timeout, LEAST_PATIENCE)), pane.startswith("@")
    options: shapes.SendOptions = {"queue": not no_queue, "interrupt": cut_in, "key": key}
    if attach:
        options["attach"] = [os.path.abspath(path) for path in attach]
    if waiting and not team and client.pane(pane)["vendor"] == SHELL:
        raise Invalid(
            f"{pane} runs a plain command, which has no turns to wait for.", "Use `roost wait` or `roost screen`."
        )
    text = read_text(text)
    prompts = client.send_team(pane[1:], text, **options) if team else [client.send(pane, text, **options)]
    if waiting:
        for prompt in prompts:
            if prompt["state"] == "queued" and client.pane(prompt["pane"])["state"] == "unknown":
                note(f"Prompt {prompt['id']} is queued for {prompt['pane']}. {prompt['why'] or ''}")
        deadline = time.monotonic() + (math.inf if timeout is None else timeout)
        _print_turns(client, prompts, deadline, team=team, as_json=as_json)
    elif as_json:
        print_json(prompts if team else prompts[0])
    else:
        for prompt in prompts:
            if prompt["state"] == "queued":
                note(f"Prompt {prompt['id']} is queued for {prompt['pane']}. {prompt['why'] or ''}")


def _turn_of(client: Client, prompt: shapes.Prompt, deadline: float) -> shapes.Turn | None:
    """A person who waits is told when the agent is in fact waiting for them."""
    told, held = None, None
    while deadline - time.monotonic() > 1:
        with suppress(TimedOut):
            return client.turn_of(prompt["id"], timeout=1)
        pane = client.pane(name := prompt["pane"])
        if (hold := pane["hold"]) and hold != held and hold["kind"] not in ("uncertain", "refused"):
            note(f"{name} is held. {hold['why']}")
            if screen := hold.get("screen"):
                note(stuck_screen(name, screen))
            held = hold
        if (ask := pane["ask"]) and ask != told:
            note(f"{name} asks: {whole_question(name, ask)}")
            told = ask
    return client.turn_of(prompt["id"], timeout=max(0, deadline - time.monotonic()))


def _print_turns(client: Client, prompts: list[shapes.Prompt], deadline: float, *, team: bool, as_json: bool) -> None:
    turns, status = [], 0
    for prompt in prompts:
        try:
            turn = _turn_of(client, prompt, deadline)
        except RoostError as error:
            stays = f" Prompt {prompt['id']} is not withdrawn." if isinstance(error, TimedOut) else ""
            note(f"roost: {error}{stays}")
            status = max(status, error.exit_code)
            continue
        turns.append(turn)
        for notice in turn["notices"] if turn else ():
            note(f"roost: {prompt['pane']}: {notice}.")
        if turn and turn["outcome"] != "completed":
            why = failure(turn["error"], client.pane(turn["pane"])["vendor"]) if turn["error"] else ""
            note(f"roost: The turn of {turn['pane']} {'failed. ' + why if why else 'was interrupted.'}")
            status = max(status, 1)
        elif turn and not as_json:
            print_text((f"[{turn['pane']}]\n" if team else "") + (turn["reply"] or ""))
    if as_json and (team or turns):
        print_json(turns if team else turns[0])
    sys.exit(status)


@click.command()
@pane_argument
@click.option("--cancel", type=int, metavar="ID", help="Withdraw a prompt.")
@click.option("--retry", type=int, metavar="ID", help="Queue a failed, uncertain, refused or cancelled prompt again.")
@click.option("--failed", is_flag=True, help="List the prompts whose turns failed instead.")
@click.option("--go", is_flag=True, help="Go on after a failed turn or check that stopped the queue.")
@json_option
def queue(pane: str, cancel: int | None, retry: int | None, failed: bool, go: bool, as_json: bool) -> None:
    """List the prompts that an agent has not yet taken."""
    client = Client()
    names = [each["name"] for each in client.panes() if each["team"] == pane[1:]] if pane.startswith("@") else [pane]
    if pane.startswith("@") and (cancel, retry) != (None, None):
        raise Invalid("Name the pane whose delivery to cancel or retry.")
    if cancel is not None:
        client.cancel(pane, cancel)
    if retry is not None:
        client.retry(pane, retry)
    for name in names if go else ():
        client.release(name)
    listed = client.failed if failed else client.queue
    prompts = list(heapq.merge(*map(listed, names or [pane]), key=lambda each: each["id"]))  # each pane's order stays
    if as_json:
        print_json(prompts)
    elif prompts:
        rows = [(each["id"], each["pane"], each["state"], excerpt(each["text"], 40), each["why"]) for each in prompts]
        print_table(("ID", "PANE", "STATE", "PROMPT", "WHY"), rows)
    else:
        note("No prompt has failed." if failed else "The queue is empty.")


@click.command()
@panes_argument
@click.option("--for", "states", type=click.Choice(STATES), multiple=True, required=True, help="May be repeated.")
@click.option("--any", "first", is_flag=True, help="For the first of several panes, not for all.")
@timeout_option
@json_option
def wait(
    panes: tuple[str, ...], states: tuple[shapes.Awaited, ...], first: bool, timeout: float | None, as_json: bool
) -> None:
    """Wait until a pane is in a state, and print that state.

    With several panes, or a @TEAM, it waits for each. `done` is idle, with nothing queued and the check over.
    """
    if panes[1:] or panes[0].startswith("@"):
        from roost.cli.teams import wait_for_several

        return wait_for_several(panes, states, timeout, first=first, as_json=as_json)
    found = Client().wait(panes[0], *states, timeout=timeout)
    return print_json(found) if as_json else click.echo(found["state"])


@click.command()
@pane_argument
@click.option(
    "--steps", "unfold", is_flag=True, help="Print each turn's tool calls, with the words and answers between."
)
@json_option
def turns(pane: str, unfold: bool, as_json: bool) -> None:
    """List a pane's turns."""
    client, team = Client(), pane.startswith("@")
    names = [each["name"] for each in panes_named(client, [pane])] if team else [pane]
    latest = None if unfold or as_json else 1  # whose number is their count
    found = heapq.merge(*(client.each_turn(name, steps=latest) for name in names), key=lambda turn: turn["id"])
    if as_json:
        return print_json_list(found)
    if unfold and (first := next(found, None)):
        for turn in chain([first], found):
            print_text(f"{unfolded(turn)}\n")
        return None
    rows = [
        (
            turn["id"],
            *([turn["pane"]] if team else []),
            ", ".join([turn["outcome"] or "running", *turn["notices"]]),
            span((turn["ended_at"] or time.time()) - turn["started_at"]),
            turn["steps"][-1]["number"] if turn["steps"] else None,
            tokens(turn["usage"]),
            turn_cell(turn),
            excerpt(turn["prompt"], 32),
            excerpt(gist(turn["error"]) if turn["error"] else turn["reply"] or "", 200),
        )
        for turn in found
    ]
    header = ("ID", *(["PANE"] if team else []), "OUTCOME", "TOOK", "STEPS", "USAGE", "CHANGES", "PROMPT", "REPLY")
    return print_table(header, rows) if rows else note("No turns yet.")


@click.command()
@pane_argument
@json_option
def interrupt(pane: str, as_json: bool) -> None:
    """End the running turn."""
    print_pane(Client().interrupt(pane), as_json)


@click.command()
@pane_argument
@click.argument("names", metavar="KEY...", nargs=-1, required=True)
@json_option
def keys(pane: str, names: tuple[str, ...], as_json: bool) -> None:
    """Press keys in a pane, whatever it is doing.

    Keys have tmux's names, such as Enter, Escape, C-c and Up. Other words are typed.
    """
    found = Client().keys(pane, names)
    if as_json:
        print_json(found)
