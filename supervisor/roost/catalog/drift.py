"""Drift: an installed version that neither roost nor this user has verified."""

from collections.abc import Collection
from pathlib import Path

from packaging.version import InvalidVersion, Version

from roost.system.paths import Paths
from roost.vendor import Vendor


def remember(paths: Paths, vendor: Vendor, version: str) -> None:
    """Note that this version passed the contract on this machine."""
    paths.make_state()
    _record(paths, vendor).parent.mkdir(exist_ok=True)
    with _record(paths, vendor).open("a") as record:
        print(version, file=record)


def passed(paths: Paths, vendor: Vendor) -> list[str]:
    record = _record(paths, vendor)
    return [*vendor.verified, *(record.read_text().split() if record.exists() else [])]


def drift(vendor: Vendor, version: str | None, verified: Collection[str]) -> str | None:
    """A sentence on an untested version, or None."""
    if vendor.program.own:
        return None
    advice = f"Run `roost vendors verify {vendor.name}`."
    if version is None:
        return f"{vendor.name} did not tell its version in time. {advice}"
    mine = _parsed(version)
    if mine in map(_parsed, verified):
        return None
    known = [parsed for parsed in map(_parsed, verified) if isinstance(parsed, Version)]
    if not known or not isinstance(mine, Version):
        return f"{vendor.name} {version} has not been verified. {advice}"
    relation, nearest = ("newer", max(known)) if mine > max(known) else ("older", min(v for v in known if v > mine))
    return f"{vendor.name} {version} is {relation} than the verified {nearest}. {advice}"


def _parsed(version: str) -> Version | str:
    try:
        return Version(version)
    except InvalidVersion:
        return version


def _record(paths: Paths, vendor: Vendor) -> Path:
    return paths.state / "verified" / vendor.name
