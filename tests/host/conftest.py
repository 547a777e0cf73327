import pytest

from host.hosts import Hosts


@pytest.fixture(scope="module")
def hosts(tmp_path_factory):
    hosts = Hosts(tmp_path_factory.mktemp("launches"))
    yield hosts
    hosts.close()
