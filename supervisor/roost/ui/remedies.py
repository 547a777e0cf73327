"""The menu of what can be done about the focused pane: the daemon's remedies, and revoking a lasting approval."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from roost.text import excerpt
from roost.ui import history
from roost.ui.asking import budget_field
from roost.ui.board import Board
from roost.ui.dialogs import Choice
from roost.ui.link import identity
from roost.ui.review import Review
from roost.ui.workspace import Workspace

if TYPE_CHECKING:
    from roost.shapes import Budget, Pane

Way = tuple[str, Callable[[], object]]
REVOKED = {"call": "It will ask again.", "host": "Revoked. A sandbox that runs keeps it until it is stopped."}


def offer_remedies(space: Workspace, pane: Pane) -> None:
    client, name = space.link.client.acting(shown=identity(pane)), pane["name"]

    def review() -> None:
        space.dialog = Review(space, pane)

    def choices() -> list[Choice]:
        known = _remedies(space, pane)
        ways = [known[each] for each in pane["actions"] if each in known]
        if pane["pr"] and pane["pr"]["halted"]:
            unfollow = partial(_do, space, partial(client.unfollow, name), "Its pull request is no longer followed.")
            ways += [("Review its work, to push it", review), ("Stop following", unfollow)]
        for each in client.allowed(name):
            revoke = partial(_do, space, partial(client.revoke_allowed, name, each["id"]), REVOKED[each["kind"]])
            ways.append((f"No longer allow: {excerpt(each['text'], 40)}", revoke))
        nothing: Way = "Nothing holds it.", lambda: None
        return [Choice([(label, "")], [], {"Enter": way}) for label, way in ways or [nothing]]

    if pane["task"] and pane["task"]["state"] in ("stuck", "ready"):
        space.dialog = Board(space)
    elif pane["state"] == "exited":
        space.link.call(partial(client.resume, name))
    else:
        history.offer(space, f"What to do about {name}", "Enter choose", choices)


def _remedies(space: Workspace, pane: Pane) -> dict[str, Way]:
    client, name, do = space.link.client.acting(shown=pane["stamp"]), pane["name"], partial(partial, _do, space)

    def set_budget(budget: Budget) -> None:
        _do(space, partial(client.set_budget, name, budget, spent=True), "It has a new budget.")

    def ask_budget() -> None:
        space.dialog = budget_field(space, set_budget)

    known: dict[str, Way] = {
        "go": ("Go on with the queue", do(partial(client.release, name), "Its queue goes on.")),
        "fix": ("Have it fix its check", do(partial(client.fix, name, "check"), f"Sent to {name}.")),
        "interrupt": ("Interrupt its turn", do(partial(client.interrupt, name), "Interrupted.")),
        "stop": ("Stop it", do(partial(client.stop, name), "Stopped.")),
        "budget": ("Raise its budget", ask_budget),
        "handoff": ("Hand it off", partial(history.carry_over, space)),
        "screen": ("Answer on its screen", partial(space.go_to, pane["id"])),
    }
    if prompt := pane["failed_prompt"]:
        text = excerpt(prompt["text"], 44)
        known["retry"] = f"Try again: {text}", do(partial(client.retry, name, prompt["id"]), "Sent again.")
        known["cancel"] = f"Cancel: {text}", do(partial(client.cancel, name, prompt["id"]), "Cancelled.")
    return known


def _do(space: Workspace, work: Callable[[], object], done: str) -> None:
    space.link.call(work, lambda _: space.say(done))
