"""The programs that PATH leads to, each with the installation that it needs and no more."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress

from roost.sandbox import system
from roost.sandbox.rules import PathRule, is_within, trail
from roost.stores.location import places

# Where version managers keep what their shims, and projects' virtual environments, lead to.
MANAGED = (
    ("$RUSTUP_HOME", "$HOME/.rustup"),
    ("$PYENV_ROOT", "$HOME/.pyenv"),
    ("$UV_PYTHON_INSTALL_DIR", "$XDG_DATA_HOME/uv/python", "$HOME/.local/share/uv/python"),
    ("$MISE_DATA_DIR", "$XDG_DATA_HOME/mise", "$HOME/.local/share/mise"),
    ("$VOLTA_HOME", "$HOME/.volta"),
    ("$HOME/.local/lib",),
    ("$GOROOT",),
    ("$JAVA_HOME",),
)
CERTIFICATES = (
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "NODE_EXTRA_CA_CERTS",
    "REQUESTS_CA_BUNDLE",
    "CURL_CA_BUNDLE",
    "PIP_CERT",
)
SIGNS = ("lib", "libexec", "pyvenv.cfg", "pkg/tool")  # of an installation, beside its `bin`
LONGEST_WRAPPER = 4096  # bytes
NAMED = re.compile(r"""'(/[^'\n]+)'|"(/[^"$\n]+)"|(?<![\w$}/.)])(/[^\s'":;)$]+)""")


def paths(env: Mapping[str, str], writable: Sequence[str], programs: Iterable[str] = ()) -> list[PathRule]:
    """Nothing is followed from a `writable` folder, where an agent could have left a link."""
    search = Search(os.path.realpath(env["HOME"]), writable)
    for where in (*MANAGED, *((f"${name}",) for name in CERTIFICATES)):
        for place in places(where, env)[:1]:
            search.add(place)
    for folder in dict.fromkeys(env.get("PATH", "").split(":")):
        search.folder(folder)
    for program in programs:
        search.program(program)
    return [PathRule(path, "read") for path in search.found]


class Search:
    def __init__(self, home: str, writable: Sequence[str]) -> None:
        self.home, self.writable = home, writable
        self.found: dict[str, None] = {}
        self._system = tuple(f"{os.path.realpath(folder)}/" for folder in system.folders())
        self._seen: set[str] = set()

    def add(self, path: str) -> str | None:
        """Returns the real path, unless it is none to show."""
        links, real = trail(path)
        planted = any(
            is_within(each, folder) for each in (real, *(link.path for link in links)) for folder in self.writable
        )
        if planted or is_within(self.home, real) or not os.path.exists(real):
            return None
        self.found[path] = None
        return real

    def folder(self, path: str) -> None:
        if not os.path.isabs(path) or path in self._seen or not os.path.isdir(path):
            return
        self._seen.add(path)
        if (real := self.add(path)) is None or (self._is_system(real) and "/local/" not in real):
            return
        if not self._is_system(real):
            self.add(self._installation(real) or real)
        if os.path.basename(real) != "shims":
            with suppress(OSError), os.scandir(real) as entries:
                for entry in entries:
                    if entry.is_symlink() or not (self._is_system(real) or self._installation(real)):
                        self.program(entry.path)

    def program(self, path: str) -> None:
        """A link leads on to its target, and a wrapper to the programs that it names."""
        real = os.path.realpath(path)
        if path in self._seen or not os.path.isabs(path) or not (os.path.isfile(real) and os.access(real, os.X_OK)):
            return
        self._seen.add(path)
        if (self._is_system(real) and self._is_system(path)) or not self.add(path):
            return
        for folder in dict.fromkeys((os.path.realpath(os.path.dirname(path)), os.path.dirname(real))):
            if not self._is_system(folder) and (root := self._installation(folder)) and root not in self.found:
                self.add(root)
                self.program(f"{root}/bin/python")
        if self._is_system(real):
            return
        with suppress(OSError), open(real, "rb") as file:
            head = os.fsdecode(file.read(LONGEST_WRAPPER))
            first = head.partition("\n")[0]
            for line in (head if first.endswith("sh") else first).split("\n") if first.startswith("#!") else ():
                for named in map("".join, NAMED.findall(line)):
                    if line.startswith(("PATH=", "export PATH=")):
                        self.folder(named)
                    self.program(named)

    def _is_system(self, real: str) -> bool:
        return f"{real}/".startswith(self._system) and not is_within(real, self.home)

    def _installation(self, folder: str) -> str | None:
        """What the programs in a folder need around them."""
        parent, name = os.path.split(folder)
        before, packages, _ = f"{folder}/".partition("/node_modules/")
        if packages:
            return f"{before}/node_modules"
        if is_within(self.home, parent) or parent in (f"{self.home}/.local", f"{self.home}/.config", "/tmp"):
            return None
        if name == "shims" or os.path.exists(f"{parent}/Cellar"):
            return parent
        if name in ("bin", "sbin"):
            is_one = any(os.path.exists(f"{parent}/{sign}") for sign in SIGNS) and not os.path.exists(f"{parent}/.git")
            return parent if is_one else None
        return folder if is_within(parent, f"{self.home}/.local/share") else None
