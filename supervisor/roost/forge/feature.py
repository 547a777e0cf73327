"""Pull requests, as the daemon, the routes and the backlog see them."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from roost import shapes
from roost.checkouts.changeset import Changeset
from roost.errors import Conflict
from roost.forge import decisions
from roost.forge.connections import Connections
from roost.forge.following import Following
from roost.forge.polling import Polling
from roost.forge.pushing import Pushing, PushOptions
from roost.forge.recorder import PullRecorder
from roost.panes import notify
from roost.panes.features import Feature
from roost.panes.fleet import Fleet
from roost.records import pulls
from roost.records.pulls import PullWork
from roost.report.queries import KEPT_FOR
from roost.sandbox import launcher
from roost.sandbox.launcher import Environment


@dataclass(frozen=True, kw_only=True)
class PullSummary:
    """All the pull requests of one piece of work, as one."""

    work: PullWork
    state: shapes.PullState | None  # merged once all are; None until one has been opened
    urls: list[str]
    merged_as: str | None = None
    news: bool = False  # for its agent
    waiting: bool = False  # for a forge that did not answer
    why: str | None = None


class Forge(Feature):
    def __init__(self, fleet: Fleet, listeners: Sequence[notify.Listener]) -> None:
        self.fleet, self.db = fleet, fleet.db
        self.recorder, self.connections = PullRecorder(fleet.context, listeners), Connections(fleet.context)
        self.polling = Polling(self.recorder, self.connections)
        self.pushing = Pushing(self.recorder, self.connections, self.polling)
        self.following = Following(fleet, self.pushing)

    async def recover(self) -> None:
        pulls.expire(self.db, time.time() - KEPT_FOR)
        if self.db.first(PullWork, pulls.PRESENT):
            await launcher.end_tagged(self.connections.tag)
        for work in self.db.select(PullWork, "why IS NOT NULL"):
            self.recorder.change(work, why=None)
        for row in (watched := pulls.watched(self.db)):
            self.polling.watch(row, at_once=True)
        self.fleet.context.start(self.connections.release_all_but([row.repository for row in watched]))
        self.following.start()

    async def push(self, changeset: Changeset, options: PushOptions) -> shapes.Pushed:
        """For the user."""
        if options.follow and not (self.following.agent_of(changeset) or self.following.belongs_to_task(changeset)):
            fix = "Start one in its worktree, or leave out --follow."
            raise Conflict(f"{options.name} has no agent to follow a pull request.", fix)
        async with self.pushing.locks[changeset.id]:
            self.fleet.context.landings.forget_failures()
            return await self.pushing.push(changeset, options)

    def details(self, changeset: Changeset) -> list[shapes.PullDetail]:
        work = pulls.work_of(self.db, changeset.id)
        return pulls.details(self.db, work) if work else []

    def unfollow(self, changeset: Changeset, name: str) -> None:
        if not ((work := pulls.work_of(self.db, changeset.id)) and pulls.of_work(self.db, work.id)):
            raise Conflict(f"{name} has no pull request.")
        self.following.stop(work)

    def follow_afresh(self, work: PullWork) -> None:
        """Its agent has all its rounds again."""
        self.recorder.change(work, rounds=0, halted=None)

    def summary(self, changeset: int) -> PullSummary | None:
        if (work := pulls.work_of(self.db, changeset)) is None:
            return None
        rows = pulls.of_work(self.db, work.id)
        first: tuple[shapes.PullState, ...] = ("open", "closed", "merged")
        state = next((state for state in first if any(row.state == state for row in rows)), None)
        return PullSummary(
            work=work,
            state=state,
            urls=[row.url for row in rows if row.state == state],
            merged_as=rows[0].merged_as if rows else None,
            news=work.followed and any(map(decisions.news, rows)),
            waiting=work.id in self.following.waiting,
            why=work.why or next((row.trouble for row in rows if row.state == "open" and row.trouble), None),
        )

    async def latest_base(self, repository: str, branch: str, onto: str, caller: Environment) -> str:
        """Fetch the branch that a pull request from `branch` would go into. Returns its ref."""
        git = await self.connections.git(repository, caller)
        target, base = await self.connections.locate(git, branch, onto)
        await (remote := self.connections.remote(git, target)).fetch_base(base)
        return remote.upstream(base)
