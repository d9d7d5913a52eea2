import pytest
from hypothesis import HealthCheck, settings

from testkit.next_hop import NextHop

settings.register_profile(
    "seeded", derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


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
