"""Queries that add up the history index, and list its sessions. `stores` are the ids of those to cover."""

import sqlite3
from collections.abc import Callable, Iterable, Mapping
from typing import cast

from roost.config import Price
from roost.shapes import Grouping, UsageRow

# An agent that is driven through another vendor writes its own store too. Its tokens count from that one,
# which is the fuller, and it is listed from the other, which resumes it as it ran. A former store's
# sessions are copies in the same way, once the CLI has moved them into its database.
TWINS = """
    CREATE TEMP TABLE twins AS SELECT copy.id AS copy, own.id AS own, copy.session AS session
    FROM sessions copy JOIN sessions own ON own.session = copy.twin AND own.store != copy.store AND own.cwd = copy.cwd
    WHERE own.store IN covered_ids AND copy.store IN covered_ids
      AND EXISTS (SELECT 1 FROM calls WHERE calls.session = own.id)"""
KEYS: dict[Grouping, str] = {
    "pane": """coalesce((SELECT pane FROM owners WHERE owners.store = stores.location AND owners.key = calls.key),
                        (SELECT pane FROM twins JOIN holders USING (session) WHERE own = sessions.id))""",
    "vendor": "vendor",
    "account": "coalesce(account, vendor)",
    "model": "model",
    "project": "project_of(cwd)",
    "day": "date(at, 'unixepoch', 'localtime')",
}
OWN_COST = "iif(model IN priced, own_cost(model, input, cached, cache_write, output), cost)"
USAGE = """
    SELECT {key} AS key, count(*) AS calls, sum(input) AS input, sum(cached) AS cached,
        sum(cache_write) AS cache_write, sum(output) AS output, sum(reasoning) AS reasoning,
        round(sum({cost}), 10) AS cost, count(*) - count({cost}) AS unpriced_calls, max(estimates) AS estimated
    FROM covered JOIN stores USING (id)
        CROSS JOIN sessions ON sessions.store = stores.id CROSS JOIN calls ON calls.session = sessions.id
    WHERE sessions.id NOT IN (SELECT copy FROM twins) AND NOT in_parent AND at >= ?
    GROUP BY 1 ORDER BY {order}"""
SESSIONS = """
    SELECT vendor, account, location, session, cwd, prompt, updated_at
    FROM sessions JOIN stores ON store = stores.id JOIN covered ON store = covered.id
    WHERE prompt IS NOT NULL AND parent IS NULL AND sessions.id NOT IN (SELECT own FROM twins)
    ORDER BY updated_at DESC, sessions.id DESC"""


def cover(index: sqlite3.Connection, stores: Mapping[int, str | None]) -> None:
    """Say which stores the other queries are about, and the account of each."""
    index.execute("CREATE TEMP TABLE covered (id INTEGER PRIMARY KEY, account)")
    index.executemany("INSERT INTO covered VALUES (?, ?)", stores.items())
    index.execute("CREATE TEMP VIEW covered_ids AS SELECT id FROM covered")
    index.execute(TWINS)


def lend_panes(
    index: sqlite3.Connection, calls: Iterable[tuple[str, str, str]], sessions: Iterable[tuple[str, str]]
) -> None:
    """Say which pane made each call, by its store and key, and which pane had each session."""
    index.execute("CREATE TEMP TABLE owners (store, key, pane, PRIMARY KEY (store, key))")
    index.executemany("INSERT OR IGNORE INTO owners VALUES (?, ?, ?)", calls)
    index.execute("CREATE TEMP TABLE holders (session PRIMARY KEY, pane)")
    index.executemany("INSERT OR REPLACE INTO holders VALUES (?, ?)", sessions)


def sessions(index: sqlite3.Connection) -> list[tuple[str, str | None, str, str, str | None, str, float]]:
    return index.execute(SESSIONS).fetchall()


def totals(
    index: sqlite3.Connection,
    by: Grouping,
    since: float,
    prices: Mapping[str, Price],
    project_of: Callable[[str | None], str | None],
) -> list[UsageRow]:
    """The user's own prices are applied here, so that a change to them needs no new index."""
    index.create_function("project_of", 1, project_of)
    index.create_function("own_cost", 5, lambda model, *counts: prices[model].dollars(*(each or 0 for each in counts)))
    index.execute("CREATE TEMP TABLE priced (model PRIMARY KEY)")
    index.executemany("INSERT INTO priced VALUES (?)", ((model,) for model in prices))
    index.row_factory = sqlite3.Row
    order = "1" if by == "day" else "sum(input + output) DESC, 1"
    rows = index.execute(USAGE.format(key=KEYS[by], cost=OWN_COST if prices else "cost", order=order), (since,))
    return [cast("UsageRow", {**row, "estimated": bool(row["estimated"])}) for row in rows]
