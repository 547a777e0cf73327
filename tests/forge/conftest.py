import pytest

from forge.gitea import Project, Server


@pytest.fixture(scope="session")
def gitea_server(real, tmp_path_factory):
    with Server(real("gitea"), tmp_path_factory.mktemp("gitea")) as server:
        yield server


@pytest.fixture
def gitea(gitea_server, real):
    """An empty project of the test's own. `gitea.attach(repository)` makes it that repository's origin."""
    return Project(gitea_server, real("tea"))
