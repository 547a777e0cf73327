"""Running a project's check for a pane, after a turn or on request. Only so many run at once."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from roost import shapes
from roost.errors import Conflict, Invalid, RoostError
from roost.panes.context import Context
from roost.panes.work.workplace import Place
from roost.records import checkpoints
from roost.records.checkpoints import Checkpoint
from roost.system import processes
from roost.work import running
from roost.work.project import Project

_running: set[object] = set()
_freed = asyncio.Condition()


@asynccontextmanager
async def _slot(context: Context) -> AsyncIterator[None]:
    most, own = max(1, context.config().work.checks), object()
    async with _freed:
        await _freed.wait_for(lambda: len(_running) < most)
        _running.add(own)
    try:
        yield
    finally:
        _running.remove(own)
        async with _freed:
            _freed.notify_all()


class Checker:
    def __init__(self, place: Place) -> None:
        self.place, self.pane, self.db = place, place.pane, place.db
        self._task: asyncio.Task[shapes.Check | RoostError] | None = None

    @property
    def running(self) -> bool:
        return bool(self._task and not self._task.done())

    @property
    def tag(self) -> str:
        return f"check:{self.pane.context.paths.state}:{self.pane.id}"

    def warn_if_untrusted(self) -> Project | None:
        """Returns the project if its commands may run."""
        try:
            project = self.place.project()
            if not project.trusted and (project.settings.check or project.settings.setup):
                raise project.distrust("its commands do not run")
        except RoostError as error:
            self.place.note(warning=str(error))
            return None
        if not self.place.checkpoint_failed:
            self.place.note(warning=None)
        return project

    def after_turn(self, kept: Checkpoint | None) -> None:
        self.place.note(verdict=None)
        if (project := self.warn_if_untrusted()) and project.settings.check and not self.pane.row.stopped:
            self._start(project, kept)

    async def now(self) -> shapes.Check:
        """Run it, or join the run that is under way."""
        if not self.running:
            project = self.place.project()
            if not project.settings.check:
                raise Invalid("The project has no check.", f'Put one in {project.file}, such as check = "make test".')
            if not project.trusted:
                raise project.distrust("its check does not run")
            self.warn_if_untrusted()
            self._start(project, None)
        task = self._task
        assert task
        await asyncio.wait([task])
        if task.cancelled():
            raise Conflict("The check was given up, as the pane's files were about to change or the pane was stopped.")
        if isinstance(result := task.result(), RoostError):
            raise result
        return result

    async def run(self, project: Project, folder: str, tag: str) -> shapes.Check:
        command, context = project.settings.check or "", self.pane.context
        limit = project.settings.check_timeout or context.config().work.check_timeout
        caller = await self.place.caller(tag)
        async with _slot(context):
            ran = await running.run_line(command, folder, caller.env, caller.umask, limit)
        return shapes.Check(passed=ran["exit_code"] == 0, **ran, command=command, merged_with=None)

    async def wait(self) -> None:
        if self._task:
            await asyncio.wait([self._task])

    async def cancel(self) -> None:
        if self._task and self._task.cancel():
            await self.wait()

    async def recover(self) -> None:
        """A check that the last daemon left running has nobody to hear its result, so it is run again."""
        if self.place.row.checking and not self.running:
            await processes.end(await asyncio.to_thread(processes.tagged, self.tag), grace=2)
            self.place.note(checking=False)
            last = checkpoints.standing(self.db, self.pane.id, most=1)
            self.after_turn(last[0] if last and last[0].verdict is None else None)

    def _start(self, project: Project, kept: Checkpoint | None) -> None:
        earlier = self._task

        async def check() -> shapes.Check | RoostError:
            try:
                if earlier and earlier.cancel():
                    await asyncio.wait([earlier])
                verdict = await self.run(project, self.place.row.root or "", self.tag)
                with self.db.transaction():
                    if kept:
                        self.db.update(kept, verdict=verdict)
                    self.place.note("check.ended", checking=False, verdict=verdict)
            except RoostError as error:
                with suppress(RoostError):
                    self.place.note(warning=f"The check did not run: {error}")
                return error
            return verdict

        def over(task: object) -> None:
            if task is self._task:
                with suppress(RoostError):  # the pane has been removed
                    self.place.note("check.ended", checking=False)
                self.pane.woken.set()

        self.place.note("check.started", checking=True, verdict=None)
        self._task = self.pane.context.start(check())
        self._task.add_done_callback(over)
