"""The manual's recipes in users' own scripts, behind postscreen, and on a public address."""

import fcntl
import socket
import struct
import subprocess
import sys

import pytest

from testkit import needs
from testkit.daemon import PATIENCE
from testkit.next_hop import NextHop
from testkit.postfix import STRANGER, Postfix
from testkit.proxy import InProcess
from testkit.recipes import ROOT, recipe
from tests.doctor.test_postfix_sites import MAIL, arrived, site

WAYS = ["after-queue", "before-queue"]
PUBLIC = "192.0.2.1"
SIOCSIFFLAGS, SIOCSIFADDR, IFF_UP = 0x8914, 0x8916, 1


def passes_the_filter(postfix, proxy, mailboxes):
    postfix.send(MAIL)
    (delivery,) = arrived(postfix, mailboxes)
    assert delivery.content.endswith(MAIL)
    assert [each.envelope.client.address for each in proxy.scanned] == [STRANGER]
    assert not postfix.complaints()


@pytest.mark.parametrize("shell", ["sh -eu", "bash -euo pipefail"])
@pytest.mark.parametrize("way", WAYS)
def test_each_block_runs_in_a_strict_shell_before_postfix_has_started(shell, way):
    with NextHop() as mailboxes:
        postfix = Postfix(mailboxes.port)
        with InProcess(next_hop=f"127.0.0.1:{postfix.return_port}") as proxy:
            for marker in ("re-injection", way):
                block = recipe("docs/postfix.md", marker, postfix.substitutes(proxy.address[1]))
                done = subprocess.run(
                    [*shell.split(), "-c", block], env=postfix.env, capture_output=True, text=True
                )
                assert (done.returncode, done.stderr) == (0, ""), postfix.log
            with postfix:
                passes_the_filter(postfix, proxy, mailboxes)


@pytest.mark.parametrize("way", WAYS)
def test_behind_postscreen(way, monkeypatch):
    with NextHop() as mailboxes:
        postfix = Postfix(mailboxes.port, postscreen_cache_map="", postscreen_greet_wait="1s")
        postfix.run(f"postconf -F {postfix.service}/command=postscreen")
        postfix.run(f"postconf -F {postfix.service}/process_limit=1")
        postfix.add_service("smtpd pass - - n - - smtpd")
        with site(postfix, monkeypatch) as ours:
            postfix.run(ours.init(way))
            passes_the_filter(postfix, ours.proxy, mailboxes)
            postfix.wait_for_log("PASS NEW")


def on_a_public_address():
    """Runs in a network namespace of its own."""
    with socket.socket() as sock:
        fcntl.ioctl(sock, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
        address = struct.pack("16sH2x4s16x", b"lo:1", socket.AF_INET, socket.inet_aton(PUBLIC))
        fcntl.ioctl(sock, SIOCSIFADDR, address)
    for way in WAYS:
        with NextHop() as mailboxes:
            postfix = Postfix(mailboxes.port, inet_interfaces=PUBLIC)
            with postfix, InProcess(next_hop=f"127.0.0.1:{postfix.return_port}") as proxy:
                postfix.follow_readme(way, proxy.address[1])
                passes_the_filter(postfix, proxy, mailboxes)
                if way == "after-queue":
                    postfix.run(f"postconf smtp_bind_address={PUBLIC}; postfix reload")
                    proxy.scanned.clear()
                    passes_the_filter(postfix, proxy, mailboxes)
                    postfix.run("postconf -X smtp_bind_address")
                    postfix.run("postconf -PX scan/unix/smtp_bind_address; postfix reload")
                    postfix.send(MAIL)
                    postfix.wait_for_log("refused to talk to me: 421")


def test_with_one_public_interface():
    needs.root()
    needs.program("postconf")
    apart = [needs.program("unshare"), "--net"]
    if subprocess.run([*apart, "true"]).returncode:
        needs.missing("network namespaces")
    code = "import tests.doctor.test_postfix_scripts as tests; tests.on_a_public_address()"
    subprocess.run([*apart, sys.executable, "-c", code], cwd=ROOT, check=True, timeout=4 * PATIENCE)
