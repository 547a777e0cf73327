"""Carrying out what was decided for a task. Each step may be cut off anywhere, and is then done again."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress

from roost.backlog import decisions, judging, opening, queries, views, wording
from roost.backlog.decisions import Changes, Effect
from roost.backlog.environments import Environments
from roost.backlog.reviewing import Reviews
from roost.backlog.rows import BacklogRow, Pending, ReviewRow, TaskRow
from roost.checkouts import comments, project
from roost.checkouts.changeset import Changeset
from roost.checkouts.git import Git
from roost.checkouts.queries import worktree_at
from roost.checkouts.worktrees import pruning, removing
from roost.errors import Conflict, Invalid, NotFound, RoostError, Taken
from roost.forge import pushing
from roost.forge.backoff import Backoff, will_try_again
from roost.forge.committing import NeedsUser, WorkAtFault
from roost.forge.feature import Forge
from roost.forge.services.service import RateLimited, Unreachable
from roost.limits import accounts, budgets, failures
from roost.panes.fleet import Fleet
from roost.panes.pane import Pane
from roost.panes.queue import messages
from roost.panes.starting import creation
from roost.panes.starting.plan import Caller
from roost.records import panes, pulls, turns
from roost.records.rows import PaneRow
from roost.review import telling
from roost.sandbox.environment import MARK
from roost.sandbox.launcher import Environment

Change = Callable[[TaskRow, Changes], TaskRow | None]  # None if the row is no longer the one that was decided on
Starts = list[tuple[project.Project, str]]  # each of a task's projects, its own first, with the base there


class Effects:
    def __init__(
        self, fleet: Fleet, forge: Forge, environments: Environments, reviews: Reviews, change: Change
    ) -> None:
        self.fleet, self.db, self.forge, self.change = fleet, fleet.db, forge, change
        self.environments, self.reviews = environments, reviews
        self.checkouts, self.landings = fleet.context.checkouts, fleet.context.landings
        self._backoff = Backoff(forge.polling.interval)  # by task

    async def carry_out(self, effect: Effect, task: TaskRow) -> Changes | None:
        """Returns what is then to change in the row."""
        steps = {
            "start": self._start,
            "open": self._open,
            "resume": self._resume,
            "follow": self._follow,
            "trust": self._trust,
            "tell": self._tell,
            "judge": self._judge,
            "review": self._review,
            "land": self._land,
            "push": self._push,
            "relay": self._relay,
            "clean up": self._clean_up,
        }
        return await steps[effect](task)

    async def _start(self, task: TaskRow) -> Changes | None:
        begun: Changes = {"state": "working", "why": None, "tries": 1, "resumes": 0}
        if task.path:  # it is being retried
            return begun | ({"attempts": task.attempts + 1} if task.pending else {"state": "checking", "finding": None})
        starts, caller = self._starts(task), await self._environment(task)
        git = Git(task.project, caller.adding({MARK: "1"} if task.sandbox else {}).tagged(f"base:{task.project}"))
        for found, _ in starts:
            found.refuse_untrusted_check()
            if task.started_at is None and await git.at(found.root).commit(f"refs/heads/{task.name}"):
                raise Taken(f"A branch is already named {task.name} in {found.root}.", "Rename it.")
        try:
            upstreams = await self._upstreams(task, git, starts, caller)
        except (Unreachable, RateLimited) as error:
            if (wait := self._backoff.after_failure(task.id, error)) is None:
                raise
            self.change(task, {"why": will_try_again(error)})
            await asyncio.sleep(wait)
            return None
        self._backoff.reset(task.id)
        begun["upstreams"] = upstreams
        starts = [(found, upstreams.get(str(found.root), base)) for found, base in starts]
        if not task.on_any_base and (failed := await judging.on_base(self.landings, git, starts)):
            why = f"The check already fails on the base. {judging.said(failed)}"
            step = (
                "Mend that and start the backlog again, or retry the task to start it anyway. "
                f"The commands are `roost tasks start` and `roost tasks retry {task.name}`."
            )
            return decisions.stuck(task, why, step, on="base")
        first = wording.for_new_agent(task.pending)
        return begun | {"started_at": task.started_at or time.time(), "attempts": 1, "pending": first}

    async def _upstreams(self, task: TaskRow, git: Git, starts: Starts, caller: Environment) -> dict[str, str]:
        """The forge's base is fetched where its work will go to the forge, or builds on what was merged there."""
        before = filter(None, (queries.named(self.db, name) for name in task.after))
        merged_in = {row.repository for each in before for row in pulls.of_work(self.db, each.pull_work or 0)}
        upstreams = {}
        for found, base in starts:
            repository = await git.at(found.root).main_worktree()
            if task.ending == "pr" or repository in merged_in:
                upstreams[str(found.root)] = await self.forge.latest_base(repository, task.name, base, caller)
        return upstreams

    async def _open(self, task: TaskRow) -> Changes | None:
        """The row names the pane in the transaction that makes it, so a task never gets two."""
        pending = wording.for_new_agent(task.pending)
        old = self.fleet.panes.get(task.pane or 0)
        if old or pending != task.pending:
            if old:
                await self._let_go(old)
            self.change(self.db.get(TaskRow, task.id) if old else task, {"pending": pending})
            return None
        backlog, rest = self._backlog(task), task.vendors[task.vendor + 1 :]
        (found, base), *others = [
            (each, task.upstreams.get(str(each.root), base).removeprefix("refs/remotes/"))
            for each, base in self._starts(task)
        ]
        request = opening.request(
            task.vendors[task.vendor],
            task.name,
            str(found.root),
            await self._environment(task),
            backlog.team,
            sandbox=task.sandbox,
        )
        request |= {"on_limit": ",".join(rest) or accounts.CONTINUE, "budget": None if task.first_pane else task.budget}
        if task.path is None:  # with no base, a remote's branch of the same name would be taken up
            request["base"] = base
        bases = {str(each.root): base if task.path is None else None for each, base in others}
        request["also"] = list(bases)

        def prepare(new: PaneRow) -> None:
            budgets.derive(self.db, new.id, task.first_pane)
            if not self.change(task, {"pane": new.id, "first_pane": task.first_pane or new.id, "turns_seen": [0, 0]}):
                raise Conflict("The task has changed.")

        try:
            await creation.create(self.fleet, request, prepare=prepare, bases=bases)
        except RoostError as error:
            if (now := self.db.get(TaskRow, task.id)).state == "working":
                self.change(now, decisions.next_vendor(now, f"{request['vendor']} did not start. {error}", now.pending))
        return None

    async def _resume(self, task: TaskRow) -> Changes | None:
        """A session that cannot be resumed gives way to a new one."""
        pane, environment = self._pane(task), await self._environment(task)
        if not self.change(task, {"resumes": task.resumes + 1, "pending": task.pending or wording.pending("task")}):
            return None
        try:
            await pane.resume(Caller(environment.variables, environment.umask))
        except RoostError:
            await self._let_go(pane)
        return None

    async def _follow(self, task: TaskRow) -> Changes | None:
        """A limit has moved its work to the next vendor, which takes over the task's name."""
        old = self._pane(task)
        new = self.fleet.panes[old.row.moved_to or 0]
        vendor = task.vendors.index(new.row.vendor) if new.row.vendor in task.vendors else task.vendor
        await old.stop()
        with self.db.transaction():
            queries.keep_turns(self.db, task.id, views.turns_of(self.db, old.row))
            vendors = [new.row.vendor if index == vendor else each for index, each in enumerate(task.vendors)]
            self.change(task, {"pane": new.id, "vendor": vendor, "vendors": vendors, "turns_seen": [0, 0], "why": None})
        await self.fleet.remove(old)
        if panes.id_of(self.db, task.name) is None:
            new.amend("pane.renamed", {"was": new.row.name}, name=task.name)
        return None

    async def _trust(self, task: TaskRow) -> None:
        await opening.trust(self._pane(task))

    async def _tell(self, task: TaskRow) -> None:
        """The prompt is queued in the transaction that takes it off the row, so it is sent once."""
        pane, pending = self._pane(task), task.pending
        assert pending
        await pane.catch_up()
        changeset = pane.work.changesets[0] if pane.work.changesets else self._changeset(task)
        text = await self._worded(task, pending, changeset)
        with self.db.transaction():
            if told := self.change(task, {"pending": None, "path": changeset.root}):
                self.db.update(changeset.row, title=task.title)
                for part in changeset.parts if task.upstreams and task.path is None else ():
                    if tree := part.worktree:
                        self.db.update(tree, upstream=task.upstreams.get(str(part.project().root)))
                for doubted in (each for each in pane.queue.unconfirmed() if each.state not in ("queued", "typing")):
                    pane.queue.cancel(doubted.id)
                failures.release(pane)
                if pending["about"] != "task" or pending["text"] or not self._is_already_told(task, pane):
                    (prompt,) = messages.enqueue(self.fleet, [pane], text, None)
                    self.change(told, {"prompt": prompt.id})
                for review in queries.reviews(self.db, task.id)[-1:]:
                    comments.withdraw(changeset, review.vendor, review.comments)
        await pane.catch_up()

    async def _worded(self, task: TaskRow, pending: Pending, changeset: Changeset) -> str:
        about, text = pending["about"], pending["text"]
        if about == "conflicts" or about == "check":
            with suppress(Conflict):  # there is no such problem any more, and the task's words will do
                text = await telling.problem(changeset, task.name, about)
        if pending["new_agent"] or about == "task" or not text:
            whole_task = wording.task(queries.text_of(self.db, task.id), begun=task.path is not None)
            return f"{whole_task}\n\n{text}" if text else whole_task
        return text

    def _is_already_told(self, task: TaskRow, pane: Pane) -> bool:
        """Its own prompt still waits, or has been taken since the task stood still. The user's do not count."""
        prompt, last = queries.own_prompt(self.db, task), turns.last(self.db, pane.id)
        if prompt is None or prompt.pane != pane.id:
            return False
        if last and last.id == prompt.turn:
            return last.id != task.turns_seen[0] and last.outcome in (None, "completed")
        return prompt.state in ("queued", "typing")

    async def _judge(self, task: TaskRow) -> Changes:
        if pane := self.fleet.panes.get(task.pane or 0):
            await pane.catch_up()
            await pane.work.checked()
        return {"finding": await judging.judge(self.landings, self._changeset(task), task)}

    async def _review(self, task: TaskRow) -> Changes | None:
        changeset = self._changeset(task)
        assert task.reviewer and task.finding
        asked = ReviewRow(
            changeset=changeset.id,
            task=task.id,
            author=task.first_pane,
            vendor=task.reviewer,
            revision="",
            sandbox=task.sandbox,
            branch="",
        )
        review = await self.reviews.begin(changeset, asked, await self._environment(task), self._backlog(task).team)
        return None if review.revision == task.finding["revision"] else {"state": "checking", "finding": None}

    async def _land(self, task: TaskRow) -> None:
        assert task.finding
        await self.landings.add(
            self._changeset(task), judging.land_options(task, task.finding["revision"]), await self._environment(task)
        )

    async def _push(self, task: TaskRow) -> Changes | None:
        assert task.finding
        changeset, caller = self._changeset(task), await self._environment(task)
        options = pushing.PushOptions(name=task.name, revision=task.finding["revision"], by_user=False, caller=caller)
        try:
            await self.forge.following.push(changeset, options)
        except WorkAtFault as fault:
            return decisions.refused_push(task, fault.message, fault.told)
        except NeedsUser as error:
            return decisions.stuck(task, error.message, error.fix)
        pull = self.forge.summary(changeset.id)
        return decisions.pushed(pull) if pull and not pull.waiting else None

    async def _relay(self, task: TaskRow) -> None:
        def deliver(text: str) -> bool:
            again: Changes = {"state": "waiting", "why": None, "finding": None, "sent_back": None}
            return self.change(task, again | {"pending": wording.pending("other", text)}) is not None

        changeset = self._changeset(task)
        if pull := self.forge.summary(changeset.id):
            await self.forge.following.relay(changeset, pull.work, deliver)

    async def _clean_up(self, task: TaskRow) -> Changes | None:
        """A dropped task's work is kept as a discarded worktree's is. Work that came after a landing stays."""
        await self.reviews.call_off(task.id)
        if pane := self.fleet.panes.get(task.pane or 0):
            await self._let_go(pane)
            return None
        why, tree = task.why, worktree_at(self.db, task.path or "")
        try:
            if tree and tree.branch == task.name and task.state == "dropped":
                discarded = await removing.discard(self.checkouts, tree, self.fleet.users)
                why = f"To get its work back: {discarded.restore}"
            elif tree and tree.branch == task.name:
                kept = (await pruning.prune_one(self.checkouts, tree, self.fleet.users))["kept"]
                why = kept and f"Its worktree stays. {kept}"
        except RoostError as error:
            why = f"Its worktree stays. {error}"
        return {"cleaned": True, "why": why, "cost": await views.cost(self.fleet.context, task)}

    async def _let_go(self, pane: Pane) -> None:
        """Remove a pane, and not take that for the user's doing."""
        pane.amend("pane.task", {"task": None}, task=None)
        await self.fleet.remove(pane)

    def _pane(self, task: TaskRow) -> Pane:
        if pane := self.fleet.panes.get(task.pane or 0):
            return pane
        raise NotFound("Its pane has been removed.")

    def _changeset(self, task: TaskRow) -> Changeset:
        if tree := worktree_at(self.db, task.path or ""):
            return self.checkouts.of_worktree(tree)
        raise Invalid("Its worktree has been removed.")

    def _starts(self, task: TaskRow) -> Starts:
        branches = {task.project: self._backlog(task).branch, **task.also}
        found = [(project.require(folder, self.fleet.context.paths), branch) for folder, branch in branches.items()]
        return [(each, each.settings.base or branch or "HEAD") for each, branch in found]

    def _backlog(self, task: TaskRow) -> BacklogRow:
        backlog = queries.backlog(self.db, task.project)
        assert backlog
        return backlog

    async def _environment(self, task: TaskRow) -> Environment:
        return await self.environments.of(self._backlog(task))
