"""Which store an agent really uses. A wrapper or a sandbox may give it other variables than roost gave the pane."""

import asyncio
from collections.abc import Iterator
from contextlib import suppress

import psutil

from roost.errors import RoostError
from roost.panes.pane_state import PaneState
from roost.panes.sessions.programs import is_script, vendor_of
from roost.records.rows import Launch
from roost.stores.location import locate, variables
from roost.system import processes
from roost.vendor import Vendor


async def moved(pane: PaneState, launch: Launch, vendor: Vendor) -> Launch | None:
    """The launch with its store put right, if that was wrong."""
    if (store := vendor.store) is None:
        return None
    environments = await asyncio.to_thread(lambda: list(_environments(launch.pid, vendor)))
    try:
        places = {str(locate(store, env, launch.cwd, pane.context.paths)): env for env in environments if env}
    except RoostError:
        return None
    if not places or (place := list(places)[-1]) == launch.store:
        return None
    changed = pane.db.update(launch, store=place, store_env=variables(store, places[place]), moved=True)
    pane.changed()
    return changed


def _environments(pid: int | None, vendor: Vendor) -> Iterator[dict[str, str]]:
    """Those of the CLI and of what launched it, outermost first. Its tools and servers have no say."""
    scripts: set[int] = set()
    for process in processes.tree(pid):
        with suppress(psutil.Error):
            argv = process.cmdline()
            if process.pid == pid or process.ppid() in scripts or vendor_of(argv, [vendor]):
                scripts |= {process.pid} if is_script(argv) else set()
                yield processes.environment(process)
