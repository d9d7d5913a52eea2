import pytest

from spamfilter.settings.address import Address
from spamfilter.web.hosts import is_ours
from spamfilter.web.settings import HttpSettings

LOCAL = HttpSettings()
SHARED = HttpSettings(listen=Address("0.0.0.0:10030"), hosts=("MX.example.org",), password_file="p")


@pytest.mark.parametrize(
    ("host", "on_loopback", "when_shared"),
    [
        ("127.0.0.1:10030", True, True),
        ("LocalHost:8080", True, True),
        ("localhost.", True, True),
        ("[::1]:10030", True, True),
        ("192.0.2.1:10030", False, True),
        ("mx.example.org", False, True),
        ("example.com", False, False),
        ("localhost.example.com", False, False),
        ("127.0.0.1.example.com:10030", False, False),
        ("localhost@example.com", False, False),
        ("", False, False),
    ],
)
def test_which_hosts_are_ours(host, on_loopback, when_shared):
    assert (is_ours(host, LOCAL), is_ours(host, SHARED)) == (on_loopback, when_shared)
