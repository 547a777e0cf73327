"""How each repository's forge is reached: with the environment of the user who last pushed from it."""

import asyncio
import hashlib
import os
from collections import defaultdict
from collections.abc import Iterable

from roost.checkouts.git import Git
from roost.forge.remote import Remote
from roost.forge.services.service import ForgeRepository, PullTarget, Service
from roost.panes.context import Context
from roost.panes.kept_environments import KeptEnvironments, of_no_pane
from roost.sandbox.environment import MARK
from roost.sandbox.launcher import Environment

OF_THE_SHELL = ("PWD", "OLDPWD", "SHLVL", "_")  # these differ from one command to the next


class Connections:
    def __init__(self, context: Context) -> None:
        self.tag = f"forge:{context.paths.state}"  # marks the programs that would run on after a daemon's crash
        self._kept = KeptEnvironments(context, "forges")
        self._services: dict[tuple[str, ForgeRepository], tuple[Environment, Service]] = {}
        self._fetching = defaultdict[str, asyncio.Lock](asyncio.Lock)

    async def git(self, repository: str, caller: Environment | None = None) -> Git:
        """A phone has no environment to give. After a reboot, the daemon's is that of the user's first command."""
        given = of_no_pane(caller or await self._kept.find(_key(repository)) or Environment(os.environ))
        variables = {name: value for name, value in given.variables.items() if name not in OF_THE_SHELL}
        # With the mark, no program is taken from a project's folders on PATH, where an agent may have left one.
        environment = Environment(variables | {MARK: "1"}, given.umask).tagged(self.tag)
        return Git(repository, environment).without_hooks()

    async def keep(self, git: Git) -> None:
        """For polls and later pushes, once it is known to work."""
        key = _key(git.folder)
        if key not in self._kept.hosted() or await self._kept.find(key) != git.environment:
            await self._kept.keep(key, git.environment)

    async def release_all_but(self, repositories: Iterable[str]) -> None:
        for key in self._kept.hosted() - set(map(_key, repositories)):
            await self._kept.release(key)

    def remote(self, git: Git, target: PullTarget) -> Remote:
        return Remote(git, target, self._fetching[git.folder])

    def service(self, git: Git, repository: ForgeRepository) -> Service:
        """The same one each time, as it knows the rate limit and what has not changed."""
        from roost.forge.services.finding import connect

        known = self._services.get((git.folder, repository))
        if known is None or known[0] != git.environment:
            known = self._services[git.folder, repository] = git.environment, connect(repository, git.environment)
        return known[1]

    async def locate(self, git: Git, branch: str, onto: str) -> tuple[PullTarget, str]:
        """Where a branch goes, and the forge's name for the local branch `onto`."""
        from roost.forge.services.finding import find_target

        followed = await git.maybe("config", "--get", f"branch.{onto}.merge") or ""
        is_remote = await git.maybe("config", "--get", f"branch.{onto}.remote") != "."
        base = followed.removeprefix("refs/heads/") if is_remote and followed.startswith("refs/heads/") else onto
        return await find_target(git, branch, onto), base


def _key(repository: str) -> str:
    return hashlib.sha256(os.fsencode(repository)).hexdigest()[:8]
