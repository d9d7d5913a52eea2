from itertools import islice

import pytest

from spamfilter.demo.samples import MailGenerator
from testkit import changes
from testkit.browser import FILE_NAME, SENT, chromium, marked_up, send, status
from testkit.daemon import Daemon, letter, wait_until
from testkit.next_hop import NextHop


# Not for the session: while Playwright runs, no other test can start an event loop.
@pytest.fixture(scope="package")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="package")
def empty(tmp_path_factory):
    folder = tmp_path_factory.mktemp("empty")
    with NextHop() as hop, Daemon(folder, smtp={"next_hop": hop.address}) as daemon:
        yield daemon


@pytest.fixture(scope="package")
def site(tmp_path_factory):
    with changes.site(tmp_path_factory.mktemp("site")) as daemon:
        yield daemon


@pytest.fixture(scope="package")
def busy(tmp_path_factory):
    """It has learned, scored mail, and had one ham and the marked-up spam corrected."""
    folder = tmp_path_factory.mktemp("busy")
    ham, spam = folder / f"ham {FILE_NAME}", folder / "spam"
    ham.mkdir(), spam.mkdir()
    samples = MailGenerator(1).samples(0)
    for number, sample in enumerate(islice(samples, 60)):
        ((spam if sample.spam else ham) / str(number)).write_bytes(sample.raw)
    learning = {"ham": [str(ham)], "spam": [str(spam)]}
    with (
        NextHop() as hop,
        Daemon(folder, smtp={"next_hop": hop.address}, learning=learning) as daemon,
    ):
        # Not the ledger's count: the model file is written later, and ham needs it for any points.
        wait_until(lambda: sum(status(daemon)["in_use"].values()) == 60)
        fresh = [sample.raw for sample in islice(samples, SENT - 2)]
        hostile = marked_up()
        send(daemon, *fresh, letter(), hostile)
        wait_until(lambda: status(daemon)["verdicts"] == SENT)
        for raw, place in ((letter(), spam), (hostile, ham)):
            (folder / "draft").write_bytes(raw)
            (folder / "draft").rename(place / "corrected")
        wait_until(lambda: daemon.metric("spamfilter_corrections_total") == 2)
        yield daemon
