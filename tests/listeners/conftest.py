from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from testkit.dialogue import Dialogue
from testkit.next_hop import NextHop
from testkit.proxy import InProcess


@pytest.fixture
def start():
    """Gives a next hop, a proxy in front of it, and `connect` for a client that has said hello."""
    with ExitStack() as stack:

        def start(hop=None, speaks="smtp", **settings):
            hop = stack.enter_context(hop or NextHop(lmtp=speaks == "lmtp"))
            settings.setdefault("next_hop", hop.address)
            proxy = stack.enter_context(InProcess(speaks=speaks, **settings))

            def connect(source=None):
                client = stack.enter_context(Dialogue(proxy.address, source))
                hello = "LHLO" if speaks == "lmtp" else "EHLO"
                offer = client.expect(f"S: 220\nC: {hello} mx.example.org\nS: 250")
                client.offer = [line[4:] for line in offer.splitlines()[1:]]
                return client

            return SimpleNamespace(hop=hop, proxy=proxy, connect=connect)

        yield start
