import pytest

from testkit.dns import DnsServer


@pytest.fixture(scope="package")
def _running_server():
    with DnsServer() as server:
        yield server


@pytest.fixture
def server(_running_server):
    _running_server.clear()
    return _running_server
