import socket
import subprocess
import time
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spamfilter.listeners.spamd import codec
from testkit import needs
from testkit.clients import connect, exchange, spamd
from testkit.daemon import GTUBE, Daemon, free_address, letter, wait_until

OK = b"SPAMD/1.1 0 EX_OK\r\n"
MIB = 1 << 20
BOMB = zlib.compress(bytes(200 * MIB), 1)
FRAGMENTS = [
    *(b"CHECK SPAMC/1.5\r\n", b"PROCESS SPAMC/1.2\n", b"HEADERS SPAMC/1.5\r\n", b"\r\n", b"\n"),
    *(b"Content-length: ", b"0", b"7", b"Compress: zlib\r\n", b"User: a@b\r\n", b"From a\n"),
    *(b"TELL SPAMC/1.5\r\n", b"Set: local\r\n", zlib.compress(b"Subject: a\n\nb")),
]
NOISE = st.lists(st.sampled_from(FRAGMENTS) | st.binary(max_size=12), max_size=10)


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    section = {"listen": free_address(), "max_size_mb": 10, "client_timeout": 2}
    policy = {"recipients": {"lax@example.net": {"threshold": 5000}}}
    with Daemon(tmp_path_factory.mktemp("spamd"), spamd=section, policy=policy) as daemon:
        yield daemon
    assert "Traceback" not in daemon.log


@pytest.fixture
def address(daemon):
    yield daemon.address("spamd")
    assert spamd(daemon.address("spamd"), "CHECK", letter())[0].startswith(OK)
    wait_until(lambda: daemon.metric("spamfilter_connections") == 0)


def test_each_verb(address):
    spam = letter(GTUBE)
    head, body = spamd(address, "CHECK", spam)
    verdict = head.removeprefix(OK)
    assert verdict.startswith(b"Spam: True ; ") and verdict.endswith(b" / 5.0") and not body
    bodies = {}
    for verb in ("SYMBOLS", "REPORT", "PROCESS", "HEADERS"):
        head, bodies[verb] = spamd(address, verb, spam)
        assert head == OK + b"Content-length: %d\r\n" % len(bodies[verb]) + verdict
    assert b"GTUBE" in bodies["SYMBOLS"].split(b",") and b" GTUBE " in bodies["REPORT"]
    assert bodies["PROCESS"] == bodies["HEADERS"] + GTUBE + b"\r\n"
    head, body = spamd(address, "REPORT_IFSPAM", spam)
    assert b"Spam: Yes ; " in head and body == bodies["REPORT"]
    head, body = spamd(address, "REPORT_IFSPAM", letter())
    assert b"Content-length: 0\r\nSpam: No ; " in head and not body
    assert exchange(address, b"SKIP SPAMC/1.5\r\n\r\n") == exchange(address, b"") == b""


@pytest.mark.parametrize("gap", [b"\n\n", b"\r\n\r\n", b"\r\n\n", b"\n\r\n"])
def test_spamc_loses_nothing_when_it_asks_only_for_the_header(address, gap):
    raw = b"Subject: lunch" + gap + b"one\n\ntwo\n"
    spamc = [needs.program("spamc"), "-x", "--headers", "-d", address[0], "-p", str(address[1])]
    stamped = subprocess.check_output(spamc, input=raw)
    assert stamped.startswith(b"X-Spam-") and stamped.endswith(raw)


def test_ping_needs_only_its_first_line(address):
    with connect(address) as sock, sock.makefile("rb") as stream:
        sock.sendall(b"PING SPAMC/1.2\r\n")
        assert stream.read() == b"SPAMD/1.5 0 PONG\r\n"


def test_length_half_close_and_compression_are_each_optional(address):
    raw = letter(GTUBE)
    expected = spamd(address, "PROCESS", raw)
    assert spamd(address, "PROCESS", zlib.compress(raw), "Compress: zlib\r\n") == expected
    assert exchange(address, b"PROCESS SPAMC/1.5\n\n" + raw) == b"\r\n\r\n".join(expected)
    with connect(address) as sock, sock.makefile("rb") as stream:
        sock.sendall(b"PROCESS SPAMC/1.5\r\nCONTENT-LENGTH:%d\r\n\r\n%b" % (len(raw), raw))
        assert stream.read() == b"\r\n\r\n".join(expected)


def test_the_user_is_the_recipient_and_a_header_is_not(address):
    assert b"False" in spamd(address, "CHECK", letter(GTUBE), "User: lax@example.net\r\n")[0]
    forged = b"From a\nX-Envelope-To: lax@example.net\n" + letter(GTUBE)
    assert b"True" in spamd(address, "CHECK", forged)[0]


def test_large_replies_come_whole_to_several_clients(address):
    raw = letter(b"A line of the body.\r\n" * 400_000)
    with ThreadPoolExecutor(4) as pool:
        for _, body in pool.map(lambda _: spamd(address, "PROCESS", raw), range(4)):
            assert body.endswith(raw)


def check(fields, body=b""):
    return b"CHECK SPAMC/1.5\r\n" + fields + b"\r\n" + body


BAD = {
    "another protocol": (b"GET / HTTP/1.1\r\n\r\n", 76),
    "no line end": (b"x" * 100_000, 76),
    "endless header": (check(b"User: a\r\n" * 10_000), 76),
    "not a field": (check(b"nonsense\r\n"), 76),
    "negative length": (check(b"Content-length: -1\r\n"), 76),
    "absurd length": (check(b"Content-length: " + b"9" * 5000 + b"\r\n"), 76),
    "cut-off header": (b"CHECK SPAMC/1.5\r\nUser: a", 76),
    "cut-off message": (check(b"Content-length: 100\r\n", b"Subject: a"), 76),
    "announced too large": (check(b"Content-length: %d\r\n" % (11 * MIB), bytes(11 * MIB)), 65),
    "too large": (check(b"", bytes(11 * MIB)), 65),
    "inflates too far": (check(b"Compress: zlib\r\n", BOMB), 65),
    "not zlib": (check(b"Compress: zlib\r\n", b"Subject: a"), 65),
    "cut-off zlib": (check(b"Compress: zlib\r\n", zlib.compress(letter())[:-9]), 65),
    "other compression": (check(b"Compress: lzma\r\n"), 76),
    "may not train": (b"TELL SPAMC/1.5\r\nMessage-class: ham\r\nSet: local\r\n\r\n" + letter(), 77),
}


@pytest.mark.parametrize("name", BAD)
def test_a_bad_request_gets_one_line(address, name):
    request, code = BAD[name]
    reply = exchange(address, request)
    assert reply.startswith(b"SPAMD/1.0 %d " % code) and reply.count(b"\n") == 1


@pytest.mark.parametrize("sent", [b"CHECK SP", check(b"Content-length: 100\r\n", b"Subject")])
def test_a_stalled_client_is_told_and_dropped(address, sent):
    with connect(address) as sock, sock.makefile("rb") as stream:
        sock.sendall(sent)
        assert stream.read().startswith(b"SPAMD/1.0 75 Timed out")


def test_a_client_that_never_reads_is_dropped(daemon, address):
    raw, seen = letter(b"A line of the body.\r\n" * 490_000), daemon.log.count("PROCESS")
    with connect(address) as sock:
        sock.sendall(b"PROCESS SPAMC/1.5\r\nContent-length: %d\r\n\r\n%b" % (len(raw), raw))
        wait_until(lambda: daemon.log.count("PROCESS") > seen)
        wait_until(lambda: daemon.metric("spamfilter_connections") == 0)


def test_a_client_outside_allow_is_refused(tmp_path):
    with Daemon(tmp_path, spamd={"listen": free_address(), "allow": ["192.0.2.1"]}) as daemon:
        assert exchange(daemon.address("spamd"), b"").startswith(b"SPAMD/1.0 77 ")


@given(NOISE)
def test_the_codec_gives_one_answer_however_the_bytes_are_cut(pieces):
    def read(data):
        try:
            return codec.read_head(data)
        except codec.Refusal as refusal:
            return refusal.reply

    growing = (read(b"".join(pieces[: count + 1])) for count in range(len(pieces)))
    assert next(filter(None, growing), None) == read(b"".join(pieces))


@settings(max_examples=150)
@given(st.sampled_from(FRAGMENTS[:3]), NOISE)
def test_any_bytes_in_any_pieces_get_a_reply_of_the_protocol(daemon, first, pieces):
    with connect(daemon.address("spamd")) as sock, sock.makefile("rb") as stream:
        with suppress(OSError):  # it may have answered already
            for piece in [first, *pieces]:
                sock.sendall(piece)
                time.sleep(0.0005)
            sock.shutdown(socket.SHUT_WR)
        assert stream.readline().startswith((OK, b"SPAMD/1.0 76 ", b"SPAMD/1.0 65 "))
