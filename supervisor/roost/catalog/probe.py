"""Finding a vendor's CLI, and asking it what it is."""

import hashlib
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import roost
from roost.errors import Invalid
from roost.text import excerpt
from roost.vendor import Program

TIME_LIMIT = 30  # seconds; copilot unpacks itself at its first `--version`
KEPT = 24 * 3600  # a version manager's shim stays the same file while its target changes


@dataclass(frozen=True)
class Installed:
    path: str
    version: str | None  # None if it did not answer in time


class NotInstalled(Invalid):
    def __init__(self, command: str, install: str) -> None:
        super().__init__(f"{command} is not installed, or not on PATH.", f"To install it: {install}")
        self.install = install


def find(program: Program, env: Mapping[str, str], command: str | None = None) -> str:
    """The CLI that a shell with `env` would run, or the configured `command`. Nothing is run."""
    if program.own:
        return sys.executable
    names = [os.path.expanduser(command)] if command else [program.name, *program.aliases]
    found = next(filter(None, (shutil.which(name, path=env.get("PATH")) for name in names)), None)
    if found is None:
        raise NotInstalled(names[0], program.install)
    return os.path.abspath(found)


def probe(program: Program, env: Mapping[str, str], cache: Path, command: str | None = None) -> Installed:
    path = find(program, env, command)
    if program.own:
        return Installed(path, roost.__version__)
    if version := known_version(path, env, cache):
        return Installed(path, version)
    note = cache / "versions" / _identity(path)
    try:
        version = _version(program, path, env)
    except subprocess.TimeoutExpired:
        return Installed(path, None)
    with suppress(OSError):
        note.parent.mkdir(parents=True, exist_ok=True)
        note.write_text(version)
    return Installed(path, version)


def known_version(command: str, env: Mapping[str, str], cache: Path) -> str | None:
    """What that very file said when it was last probed. Nothing is run."""
    with suppress(OSError):
        if path := shutil.which(command, path=env.get("PATH")):
            note = cache / "versions" / _identity(os.path.abspath(path))
            return note.read_text() or None if 0 <= time.time() - note.stat().st_mtime < KEPT else None
    return None


def _identity(path: str) -> str:
    stat = os.stat(path)
    return hashlib.sha256(repr((path, stat.st_ino, stat.st_size, stat.st_ctime_ns)).encode()).hexdigest()[:24]


def _version(program: Program, path: str, env: Mapping[str, str]) -> str:
    def expect(flag: str, pattern: str) -> re.Match[str]:
        printed = _output([path, flag], env)
        if found := re.search(pattern, printed, re.MULTILINE):
            return found
        raise Invalid(
            f'{path} is not the {program.name} agent: for {flag} it printed "{excerpt(printed, 200)}".',
            f"Put the agent first on PATH, or name it as `command` in the config. To install it: {program.install}",
        )

    version = expect("--version", program.version)[1]
    if program.help:
        expect("--help", program.help)
    return version


def _output(argv: list[str], env: Mapping[str, str]) -> str:
    try:
        process = subprocess.Popen(
            argv,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            start_new_session=True,
        )
    except OSError as error:
        raise Invalid(f"Cannot run {argv[0]}: {error.strerror}.") from None
    with process:
        try:
            return process.communicate(timeout=TIME_LIMIT)[0]
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            raise
