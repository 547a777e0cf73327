"""The further repositories of work that spans several: which they are, and where their worktrees go."""

import itertools
import os
from collections.abc import Collection, Iterable
from pathlib import Path

from roost.checkouts import queries, trash
from roost.checkouts.location import Location, locate
from roost.errors import Invalid
from roost.records.database import Database
from roost.text import control_in, excerpt

MOST = 20


def located(folder: str, asked: Iterable[str]) -> dict[str, Location]:
    """The repositories that `--also` names beside that of `folder`, each once, by the path that names it."""
    own, found = locate(folder), dict[Path, tuple[str, Location]]()
    for path in asked:
        whole = os.path.normpath(os.path.join(os.path.expanduser("~"), os.path.expanduser(path)))
        if not path or control_in(path) or not os.path.isdir(whole) or (location := locate(whole)) is None:
            raise Invalid(f"'{excerpt(path, 200)}' is not in a git repository.", "--also takes a repository's folder.")
        if own and location.common == own.common:
            raise Invalid(f"{whole} is in the same repository as {folder}.", "--also is for further repositories.")
        found.setdefault(location.common, (whole, location))
    if len(found) > MOST:
        raise Invalid(f"Work may have at most {MOST} further repositories.")
    return dict(found.values())


def folders_beside(db: Database, folder: str) -> list[str]:
    """The other worktrees of the work that a folder is in."""
    location = locate(folder)
    return [path for path in queries.beside(db, str(location.root)) if os.path.isdir(path)] if location else []


def folder_name(location: Location, taken: Collection[str]) -> str:
    """As the repository's own folder is named, so that a path such as `../library` leads where it does there."""
    stem = trash.plain(location.project.name)
    names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    return next(name for name in names if name.lower() not in {each.lower() for each in taken})
