"""A changeset: all the work in a worktree, or in any other checkout all that has changed since one author came.

Work that spans repositories has one for each, its `parts`. Their worktrees are side by side, so a path in a further
repository is written as it would be from the first: `../library/README.md`.
"""

import asyncio
import os
import re
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import AsyncExitStack, contextmanager
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

from roost.checkouts import bases, import_path, project, queries, snapshots, store
from roost.checkouts.attachment import check_attached
from roost.checkouts.bases import Base
from roost.checkouts.checkout import Author, Checkout
from roost.checkouts.git import Git
from roost.checkouts.rows import ChangesetRow, Snapshot, Worktree
from roost.errors import NotFound, RoostError
from roost.sandbox.environment import MARK
from roost.sandbox.launcher import Environment

T = TypeVar("T")
TIME_LIMIT = 20  # seconds for each git command of a checkpoint, for which a prompt may be waiting
HARMLESS = re.compile(
    r"PATH|HOME|USER|LOGNAME|SHELL|LANG|LC_\w+|TZ|TMPDIR|XDG_\w+|VIRTUAL_ENV|EMAIL|GNUPGHOME|SSH_AUTH_SOCK"
    r"|GIT_(AUTHOR|COMMITTER)_(NAME|EMAIL)|GIT_CONFIG_(GLOBAL|SYSTEM|NOSYSTEM)|ROOST_(HOME|PANE|PORT|SANDBOX)"
)


class Span(NamedTuple):
    """Two trees to compare."""

    base: str  # the commit that the first goes with
    old: str
    new: str
    left_out: list[str]

    @classmethod
    def between(cls, old: Snapshot, new: Snapshot) -> "Span":
        return cls(old["head"] or old["tree"], old["tree"], new["tree"], sorted({*old["left_out"], *new["left_out"]}))


class Changeset:
    def __init__(self, checkout: Checkout, changeset_id: int, of_worktree: Callable[[Worktree], "Changeset"]) -> None:
        self.checkout, self.id, self._of_worktree = checkout, changeset_id, of_worktree
        self.services, self.db, self.root = checkout.services, checkout.db, checkout.root
        self.check: asyncio.Task[Any] | None = None
        self.opening: asyncio.Task[None] | None = None  # it takes what may be a turn's first checkpoint
        self.rests_until = 0.0  # no checkpoint is taken before then
        self._environment: Environment | None = None

    @property
    def row(self) -> ChangesetRow:
        if row := self.db.find(ChangesetRow, self.id):
            return row
        raise NotFound(f"The work in {self.root} has been removed.")

    @property
    def authors(self) -> list[Author]:
        return [author for author, changeset in self.checkout.authors.items() if changeset == self.id]

    @property
    def worktree(self) -> Worktree | None:
        return queries.worktree_at(self.db, self.root)

    @property
    def parts(self) -> list["Changeset"]:
        """The changesets of all its repositories. The first stands for them all, and has the comments."""
        tree = self.worktree
        if tree is None or tree.shared_folder is None:
            return [self]
        return [self._of_worktree(each) for each in queries.together(self.db, tree)]

    @property
    def prefix(self) -> str:
        """What comes before its paths, among those of all the parts."""
        return "" if self.parts[0].id == self.id else prefix_of(self.root)

    def holding(self, path: str) -> tuple["Changeset", str]:
        """The part that has a path of the diff, and the path from that part's own root."""
        part = next(each for each in reversed(self.parts) if path.startswith(each.prefix))
        return part, path.removeprefix(part.prefix)

    @contextmanager
    def named_in_errors(self) -> Iterator[None]:
        """What goes wrong in a further repository says in which."""
        prefix = self.prefix
        try:
            yield
        except RoostError as error:
            error.reword(placed(prefix, error.message))
            raise

    async def do_in_all(self, work: Callable[[], Awaitable[T]]) -> T:
        """As `Checkout.do`, with the checkouts of all the parts. They are always taken in the same order."""
        first, *further = self.parts

        async def with_all() -> T:
            async with AsyncExitStack() as stack:
                for part in further:
                    await stack.enter_async_context(part.checkout.lent())
                return await work()

        return await first.checkout.do(with_all)

    @property
    def checking(self) -> bool:
        return bool(self.check and not self.check.done())

    @property
    def busy(self) -> str | None:
        """Why the next turn must wait."""
        if self.checkout.landing:
            return "It is being landed."
        return "The check is running." if self.checking else None

    def project(self) -> project.Project:
        return project.require(self.checkout.location.root, self.services.paths)

    def note(self, event: str = "work.changed", **changes: object) -> None:
        """Change the row, and tell of it."""
        row = self.row
        if any(getattr(row, name) != value for name, value in changes.items()):
            with self.db.transaction():
                row = self.db.update(row, **changes)
                self.tell(event, changes=row.changes, passed=row.verdict and row.verdict["passed"])

    def tell(self, event: str, **data: object) -> None:
        with self.db.transaction():
            for author in [each.id for each in self.authors] or [0]:
                self.db.emit(event, author or None, **data)

    def wake(self) -> None:
        for author in self.authors:
            author.wake()

    def learn(self, environment: Environment) -> None:
        """An author's environment. What is on record of it outlasts the daemon, and holds no secret."""
        if MARK in self.row.variables:  # the work of a sandboxed author stays so, whoever comes after
            environment = environment.adding({MARK: "1"})
        self._environment = environment
        if (kept := harmless(environment.variables)) != self.row.variables:
            self.db.update(self.row, variables=kept)

    def environment(self, caller: Environment | None = None) -> Environment:
        """Its last author's; else the caller's; else what is on record. The daemon's own may be another project's."""
        kept = self.row.variables
        known = self._environment or caller or Environment(kept or harmless(os.environ))
        ours = {name: kept.get(name, "") for name in ("ROOST_PANE", "ROOST_PORT")}
        if any(MARK in each for each in (kept, *(author.variables for author in self.authors))):
            ours[MARK] = "1"
        for author in self.authors[:1]:
            ours |= author.variables
        beside = queries.beside(self.db, self.root)
        ours |= import_path.in_main([self.root, *beside], known.variables)
        return replace(known.adding(ours).tagged(""), beside=beside)

    def git(self, caller: Environment | None = None) -> Git:
        """One that has the checkpoints, and writes nothing to the repository."""
        if tree := self.worktree:
            check_attached(tree)
        return store.borrowing(self.checkout.location, self.services.paths, self.environment(caller))

    async def snapshot(self, go_on: Callable[[], object] | None = None) -> Snapshot:
        async def take() -> Snapshot:
            git = replace(self.git(), limit=TIME_LIMIT)
            return await self.checkout.snapshots.take(git, self.checkout.location, self.row.latest, go_on)

        return await self.checkout.do(take)

    async def whole(self, now: Snapshot) -> tuple[Span, Base | None]:
        """All its work: in a worktree, since it left its base; elsewhere, since its author came."""
        if tree := self.worktree:
            base = await bases.of(self.git(), await self._with_onto(tree), now["head"])
            return Span(base.fork, base.fork, now["tree"], now["left_out"]), base
        return Span.between(self.row.origin or await snapshots.of_head(self.git()), now), None

    async def _with_onto(self, tree: Worktree) -> Worktree:
        """One that was made with no branch in sight lands on the project's base, or on the main checkout's branch."""
        if tree.onto is None:
            onto = self.project().settings.base or await self.git().at(self.checkout.location.main).branch()
            if onto not in (None, tree.branch):
                return self.db.update(tree, onto=onto)
        return tree


def prefix_of(further: str) -> str:
    """The way from the first worktree to a further one, given that one's folder."""
    return f"../{os.path.basename(further)}/"


def placed(prefix: str, words: str) -> str:
    return f"In {prefix.rstrip('/')}: {words}" if prefix else words


def harmless(variables: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in variables.items() if HARMLESS.fullmatch(name)}


def bare_environment() -> Environment:
    """For when no author or caller has one to give: the daemon's own, less all that may be a secret."""
    return Environment(harmless(os.environ))
