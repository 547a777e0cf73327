"""Further folders. With `--add-dir`, 0.177 exits if it is read-only, as it is in a repository not yet trusted."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress

from roost.vendor import Folders, Start, Unroutable
from roost_vendors.codex.settings import home_of, layers_of, setting

ROOTS = ("sandbox_workspace_write", "writable_roots")


def add(folders: Sequence[str], start: Start) -> list[str]:
    """The setting takes the place of the user's own, so it repeats those."""
    own = None
    with suppress(Unroutable):  # codex says what is wrong with its file
        own = setting(layers_of(start), *ROOTS)
    roots = [str(each) for each in own] if isinstance(own, list) else []
    roots = [root if root.startswith("~") else os.path.join(home_of(start), root) for root in roots]
    return ["-c", f"{'.'.join(ROOTS)}={json.dumps([*roots, *folders], ensure_ascii=False)}"]


FOLDERS = Folders(add=add)
