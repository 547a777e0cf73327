"""Sessions and usage across vendors. These block while the index catches up, and are safe in any thread."""

import os
import sqlite3
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import cast

from roost.catalog import registry
from roost.errors import Invalid
from roost.history.scan import Progress, Scan, Warn
from roost.records import index, tenures
from roost.shapes import Grouping, StoredSession, UsageRow
from roost.stores.location import locate
from roost.system.paths import Paths
from roost.vendor import Vendor

# An agent that is driven through another vendor writes its own store too. Its tokens count from that one,
# which is the fuller, and it is listed from the other, which resumes it as it ran.
TWINS = """
    CREATE TEMP TABLE twins AS SELECT copy.id AS copy, own.id AS own, copy.session AS session
    FROM sessions copy JOIN sessions own ON own.session = copy.twin AND own.store != copy.store AND own.cwd = copy.cwd
    WHERE own.store IN ({stores}) AND copy.store IN ({stores})
      AND EXISTS (SELECT 1 FROM calls WHERE calls.session = own.id)"""
KEYS: dict[Grouping, str] = {
    "pane": """coalesce((SELECT pane FROM owners WHERE owners.store = stores.location AND owners.key = calls.key),
                        (SELECT pane FROM twins JOIN holders USING (session) WHERE own = sessions.id))""",
    "vendor": "vendor",
    "model": "model",
    "project": "cwd",
    "day": "date(at, 'unixepoch', 'localtime')",
}
USAGE = """
    SELECT {key} AS key, count(*) AS calls, sum(input) AS input, sum(cached) AS cached,
        sum(cache_write) AS cache_write, sum(output) AS output, sum(reasoning) AS reasoning,
        round(sum(cost), 10) AS cost, count(*) - count(cost) AS unpriced_calls, max(estimates) AS estimated
    FROM stores CROSS JOIN sessions ON sessions.store = stores.id CROSS JOIN calls ON calls.session = sessions.id
    WHERE stores.id IN ({stores}) AND sessions.id NOT IN (SELECT copy FROM twins) AND NOT in_parent AND at >= ?
    GROUP BY 1 ORDER BY {order}"""
SESSIONS = """
    SELECT vendor, location, session, cwd, prompt, updated_at FROM sessions JOIN stores ON store = stores.id
    WHERE store IN ({stores}) AND prompt IS NOT NULL AND parent IS NULL AND sessions.id NOT IN (SELECT own FROM twins)
    ORDER BY updated_at DESC, sessions.id DESC"""


def _ignore(*_: object) -> None:
    pass


def sessions(
    paths: Paths,
    env: Mapping[str, str],
    vendor: str | None = None,
    *,
    warn: Warn = _ignore,
    progress: Progress = _ignore,
) -> list[StoredSession]:
    """The sessions that can be resumed, newest first."""
    vendors = [each for each in ([registry.vendor(vendor)] if vendor else _all_vendors(warn)) if each.resume]
    with index.opened(paths) as database:
        stores = _refresh(Scan(database, warn, progress), paths, env, vendors)
        rows = database.execute(SESSIONS.format(stores=stores)).fetchall()
    latest = {tenure.pane: tenure for tenure in tenures.tenures(paths)}
    holders = {(each.store, each.session): each for each in sorted(latest.values(), key=lambda each: each.running)}
    return [
        StoredSession(
            vendor=name,
            session=session,
            cwd=cwd,
            prompt=prompt,
            updated_at=updated_at,
            pane=holder.pane if (holder := holders.get((location, session))) else None,
            open=bool(holder and holder.running),
        )
        for name, location, session, cwd, prompt, updated_at in rows
    ]


def usage(
    paths: Paths,
    env: Mapping[str, str],
    by: Grouping,
    since: float = 0,
    *,
    warn: Warn = _ignore,
    progress: Progress = _ignore,
) -> list[UsageRow]:
    """Every call since then, counted once. Days come oldest first, and other rows largest first."""
    with index.opened(paths) as database:
        stores = _refresh(Scan(database, warn, progress), paths, env, _all_vendors(warn))
        if by == "pane":
            _lend_panes(database, paths)
        database.row_factory = sqlite3.Row
        order = "1" if by == "day" else "sum(input + output) DESC, 1"
        rows = database.execute(USAGE.format(key=KEYS[by], stores=stores, order=order), (since,))
        return [cast("UsageRow", {**row, "estimated": bool(row["estimated"])}) for row in rows]


def locations(vendor: Vendor, paths: Paths, env: Mapping[str, str]) -> list[Path]:
    """Where this environment leads, and then wherever a pane's did."""
    found = [Path(tenure.store) for tenure in tenures.tenures(paths) if tenure.vendor == vendor.name]
    with suppress(Invalid):
        if vendor.store:
            found.insert(0, locate(vendor.store, env, env.get("PWD") or os.sep, paths))
    distinct: dict[str, Path] = {}
    for location in found:
        distinct.setdefault(os.path.realpath(location), location)
    return list(distinct.values())


def _all_vendors(warn: Warn) -> list[Vendor]:
    vendors, broken = registry.load_all()
    for problem in broken.values():
        warn(problem)
    return vendors


def _refresh(scan: Scan, paths: Paths, env: Mapping[str, str], vendors: Iterable[Vendor]) -> str:
    """Returns the ids of the stores, as an SQL list."""
    found = [scan.refresh(vendor, location) for vendor in vendors for location in locations(vendor, paths, env)]
    stores = ", ".join(str(store) for store in found if store)
    scan.index.execute(TWINS.format(stores=stores))
    return stores


def _lend_panes(database: sqlite3.Connection, paths: Paths) -> None:
    database.execute("CREATE TEMP TABLE owners (store, key, pane, PRIMARY KEY (store, key))")
    database.executemany("INSERT OR IGNORE INTO owners VALUES (?, ?, ?)", tenures.calls(paths))
    database.execute("CREATE TEMP TABLE holders (session PRIMARY KEY, pane)")
    held = ((tenure.session, tenure.pane) for tenure in tenures.tenures(paths))
    database.executemany("INSERT OR REPLACE INTO holders VALUES (?, ?)", held)
