"""A project with a backlog, whose agents are on the scripted model."""

import os
import sys
from contextlib import suppress

import psutil
import pytest

from benchmarks.soak.tasks import FILES, printing
from repositories import Repository, running
from support import PATIENCE, sandbox_works


def replying(text):
    """The script of a reply that may have several lines, or a script of its own."""
    return running(printing(text)) + " [[echo:]]"


class Shop(Repository):
    def __init__(self, roost, *vendors, settings=""):
        if not sandbox_works() and sys.platform == "darwin":
            pytest.skip("only on Linux: no sandbox starts under the seal of macOS")
        if not sandbox_works():
            (pytest.fail if os.environ.get("CI") else pytest.skip)("this needs a sandbox")
        super().__init__(roost, roost.project / "shop")
        for name, text in FILES.items():
            self.commit(name, text)
        self.settle(vendors, settings)

    def settle(self, vendors, settings=""):
        self.configure(f"check = 'sh check.sh'\n[tasks]\nvendor = {list(vendors)}\n{settings}")

    def add(self, name, command, *, after=(), **options):
        task = {"name": name, "text": f"Do {name}\n{running(command)}", "after": list(after)}
        return self.roost.client.add_tasks([task], str(self.folder), **options)["tasks"][0]

    def start(self, **options):
        self.roost.client.start_backlog(str(self.folder), **options)

    def at_rest(self, timeout=3 * PATIENCE):
        return {task["name"]: task for task in self.roost.client.wait_for_backlog(timeout=timeout)}

    def reboot(self):
        self.roost.kill_daemon()
        for process in self.roost.processes():
            with suppress(psutil.NoSuchProcess):
                process.kill()

    def subjects(self):
        return [each for each in self.git("log", "--format=%s").split("\n") if each.startswith("Do ")][::-1]
