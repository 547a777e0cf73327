"""Vendors, ours too, register by the `roost.vendors` entry point."""

import re
from collections.abc import Collection, Mapping
from dataclasses import fields, is_dataclass
from functools import cache
from importlib.metadata import EntryPoint, entry_points

from roost import matching, rules
from roost.catalog import SHELL
from roost.errors import NotFound, RoostError
from roost.text import suggestion
from roost.vendor import Vendor


def names() -> list[str]:
    return sorted(entry_points(group="roost.vendors").names)


@cache
def vendor(name: str) -> Vendor:
    for entry in entry_points(group="roost.vendors", name=name):
        return _load(entry)
    raise NotFound(f"No vendor is named {name!r}.", suggestion(name, [*names(), SHELL]) or "See `roost vendors`.")


def _load(entry: EntryPoint, *, check_rules: bool = True) -> Vendor:
    try:
        loaded = entry.load()
        if check_rules:
            _compile_rules(loaded)
    except (Exception, SystemExit) as error:  # a third party's code
        raise RoostError(f"The plugin {entry.value} is broken: {error!r}.", "Update or remove it.") from error
    if not isinstance(loaded, Vendor) or loaded.name != entry.name:
        raise RoostError(f"The plugin {entry.value} is not a Vendor named {entry.name!r}.", "Update or remove it.")
    return loaded


def _compile_rules(value: object) -> None:
    if isinstance(value, rules.Rule):
        try:
            matching.RuleSet({"": value.form})
        except re.error as error:
            raise ValueError(f"{error} of {error.pattern!s}") from None
    elif is_dataclass(value) and not isinstance(value, type):
        _compile_rules([getattr(value, field.name) for field in fields(value)])
    elif isinstance(value, Mapping | list | tuple):
        for each in value.values() if isinstance(value, Mapping) else value:
            _compile_rules(each)


def unless_shell(name: str) -> Vendor | None:
    return None if name == SHELL else vendor(name)


def if_present(name: str) -> Vendor | None:
    """None for a shell, and for a plugin that has been removed or broken while its panes ran."""
    try:
        return unless_shell(name)
    except RoostError:
        return None


@cache
def load_all(*, check_rules: bool = True) -> tuple[list[Vendor], dict[str, str]]:
    """The vendors that load, and what is wrong with each that does not. Reading stores needs no screen rules."""
    loaded, broken = [], {}
    entries = entry_points(group="roost.vendors")  # once, as it reads every installed package's metadata
    for name in sorted(entries.names):
        try:
            loaded.append(_load(entries[name], check_rules=check_rules))
        except RoostError as error:
            broken[name] = str(error)
    return loaded, broken


def declared_tier(spec: Vendor) -> str:
    """What a plugin says that its CLI can do."""
    return "L1" if spec.store is None else "L3" if not spec.resume else "L5" if spec.guard.blocks else "L4"


def proven_tier(spec: Vendor, passed: Collection[str]) -> str:
    """The declared tier, once some version has `passed` the contract in a pane. Until then nothing is proven."""
    return declared_tier(spec) if passed else "L0"
