import time

import pytest

from spamfilter.quarantine.entry import Addressee, Held, new_id
from spamfilter.quarantine.store import Quarantine
from testkit.daemon import letter


@pytest.fixture
def quarantine(tmp_path):
    return Quarantine(tmp_path / "state")


@pytest.fixture
def hold(quarantine):
    """Holds a message for these recipients, and gives its id."""

    def add(*recipients, raw=None, age=0, limit=1 << 30, **known):
        now = time.time() - age
        addressees = tuple(map(Addressee, recipients or ["bob@example.net"]))
        known = {"via": "smtp", "sender": "ann@example.org", **known}
        held = Held(id=new_id(now), time=now, addressees=addressees, **known)
        quarantine.add(held, raw or letter(), limit)
        return held.id

    return add
