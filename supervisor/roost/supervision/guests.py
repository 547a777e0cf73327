"""Recognising an agent that a person has typed by hand in a shell pane."""

import asyncio
import os
from collections.abc import Sequence

import psutil

from roost import marker, processes
from roost.catalog import drift, registry
from roost.catalog.probe import probe
from roost.errors import RoostError
from roost.records.rows import Launch
from roost.stores.location import locate, variables
from roost.supervision.context import Context
from roost.vendor import Vendor

INTERPRETERS = ("node", "python", "bun", "sh", "bash", "dash")


def vendor_of(argv: Sequence[str], vendors: Sequence[Vendor]) -> tuple[Vendor, str] | None:
    """The vendor that a command line runs, and the word that names its program."""
    interpreted = argv and os.path.basename(argv[0]).rstrip("0123456789.") in INTERPRETERS
    program = next((word for word in argv[1 if interpreted else 0 :] if not word.startswith("-")), "")
    name = os.path.splitext(os.path.basename(program))[0]
    return next(((each, program) for each in vendors if name in (each.program.name, *each.program.aliases)), None)


async def recognise(context: Context, shell: Launch, pid: int) -> Launch | None:
    """A launch for the foreground process, if that is an agent."""
    try:
        process = psutil.Process(pid)
        named = vendor_of(process.cmdline(), registry.load_all()[0])
        if named is None:
            return None
        (vendor, program), env, cwd = named, processes.environment(process), process.cwd()
        command = os.path.join(cwd, program) if "/" in program else None
        version = (await asyncio.to_thread(probe, vendor.program, env, context.paths.cache, command)).version
        return Launch(
            pane=shell.pane,
            token=shell.token,
            guest=True,
            vendor=vendor.name,
            cwd=cwd,
            pid=pid,
            store=str(locate(vendor.store, env, cwd, context.paths)) if vendor.store else None,
            store_env=variables(vendor.store, env) if vendor.store else {},
            marker=marker.mint(),
            marker_due=vendor.store is not None,
            version=version,
            drift=drift.drift(vendor, version, drift.passed(context.paths, vendor)),
            estimates=vendor.estimates,
            started_at=process.create_time(),
        )
    except (psutil.Error, RoostError):  # gone already, or another program of the same name
        return None
