"""`init` and `doctor` with a clamd of the test's own. No other is looked for."""

import subprocess
import time

import pytest

from spamfilter import config
from spamfilter.checks.antivirus.clamd import Clamd as Client
from spamfilter.checks.antivirus.settings import AntivirusSettings
from spamfilter.doctor import clamd as doctor
from spamfilter.settings.address import Address
from testkit.clamd import Clamd
from testkit.daemon import free_address, spamfilter


@pytest.fixture(scope="module")
def clamd():
    with Clamd(MaxFileSize="1M", StreamMaxLength="3M") as clamd:
        yield clamd


def diagnose(address, **options):
    antivirus = AntivirusSettings(Address(address), **options)
    return [f"{level}: {text}" for level, text in doctor.check(config.Config(antivirus=antivirus))]


@pytest.mark.parametrize("running", [True, False])
def test_init_takes_a_clamd_only_if_it_runs(clamd, tmp_path, monkeypatch, running):
    (stopped := tmp_path / "clamd.conf").write_text(f"LocalSocket {tmp_path}/socket\n")
    monkeypatch.setenv("SPAMFILTER_CLAMD_CONF", str(clamd.config if running else stopped))
    done = spamfilter("init", config=tmp_path / "config.yaml", text=True, stdin=subprocess.DEVNULL)
    expected = AntivirusSettings(
        *[Address(clamd.socket)] * running, max_size_mb=1 if running else 25
    )
    assert config.load(tmp_path / "config.yaml").antivirus == expected
    assert (clamd.socket if running else "no clamd is running") in done.stdout


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        ("TCPSocket {port}\n", 100),
        ("LocalSocket {folder}/gone\nTCPAddr 127.0.0.1\nTCPSocket {port}\nMaxScanSize 512k\n", 0.5),
        ('\ufefftcpsocket\t"{port}" \r\n\r\n#MaxFileSize 1M\r\n  StreamMaxLength 2097152\r\n', 2),
        ("TCPSocket {port}\nStreamMaxLength 0\nMaxFileSize 1G\nMaxScanSize 0\n", 1024),
    ],
)
def test_clamds_settings_are_read_as_people_write_them(clamd, tmp_path, monkeypatch, text, limit):
    (tmp_path / "clamd.conf").write_text(text.format(port=clamd.port, folder=tmp_path))
    monkeypatch.setenv("SPAMFILTER_CLAMD_CONF", str(tmp_path / "clamd.conf"))
    assert doctor.find() == AntivirusSettings(Address(clamd.address), max_size_mb=limit)


def test_the_usual_files_come_before_the_usual_port(clamd, tmp_path, monkeypatch):
    monkeypatch.setattr(doctor, "USUAL_ADDRESS", clamd.address)
    monkeypatch.setattr(doctor, "USUAL_FILES", [tmp_path / "none", clamd.config])
    monkeypatch.delenv("SPAMFILTER_CLAMD_CONF")
    assert doctor.find().clamd == Address(clamd.socket)
    monkeypatch.setattr(doctor, "USUAL_FILES", [tmp_path / "none"])
    assert doctor.find().clamd == Address(clamd.address)


@pytest.mark.parametrize(
    ("size", "start", "words"),
    [(1, "ok", "up to 1 MB"), (2, "problem", "MaxFileSize"), (4, "note", "raise StreamMaxLength")],
)
def test_doctor_tries_the_test_file_at_the_size_limit(clamd, size, start, words):
    first, second = diagnose(clamd.address, max_size_mb=size)
    assert first.startswith("ok") and "EICAR" in first
    assert second.startswith(start) and words in second


def test_doctor_names_a_stopped_clamd_and_its_cure():
    (line,) = diagnose(address := free_address())
    assert line.startswith(f"problem: clamd at {address}: Connection refused. Mail is deferred. St")


def test_doctor_notices_a_clamd_that_does_not_open_mail():
    with Clamd(ScanMail="no") as clamd:
        (line,) = diagnose(clamd.socket)
    assert line.startswith("note") and "ScanMail" in line


@pytest.mark.parametrize("days", [1, 30])
def test_doctor_notices_old_signatures(clamd, monkeypatch, days):
    async def version(_):  # only the official signatures have a date
        return f"ClamAV 1.4.3/27500/{time.ctime(time.time() - days * 86400 - 7200)}"

    monkeypatch.setattr(Client, "version", version)
    problems = [line for line in diagnose(clamd.socket, max_size_mb=1) if "problem" in line]
    assert ["30 days old" in line for line in problems] == [True] * (days == 30)
