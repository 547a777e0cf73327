"""Following: giving an agent what its pull requests have for it, and pushing what it has mended.

A task's agent belongs to the backlog, which calls `relay` and `push` at its own times.
"""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from functools import partial

from roost.catalog import SHELL
from roost.checkouts import checks, revisions
from roost.checkouts.changeset import Changeset
from roost.checkouts.checkout import explained
from roost.checkouts.landing import resolving
from roost.checkouts.wording import conflicts
from roost.errors import RoostError, Unavailable
from roost.forge import decisions, wording
from roost.forge.backoff import Backoff, will_try_again
from roost.forge.committing import NeedsUser, WorkAtFault
from roost.forge.decisions import MendingAgent, PullNews
from roost.forge.pushing import Pushing, PushOptions
from roost.forge.recorder import target_of
from roost.forge.services.service import ForgeCheck, ForgeError, RateLimited, Service, Unreachable
from roost.panes.fleet import Fleet
from roost.panes.pane import Pane
from roost.panes.queue import messages
from roost.prompts import vetted
from roost.records import pulls, turns
from roost.records.pulls import PullRow, PullWork

WAKING = ("pr.", "pane.", "turn.", "launch.", "prompt.", "task.", "landing.")  # kinds of event
RETRY = 1  # seconds after the database could not be written
log = logging.getLogger("roost")

Deliver = Callable[[str], bool]  # hands a prompt over, inside a transaction. False if its agent cannot have it now


class Following:
    def __init__(self, fleet: Fleet, pushing: Pushing) -> None:
        self.fleet, self.db, self.pushing = fleet, fleet.db, pushing
        self.recorder, self.connections, self.polling = pushing.recorder, pushing.connections, pushing.polling
        self.waiting: set[int] = set()  # the works whose forge did not answer, until it is tried again
        self._backoff = Backoff(self.polling.interval)  # by work
        self._doing: dict[int, asyncio.Task[None]] = {}  # by work
        self._woken, self._follows_any = asyncio.Event(), True

    def start(self) -> None:
        self.db.listeners.append(self._hear)
        self._woken.set()
        self.fleet.context.start(self._run())

    def stop(self, work: PullWork) -> None:
        """A push that is under way is given up."""
        self.recorder.change(work, followed=False, mending=None, halted=None, why=None)
        if doing := self._doing.get(work.id):
            doing.cancel()

    def belongs_to_task(self, changeset: Changeset) -> bool:
        return self.pushing.task_of(changeset) is not None

    def agent_of(self, changeset: Changeset) -> Pane | None:
        """The one that worked there last, and rather one that runs. A shell would run what it is told."""
        there = (self.fleet.panes.get(author.id) for author in changeset.authors)
        agents = [pane for pane in there if pane and pane.row.vendor != SHELL and not pane.row.moved_to]
        return max(agents, key=lambda p: (p.row.state != "exited", p.id == changeset.row.author), default=None)

    async def relay(self, changeset: Changeset, work: PullWork, deliver: Deliver) -> None:
        """What is new is marked as told in the transaction that hands it over, so it goes once."""
        async with self.pushing.locks[changeset.id], self._retrying_later(work):
            if spent := decisions.spent(self.recorder.work(work), self.polling.settings().rounds):
                return self._halt(work, spent)
            found = [(row, *await self._word(row)) for row in pulls.of_work(self.db, work.id) if decisions.news(row)]
            texts = [text for _, text, news in found if news]
            with self.db.transaction():
                for row, _, news in found:
                    if news.conflicts:  # git has begun the merge, whatever a poll has said since
                        self.recorder.change(row, conflicts=True)
                work = self.recorder.work(work)
                if texts and work.followed and deliver(vetted(wording.prompt(texts))):
                    self.recorder.change(work, rounds=work.rounds + 1, why=None)
                    for row, _, news in found:
                        self.recorder.change(row, told=[*row.told, *news.keys(row)])
        return None

    async def push(self, changeset: Changeset, options: PushOptions) -> None:
        """If the forge does not answer, this returns, and the work is `waiting` for a while."""
        async with (
            self.pushing.locks[changeset.id],
            self._retrying_later(self.pushing.register(changeset, options.name)),
        ):
            await self.pushing.push(changeset, options)

    # The task that follows what is no task's

    def _hear(self, _: int | None, kind: str) -> None:
        if kind == "pr.changed" or (self._follows_any and kind.startswith(WAKING)):
            self._woken.set()

    async def _run(self) -> None:
        while await self._woken.wait():
            self._woken.clear()
            try:
                self._look()
            except Exception as error:
                log.error("Following could not go on: %s", error, exc_info=not isinstance(error, Unavailable))
                await asyncio.sleep(RETRY)
                self._woken.set()

    def _look(self) -> None:
        works = pulls.followed(self.db)
        self._follows_any = bool(works)
        for work in works:
            changeset = self.recorder.changeset(work)
            if not changeset or work.id in self._doing or work.id in self.waiting or self.belongs_to_task(changeset):
                continue
            match self._decide(changeset, work):
                case {"halted": str(why)}:
                    self._halt(work, why)
                case {"why": str(why)} if why != work.why:
                    self.recorder.notify(self.recorder.change(work, why=why), why)
                case dict(changes):
                    self.recorder.change(work, **changes)
                case str(step):
                    self._doing[work.id] = self.fleet.context.start(self._carry_out(step, changeset, work))
                    self._doing[work.id].add_done_callback(partial(self._done, work.id))

    def _decide(self, changeset: Changeset, work: PullWork) -> decisions.Changes | str:
        agent, work = None, self.recorder.work(work)
        if pane := self.agent_of(changeset):
            view, last = pane.view(), turns.last(self.db, pane.id)
            has_more = view["queued"] or view["hold"] or (last and not last.judged)
            busy = has_more or changeset.checkout.landing or any(author.in_turn for author in changeset.authors)
            agent = MendingAgent(
                name=view["name"],
                exited=view["state"] == "exited",
                quiet=view["state"] == "idle" and not busy,
                last_turn=last.id if last else 0,
                outcome=last.outcome if last else None,
                asked_more=work.mending is not None and turns.asked_since(self.db, pane.id, work.mending) > 1,
            )
        return decisions.follow(work, pulls.of_work(self.db, work.id), agent)

    def _done(self, work: int, _: object) -> None:
        del self._doing[work]
        self._woken.set()

    async def _carry_out(self, step: str, changeset: Changeset, work: PullWork) -> None:
        def still_due() -> bool:
            return any(each.id == work.id for each in pulls.followed(self.db)) and self._decide(changeset, work) == step

        def deliver(text: str) -> bool:
            return still_due() and self._send(changeset, work, text)

        try:
            async with self.pushing.locks[changeset.id]:  # the user's own push may have changed what is due
                if pane := self.agent_of(changeset):
                    await pane.catch_up()
                    await pane.work.checked()
                if step == "tell" and still_due():
                    self.recorder.change(work, mixed=await self.pushing.has_unpushed(changeset))
            if step == "tell" and still_due():
                await self.relay(changeset, work, deliver)
            elif step == "push" and still_due():
                await self._push(changeset, work, deliver)
        except Exception as raised:
            if not isinstance(error := explained(raised), RoostError):
                log.exception("Following %s failed", work.name)
            await asyncio.sleep(RETRY)  # on a full disk, the halt cannot be written
            if still_due():  # or a turn has begun meanwhile, and the step is taken again after it
                self._halt(work, str(error) if isinstance(error, NeedsUser) else decisions.halt(work, str(error)))

    async def _push(self, changeset: Changeset, work: PullWork, deliver: Deliver) -> None:
        revision = (await revisions.of_all(changeset)).id
        try:
            await self.push(changeset, PushOptions(name=work.name, revision=revision, by_user=False))
        except WorkAtFault as fault:
            work = self.recorder.work(work)
            if revision == work.sent_back or decisions.spent(work, self.polling.settings().rounds):
                raise
            with self.db.transaction():
                if deliver(vetted(fault.told)):
                    self.recorder.change(work, rounds=work.rounds + 1, sent_back=revision)

    def _send(self, changeset: Changeset, work: PullWork, text: str) -> bool:
        if pane := self.agent_of(changeset):
            last = turns.last(self.db, pane.id)
            messages.enqueue(self.fleet, [pane], text, None)
            self.recorder.change(work, mending=last.id if last else 0)
            pane.woken.set()
        return pane is not None

    def _halt(self, work: PullWork, why: str) -> None:
        self.recorder.change(work, halted=why, why=None)
        if not (
            (changeset := self.recorder.changeset(work)) and self.belongs_to_task(changeset)
        ):  # a stuck task notifies
            self.recorder.notify(work, why)

    # What both have in common

    @asynccontextmanager
    async def _retrying_later(self, work: PullWork) -> AsyncIterator[None]:
        try:
            yield
        except (Unreachable, RateLimited) as error:
            if (wait := self._backoff.after_failure(work.id, error)) is None:
                raise
            self.waiting.add(work.id)
            asyncio.get_running_loop().call_later(wait, self._try_again, work)
            self.recorder.change(work, why=will_try_again(error))
        else:
            self._backoff.reset(work.id)

    def _try_again(self, work: PullWork) -> None:
        self.waiting.discard(work.id)
        self._woken.set()
        with suppress(RoostError), self.db.transaction():
            self.db.update(work, why=None)
            if changeset := self.recorder.changeset(work):
                changeset.tell("pr.changed", name=work.name)

    async def _word(self, row: PullRow) -> tuple[str, PullNews]:
        """One pull request's news, and the text for them. The worktree first gets the commits that they are about."""
        changeset, news, target = self.recorder.changeset(row), decisions.news(row), target_of(row)
        assert changeset and row.number and row.head
        git = await self.connections.git(row.repository)
        service = self.connections.service(git, target.base)
        parts = [wording.failed_check(check, await _log(service, check)) for check in news.checks]
        parts += [wording.comment(each, changeset.prefix) for each in news.comments]
        if row.head not in row.ours and not await changeset.git().contains("HEAD", row.head):
            await self.pushing.take_in(changeset, row)
        if news.conflicts:
            await self.connections.remote(git, target).fetch_base(row.base)
            await checks.cancel(changeset)
            if files := await resolving.merge_upstream(changeset):
                base = f"{target.base_remote}/{row.base}"
                parts.append(conflicts(base, [changeset.prefix + file for file in files]))
            else:  # the forge is mistaken, or the worktree has already mended it
                news = news._replace(conflicts=False)
                self.recorder.change(row, conflicts=False)
        return wording.pull(row.number, changeset.prefix, parts), news


async def _log(service: Service, check: ForgeCheck) -> str:
    try:
        return await service.log(check)
    except (Unreachable, RateLimited):
        raise
    except ForgeError:  # it has expired, or this account may not read it
        return ""
