"""Gathering what each pane did, and what it needs."""

import time
from collections.abc import Iterable, Sequence
from typing import Any

from roost import shapes
from roost.checkouts.landing import queue
from roost.panes.fleet import Fleet
from roost.records import audit, pulls, spending, views
from roost.records.database import Database
from roost.records.queue import Queue
from roost.records.rows import PaneRow, Prompt, Turn
from roost.report import queries
from roost.text import budget_holder, cut, excerpt, failure, plural, retries
from roost.vendor import Usage

DAY = 86400
MOST_TURNS = 200  # of each pane
MOST_FILES = 20  # of each landing
LONGEST_TEXT = 2000  # characters of a prompt or a reply
REFUSED = "Its provider refuses its calls, and the CLI keeps trying."


async def report(fleet: Fleet, since: float | None) -> list[shapes.PaneReport]:
    context = fleet.context
    since, prices = time.time() - DAY if since is None else since, context.config().prices
    audit.collect(context.db, context.paths.state)
    panes = [pane.view() for pane in fleet.panes.values()]

    landings, works = context.landings.since(since), pulls.worth_reporting(context.db, since)

    def read(db: Database) -> dict[int, shapes.PaneReport]:
        found = {}
        with db.transaction():
            for pane in panes:
                if row := db.find(PaneRow, pane["id"]):
                    found[row.id] = _priced(
                        of_pane(db, row, pane, since), spending.of_pane_since(db, row.id, since), prices
                    )
            for past in queries.removed_since(
                db, min([since, *(each.asked_at - queries.KEPT_FOR for each in landings)])
            ):
                found[past.id] = _priced(_since(past, since), queries.past_calls(db, past.id, since), prices)
        return found

    found = await context.db.read_aside(read)
    for landing in landings:
        owner = found.setdefault(landing.author or -landing.id, _of_branch(landing.name, landing.path, landing.branch))
        owner["landings"].append({**queue.view(landing), "files": landing.files[:MOST_FILES]})
    for work in works:
        for pull in pulls.details(context.db, work):
            gone = _of_branch(work.name, pull["repository"], pull["branch"])
            owner = found.setdefault(work.author or -(1 << 32) - work.id, gone)
            owner["pulls"].append(pull)
            owner["needs"] += pull_needs(pull, work.name if owner["removed"] else owner["pane"])
    worth_telling = (
        each
        for each in found.values()
        if each["turns"] or each["needs"] or each["waits"] or each["landings"] or each["pulls"]
    )
    return sorted(worth_telling, key=lambda each: not each["needs"])


def needs(pane: shapes.Pane, failed: Sequence[Prompt]) -> list[str]:
    name, ask, hold, error = pane["name"], pane["ask"], pane["hold"], pane["error"]
    exited, check = pane["state"] == "exited", pane["check"]
    found = [
        ask and f"It asks: {excerpt(ask.get('command') or ask['text'], 200)}",
        hold and _with_next_step(hold, name),
        (again := pane["retrying"]) and f"{REFUSED} {retries(again)} `roost interrupt {name}` ends the turn.",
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


def pull_needs(pull: shapes.PullDetail, name: str) -> list[str]:
    which, alone = f"Pull request #{pull['number']}", pull["state"] == "open" and not pull["following"]
    found = [
        pull["why"] and f"{which}: {pull['why']}",
        alone and pull["conflicts"] and f"{which} conflicts with {pull['base']}.",
        alone and pull["failed"] and f"{which} fails {excerpt(', '.join(x['name'] for x in pull['failed']), 200)}.",
        pull["unsent"] and f"{which} has {plural(pull['unsent'], 'comment')} for you: `roost pr {name} --status`.",
    ]
    return [each for each in found if isinstance(each, str)]


def waits(events: Iterable[queries.Happened]) -> list[shapes.Wait]:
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


def of_pane(db: Database, row: PaneRow, pane: shapes.Pane, since: float) -> shapes.PaneReport:
    """With no tokens and no landings yet."""
    ids = queries.turn_ids(db, row.id, since)
    in_period = set(ids)
    failed = [prompt for prompt in Queue(db, row.id).failed() if prompt.turn in in_period]
    return shapes.PaneReport(
        pane=row.name,
        vendor=pane["vendor"],
        account=row.account,
        cwd=row.cwd,
        branch=row.branch,
        state=pane["state"],
        removed=False,
        needs=needs(pane, failed),
        screen=pane["hold"].get("screen") if pane["hold"] else None,
        turns=[_brief(views.turn(db, row, db.get(Turn, turn), steps=0)) for turn in ids[-MOST_TURNS:]],
        earlier_turns=max(0, len(ids) - MOST_TURNS),
        changes=pane["changes"],
        check=pane["check"],
        landings=[],
        pulls=[],
        denials=audit.denials(db, row.id, since),
        queued=pane["queued"],
        waits=[wait for wait in waits(queries.stops(db, row.name)) if (wait["until"] or since) >= since],
        moved_to=pane["moved_to"],
        usage=shapes.Usage(input=0, cached=0, output=0),
        cost=None,
        unpriced_calls=0,
    )


def _with_next_step(hold: shapes.Hold, name: str) -> str:
    step = f"`roost budget {budget_holder(name, hold)} AMOUNT` sets another."
    return f"{hold['why']}\n{step}" if hold["kind"] == "budget" else hold["why"]


def _priced(told: shapes.PaneReport, made: Iterable[Usage], prices: spending.Prices) -> shapes.PaneReport:
    calls = list(made)
    costs = [spending.cost(call, prices) for call in calls]
    usage = shapes.Usage(
        input=sum(call.input for call in calls),
        cached=sum(call.cached for call in calls),
        output=sum(call.output for call in calls),
    )
    return {**told, "usage": usage, "cost": spending.total(costs), "unpriced_calls": costs.count(None)}


def _since(past: queries.Past, since: float) -> shapes.PaneReport:
    told = past.report
    turns = [turn for turn in told["turns"] if (turn["ended_at"] or since) >= since]
    return {
        **told,
        "turns": turns,
        "pulls": [],
        "earlier_turns": max(0, sum(at >= since for at in past.turn_ends) - len(turns)),
        "denials": [each for each in told["denials"] if each["at"] >= since],
        "waits": [each for each in told["waits"] if (each["until"] or since) >= since],
    }


def _of_branch(name: str, folder: str, branch: str) -> shapes.PaneReport:
    """For work whose pane is no longer known."""
    return shapes.PaneReport(
        pane=name,
        vendor="",
        account=None,
        cwd=folder,
        branch=branch,
        state="exited",
        removed=True,
        needs=[],
        turns=[],
        earlier_turns=0,
        changes=None,
        check=None,
        landings=[],
        pulls=[],
        denials=[],
        queued=0,
        waits=[],
        moved_to=None,
        usage=shapes.Usage(input=0, cached=0, output=0),
        cost=None,
        unpriced_calls=0,
    )


def _brief(turn: shapes.Turn) -> shapes.Turn:
    reply = turn["reply"]
    return {**turn, "prompt": cut(turn["prompt"], LONGEST_TEXT), "reply": reply and cut(reply, LONGEST_TEXT)}
