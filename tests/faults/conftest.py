from contextlib import ExitStack
from pathlib import Path

import pytest

from testkit.daemon import Daemon
from testkit.faulty import PipedDaemon


@pytest.fixture
def start(tmp_path, hop):
    """Starts a daemon in front of `hop`. `patch` is code to run first in its supervisor."""
    with ExitStack() as stack:

        def start(patch="", kind=Daemon, **settings):
            (tmp_path / "sitecustomize.py").write_text(patch)
            env = {"PYTHONPATH": f"{tmp_path}:{Path.cwd()}"}
            daemon = kind(tmp_path, env=env, smtp={"next_hop": hop.address}, **settings).start()
            if kind is PipedDaemon:
                stack.callback(daemon.pipe.unlink)  # which ends the thread that reads it
            stack.callback(daemon.kill)
            return daemon

        yield start
