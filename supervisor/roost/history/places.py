"""The stores to read: where this environment leads, where each account does, and wherever a pane's did."""

import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from roost import config
from roost.catalog import registry
from roost.errors import Invalid, NotFound
from roost.records import pane_sessions
from roost.stores import open_store
from roost.stores.location import further, locate
from roost.stores.reader import StoreProblem
from roost.system.paths import Paths
from roost.vendor import Database, Vendor

SHORTEST_PREFIX = 4


class Place(NamedTuple):
    vendor: Vendor
    location: Path
    account: str | None


def ignore(*_: object) -> None:
    pass


def places(
    paths: Paths, env: Mapping[str, str], vendor: str | None = None, warn: Callable[[str], None] = ignore
) -> list[Place]:
    """One vendor's, or all."""
    vendors, broken = ([registry.vendor(vendor)], {}) if vendor else registry.load_all(check_rules=False)
    for problem in broken.values():
        warn(problem)
    accounts, used = configured(paths, warn).accounts, pane_sessions.stores(paths)
    found: dict[tuple[str, str], Place] = {}
    for each in vendors:
        homes = {name: account.variables for name, account in accounts.items() if account.vendor == each.name}
        # The caller may itself be on an account, which must not hide the CLI's usual home.
        usual = dict(env.items() - {pair for home in homes.values() for pair in home.items()})
        located = [(located_by(each, usual | home, paths), name) for name, home in [(None, {}), *homes.items()]]
        older = further(each.store, usual, env.get("PWD") or os.sep, paths) if each.store else []
        older += [Path(store) for whose, store in used if whose == each.name]
        for location, name in [*located, *((location, None) for location in older)]:
            if location:
                found.setdefault((each.name, os.path.realpath(location)), Place(each, location, name))
    return list(found.values())


def former(current: Iterable[Place], paths: Paths, env: Mapping[str, str]) -> list[Place]:
    """Where these places' CLIs kept their sessions before they had a database."""
    vendors = {place.vendor.name: place.vendor for place in current}.values()
    older = [replace(each, store=each.store.former) for each in vendors if isinstance(each.store, Database)]
    return [Place(each, location, None) for each in older if (location := located_by(each, env, paths))]


def configured(paths: Paths, warn: Callable[[str], None] = ignore) -> config.Config:
    """A broken config costs its accounts and prices, and not the rest of the history."""
    try:
        return config.load(paths.config)
    except Invalid as error:
        warn(f"{error} Its accounts and prices are left out.")
        return config.Config()


def identify(paths: Paths, env: Mapping[str, str], prefix: str, vendor: str | None = None) -> tuple[Place, str]:
    """The one session that has this id, or whose id begins so."""
    found: list[tuple[Place, str]] = []
    for place in places(paths, env, vendor):
        if place.vendor.store and place.location.exists():
            with closing(open_store(place.vendor.store, place.location)) as reader, suppress(StoreProblem):
                found += [(place, each.id) for each in reader.sessions() if each.id.startswith(prefix)]
    found = [each for each in found if each[1] == prefix] or (found if len(prefix) >= SHORTEST_PREFIX else [])
    if not found:
        raise NotFound(f"No session's id begins with {prefix!r}.", "`roost sessions` lists them.")
    if len({(place.vendor.name, session) for place, session in found}) > 1:
        some = ", ".join(f"{place.vendor.name} {session}" for place, session in found[:5])
        raise Invalid(f"{len(found)} sessions begin with {prefix!r}: {some}.", "Give more of the id, or its vendor.")
    return found[0]


def located_by(vendor: Vendor, env: Mapping[str, str], paths: Paths) -> Path | None:
    with suppress(Invalid):
        return locate(vendor.store, env, env.get("PWD") or os.sep, paths) if vendor.store else None
    return None
