"""A stage as another machine: a real sshd on loopback, with keys of its own, whose sessions get that stage's home."""

import os
import pwd
import shlex
import shutil
import signal
import socket
import subprocess
import time
from contextlib import suppress
from typing import Self

import psutil

from roost.errors import RoostError
from roost.verify.install import write_launcher
from roost.verify.stage import SYSTEM_PATH, Stage

# As root, sshd wants an empty folder under /run. This mount is seen by it alone.
AS_ROOT = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs tmpfs /run && mkdir /run/sshd && exec "$@"', "sh"]


class Sshd:
    def __init__(self, stage: Stage, *settings: str) -> None:
        """`settings` are lines for its config."""
        self.stage, self.folder, self._settings = stage, stage.folder / "ssh", settings
        self._server: psutil.Popen | None = None

    def __enter__(self) -> Self:
        self.folder.mkdir(exist_ok=True)
        (self.stage.home / ".profile").write_text(f"PATH={shlex.quote(self.stage.env['PATH'])}")  # /etc/profile sets it
        for key in ("host", "user"):
            subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", self.folder / key], check=True)
        with socket.create_server(("127.0.0.1", 0)) as spare:
            self.port = spare.getsockname()[1]
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.cut()

    def admit(self, near: Stage, alias: str, *settings: str) -> None:
        """Make `ssh ALIAS` on another stage lead here. ssh would not look for its config in a stage's home."""
        config, known = near.folder / "ssh_config", near.folder / f"known-{alias}"
        known.write_text(f"[127.0.0.1]:{self.port} {(self.folder / 'host.pub').read_text()}")
        lines = [f"Host {alias}", *settings, "HostName 127.0.0.1", f"Port {self.port}", "IdentitiesOnly yes"]
        lines += [f"IdentityFile {self.folder}/user", f"UserKnownHostsFile {known}"]
        with config.open("a") as file:
            print(*lines, f"User {pwd.getpwuid(os.geteuid()).pw_name}", sep="\n", file=file)
        write_launcher(near.bin / "ssh", shutil.which("ssh", path=SYSTEM_PATH) or "ssh", "-F", config)

    def start(self) -> None:
        variables = " ".join(f'"{name}={_escaped(value)}"' for name, value in self.stage.env.items())
        lines = [*self._settings, f"ListenAddress 127.0.0.1:{self.port}", f"HostKey {self.folder}/host", "PidFile none"]
        lines += [f"AuthorizedKeysFile {self.folder}/user.pub", "StrictModes no", "PermitUserRC no"]
        lines += ["PasswordAuthentication no", "KbdInteractiveAuthentication no", f"SetEnv {variables}"]
        (config := self.folder / "config").write_text("\n".join(lines))
        (log := self.folder / "log").write_text("")
        sshd = [shutil.which("sshd", path=SYSTEM_PATH) or "sshd", "-D", "-f", str(config), "-E", str(log)]
        self._server = psutil.Popen([*AS_ROOT, *sshd] if os.geteuid() == 0 else sshd, env={"PATH": SYSTEM_PATH})
        while "Server listening" not in log.read_text():
            if self._server.poll() is not None:
                raise RoostError(f"sshd did not start. {log.read_text()}")
            time.sleep(0.01)

    def cut(self) -> None:
        """End all connections, and refuse new ones until `start`."""
        self._signal(signal.SIGKILL)
        if self._server:
            self._server.wait()
        self._server = None

    def freeze(self) -> None:
        """Keep the connections open, but silent, until `thaw`."""
        self._signal(signal.SIGSTOP)

    def thaw(self) -> None:
        self._signal(signal.SIGCONT)

    def processes(self) -> list[psutil.Process]:
        """The server and its connections, without what they run."""
        found = []
        for process in [self._server, *self._server.children(recursive=True)] if self._server else ():
            with suppress(psutil.NoSuchProcess):
                if process.name().startswith("sshd"):
                    found.append(process)
        return found

    def _signal(self, number: int) -> None:
        if self._server:
            self._server.suspend()  # so that it accepts no connection meanwhile
        for process in self.processes():
            with suppress(psutil.NoSuchProcess):
                process.send_signal(number)


def _escaped(value: str) -> str:
    return value.replace("\\", "\\\\").replace('"', '\\"')
