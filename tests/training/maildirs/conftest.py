import pytest

from testkit.mailboxes import Site


@pytest.fixture
def make_site(tmp_path, caplog):
    sites = []

    def make(**learning):
        sites.append(Site(tmp_path, **learning))
        return sites[-1]

    yield make
    for site in sites:
        site.stop()
    assert not [record for record in caplog.get_records("call") if record.exc_info]


@pytest.fixture(params=["inotify", "polled"])
def site(make_site, request):
    return make_site(poll=request.param == "polled").start()
