"""The system's sandbox, and the command that starts a program in it."""

import json
import os
import shutil
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from roost.errors import Unavailable
from roost.sandbox import bubblewrap, seatbelt
from roost.sandbox.outside.main import VARIABLE
from roost.sandbox.plan import Argument, SandboxPlan
from roost.sandbox.rules import PathRule, Rules, is_within

PYTHON = os.path.realpath(getattr(sys, "_base_executable", sys.executable))
INSIDE = str(Path(__file__).resolve().with_name("inside.py"))
PACKAGES = str(Path(__file__).resolve().parents[2])
OUTSIDE = (
    "import sys; sys.path.append(sys.argv[1]); import roost.sandbox.outside.main as m; sys.exit(m.main(sys.argv[2:]))"
)
INSTALL = "Install bubblewrap, as with `sudo apt install bubblewrap` or `sudo dnf install bubblewrap`."
OWN_LOOPBACK = "localhost,127.0.0.1,::1"


@dataclass(frozen=True)
class Command:
    argv: list[str]
    env: dict[str, str] = field(repr=False)


@dataclass(frozen=True)
class SandboxEngine:
    path: str
    namespaces: bool  # it is bubblewrap
    overlays: bool = False  # it can lay a writable folder over a shared one

    def command(self, rules: Rules, argv: Sequence[str], env: Mapping[str, str]) -> Command:
        variables: dict[str, Argument] = {"TMPDIR": "/tmp", **rules.variables}
        if rules.network is not None:
            proxy: Argument = ("proxy", "http://127.0.0.1:{}")
            variables |= dict.fromkeys(("http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"), proxy)
            variables |= {"no_proxy": OWN_LOOPBACK, "NO_PROXY": OWN_LOOPBACK, "NODE_USE_ENV_PROXY": "1"}
        if self.namespaces:
            arguments = bubblewrap.arguments(rules, overlays=self.overlays)
        else:
            arguments, variables = seatbelt.arguments(rules), variables | seatbelt.variables(rules)
        plan = SandboxPlan(
            engine=self.path,
            arguments=arguments,
            namespaces=self.namespaces,
            slots=rules.slots,
            placeholders=list(rules.placeholders),
            dropped=list(rules.dropped),
            variables=variables,
            network=rules.network,
            socket=rules.socket,
            helpers=dict(rules.helpers),
        )
        outside = [PYTHON, "-I", "-S", "-c", OUTSIDE, PACKAGES]
        return Command([*outside, *inside("start", *argv)], {**env, VARIABLE: json.dumps(plan, separators=(",", ":"))})


def inside(*words: str) -> list[str]:
    return [PYTHON, "-I", "-S", INSIDE, *words]


def own_paths() -> list[PathRule]:
    """What `inside` needs."""
    libraries = (os.path.join(sys.base_prefix, name) for name in ("lib", "lib64", "Python"))
    return [PathRule(path, "read") for path in (PYTHON, INSIDE, *libraries)]


def find() -> SandboxEngine:
    """Never one in a project, to which PATH often leads, and where an agent could have put it."""
    if sys.platform == "darwin":
        return SandboxEngine("/usr/bin/sandbox-exec", namespaces=False)
    if found := shutil.which("bwrap", path=outside_projects(os.environ.get("PATH", os.defpath))):
        return SandboxEngine(found, namespaces=True)
    raise Unavailable("The sandbox needs bubblewrap, which is not installed.", INSTALL)


def outside_projects(path: str) -> str:
    """PATH less what is relative, and less the folders into which projects install their tools."""
    folders = [folder for folder in path.split(":") if os.path.isabs(folder) and "/node_modules/" not in folder]
    return ":".join(folder for folder in folders if not _is_in_project(folder))


def _is_in_project(folder: str) -> bool:
    above, home = os.path.dirname(os.path.normpath(folder)), os.path.abspath(Path.home())
    if os.path.exists(f"{above}/pyvenv.cfg"):
        return True
    while not is_within(home, above):
        if os.path.exists(f"{above}/.git") and not os.path.exists(f"{above}/Cellar"):  # Homebrew is a clone too
            return True
        above = os.path.dirname(above)
    return False
