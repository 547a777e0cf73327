"""The task that runs every backlog. It sleeps until an event wakes it, sees how things stand, and asks `decide`."""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from roost import shapes
from roost.backlog import decisions, queries, views
from roost.backlog.decisions import ACTIVE, OVER, Changes, Effect, TaskAgent, TaskFacts
from roost.backlog.effects import Effects
from roost.backlog.environments import Environments
from roost.backlog.reviewing import Reviews
from roost.backlog.rows import BacklogRow, TaskRow
from roost.checkouts import project
from roost.checkouts.changeset import Changeset
from roost.checkouts.checkout import explained
from roost.checkouts.queries import worktree_at
from roost.checkouts.rows import ChangesetRow
from roost.errors import RoostError, TimedOut, Unavailable
from roost.forge.feature import Forge, PullSummary
from roost.forge.pushing import TaskTerms
from roost.panes import notify
from roost.panes.features import Feature
from roost.panes.fleet import Fleet
from roost.panes.pane import Pane
from roost.panes.snapshot import soonest
from roost.records import turns
from roost.records.rows import PaneRow, Turn

WAKING = ("pane.", "turn.", "launch.", "prompt.")  # kinds of event, of a task's pane
ALWAYS_WAKING = ("landing.changed", "worktree.removed", "budget.set", "pr.changed")
LOOK = 60  # seconds after which a clean-up that failed is tried again
RETRY = 1  # seconds after the database could not be written
log = logging.getLogger("roost")


class Runner(Feature):
    def __init__(self, fleet: Fleet, forge: Forge, listeners: Sequence[notify.Listener]) -> None:
        self.fleet, self.db, self.context, self._listeners = fleet, fleet.db, fleet.context, listeners
        self.environments, self.reviews = Environments(self.context), Reviews(fleet, self.wake)
        self.forge, forge.pushing.task_of = forge, self._task_of
        self._effects = Effects(fleet, forge, self.environments, self.reviews, self.change)
        self._doing: dict[int, tuple[Effect, asyncio.Task[None]]] = {}  # by task
        self._heard_at: dict[int, float] = {}  # by pane
        self._woken, self._looked = asyncio.Event(), asyncio.Event()
        self._next_look: float | None = None  # the seconds after which to look again even if nothing happens
        self._moving: set[str] = set()  # the projects in which a task can move without a person

    # Where it joins a pane's life

    async def recover(self) -> None:
        for review in queries.open_reviews(self.db):
            task = self.db.find(TaskRow, review.task or 0)
            if task and (backlog := queries.backlog(self.db, task.project)):
                self.reviews.take_up(review, await self.environments.of(backlog), backlog.team)
            else:
                self.reviews.take_up(review, None, None)
        self.db.listeners.append(self._hear)
        self.wake()
        self.context.start(self._run())

    def turn_ended(self, turn: Turn) -> None:
        """The user hears when a task is stuck or ready, and not of its turns."""
        if self.fleet.panes[turn.pane].row.task or any(
            each.pane == turn.pane for each in queries.open_reviews(self.db)
        ):
            self.fleet.panes[turn.pane].mark_seen()

    def removed(self, row: PaneRow) -> None:
        self._heard_at.pop(row.id, None)
        if task := queries.of_pane(self.db, row.id):
            queries.keep_turns(self.db, task.id, views.turns_of(self.db, row))
            by_user = row.task and task.state == "working" and self.fleet.panes[row.id].launch
            self.change(task, {"pane": None, **(decisions.stuck(task, "Its pane was removed.") if by_user else {})})

    # What the routes call

    def wake(self) -> None:
        self._woken.set()

    def change(self, task: TaskRow, changes: Changes) -> TaskRow | None:
        """Returns None, and changes nothing, if the row has changed since it was read."""
        if self.db.get(TaskRow, task.id).version != task.version:
            return None
        if "state" in changes:
            changes = {"stuck_on": None} | changes
        with self.db.transaction():
            new = self.db.update(task, **changes, version=task.version + 1, changed_at=time.time())
            told = shapes.PaneTask(name=new.name, state=new.state, why=new.why)
            if (pane := self.fleet.panes.get(new.pane or 0)) and (
                pane.row.task or "pane" in changes or "path" in changes
            ):
                self.db.update(pane.row, task=told)
            if (new.state, new.why, new.pane, new.cleaned) != (task.state, task.why, task.pane, task.cleaned):
                self.db.emit("task.changed", pane.id if pane else None, task=new.name, state=new.state, why=new.why)
        if new.state != task.state and new.state in ("stuck", "ready"):
            name = pane.row.name if pane else new.name
            notify.announce(self.context, self._listeners, name, new.state, f"{new.title}: {new.why}")
        self.wake()
        return new

    def interrupt(self, task: TaskRow) -> None:
        """Give up a wait for a check or for the forge. What the task does next is decided anew."""
        if (doing := self._doing.get(task.id)) and doing[0] in ("start", "judge", "push", "relay"):
            doing[1].cancel()

    def pull_of(self, task: TaskRow) -> PullSummary | None:
        changeset = self.db.first(ChangesetRow, "root = ?", task.path) if task.path else None
        return self.forge.summary(changeset.id) if changeset else None

    async def at_rest(self, home: str | None, timeout: float | None) -> None:
        """Wait until no task can move without a person."""
        self.wake()
        try:
            async with asyncio.timeout(timeout):
                while True:
                    await self._looked.wait()
                    if not (self._woken.is_set() or (home in self._moving if home else self._moving)):
                        return
        except TimeoutError:
            raise TimedOut("Timed out; tasks are still under way.") from None

    # The task

    def _hear(self, pane: int | None, kind: str) -> None:
        if pane in self._heard_at and kind != "task.changed":
            self._heard_at[pane] = time.time()
        if kind in ALWAYS_WAKING or (pane in self._heard_at and kind.startswith(WAKING)):
            self.wake()

    async def _run(self) -> None:
        while True:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._woken.wait(), self._next_look)
            self._woken.clear()
            try:
                self._look()
            except Exception as error:
                log.error("The backlog could not go on: %s", error, exc_info=not isinstance(error, Unavailable))
                await asyncio.sleep(RETRY)
                self.wake()
            self._looked.set()
            self._looked = asyncio.Event()

    def _look(self) -> None:
        tasks = {task.id: task for task in queries.begun(self.db)}
        starting = [self.db.get(TaskRow, each) for each, (effect, _) in self._doing.items() if effect == "start"]
        busy = Counter(task.project for task in tasks.values() if task.state in ACTIVE)
        may_start: dict[int, TaskRow] = {}
        for backlog in self.db.select(BacklogRow, "running"):
            if queries.overspent(self.db, backlog):
                continue
            own = [task for task in starting if task.project == backlog.project and task.state == "waiting"]
            free = backlog.jobs - busy[backlog.project] - len(own)
            due = [
                task
                for task in queries.startable(self.db, backlog.project, free + len(own))
                if task.id not in self._doing
            ]
            may_start |= {task.id: task for task in due[: max(0, free)]}
        self._moving, self._next_look = {task.project for task in starting}, None
        for task in (tasks | may_start).values():
            seen = self._see(task, may_start=task.id in may_start)
            if task.state == "working" and seen.agent:  # it may fall silent
                self._next_look = soonest(self._next_look, max(RETRY, seen.patience - seen.agent.silent_for))
            if task.id not in self._doing:
                match decisions.decide(task, seen):
                    case dict(changes):
                        self.change(task, changes)
                    case str(effect):
                        self._doing[task.id] = effect, self.context.start(self._carry_out(effect, task))
                        self._doing[task.id][1].add_done_callback(partial(self._done, task.id))
            if task.id in self._doing or (task.state in ACTIVE and not (seen.agent and seen.agent.ask)):
                self._moving.add(task.project)

    def _see(self, task: TaskRow, *, may_start: bool) -> TaskFacts:
        pane, revision = self.fleet.panes.get(task.pane or 0), task.finding and task.finding["revision"]
        reviews = queries.reviews(self.db, task.id) if task.state == "reviewing" else []
        patience = TaskFacts.patience
        backlog = queries.backlog(self.db, task.project) if task.state == "working" else None
        if pane and task.state == "working":
            with suppress(RoostError):
                patience = project.require(task.project, self.context.paths).settings.tasks.patience
        return TaskFacts(
            may_start=may_start,
            agent=self._agent(pane) if pane else None,
            landing=views.own_landing(self.context, task) if task.path else None,
            pull=self.pull_of(task),
            review=next((each for each in reversed(reviews) if each.revision == revision), None),
            patience=patience,
            overspent=bool(backlog and queries.overspent(self.db, backlog)),
            worktree_gone=task.state == "ready" and not worktree_at(self.db, task.path or ""),
        )

    def _task_of(self, changeset: Changeset) -> TaskTerms | None:
        task = queries.in_worktree(self.db, changeset.parts[0].root)
        return TaskTerms(follow=task.ending == "pr", issue=task.issue) if task else None

    def _agent(self, pane: Pane) -> TaskAgent:
        view, last = pane.view(), turns.last(self.db, pane.id)
        if view["ask"] or view["hold"] or view["checking"]:  # the wait is not the agent's
            self._heard_at[pane.id] = time.time()
        heard_at = self._heard_at.setdefault(pane.id, time.time())
        return TaskAgent(
            vendor=view["vendor"],
            turns=[last.id if last else 0, turns.last_ended(self.db, pane.id)],
            idle=view["state"] == "idle"
            and not (view["queued"] or pane.queue.in_flight())
            and (not last or last.judged),
            exited=view["state"] == "exited",
            stopped=pane.row.stopped,
            moved=pane.row.moved_to in self.fleet.panes,
            ask=view["ask"],
            hold=view["hold"],
            outcome=last.outcome if last else None,
            error=view["error"] or (last.error if last else None),
            silent_for=time.time() - heard_at,
        )

    async def _carry_out(self, effect: Effect, task: TaskRow) -> None:
        try:
            changes = await self._effects.carry_out(effect, task)
        except Exception as raised:
            if not isinstance(error := explained(raised), RoostError):
                log.exception("The task %s failed at its step %r", task.name, effect)
            if task.state in OVER:
                await asyncio.sleep(LOOK)
                return
            changes = decisions.stuck(task, str(error)) | {"turns_seen": self._turns_seen(task)}
        try:
            if changes:
                self.change(task, changes)
        except Unavailable:
            await asyncio.sleep(RETRY)

    def _turns_seen(self, task: TaskRow) -> list[int]:
        """A turn that began during a check is not yet seen, and so sets the task going again."""
        pane = self.fleet.panes.get(task.pane or 0)
        return self._agent(pane).turns if pane and task.state == "working" else task.turns_seen

    def _done(self, task: int, _: object) -> None:
        del self._doing[task]
        self.wake()
