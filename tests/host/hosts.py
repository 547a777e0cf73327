"""Real hosts, started by a real fork server, and a blocking way to talk to them."""

import json
import os
import signal
import subprocess
import sys
from contextlib import suppress

from roost.host import protocol
from roost.host.client import HostClient
from roost.system import ipc
from support import eventually


class Peer:
    """The client, taken at the level of the wire's own messages."""

    def __init__(self, folder):
        self.folder, self.client, self.inbox = folder, HostClient.connect(folder), []
        self.socket = self.client.wire.socket
        self.hello = self.next("hello")

    def send(self, op, **fields):
        self.client.send({"op": op, **fields})

    def next(self, op):
        while not (found := [message for message in self.inbox if message["op"] == op]):
            assert not self.client.wire.ended, "the host closed the connection"
            self.inbox += eventually(lambda: self.client.poll(1), f"a message {op!r}")
        self.inbox.remove(found[0])
        return found[0]

    def ask(self, op, **fields):
        self.send(op, n=-1, **fields)
        return {name: value for name, value in self.next("reply").items() if name not in ("op", "n")}

    def shows(self, text):
        return eventually(lambda: text in (screen := self.ask("screen")["text"]) and screen)

    def facts_where(self, condition):
        while not condition(facts := self.next("facts")["facts"]):
            pass
        return facts


def spec_of(folder, argv, **changes):
    """A launch for the fork server, in a folder that is made for it."""
    folder.mkdir()
    spec = {"launch": folder.name, "folder": str(folder), "argv": argv, "cwd": str(folder), "umask": 0o022}
    spec |= {"env": {"PATH": os.environ["PATH"], "TERM": "xterm-256color", "LANG": "C.UTF-8"}}
    spec |= {"cols": 80, "rows": 24, "scrollback": 10_000, "engine": None, "linger": False, "rules": {}}
    return spec | changes


class Hosts:
    def __init__(self, root):
        self.root = root
        command = [sys.executable, "-P", "-m", "roost.host"]
        self.server = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.started = []

    def launch(self, argv, **changes):
        folder = self.root / str(len(list(self.root.iterdir())))
        self.server.stdin.write(json.dumps(spec_of(folder, argv, **changes)).encode() + b"\n")
        self.server.stdin.flush()
        answer = json.loads(self.server.stdout.readline())
        if "host_pid" in answer:
            self.started.append((folder, answer["host_pid"]))
        return folder, answer

    def run(self, script, **changes):
        folder, answer = self.launch(["/bin/sh", "-c", script], **changes)
        assert "error" not in answer, answer
        return Peer(folder)

    def close(self):
        for folder, pid in self.started:
            if ipc.is_locked(folder / protocol.LOCK):
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGTERM)
        self.server.communicate()
        assert [log.read_text() for log in self.root.glob("*/host.log")] == []
