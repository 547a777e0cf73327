"""Where a store is, given an environment."""

from collections.abc import Mapping
from pathlib import Path
from string import Template

from roost.errors import Invalid
from roost.system.paths import Paths
from roost.vendor.store import Store

GIVEN = {"HOME", "PWD", "ROOST_STORES"}  # these mean more than a store's place, so a resume never overrides them


def locate(store: Store, env: Mapping[str, str], cwd: str, paths: Paths) -> Path:
    values = {"HOME": str(Path.home())} | {name: value for name, value in env.items() if value}
    values |= {"PWD": cwd, "ROOST_STORES": str(paths.state / "stores")}
    for template in map(Template, store.where):
        if values.keys() >= set(template.get_identifiers()):
            place = Path(template.substitute(values))
            if place.is_absolute():
                return place
    raise Invalid(f"None of {', '.join(store.where)} is an absolute path in this environment.")


def variables(store: Store, env: Mapping[str, str]) -> dict[str, str | None]:
    """The settings that move this store, as `env` has them."""
    names = {name for place in store.where for name in Template(place).get_identifiers()}
    return {name: env.get(name) for name in sorted(names - GIVEN)}
