"""`erase` on real daemons and a real Redis."""

import os
import re

import pytest

from spamfilter.cluster import report
from spamfilter.training import heartbeat
from spamfilter.training.maildirs.erasure import roots
from testkit import traces
from testkit.daemon import wait_until
from testkit.mailboxes import deliver
from testkit.nodes import agree
from testkit.redis import Redis


def has_read_everything(office):
    """A correction in a mailbox is taken only after all the folders have been looked at."""
    office.junk(office.letter(os.urandom(4).hex(), "Hello"), "bob", office.BOB)
    wait_until(lambda: not heartbeat.read(office.state).waiting)
    return True


@pytest.mark.parametrize("running", [True, False], ids=["running", "stopped"])
def test_no_trace_is_left_or_comes_back(office_of, running):
    office = office_of("site")
    with office.daemon as daemon:
        office.fill()
        before = traces.in_files(office.state, *office.WORDS)
        stores = "ledger tables history folders sender-lists quarantine outgoing"
        assert {re.split("[/.]", name)[0] for name in before} >= set(stores.split())
        if not running:
            daemon.kill()  # which leaves the write-ahead logs full
        said = office.run("erase", "Zelda@example.NET")
        assert traces.in_files(office.state, *office.WORDS) == {}
        assert f"Erased {office.ZELDA}, {office.ALIAS}." in said
        assert "held for others, and stay: 1." in said and "allow and block entries: 2" in said
        assert not office.knows(office.ZELDA) and office.knows("e@x.org")
        office.check_the_others(office)
        office.check_the_history()

        if not running:
            (office.state / "folders.db").unlink()  # so that every old file is read again
            daemon.start()
        assert has_read_everything(office)
        assert traces.in_files(office.state, *office.WORDS) == {}
        assert not office.knows(office.ZELDA)

        # The address is given to someone new, and the old files are still there.
        new = office.letter("n1", "Welcome", to=office.ZELDA)
        office.junk(new, "zelda", office.ZELDA)
        assert office.recorded(new).recipients == office.ZELDA
        deliver(office.box("bob", "Sent"), office.letter("b3", "Hi", office.BOB, office.ZELDA))
        wait_until(lambda: office.knows(office.ZELDA))
        assert has_read_everything(office) and not office.voters(office.hers)

        # Another erasure leaves the newcomer alone.
        office.run("erase", "stranger@example.org")
        assert office.voters(new) and office.recorded(new).subject == "Welcome"
        assert str(office.box("zelda")) in roots(office.state)
        assert "Traceback" not in daemon.log and "learning has stopped" not in daemon.log


def test_a_cluster_follows_and_so_does_a_node_that_was_down(office_of, tmp_path):
    with Redis(tmp_path / "redis") as server:
        a, b, down = (
            office_of(name, cluster={"redis": server.url, "name": name}, **own)
            for name, own in (("a", {}), ("b", {"learning": {}}), ("down", {}))
        )
        words, states = a.WORDS, [it.state for it in (a, b, down)]
        with a.daemon, b.daemon, down.daemon:
            a.fill()
            b.fill_history()
            down.fill_history()
            down.junk(down.letter("z9", "Biopsy", to=a.ZELDA), "zelda", a.ZELDA)
            wait_until(lambda: agree(*states))
            wait_until(lambda: "cluster/verdicts.db" in str(traces.in_files(down.state, *words)))
            before = " ".join(traces.in_redis(server, *words))
            assert all(f":{key}" in before for key in ("log", "verdicts", "outgoing"))
            down.daemon.kill()
            # It has changes about her that the cluster has never had.
            down.daemon.configure(cluster={"redis": f"unix://{tmp_path}/none"})
            assert not down.daemon.run("allow", "biopsy.test", "--for", a.ZELDA).returncode
            assert not down.daemon.run("block", "kept.test").returncode
            down.daemon.configure(cluster={"redis": server.url})

            # On the node that has no mailboxes.
            assert "Erased in Redis" in b.run("erase", a.ZELDA)
            assert traces.in_files(b.state, *words) == {}
            assert_clean(lambda: traces.in_files(a.state, *words) | traces.in_redis(server, *words))
            assert traces.in_files(down.state, *words)

            down.daemon.start()
            wait_until(lambda: "kept.test" in a.run("block", "--list"))
            assert_clean(
                lambda: (
                    {state: found for state in states if (found := traces.in_files(state, *words))}
                    | traces.in_redis(server, *words)
                )
            )
            wait_until(lambda: agree(*states))
            for office in (a, b, down):
                office.check_the_others(a)
                office.check_the_history()
                assert "Traceback" not in office.daemon.log
            assert not a.knows(a.ZELDA) and a.knows("e@x.org")
            # Other people's verdicts still travel.
            wait_until(lambda: traces.in_redis(server, a.BOB).keys() - {"dump.rdb"})
            assert report.saved(a.state).reachable


def assert_clean(search):
    try:
        wait_until(lambda: not search(), seconds=30)
    except AssertionError:
        assert search() == {}
