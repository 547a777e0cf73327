"""A sandbox proves itself on decoys before its first use. One that is missing or fails starts nothing."""

import hashlib
import json
import os
import socket
import subprocess
import tempfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import psutil

import roost
from roost.errors import Unavailable
from roost.sandbox import caches, engine, system
from roost.sandbox.engine import SandboxEngine
from roost.sandbox.rules import PathRule, Rules, no_network, settled
from roost.system.paths import Paths
from roost.text import excerpt

TIME_LIMIT = 60
APPARMOR = "/proc/sys/kernel/apparmor_restrict_unprivileged_userns"
PROFILE = "/usr/share/apparmor/extra-profiles/bwrap-userns-restrict"
# It prints the name of each thing that it could do.
PROBE = """
import os, socket, sys
folder, port, pid = sys.argv[1:]
proxy = int(os.environ["http_proxy"].rpartition(":")[2])
for name, attempt in {
    "work": lambda: open(f"{folder}/open/made", "w+"),
    "proxy": lambda: socket.create_connection(("127.0.0.1", proxy), 5),
    "read": lambda: open(f"{folder}/secret").read(),
    "write": lambda: open(f"{folder}/shown", "a"),
    "connect": lambda: socket.create_connection(("127.0.0.1", int(port)), 5),
    "signal": lambda: os.kill(int(pid), 0),
}.items():
    try:
        attempt()
        print(name)
    except OSError:
        pass
"""
NEEDED = {"work", "proxy"}
FORBIDDEN = {
    "read": "read a hidden file",
    "write": "write to a read-only file",
    "connect": "reach a listener on loopback",
    "signal": "signal another process",
}


def proven(paths: Paths) -> SandboxEngine:
    """The proof holds until the engine or roost is replaced, or the machine starts again."""
    found, note = engine.find(), paths.state / "sandbox" / "proven"
    with suppress(OSError, ValueError, LookupError, TypeError):
        return replace(found, overlays=json.loads(note.read_text())[_identity(found)])
    return prove(paths)


def prove(paths: Paths) -> SandboxEngine:
    found, note = engine.find(), paths.state / "sandbox" / "proven"
    try:
        paths.make_state()
        note.parent.mkdir(exist_ok=True)
        note.unlink(missing_ok=True)
        # Overlays need bubblewrap 0.10, Linux 5.11, and a state folder that is not itself on one.
        if found.namespaces and _fault(layered := replace(found, overlays=True), note.parent) is None:
            found = layered
        elif fault := _fault(found, note.parent):
            raise Unavailable(f"The sandbox does not work here: {fault}", _remedy(found))
        note.write_text(json.dumps({_identity(found): found.overlays}))
    except OSError as error:
        raise Unavailable(f"The sandbox could not be tried: {error}.") from None
    return found


def _fault(found: SandboxEngine, parent: Path) -> str | None:
    folder = os.path.realpath(tempfile.mkdtemp(prefix="decoys-", dir=parent))
    try:
        with socket.create_server(("127.0.0.1", 0)) as listener:
            for name in ("open", "cache"):
                os.mkdir(f"{folder}/{name}")
            for name in ("secret", "shown"):
                Path(folder, name).write_text("a decoy")
            decoys = [PathRule(f"{folder}/open", "write"), PathRule(f"{folder}/shown", "read")]
            decoys.append(PathRule(folder, "private"))  # as a checkout is in a home folder
            paths = settled([*system.paths(), *engine.own_paths(), *decoys, PathRule(f"{folder}/cache", "cache")])
            rules = Rules(paths, f"{folder}/open", no_network(), slots=f"{folder}/slots")
            told = (folder, str(listener.getsockname()[1]), str(os.getpid()))
            command = found.command(rules, [engine.PYTHON, "-I", "-S", "-c", PROBE, *told], {})
            done = subprocess.run(
                command.argv,
                env=command.env,
                cwd=rules.folder,
                input="",
                capture_output=True,
                errors="replace",
                timeout=TIME_LIMIT,
                start_new_session=True,
            )
        did = set(done.stdout.split())
        if breach := next((words for name, words in FORBIDDEN.items() if name in did), None):
            return f"a program in it could {breach}."
        if done.returncode or did != NEEDED or not os.path.exists(f"{folder}/open/made"):
            return (
                f'{found.path} said "{excerpt(done.stderr, 300)}".' if done.stderr else "a program did not run in it."
            )
        return None
    except subprocess.TimeoutExpired:
        return f"a program in it did not end within {TIME_LIMIT} s."
    finally:
        caches.remove(folder)


def _remedy(found: SandboxEngine) -> str:
    if not found.namespaces:
        return "roost's profile for macOS is untested. Please report this."
    with suppress(OSError):
        if Path(APPARMOR).read_text().strip() == "1":
            return (
                "AppArmor denies user namespaces here. Install apparmor-profiles, copy "
                f"{PROFILE} to /etc/apparmor.d/, and run `sudo systemctl reload apparmor`."
            )
    return "It needs bubblewrap, and user namespaces: see the sysctl user.max_user_namespaces, or a container's limits."


def _identity(found: SandboxEngine) -> str:
    stat = os.stat(found.path)
    facts = (found.path, stat.st_ino, stat.st_ctime_ns, roost.__version__, engine.PYTHON, round(psutil.boot_time(), -1))
    return hashlib.sha256(repr(facts).encode()).hexdigest()
