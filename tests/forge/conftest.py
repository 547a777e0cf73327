import pytest

from forge.gitea import Project, Server
from forge.github import project as stand_in


@pytest.fixture(scope="session")
def gitea_server(real, tmp_path_factory):
    with Server(real("gitea"), tmp_path_factory.mktemp("gitea")) as server:
        yield server


@pytest.fixture
def gitea(gitea_server, real):
    """An empty project of the test's own. `gitea.attach(repository)` makes it that repository's origin."""
    return Project(gitea_server, real("tea"))


@pytest.fixture
def github(request, real, github_descriptions):
    """The same on a stand-in for GitHub, through the real gh. A parameter is its host."""
    with stand_in.Project(real("gh"), *github_descriptions, getattr(request, "param", "github.com")) as project:
        yield project
