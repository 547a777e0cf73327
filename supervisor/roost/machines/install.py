"""Putting this very roost in the remote user's own folder. It blocks, so the daemon runs it in a thread.

Each version has a folder of its own, which a later upgrade deletes once no pane runs from it. A machine with the
same Python and system gets a copy of our libraries. Any other fetches them with uv or pip.
"""

import gzip
import importlib.util
import inspect
import json
import subprocess
import tarfile
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from importlib import metadata
from pathlib import Path
from typing import IO

from packaging.requirements import Requirement

from roost.errors import RoostError
from roost.machines import ssh, unpack

COMMAND = f"~/{unpack.HOME}/current/bin/roost"
TIME_LIMIT = 900  # seconds
NO_PYTHON = 127
BOOTSTRAP = (
    "PATH=$PATH:$HOME/.local/bin:/opt/homebrew/bin:/usr/local/bin; "
    "for python in python3 python3.14 python3.13 python3.12 python3.11; do "
    '$python -c "import sys; sys.exit(sys.version_info < (3, 11))" </dev/null 2>/dev/null && '
    'exec $python -I -c "import json, sys; exec(json.loads(sys.stdin.buffer.readline()))"; '
    f"done; exit {NO_PYTHON}"
)


def install(way: ssh.Ssh) -> None:
    way.prepare()
    said = deque[str](maxlen=20)
    with subprocess.Popen(
        way.run(BOOTSTRAP),
        cwd=way.folder,
        env=way.environment(),
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    ) as process:
        assert process.stdin and process.stdout
        (timer := threading.Timer(TIME_LIMIT, process.kill)).start()
        with suppress(BrokenPipeError):
            process.stdin.write(_line(inspect.getsource(unpack)))
        for raw in iter(partial(process.stdout.readline, 4096), b""):
            if not (line := raw.decode(errors="replace")).startswith(unpack.READY):
                said.append(line)
            elif not process.stdin.closed:
                with suppress(BrokenPipeError), process.stdin:
                    _send(process.stdin, alike=line.removeprefix(unpack.READY)[:-1] == unpack.kind_of_python())
        timer.cancel()
    if process.returncode == ssh.FAILED:
        raise way.failure("".join(said))
    if process.returncode == NO_PYTHON:
        raise RoostError(f"{way.name} has no Python 3.11 or later.", "Install one there, as `python3`.")
    if process.returncode:
        raise RoostError(f'roost could not be installed on {way.name}. It said: "{ssh.last_words("".join(said))}"')


def _send(stream: IO[bytes], *, alike: bool) -> None:
    """A machine that is `alike` gets the libraries too, and so needs no package index. Another fetches its own."""
    own = metadata.distribution("roost")
    libraries = _libraries(own) if alike else []
    copied = alike and all(library.files for library in libraries)
    stream.write(_line([] if copied else [each for each in own.requires or () if "extra ==" not in each]))
    files = dict(_own_files(own))
    for library in libraries if copied else ():
        files |= {str(file): Path(file.locate()) for file in library.files or () if ".." not in file.parts}
    with (
        gzip.GzipFile(fileobj=stream, mode="wb", compresslevel=1) as packed,
        tarfile.open(fileobj=packed, mode="w|", dereference=True, format=tarfile.GNU_FORMAT) as archive,
    ):
        for name, path in files.items():
            if "__pycache__" not in name and path.is_file():
                archive.add(path, name)


def _own_files(own: metadata.Distribution) -> Iterator[tuple[str, Path]]:
    """Found as they are imported, as an editable install lists none of them."""
    for package in {"roost", *(entry.module.partition(".")[0] for entry in own.entry_points)}:
        spec = importlib.util.find_spec(package)
        for folder in map(Path, (spec and spec.submodule_search_locations) or ()):
            yield from ((str(path.relative_to(folder.parent)), path) for path in folder.rglob("*"))
    for file in own.files or ():
        if file.name in ("METADATA", "entry_points.txt"):
            yield str(file), Path(file.locate())


def _libraries(own: metadata.Distribution) -> list[metadata.Distribution]:
    found, waiting = {}, [(own, "")]
    while waiting:
        needy, extra = waiting.pop()
        for needed in map(Requirement, needy.requires or ()):
            for wanted in ("", *needed.extras) if not needed.marker or needed.marker.evaluate({"extra": extra}) else ():
                if (needed.name, wanted) not in found:
                    found[needed.name, wanted] = library = metadata.distribution(needed.name)
                    waiting.append((library, wanted))
    return [library for (_, extra), library in found.items() if not extra]


def _line(value: object) -> bytes:
    return json.dumps(value).encode() + b"\n"
