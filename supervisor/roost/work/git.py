"""Running git, off the loop."""

import asyncio
import os
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass, field

from roost.errors import RoostError
from roost.text import excerpt

TIME_LIMIT = 600  # seconds; a checkout runs the repository's hooks
# Inside a git hook these are set, and would beat `-C`.
ELSEWHERE = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX")


class GitFailed(RoostError):
    pass


@dataclass(frozen=True)
class Git:
    folder: str
    env: Mapping[str, str] = field(default_factory=lambda: os.environ, repr=False)
    umask: int = 0o022

    async def do(self, step: str, *args: str) -> str:
        """What the command prints. `step` says what it is for, to follow "Could not"."""
        env = {name: value for name, value in self.env.items() if name not in ELSEWHERE}
        try:
            done = await asyncio.to_thread(
                subprocess.run,
                ["git", "--no-optional-locks", "-C", self.folder, *args],
                env=env | {"GIT_TERMINAL_PROMPT": "0"},
                umask=self.umask,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                errors="surrogateescape",
                timeout=TIME_LIMIT,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise RoostError(f"Could not {step}: git did not run ({error}).", "See that git is on PATH.") from None
        if done.returncode:
            said = excerpt(done.stderr[-1000:], 1000) or f"exit status {done.returncode}"
            raise GitFailed(f'Could not {step}. git said: "{said}"')
        return done.stdout.removesuffix("\n")

    async def maybe(self, *args: str) -> str | None:
        """The same, where git's no is an answer."""
        try:
            return await self.do("read the repository", *args)
        except GitFailed:
            return None

    async def commit(self, revision: str) -> str | None:
        return await self.maybe("rev-parse", "--verify", "--quiet", f"{revision}^{{commit}}")

    async def worktrees(self) -> dict[str, list[str]]:
        """What git knows of each, such as `branch refs/heads/x` and `locked`, by path. The main one is first."""
        listing = await self.do("list the worktrees", "worktree", "list", "--porcelain")
        entries = (entry.split("\n") for entry in listing.strip("\n").split("\n\n"))
        return {first.removeprefix("worktree "): rest for first, *rest in entries}
