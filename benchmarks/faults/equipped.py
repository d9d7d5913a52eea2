"""A daemon with everything on: rules, signs, trained models, corrections, SPF, DKIM and DMARC."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.peers.process import HOST
from testkit import lessons, signing
from testkit.daemon import Daemon
from testkit.dns import DnsServer
from testkit.lookups import received


def credentials() -> bytes:
    """Fields for the top of mail from ann@example.org, which cause every check to be made.

    The signatures are right for the header, so the body is hashed, in both forms.
    """
    stub = b"From: ann@example.org\r\n\r\n"
    forms = [(b"relaxed", b"relaxed"), (b"relaxed", b"simple")]
    signed = (signing.sign(stub, canonicalize=f, include_headers=[b"from"]) for f in forms)
    return received("198.51.100.7") + b"".join(raw.removesuffix(stub) for raw in signed)


@contextmanager
def equipped(next_hop: int, workers: int = 1, dns: bool = True) -> Iterator[Daemon]:
    with tempfile.TemporaryDirectory() as name, DnsServer() as resolver:
        folder = Path(name)
        signing.publish_keys(resolver, "example.org")
        resolver.add("example.org", "TXT", "v=spf1 ip4:198.51.100.0/24 -all")
        resolver.add("_dmarc.example.org", "TXT", "v=DMARC1; p=reject")
        daemon = Daemon(
            folder,
            workers=workers,
            smtp={"next_hop": f"{HOST}:{next_hop}"},
            dns={"enabled": dns, "resolvers": [resolver.address], "lists": []},
        )
        ham = lessons.maildir(folder / "ham", range(200))
        spam = lessons.maildir(folder / "spam", range(200), spam=True)
        daemon.run("train", "--ham", ham, "--spam", spam, check=True)
        # Against the model, so it is a correction, whose fingerprint all mail is compared with.
        daemon.run("train", "--spam", lessons.maildir(folder / "missed", [999]), check=True)
        with daemon:
            yield daemon
