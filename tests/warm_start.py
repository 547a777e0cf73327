"""Starts the tests' daemons by forking one process that has loaded the daemon's code.

Loading takes a second, which is more than most tests take. A fork runs the daemon's own `__main__`, in the test's
environment. A daemon that a command starts, or that has other settings for Python, is started as a user's would be.
"""

import ctypes
import gc
import json
import os
import runpy
import signal
import subprocess
import sys
import tempfile
import threading
import time

SETTINGS = ("PYTHON", "LANG", "LC_", "ROOST_SCREEN")  # what is read as the code loads


class WarmStart:
    def __init__(self, env):
        self._like, self._lock = _settings(env), threading.Lock()
        own = {**self._like[0], "HOME": "/".ljust(self._like[1], "-")}
        # roost knows a daemon by the module that its command line names.
        command = [sys.executable, "-P", __file__, "roost.daemon"]
        self._parent = subprocess.Popen(command, env=own, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def start(self, paths, env):
        """Whether a daemon now listens. If not, an ordinary start says why."""
        if _settings(env) != self._like:
            return False
        with self._lock:
            folders = [str(paths.state), str(paths.config), str(paths.cache)]
            print(json.dumps([folders, dict(env)]), file=self._parent.stdin, flush=True)
            return json.loads(self._parent.stdout.readline())

    def close(self):
        self._parent.communicate()


def _settings(env):
    chosen = {name: value for name, value in env.items() if name.startswith(SETTINGS)}
    return chosen, len(os.fsencode(env.get("HOME", "")))


def _serve():
    gc.disable()
    import roost.daemon.server  # noqa: F401
    from roost.catalog import registry

    registry.vendor("goose")
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    for line in sys.stdin:
        told, tell = os.pipe()
        if os.fork() == 0:
            os.close(told)
            return _become_daemon(*json.loads(line), tell)
        os.close(tell)
        print(json.dumps(os.read(told, 1) == b"\0"), flush=True)
        os.close(told)
    return None


def _become_daemon(folders, env, tell):
    os.setsid()
    os.chdir("/")
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    with open(os.devnull, "r+") as nothing:
        os.dup2(nothing.fileno(), 0)
        os.dup2(nothing.fileno(), 2)
    os.dup2(tell, 1)
    os.close(tell)
    # A stage knows its processes by HOME, which others see as it stands in the memory that a process began with.
    getenv, home = ctypes.CDLL(None).getenv, os.fsencode(env["HOME"])
    getenv.restype = ctypes.c_void_p
    ctypes.memmove(getenv(b"HOME"), home, len(home))
    os.environ.clear()
    os.environ.update(env)
    tempfile.tempdir = None
    time.tzset()
    sys.argv = ["roost.daemon", *folders, "--detached"]
    runpy.run_module("roost.daemon", run_name="__main__")


if __name__ == "__main__":
    _serve()
