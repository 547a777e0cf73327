import pytest

from repositories import Repository


@pytest.fixture
def shop(bare, sandbox):
    """A repository in the home folder, with one commit."""
    repository = Repository(bare, bare.home / "shop")
    repository.commit("README")
    return repository
