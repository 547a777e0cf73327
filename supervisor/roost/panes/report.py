"""The morning's page: what each pane did, and what it needs."""

import time
from collections.abc import Iterable, Sequence
from typing import Any

from roost import shapes
from roost.panes.fleet import Fleet
from roost.records import audit, spending, views
from roost.records import report as period
from roost.records.database import Database
from roost.records.queue import Queue
from roost.records.rows import PaneRow, Prompt, Turn
from roost.text import cut, excerpt, failure

DAY = 86400
MOST_TURNS = 200  # of each pane
LONGEST_TEXT = 2000  # characters of a prompt or a reply


async def report(fleet: Fleet, since: float | None) -> list[shapes.PaneReport]:
    context = fleet.context
    since, prices = time.time() - DAY if since is None else since, context.config().prices
    audit.collect(context.db, context.paths.state)
    panes = [pane.view() for pane in fleet.panes.values()]

    def read(db: Database) -> list[shapes.PaneReport]:
        with db.transaction():
            return [_of(db, row, pane, since, prices) for pane in panes if (row := db.find(PaneRow, pane["id"]))]

    worth_telling = (
        each for each in await context.db.read_aside(read) if each["turns"] or each["needs"] or each["waits"]
    )
    return sorted(worth_telling, key=lambda each: not each["needs"])


def needs(pane: shapes.Pane, failed: Sequence[Prompt]) -> list[str]:
    name, ask, hold, error = pane["name"], pane["ask"], pane["hold"], pane["error"]
    exited, check = pane["state"] == "exited", pane["check"]
    found = [
        ask and f"It asks: {excerpt(ask.get('command') or ask['text'], 200)}",
        hold and hold["why"],
        *(pane["warnings"] if pane["queued"] else ()),
        check and not check["passed"] and f"Its check failed: {excerpt(check['output'][-200:], 200)}",
        pane["conflicts"] and f"Its work collides with {', '.join(pane['conflicts'])}.",
        error and (exited or not failed) and failure(error, pane["vendor"]),
        exited and pane["queued"] and f"It has exited with {pane['queued']} queued. `roost resume {name}` goes on.",
        *(
            f"`roost queue {name} --retry {each.id}` tries this failed prompt again: {excerpt(each.text, 80)}"
            for each in failed
        ),
    ]
    return [each for each in found if isinstance(each, str)]


def waits(events: Iterable[period.Happened]) -> list[shapes.Wait]:
    """A question and a hold come and go apart from each other."""
    found: list[shapes.Wait] = []
    going: dict[str, shapes.Wait] = {}
    for at, event, data in events:
        ask, hold = data.get("ask"), data.get("hold")
        if hold and event in going and going[event]["kind"] == hold["kind"]:
            continue
        for ended in list(going) if data.get("state") == "exited" else going.keys() & {event}:
            going.pop(ended)["until"] = at
        if ask or hold:
            cause: dict[str, Any] = hold or {"kind": "question", "why": data["ask"]["text"]}
            going[event] = shapes.Wait(kind=cause["kind"], why=cut(cause["why"], 200), since=at, until=None)
            found.append(going[event])
    return found


def _of(db: Database, row: PaneRow, pane: shapes.Pane, since: float, prices: spending.Prices) -> shapes.PaneReport:
    ids = period.turn_ids(db, row.id, since)
    calls = list(spending.of_pane_since(db, row.id, since))
    costs = [cost for call in calls if (cost := spending.cost(call, prices)) is not None]
    failed = [prompt for prompt in Queue(db, row.id).failed() if prompt.turn in ids]
    return shapes.PaneReport(
        pane=row.name,
        vendor=pane["vendor"],
        account=row.account,
        cwd=row.cwd,
        branch=row.branch,
        state=pane["state"],
        needs=needs(pane, failed),
        screen=pane["hold"].get("screen") if pane["hold"] else None,
        turns=[_brief(views.turn(db, row, db.get(Turn, turn))) for turn in ids[-MOST_TURNS:]],
        earlier_turns=max(0, len(ids) - MOST_TURNS),
        changes=pane["changes"],
        check=pane["check"],
        denials=[each for each in audit.entries(db, row.name, since) if each["decision"] == "deny"],
        queued=pane["queued"],
        waits=[wait for wait in waits(period.stops(db, row.name)) if (wait["until"] or since) >= since],
        moved_to=pane["moved_to"],
        usage=shapes.Usage(
            input=sum(call.input for call in calls),
            cached=sum(call.cached for call in calls),
            output=sum(call.output for call in calls),
        ),
        cost=round(sum(costs), 10) if costs else None,
        unpriced_calls=len(calls) - len(costs),
    )


def _brief(turn: shapes.Turn) -> shapes.Turn:
    reply = turn["reply"]
    return {**turn, "prompt": cut(turn["prompt"], LONGEST_TEXT), "reply": reply and cut(reply, LONGEST_TEXT)}
