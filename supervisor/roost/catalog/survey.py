"""Every vendor, as it stands on this machine."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor

from roost import config, shapes
from roost.catalog import registry
from roost.catalog.drift import drift, passed
from roost.catalog.probe import NotInstalled, probe
from roost.errors import RoostError
from roost.system.paths import Paths


def survey(paths: Paths, env: Mapping[str, str]) -> list[shapes.Vendor]:
    settings = config.load(paths.config).vendors

    def examine(name: str) -> shapes.Vendor:
        row = shapes.Vendor(
            name=name, path=None, version=None, tier=None, declared=None, evidence="source", drift=None, problem=None
        )
        try:
            vendor = registry.vendor(name)
            verified = passed(paths, vendor)
            row["tier"], row["declared"] = registry.proven_tier(vendor, verified), registry.declared_tier(vendor)
            row["evidence"] = "live" if verified else "source"
            defaults = settings.get(name, config.VendorDefaults())
            row["needs_arguments"] = vendor.needs_arguments and not defaults.args
            found = probe(vendor.program, env, paths.cache, defaults.command)
            row["path"], row["version"] = found.path, found.version
            row["drift"] = drift(vendor, found.version, verified)
        except NotInstalled as error:
            row["problem"], row["install"] = str(error), error.install
        except RoostError as error:
            row["problem"] = str(error)
        return row

    with ThreadPoolExecutor(4) as pool:
        return list(pool.map(examine, registry.names()))
