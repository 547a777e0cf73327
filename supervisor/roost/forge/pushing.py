"""Pushing a revision, and opening or updating its pull requests.

Every repository's part is committed and checked before any is pushed. It may be cut off anywhere and be done again.
"""

import asyncio
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Literal, NamedTuple

from roost import shapes
from roost.checkouts import bases, diffs, revisions
from roost.checkouts.changeset import Changeset
from roost.checkouts.landing import admission
from roost.checkouts.revisions import Revision, Whole
from roost.checkouts.rows import Landing
from roost.errors import Conflict, Invalid, RoostError
from roost.forge import decisions, description
from roost.forge.committing import Committing, NeedsUser, WorkAtFault, merging_advice, pass_check
from roost.forge.connections import Connections
from roost.forge.polling import Polling
from roost.forge.recorder import PullRecorder, target_of
from roost.forge.remote import Remote
from roost.forge.services.service import Pull, Service
from roost.records import pulls
from roost.records.pulls import PullRow, PullWork
from roost.sandbox.launcher import Environment


@dataclass(frozen=True, kw_only=True)
class PushOptions:
    name: str
    revision: str | None
    by_user: bool  # otherwise nobody has read the work, and nobody is there to merge other people's commits
    title: str | None = None
    body: str | None = None
    draft: bool = False
    follow: bool = False  # from now on
    check: bool = True
    caller: Environment | None = None


@dataclass(frozen=True, kw_only=True)
class TaskTerms:
    """What the backlog says of work that is a task's."""

    follow: bool  # a pull request that is opened for it is followed
    issue: str | None  # the address of the one that a merge closes


class AdmittedPush(NamedTuple):
    whole: Whole
    plans: dict[Changeset, Landing]  # as they would land


@dataclass(frozen=True)
class PushPart:
    """One repository's part, and how the forge has it."""

    changeset: Changeset
    plan: Landing
    row: PullRow
    remote: Remote
    service: Service
    base: str  # the commit
    tip: str | None  # of the branch
    pull: Pull | None  # that is open

    @property
    def where(self) -> str:
        return f"{self.remote.target.push_remote}/{self.row.branch}"


class Pushing:
    def __init__(self, recorder: PullRecorder, connections: Connections, polling: Polling) -> None:
        self.recorder, self.db, self.connections, self.polling = recorder, recorder.db, connections, polling
        self.task_of: Callable[[Changeset], TaskTerms | None] = lambda _: None
        self.locks = defaultdict[int, asyncio.Lock](asyncio.Lock)  # by the first changeset; a caller holds it

    def register(self, changeset: Changeset, name: str) -> PullWork:
        new = PullWork(changeset=changeset.id, author=changeset.row.author, name=name, changed_at=time.time())
        work = pulls.work_of(self.db, changeset.id) or self.db.insert(new)
        return self.recorder.change(work, name=name, author=new.author)

    async def push(self, changeset: Changeset, options: PushOptions) -> shapes.Pushed:
        description.check_given(options.title, options.body)
        if changeset.worktree is None:
            raise Invalid(f"{options.name} has no worktree to push.", "`roost new VENDOR --worktree` makes one.")
        work, shown = self.register(changeset, options.name), changeset.row.shown
        admitted = await changeset.do_in_all(partial(self._admit, changeset, work, options))
        any_open = any(row.state == "open" for row in pulls.of_work(self.db, work.id))
        if not (going := await self._parts_to_push(admitted, work, options, any_open=any_open)):
            raise _all_merged(options.name)
        made: dict[Changeset, Committing] = {}
        for part in going:
            with part.changeset.named_in_errors():
                made[part.changeset] = await self._commit(part, options)
                await self._check_may_go_unread(part, made[part.changeset].result, options)
        await self._check(admitted.plans, going, made, options)
        if not any_open:
            self.recorder.change(work, followed=False)
            options = replace(options, follow=options.follow or bool((task := self.task_of(changeset)) and task.follow))
        pushed = await self._publish_all(going, made, options)
        work, notes = self._finish(work, options, shown), [note for each in made.values() for note in each.notes]
        if options.draft and any(part.pull and not part.pull.draft for part in going):
            notes.append("--draft is for a new pull request, so the open one is no draft.")
        return shapes.Pushed(
            number=pushed[0]["number"],
            url=pushed[0]["url"],
            revision=admitted.whole.id,
            files=[file for part in going for file in diffs.under(part.changeset.prefix, part.plan.files)],
            following=work.followed,
            pulls=pushed,
            note=" ".join(notes) or None,
        )

    async def take_in(self, changeset: Changeset, row: PullRow) -> None:
        """Bring the commits that someone else has pushed into one repository's worktree. Nothing is pushed."""
        work, first = self.recorder.work(row), changeset.parts[0]
        options = PushOptions(name=work.name, revision=revisions.LATEST, by_user=False, check=False)
        admitted = await first.do_in_all(partial(self._admit, first, work, options))
        await self._commit(await self._find(changeset, work, admitted.plans[changeset], options), options)

    async def has_unpushed(self, changeset: Changeset) -> bool:
        """Whether any of its worktrees has work that the forge lacks."""
        for part, revision in (await revisions.of_all(changeset)).parts.items():
            git, row, head = part.git(), pulls.of_changeset(self.db, part.id), revision.now["head"]
            there = [revision.span.old, *([row.head, *row.ours[-1:]] if row else [])]
            if not head or await git.tree(head) != await git.tree(revision.span.new):
                return True
            if not any([await git.contains(each, head) for each in there if each]):
                return True
        return False

    async def _admit(self, changeset: Changeset, work: PullWork, options: PushOptions) -> AdmittedPush:
        """A diff that was read holds one push to it, as it does one landing."""
        changeset.checkout.check_nobody_works()
        whole, shown = await revisions.of_all(changeset), changeset.row.shown
        seen = revisions.expected(options.revision, None if shown == work.shown else shown)
        look = f"Nothing was pushed. Read `roost diff {options.name}` again, or pass --revision latest."
        await revisions.check_unchanged(changeset, seen, whole, look)
        spans = {part: revision.span for part, revision in whole.parts.items()}
        if not any([x.left_out or await diffs.changes(part.git(), x.old, x.new) for part, x in spans.items()]):
            if any(row.state == "merged" for row in pulls.of_work(self.db, work.id)):
                raise _all_merged(options.name)
            raise Conflict(f"There is nothing to push: {options.name} has no changes from its base.")
        asked = admission.LandOptions(
            options.name, work.author, whole.id, None, squash=False, check=options.check, remove=False
        )
        try:
            plans = (await admission.admit(changeset, asked)).parts
        except admission.MarkersLeft as error:
            raise WorkAtFault(error.message, "Resolve them first.") from None
        return AdmittedPush(whole, dict(zip(whole.parts, plans, strict=True)))

    async def _parts_to_push(
        self, admitted: AdmittedPush, work: PullWork, options: PushOptions, *, any_open: bool
    ) -> list[PushPart]:
        going: list[PushPart] = []
        for each, plan in admitted.plans.items():
            if not await self._stays_here(each, plan, in_passing=any_open and not options.by_user):
                with each.named_in_errors():
                    going.append(part := await self._find(each, work, plan, options))
                    await self._check_carries_nothing_else(part, admitted.whole.parts[each])
        return going

    async def _stays_here(self, changeset: Changeset, plan: Landing, *, in_passing: bool) -> bool:
        """Whether a repository has nothing for a pull request. A mend for another reopens none that was closed."""
        git, row = changeset.git(), pulls.of_changeset(self.db, changeset.id)
        if row and row.state == "open":
            return False
        if row and row.state == "merged" and row.head and await git.contains(row.head, plan.head):
            return await git.tree(plan.head) == plan.tree
        return not plan.files or bool(row and row.state == "closed" and in_passing)

    async def _find(self, changeset: Changeset, work: PullWork, plan: Landing, options: PushOptions) -> PushPart:
        git, row = (
            await self.connections.git(plan.repository, options.caller),
            pulls.of_changeset(self.db, changeset.id),
        )
        if row and row.state == "open":
            target, base = target_of(row), row.base
        else:
            target, base = await self.connections.locate(git, plan.branch, plan.onto)
            if target.head == target.base and plan.branch in (base, target.default_branch):
                raise Conflict(f"A push would change {plan.branch} itself.", "Do the work on a branch of its own.")
        remote, service = self.connections.remote(git, target), self.connections.service(git, target.base)
        pull = await service.find_pull(target.head, plan.branch)
        if row and row.state == "open":
            await self.connections.keep(git)
            if row.number and not (pull and pull.number == row.number):
                await self._refuse_ended(row, service, row.number, plan.name)
        base = pull.base if pull else base
        commit, tip = await remote.fetch_base(base), await remote.tip(plan.branch)
        if (tree := changeset.worktree) and tree.upstream != remote.upstream(base):
            self.db.update(tree, upstream=remote.upstream(base))
        row = row or self.db.insert(
            PullRow(work=work.id, changeset=changeset.id, repository=plan.repository, branch=plan.branch)
        )
        if tip and tip not in row.ours and row.number is None and not options.by_user:
            raise NeedsUser(
                f"{target.push_remote} already has a branch {plan.branch}, which roost did not push.",
                f"Delete or rename it there, or if the work belongs on it, run `roost pr {options.name}`.",
            )
        theirs = row.theirs if tip in row.ours else tip
        row = self.recorder.change(row, target=asdict(target), base=base, theirs=theirs)
        return PushPart(changeset, plan, row, remote, service, commit, tip, pull)

    async def _refuse_ended(self, row: PullRow, service: Service, number: int, name: str) -> None:
        """It has ended since the last poll, and whoever asked does not know that."""
        row = await self.polling.take_in(row, (await service.poll([number])).get(number))
        if row.state == "open":
            raise Conflict(f"Pull request #{number} no longer comes from {row.branch}, so nothing was pushed.")
        raise Conflict(
            f"Pull request #{number} has been {row.state}, so nothing was pushed.", f"`roost pr {name}` opens another."
        )

    async def _check_carries_nothing_else(self, part: PushPart, revision: Revision) -> None:
        """What the diff is compared with is in no diff that was shown."""
        git, onto, there = part.changeset.git(), part.plan.onto, f"{part.remote.target.base_remote}/{part.row.base}"
        tree = part.changeset.worktree
        assert tree and revision.base
        published = [each for each in (part.base, part.tip, tree.merged) if each]
        for shared in revision.base.shared:
            if not any([await git.contains(each, shared) for each in published]):
                raise Conflict(
                    f"The work is built on commits of {onto} that {there} lacks, and a push would publish them.",
                    f"Nothing was pushed. Push {onto} first, or rebase the worktree on {there}.",
                )

    async def _commit(self, part: PushPart, options: PushOptions) -> Committing:
        """Its `result` is the commit that the branch is to be at, which has all there that roost did not push."""
        changeset, row, tip = part.changeset, part.row, part.tip
        committing = await Committing.begin(changeset, part.plan, self._environment(changeset, options))
        git, title = committing.git, None if part.pull else changeset.parts[0].row.title
        tree = changeset.worktree if row.state == "merged" else None
        published = tree.merged if tree and not tip else tip  # a forge may delete the branch as it merges it
        work = result = await committing.commit(part.base, published, options.title or title, row.offered)
        if tree and (squash := await bases.squashed(part.remote.git, tree, work, [part.base])):
            result = await committing.past_merge(work, squash)
        if tip and row.theirs and not await git.contains(result, row.theirs):
            is_behind = await git.contains(tip, work)
            was_added_to = await git.contains(tip, row.ours[-1] if row.ours else part.plan.head)
            if not (part.pull and tip == row.theirs and (is_behind or (was_added_to and not options.by_user))):
                await committing.catch_up(work, work)
                raise NeedsUser(
                    f"{part.where} has commits that roost did not push, and that the work lacks. Nothing was pushed.",
                    merging_advice(part.plan, tip),
                )
            result = await committing.merged_with(result, tip, part.where)
            committing.notes.append(f"The worktree now has the commits that someone else added to {part.where}.")
        if work not in (part.plan.head, tip):
            self.recorder.change(row, offered=work)
        await committing.catch_up(work, result)
        return committing

    async def _check_may_go_unread(self, part: PushPart, commit: str, options: PushOptions) -> None:
        if options.by_user or not (touched := decisions.needs_reading(diffs.paths(part.plan.files))):
            return
        since = await diffs.changes(part.changeset.git(), part.tip or part.base, commit)
        if unread := [each.path for each in since if each.path in touched]:
            raise NeedsUser(
                f"The work changes how it is checked, in {diffs.listed(unread)}, so roost does not push it unread.",
                f"Read `roost diff {options.name}`, and if it is right, `roost pr {options.name}`.",
            )

    async def _check(
        self,
        plans: dict[Changeset, Landing],
        going: list[PushPart],
        made: dict[Changeset, Committing],
        options: PushOptions,
    ) -> None:
        """A check sees the other repositories as the revision has them, also those that are not pushed."""
        if not (moving := [part for part in going if made[part.changeset].result != part.tip]):
            return
        if options.check:
            every = [
                made.get(each) or await Committing.begin(each, plan, self._environment(each, options))
                for each, plan in plans.items()
            ]
            await pass_check(self.recorder.context.landings, every)
        for part in moving:
            await made[part.changeset].pass_pre_push(part.remote.target, part.tip)

    def _environment(self, changeset: Changeset, options: PushOptions) -> Environment:
        return changeset.environment(options.caller).tagged(self.connections.tag)

    async def _publish_all(
        self, going: list[PushPart], made: dict[Changeset, Committing], options: PushOptions
    ) -> list[shapes.PushedTo]:
        pushed: list[shapes.PushedTo] = []
        for part in going:
            try:
                with part.changeset.named_in_errors():
                    pushed.append(await self._publish(part, made[part.changeset].result, options))
            except RoostError as error:
                if urls := " and ".join(each["url"] for each in pushed):
                    error.reword(f"Part of the work is in {urls}. {error.message}")
                raise
        return pushed

    async def _publish(self, part: PushPart, commit: str, options: PushOptions) -> shapes.PushedTo:
        row, tip, git = part.row, part.tip, part.remote.git
        action: Literal["opened", "updated", "none"] = "none"
        if commit != tip:
            self.recorder.change(row, ours=[*(each for each in row.ours if each != commit), commit])
            await self.db.flush()
            forced = tip and not await git.contains(commit, tip)
            await part.remote.push(commit, row.branch, replacing=tip if forced else None)
            if part.pull:
                now = self.db.get(PullRow, row.id)
                self.recorder.change(row, **decisions.after_push(now, commit, tip, time.time()))
            action = "updated"
        if part.pull is None:
            pull, action = await self._open(part, commit, options), "opened"
        elif options.title is None and options.body is None:
            pull = part.pull
        else:
            body = None if options.body is None else self._closing(part, options.body)
            pull, action = await part.service.update_pull(part.pull.number, options.title, body), "updated"
        row = self.db.get(PullRow, row.id)
        known: decisions.Changes = {"url": pull.url, "title": pull.title, "draft": pull.draft}
        if row.number != pull.number or (row.state != "open" and row.state == part.row.state):
            known |= decisions.after_push(row, commit, tip, time.time())
            known |= {"number": pull.number, "state": "open", "review": None, "merged_as": None, "comments": []}
        with self.db.transaction():
            row = self.recorder.change(row, **known)
            if options.follow:
                self.recorder.change(self.recorder.work(row), followed=True)
        self.polling.watch(row)
        await self.connections.keep(git)
        return shapes.PushedTo(number=pull.number, url=pull.url, action=action, commit=commit)

    async def _open(self, part: PushPart, commit: str, options: PushOptions) -> Pull:
        git, target, row = part.remote.git, part.remote.target, part.row
        merged = await git.commit(row.head) if row.state == "merged" and row.head else None
        messages = await description.messages(git, part.base, commit, merged)
        title = options.title or part.changeset.parts[0].row.title or description.title(messages, row.branch)
        body = options.body
        if body is None:
            body = await description.template(git, part.base, target.base.kind) or description.summary(messages)
        return await part.service.open_pull(
            target.head, row.branch, row.base, title, self._closing(part, body), options.draft
        )

    def _closing(self, part: PushPart, body: str) -> str:
        task = self.task_of(part.changeset)
        return description.closing(body, task.issue if task else None, part.remote.target.base)

    def _finish(self, work: PullWork, options: PushOptions, shown: str | None) -> PullWork:
        work = self.recorder.work(work)
        changes: decisions.Changes = {"pushes": work.pushes + 1, "mending": None, "sent_back": None, "why": None}
        if options.by_user:
            changes |= {"shown": shown, "rounds": 0, "halted": None}
        return self.recorder.change(work, **changes)


def _all_merged(name: str) -> Conflict:
    return Conflict(f"There is nothing to push: the pull request of {name} was merged with all its work.")
