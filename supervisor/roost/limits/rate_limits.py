"""A rate limit or a spent quota. It belongs to the account, so what one pane meets holds the others too."""

import time
from collections.abc import Iterable, Mapping
from dataclasses import replace

from roost import config, shapes
from roost.errors import Invalid
from roost.gateway.messages import JournalCall
from roost.limits import queries
from roost.limits.queries import Limit
from roost.panes.context import Context
from roost.panes.pane_state import PaneState
from roost.vendor import Allowance, Event
from roost.vendor.resets import reset_time

KINDS = ("rate_limited", "quota")  # of a failure
TRUSTED = 3  # refusals in a row, after which a reset time that is nearer than the delay is no longer believed


def refused(limit: Limit, policy: config.Limits, resets_at: float | None, at: float, *, spent: bool = True) -> Limit:
    """The limit after a refusal at that time. One that comes while it is known to hold does not double the delay.

    A full window says when a quota that is `spent` resets, and nothing of an overload.
    """
    holding = at < limit.until
    refusals = limit.refusals if holding else limit.refusals + 1
    later = limit.until if holding else at + min(policy.delay * 2 ** min(refusals - 1, 64), policy.max_delay)
    full = [each["resets_at"] or 0 for each in limit.windows if spent and each["used_percent"] >= 100]
    known = resets_at or max([*full, limit.resets_at or 0])
    known = max([known, *(exact for exact in full if exact < known + 60)])  # the words leave out the seconds
    if known <= at:
        return replace(limit, since=at, until=later, resets_at=None, refusals=refusals)
    until = known if refusals <= TRUSTED else max(known, later)
    return replace(limit, since=at, until=until, resets_at=known, refusals=refusals)


def policy_of(context: Context) -> config.Limits:
    """A config that is broken at night must not undo a wait."""
    try:
        return context.config().limits
    except Invalid:
        return config.Limits()


def of(pane: PaneState) -> Limit:
    row, launch = pane.row, pane.launch
    return queries.of(pane.db, launch.vendor if launch else row.vendor, row.account, launch.store if launch else None)


def meet(pane: PaneState, said: str, resets_at: float | None, at: float | None = None, *, spent: bool = False) -> None:
    """The provider has refused this pane. All that is queued on its account now waits."""
    limit, at = of(pane), at or time.time()
    latest = max(resets_at or 0, reset_time(said, at) or 0)
    new = refused(limit, policy_of(pane.context), latest if latest > at else None, at, spent=spent)
    with pane.db.transaction():
        queries.save(
            pane.db, limit, said=said, since=at, until=new.until, resets_at=new.resets_at, refusals=new.refusals
        )
        queries.set_waiting(pane.db, limit, waited=True)
        told = {"vendor": limit.vendor, "account": limit.account, "until": new.until, "resets_at": new.resets_at}
        pane.db.emit("limit.met", pane.id, **told)
    pane.context.wake(queries.panes_on(pane.db, limit))


def lift(pane: PaneState, asked_at: float) -> None:
    """The provider has served this pane. A turn that began before the refusal does not cut the wait short."""
    limit, now = of(pane), time.time()
    if not limit.refusals or (asked_at < limit.since and now < limit.until):
        return
    with pane.db.transaction():
        queries.save(pane.db, limit, said=None, until=min(now, limit.until), resets_at=None, refusals=0)
        queries.set_waiting(pane.db, limit, waited=False)
        pane.db.emit("limit.lifted", pane.id, vendor=limit.vendor, account=limit.account)
    pane.context.wake(queries.panes_on(pane.db, limit))


def saw_call(pane: PaneState, call: JournalCall) -> None:
    """A gateway has passed on one of the pane's calls, so there is no need to wait for the turn to end."""
    status, resets_at = call["status"], call["resets_at"]
    if status == 429 and resets_at and resets_at > time.time():
        meet(pane, "HTTP 429", resets_at)
    elif status and status < 300:
        lift(pane, call["at"])


def hear(pane: PaneState, events: Iterable[Event]) -> None:
    """Keep what a store says of its account's windows."""
    if latest := {event.name: event for event in events if isinstance(event, Allowance)}:
        limit = of(pane)
        if (windows := with_windows(limit.windows, latest.values())) != limit.windows:
            queries.save(pane.db, limit, windows=windows)


def with_windows(known: list[shapes.LimitWindow], allowances: Iterable[Allowance]) -> list[shapes.LimitWindow]:
    """A resumed session repeats old figures, which must not take the place of newer ones."""
    windows = {(each["name"], each["minutes"]): each for each in known}
    for allowance in allowances:
        for window in allowance.windows:
            old = windows.get((allowance.name, window.minutes))
            if not (old and window.resets_at and window.resets_at < (old["resets_at"] or 0) - 60):
                windows[allowance.name, window.minutes] = shapes.LimitWindow(
                    name=allowance.name,
                    used_percent=window.used_percent,
                    minutes=window.minutes,
                    resets_at=window.resets_at,
                )
    return list(windows.values())


def listed(context: Context, panes: Mapping[int, PaneState]) -> list[shapes.AccountLimit]:
    """The accounts of the config, those that panes are on, and those of which something is known."""
    db, now = context.db, time.time()
    named = (queries.of(db, account.vendor, name, None) for name, account in context.config().accounts.items())
    used = (of(pane) for pane in panes.values() if pane.launch and pane.launch.store)
    found = {(limit.vendor, limit.home): limit for limit in (*named, *used, *queries.every(db))}
    return [
        shapes.AccountLimit(
            vendor=limit.vendor,
            account=limit.account,
            limited=(limited := now < limit.until),
            resets_at=limit.resets_at if limited else None,
            limited_until=limit.until if limited else None,
            said=limit.said if limited else None,
            windows=[each for each in limit.windows if (each["resets_at"] or now) >= now],
            panes=[panes[pane].row.name for pane in queries.panes_on(db, limit)],
        )
        for limit in sorted(found.values(), key=lambda each: (each.vendor, each.account or ""))
    ]
