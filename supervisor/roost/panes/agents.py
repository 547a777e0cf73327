"""Telling an agent's process from the user's. docs/agents.md says what follows from that, and what it cannot stop."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import psutil

from roost.catalog import SHELL, registry
from roost.panes.fleet import Fleet
from roost.panes.sessions.programs import vendor_of
from roost.panes.starting.spawning import is_agents_command
from roost.records import launches, panes
from roost.records.rows import Launch, PaneRow
from roost.system import processes
from roost.system.peers import Origin


@dataclass(frozen=True)
class CallingAgent:
    """A caller that is not the user: an agent, what it started, or what roost runs on its work."""

    pane: int | None = None
    secret: str | None = field(default=None, repr=False)  # of the launch that it speaks for; with none, it only reads

    @classmethod
    def of(cls, fleet: Fleet, hosted: Launch) -> "CallingAgent":
        silent = hosted.ended_at is not None or is_agents_command(fleet.db.get(PaneRow, hosted.pane))
        return cls(hosted.pane, None if silent else hosted.secret)


def tags_of(origin: Origin) -> list[str]:
    """What has outlived its host, or was started for an agent by some server, has only its environment to go by."""
    environments = map(processes.environment, () if origin.inside else origin.lineage)
    return [tag for environment in environments if (tag := environment.get(processes.TAG))]


def identify(fleet: Fleet, origin: Origin, tags: Sequence[str], stated: Launch | None) -> CallingAgent | None:
    """None for the user. `stated` is the launch that the caller says it is of, which can only count against it."""
    if origin.daemon:
        return _run_by_daemon(fleet, origin.lineage[-1])
    if origin.launch is not None:
        hosted = launches.by_token(fleet.db, origin.launch)
        if hosted is None:  # it is only just starting
            return CallingAgent()
        if not _is_persons_shell(fleet, hosted) or _below_guest(fleet, hosted, origin.lineage):
            return CallingAgent.of(fleet, hosted)
    for hosted in (stated, *(launches.by_token(fleet.db, processes.token_in(tag)) for tag in tags)):
        if hosted and (not _is_persons_shell(fleet, hosted) or any(map(_is_agent, origin.lineage[1:]))):
            return CallingAgent.of(fleet, hosted)
    return None


def _run_by_daemon(fleet: Fleet, child: psutil.Process) -> CallingAgent | None:
    """Most work on an agent's files: a check, a setup, or a hook of git's. The user's notify command does not."""
    if child.pid in fleet.context.as_user:
        return None
    return CallingAgent(panes.id_of(fleet.db, processes.environment(child).get("ROOST_PANE", "")))


def _is_persons_shell(fleet: Fleet, hosted: Launch) -> bool:
    return hosted.vendor == SHELL and not is_agents_command(fleet.db.get(PaneRow, hosted.pane))


def _below_guest(fleet: Fleet, shell: Launch, lineage: list[psutil.Process]) -> bool:
    """An agent counts before it has been noticed, and in the background. So does an orphan from the time of one."""
    if any(map(_is_agent, lineage)):
        return True
    if lineage[-1].pid == shell.pid:
        return False
    born = lineage[-1].create_time()
    return any(each.started_at <= born <= (each.ended_at or math.inf) for each in launches.guests(fleet.db, shell))


def _is_agent(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return vendor_of(process.cmdline(), registry.load_all()[0]) is not None
    return False
