import pytest

from backlog.shop import Shop


@pytest.fixture
def shop(roost):
    return Shop(roost, "goose")
