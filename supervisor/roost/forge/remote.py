"""The git that talks to a forge, with the user's credentials. This is the only place where roost pushes.

It runs in the repository's main checkout and with no hook, so it reads no file and runs no program of an agent's.
"""

import asyncio
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from roost.checkouts.git import Git, TooSlow
from roost.errors import Conflict, RoostError
from roost.forge.services.service import PullTarget, SignedOut, Unreachable
from roost.sandbox.launcher import Outcome
from roost.text import excerpt

ASKING_LIMIT = 60  # seconds, where nothing is transferred
ANY_STATUS = range(256)
ONLY_THAT = ("--no-tags", "--no-recurse-submodules", "--no-write-fetch-head", "--no-auto-maintenance", "--no-prune")
SIGN_IN = re.compile(r"(?<=://)[^/\s@]+@")
NO_CREDENTIALS = re.compile(
    r"could not read (Username|Password)|Authentication failed|Permission denied \(|Host key verification failed"
)
NO_ACCESS = re.compile(
    r"(?i)error: 40[34]|permission to \S+ denied|permission denied for writing|repository .*not found"
)
PROTECTED = re.compile(r"(?i)protected|GH006|GH013")
KEPT = "The work is committed on its branch here."


def failure(step: str, remote: str, said: str) -> RoostError:
    """From what git said, when it did not get as far as a ref."""
    message = f'Could not {step}. git said: "{without_tokens(said)}"'
    if NO_CREDENTIALS.search(said):
        return SignedOut(message, f"roost cannot answer a prompt. See that `git fetch {remote}` asks nothing.")
    if NO_ACCESS.search(said):
        return SignedOut(message, "If you may not push there, fork the repository and add the fork as a remote.")
    return Unreachable(message, "Nothing is lost. Try again when the forge answers.")


def rejection(where: str, verdict: str, said: str) -> Conflict:
    """`verdict` is the end of the line that `git push --porcelain` has for the ref."""
    if verdict.startswith("[rejected]"):
        return Conflict(f"Someone pushed to {where} just now, so nothing was pushed.", f"{KEPT} Try again.")
    reasons = [line.removeprefix("remote:") for line in said.splitlines() if line.startswith("remote:")]
    words = without_tokens(" ".join([*reasons, verdict]))
    if PROTECTED.search(words):
        return Conflict(
            f'The branch {where} is protected, so nothing was pushed. The forge said: "{words}"',
            f"{KEPT} Meet the rule, or have it lifted for this branch.",
        )
    return Conflict(f'The forge rejected the push to {where}. It said: "{words}"', KEPT)


def without_tokens(said: str) -> str:
    """A remote's address may have a token in it."""
    return excerpt(SIGN_IN.sub("", said)[-1000:], 1000)


@dataclass(frozen=True)
class Remote:
    git: Git
    target: PullTarget
    fetching: asyncio.Lock  # the repository's, as two fetches fail on one ref

    def upstream(self, base: str) -> str:
        return f"refs/remotes/{self.target.base_remote}/{base}"

    async def fetch_base(self, base: str) -> str:
        """Returns its commit. The local branch stays where it is."""
        remote, ref = self.target.base_remote, self.upstream(base)
        async with self.fetching:
            done = await self._run(f"fetch {base}", ["fetch", *ONLY_THAT, "--", remote, f"+refs/heads/{base}:{ref}"])
        if b"couldn't find remote ref" in done.complaint:
            raise Conflict(f"{remote} has no branch {base} for a pull request to go into.", "Push that branch first.")
        self._require(done, f"fetch {base} from {remote}", remote)
        return await self.git.do("read the base", "rev-parse", "--verify", ref)

    async def tip(self, branch: str) -> str | None:
        """The commit at which the forge has the branch. The repository then has it too."""
        remote, ref, step = self.target.push_remote, f"refs/heads/{branch}", f"look for {branch} on the forge"
        fetched_from, pushed_to = [
            await self.git.do("read the remote", "remote", "get-url", *flags, "--", remote)
            for flags in ((), ["--push"])
        ]
        source = remote if fetched_from == pushed_to else pushed_to
        listing = self._require(await self._run(step, ["ls-remote", "--", source, ref], ASKING_LIMIT), step, remote)
        tip = next((line.split()[0] for line in listing.splitlines() if line.endswith(f"\t{ref}")), None)
        if tip and not await self.git.commit(tip):
            async with self.fetching:
                self._require(await self._run(step, ["fetch", *ONLY_THAT, "--", source, ref]), step, remote)
            if not await self.git.commit(tip):
                raise Unreachable(f"{remote}/{branch} moved while roost fetched it.", "Try again.")
        return tip

    async def fetch_head(self, number: int, head: str) -> None:
        """Of a pull request whose branch may have been deleted."""
        remote, step = self.target.base_remote, "fetch the pull request"
        if not await self.git.commit(head):
            done = await self._run(step, ["fetch", *ONLY_THAT, "--", remote, f"refs/pull/{number}/head"])
            self._require(done, step, remote)

    async def push(self, commit: str, branch: str, *, replacing: str | None) -> None:
        """It forces only with `replacing`, and then only if the branch is still at that commit."""
        remote, ref = self.target.push_remote, f"refs/heads/{branch}"
        step = f"push {branch} to {remote}"
        if (await self.git.common_dir() / "lfs/objects").is_dir():  # Git LFS would upload these from its hook
            self._require(await self._run(step, ["lfs", "push", "--", remote, commit]), step, remote)
        alone = ("--porcelain", "--no-verify", "--no-follow-tags", "--recurse-submodules=no")
        lease = [f"--force-with-lease={ref}:{replacing}"] if replacing else []
        async with self.fetching:
            done = await self._run(step, ["push", *alone, *lease, "--", remote, f"{commit}:{ref}"])
        for line in os.fsdecode(done.output).splitlines():
            if line.startswith("!\t") and "[remote failure]" not in line:
                raise rejection(f"{remote}/{branch}", line.split("\t")[-1], os.fsdecode(done.complaint))
        self._require(done, step, remote)

    async def _run(self, step: str, args: Sequence[str], limit: float | None = None) -> Outcome:
        git = replace(self.git, limit=limit or self.git.limit).setting(LANGUAGE="C")  # its words are read
        try:
            return await git.run(step, args, fine=ANY_STATUS)
        except TooSlow as error:
            raise Unreachable(error.message, "Nothing is lost. Try again when the forge answers.") from None

    @staticmethod
    def _require(done: Outcome, step: str, remote: str) -> str:
        if done.status:
            raise failure(step, remote, os.fsdecode(done.complaint))
        return os.fsdecode(done.output)
