"""A scratch world in which real CLIs and a roost of their own run against the scripted model."""

import os
import shutil
import signal
import site
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from string import Template
from typing import Self

import psutil

from roost.catalog import registry
from roost.client import Client
from roost.errors import Invalid, RoostError
from roost.system.paths import Paths
from roost.vendor import Setup
from roost.verify.install import write_launcher
from roost.verify.model import ScriptedModel

HOMEBREW = "/opt/homebrew/bin:" if sys.platform == "darwin" else ""
SYSTEM_PATH = f"{HOMEBREW}/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin"
INHERITED = ("PYTHONPATH", "ROOST_SCREEN")
GRACE = 10  # seconds for the daemon to end by itself


class Stage:
    """A home, a project and a `ROOST_HOME` in one folder. Leaving the block ends and deletes all that is in it."""

    def __init__(self, executables: Mapping[str, str | Path] | None = None) -> None:
        self.executables = executables or {}

    def __enter__(self) -> Self:
        with ExitStack() as cleanup:
            self.folder = Path(tempfile.gettempdir(), f"roost-{os.urandom(4).hex()}").resolve()
            self.folder.mkdir(mode=0o700)
            cleanup.callback(shutil.rmtree, self.folder, ignore_errors=True)
            self.home, self.project, self.bin = (self.folder / name for name in ("home", "project", "bin"))
            for folder in (self.home, self.project, self.bin, self.folder / "tmp"):
                folder.mkdir()
            self.paths = Paths.under(self.folder / "roost")
            self.model = cleanup.enter_context(ScriptedModel())
            self.env = self._clean_environment()
            write_launcher(self.bin / "roost", sys.executable, "-P", "-m", "roost")
            if node := shutil.which("node"):
                (self.bin / "node").symlink_to(node)
            for name, executable in self.executables.items():
                self._cast(name, Path(executable).absolute())
            self.client = Client(self.folder / "roost", env=self.env)
            cleanup.callback(self._kill_leftovers)
            cleanup.callback(self._stop_roost)
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def fill(self, template: str) -> str:
        """A rehearsal's value, as it reads on this stage."""
        return Template(template).safe_substitute(URL=self.model.url, HOME=self.home, PWD=self.project)

    @contextmanager
    def changed(self, setup: Setup) -> Iterator[None]:
        undo = self._apply(setup)
        try:
            yield
        finally:
            self._apply(undo)

    def processes(self) -> list[psutil.Process]:
        """What runs on this stage, known by its home."""
        everything = psutil.process_iter(["environ"])
        return [process for process in everything if (process.info["environ"] or {}).get("HOME") == str(self.home)]

    def _clean_environment(self) -> dict[str, str]:
        return {name: os.environ[name] for name in INHERITED if name in os.environ} | {
            "HOME": str(self.home),
            "LANG": "C.UTF-8" if sys.platform == "linux" else "en_US.UTF-8",
            "PATH": f"{self.bin}:{SYSTEM_PATH}",
            "PYTHONUSERBASE": site.getuserbase(),  # roost itself may be installed under the real home
            "ROOST_HOME": str(self.folder / "roost"),
            "SHELL": shutil.which("bash") or "/bin/sh",
            "TERM": "xterm-256color",
            "TMPDIR": str(self.folder / "tmp"),
            "USER": "user",
        }

    def _cast(self, name: str, executable: Path) -> None:
        vendor = registry.vendor(name)
        if (rehearsal := vendor.rehearsal) is None:
            raise Invalid(f"{name} cannot run against the scripted model.")
        write_launcher(self.bin / vendor.program.name, executable)
        self._apply(rehearsal)

    def _apply(self, setup: Setup) -> Setup:
        """Returns the setup that undoes this one."""
        env = {name: self.env.pop(name, None) for name in setup.env}
        self.env |= {name: self.fill(value) for name, value in setup.env.items() if value is not None}
        files = {}
        for name, text in (setup.files(str(self.project)) if callable(setup.files) else setup.files).items():
            path = self.home / self.fill(name)
            files[name] = path.read_text() if path.exists() else None
            if text is None:
                path.unlink(missing_ok=True)
            else:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(self.fill(text))
        return Setup(env=env, files=files)

    def _stop_roost(self) -> None:
        client = Client(self.folder / "roost", start=False)
        with suppress(RoostError, psutil.NoSuchProcess):
            daemon = psutil.Process(client.daemon()["pid"])
            with ThreadPoolExecutor(8) as pool:
                for pane in client.panes():
                    pool.submit(client.remove, pane["name"])
            daemon.send_signal(signal.SIGTERM)
            deadline = time.monotonic() + GRACE
            while daemon.status() != psutil.STATUS_ZOMBIE and time.monotonic() < deadline:
                time.sleep(0.01)

    def _kill_leftovers(self) -> None:
        deadline = time.monotonic() + GRACE
        while (left := self.processes()) and time.monotonic() < deadline:
            for process in left:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
