"""Telling from its command line what a process is. Nothing is run to ask."""

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress

import psutil

from roost.catalog import registry
from roost.system import processes
from roost.vendor import Vendor

SHELLS = ("sh", "bash", "dash", "zsh", "fish", "ksh", "csh", "tcsh")
INTERPRETERS = ("node", "python", "bun", *SHELLS)
ENDINGS = (".js", ".mjs", ".cjs", ".py", ".exe")
# Nix moves a program aside, as `.claude-wrapped` or `.claude-unwrapped`, and puts a wrapper in its place.
MOVED_ASIDE = re.compile(r"\.*(.+?)(?:-(?:un)?wrapped_*)+")


def vendor_of(argv: Sequence[str], vendors: Sequence[Vendor]) -> tuple[Vendor, str] | None:
    """The vendor that a command line runs, and the word that names its program."""
    interpreted = _name(argv) in INTERPRETERS
    program = next((word for word in argv[1 if interpreted else 0 :] if not word.startswith("-")), "")
    name, ending = os.path.splitext(_file_name(program))
    fitting = (each for each in vendors if name in (each.program.name, *each.program.aliases))
    return next(((each, program) for each in fitting if ending in ("", *ENDINGS)), None)


def is_script(argv: Sequence[str]) -> bool:
    """Whether it may be only a wrapper, as a shell script or `npx` is."""
    return (_name(argv) in SHELLS and not is_prompt(argv)) or _name(argv).startswith("npm")


def is_prompt(argv: Sequence[str]) -> bool:
    """Whether it is a shell that was given nothing to run."""
    return _name(argv) in SHELLS and all(word.startswith("-") for word in argv[1:])


def unshared(found: Iterable[psutil.Process]) -> list[psutil.Process]:
    """Less any server that a CLI started for all its copies, and what runs below one. No pane owns those."""
    patterns = [pattern for vendor in registry.load_all()[0] if (pattern := vendor.program.shared)]
    found, shared = list(found), set[psutil.Process]()
    for process in found:
        with suppress(psutil.Error):
            line = " ".join(process.cmdline())
            if any(re.match(pattern, line) for pattern in patterns):
                shared.update(processes.tree(process.pid))
    return [process for process in found if process not in shared]


def _name(argv: Sequence[str]) -> str:
    """On macOS, Python's own name has a capital."""
    return _file_name(argv[0]).rstrip("0123456789.").lower() if argv else ""


def _file_name(path: str) -> str:
    name = os.path.basename(path)
    return moved[1] if (moved := MOVED_ASIDE.fullmatch(name)) else name
