"""From an admitted revision to the commit that is to be pushed, with the landing's own hooks, check and catching up."""

import os
import shlex
from collections.abc import Sequence
from dataclasses import replace

from roost.checkouts import commits, confining, diffs, hooks, merging, store, wording
from roost.checkouts.changeset import Changeset
from roost.checkouts.commits import HookRefused
from roost.checkouts.git import Git, GitFailed
from roost.checkouts.landing import clean_checkout, preparing, publishing
from roost.checkouts.landing.queue import Landings
from roost.checkouts.rows import Landing
from roost.checkouts.snapshots import as_commit
from roost.errors import Conflict
from roost.forge import description
from roost.forge.services.service import PullTarget
from roost.sandbox.launcher import Environment
from roost.text import inert


class WorkAtFault(Conflict):
    """Its agent could mend this, and `told` says how."""

    def __init__(self, message: str, fix: str = "", told: str | None = None) -> None:
        super().__init__(message, fix)
        self._told = told

    @property
    def told(self) -> str:
        return self._told or inert(f"Your work cannot be pushed as it is. {self.message}")


class NeedsUser(Conflict):
    """Only the user may push this, and its `fix` says how."""


class Committing:
    """One repository's part. Its git has the agent's environment, and runs hooks as a landing does."""

    def __init__(self, changeset: Changeset, plan: Landing, git: Git) -> None:
        self.changeset, self.plan, self.git = changeset, plan, git
        self.result = plan.head  # the commit that the worktree is at
        self.notes: list[str] = []

    @classmethod
    async def begin(cls, changeset: Changeset, plan: Landing, environment: Environment) -> "Committing":
        location, paths = changeset.checkout.location, changeset.services.paths
        await store.hand_over(changeset.git(), location, plan.tree, plan.head)
        git = await hooks.for_agents_work(Git(plan.path, environment), location, changeset.project(), paths)
        return cls(changeset, plan, git)

    async def commit(self, base: str, tip: str | None, message: str | None, offered: str | None) -> str:
        """`base` and `tip` are where the forge has the two branches. What it already has is never squashed."""
        git, plan = self.git, self.plan
        parents = own = [each for each in (plan.head, plan.merging) if each]
        before = [] if plan.squash else await self._before_refused(offered, tip)
        if plan.squash or before:
            self.plan, trial = replace(plan, squash=True), await as_commit(git, plan.tree, *own)
            there = [found for each in (tip, base) if each and (found := await git.maybe("merge-base", trial, each))]
            shared = [*before, *there]
            needed = (await git.do("read its commits", "merge-base", "--independent", *shared)).split()
            parents = [each for each in dict.fromkeys(shared) if each in needed]
            self.notes += [plan.note] if plan.note and plan.head not in parents else []
        if len(parents) == 1 and await git.tree(parents[0]) == plan.tree:
            return parents[0]
        if not message and len(parents) > 1:
            message = f"Merge branch '{plan.onto}' into {plan.branch}"
        since = replace(plan, files=await diffs.files(git, parents[0], plan.tree))
        try:
            await commits.pass_pre_commit(git, self.changeset.checkout.location, plan.tree)
        except HookRefused as error:
            raise WorkAtFault(error.message, error.fix) from None
        try:
            return await commits.commit(git, plan.tree, parents, message or preparing.default_message(since))
        except GitFailed:
            if message or not tip or not (earlier := await description.messages(git, base, tip)):
                raise
        # A commit-msg hook that demands some form has already let this subject pass.
        return await commits.commit(git, plan.tree, parents, description.title(earlier, plan.branch))

    async def _before_refused(self, offered: str | None, tip: str | None) -> list[str]:
        """The parents of roost's own last commit, if that was not pushed and the work has changed since.

        What it was refused for may be a secret, which must not go out in the history.
        """
        git = self.git
        if not offered or not await git.contains(self.plan.head, offered) or await git.tree(offered) == self.plan.tree:
            return []
        if tip and await git.contains(tip, offered):
            return []
        return (await git.do("read its commits", "rev-parse", f"{offered}^@")).split()

    async def past_merge(self, work: str, squash: merging.Squash) -> str:
        """The work, with the commit that the forge made of its last pull request."""
        git, (head, merged_as) = self.git, squash
        if (merged := await merging.merge(git, work, await squash.as_merge(git))).conflicts:
            return work
        parents = [work, merged_as, *([] if await git.contains(work, head) else [head])]
        return await commits.commit(
            git, merged.tree, parents, f"Merge branch '{self.plan.onto}' into {self.plan.branch}"
        )

    async def merged_with(self, work: str, tip: str, where: str) -> str:
        """With the commits that someone else has pushed to the branch."""
        if await self.git.contains(tip, work):
            return tip
        if (merged := await merging.merge(self.git, work, tip)).conflicts:
            raise NeedsUser(
                f"Someone else's commits on {where} conflict with the work, in: {diffs.listed(merged.conflicts)}.",
                merging_advice(self.plan, tip),
            )
        return await commits.commit(self.git, merged.tree, [work, tip], f"Merge {where} into {self.plan.branch}")

    async def catch_up(self, work: str, result: str) -> None:
        """Move the worktree's branch, so that the agent's next commit builds on what is pushed."""
        checkout, plan = self.changeset.checkout, self.plan

        async def move() -> None:
            checkout.check_not_landing()
            checkout.check_nobody_works()
            kept = await publishing.catch_up(self.git, checkout, plan, work, result)
            parted = await confining.update_clone(checkout.services.paths, checkout.location)
            self.notes += filter(None, (kept, parted))

        if result != plan.head:
            await checkout.do(move)
            self.result = result

    async def to_check(self) -> clean_checkout.CommitToCheck:
        """One that is not pushed may have files that no commit has."""
        git, commit = Git(self.git.folder, self.git.environment), self.result
        if commit == self.plan.head and await git.tree(commit) != self.plan.tree:
            commit = await as_commit(git, self.plan.tree, commit)
        return clean_checkout.CommitToCheck.of(self.changeset, commit, git)

    async def pass_pre_push(self, target: PullTarget, tip: str | None) -> None:
        """The push itself has the user's credentials, and runs no hook. `git hook run` has no input before 2.40."""
        step, ref = "push, as its pre-push hook refused", f"refs/heads/{self.plan.branch}"
        hook = await self.git.do(step, "rev-parse", "--path-format=absolute", "--git-path", "hooks/pre-push")
        if os.access(hook, os.X_OK):
            git = self.git.configured(f"alias.roost-hook=!{shlex.quote(hook)} >&2").setting(GIT_LFS_SKIP_PUSH="1")
            line = f"{ref} {self.result} {ref} {tip or '0' * len(self.result)}\n"
            try:
                await git.do(step, "roost-hook", target.push_remote, target.head.url, given=line)
            except GitFailed as error:
                raise WorkAtFault(error.message) from None


async def pass_check(landings: Landings, every: Sequence[Committing]) -> None:
    parts = [await each.to_check() for each in every]
    if not clean_checkout.has_check(parts):
        return
    verdict = await landings.check_apart(parts)
    every[0].changeset.note("check.ended", verdict=verdict)
    if not verdict["passed"]:
        said = "\n".join(verdict["output"].splitlines()[-20:]) or "It printed nothing."
        raise WorkAtFault(f"The check failed, so nothing was pushed.\n{said}", told=wording.failed_check(verdict))


def merging_advice(plan: Landing, tip: str) -> str:
    merge = shlex.join(["git", "-C", plan.path, "merge", tip[:12]])
    return f"To take them in, run `{merge}`, and then `roost pr {plan.name} --revision latest`."
