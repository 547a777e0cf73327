"""Fetches the real CLIs, then seals the whole run: from there on it has loopback and no other network."""

import os
import signal
import sys
from contextlib import closing

import pytest
from hypothesis import settings

import macos
from forge import tools
from forge.github.descriptions import GraphQL, Rest
from roost.catalog import registry
from roost.client.transport import Transport
from roost.errors import RoostError
from roost.verify.install import install
from roost.verify.network_seal import seal
from roost.verify.stage import Stage
from scripts.releases import RELEASES, install_release
from support import Roost, sandbox_works
from warm_start import WarmStart

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption(
        "--vendors", default="", help="CLIs to fetch besides goose, comma-separated, for tests marked contract"
    )
    parser.addoption("--unsealed", action="store_true", help="on macOS, the tests that cannot run under the seal")


def pytest_configure(config):
    if on_macos := sys.platform == "darwin":
        config.pluginmanager.register(macos)
    if hasattr(config, "workerinput"):  # a worker of xdist, born inside the seal
        config.fetched = config.workerinput["fetched"]
        return
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it, and so would its commands
    config.fetched = {}
    for name in ["goose", *filter(None, config.getoption("vendors").split(","))]:
        try:
            config.fetched[name] = str(install(registry.vendor(name)))
        except RoostError as error:
            if os.environ.get("CI"):
                raise pytest.UsageError(f"In CI every real CLI must be fetched. {error}") from None
            print(error)
    for fetch in tools.FETCHES:
        try:
            config.fetched |= fetch()
        except RoostError as error:
            if os.environ.get("CI"):
                raise pytest.UsageError(f"In CI no test may be left out. {error}") from None
            print(error)
    for version in RELEASES:
        config.fetched[f"roost@{version}"] = str(install_release(version))
    if on_macos and config.getoption("unsealed"):
        return
    if not (macos.seal() if on_macos else seal()) and (on_macos or os.environ.get("CI")):
        raise pytest.UsageError("The real CLIs must have loopback as their whole network, and the seal does not hold.")


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: not item.get_closest_marker("long"))


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node):
    node.workerinput["fetched"] = node.config.fetched


@pytest.fixture(scope="session", autouse=True)
def warm_start():
    if sys.platform == "darwin":  # a fork may crash in the system's libraries
        yield
        return
    with Stage() as stage:
        warm, cold = WarmStart(stage.env), Transport._start
    with closing(warm), pytest.MonkeyPatch.context() as patch:
        patch.setattr(Transport, "_start", lambda self: None if warm.start(self.paths, self.env) else cold(self))
        yield


@pytest.fixture(scope="session")
def real(pytestconfig):
    """`real("goose")` is the path of the real CLI. Without it the test is skipped, which in CI is a failure."""

    def path(name):
        if found := pytestconfig.fetched.get(name):
            return found
        return (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} has not been fetched")

    return path


@pytest.fixture(scope="session")
def github_descriptions(real):
    return Rest(real("github-rest")), GraphQL(real("github-graphql"))


@pytest.fixture(scope="session")
def releases(pytestconfig):
    """The folder of each release of roost, by its version. See `Roost.running`."""
    return {version: pytestconfig.fetched[f"roost@{version}"] for version in RELEASES}


@pytest.fixture(scope="session")
def released(releases):
    """The folder of the last release."""
    return [*releases.values()][-1]


@pytest.fixture(scope="session")
def sandbox():
    """The system's engine. Without one that works the test is skipped, which in CI is a failure."""
    return sandbox_works() or (pytest.fail if os.environ.get("CI") else pytest.skip)(
        "no sandbox works: see `roost doctor`"
    )


@pytest.fixture
def bare():
    """A roost of the test's own, with no agent installed."""
    with Stage() as stage:
        yield Roost(stage)


@pytest.fixture
def roost(real):
    """A roost of the test's own, with the real goose and the scripted model."""
    with Stage({"goose": real("goose")}) as stage:
        yield Roost(stage)
