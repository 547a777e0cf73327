"""Fetching a CLI, as its makers publish it, into roost's cache."""

import fcntl
import os
import platform
import shlex
import shutil
import subprocess
import sys
import time
from pathlib import Path

from roost.errors import Invalid, RoostError
from roost.system.paths import Paths
from roost.vendor import Package, Vendor

NODE, NODE_VERSION = Package("npm", "node", "node_modules/node/bin/node"), "24.24.0"
ARCHITECTURES = {"x86_64": "x64", "aarch64": "arm64"}


def install(vendor: Vendor, version: str | None = None) -> Path:
    """The executable of that version, by default the newest verified. It needs the network only the first time."""
    if vendor.rehearsal is None:
        raise Invalid(f"roost cannot fetch {vendor.name}.", f"To install it: {vendor.program.install}")
    if not (version := version or vendor.rehearsal.package.version or next(iter(vendor.verified), None)):
        raise Invalid(f"The {vendor.name} plugin names no version to fetch.")
    return _provide(vendor.program.name, vendor.rehearsal.package, version)


def write_launcher(path: Path, *argv: str | Path, first_on_path: Path | None = None) -> None:
    prefix = f'PATH={shlex.quote(str(first_on_path))}:"$PATH" ' if first_on_path else ""
    path.write_text(f'#!/bin/sh\n{prefix}exec {shlex.join(map(str, argv))} "$@"\n')
    path.chmod(0o755)


def _provide(name: str, package: Package, version: str) -> Path:
    folder = Paths.current().cache / "agents" / f"{name}-{version}"
    executable = folder / "ready" / name  # it appears last and at once, so a fetch that was cut short is done again
    node = _provide("node", NODE, NODE_VERSION).parent if package.node else None
    if executable.exists():
        return executable
    folder.parent.mkdir(parents=True, exist_ok=True)
    with open(f"{folder}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if executable.exists():
            return executable
        shutil.rmtree(folder, ignore_errors=True)
        executable.parent.mkdir(parents=True)
        _fetch(package, version, folder, node)
        program, draft = folder / _for_this_machine(package.program), folder / "draft"
        if not program.exists():
            raise RoostError(f"{package.name} {version} has no {package.program}.")
        if node:
            write_launcher(draft, program, first_on_path=node)
        else:
            draft.symlink_to(program)
        draft.rename(executable)
    return executable


def _fetch(package: Package, version: str, folder: Path, node: Path | None) -> None:
    name = _for_this_machine(package.name)
    if package.registry == "npm":
        steps = [["npm", "install", "--no-audit", "--no-fund", "--prefix", str(folder), f"{name}@{version}"]]
    else:
        pip = [str(folder / "bin/python"), "-m", "pip", "install", f"{name}=={version}"]
        steps = [[sys.executable, "-m", "venv", str(folder)], pip]
    env = os.environ | ({"PATH": f"{node}:{os.environ.get('PATH', os.defpath)}"} if node else {})
    began = time.monotonic()
    print(f"Fetching {name} {version} from {package.registry} ", end="", file=sys.stderr, flush=True)
    try:
        for step in steps:
            _run(step, env)
        print(f" {time.monotonic() - began:.0f} s", end="", file=sys.stderr)
    finally:
        print(file=sys.stderr)


def _run(argv: list[str], env: dict[str, str]) -> None:
    """Run an installer, printing a dot a second."""
    if not shutil.which(argv[0], path=env.get("PATH")):
        raise RoostError(f"{argv[0]} is needed to fetch this CLI, and is not on PATH.", "Install Node.js.")
    with subprocess.Popen(
        argv, env=env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace"
    ) as process:
        while process.returncode is None:
            try:
                printed = process.communicate(timeout=1)[0]
            except subprocess.TimeoutExpired:
                print(".", end="", file=sys.stderr, flush=True)
    if process.returncode:
        raise RoostError(f"`{shlex.join(argv)}` failed:\n{printed[-2000:].strip()}")


def _for_this_machine(template: str) -> str:
    return template.format(os=sys.platform, arch=ARCHITECTURES.get(platform.machine(), platform.machine()))
