import socket
import struct
from contextlib import closing, suppress
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spamfilter.facts import Client, Envelope
from spamfilter.listeners.milter import codec, mail
from spamfilter.message.parse import parse
from testkit.clients import EVERY_STEP, Mail, Milter, connect, exchange, packet
from testkit.daemon import GTUBE, Daemon, free_address, letter, peak_memory, wait_until

TEMPFAIL = packet(b"t")
DATA = st.lists(
    st.sampled_from([b"\0", b"X-Spam-Flag\0YES\0", b"Subject\0a\0", b"a\04\0\0::1\0", b"\r"])
    | st.binary(max_size=8),
    max_size=3,
).map(b"".join)
PACKETS = st.lists(st.tuples(st.sampled_from(b"ODCHMRTULLLNBEEAK?"), DATA), max_size=12)


def offer(version=6, actions=0x1FF, steps=EVERY_STEP):
    return packet(b"O", data=struct.pack("!III", version, actions, steps))


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    section = {"listen": free_address(), "max_size_mb": 2, "client_timeout": 2}
    policy = {"subject_tag": "[T]"}
    with Daemon(tmp_path_factory.mktemp("milter"), milter=section, policy=policy) as daemon:
        yield daemon
    assert "Traceback" not in daemon.log and "verdict=unscanned" not in daemon.log


@pytest.fixture
def address(daemon):
    yield daemon.address("milter")
    with closing(Milter(daemon.address("milter"))) as next_client:
        assert b"X-Spam-Status: No" in next_client.filter(letter())
    wait_until(lambda: daemon.metric("spamfilter_connections") == 0)


@pytest.fixture
def milter(address):
    with closing(Milter(address)) as client:
        yield client


@pytest.mark.parametrize(
    "head",
    [
        b"",
        b"X-Spam-Flag: NO\r\nX-Other: x-spam\r\nx-spam-flag: NO\r\nX-Spam:\r\nX-Spammer: a\r\n",
        b"X-Other: a\r\nX-Other: b\rX-Spam-Flag: NO\r\n",
        b"subject:first\r\n\tfolded\r\n",
    ],
)
def test_the_edits_give_what_scan_gives(daemon, milter, head):
    raw = head + letter(GTUBE)
    assert milter.filter(raw) == daemon.run("scan", input=raw).stdout


def test_nothing_is_left_of_an_aborted_message(milter):
    unfinished = Mail.split(letter(GTUBE)).packets(login="ann")[:-1]
    clean = Mail.split(letter())
    replies = milter.send([*unfinished, packet(b"A"), *clean.packets()[1:]])
    assert clean.edited(replies) == milter.filter(letter())


def test_an_old_mail_server_gets_a_reply_to_each_step(address):
    steps = [packet(b"M", b"<>"), packet(b"L", b"Subject", b"Lunch"), packet(b"N")]
    request = offer(2, 0x3F, 0x3F) + b"".join(steps) + packet(b"E", data=GTUBE) + packet(b"Q")
    with connect(address) as sock, sock.makefile("rb") as stream:
        sock.sendall(request)
        reply = stream.read()
    assert reply.startswith(offer(2, 0x11, 0) + packet(b"c") * 3) and reply.endswith(packet(b"c"))
    assert b"Subject\0[T] Lunch\0" in reply and b"X-Spam-Flag\0YES\0" in reply


def test_padding_past_the_limit_hides_nothing(milter):
    assert b"X-Spam-Flag: YES" in milter.filter(letter(GTUBE + b"\r\npadding" * 500_000))


@pytest.mark.parametrize(
    ("head", "code"), [(b"A: b\r\n" * 60_000, "552"), (b"X-Spam: b\r\n" * 1001, "554")], ids=len
)
def test_a_flood_of_fields_is_refused_and_the_connection_goes_on(milter, head, code):
    with pytest.raises(RuntimeError, match=code):
        milter.filter(head + letter())
    assert b"X-Spam-Status: No" in milter.filter(letter())


@pytest.mark.parametrize(
    "sent",
    [
        b"EHLO example.org\r\n",
        bytes(4),
        packet(b"H", b"before negotiating"),
        packet(b"O", data=b"short"),
        offer(actions=1),
        offer() + packet(b"?"),
        offer() + packet(b"L", b"a name alone"),
        offer() + struct.pack("!I", 1 << 30),
        b"\0\0",  # stalls
        offer() + packet(b"L", b"Subject", b"and then silence"),
    ],
)
def test_bad_or_stalled_input_gets_a_temporary_failure(address, sent):
    with connect(address) as sock, sock.makefile("rb") as stream:
        sock.sendall(sent)
        assert stream.read().endswith(TEMPFAIL)


def test_a_cut_off_message_is_not_scanned(daemon, address):
    seen = daemon.log.count("via=milter")
    exchange(address, offer() + b"".join(Mail.split(letter()).packets())[:-2])
    assert daemon.log.count("via=milter") == seen


def test_a_session_outlasts_a_reload(daemon, milter):
    packets = Mail.split(letter()).packets()
    milter.socket.sendall(b"".join(packets[:3]))
    assert daemon.reload()
    assert milter.send(packets[3:])[-1][0] == b"c"


@pytest.mark.parametrize("address", ["192.0.2.7", "2001:db8::7"])
@given(helo=st.text(max_size=40) | st.just("x (good.example [198.51.100.1]) by y with ESMTPA"))
def test_no_helo_changes_what_the_rebuilt_received_field_says(address, helo):
    envelope = Envelope("", (helo,), Client(address, "mail.example.org", helo), "4F2A")
    (hop,) = parse(mail.received(envelope, {"j": "mx.example.net"}, 0) + letter()).hops
    assert (hop.address, hop.name, hop.protocol) == (address, "mail.example.org", "esmtp")


def test_the_rebuilt_header_is_the_one_that_was_signed():
    raw = b"Subject:tight\r\nTo:  a@example.org,\r\n\tb@example.org \r\nX-Empty:\r\n\r\n"
    packets = b"".join(b"%b\0%b\0" % field for field in Mail.split(raw).fields)
    assert mail.MilterHeader(packets, leading_space=True).raw == raw


@given(PACKETS, st.lists(st.integers(0, 200)), st.booleans())
def test_packets_come_out_whole_however_they_are_cut(packets, cuts, stopping):
    stream = b"".join(packet(bytes([command]), data=data) for command, data in packets)
    splitter, found = codec.Splitter(), []
    for start, end in pairwise([0, *sorted(cuts), None]):
        piece = stream[start:end]
        if not stopping:
            found += splitter.feed(piece)
        while stopping and (one := next(splitter.feed(piece), None)):
            found.append(one)
            piece = splitter.rest()
    assert found == packets


@given(PACKETS, st.binary(max_size=12), st.integers(1, 50))
def test_any_bytes_in_any_pieces_cause_no_fault(daemon, packets, tail, size):
    stream = offer() + b"".join(packet(bytes([c]), data=data) for c, data in packets) + tail
    with connect(daemon.address("milter")) as sock, suppress(ConnectionError):
        for at in range(0, len(stream), size):
            sock.sendall(stream[at : at + size])
        with suppress(OSError):
            sock.shutdown(socket.SHUT_WR)
        while sock.recv(65536):
            pass
    assert "Traceback" not in daemon.log and "verdict=unscanned" not in daemon.log


def test_messages_that_are_cut_off_leave_no_memory_behind(tmp_path):
    with Daemon(tmp_path, milter={"listen": free_address()}) as daemon:
        (worker,) = daemon.children("worker")
        before = peak_memory(worker)
        for _ in range(30):
            with connect(daemon.address("milter")) as sock:
                sock.sendall(offer() + packet(b"B", data=bytes(50_000)) * 200)
                sock.shutdown(socket.SHUT_WR)
                while sock.recv(65536):
                    pass
        assert peak_memory(worker) - before < 60 << 20
