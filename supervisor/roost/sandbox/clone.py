"""The repository that an agent has in its sandbox: a clone that borrows the real one's objects.

Inside, it takes the place of the checkout's own git folder. roost fetches the checkout's branch from it, and nothing
else. It lasts as long as the checkout, and git is only ever run on it in a sandbox.
"""

import fcntl
import hashlib
import json
import os
import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from roost.errors import RoostError
from roost.sandbox import caches, engine, system, toolchains, untrusted
from roost.sandbox.engine import SandboxEngine
from roost.sandbox.repository import Repository, Setting, written
from roost.sandbox.rules import PathRule, Rules, no_network, settled

MARK = "roost-sandbox"  # in the checkout's git folder: the name of its clone
KEPT = "Its branch moved as it committed. The commit is kept as {}."
BORROWED = "/run/roost/objects"
GITLINK = "160000"
STATE = ("MERGE_HEAD", "MERGE_MSG", "MERGE_MODE", "ORIG_HEAD")
NOT_THE_CLONES = ("core.worktree", "core.bare", "extensions.worktreeconfig", "extensions.refstorage")
OURS = (("gc.auto", "0"), ("gc.packRefs", "false"), ("maintenance.auto", "false"))


class Head(NamedTuple):
    ref: str  # `HEAD` if it is detached
    commit: str  # empty before the first
    merging: str


class Clone:
    def __init__(self, repository: Repository, folder: Path, sandbox: SandboxEngine, *, lasts: bool = False) -> None:
        self.repository, self.engine, self.lasts = repository, sandbox, lasts
        self.folder = folder.resolve()
        self.git_dir = str(self.folder / "git")

    @classmethod
    def of_checkout(cls, repository: Repository, clones: Path, sandbox: SandboxEngine) -> "Clone":
        mark = Path(repository.git_dir, MARK)
        with cls._locked(repository.git_dir):
            if not (mark.exists() and mark.read_text().isalnum()):
                mark.write_text(os.urandom(8).hex())
        return cls(repository, clones / mark.read_text(), sandbox, lasts=True)

    def prepare(self, settings: Sequence[Setting]) -> tuple[list[PathRule], dict[str, str]]:
        """Bring it up to date for a launch. Returns the rules and the variables that put it in place."""
        real = self.repository
        os.makedirs(self.git_dir, exist_ok=True)
        (self.folder / "mark").write_text(f"{real.git_dir}/{MARK}")
        for name in ("refs/heads", "hooks", "modules"):
            untrusted.make_folder(self.git_dir, name)
        kept = [each for each in settings if each[0] not in NOT_THE_CLONES]
        untrusted.write(self.git_dir, "config", os.fsencode(written([*kept, *OURS])))
        untrusted.write(self.git_dir, "objects/info/alternates", os.fsencode(self._borrowed().path))
        self._copy(real.common, "info/exclude", "info/attributes")
        self._copy(real.git_dir, "info/sparse-checkout")
        try:
            self.sync()
        except (RoostError, OSError) as error:
            fix = f"If an agent has damaged it, move {self.folder} away. The checkout's files are not in it."
            raise RoostError(f"The sandbox's clone cannot be brought up to date. {error}", fix) from None
        if not self.engine.namespaces:
            variables = {"GIT_DIR": self.git_dir, "GIT_WORK_TREE": real.root}
            return [PathRule(real.common, "hidden"), PathRule(self.git_dir, "write"), self._borrowed()], variables
        shown = {"modules": f"{real.git_dir}/modules"} | ({"hooks": f"{real.common}/hooks"} if self.lasts else {})
        rules = [PathRule(f"{real.git_dir}/{name}", "read", source) for name, source in shown.items()]
        return [PathRule(real.git_dir, "write", self.git_dir), *rules, self._borrowed()], {}

    def signs(self) -> object:
        """It differs whenever there may be something to `sync`. It runs no program."""
        real, agreed = self.repository, self._agreed()
        watched = [f"{real.git_dir}/{name}" for name in ("HEAD", "MERGE_HEAD", "reftable")]
        watched += [f"{real.common}/{name}" for name in ("packed-refs", "reftable", "refs/tags")]
        watched += [folder for top in ("heads", "remotes") for folder, _, _ in os.walk(f"{real.common}/refs/{top}")]
        return agreed and self._tip(agreed), [_changed_at(path) for path in watched]

    def sync(self) -> str | None:
        """Take the agent's commits, or give it the user's. If both have some, it returns where the agent's are kept."""
        with self._locked(str(self.folder)):
            agreed, outside, kept = self._agreed(), self._head(), None
            if agreed and self._tip(agreed) not in (agreed.commit, outside.commit):
                fetched = self._fetch(agreed.ref)
                if outside[:2] == agreed[:2]:
                    outside = agreed = self._advance(outside, fetched)
                else:
                    self.repository.git("update-ref", kept := f"refs/roost/sandbox/{fetched[:12]}", fetched)
            listed = "--format=%(objectname) %(refname)", "refs/heads", "refs/remotes", "refs/tags"
            untrusted.write(self.git_dir, "packed-refs", os.fsencode(self.repository.git("for-each-ref", *listed)))
            self._copy(self.repository.common, "shallow")
            if outside != agreed:
                self._follow(outside)
            (draft := self.folder / "draft").write_text(json.dumps(outside))
            draft.replace(self.folder / "agreed")
            return kept

    def _agreed(self) -> Head | None:
        """Where both were at the last sync."""
        try:
            return Head(*json.loads((self.folder / "agreed").read_text()))
        except (FileNotFoundError, ValueError):
            return None

    def _head(self) -> Head:
        git = self.repository.git
        ref = git("symbolic-ref", "--quiet", "HEAD", fine=(0, 1)).strip() or "HEAD"
        commit = git("rev-parse", "--verify", "--quiet", ref, fine=(0, 1)).strip()
        return Head(ref, commit, untrusted.read(self.repository.git_dir, "MERGE_HEAD"))

    def _tip(self, agreed: Head) -> str:
        """Of the branch inside. One that was deleted there has not moved."""
        loose = untrusted.read(self.git_dir, agreed.ref).strip()
        if loose.isalnum():
            return loose
        before, found, _ = untrusted.read(self.git_dir, "packed-refs").partition(f" {agreed.ref}\n")
        return before.rpartition("\n")[2] if found else agreed.commit

    def _fetch(self, ref: str) -> str:
        real = self.repository
        env = {"HOME": real.env["HOME"], "PATH": engine.outside_projects(real.env.get("PATH", os.defpath))}
        wanted = [*system.paths(), *toolchains.paths(env, [real.root]), *engine.own_paths(), *real.lenders()]
        rules = Rules(settled([*wanted, PathRule(self.git_dir, "read"), self._borrowed()]), "/", no_network())
        command = self.engine.command(rules, ["git", "upload-pack"], {})
        sender = f"--upload-pack={shlex.join(command.argv)}"
        fetch = ("-c", "fetch.fsckObjects=true", "fetch-pack", "--no-progress", sender, self.git_dir, ref)
        said = replace(real, env=env | command.env).git(*fetch)
        return real.git("rev-parse", "--verify", f"{said.splitlines()[-1].split()[0]}^{{commit}}").strip()

    def _advance(self, head: Head, commit: str) -> Head:
        """The index first, so that a crash between the two is put right by the next sync."""
        git = self.repository.git
        before = _files(git("ls-tree", "-r", "-z", "--full-tree", head.commit)) if head.commit else {}
        after = _files(git("ls-tree", "-r", "-z", "--full-tree", commit))
        staged = _files(git("ls-files", "--stage", "-z"))
        changed = {path for path, _ in before.items() ^ after.items()} | (staged.keys() if head.merging else set())
        gone = f"0 {'0' * len(commit)}"
        entries = [f"{gone}\t{path}\0" for path in changed - after.keys()]
        for path in changed & after.keys():
            # git would look into a new submodule, and obey the settings that the agent had left there.
            if not after[path].startswith(GITLINK) or staged.get(path, "").startswith(GITLINK):
                entries.append(f"{after[path]}\t{path}\0")
        git("update-index", "-z", "--index-info", given="".join(entries))
        git("update-ref", "-m", "roost: committed in the sandbox", head.ref, commit, head.commit)
        if head.merging:
            git("merge", "--quit")
        return Head(head.ref, commit, "")

    def _follow(self, head: Head) -> None:
        real = self.repository
        untrusted.remove(self.git_dir, head.ref)  # `packed-refs` has it
        untrusted.write(
            self.git_dir, "HEAD", os.fsencode(f"{head.commit if head.ref == 'HEAD' else f'ref: {head.ref}'}\n")
        )
        self._copy(real.git_dir, *(path.name for path in Path(real.git_dir).glob("sharedindex.*")), "index", *STATE)

    def _copy(self, folder: str, *names: str) -> None:
        """With its time, by which git knows which of an index's entries it must not trust."""
        for name in names:
            try:
                with open(f"{folder}/{name}", "rb") as file:
                    content, modified = file.read(), os.fstat(file.fileno()).st_mtime_ns
            except FileNotFoundError:
                untrusted.remove(self.git_dir, name)
            else:
                untrusted.write(self.git_dir, name, content, modified)

    def _borrowed(self) -> PathRule:
        objects = f"{self.repository.common}/objects"
        inside = f"{BORROWED}/{hashlib.sha256(os.fsencode(objects)).hexdigest()[:12]}"  # a sandbox may have several
        return PathRule(inside, "read", objects) if self.engine.namespaces else PathRule(objects, "read")

    @staticmethod
    @contextmanager
    def _locked(folder: str) -> Iterator[None]:
        """Several panes may share a checkout."""
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield
        finally:
            os.close(descriptor)


def expire(clones: Path, now: float) -> None:
    """Remove those whose checkouts have gone, once they have lain unused for as long as a cache may."""
    for mark in clones.glob("*/mark"):
        with suppress(OSError):
            real = Path(mark.read_text())
            in_use = real.exists() and real.read_text() == mark.parent.name
            if not in_use and now - mark.parent.stat().st_mtime > caches.KEPT:
                caches.remove(str(mark.parent))


def _files(listing: str) -> dict[str, str]:
    return {path: facts for facts, _, path in (entry.partition("\t") for entry in listing.split("\0")[:-1])}


def _changed_at(path: str) -> tuple[int, int] | None:
    try:
        found = os.stat(path)
    except OSError:
        return None
    return found.st_ino, found.st_mtime_ns
