"""The rules for one program in one checkout."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from roost.config import Sandbox
from roost.errors import Invalid
from roost.sandbox import caches, engine, environment, grants, system, toolchains
from roost.sandbox.agents import AgentAccess, project_folder
from roost.sandbox.clone import Clone
from roost.sandbox.outside.admission import split
from roost.sandbox.plan import Network
from roost.sandbox.repository import Repository
from roost.sandbox.rules import PathRule, Rules, is_within, settled, trail
from roost.system.paths import Paths

ALWAYS_OBEYED = (".git/", ".roost.toml", ".envrc")
LOOPBACK = ("localhost", "127.0.0.1", "::1", "0.0.0.0")
SOCKETS = ("/tmp", "/private/tmp", "/run/user")
OWN_PORTS = 10


@dataclass(frozen=True)
class ConfinedFolder:
    """Where a program works, and what the user has let into it."""

    folder: str
    project: str  # the main checkout, or else the folder
    repository: Repository | None
    granted: Sandbox

    @property
    def root(self) -> str:
        return self.repository.root if self.repository else os.path.realpath(self.folder)


class Further(NamedTuple):
    """The checkout of another repository that the same work has."""

    place: ConfinedFolder
    clone: Clone | None


@dataclass(frozen=True)
class ConfinedProgram:
    env: Mapping[str, str] = field(repr=False)
    networked: bool = False  # it keeps the machine's network
    agent: AgentAccess = field(default_factory=AgentAccess)
    clone: Clone | None = None  # without one, the repository is read-only
    given: Sequence[PathRule] = ()  # by roost, which may have yet to make them
    ports: Sequence[int] = ()
    questions: str | None = None


class GitAccess(NamedTuple):
    """What git needs in all of a program's repositories."""

    rules: list[PathRule]
    variables: dict[str, str]
    shown: list[PathRule]  # from outside the checkouts
    obeyed: list[str]  # what git outside would act on, and so must not be changed
    programs: list[str]


def clones(paths: Paths) -> Path:
    return paths.state / "sandbox" / "clones"


def passing(paths: Paths) -> Path:
    """For the clones of commands, which go with them."""
    return paths.state / "sandbox" / "passing"


def rules_for(paths: Paths, place: ConfinedFolder, program: ConfinedProgram, further: Sequence[Further] = ()) -> Rules:
    """This reads files and runs git, so it is for a thread."""
    env = {"HOME": str(Path.home())} | {name: value for name, value in program.env.items() if value}
    agent, home, places = program.agent, os.path.realpath(env["HOME"]), [place, *(each.place for each in further)]
    roots, granted = [each.root for each in places], grants.joined(*(each.granted for each in places))
    given = {
        kind: [_absolute(path, home, each.root) for each in places for path in getattr(each.granted, kind)]
        for kind in ("read", "write")
    }
    writable = [*roots, *given["write"], *(rule.path for rule in agent.paths if rule.access == "write")]
    writable = [os.path.realpath(path) for path in writable]
    _check_writable(writable, home)
    tops = {*roots, folder := os.path.realpath(place.folder)}
    git = _for_git([(place.repository, program.clone), *((each.repository, clone) for each, clone in further)])
    obeyed = [*(os.path.join(top, name) for top in tops for name in (*ALWAYS_OBEYED, *agent.project)), *git.obeyed]
    shown = [*toolchains.paths(env, writable, [*agent.programs, *git.programs]), *engine.own_paths(), *git.shown]
    shown += [PathRule(path, "read") for path in given["read"]]
    placeholders = [path[:-1] for path in obeyed if path.endswith("/") and _can_stand_in(path[:-1])]
    own_folders = {f"{top}/{name}": files for top in tops for name, files in agent.project_folders.items()}
    wanted = [
        *system.paths(),
        *(PathRule(each.project, "hidden") for each in places),
        PathRule(env["HOME"], "private"),
        *caches.paths(env),
        *(rule for rule in shown if not any(is_within(rule.path, root) for root in roots)),
        *agent.paths,
        *(PathRule(path, "write") for path in (*given["write"], *roots)),
        *trail(place.folder)[0],
        *_kept_as_they_are([path.rstrip("/") for path in obeyed], placeholders, roots),
        *(rule for path, files in own_folders.items() for rule in project_folder(path, files)),
        *git.rules,
        *_roosts_own(paths, writable),
        *program.given,
    ]
    return Rules(
        paths=settled(wanted, [*placeholders, *(rule.path for rule in program.given)]),
        folder=folder,
        network=None if program.networked else _network(granted, program, env),
        slots=str(grants.folder_of(paths, "caches", place.project)),
        placeholders=placeholders,
        dropped=environment.dropped(env, [*granted.env, *agent.variables], networked=program.networked),
        variables=git.variables,
    )


def _check_writable(writable: Sequence[str], home: str) -> None:
    if wide := next((path for path in writable if is_within(home, path)), None):
        raise Invalid(
            f"A sandbox cannot be given {wide} to write to, as that would be all of your home folder.",
            "Work in a project's own folder, and name only folders below your home under [sandbox].",
        )
    if shared := next((path for path in writable if any(is_within(each, path) for each in SOCKETS)), None):
        raise Invalid(
            f"A sandbox cannot be given all of {shared}, where other programs have their sockets.",
            "Use a folder in it.",
        )


def _for_git(repositories: Iterable[tuple[Repository | None, Clone | None]]) -> GitAccess:
    git, users = GitAccess([], {}, [], [], []), None
    for repository, clone in repositories:
        if repository:
            theirs, own = repository.settings()
            users = theirs if users is None else users
            # There is one ~/.gitconfig inside, and what it includes outside may differ by repository.
            own = [*(each for each in theirs if each not in users), *own]
            settings = [*users, *own]
            # Without namespaces there is none, and the clone has the user's settings too.
            cloned = own if clone and clone.engine.namespaces else settings
            rules, pointing = clone.prepare(cloned) if clone else (repository.read_only(own), {})
            git.rules.extend([*rules, *repository.rewritten(settings)])
            git.variables.update(pointing)
            git.shown.extend([*repository.users_files(users, own), *repository.lenders()])
            git.obeyed.extend(repository.obeyed(settings))
            git.programs.extend(repository.programs(settings))
    return git


def _absolute(path: str, home: str, root: str) -> str:
    return os.path.join(root, home + path[1:] if path == "~" or path.startswith("~/") else path)


def _can_stand_in(path: str) -> bool:
    """An empty folder is nothing to git. One that is there already may be another sandbox's."""
    if os.path.realpath(path) != path or not os.access(os.path.dirname(path), os.W_OK):
        return False
    return not os.path.exists(path) or (os.path.isdir(path) and not os.listdir(path))


def _kept_as_they_are(obeyed: Sequence[str], placeholders: Sequence[str], roots: Sequence[str]) -> Iterator[PathRule]:
    """The folders above each are mounted too, or it could be moved away with them, and another put in its place."""
    present = [path for path in obeyed if path in placeholders or os.path.exists(path)]
    for path in present:
        above = (str(each) for each in Path(path).parents)
        yield from (PathRule(each, "write") for each in above if any(is_within(each, root) for root in roots))
    yield from (PathRule(path, "read") for path in present)


def _roosts_own(paths: Paths, writable: Sequence[str]) -> list[PathRule]:
    """Whatever else has been granted."""
    code = (os.path.dirname(os.path.dirname(engine.INSIDE)), os.path.realpath(sys.prefix))
    exposed = [path for path in code if any(is_within(path, each) for each in writable)]
    hidden = (paths.state, paths.config, paths.cache / "versions")
    return [*(PathRule(path, "read") for path in exposed), *(PathRule(str(path), "hidden") for path in hidden)]


def _network(granted: Sandbox, program: ConfinedProgram, env: Mapping[str, str]) -> Network:
    models = program.agent.models
    local = [int(port) for host, port in map(split, models) if host in LOOPBACK and port]
    ports = sorted({*granted.ports, *program.ports, *local})
    first = int(port) if (port := env.get("ROOST_PORT", "")).isdigit() else None
    return Network(
        hosts=list(granted.hosts),
        models=list(models),
        unneeded=list(program.agent.unneeded),
        ports=ports,
        serves=[each for each in range(first, first + OWN_PORTS) if each not in ports] if first else [],
        questions=program.questions,
    )
