"""Where a store is, given an environment."""

import glob
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from string import Template

from roost.errors import Invalid
from roost.system.paths import Paths
from roost.vendor.store import Store

CONDITION = re.compile(r"(\w+)=(\S+) (.*)")
GIVEN = {"HOME", "PWD", "ROOST_STORES"}  # these mean more than a store's place, so a resume never overrides them


def locate(store: Store, env: Mapping[str, str], cwd: str, paths: Paths) -> Path:
    for place in _places(store.where, _values(env, cwd, paths)):
        return Path(place)
    raise Invalid(f"None of {', '.join(store.where)} is an absolute path in this environment.")


def further(store: Store, env: Mapping[str, str], cwd: str, paths: Paths) -> list[Path]:
    """The other places in which the CLI has left sessions."""
    values = {name: glob.escape(value) for name, value in _values(env, cwd, paths).items()}
    return [Path(found) for pattern in _places(store.also, values) for found in sorted(glob.glob(pattern))]


def places(templates: Iterable[str], env: Mapping[str, str]) -> list[str]:
    """Those of the templates that are absolute paths in this environment."""
    return list(_places(templates, {name: value for name, value in env.items() if value}))


def _values(env: Mapping[str, str], cwd: str, paths: Paths) -> dict[str, str]:
    values = {"HOME": str(Path.home())} | {name: value for name, value in env.items() if value}
    return values | {"PWD": cwd, "ROOST_STORES": str(paths.state / "stores")}


def _places(templates: Iterable[str], values: Mapping[str, str]) -> Iterator[str]:
    for written in templates:
        name, wanted, rest = found.groups() if (found := CONDITION.fullmatch(written)) else ("", None, written)
        if (
            values.get(name) == wanted
            and values.keys() >= set((template := Template(rest)).get_identifiers())
            and Path(place := template.substitute(values)).is_absolute()
        ):
            yield place


def variables(store: Store, env: Mapping[str, str]) -> dict[str, str | None]:
    """The settings that move this store, as `env` has them."""
    names = {name for place in store.where for name in Template(place).get_identifiers()}
    return {name: env.get(name) for name in sorted(names - GIVEN)}
