"""Having Python import a project's code from the checkout in which it runs.

An editable install names the one checkout that it was made in. Tests in any other would run on that checkout's code,
or in a sandbox find none. PYTHONPATH comes before what is installed, so it names the same folders of this checkout.
"""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from roost.checkouts.location import Location, locate

VARIABLE = "PYTHONPATH"
USUAL = (".venv", "venv")  # a command may name one of these, or link to it, without its being on PATH
MAPPING = re.compile(r"^MAPPING\b.*", re.MULTILINE)  # setuptools writes this line where there is no `src` folder
PACKAGE = re.compile(r"""['"](\w+)['"]: ['"](/.*?)/\1['"][,}]""")


def variables(folders: Sequence[str], env: Mapping[str, str]) -> dict[str, str]:
    """What to change in `env` for a program that works in these checkouts."""
    given = path = _listed(env)
    for here in filter(None, map(locate, folders)):
        installed = [moved for each in _editable(here, env) if (moved := _moved(each, here, here.root)) != each]
        path = list(dict.fromkeys([*(_moved(each, here, here.root) for each in path), *installed]))
    return {} if path == given else {VARIABLE: ":".join(path)}


def in_main(folders: Sequence[str], env: Mapping[str, str]) -> dict[str, str]:
    """The change back. git's filters run outside the sandbox, so they must import nothing that an agent wrote."""
    given = path = _listed(env)
    for here in filter(None, map(locate, folders if given else ())):
        path = [_moved(each, here, here.main) for each in path]
    return {} if path == given else {VARIABLE: ":".join(path)}


def _listed(env: Mapping[str, str]) -> list[str]:
    return env[VARIABLE].split(":") if env.get(VARIABLE) else []


def _moved(folder: str, here: Location, root: Path) -> str:
    """The same folder under `root`, if it is in a checkout of this repository, and `root` has it too."""
    found = locate(folder) if os.path.isabs(folder) else None
    while found and found.common != here.common:  # as in a submodule
        found = locate(found.root.parent) if found.root != found.root.parent else None
    if found is None or found.root == root:
        return folder
    there = root / os.path.relpath(os.path.realpath(folder), found.root)
    return str(there) if os.path.isdir(there) else folder


def _editable(here: Location, env: Mapping[str, str]) -> Iterator[str]:
    """The folders that editable installs import from, in the environments that the program may use."""
    on_path = (os.path.dirname(each.rstrip("/")) for each in env.get("PATH", "").split(":"))
    for prefix in dict.fromkeys([env.get("VIRTUAL_ENV", ""), *on_path, *(str(here.main / name) for name in USUAL)]):
        for packages in Path(prefix).glob("lib/python*/site-packages") if os.path.isabs(prefix) else ():
            for file in sorted(packages.glob("*.pth")):
                yield from (line.rstrip() for line in _text(file).splitlines() if line.startswith("/"))
            for file in sorted(packages.glob("__editable__*_finder.py")):
                yield from (folder for line in MAPPING.findall(_text(file)) for _, folder in PACKAGE.findall(line))


def _text(file: Path) -> str:
    with suppress(OSError):
        if file.is_file():
            return os.fsdecode(file.read_bytes())
    return ""
