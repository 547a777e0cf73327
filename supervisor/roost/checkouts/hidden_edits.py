"""Edits that `git status` does not show, as their files are marked `assume-unchanged` or `skip-worktree`.

They are work like any other, except those that the project's setup made.
"""

import asyncio
import json
import os
import re
from collections.abc import Collection, Mapping
from contextlib import suppress

from roost.checkouts import own_bytes
from roost.checkouts.git import Git, fields, joined
from roost.checkouts.location import Location

STEP = "read the changes"
MARKED = re.compile(r"(?:^|\0)([hsS]) ([^\0]+)")  # as `ls-files -v` prints them; `h` is only assumed unchanged
BY_SETUP = "roost-set-up"  # in the worktree's git folder: the blob of each file that the setup edited and marked


async def marked(git: Git) -> dict[str, str]:
    """Each file's letter. In a sparse checkout, git itself takes `skip-worktree` off a file that is there."""
    found = await asyncio.to_thread(MARKED.findall, await git.do(STEP, "ls-files", "-v", "-z"))
    sparse = found and await git.maybe("config", "--type=bool", "core.sparseCheckout") == "true"
    return {path: letter for letter, path in found if not (sparse and letter == "S")}


async def among(git: Git, location: Location, marks: Mapping[str, str]) -> list[str]:
    """Those of the marked files that have been edited. One that is skipped need not be there."""
    paths = {path for path, letter in marks.items() if letter == "h" or os.path.lexists(location.root / path)}
    if not paths:
        return []
    with git.own_index(location.git_dir / "index") as copy:
        await unmark(copy, paths)
        edited = paths.intersection(fields(await copy.do(STEP, "ls-files", "-z", "--modified")))
    return sorted(edited - await asyncio.to_thread(_as_set_up, location))


async def of(git: Git, location: Location) -> list[str]:
    return await among(git, location, await marked(git))


async def unmark(git: Git, paths: Collection[str]) -> None:
    """`git` has an index of roost's own."""
    for flag in ("--no-assume-unchanged", "--no-skip-worktree") if paths else ():
        await git.do(STEP, "update-index", flag, "-z", "--stdin", given=joined(paths))


async def note_setup(git: Git, location: Location) -> None:
    """A setup may put a machine's own values in a tracked file, and mark it so that they are never committed."""
    plain = [path for path in await of(git, location) if (location.root / path).is_file()]
    if plain:
        blobs = [await git.do(STEP, "hash-object", "--no-filters", "--", path) for path in plain]
        (location.git_dir / BY_SETUP).write_text(json.dumps(dict(zip(plain, blobs, strict=True))))


def _as_set_up(location: Location) -> set[str]:
    found = set()
    with suppress(FileNotFoundError, ValueError):
        for path, blob in json.loads((location.git_dir / BY_SETUP).read_text()).items():
            if (file := location.root / path).is_file() and own_bytes.is_blob(file, blob):
                found.add(path)
    return found
