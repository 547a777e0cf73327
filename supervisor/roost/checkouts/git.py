"""Running git."""

import os
import shutil
import tempfile
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from roost.checkouts.location import Location
from roost.errors import RoostError
from roost.sandbox import launcher
from roost.sandbox.engine import outside_projects
from roost.sandbox.environment import MARK
from roost.sandbox.launcher import Environment, Outcome
from roost.sandbox.repository import NO_HOOKS
from roost.text import excerpt

TIME_LIMIT = 600  # seconds; git runs the repository's hooks and filters
# Inside a git hook these are set, and would point git at another repository.
ELSEWHERE = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX")
# With `submodule.recurse`, moving a worktree in which a submodule is not set up leaves it broken.
ALWAYS = ("--no-optional-locks", "-c", "submodule.recurse=false")
# The signs of what git is in the middle of.
IN_FILES = {"rebase-merge": "rebase", "rebase-apply": "rebase", "MERGE_HEAD": "merge"}
IN_REFS = {"CHERRY_PICK_HEAD": "cherry-pick", "REVERT_HEAD": "revert"}
WARY = ("-c", "core.fsmonitor=false", "-c", "diff.ignoreSubmodules=dirty")
WARY_ENV = {"PYTHONSAFEPATH": "1"}  # or a filter such as `python -m nbstripout` imports from the checkout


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


def literal(paths: Iterable[str]) -> list[str]:
    """As pathspecs that match nothing else."""
    return [f":(literal){path}" for path in paths]


@dataclass(frozen=True)
class Git:
    folder: str
    environment: Environment
    ours: Mapping[str, str] = field(default_factory=dict)  # variables that point git at an index or objects of roost's
    options: tuple[str, ...] = ()
    limit: float = TIME_LIMIT

    @property
    def wary(self) -> bool:
        """It is for a sandboxed agent's work, where any nested repository may have settings that the agent wrote."""
        return bool(self.environment.variables.get(MARK))

    def at(self, folder: str | Path) -> "Git":
        return replace(self, folder=str(folder))

    def inside(self, path: str) -> "Git":
        """For a submodule or a nested repository. Where none is there, it fails and does not find this one."""
        folder = os.path.join(self.folder, path.rstrip("/"))
        inner = Git(folder, self.environment, limit=self.limit).configured("core.fsmonitor=false")
        return inner.setting(GIT_CEILING_DIRECTORIES=os.path.dirname(folder), GIT_NO_LAZY_FETCH="1")

    def without_files(self, git_dir: Path) -> "Git":
        """For the commits of a repository whose checkout may be gone."""
        other = Git("/", self.environment, limit=self.limit).configured("core.fsmonitor=false")
        return other.setting(GIT_DIR=str(git_dir), GIT_WORK_TREE=str(git_dir), GIT_NO_LAZY_FETCH="1")

    def setting(self, **variables: str) -> "Git":
        return replace(self, ours={**self.ours, **variables})

    def configured(self, *settings: str) -> "Git":
        return replace(self, options=(*self.options, *(word for each in settings for word in ("-c", each))))

    def without_hooks(self) -> "Git":
        return self.configured(*NO_HOOKS)

    @contextmanager
    def own_index(self, like: Path | None = None) -> Iterator["Git"]:
        """With a passing index in place of the user's: a copy of `like`, or an empty one."""
        with tempfile.TemporaryDirectory(prefix="roost-") as folder:
            if like and like.exists():
                shutil.copy2(like, f"{folder}/index")  # by its time, git knows which entries it must not trust
            # A split index would leave its shared part in the repository.
            yield self.setting(GIT_INDEX_FILE=f"{folder}/index").configured("core.splitIndex=false")

    async def run(
        self, step: str, args: Sequence[str], given: str = "", fine: Collection[int] = (0,), first: int | None = None
    ) -> Outcome:
        """Its status must be `fine`, unless it was cut after its `first` bytes. `step` follows "Could not"."""
        kept = {name: value for name, value in self.environment.variables.items() if name not in ELSEWHERE}
        if self.wary and "PATH" in kept:  # it may lead into the checkout, where the agent could have left a git
            kept["PATH"] = outside_projects(kept["PATH"])
        kept |= WARY_ENV if self.wary else {}
        environment = replace(self.environment, variables={**kept, **self.ours, "GIT_TERMINAL_PROMPT": "0"})
        argv = ["git", *ALWAYS, *(WARY if self.wary else ()), *self.options, "-C", self.folder, *args]
        try:
            done = await launcher.run(argv, "/", environment, limit=self.limit, given=os.fsencode(given), first=first)
        except OSError as error:
            raise RoostError(f"Could not {step}: git did not run ({error}).", "See that git is on PATH.") from None
        if done.cut or done.status in fine:
            return done
        if done.status is None:
            raise TooSlow(f"Could not {step}: git took more than {self.limit:g} s.")
        said = excerpt(os.fsdecode(done.complaint[-1000:]), 1000) or f"exit status {done.status}"
        raise GitFailed(f'Could not {step}. git said: "{said}"')

    async def do(self, step: str, *args: str, given: str = "", fine: Collection[int] = (0,)) -> str:
        """What the command prints, less the last newline."""
        return os.fsdecode((await self.run(step, args, given, fine)).output).removesuffix("\n")

    async def maybe(self, *args: str) -> str | None:
        """The same, where git's no is an answer."""
        try:
            return await self.do("read the repository", *args)
        except GitFailed:
            return None

    async def commits(self, *names: str) -> list[str | None]:
        """Each name's commit, or None."""
        asked = "".join(f"{name}^{{commit}}\n" for name in names)
        found = await self.do("read the repository", "cat-file", "--batch-check=%(objectname)", given=asked)
        return [None if " " in line else line for line in found.split("\n")]

    async def commit(self, revision: str) -> str | None:
        return await self.maybe("rev-parse", "--verify", "--quiet", f"{revision}^{{commit}}")

    async def tree(self, revision: str) -> str:
        return await self.do("read the repository", "rev-parse", "--verify", f"{revision}^{{tree}}")

    async def contains(self, revision: str, ancestor: str) -> bool:
        return revision == ancestor or await self.maybe("merge-base", "--is-ancestor", ancestor, revision) is not None

    async def branch(self) -> str | None:
        """The one that is checked out."""
        return await self.maybe("branch", "--show-current") or None

    async def under_way(self, location: Location) -> str | None:
        """What git is in the middle of here, if anything. With reftable, only git can read its refs."""
        for name, what in IN_FILES.items():
            if (location.git_dir / name).exists():
                return what
        found = zip(IN_REFS.values(), await self.commits(*IN_REFS), strict=True)
        return next((what for what, commit in found if commit), None)

    async def ignored(self, paths: Collection[str]) -> set[str]:
        """Those that the rules for ignoring name, tracked or not."""
        if not paths:
            return set()
        asked = joined(f"./{path}" for path in paths)  # or a name that begins with a colon would be a pattern
        command = ("check-ignore", "--no-index", "-z", "--stdin")
        printed = await self.do("read what is ignored", *command, given=asked, fine=(0, 1))
        return {path.removeprefix("./") for path in fields(printed)}

    async def common_dir(self) -> Path:
        return Path(await self.do("find the repository", "rev-parse", "--path-format=absolute", "--git-common-dir"))

    async def main_worktree(self) -> str:
        """Its path, by which roost knows the repository."""
        return next(iter(await self.worktrees()))

    async def worktrees(self) -> dict[str, list[str]]:
        """What git knows of each, such as `branch refs/heads/x` and `locked`, by path. The main one is first."""
        listing = await self.do("list the worktrees", "worktree", "list", "--porcelain", "-z")
        entries = (entry.split("\0") for entry in listing.strip("\0").split("\0\0"))
        return {first.removeprefix("worktree "): rest for first, *rest in entries}
