"""Which checkout a sandbox is for, and what has been let into it."""

import os
from collections.abc import Mapping
from pathlib import Path

from roost import config
from roost.checkouts.location import locate
from roost.sandbox import grants
from roost.sandbox.confinement import Place
from roost.sandbox.repository import Repository
from roost.sandbox.rules import is_within
from roost.system.paths import Paths


def place_of(paths: Paths, folder: str, env: Mapping[str, str]) -> Place:
    """A repository of dotfiles, which holds the whole home folder, does not count."""
    home, found = env.get("HOME") or str(Path.home()), locate(folder)
    if found is None or is_within(os.path.realpath(home), str(found.root)):
        return Place(folder, real := os.path.realpath(folder), None, granted(paths, real))
    repository = Repository(str(found.root), str(found.git_dir), str(found.common), {**env, "HOME": home})
    return Place(folder, str(found.project), repository, granted(paths, str(found.project)))


def granted(paths: Paths, project: str) -> config.Sandbox:
    return grants.joined(config.load(paths.config).sandbox, grants.remembered(paths, project))
