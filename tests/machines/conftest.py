"""Two stages and a real sshd between them. The tests of a module share them, and each leaves no pane behind."""

from contextlib import contextmanager

import pytest

from machines.sshd import Sshd
from roost.verify.stage import Stage
from support import Roost, eventually


class Pair:
    """`near` is the user's machine, and `far` the other, as a person who sat at it would have it."""

    def __init__(self, near, far, sshd):
        self.near, self.far, self.sshd = Roost(near), Roost(far), sshd

    def machine(self):
        return self.near.client.machines()[0]

    def reaches(self, state):
        return eventually(lambda: (machine := self.machine())["state"] == state and machine, f"far to be {state}")

    def new(self, name="api", vendor="goose", **options):
        pane = self.near.client.create(vendor, machine="far", name=name, cwd=str(self.far.project), **options)
        return pane if vendor == "shell" else self.near.wait(pane["name"], "idle")

    @contextmanager
    def cut(self):
        self.sshd.cut()
        try:
            self.reaches("unreachable")
            yield
        finally:
            self.sshd.start()
        self.reaches("connected")


@contextmanager
def _pair(executables=None, *settings, both=False):
    with Stage(executables) as far, Sshd(far, *settings) as sshd, Stage(executables if both else None) as near:
        sshd.admit(near, "far")
        yield Pair(near, far, sshd)


@pytest.fixture(scope="session")
def make_pair():
    return _pair


@pytest.fixture
def strangers():
    """`ssh far` works, but the machine has not been added."""
    with _pair() as pair:
        yield pair


@pytest.fixture(scope="module")
def shared(real):
    with _pair({"goose": real("goose")}) as pair:
        pair.near.json("machines", "add", "far")
        yield pair


@pytest.fixture
def pair(shared):
    yield shared
    shared.reaches("connected")
    for pane in shared.near.client.panes():
        shared.near.client.remove(pane["name"])
    for side in (shared.near, shared.far):
        assert "Traceback" not in side.paths.log.read_text()
