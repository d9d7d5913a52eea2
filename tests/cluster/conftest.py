from contextlib import ExitStack, closing

import pytest

from testkit.nodes import node
from testkit.redis import Redis


@pytest.fixture
def server(request, tmp_path):
    with Redis(tmp_path / "redis", program=getattr(request, "param", "redis-server")) as started:
        yield started


@pytest.fixture
def make(tmp_path, server):
    """Makes a node by its name."""
    with ExitStack() as stack:

        def make(name, url=server.url, **settings):
            return stack.enter_context(closing(node(tmp_path / name, url, **settings)))

        yield make


@pytest.fixture
def three(make):
    return [make(name) for name in "abc"]
