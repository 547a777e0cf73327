"""Accounts. Each is a home of the CLI's own, to which some variables lead; roost never looks at what signs it in."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from roost import shapes
from roost.catalog import SHELL, registry
from roost.config import Config
from roost.errors import Invalid
from roost.panes.context import Context
from roost.records.rows import PaneRow
from roost.stores.location import locate
from roost.stores.reader import StoreProblem
from roost.text import excerpt

PAUSE, CONTINUE = "pause", "continue"
MOST_MOVES = 8


class MoveTarget(NamedTuple):
    """Where limited work may move to."""

    vendor: str
    account: str | None = None

    def __str__(self) -> str:
        return f"{self.vendor}:{self.account}" if self.account else self.vendor


def variables(config: Config, vendor: str, name: str | None) -> dict[str, str]:
    """What an account adds to a pane's environment."""
    if name is None:
        return {}
    account = config.accounts.get(name)
    if account is None:
        known = ", ".join(each for each, other in config.accounts.items() if other.vendor == vendor)
        fix = f"Those of {vendor} are {known}." if known else "Add it to the config, under [accounts.NAME]."
        raise Invalid(f"There is no account '{excerpt(name, 80)}'.", fix)
    if account.vendor != vendor:
        raise Invalid(f"The account {name} is for {account.vendor}, not {vendor}.")
    return account.variables


async def choose(context: Context, row: PaneRow, request: shapes.NewPane, env: Mapping[str, str]) -> str | None:
    """A new pane's account: the one named, the one that has its session, its parent's, or its environment's."""
    named, session = request.get("account"), request.get("session")
    parent = context.db.find(PaneRow, row.parent) if row.parent else None
    inherited = parent.account if parent and parent.vendor == row.vendor else None
    account = _named_or_implied(context.config(), row.vendor, named or inherited, env)
    if session and not named and row.vendor != SHELL:
        return await _holding(context, replace(row, account=account), env, session) or account
    return account


def _named_or_implied(config: Config, vendor: str, name: str | None, env: Mapping[str, str]) -> str | None:
    """The account that was named; or else the one that this environment leads to anyway."""
    if name is not None:
        variables(config, vendor, name)
        return name
    fitting = (each for each, account in config.accounts.items() if account.vendor == vendor and account.env)
    return next((each for each in fitting if config.accounts[each].variables.items() <= env.items()), None)


async def _holding(context: Context, pane: PaneRow, env: Mapping[str, str], session: str) -> str | None:
    """The account that has a session, unless the pane's own store has it."""
    vendor, config = registry.vendor(pane.vendor), context.config()
    names = [name for name, account in config.accounts.items() if account.vendor == vendor.name]
    for name in [pane.account, *names] if names else []:
        home = {**env, **variables(config, vendor.name, name)}
        store = str(locate(vendor.store, home, pane.cwd, context.paths)) if vendor.store else None
        reader = context.reader(vendor, store)
        with suppress(StoreProblem):
            if reader is not None and await context.off_loop(reader.find, session) is not None:
                return name
    return None


def signed_out_of(config: Config, name: str | None, env: Mapping[str, str]) -> dict[str, str]:
    """An environment less what one account put there."""
    added = config.accounts[name].variables if name and name in config.accounts else {}
    return {key: value for key, value in env.items() if added.get(key) != value}


def targets(on_limit: str | None) -> list[MoveTarget]:
    if on_limit in (None, PAUSE, CONTINUE):
        return []
    return [MoveTarget(*each.split(":", 1)) for each in str(on_limit).split(",")]


def checked_on_limit(config: Config, on_limit: str | None, own: MoveTarget) -> str | None:
    named = targets(on_limit)
    if len(named) > MOST_MOVES:
        raise Invalid(f"--on-limit names at most {MOST_MOVES} places to move to.")
    for target in named:
        if target.vendor not in registry.names() or registry.vendor(target.vendor).store is None:
            raise Invalid(
                f"--on-limit cannot be '{excerpt(str(target), 80)}'.",
                "Give pause, continue, or VENDOR or VENDOR:ACCOUNT for a vendor whose turns roost can read.",
            )
        variables(config, *target)
        if target == own:
            raise Invalid(f"--on-limit names {target}, which is where the pane runs.", "`continue` waits there.")
    return on_limit
