"""The landings: each is on record from the moment it is admitted, and a repository's go one at a time, in order."""

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import replace

from roost import shapes
from roost.checkouts import queries
from roost.checkouts.changeset import Changeset, bare_environment
from roost.checkouts.checkout import explained
from roost.checkouts.commits import HookRefused
from roost.checkouts.git import Git
from roost.checkouts.landing import admission, clean_checkout, preparing
from roost.checkouts.landing.admission import LandOptions
from roost.checkouts.landing.running import NotLanded, Run
from roost.checkouts.registry import Checkouts
from roost.checkouts.rows import Landing
from roost.errors import Conflict, NotFound, RoostError, TimedOut, Unavailable
from roost.sandbox import launcher
from roost.sandbox.launcher import Environment

KEPT_FOR = 30 * 86400  # seconds for which an ended landing can be read
RECOVERY_LIMIT = 10  # seconds for which a new daemon's first requests wait for the landings that it finishes
RETRY = 1  # seconds between tries to write a result
CANCELLABLE = ("queued", "preparing", "checking")
NO_CHANGES = shapes.Changes(files=0, added=0, removed=0)
log = logging.getLogger("roost")

# Removes what `land --rm` does, and says what the user should know.
CleanUp = Callable[[Landing], Awaitable[str | None]]


class Landings:
    def __init__(self, checkouts: Checkouts) -> None:
        self.checkouts, self.db = checkouts, checkouts.db
        self._clean_up: CleanUp | None = None
        self.front = defaultdict[str, asyncio.Lock](asyncio.Lock)  # by repository; a lock is taken in turn
        self._tasks: dict[int, asyncio.Task[None]] = {}
        self._unsaved: dict[int, Landing] = {}  # results that a full disk keeps off the record
        self._checked_apart: dict[str, tuple[str, shapes.Check]] = {}  # the last, by repository
        self._news = asyncio.Event()

    async def plan(self, changeset: Changeset, options: LandOptions) -> shapes.Landing:
        """What `add` would queue, with a message to offer if it makes a commit."""
        if earlier := await admission.repeated(changeset, options):
            return view(earlier)
        row, parts = await changeset.do_in_all(lambda: admission.admit(changeset, options))
        last = queries.last_landing(self.db, row.path)
        written = row.message or (last.message if last and last.phase in ("failed", "cancelled") else "")
        changed = [(part, each) for part, each in zip(changeset.parts, parts, strict=True) if each.files]
        needed = any([await preparing.needs_message(part.git(), each) for part, each in changed])
        return {**view(row), "message": written or preparing.default_message(row) if needed else None}

    async def add(self, changeset: Changeset, options: LandOptions, caller: Environment | None) -> Landing:
        async def admit() -> Landing:
            if earlier := await admission.repeated(changeset, options):
                return earlier
            row, parts = await admission.admit(changeset, options)
            changeset.checkout.check_nobody_works()
            with self.db.transaction():
                row = self.db.insert(row)
                for part in parts if row.repositories else ():
                    self.db.insert(replace(part, part_of=row.id))
                self._tell(row)
            self._start(row, caller)
            return row

        return await changeset.do_in_all(admit)

    async def check_apart(self, parts: Sequence[clean_checkout.CommitToCheck]) -> shapes.Check:
        """Check commits that are not to land, in the clean checkouts and in their turn among the landings."""
        repository, key = parts[0].repository, await clean_checkout.key(parts)
        if (earlier := queries.passed(self.db, repository, key)) and earlier.verdict:
            return earlier.verdict
        async with self._at_the_front(part.repository for part in parts):
            if self._checked_apart.get(repository, ("",))[0] != key:
                self._checked_apart[repository] = key, await clean_checkout.check(self.checkouts.services, parts)
            return self._checked_apart[repository][1]

    @asynccontextmanager
    async def _at_the_front(self, repositories: Iterable[str]) -> AsyncIterator[None]:
        """Everyone joins the queues in the same order, so no two can each hold one that the other waits for."""
        async with AsyncExitStack() as held:
            for repository in sorted({*repositories}):
                await held.enter_async_context(self.front[repository])
            yield

    def forget_failures(self) -> None:
        """Their cause may have been outside the repository."""
        self._checked_apart = {name: last for name, last in self._checked_apart.items() if last[1]["passed"]}

    def get(self, landing_id: int) -> Landing:
        if (row := self._unsaved.get(landing_id) or self.db.find(Landing, landing_id)) and row.part_of is None:
            return row
        raise NotFound(f"There is no landing {landing_id}.", "`roost landings` lists them.")

    def since(self, time: float) -> list[Landing]:
        return [self._unsaved.get(row.id, row) for row in queries.landings_since(self.db, time)]

    async def ended(self, landing_id: int, timeout: float | None) -> Landing:
        try:
            async with asyncio.timeout(timeout):
                return await self._until(landing_id, lambda row: row.ended_at is not None)
        except TimeoutError:
            raise TimedOut(f"Timed out; landing {landing_id} is {self.get(landing_id).phase}.") from None

    def call_off(self, landing_id: int) -> bool:
        """Returns whether that was in time."""
        if _is_undecided(row := self.get(landing_id)) and (task := self._tasks.get(row.id)):
            with suppress(Unavailable):
                self.db.update(row, phase="cancelling")
            if not task.cancelling():
                task.cancel()
            return True
        return row.phase in ("cancelling", "cancelled")

    async def cancel(self, landing_id: int) -> Landing:
        if not self.call_off(landing_id):
            raise Conflict(f"It is too late to cancel landing {landing_id}: its phase is {self.get(landing_id).phase}.")
        return await self.ended(landing_id, None)

    async def settled(self, landing_id: int) -> None:
        """Once it has moved the base, or never will."""
        await self._until(landing_id, lambda row: row.ended_at is not None or row.phase == "removing")

    async def recover(self, clean_up: CleanUp) -> list[str]:
        """Take up the landings of the last daemon, in their order. Returns what it did."""
        self._clean_up, rows = clean_up, list(queries.open_landings(self.db))
        for tag in {row.tag for row in rows}:
            await launcher.end_tagged(tag)
        for row in sorted(rows, key=_is_undecided):  # those that had reached the front go on first
            self._start(row, None)
        if decided := [self._tasks[row.id] for row in rows if not _is_undecided(row)]:
            await asyncio.wait(decided, timeout=RECOVERY_LIMIT)
        return [_recovered(self.get(row.id)) for row in rows]

    def _start(self, row: Landing, caller: Environment | None) -> None:
        def over(task: asyncio.Task[None]) -> None:
            del self._tasks[row.id]
            if task.cancelled():
                self._end(row, phase="cancelled", why="It was cancelled.")

        task = self._tasks[row.id] = self.checkouts.services.start(self._land(row, caller))
        task.add_done_callback(over)
        if row.phase == "cancelling":
            task.cancel()

    async def _land(self, row: Landing, caller: Environment | None) -> None:
        try:
            note = row.note if row.phase == "removing" else await self._move_base(row, caller)
        except NotLanded as fault:
            return self._end(row, phase="failed", why=_after_some(self.get(row.id), str(fault)))
        except Exception as raised:
            if not isinstance(error := explained(raised), RoostError):
                log.exception("Landing %s failed", row.id)
                error = RoostError(f"roost failed: {raised!r}.", "The daemon's log has more.")
            by_hook = isinstance(error, HookRefused)
            error.reword(_after_some(self.get(row.id), error.message))
            refusal = {"code": error.code, "message": error.message, "fix": error.fix}
            return self._end(row, phase="failed", why=str(error), refusal=refusal, by_hook=by_hook)
        if row.remove and self._clean_up:
            try:
                with self.db.transaction():
                    self._tell(self.db.update(self.get(row.id), phase="removing", note=note))
                said = await self._clean_up(row)
            except RoostError as error:
                said = f"The worktree stays. {error}"
            note = " ".join(filter(None, (note, said))) or None
        return self._end(row, phase="landed", note=note)

    async def _move_base(self, row: Landing, caller: Environment | None) -> str | None:
        async with self._at_the_front(row.worktrees):
            run = Run(self.checkouts, row, caller, self._tell)
            await run.to_its_end()
        with suppress(RoostError), self.db.transaction():
            for each in run.parts:
                self.db.update(each.changeset.row, shown=None)
                each.changeset.note(changes=NO_CHANGES)
                if each.moves_base:
                    each.changeset.tell("work.landed", base=each.row.onto, before=each.row.old, commit=each.row.result)
        return run.notes

    def _end(self, row: Landing, **result: object) -> None:
        ended = self._unsaved[row.id] = replace(self.get(row.id), ended_at=time.time(), **result)  # type: ignore[arg-type]
        self._save(ended)
        self._wake_waiters()

    def _save(self, row: Landing) -> None:
        try:
            with self.db.transaction():
                self.db.update(
                    row,
                    **{name: getattr(row, name) for name in ("phase", "why", "refusal", "by_hook", "note", "ended_at")},
                )
                self.db.run("UPDATE landings SET ended_at = ? WHERE part_of = ?", row.ended_at, row.id)
                self._tell(row)
        except Unavailable:
            asyncio.get_running_loop().call_later(RETRY, self._save, row)
            return
        del self._unsaved[row.id]
        for author in self.checkouts.at(row.path).authors:
            author.wake()
        for repository, path in row.worktrees.items():
            self.checkouts.services.start(self._look_again(row, repository, path))

    async def _look_again(self, row: Landing, repository: str, path: str) -> None:
        """At the worktree, at what the others now conflict with, and at what the check left."""
        if not (front := self.front[repository]).locked():
            async with front:
                with suppress(RoostError):
                    git = Git(repository, bare_environment())
                    await clean_checkout.sweep(self.checkouts.services, git)
        for tree in queries.ready(self.db, repository):
            with suppress(RoostError, OSError):
                changeset = self.checkouts.of_worktree(tree)
                if tree.path == path:
                    await self.checkouts.sum_up(changeset, await changeset.snapshot())
                elif row.phase == "landed":
                    await self.checkouts.conflicts.foresee(changeset.git(), [tree], base_only=True)

    def _tell(self, row: Landing) -> None:
        for author in [each.id for each in self.checkouts.at(row.path).authors] or [0]:
            self.db.emit("landing.changed", author or None, landing=row.id, branch=row.branch, phase=row.phase)
        self._wake_waiters()

    def _wake_waiters(self) -> None:
        self._news.set()
        self._news = asyncio.Event()

    async def _until(self, landing_id: int, holds: Callable[[Landing], bool]) -> Landing:
        while not holds(row := self.get(landing_id)):
            await self._news.wait()
        return row


def view(row: Landing) -> shapes.Landing:
    landed = row.phase in ("removing", "landed")
    return shapes.Landing(
        id=row.id or None,
        pane=row.name,
        phase=row.phase,
        landed=landed,
        why=row.why,
        refusal=row.refusal,
        branch=row.branch,
        base=row.onto,
        revision=row.revision,
        files=row.files,
        message=row.message or None,
        before=row.old,
        commit=row.result if landed else None,
        conflicts=row.conflicts,
        check=row.verdict,
        note=row.note if landed or not row.id else None,
        repositories=row.repositories,
        asked_at=row.asked_at,
        ended_at=row.ended_at,
    )


def _is_undecided(row: Landing) -> bool:
    """Once one repository has the work, the others are to get it too, even if their part must be prepared again."""
    return row.phase in CANCELLABLE and not row.landed_in


def _after_some(row: Landing, why: str) -> str:
    if not row.landed_in:
        return why
    return f"It has landed in {', '.join(row.landed_in)}, and the next landing takes the rest. Of the rest: {why}"


def _recovered(row: Landing) -> str:
    if row.phase == "landed":
        return f"Finished a landing on {row.onto}. {row.note or ''}".strip()
    return f"A landing on {row.onto} ended. {row.why}" if row.ended_at else f"Went on with a landing on {row.onto}."
