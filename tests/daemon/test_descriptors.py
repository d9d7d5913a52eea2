"""Scanning opens no file, so it goes on when descriptors have run out."""

import os
import resource
import smtplib
from base64 import encodebytes

from testkit.daemon import GTUBE, PATIENCE, letter, wait_until
from testkit.dns import DnsServer
from testkit.signing import opendkim_sign, publish_keys

CHARSETS = [
    *("koi8-r", "windows-1251", "iso-8859-2", "gb2312", "big5", "shift_jis", "euc-jp", "euc-kr"),
    *("iso-2022-jp", "utf-7", "utf-16", "utf-32", "macintosh", "cp866", "tis-620", "x-unheard-of"),
]
PAGE = (
    "<style>@media screen {p {color: red}}</style><p>&eacute; <img src='http://192.0.2.1/a.png'>"
    "<a href='https://xn--bcher-kva.example/%C3%A9'>https://bücher.example/</a>"
)
# Names each file that a worker opens once it is told to, whether or not that is survived.
WATCH = """
import os, sys

def watch(event, arguments):
    if event == "open" and os.path.exists({flag!r}) and isinstance(arguments[0], str | os.PathLike):
        if not str(arguments[0]).startswith({state!r}):
            os.write(2, f"opened late by {{os.getpid()}}: {{arguments[0]}}\\n".encode())

sys.addaudithook(watch)
"""


def gtube_in(charset, kind="plain", more=""):
    text = (GTUBE.decode() + more).encode(charset.replace("x-unheard-of", "ascii"))
    head = (
        f"Content-Type: text/{kind}; charset={charset}\r\nContent-Transfer-Encoding: base64\r\n"
        f"Content-Disposition: inline; filename*={charset}''%C1.txt\r\n"
        f"Reply-To: =?{charset}?q?=C1?= <ann@bücher.example>\r\n"
    )
    return head.encode() + letter(encodebytes(text).replace(b"\n", b"\r\n"))


def messages():
    return [*map(gtube_in, CHARSETS), gtube_in("utf-8", "html", PAGE)]


def test_mail_is_scanned_with_no_descriptors_left(unstarted, delivered):
    unstarted.configure(workers=1)
    daemon = unstarted.start()
    (worker,) = daemon.children("worker")
    limits = resource.prlimit(worker, resource.RLIMIT_NOFILE)
    with smtplib.SMTP(*daemon.smtp, "localhost", PATIENCE) as client:
        client.helo()
        for raw in messages():
            resource.prlimit(worker, resource.RLIMIT_NOFILE, limits)
            client.mail("ann@example.org")  # which connects to the next hop
            client.rcpt("bob@example.net")
            resource.prlimit(worker, resource.RLIMIT_NOFILE, (3, limits[1]))
            assert client.data(raw)[0] == 250
            assert b"X-Spam-Flag: YES" in delivered[-1], daemon.log


def test_a_worker_opens_only_its_state_whatever_the_mail_needs(unstarted, tmp_path):
    flag = tmp_path / "watching"
    watch = WATCH.format(flag=str(flag), state=str(tmp_path / "state"))
    (tmp_path / "sitecustomize.py").write_text(watch)
    unstarted.env = {"PYTHONPATH": f"{tmp_path}:{os.getcwd()}"}
    hop = unstarted.settings["smtp"]["next_hop"].replace("127.0.0.1", "localhost")
    with DnsServer() as server:
        publish_keys(server, "example.org")
        # The plus sign makes a name that only dnspython will look up.
        server.add("example.org", "TXT", "v=spf1 mx exists:%{l}.example.org -all")
        server.add("ann+x.example.org", "A", "127.0.0.2")
        server.add("_dmarc.example.org", "TXT", "v=DMARC1; p=reject")
        dns = {"enabled": True, "resolvers": [server.address], "deadline": 10}
        unstarted.configure(workers=1, dns=dns, smtp={"next_hop": hop})
        daemon = unstarted.start()
        (worker,) = daemon.children("worker")
        flag.touch()
        signed = [opendkim_sign(tmp_path, letter(), kind, "relaxed") for kind in ("rsa", "ed25519")]
        with smtplib.SMTP(*daemon.smtp, "localhost", PATIENCE) as client:
            client.ehlo()
            for raw in signed + messages():
                client.docmd("XFORWARD", "ADDR=93.184.216.34 HELO=mx.example.org")
                client.sendmail("ann+x@example.org", "bob@example.net", raw)
        wait_until(lambda: daemon.log.count("verdict=") == len(signed + messages()))
    lines = daemon.log.splitlines()
    assert sum("DKIM_VALID" in line and "SPF_PASS" in line for line in lines) == 2
    late = [line for line in lines if line.startswith(f"opened late by {worker}")]
    assert late == []
