"""Choosing which executables go on a stage, and shutting the door behind them."""

import os
import shutil
import signal
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from roost import config
from roost.catalog import registry
from roost.errors import Invalid
from roost.system.paths import Paths
from roost.vendor import Rehearsal, Vendor
from roost.verify.install import install
from roost.verify.network_seal import seal


@dataclass(frozen=True)
class Role:
    vendor: Vendor
    rehearsal: Rehearsal
    executable: Path


def installed(vendor: Vendor) -> Path | None:
    """The CLI that `roost new` would run. Nothing is run to find it, as the network is still open."""
    command = config.load(Paths.current().config).vendors.get(vendor.name, config.VendorDefaults()).command
    names = [os.path.expanduser(command)] if command else [vendor.program.name, *vendor.program.aliases]
    return next((Path(found) for name in names if (found := shutil.which(name))), None)


def cast(names: Sequence[str], *, fetch: bool) -> list[Role]:
    """The named vendors, each perhaps with `@VERSION`; or else all that can be rehearsed here."""
    everyone = (each.name for each in registry.load_all()[0] if each.rehearsal and (fetch or installed(each)))
    if not (names := names or list(everyone)):
        raise Invalid("No CLI that roost can verify is installed.", "With --install it fetches them.")
    return [_role(*name.partition("@")[::2], fetch=fetch) for name in names]


def _role(name: str, version: str, *, fetch: bool) -> Role:
    vendor = registry.vendor(name)
    if vendor.rehearsal is None:
        raise Invalid(f"{name} cannot be verified: its plugin knows no way to run it on a scripted model.")
    if version and not fetch:
        raise Invalid(f"{name}@{version} names a version to fetch.", "Add --install.")
    executable = install(vendor, version or None) if fetch else installed(vendor)
    if executable is None:
        raise Invalid(f"{name} is not installed, or not on PATH.", "With --install, roost fetches it into its cache.")
    return Role(vendor, vendor.rehearsal, executable)


def close_doors() -> None:
    """Leave the network, and let a hang-up or a TERM clear the stage as Ctrl+C does."""
    if not seal():
        print(
            "This system allows no network namespace, so only each CLI's own switches keep it offline.", file=sys.stderr
        )
    for number in (signal.SIGHUP, signal.SIGTERM):
        signal.signal(number, lambda number, _: sys.exit(128 + number))
