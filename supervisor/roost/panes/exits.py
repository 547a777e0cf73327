"""The end of a launch: bringing it about, and putting it on record. An `Exit` of None is a host that was killed."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, closing, suppress
from dataclasses import dataclass

import psutil

from roost import shapes
from roost.catalog import SHELL
from roost.errors import RoostError, Unavailable
from roost.host.client import HostClient
from roost.host.messages import Exit
from roost.panes import restart
from roost.panes.context import log
from roost.panes.pane_state import PaneState
from roost.panes.queue.delivery import leaves_no_record
from roost.panes.sessions.programs import unshared
from roost.panes.sessions.session import SessionFollower
from roost.panes.snapshot import elapsed
from roost.panes.starting.plan import Caller
from roost.records import turns
from roost.records.rows import Launch
from roost.stores.reader import StoreProblem
from roost.system import processes
from roost.vendor import Failure
from roost.vendor.failures import explain

CUT_OFF = "cut_off"  # the kind of error of what ended by nobody's choice
QUIT_LIMIT = 4  # seconds that an agent gets to leave by itself
REPORT_LIMIT = 3  # seconds that its host then gets to say so
QUIT_WITHIN = 10  # seconds from a person's last key to an exit that they asked for


@dataclass(frozen=True)
class Stop:
    """A stop under way. The whole tree is noted first, as its root's exit would scatter it."""

    deadline: float  # monotonic; until then the CLI is asked, and afterwards it is signalled
    root: int | None
    family: list[psutil.Process]
    host: list[psutil.Process]

    @classmethod
    async def of(cls, launch: Launch, host: HostClient | None, *, politely: bool) -> "Stop":
        pid = host.hello.pid if host and host.hello else launch.pid
        parent, family = await asyncio.to_thread(processes.hosted_tree, pid)
        return cls(time.monotonic() + (QUIT_LIMIT if politely else 0), pid, family, parent)

    async def force(self, launch: Launch, host: HostClient | None) -> None:
        """TERM, then KILL; and the same for a host that does not report the exit."""
        _, since = await asyncio.to_thread(processes.hosted_tree, self.root)
        await processes.end(await asyncio.to_thread(unshared, [*self.family, *since]), grace=2)
        deadline = time.monotonic() + REPORT_LIMIT
        while host and host.hello and host.running and time.monotonic() < deadline:
            await asyncio.sleep(0.005)
        if not (host and host.exit):
            await processes.end(self.host, grace=1)
        await sweep(launch)


async def sweep(launch: Launch | None) -> None:
    """End what a launch gave rise to that has left its tree."""
    if launch:
        await processes.end(await asyncio.to_thread(lambda: unshared(processes.tagged(launch.secret))), grace=1)


async def record(
    pane: PaneState,
    hosted: Launch,
    session: SessionFollower | None,
    ended: Exit | None,
    *,
    stopped: bool,
    revivable: bool,
) -> None:
    """`stopped` if roost brought it about. It is not `revivable` if its environment was lost with its host."""
    seated = pane.launch or hosted  # a guest, if the shell had one
    # What was killed may be only a launcher, whose agent would go on working unseen.
    if ended is None or (ended.signalled and hosted.vendor != SHELL):
        await sweep(hosted)
    session = session or SessionFollower.of(pane, seated, None)
    cut_off, entered = was_cut_off(ended, agent=session is not None), ended is None or ended.entered
    cause = cause_of(ended, session.vendor.failures if session else (), plain=seated.vendor == SHELL, cut_off=cut_off)
    await settle(pane, session, outcome_of(ended, stopped=stopped), cause)
    db, code, last = pane.db, status_of(ended, stopped=stopped), turns.last(pane.db, pane.id)
    if cut_off and not stopped and last and last.outcome == "interrupted" and not last.judged:
        db.update(last, error=cause)  # nobody asked for that interrupt
    pane.announce_turns()
    row, error = pane.row, cause if (cut_off or code != 0) and not stopped else None
    restarts = row.restart and revivable and not stopped and restart.deserved(ended, error, row.error)
    if error and cut_off and not restarts:
        advice = f"`roost resume {row.name}` brings it back, and `roost restore` all that were cut off."
        error = shapes.Error(kind=CUT_OFF, fix=f"{error['fix']} {advice}", said=error["said"])
    if cut_off and session and session.search.in_vain:  # it died before it stored anything, so it can start afresh
        entered = False
    with db.transaction():
        for each in (hosted, seated):
            db.update(each, ended_at=time.time(), exit_code=code, entered=entered, cut_off=cut_off or each.guest)
        told = {"exit_code": code, "error": error}
        pane.amend("launch.exited", told, error=error or row.error, unseen="failed" if error else row.unseen)
        if restarts:
            restart.plan(pane, uptime=elapsed(time.time(), hosted.started_at))
        pane.context.features.exited(db.get(Launch, hosted.id))
    pane.set_state("exited")


async def settle(
    pane: PaneState, session: SessionFollower | None, otherwise: shapes.Outcome, cause: shapes.Error | None = None
) -> None:
    """A program has ended: read its store once more, and close what that leaves open."""
    if session:
        try:
            await session.read_last()
        except Unavailable:
            raise
        except Exception as error:  # such as a store that cannot be read, which must not keep a pane from ending
            log.error(
                "The last read of pane %s failed: %s", pane.id, error, exc_info=not isinstance(error, StoreProblem)
            )
        session.unwatch()
        session.end_open_turn(otherwise, cause)
    if (prompt := pane.queue.in_flight()) and prompt.typed_at and leaves_no_record(prompt):
        pane.queue.move(prompt, "delivered")
    elif prompt:
        pane.queue.move(prompt, "uncertain", "The agent ended before it stored the prompt.")


def was_cut_off(ended: Exit | None, *, agent: bool) -> bool:
    """Whether a launch ended by nobody's choice. Some agents exit 0 on a hang-up, so their status does not tell."""
    if ended is None or ended.hangup or ended.signalled:
        return True
    return agent and ended.code == 0 and ended.at - ended.input_at > QUIT_WITHIN


def status_of(ended: Exit | None, *, stopped: bool) -> int | None:
    """None if a stop forced the program out, as its status then only tells of roost's own signal."""
    return None if ended is None or (stopped and ended.code) else ended.code


def cause_of(ended: Exit | None, failures: Iterable[Failure], *, plain: bool, cut_off: bool) -> shapes.Error:
    """A plain command ends on its error. An agent draws a frame around its own, and leaves only the frame if killed.

    `said` has the program's words alone. roost's own go in `fix`.
    """
    if ended is None:
        return shapes.Error(kind=CUT_OFF, fix="Its host was killed, or the machine went down.", said="")
    lines = [line for line in ended.text.splitlines() if line.strip()]
    said, status = "\n".join(lines[-1:] if plain else lines[-6:]).strip(), f"It exited with status {ended.code}."
    if cut_off:
        why = status if ended.code else "It was made to quit, as by a shutdown."
        return shapes.Error(kind=CUT_OFF, fix=why, said=said if plain else "")
    return explain(failures, said) if said else shapes.Error(kind="exited", fix=status, said="")


def outcome_of(ended: Exit | None, *, stopped: bool) -> shapes.Outcome:
    """Of a turn that was still running when its process ended."""
    return "interrupted" if stopped or (ended and (ended.code == 0 or ended.hangup)) else "failed"


# The host of a pane that restarts stays on after its program, as the only keeper of its environment.


@asynccontextmanager
async def _lingering(pane: PaneState) -> AsyncIterator[HostClient | None]:
    if host := pane.launch and HostClient.connect(pane.context.paths.launch(pane.launch.token)):
        host.listen(lambda _: None)
        with closing(host), suppress(RoostError):
            yield host
    else:
        yield None


async def kept_caller(pane: PaneState) -> Caller | None:
    async with _lingering(pane) as host:
        return Caller(*await host.environment()) if host else None
    return None


async def release(pane: PaneState) -> None:
    async with _lingering(pane) as host:
        if host:
            await host.release()
