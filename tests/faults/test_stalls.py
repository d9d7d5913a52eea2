"""What could make a worker stand still, and what happens when one does."""

import smtplib
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from testkit.daemon import PATIENCE, letter, wait_until
from testkit.dialogue import ENVELOPE, Dialogue
from testkit.faulty import PipedDaemon

SLOW_SCANS = """
import itertools, time
from spamfilter import pipeline
from spamfilter.daemon import worker

worker.STUCK_SECONDS, worker.TICK_SECONDS = 2, 0.02

def parse(raw, *more, real=pipeline.parse):
    if b"stuck" in raw:
        sum(itertools.repeat(0))  # in C, where no signal handler runs
    end = time.monotonic() + 0.4 * (b"slow" in raw)
    while time.monotonic() < end:
        pass
    return real(raw, *more)

pipeline.parse = parse
"""


def send(daemon, *bodies):
    with smtplib.SMTP(*daemon.smtp, "localhost", PATIENCE) as client:
        for body in bodies:
            client.sendmail("ann@example.org", "bob@example.net", letter(body))


def test_a_worker_stuck_in_a_library_is_replaced_and_its_client_keeps_the_mail(start, hop):
    daemon = start(SLOW_SCANS)
    with pytest.raises(smtplib.SMTPServerDisconnected):
        send(daemon, b"stuck")
    send(daemon, b"next")
    assert [mail.content[-6:] for mail in hop.deliveries] == [b"next\r\n"]
    assert "died: Alarm clock" in daemon.log


def test_a_worker_with_many_slow_scans_in_a_row_is_not_taken_for_stuck(start):
    daemon, together = start(SLOW_SCANS), Barrier(8)

    def send_with_the_others(_):
        with Dialogue(daemon.smtp) as client:
            client.expect(f"S: 220\nC: EHLO mx.example.org\nS: 250{ENVELOPE}")
            together.wait(PATIENCE)
            client.expect("C: Subject: slow\nC: .\nS: 250")

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(send_with_the_others, range(8)))
    assert "died" not in daemon.log


def test_lines_wait_for_a_stalled_log_reader_up_to_a_limit_and_mail_flows(start, hop):
    patch = (
        "from spamfilter import pipeline\n"
        "from spamfilter.monitoring import logs\n"
        "logs.MAX_WAITING = 5\n"
        "pipeline.log_line = lambda outcome, *_: outcome.raw[-4:-2].decode() + ' logged'\n"
    )
    daemon = start(patch, PipedDaemon)
    with daemon.reader_stalled():
        send(daemon, *(b"%02d" % number for number in range(20)))
    kept = 20 - daemon.metric("spamfilter_log_dropped_total")
    assert len(hop.deliveries) == 20 and kept in (5, 6)  # one may be in the thread's hands
    wait_until(lambda: daemon.log.count(" logged") == kept, "the lines that waited")
    assert "00 logged\n01 logged\n02 logged\n03 logged\n04 logged" in daemon.log


def test_lines_for_a_log_reader_that_left_are_counted(start):
    daemon = start(kind=PipedDaemon)
    with daemon.reader_gone():
        send(daemon, b"one", b"two")
    assert daemon.metric("spamfilter_log_dropped_total") == 2
