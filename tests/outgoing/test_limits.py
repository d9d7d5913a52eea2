"""What counts against a login, and for how long."""

from contextlib import closing
from email.message import EmailMessage

import pytest

from spamfilter.config import load
from spamfilter.message.parse import parse
from spamfilter.outgoing.counting import describe
from spamfilter.outgoing.logins import Logins
from spamfilter.outgoing.settings import OutgoingSettings
from spamfilter.outgoing.store import DATABASE, DAY, HOUR, Counts
from spamfilter.store.cluster_settings import ClusterSettings, RedisUrl
from spamfilter.store.state_files import StateError
from testkit.daemon import letter
from testkit.redis import Redis


class Clock:
    now = 1e9

    def __call__(self):
        self.now += 0.001
        return self.now


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def counts(tmp_path, clock):
    with closing(Counts(tmp_path, OutgoingSettings(), clock=clock)) as counts:
        yield counts


def lure(n):
    return letter(b"Claim prize %d" % n, str(n))


def inline(n):
    return letter(b"---------- Forwarded message ---------\r\n" + lure(n), f"f{n}")


def attached(n):
    note = EmailMessage()
    note.set_content("Look")
    return note.as_bytes().replace(b"text/plain", b"multipart/mixed; boundary=b") + (
        b"--b\n\nLook\n--b\nContent-Type: message/rfc822\n\n%b\n--b--\n" % lure(n)
    )


def redirected(n):
    return b"Resent-From: ann@example.net\r\n" + lure(n)


def titled(subject):
    return lambda n: lure(n).replace(b"Lunch", subject)


def flagged(raw, to="bob@example.org"):
    return describe(parse(raw), [to], 9.0, "Q1", ["TEST"])


@pytest.mark.parametrize(
    ("mail", "to", "passed"),
    [
        pytest.param(lure, "{}@example.org", 4, id="lures"),
        pytest.param(lure, "bob@example.org", 4, id="lures to one person"),
        pytest.param(lambda n: lure(0), "{}@example.org", 12, id="one lure to many"),
        pytest.param(lambda n: letter(name=str(n)), "bob@example.org", 12, id="written anew"),
        pytest.param(inline, "{}@example.org", 14, id="lures dressed as forwards"),
        pytest.param(lambda n: lure(0), "bob@example.org", 60, id="retries"),
        pytest.param(inline, "help@example.org", 60, id="inline reports"),
        pytest.param(attached, "help@example.org", 60, id="attached reports"),
        pytest.param(redirected, "help@example.org", 60, id="redirected reports"),
        pytest.param(titled(b"Doorst: Prize"), "help@example.org", 60, id="Dutch reports"),
        pytest.param(titled(b"Prize (fwd)"), "help@example.org", 60, id="reports by Alpine"),
        pytest.param(lure, "Abuse@{}.example.org", 60, id="pasted for abuse desks"),
    ],
)
def test_how_much_flagged_mail_goes_out(counts, mail, to, passed):
    states = [counts.admit("ann", 1, flagged(mail(n), to.format(n))).state for n in range(60)]
    assert states == ["active"] * passed + ["suspended"] * (60 - passed)


def test_one_message_suspends_nobody_under_any_limit(tmp_path):
    with closing(Counts(tmp_path, OutgoingSettings(spam_per_day=1))) as counts:
        assert [counts.admit("a", 1, flagged(lure(n))).state for n in (0, 0, 1)] == [
            *("active", "active", "suspended")
        ]


def test_a_busy_logins_rare_mistakes_do_not_add_up(counts):
    for n in range(400):
        assert counts.admit("shop", 1, None if n % 20 else flagged(lure(n))).state == "active"


def test_spam_counts_for_a_day_and_a_suspension_until_it_is_lifted(counts, clock):
    for n in range(8):
        clock.now += DAY * (n == 4)
        assert counts.admit("ann", 1, flagged(lure(n))).state == "active"
    assert counts.admit("ann", 1, flagged(lure(8))) == ("suspended", True)
    clock.now += 90 * DAY
    counts.expire()
    assert counts.admit("ann", 1) == ("suspended", False)
    assert [(it.spam, len(it.evidence)) for it in counts.logins()] == [(5, 5)]
    counts.lift("ann")
    assert counts.admit("ann", 1, flagged(lure(9))).state == "active"


def test_recipients_count_for_sixty_minutes_and_deferred_ones_not_at_all(counts, clock):
    assert counts.admit("ann", 600).state == "active"
    clock.now += HOUR - 1
    assert [counts.admit("ann", 401) for _ in "ab"] == [("limited", True), ("limited", False)]
    assert counts.admit("ann", 400).state == "active"
    clock.now += 2
    assert [counts.admit("ann", n).state for n in (601, 600)] == ["limited", "active"]
    clock.now += HOUR
    assert not counts.logins(stopped=True)


def test_spellings_of_a_login_and_its_own_limits(tmp_path):
    (tmp_path / "config.yaml").write_text(
        "outgoing: {default_domain: Example.NET, logins: {'@example.net': {spam_per_day: 9},"
        " News: {recipients_per_hour: 0}}}"
    )
    settings = load(tmp_path / "config.yaml").outgoing
    assert set(map(settings.account, ["ann", "ANN", "Ann@Example.net."])) == {"ann@example.net"}
    names = ["news@example.net", "ann@example.net", "news@example.org"]
    assert [settings.limits(name) for name in names] == [(0, 9), (1000, 9), (1000, 5)]


def test_damaged_counts_begin_anew(tmp_path, counts):
    counts.admit("ann", 1)
    counts.close()
    (tmp_path / DATABASE).write_bytes(b"damage" * 1000)
    with pytest.raises(StateError, match="begin anew"):
        counts.admit("ann", 1)
    assert counts.admit("ann", 1).state == "active"


def test_what_a_node_tells_of_a_person_after_their_erasure_is_dropped(tmp_path):
    late, erasing, other = nodes = [Counts(tmp_path / n, OutgoingSettings(), True) for n in "abc"]
    late.admit("ann", 1)
    erasing.remove_person(["ann"])
    for node in (erasing, late):
        other.merge([], node.unshared(10)[0], b"0-0")
    assert late.logins() and not other.logins()
    for node in nodes:
        node.close()


def test_a_cluster_counts_together_or_alone_and_forgets_a_person(tmp_path, monkeypatch):
    monkeypatch.setattr("spamfilter.outgoing.logins.RETRY_SECONDS", 0)
    with Redis(tmp_path / "redis") as redis:
        settings = OutgoingSettings(), ClusterSettings(redis=RedisUrl(redis.url))
        nodes = a, b = [Logins(tmp_path / name, *settings) for name in "ab"]
        states = [nodes[n % 2].admit("annabel", 1, flagged(lure(n))).state for n in range(6)]
        assert states == ["active"] * 4 + ["suspended"] * 2
        b.lift("Annabel")
        assert a.admit("annabel", 600, None).state == "active"
        assert b.admit("annabel", 600, None).state == "limited"

        redis.kill()
        assert [it.admit("robert", 600, None).state for it in (a, b, a)] == [
            *("active", "active", "limited")
        ]
        assert a.alone
        redis.start()
        a.list(), b.list()
        assert {it.login: it.recipients for it in a.list()}["robert"] == 1200 and not a.alone

        assert a.remove_person(["Robert", "nobody"]) == 1
        assert [it.login for it in b.list()] == ["annabel"]
        assert "robert" not in str(redis.client.xrange("spamfilter:outgoing"))
        files = [*tmp_path.glob("[ab]/outgoing/*")]
        assert files and not any(b"robert" in file.read_bytes() for file in files)
        a.close(), b.close()
