"""The field by which the filter knows its own releases and digests, should they pass it again.

They do where the next hop has the filter as a milter, or delivers through the LMTP proxy. The seal
is a MAC of the subject, type and body, so it is of no use on other mail, and it lapses.
"""

import hmac
import os
import re
import secrets
import time
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from spamfilter import headers
from spamfilter.message.fields import empty_line
from spamfilter.quarantine.store import FOLDER
from spamfilter.store import state_files

RELEASE, DIGEST = "released", "digest"
_KEY, _KEY_BYTES = "quarantine.key", 32
_LIFETIME = 5 * 86400  # for which Postfix keeps trying to deliver
_TOP = 8192  # our fields have only a few Received fields above them
_NAME = "X-Spam-Seal"
_FIELD = re.compile(rb"\nX-Spam-Seal: (released|digest) ([0-9]{1,12}) ([0-9a-f]{32})\r?\n")
_COVERED = re.compile(rb"^(?:subject|content-type):.*(?:\n[ \t].*)*", re.IGNORECASE | re.MULTILINE)


def make_key(state_dir: Path) -> None:
    """Call it with the first message, since a release must work on a full disk. Raises OSError."""
    if not _read_key(state_dir):
        state_files.make_folder(state_dir, FOLDER)
        state_files.ensure(path := state_dir / FOLDER / _KEY)
        with open(os.open(path, os.O_WRONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "wb") as file:
            file.write(secrets.token_bytes(_KEY_BYTES))


def sealed(state_dir: Path, raw: bytes, kind: str) -> bytes:
    """`raw`, marked as not spam in place of any verdict that it had."""
    fields, now = _fields(kind), int(time.time())
    if key := _read_key(state_dir):
        fields += ((_NAME, f"{kind} {now} {_mac(key, kind, now, headers.stamp(raw, fields))}"),)
    return headers.stamp(raw, fields)


def recognise(state_dir: Path, raw: bytes) -> headers.Fields:
    """The fields that `sealed` gave `raw`, or none if it has no valid seal."""
    if not (found := _FIELD.search(raw, 0, _TOP)):
        return ()
    kind, made, mac, key = found[1].decode(), int(found[2]), found[3].decode(), _read_key(state_dir)
    fresh = abs(time.time() - made) < _LIFETIME
    if key and fresh and hmac.compare_digest(mac, _mac(key, kind, made, raw)):
        return (*_fields(kind), (_NAME, f"{kind} {made} {mac}"))
    return ()


def _fields(kind: str) -> headers.Fields:
    return headers.unscanned_fields(kind, os.uname().nodename, reason="quarantine")


def _mac(key: bytes, kind: str, made: int, raw: bytes) -> str:
    # Mail servers complete addresses, add fields and fold long lines, so those are left out.
    end = empty_line(raw)[1]
    mac = hmac.new(key, f"{kind} {made}".encode(), sha256)
    for part in (b"".join(_COVERED.findall(raw, 0, end)), raw[end:]):
        mac.update(b"\n" + part.translate(None, b" \t\r\n"))
    return mac.hexdigest()[:32]


def _read_key(state_dir: Path) -> bytes:
    with suppress(OSError):
        path = state_dir / FOLDER / _KEY
        with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
            key = file.read(_KEY_BYTES)
            return key if len(key) == _KEY_BYTES else b""
    return b""
