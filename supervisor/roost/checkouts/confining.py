"""The sandbox for a checkout, and for the commands that roost runs on an agent's work there."""

import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from roost import config
from roost.checkouts import project as projects
from roost.checkouts.location import locate
from roost.errors import Invalid, Unavailable
from roost.sandbox import caches, confinement, grants, hints, proof
from roost.sandbox.agents import Agent
from roost.sandbox.clone import Clone
from roost.sandbox.confinement import Place, Program
from roost.sandbox.engine import Command, Engine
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


def place_of(paths: Paths, folder: str, env: Mapping[str, str]) -> Place:
    """A repository of dotfiles, which holds the whole home folder, does not count."""
    home, found = env.get("HOME") or str(Path.home()), locate(folder)
    if found is None or is_within(os.path.realpath(home), str(found.root)):
        return Place(folder, real := os.path.realpath(folder), None, granted(paths, real))
    repository = Repository(str(found.root), str(found.git_dir), str(found.common), {**env, "HOME": home})
    return Place(folder, str(found.project), repository, granted(paths, str(found.project), folder))


def granted(paths: Paths, project: str, folder: str | None = None) -> config.Sandbox:
    tables = [config.load(paths.config).sandbox, grants.remembered(paths, project)]
    with suppress(Invalid):  # a file that is at fault is not trusted
        if (found := projects.load(folder or project, paths)) and found.trusted:
            tables.append(found.settings.sandbox)
    return grants.joined(*tables)


def engine_for_commands(paths: Paths) -> Engine:
    try:
        return proof.proven(paths)
    except Unavailable as lack:
        raise Unavailable(lack.message, f"{lack.fix} {OPT_OUT}".lstrip()) from None


@contextmanager
def confined(
    paths: Paths, command: Command, folder: str, *, given: Sequence[PathRule] = (), own_git: bool = True
) -> Iterator[Confined]:
    """It keeps the network, unless it is for a sandboxed pane's work. This reads files, so it is for a thread.

    With `own_git` it may change a clone that is thrown away afterwards. Without, the repository is read-only.
    """
    engine = engine_for_commands(paths)
    (passing := confinement.passing(paths)).mkdir(exist_ok=True)
    scratch, env = tempfile.mkdtemp(dir=passing), command.env
    try:
        place, clone = place_of(paths, folder, env), None
        if place.repository and own_git and engine.namespaces:
            clone = Clone(place.repository, Path(scratch), engine)
        program = Program(env, not env.get(MARK), Agent(programs=command.argv[:1]), clone, given)
        rules = confinement.rules_for(paths, place, program)
        yield Confined(engine.command(rules, command.argv, env), rules)
    finally:
        caches.remove(scratch)
