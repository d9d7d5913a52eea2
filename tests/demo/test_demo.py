import json
import os
import re
import signal
import subprocess
import sys
from itertools import islice
from urllib.request import ProxyHandler, Request, build_opener

import pytest

from spamfilter.demo.samples import MailGenerator
from testkit import needs
from testkit.daemon import GTUBE, letter, spamfilter, wait_until


def test_samples_are_distinct_and_repeatable():
    first, second = (list(islice(MailGenerator(1).samples(0), 50)) for _ in range(2))
    assert first == second
    assert len({sample.raw for sample in first}) == 50
    assert not any(b"{" in sample.raw or b"|" in sample.raw for sample in first)


def test_once_gets_every_verdict_right_and_leaves_nothing(tmp_path):
    environment = {**os.environ, "TMPDIR": str(tmp_path), "SPAMFILTER_CONFIG": "/absent"}
    done = spamfilter("demo", "--once", env=environment, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    rows = re.findall(r"^(ham|spam) +(\S+) +(\S+) +(\S+)", done.stdout, re.MULTILINE)
    assert len(rows) == MailGenerator(0).kinds
    assert all(really == verdict.lower() for really, _, _, verdict in rows)
    assert any(float(before) < 5 <= float(after) for _, before, after, _ in rows)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_it_takes_mail_as_it_says_and_cleans_up(tmp_path, stop):
    needs.program("curl")
    (tmp_path / "tmp").mkdir()
    (tmp_path / "message.eml").write_bytes(letter(GTUBE).replace(b"\r", b""))
    output = tmp_path / "output"
    with output.open("w") as file:
        demo = subprocess.Popen(
            [sys.executable, "-m", "spamfilter", "demo"],
            stdout=file,
            stderr=file,
            env={**os.environ, "TMPDIR": str(tmp_path / "tmp")},
            start_new_session=True,
        )
    try:
        wait_until(lambda: "Ctrl-C" in output.read_text() or demo.poll() is not None)
        command = re.search(r"Send your own: +(.*)", output.read_text())[1]
        subprocess.run(command, shell=True, cwd=tmp_path, check=True, env={"PATH": os.defpath})
        wait_until(lambda: re.search(r"SPAM +Lunch", output.read_text()))
        assert len(list(tmp_path.glob("tmp/*/Maildir/new/*"))) == MailGenerator(0).kinds + 1
        site, token = re.search(r"Dashboard: +(\S+)#token=(\S+)", output.read_text()).groups()
        search = Request(
            f"{site}dashboard/messages?only=corrected", headers={"Authorization": f"Bearer {token}"}
        )
        fetch = build_opener(ProxyHandler({})).open
        wait_until(lambda: json.load(fetch(search))["messages"], "live mail and its correction")
    finally:
        # A terminal's Ctrl-C reaches the whole group, and `kill` the demo alone.
        (os.killpg if stop == signal.SIGINT else os.kill)(demo.pid, stop)
        status = demo.wait(90)
    assert status == 0 and "Traceback" not in output.read_text()
    assert not list((tmp_path / "tmp").iterdir())
    with pytest.raises(ProcessLookupError):
        os.killpg(demo.pid, 0)
