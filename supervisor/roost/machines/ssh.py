"""The command lines of ssh. One master connection to each machine carries all that goes there.

Each is run in the machine's folder, with sockets named relative to it, as a socket's path may be only 100 bytes long.
"""

import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from roost.errors import Invalid, RoostError, Unavailable
from roost.system import ssh_agent
from roost.system.paths import Paths
from roost.text import excerpt

NAME = re.compile(r"\w[\w.+-]{0,63}")
DESTINATION = re.compile(r"[\w\[][\w.@:%+/\[\]-]{0,254}")
CONTROL_SOCKET = "ssh.sock"
FAILED = 255  # ssh's own exit status; any other is the remote command's

# These beat the user's config, which settles everything else.
OPTIONS = {
    "IgnoreUnknown": "*",  # OpenSSH before 8.7 lacks the next three. A list here would take the place of the user's
    "SessionType": "default",
    "StdinNull": "no",
    "ForkAfterAuthentication": "no",
    "LogLevel": "INFO",  # roost tells from ssh's words why it failed
    "ControlMaster": "auto",
    "ControlPath": CONTROL_SOCKET,
    "ControlPersist": "60",  # long enough for the next daemon to take over a connection that needed a password
    "ConnectTimeout": "10",
    "ServerAliveInterval": "5",
    "ServerAliveCountMax": "2",
    "StreamLocalBindUnlink": "yes",
    "StreamLocalBindMask": "0177",
    "RemoteCommand": "none",
    "RequestTTY": "no",
    # The other machine gets no way in to this one.
    "ClearAllForwardings": "yes",
    "ForwardAgent": "no",
    "ForwardX11": "no",
    "Tunnel": "no",
}
_OPTIONS = [f"-o{name}={value}" for name, value in OPTIONS.items()]
_NEEDS_A_PERSON = re.compile(r"Permission denied \(|Host key verification failed|Too many authentication failures")


class NeedsPerson(Unavailable):
    """ssh would have to ask something."""


@dataclass(frozen=True)
class Ssh:
    name: str
    destination: str
    paths: Paths

    @classmethod
    def to(cls, name: str, destination: str, paths: Paths) -> "Ssh":
        if not NAME.fullmatch(name):
            fix = "Use up to 64 letters, digits, `_`, `.`, `+` and `-`, as in `roost machines add far user@host`."
            raise Invalid(f"'{excerpt(name, 80)}' cannot be a machine's name.", fix)
        if not DESTINATION.fullmatch(destination):
            fix = "Give HOST, USER@HOST or ssh://USER@HOST:PORT. Other options go in ~/.ssh/config."
            raise Invalid(f"'{excerpt(destination, 80)}' is not a destination for ssh.", fix)
        return cls(name, destination, paths)

    @property
    def folder(self) -> Path:
        return self.paths.state / "machines" / self.name

    def run(self, script: str) -> list[str]:
        """`script` is roost's own text. Whatever varies goes to it on stdin, so that no shell parses it."""
        assert not set(script) & set("'\\!\n")  # which fish or csh, as the login shell, would not leave alone
        return ["ssh", *_OPTIONS, "-oBatchMode=yes", "--", self.destination, f"sh -c '{script}'"]

    def control(self, *request: str) -> list[str]:
        """A request to the master. It reads no config, whose forwardings it would ask for too."""
        return ["ssh", "-F", os.devnull, "-S", CONTROL_SOCKET, "-O", *request, "--", "master"]

    def environment(self) -> dict[str, str]:
        """The daemon outlives the login whose agent it was given. A jump host's ssh is not told of BatchMode."""
        return {**os.environ, **ssh_agent.linked(self.paths, os.environ), "SSH_ASKPASS_REQUIRE": "never"}

    def prepare(self) -> None:
        if not shutil.which("ssh"):
            raise Unavailable("ssh is not installed.", "Install OpenSSH's client.")
        self.folder.mkdir(parents=True, exist_ok=True, mode=0o700)

    def sign_in(self, *, anew: bool) -> None:
        """Open the master connection from a command, where ssh can ask for a password or about a host key."""
        self.prepare()
        ssh_agent.revive(self.paths, os.environ)
        asked = subprocess.run(self.control("exit" if anew else "check"), cwd=self.folder, capture_output=True)
        if asked.returncode == 0 and not anew:
            return
        (self.folder / CONTROL_SOCKET).unlink(missing_ok=True)
        # Opened from inside a pane, it must not end with that pane's processes.
        env = {name: value for name, value in os.environ.items() if name != "ROOST_LAUNCH"}
        master = ["ssh", "-fN", *_OPTIONS, "--", self.destination]  # the first value of an option counts
        if subprocess.run(master, cwd=self.folder, env=env).returncode:
            if anew:
                shutil.rmtree(self.folder)
            raise Unavailable(f"ssh could not connect to {self.destination}.", f"Try `ssh {self.destination}`.")

    def failure(self, said: str) -> RoostError:
        """Why ssh itself gave up."""
        words = f'ssh said: "{last_words(said)}"' if said.strip() else "The connection has ended."
        if _NEEDS_A_PERSON.search(said):
            return NeedsPerson(
                f"ssh needs a password, a key or a host key. Run `roost machines add {self.name}`.", words
            )
        return Unavailable(words)


def last_words(said: str) -> str:
    return excerpt(" ".join(said.strip().splitlines()[-2:]), 300)
