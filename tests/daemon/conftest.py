import pytest

from spamfilter.demo.next_hop import next_hop
from testkit.daemon import Daemon, free_port


@pytest.fixture
def delivered():
    """The messages that have reached the next hop."""
    return []


@pytest.fixture
def unstarted(tmp_path, delivered):
    port = free_port()
    with next_hop(port, tmp_path / "Maildir", delivered.append):
        daemon = Daemon(tmp_path, workers=2, smtp={"next_hop": f"127.0.0.1:{port}"})
        yield daemon
        if daemon.process:
            daemon.kill()
            assert "Traceback" not in daemon.log


@pytest.fixture
def daemon(unstarted):
    return unstarted.start()
