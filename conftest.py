from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from testkit.next_hop import NextHop

settings.register_profile(
    "seeded", derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")

# Most of their tests start servers or a browser, or read a whole corpus.
SLOW = """
    benchmarks/tests
    tests/*/test_corpora.py
    tests/cli/test_own_categories.py
    tests/cli/test_state_commands.py
    tests/cluster
    tests/daemon
    tests/demo
    tests/doctor
    tests/encoder
    tests/erasure
    tests/faults
    tests/listeners/test_postfix.py
    tests/listeners/test_recipients.py
    tests/outgoing/test_submissions.py
    tests/quarantine/test_holding.py
    tests/released
    tests/sa_import/test_comparison.py
    tests/test_*_recipes.py
    tests/test_install.py
    tests/test_same_score.py
    tests/test_viruses.py
    tests/training/imap
    tests/training/maildirs/test_service.py
    tests/training/test_personal.py
    tests/web/browser
"""


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    slow = {path for pattern in SLOW.split() for path in Path(__file__).parent.glob(pattern)}
    for item in items:
        if not slow.isdisjoint((item.path, *item.path.parents)):
            item.add_marker("slow")


@pytest.fixture(scope="session", autouse=True)
def _apart_from_this_machines_filter(tmp_path_factory):
    """No test may read the settings, or use the state, resolver or clamd of a real installation."""
    folder = tmp_path_factory.mktemp("default")
    (folder / "config.yaml").write_text("state_dir: state\ndns: {enabled: false}\n")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPAMFILTER_CONFIG", str(folder / "config.yaml"))
        patch.setenv("SPAMFILTER_CLAMD_CONF", str(folder / "clamd.conf"))  # so `init` finds none
        yield


@pytest.fixture
def hop():
    with NextHop() as hop:
        yield hop
