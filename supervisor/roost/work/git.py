"""Running git, off the loop."""

import asyncio
import os
import shutil
import subprocess
import tempfile
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from roost.errors import RoostError
from roost.text import excerpt

TIME_LIMIT = 600  # seconds; a checkout runs the repository's hooks
# Inside a git hook these are set, and would beat `-C`.
ELSEWHERE = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX")


class GitFailed(RoostError):
    pass


class TooSlow(RoostError):
    pass


def fields(listing: str) -> list[str]:
    """What a command printed with `-z`."""
    return listing.split("\0")[:-1]


def joined(words: Iterable[str]) -> str:
    """For a command that reads with `-z`."""
    return "".join(f"{word}\0" for word in words)


@dataclass(frozen=True)
class Git:
    folder: str
    env: Mapping[str, str] = field(default_factory=lambda: os.environ, repr=False)
    umask: int = 0o022
    ours: Mapping[str, str] = field(default_factory=dict)  # variables that point git at an index or objects of roost's
    options: tuple[str, ...] = ()
    limit: float = TIME_LIMIT

    def at(self, folder: str | Path) -> "Git":
        return replace(self, folder=str(folder))

    def setting(self, **variables: str) -> "Git":
        return replace(self, ours={**self.ours, **variables})

    def configured(self, *settings: str) -> "Git":
        return replace(self, options=(*self.options, *(word for each in settings for word in ("-c", each))))

    @contextmanager
    def own_index(self, like: Path | None = None) -> Iterator["Git"]:
        """With a passing index in place of the user's: a copy of `like`, or an empty one."""
        with tempfile.TemporaryDirectory(prefix="roost-") as folder:
            if like and like.exists():
                shutil.copy2(like, f"{folder}/index")  # by its time, git knows which entries it must not trust
            # A split index would leave its shared part in the repository.
            yield self.setting(GIT_INDEX_FILE=f"{folder}/index").configured("core.splitIndex=false")

    async def run(self, step: str, *args: str, given: str = "", fine: Collection[int] = (0,)) -> tuple[int, str]:
        """Its exit status, which must be `fine`, and all that it prints. `step` follows "Could not" in an error."""
        env = {name: value for name, value in self.env.items() if name not in ELSEWHERE}
        try:
            done = await asyncio.to_thread(
                subprocess.run,
                ["git", "--no-optional-locks", *self.options, "-C", self.folder, *args],
                env={**env, **self.ours, "GIT_TERMINAL_PROMPT": "0"},
                umask=self.umask,
                input=os.fsencode(given),
                capture_output=True,
                timeout=self.limit,
            )
        except subprocess.TimeoutExpired:
            raise TooSlow(f"Could not {step}: git took more than {self.limit:g} s.") from None
        except OSError as error:
            raise RoostError(f"Could not {step}: git did not run ({error}).", "See that git is on PATH.") from None
        if done.returncode not in fine:
            said = excerpt(os.fsdecode(done.stderr[-1000:]), 1000) or f"exit status {done.returncode}"
            raise GitFailed(f'Could not {step}. git said: "{said}"')
        return done.returncode, os.fsdecode(done.stdout)

    async def do(self, step: str, *args: str, given: str = "") -> str:
        """What the command prints, less the last newline."""
        return (await self.run(step, *args, given=given))[1].removesuffix("\n")

    async def maybe(self, *args: str) -> str | None:
        """The same, where git's no is an answer."""
        try:
            return await self.do("read the repository", *args)
        except GitFailed:
            return None

    async def commit(self, revision: str) -> str | None:
        return await self.maybe("rev-parse", "--verify", "--quiet", f"{revision}^{{commit}}")

    async def tree(self, revision: str) -> str:
        return await self.do("read the repository", "rev-parse", "--verify", f"{revision}^{{tree}}")

    async def contains(self, revision: str, ancestor: str) -> bool:
        return await self.maybe("merge-base", "--is-ancestor", ancestor, revision) is not None

    async def branch(self) -> str | None:
        """The one that is checked out."""
        return await self.maybe("branch", "--show-current") or None

    async def worktrees(self) -> dict[str, list[str]]:
        """What git knows of each, such as `branch refs/heads/x` and `locked`, by path. The main one is first."""
        listing = await self.do("list the worktrees", "worktree", "list", "--porcelain")
        entries = (entry.split("\n") for entry in listing.strip("\n").split("\n\n"))
        return {first.removeprefix("worktree "): rest for first, *rest in entries}
