"""Starting the engine on a plan, and staying until it ends."""

from __future__ import annotations

import fcntl
import json
import os
import signal
import socket
import sys

from roost.sandbox.outside import helpers, streams
from roost.sandbox.outside.admission import HostAdmission
from roost.sandbox.outside.namespace import Namespace
from roost.sandbox.outside.proxy import Proxy

TYPE_CHECKING = False
if TYPE_CHECKING:
    from roost.sandbox.plan import Argument, Network, SandboxPlan

VARIABLE = "ROOST_SANDBOX_PLAN"
NOT_STARTED = 125
ENDINGS = (signal.SIGHUP, signal.SIGTERM)


def main(argv: list[str]) -> int:
    plan: SandboxPlan = json.loads(os.environ.pop(VARIABLE))
    for number in (signal.SIGINT, signal.SIGQUIT, *ENDINGS):
        signal.signal(number, signal.SIG_IGN)
    held: dict[str, int] = {}
    try:
        held = {path: _hold(path) for path in plan["placeholders"]}
        engine = (start := Start(plan)).run(argv)
        start.server.start()
        for number in ENDINGS:
            signal.signal(number, lambda number, _: _pass_on(number, engine))
        code = os.waitstatus_to_exitcode(os.waitpid(engine, 0)[1])
    except OSError as error:
        print(f"roost's sandbox could not start: {error}.", file=sys.stderr)
        return NOT_STARTED
    finally:
        for path, descriptor in held.items():
            _release(path, descriptor)
    return code if code >= 0 else 128 - code


class Start:
    def __init__(self, plan: SandboxPlan) -> None:
        self.plan, self.server = plan, streams.Server()
        self.passed: list[int] = []  # the descriptors that the engine gets
        self.slot = _free_slot(os.path.realpath(plan["slots"])) if plan["slots"] else ""
        self.listener = socket.create_server((streams.LOOPBACK, 0))
        self.port = self.listener.getsockname()[1]

    def run(self, argv: list[str]) -> int:
        """Returns the engine's pid."""
        plan, network = self.plan, self.plan["network"]
        if plan["socket"]:
            helpers.serve(self.server, plan["socket"], plan["helpers"])
        arguments = [self._filled(each) for each in plan["arguments"]]
        if not plan["namespaces"]:
            engine = self._spawn([*arguments, *argv])
            if network:
                self.server.add(self.listener, Proxy(HostAdmission(network), os.environ).handle)
            return engine
        self.listener.close()
        (told, tell), (wait, go) = os.pipe(), os.pipe()
        self.passed += [tell, wait]
        listed = self._holding(os.fsencode("".join(f"{each}\0" for each in arguments)))
        engine = self._spawn(["--args", listed, "--info-fd", str(tell), "--block-fd", str(wait), "--", *argv])
        with open(told, "rb") as file:
            info = file.read()
        if info and network:  # with none, the engine has failed, and has said why
            waiting = json.loads(info)["child-pid"]
            try:
                self._connect(Namespace(waiting), network)
            except OSError:
                os.kill(waiting, signal.SIGKILL)
                raise
        os.close(go)
        return engine

    def _spawn(self, arguments: list[str]) -> int:
        env = {name: value for name, value in os.environ.items() if name not in self.plan["dropped"]}
        env |= {name: self._filled(value) for name, value in self.plan["variables"].items()}
        for descriptor in self.passed:
            os.set_inheritable(descriptor, True)
        engine = os.posix_spawn(self.plan["engine"], [self.plan["engine"], *arguments], env)
        for descriptor in self.passed:
            os.close(descriptor)
        return engine

    def _connect(self, namespace: Namespace, network: Network) -> None:
        namespace.scatter_pids()
        proxy, *others = namespace.listeners([self.port, *network["ports"]])
        self.server.add(proxy, Proxy(HostAdmission(network), os.environ).handle)
        for listener in others:
            self.server.forward(listener, lambda port: socket.create_connection(("localhost", port)))
        for port in network["serves"]:
            try:
                self.server.forward(socket.create_server((streams.LOOPBACK, port)), namespace.connect)
            except OSError:  # another program has it, as it might without a sandbox
                continue

    def _filled(self, argument: Argument) -> str:
        if isinstance(argument, str):
            return argument
        kind, value = argument
        if kind == "proxy":
            return value.format(self.port)
        if kind == "slot":
            os.makedirs(self.slot + value.partition("{}")[2], exist_ok=True)
            return value.format(self.slot)
        if kind == "copy":
            try:
                self.passed.append(os.open(value, os.O_RDONLY))
            except FileNotFoundError:  # a lock or a draft, which has gone since it was listed
                return self._holding(b"")
            return str(self.passed[-1])
        return self._holding(bytes.fromhex(value) if kind == "hex" else os.fsencode(value))

    def _holding(self, content: bytes) -> str:
        if sys.platform != "linux":
            raise OSError("only bubblewrap is given descriptors")
        self.passed.append(descriptor := os.memfd_create("roost"))
        os.pwrite(descriptor, content, 0)
        return str(descriptor)


def _pass_on(number: int, engine: int) -> None:
    """A hang-up reaches only a session's leader."""
    signal.signal(number, signal.SIG_IGN)
    if os.getpgrp() == os.getpid():
        os.killpg(0, number)
    else:
        os.kill(engine, signal.SIGKILL)


def _free_slot(folder: str) -> str:
    """Two sandboxes cannot write to one layer, so a project has as many as have run at once."""
    number = 0
    while True:
        os.makedirs(slot := f"{folder}/{number}", exist_ok=True)
        if _lock(descriptor := os.open(f"{slot}/lock", os.O_RDWR | os.O_CREAT, 0o600)):
            os.utime(slot)
            return slot
        os.close(descriptor)
        number += 1


def _hold(path: str) -> int:
    os.makedirs(path, exist_ok=True)
    descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW)
    fcntl.flock(descriptor, fcntl.LOCK_SH)
    return descriptor


def _release(path: str, descriptor: int) -> None:
    """Removing it would uncover it in any other sandbox, so the last one does."""
    try:
        if _lock(descriptor):
            os.rmdir(path)
    except OSError:  # the user has put something in it
        return


def _lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
