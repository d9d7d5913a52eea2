"""The system's resolver, in namespaces with their own resolv.conf and no network but loopback."""

import asyncio
import fcntl
import socket
import struct
import subprocess
import sys
from pathlib import Path

from spamfilter.checks.runner import Checker
from spamfilter.checks.settings import DnsSettings, SenderSettings
from testkit import needs
from testkit.dns import DnsServer
from testkit.lookups import arrived, mail, names

SIOCSIFFLAGS, IFF_UP = 0x8914, 1


def test_a_changed_resolv_conf_holds_from_the_next_message(tmp_path):
    apart = [needs.program("unshare"), "--map-root-user", "--mount", "--net"]
    if subprocess.run([*apart, "true"]).returncode:
        needs.missing("user namespaces")
    file = tmp_path / "resolv.conf"
    file.touch()
    script = 'mount --bind "$1" /etc/resolv.conf; exec "$0" -m tests.checks.test_resolv_conf "$1"'
    command = [*apart, "sh", "-ec", script, sys.executable, file]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], stdout=subprocess.PIPE, text=True)
    assert done.stdout.split() == ["spf:pass", "spf:fail", "spf:pass"]


async def change_resolvers(file, first, second):
    first.add("example.org", "TXT", "v=spf1 +all")
    second.add("example.org", "TXT", "v=spf1 -all")
    checker = None
    for server in (first, second, first):
        file.write_text(f"nameserver {server.address}\n")  # c-ares takes a port
        checker = checker or Checker(DnsSettings(deadline=20), SenderSettings())
        print(*(name for name in await names(checker, arrived(mail())) if name.startswith("spf")))
    await checker.close()


if __name__ == "__main__":
    with socket.socket() as control:
        fcntl.ioctl(control, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
    with DnsServer() as one, DnsServer() as other:
        asyncio.run(change_resolvers(Path(sys.argv[1]), one, other))
