"""What `roost machines link` does, on the far end of a connection. It speaks in lines of JSON after a mark."""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import roost

MARK = "roost-link "
CAPABILITIES = ("feed",)  # what this daemon can do for another machine's
PLAIN_PATH = re.compile(r"/[\w./ @+-]{1,62}", re.ASCII)  # with room for a host's socket below it
LOGIN_LIMIT = 15  # seconds
DUMP = "import json, os; print(); print(json.dumps({'env': dict(os.environ), 'umask': os.umask(0)}))"


def serve(state: Path, session: dict[str, str]) -> None:
    """Greet, and then answer each line with the login environment, until the other machine hangs up."""
    with _plain_path(state) as path:
        _say({"version": roost.__version__, "capabilities": CAPABILITIES, "state": path})
        for _ in sys.stdin:
            env, umask = login(session)
            _say({"env": env, "umask": umask})


def login(session: dict[str, str]) -> tuple[dict[str, str], int]:
    """The variables and umask of a login shell. sshd runs a command without one, and so without the user's PATH."""
    dump = shlex.join([sys.executable, "-I", "-S", "-c", DUMP])
    # An interactive one may insist on a terminal. csh and tcsh take `-l` only by itself, and so read the command.
    for flags, script in ((["-l", "-i", "-c", dump], ""), (["-l", "-c", dump], ""), (["-l"], f"exec {dump}\n")):
        # A file, as whatever a profile starts in the background would hold a pipe open.
        with tempfile.TemporaryFile() as output, suppress(OSError, subprocess.TimeoutExpired):
            subprocess.run(
                [session.get("SHELL", "/bin/sh"), *flags],
                env=session,
                input=os.fsencode(script),
                stdout=output,
                stderr=subprocess.DEVNULL,
                timeout=LOGIN_LIMIT,
            )
            output.seek(0)
            if found := next((json.loads(line) for line in output if line.startswith(b'{"env": ')), None):
                folders = f"{found['env'].get('PATH', '')}:{session.get('PATH', '')}".split(":")
                return found["env"] | {"PATH": ":".join(filter(None, dict.fromkeys(folders)))}, found["umask"]
    return session, 0o022


@contextmanager
def _plain_path(state: Path) -> Iterator[str]:
    if PLAIN_PATH.fullmatch(str(state)):
        yield str(state)
        return
    with tempfile.TemporaryDirectory(dir="/tmp") as short:
        os.symlink(state, f"{short}/d")
        yield f"{short}/d"


def _say(value: object) -> None:
    print(f"\n{MARK}{json.dumps(value)}", flush=True)
