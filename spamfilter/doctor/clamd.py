"""Finds this machine's clamd for `init`, and tries the configured one for `doctor`."""

import asyncio
import os
import re
import time
from base64 import encodebytes
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

from msgspec import structs

from spamfilter.checks.antivirus.clamd import TEST_FILE, Answer, Clamd, ClamdError
from spamfilter.checks.antivirus.file_check import FileCheck
from spamfilter.checks.antivirus.settings import AntivirusSettings
from spamfilter.config import Config
from spamfilter.doctor.results import Diagnosis, note, ok, problem
from spamfilter.settings.address import Address

# Debian and Alpine, Red Hat, SUSE, and FreeBSD or a build from source.
USUAL_FILES = (
    "/etc/clamav/clamd.conf",
    "/etc/clamd.d/scan.conf",
    "/etc/clamd.conf",
    "/usr/local/etc/clamd.conf",
)
USUAL_ADDRESS = "127.0.0.1:3310"  # where a clamd in a container is published
FIND_SECONDS = 3.0
STALE_DAYS = 7  # when ClamAV itself begins to warn
_MB = 1 << 20
_DEFAULT_LIMITS = {"streammaxlength": "100M", "maxfilesize": "100M", "maxscansize": "400M"}
_SIZE = re.compile(r"(\d{1,15})([kmg]?)", re.IGNORECASE)


def find() -> AntivirusSettings | None:
    """The settings for a clamd that answers. With $SPAMFILTER_CLAMD_CONF, only that file's."""
    named = os.environ.get("SPAMFILTER_CLAMD_CONF")
    candidates = [each for path in ([named] if named else USUAL_FILES) for each in _listed_in(path)]
    if not named:
        candidates.append(AntivirusSettings(Address(USUAL_ADDRESS)))
    for settings in candidates:
        assert settings.clamd
        with suppress(ClamdError):
            asyncio.run(Clamd(settings.clamd, FIND_SECONDS).scan(b""))
            return settings
    return None


def _listed_in(path: str) -> Iterator[AntivirusSettings]:
    """For each place where a clamd.conf says that clamd listens, the socket first."""
    try:
        lines = Path(path).read_text("utf-8-sig", "replace").splitlines()
    except OSError:
        return
    pairs = [words for line in lines if len(words := line.split(None, 1)) == 2]
    options = _DEFAULT_LIMITS | {key.lower(): value.strip().strip('"') for key, value in pairs}
    limit = min(_megabytes(options[key]) for key in _DEFAULT_LIMITS)
    host = options.get("tcpaddr", "0.0.0.0")
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    tcp = f"{f'[{host}]' if ':' in host else host}:{options.get('tcpsocket')}"
    for place in (options.get("localsocket", ""), tcp):
        with suppress(ValueError):
            yield AntivirusSettings(Address(place), max_size_mb=limit)


def _megabytes(text: str) -> float:
    """0 is no limit, though ClamAV reads no file of more than 2 GB."""
    size = _SIZE.match(text)
    count = int(size[1]) << 10 * " kmg".index(size[2].lower() or " ") if size else 0
    return min(count / _MB or 2048, 2048)


def check(config: Config) -> Iterator[Diagnosis]:
    yield from _check_clamd(config.antivirus)
    if kinds := config.antivirus.refuse_attachments:
        with closing(FileCheck(structs.replace(config.antivirus, on_failure="defer"))) as files:
            failure = asyncio.run(files.run(_test_mail())).failure
        cure = "It needs the system's libarchive: apt install libarchive13"
        yield problem(f"{failure}. {cure}") if failure else ok(f"refusing {', '.join(kinds)}")


def _check_clamd(settings: AntivirusSettings) -> Iterator[Diagnosis]:
    if not settings.clamd:
        return
    clamd = Clamd(settings.clamd, settings.timeout)
    where = f"clamd at {settings.clamd}"
    try:
        answer = asyncio.run(clamd.scan(_test_mail()))
        yield from _check_signatures(where, asyncio.run(clamd.version()), answer)
        if answer.result == "found":
            # At most what a listener takes by default, whatever more clamd would.
            size = min(settings.max_size_mb, 100)
            yield _check_limit(where, size, asyncio.run(clamd.scan(_test_mail(int(size * _MB)))))
    except ClamdError as error:
        result = "is deferred" if settings.on_failure == "defer" else "passes unchecked"
        cure = "Start it (systemctl start clamav-daemon), read its log, or correct antivirus.clamd."
        if "Permission denied" in str(error):
            cure = "Set LocalSocketMode 666 in clamd.conf, or add our user to the socket's group."
        yield problem(f"{where}: {error}. Mail {result}. {cure}")


def _check_signatures(where: str, version: str, answer: Answer) -> Iterator[Diagnosis]:
    if answer.result == "found":
        yield ok(f"{where} finds the EICAR test file ({version})")
    else:  # a site's own signatures need not know it
        yield note(
            f"{where} answers, but does not find the EICAR test file in a message. Run freshclam, "
            "and leave ScanMail on in clamd.conf."
        )
    with suppress(ValueError):  # without the official signatures there is no date
        days = (time.time() - time.mktime(time.strptime(version.rpartition("/")[2]))) // 86400
        if days > STALE_DAYS:
            yield problem(
                f"{where}: its signatures are {days:.0f} days old. Start the updates: "
                "systemctl enable --now clamav-freshclam"
            )


def _check_limit(where: str, size: float, answer: Answer) -> Diagnosis:
    if answer.result == "found":
        return ok(f"{where} checks mail of up to {size:g} MB")
    if answer.result == "too_large":
        return note(
            f"{where} takes no mail of {size:g} MB, so that is marked VIRUS_UNCHECKED. To have it "
            f"checked, raise {answer.name} in clamd.conf."
        )
    return problem(
        f"{where} calls mail of {size:g} MB clean without reading it. Raise MaxFileSize and "
        "MaxScanSize in clamd.conf, or lower antivirus.max_size_mb to the smaller of them."
    )


def _test_mail(size: int = 0) -> bytes:
    """A message that holds the test file, filled up to just under `size` bytes."""
    start = (
        b"From: <>\nMIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=b\n\n--b\n"
        b"Content-Type: application/octet-stream; name=eicar.com\n"
        b"Content-Transfer-Encoding: base64\n\n%b\n--b--\n" % encodebytes(TEST_FILE)
    )
    return start + (b"." * 63 + b"\n") * ((size - len(start) - 1) // 64)
