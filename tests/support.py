"""What tests share: a roost to drive as a user does, and waiting on a condition."""

import json
import os
import signal
import subprocess
import tempfile
import time
from contextlib import closing, contextmanager, suppress
from functools import cache
from pathlib import Path

import psutil

from roost.client import Client
from roost.errors import Unavailable
from roost.host.client import HostClient
from roost.sandbox import proof
from roost.system.paths import Paths
from roost.system.processes import is_alive

PATIENCE = 60  # seconds; only a failing test waits this long
TERMS = "printf 'New <b>terms</b>\\nAccept them?'; read answer"  # a dialog that no plugin knows


def eventually(condition, what="the condition", patience=PATIENCE):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + patience
    while not (value := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.02)
    return value


@cache
def sandbox_works():
    with tempfile.TemporaryDirectory() as folder, suppress(Unavailable):
        return proof.prove(Paths.under(Path(folder)))
    return None


def alive(pid):
    try:
        return is_alive(psutil.Process(pid))
    except psutil.NoSuchProcess:
        return False


class Roost:
    """A stage, with short ways to the command line and the client. Other attributes are the stage's."""

    def __init__(self, stage):
        self.stage, self._launches = stage, {}
        stage.paths.config.parent.mkdir(exist_ok=True)

    def __getattr__(self, name):
        return getattr(self.stage, name)

    def popen(self, *args, env=None, **options):
        options = {"cwd": self.project, "text": True, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        return subprocess.Popen([self.bin / "roost", *map(str, args)], env=self.env | (env or {}), **options)

    def run(self, *args, input="", **options):
        """Run the command line to its end."""
        with self.popen(*args, stdin=subprocess.PIPE, **options) as process:
            try:
                out, err = process.communicate(input, timeout=PATIENCE)
            finally:
                process.kill()
        assert "Traceback" not in str(err), err
        return subprocess.CompletedProcess(args, process.returncode, out, err)

    def json(self, *args, **options):
        done = self.run(*args, "--json", **options)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def new(self, name="api", vendor="goose", **options):
        """Start a pane; for an agent, wait until it is idle."""
        pane = self.client.create(vendor, name=name, **{"cwd": str(self.project), **options})
        return pane if vendor == "shell" else self.wait(name, "idle")

    def wait(self, name, *states):
        return self.client.wait(name, *states, timeout=PATIENCE)

    def turn_of(self, prompt):
        return self.client.turn_of(prompt["id"], timeout=PATIENCE)

    def ask(self, name, text):
        """Send a prompt, and return its turn."""
        return self.turn_of(self.client.send(name, text))

    def shows(self, name, text):
        eventually(lambda: text in self.client.screen(name)["text"], f"{text!r} on the screen")

    def kill_daemon(self, number=signal.SIGKILL):
        pid = self.client.daemon()["pid"]
        os.kill(pid, number)
        eventually(lambda: not alive(pid), "the daemon to die")

    @contextmanager
    def stopped_daemon(self):
        """Kill the daemon. Within the block, use only the hosts; the next request after it starts another."""
        self._launches = {pane["name"]: pane["launch"] for pane in self.client.panes()}
        self.kill_daemon()
        yield
        self._launches = {}

    @contextmanager
    def running(self, release):
        """Within the block, the daemon and the commands are a release's. The first request after it is an upgrade."""
        own, home = self.env.get("PYTHONPATH"), self.folder / "roost"
        self.env["PYTHONPATH"] = release
        self.json("daemon", "start")
        self.stage.client = Client(home, env=self.env, start=False)  # which leaves an older daemon alone
        yield
        del self.env["PYTHONPATH"]
        if own:
            self.env["PYTHONPATH"] = own
        self.stage.client = Client(home, env=self.env)

    def host(self, name):
        """A client of the pane's host. While the daemon is stopped, it is the pane as last listed."""
        return closing(
            HostClient.connect(self.paths.launch(self._launches.get(name) or self.client.pane(name)["launch"]))
        )

    def press_unwatched(self, name, *keys):
        with self.host(name) as host:
            host.press(keys, person=True).wait()

    def secret_of(self, name):
        return psutil.Process(self.client.pane(name)["pid"]).environ()["ROOST_LAUNCH"]

    def patch_python(self, code):
        """Have every later roost process on this stage run `code` as it starts."""
        (self.folder / "sitecustomize.py").write_text(code)
        self.env["PYTHONPATH"] = str(self.folder)

    def before_start(self, program, script):
        """Have a CLI run a shell script before it starts, unless it is only asked what it is."""
        launcher = self.bin / program
        launcher.write_text(
            launcher.read_text().replace("\n", f"\ncase $1 in --version|--help) ;; *) {script};; esac\n", 1)
        )

    def billed(self):
        """The tokens of every call that the scripted model answered in full."""
        calls = [call for call in self.model.calls if call.status == 200]
        return {name: sum(getattr(call, name) for call in calls) for name in ("input", "cached", "output")}
