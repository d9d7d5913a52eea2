import json
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from spamfilter import config
from spamfilter.daemon.quarantine import routes
from spamfilter.errors import SpamfilterError
from spamfilter.quarantine import seal
from spamfilter.quarantine.release import Released, release
from spamfilter.quarantine.store import NotHeld
from spamfilter.settings.yamlfile import YamlFile
from testkit.daemon import PATIENCE, Daemon, free_address, letter
from testkit.faulty import mounted
from testkit.next_hop import HANG_UP, NextHop

BOB, CAROL = "bob@example.net", "carol@example.net"


def routes_of(text):
    return routes(YamlFile(text, "test").convert(config.Config))


@pytest.fixture
def hop():
    with NextHop() as hop:
        yield hop


@pytest.fixture
def free(quarantine, hop):
    to_hop = routes_of(f"quarantine: {{next_hop: '{hop.address}'}}")
    return lambda *arguments, **options: release(quarantine, to_hop, *arguments, **options)


def test_the_original_goes_out_with_its_envelope_and_no_mark_of_spam(quarantine, hold, hop, free):
    raw = letter(b".caf\xc3\xa9\r\n.")
    id = hold(
        raw=b"X-Spam-Flag: YES\r\n" + raw,
        command=b'MAIL FROM:<"a b"@example.org> SIZE=9 RET=HDRS\r\n',
        forwarded=((b"ADDR", b"192.0.2.1"),),
    )
    assert free(id).delivered == [BOB]
    (got,) = hop.deliveries
    assert got.mail == b'MAIL FROM:<"a b"@example.org> RET=HDRS BODY=8BITMIME'
    assert got.xforward == [b"XFORWARD ADDR=192.0.2.1"]
    assert got.content.endswith(raw) and b"X-Spam-Flag" not in got.content
    assert b"\nX-Spam-Status: No," in got.content and quarantine.usage().messages == 0


def test_a_refused_recipient_keeps_it_and_the_others_get_it_once(quarantine, hold, hop, free):
    id = hold(BOB, CAROL)
    hop.on("RCPT TO:<carol", "550 5.1.1 Gone\x1b[2J", times=1)
    done = free(id)
    assert done.delivered == [BOB] and done.problems[0].endswith("550 5.1.1 Gone\\x1b[2J")
    assert free(id).delivered == [CAROL]
    assert [len(it.recipients) for it in hop.deliveries] == [1, 1]


def test_each_lmtp_reply_counts_for_its_own_recipient(quarantine, hold):
    id = hold(BOB, CAROL, via="lmtp")
    with NextHop(lmtp=True) as dovecot:
        dovecot.on(".", "452 4.2.2 Over quota", times=1)
        site = routes_of(f"lmtp: {{listen: '{free_address()}', next_hop: '{dovecot.address}'}}")
        assert release(quarantine, site, id).delivered == [CAROL]
    assert quarantine.get(id)[0].recipients == [BOB]


def test_it_can_go_to_one_recipient_but_to_no_stranger(quarantine, hold, free):
    id = hold(BOB, CAROL)
    with pytest.raises(NotHeld):
        free(id, ["eve@example.net"])
    assert free(id, ["Carol@example.net"]).delivered == [CAROL]
    assert quarantine.get(id)[0].recipients == [BOB]


@pytest.mark.parametrize(
    ("stage", "action"),
    [
        *(("CONNECT", HANG_UP), ("MAIL", "451 Later"), ("RCPT", HANG_UP), ("DATA", "554 No")),
        *((".", "451 Later"), (".", "421 Closing")),
    ],
)
def test_a_release_that_surely_failed_can_simply_be_repeated(hold, hop, free, stage, action):
    id = hold()
    hop.on(stage, action)
    with suppress(SpamfilterError):
        assert not free(id).delivered
    hop.behave()
    assert free(id).delivered == [BOB] and len(hop.deliveries) == 1


def test_without_a_reply_it_is_not_sent_again_unasked(hold, hop, free):
    id = hold()
    hop.on(".", HANG_UP, times=1)
    for _ in range(2):
        assert "--again" in free(id).problems[0]
    assert hop.commands.count(b"DATA") == 1
    assert free(id, again=True).delivered == [BOB]


def test_releases_that_race_deliver_once(hold, hop, free):
    id = hold()

    def attempt(_):
        with suppress(NotHeld):
            return free(id).delivered

    with ThreadPoolExecutor(6) as pool:
        assert list(filter(None, pool.map(attempt, range(6)))) == [[BOB]]
    assert len(hop.deliveries) == 1


@pytest.mark.parametrize("stage", ["DATA", "."])
def test_a_release_that_is_killed_delivers_once(tmp_path, hold, hop, free, stage):
    id, reached, killed = hold(), threading.Event(), threading.Event()
    hop.on(stage, lambda: reached.set() or (killed.wait(PATIENCE) and None), times=1)
    site = Daemon(tmp_path, smtp={"next_hop": hop.address})
    command = [sys.executable, "-m", "spamfilter", "--config", site.config]
    with subprocess.Popen([*command, "quarantine", "release", id]) as process:
        assert reached.wait(PATIENCE)
        process.kill()
    killed.set()
    assert bool(free(id).delivered) == (stage == "DATA")
    assert len(hop.wait_for(1)) == 1


def test_a_virus_needs_force_and_teaches_nothing(hold, hop, free):
    id = hold(virus="Eicar")
    with pytest.raises(SpamfilterError, match="--force"):
        free(id)
    assert not hop.connections
    done = free(id, force=True)
    assert done.delivered == [BOB] and not done.teachers({})


def test_an_alias_teaches_for_its_owner_and_a_stranger_for_nobody(quarantine, hold):
    mailboxes = {"/mail/bob": (BOB, "info@example.net")}
    to = ["Info@example.net", "bob+x@example.net", CAROL]
    done = Released(*quarantine.get(hold()), to, [])
    assert done.teachers(mailboxes) == [f"spamd:{BOB}", f"spamd:{CAROL}"]
    assert not Released(*quarantine.get(hold(login="dan")), to, []).teachers(mailboxes)


LMTP = "lmtp: {listen: '127.0.0.1:1', next_hop: /run/lmtp}"


@pytest.mark.parametrize(
    ("settings", "via", "address"),
    [
        (LMTP, "lmtp", "/run/lmtp"),
        (LMTP, "smtp", "127.0.0.1:10026"),
        ("milter: {listen: '127.0.0.1:1'}", "milter", "127.0.0.1:25"),
        ("smtp: {next_hop: '127.0.0.1:2'}", "milter", "127.0.0.1:2"),
        ("smtp: {enabled: false}", "milter", "127.0.0.1:25"),
        ("smtp: {enabled: false, next_hop: '127.0.0.1:2'}", "milter", "127.0.0.1:2"),
        (f"{LMTP}\nquarantine: {{next_hop: '127.0.0.1:3'}}", "lmtp", "127.0.0.1:3"),
    ],
)
def test_where_a_release_goes(settings, via, address):
    assert str(routes_of(settings)(via).relay.next_hop) == address


def test_a_seal_survives_a_mail_server_and_fits_no_other_mail(tmp_path, monkeypatch):
    seal.make_key(tmp_path)
    seal.make_key(tmp_path / "other")
    raw = seal.sealed(tmp_path, letter(), seal.RELEASE)
    assert seal.recognise(tmp_path, b"Received: by mx\n" + raw.replace(b"\r", b""))
    assert not seal.recognise(tmp_path / "other", raw) and not seal.recognise(
        tmp_path / "none", raw
    )
    for old, new in (b"noon", b"ten"), (b"Lunch", b"Pills"), (b": released", b": digest"):
        assert not seal.recognise(tmp_path, raw.replace(old, new))
    monkeypatch.setattr("time.time", lambda: 2.0**33)
    assert not seal.recognise(tmp_path, raw)


def test_the_commands_work_on_a_full_disk(tmp_path, hold, hop):
    (state := tmp_path / "state").mkdir()
    site = Daemon(tmp_path, smtp={"next_hop": hop.address})
    with mounted(state, "-t", "tmpfs", "-o", "size=1m", "state") as done:
        if not done:
            pytest.skip("mount is not allowed")
        shared, other = hold(BOB, CAROL), hold()
        with suppress(OSError):
            (state / "ballast").write_bytes(bytes(2 << 20))
        with pytest.raises(SpamfilterError, match="No space"):
            hold()
        released = site.run("quarantine", "release", "--for", BOB, shared)
        assert released.returncode == 0 and b"but not learned" in released.stderr
        assert site.run("quarantine", "delete", other).returncode == 0
        (left,) = site.run("quarantine", "list", "--json").stdout.splitlines()
    assert json.loads(left)["recipients"] == [CAROL] and len(hop.deliveries) == 1
