"""The sandbox for a checkout, and for the commands that roost runs on an agent's work there."""

import asyncio
import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from roost import config
from roost.checkouts import import_path
from roost.checkouts import project as projects
from roost.checkouts.location import Location, locate
from roost.errors import Invalid, RoostError, Unavailable
from roost.sandbox import caches, clone, confinement, grants, hints, proof
from roost.sandbox.agents import AgentAccess
from roost.sandbox.clone import Clone
from roost.sandbox.confinement import ConfinedFolder, ConfinedProgram, Further
from roost.sandbox.engine import Command, SandboxEngine
from roost.sandbox.environment import MARK
from roost.sandbox.repository import Repository
from roost.sandbox.rules import PathRule, Rules, is_within
from roost.system.paths import Paths

OPT_OUT = "Or run this project's commands unconfined, with `roost trust --no-sandbox`."


@dataclass(frozen=True)
class Confined:
    command: Command
    rules: Rules

    def hints(self, output: str) -> str:
        return hints.hints(self.rules, output, self.command.env.get("HOME") or str(Path.home()))


def place_of(paths: Paths, folder: str, env: Mapping[str, str]) -> ConfinedFolder:
    """A repository of dotfiles, which holds the whole home folder, does not count."""
    home, found = env.get("HOME") or str(Path.home()), locate(folder)
    if found is None or is_within(os.path.realpath(home), str(found.root)):
        return ConfinedFolder(folder, real := os.path.realpath(folder), None, granted(paths, real))
    repository = Repository(str(found.root), str(found.git_dir), str(found.common), {**env, "HOME": home})
    return ConfinedFolder(folder, str(found.project), repository, granted(paths, str(found.project), folder))


def places_of(paths: Paths, roots: Sequence[str], env: Mapping[str, str]) -> list[ConfinedFolder]:
    """Of further checkouts. One that has been deleted is left out."""
    return [place for root in roots if (place := place_of(paths, root, env)).repository and place.root == root]


def granted(paths: Paths, project: str, folder: str | None = None) -> config.Sandbox:
    tables = [config.load(paths.config).sandbox, grants.remembered(paths, project)]
    with suppress(Invalid):  # a file that is at fault is not trusted
        if (found := projects.load(folder or project, paths)) and found.trusted:
            tables.append(found.settings.sandbox)
    return grants.joined(*tables)


def clone_of(paths: Paths, root: str, git_dir: str, common: str) -> Clone:
    """The repository that the checkout's sandboxed agents have."""
    repository = Repository(root, git_dir, common, {"HOME": str(Path.home()), **os.environ})
    return Clone.of_checkout(repository, confinement.clones(paths), proof.proven(paths))


async def update_clone(paths: Paths, location: Location) -> str | None:
    """For when roost has moved a checkout's branch, so that the next commit in its sandbox builds on that.

    Returns what the user should know. After a failure the pane tries again, and warns.
    """
    folders = str(location.root), str(location.git_dir), str(location.common)
    if (location.git_dir / clone.MARK).exists():
        with suppress(RoostError, OSError):
            if kept := await asyncio.to_thread(lambda: clone_of(paths, *folders).sync()):
                return clone.KEPT.format(kept)
    return None


def engine_for_commands(paths: Paths) -> SandboxEngine:
    try:
        return proof.proven(paths)
    except Unavailable as lack:
        raise Unavailable(lack.message, f"{lack.fix} {OPT_OUT}".lstrip()) from None


@contextmanager
def confined(
    paths: Paths,
    command: Command,
    folder: str,
    *,
    given: Sequence[PathRule] = (),
    own_git: bool = True,
    beside: Sequence[str] = (),
) -> Iterator[Confined]:
    """It keeps the network, unless it is for a sandboxed pane's work. This reads files, so it is for a thread.

    With `own_git` it may change a clone that is thrown away afterwards. Without, the repository is read-only.
    So are those of the checkouts `beside` this one, whose files it has too.
    """
    engine = engine_for_commands(paths)
    (passing := confinement.passing(paths)).mkdir(exist_ok=True)
    scratch, env = tempfile.mkdtemp(dir=passing), command.env
    try:
        place, scratch_clone = place_of(paths, folder, env), None
        if place.repository and own_git and engine.namespaces:
            scratch_clone = Clone(place.repository, Path(scratch), engine)
        program = ConfinedProgram(env, not env.get(MARK), AgentAccess(programs=command.argv[:1]), scratch_clone, given)
        rules = confinement.rules_for(
            paths, place, program, [Further(each, None) for each in places_of(paths, beside, env)]
        )
        rules = replace(rules, variables={**rules.variables, **import_path.variables([folder, *beside], env)})
        yield Confined(engine.command(rules, command.argv, env), rules)
    finally:
        caches.remove(scratch)
