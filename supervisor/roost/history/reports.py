"""Sessions and usage across vendors. These block while the index catches up, and are safe in any thread."""

from collections.abc import Iterable, Mapping
from functools import cache

from roost.checkouts.location import project_of
from roost.history.places import Place, configured, former, ignore, places
from roost.history.price_list import PriceList
from roost.history.scan import Progress, Scan, Warn
from roost.records import index, pane_sessions
from roost.records import usage as indexed
from roost.shapes import Grouping, StoredSession, UsageRow
from roost.system.paths import Paths


def sessions(
    paths: Paths,
    env: Mapping[str, str],
    vendor: str | None = None,
    *,
    warn: Warn = ignore,
    progress: Progress = ignore,
) -> list[StoredSession]:
    """The sessions that can be resumed, newest first."""
    resumable = [place for place in places(paths, env, vendor, warn) if place.vendor.resume]
    with index.opened(paths) as database, PriceList() as prices:
        _refresh(Scan(database, prices, warn, progress), resumable)
        rows = indexed.sessions(database)
    latest = {bound.pane: bound for bound in pane_sessions.every(paths)}
    holders = {(each.store, each.session): each for each in sorted(latest.values(), key=lambda each: each.running)}
    return [
        StoredSession(
            vendor=name,
            account=account,
            session=session,
            cwd=cwd,
            prompt=prompt,
            updated_at=updated_at,
            pane=holder.pane if (holder := holders.get((location, session))) else None,
            open=bool(holder and holder.running),
        )
        for name, account, location, session, cwd, prompt, updated_at in rows
    ]


def usage(
    paths: Paths,
    env: Mapping[str, str],
    by: Grouping,
    since: float = 0,
    *,
    prices: PriceList | None = None,
    warn: Warn = ignore,
    progress: Progress = ignore,
) -> list[UsageRow]:
    """Every call since then, counted once. Days come oldest first, and other rows largest first."""
    worktrees = pane_sessions.worktrees(paths) if by == "project" else {}
    with index.opened(paths) as database, prices or PriceList() as prices:
        current = places(paths, env, warn=warn)
        _refresh(Scan(database, prices, warn, progress), [*current, *former(current, paths, env)])
        if by == "pane":
            held = ((bound.session, bound.pane) for bound in pane_sessions.every(paths))
            indexed.lend_panes(database, pane_sessions.calls(paths), held)
        project = cache(lambda folder: folder and project_of(folder, worktrees))
        return indexed.totals(database, by, since, configured(paths).prices, project)


def _refresh(scan: Scan, stores: Iterable[Place]) -> None:
    found = ((scan.refresh(place.vendor, place.location), place.account) for place in stores)
    indexed.cover(scan.index, {store: account for store, account in found if store})
