"""Each peer as a context manager: stock rules, private state, offline, no autolearn."""

import http.client
import json
import os
import re
import shutil
import socket
import socketserver
import subprocess
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from benchmarks.peers.process import HOST, daemon, listening, private_folder
from benchmarks.peers.scores import Message
from spamfilter.demo.ports import free_port

RSPAMD_OFF = [
    "arc",
    "asn",
    "dkim",
    "dkim_signing",
    "dmarc",
    "fuzzy_check",
    "greylist",
    "multimap",
    "rbl",
    "spf",
]


class Peer(NamedTuple):
    score: Callable[[bytes], tuple[float, bool]]  # the score; spam at the default threshold?
    learn: Callable[[bytes, str], None]  # takes "ham" or "spam"
    folder: Path
    port: int = 0
    pids: tuple[int, ...] = ()

    def train(self, messages: Iterable[Message]) -> None:
        for message in messages:
            self.learn(message.read(), message.label)


@contextmanager
def refusing_resolver() -> Iterator[str]:
    """A loopback DNS server that answers REFUSED at once, so a stray query never waits."""

    class Refuse(socketserver.BaseRequestHandler):
        def handle(self) -> None:
            query, sock = self.request
            sock.sendto(query[:2] + b"\x81\x85" + query[4:], self.client_address)

    with socketserver.UDPServer((HOST, 0), Refuse) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"{HOST}:{server.server_address[1]}"
        finally:
            server.shutdown()


def configure_rspamd(conf: Path, dns: str, scan: int, control: int, redis: int) -> None:
    """Copies the stock configuration, drops remote maps and promotes their packaged copies."""
    shutil.copytree(
        "/etc/rspamd",
        conf,
        ignore=lambda folder, names: names if folder.endswith(("local.d", "override.d")) else [],
    )
    for path in conf.glob("modules.d/*.conf"):
        text = re.sub(r'(?m)^.*"[^"\n]*https?://.*$', "", path.read_text())
        path.write_text(text.replace("fallback+file://", "file://"))
    main = conf / "rspamd.conf"
    main.write_text(
        main.read_text()
        .replace("localhost:11333", f"{HOST}:{scan}")
        .replace("localhost:11334", f"{HOST}:{control}")
    )
    overrides = {f"{module}.conf": "enabled = false;" for module in RSPAMD_OFF} | {
        "options.inc": f'filters = "chartable,regexp"; tempdir = "{conf.parent}";\n'
        f'dns {{ nameserver = ["{dns}"]; }}',
        "hfilter.conf": "helo_enabled = false; from_enabled = false;",
        "phishing.conf": "phishtank_enabled = false;",
        "classifier-bayes.conf": f'servers = "{HOST}:{redis}"; autolearn = false;',
        "worker-normal.inc": f"count = {len(os.sched_getaffinity(0))};",
        "worker-proxy.inc": "enabled = false;",
    }
    for name, text in overrides.items():
        (conf / "override.d" / name).write_text(text + "\n")


@contextmanager
def rspamd() -> Iterator[Peer]:
    scan, control, redis = free_port(), free_port(), free_port()

    def post(port: int, path: str, raw: bytes) -> tuple[int, bytes]:
        with closing(http.client.HTTPConnection(HOST, port, timeout=120)) as connection:
            connection.request("POST", path, raw)
            reply = connection.getresponse()
            return reply.status, reply.read()

    def score(raw: bytes) -> tuple[float, bool]:
        result = json.loads(post(scan, "/checkv2", raw)[1].decode(errors="replace"))
        if "error" in result:
            raise RuntimeError(f"rspamd: {result}")
        return result["score"], result["action"] in ("add header", "rewrite subject", "reject")

    def learn(raw: bytes, label: str) -> None:
        status, body = post(control, f"/learn{label}", raw)
        if status >= 300 and not re.search(rb"already|less tokens|learn conditions", body):
            raise RuntimeError(f"rspamd: {status} {body!r}")

    def ready() -> bool:  # rules run on a slower engine until Hyperscan has compiled them
        log = folder / "rspamd.log"
        return log.exists() and bool(
            re.search(
                r"\(normal\).*hyperscan database of \d+ regexps", log.read_text(errors="replace")
            )
        )

    with private_folder() as folder, refusing_resolver() as dns:
        conf = folder / "conf"
        configure_rspamd(conf, dns, scan, control, redis)
        store = ["redis-server", "--bind", HOST, "--port", str(redis), "--save", ""]
        argv = [
            "rspamd",
            "--no-fork",
            "--config",
            f"{conf}/rspamd.conf",
            *(f"--var={name}={conf}" for name in ("CONFDIR", "LOCAL_CONFDIR")),
            *(f"--var={name}={folder}" for name in ("DBDIR", "RUNDIR", "LOGDIR")),
        ]
        with (
            daemon(store, folder, lambda: listening(redis)) as store_pid,
            daemon(argv, folder, ready) as pid,
        ):
            yield Peer(score, learn, folder, scan, (pid, store_pid))


def spamassassin_settings(folder: Path, dns: str) -> list[str]:
    return [
        f"bayes_path {folder}/bayes",
        "bayes_auto_learn 0",
        "dns_available no",
        f"dns_server {dns}",
    ]


def spamd_request(verb: str, raw: bytes, headers: str = "") -> bytes:
    return f"{verb} SPAMC/1.5\r\n{headers}Content-length: {len(raw)}\r\n\r\n".encode() + raw


@contextmanager
def spamd() -> Iterator[Peer]:
    port = free_port()

    def ask(request: bytes) -> bytes:
        with socket.create_connection((HOST, port), timeout=360) as sock:
            sock.sendall(request)
            sock.shutdown(socket.SHUT_WR)  # or spamd waits for a final newline
            reply = sock.makefile("rb").read()
        if not re.match(rb"SPAMD/\S+ 0 ", reply):
            raise RuntimeError(f"spamd: {reply!r}")
        return reply

    def score(raw: bytes) -> tuple[float, bool]:
        verdict, _, points = ask(spamd_request("CHECK", raw)).split(b"Spam:")[1].split()[:3]
        return float(points), verdict == b"True"

    def learn(raw: bytes, label: str) -> None:
        ask(spamd_request("TELL", raw, f"Message-class: {label}\r\nSet: local\r\n"))

    with private_folder() as folder, refusing_resolver() as dns:
        argv = [
            "spamd",
            "--local",
            f"--listen={HOST}:{port}",
            "--allow-tell",
            "--nouser-config",
            "--syslog=stderr",
            "-H",
            str(folder),
            *(f"--cf={line}" for line in spamassassin_settings(folder, dns)),
        ]
        with daemon(argv, folder, lambda: b"started" in (folder / "spamd.out").read_bytes()) as pid:
            yield Peer(score, learn, folder, port, (pid,))


@contextmanager
def bogofilter() -> Iterator[Peer]:
    def run(raw: bytes, *flags: str) -> bytes:
        (folder / "message").write_bytes(raw)  # on stdin, "From " in a body would split it
        done = subprocess.run(
            ["bogofilter", "-C", "-d", folder, *flags, "-B", folder / "message"],
            capture_output=True,
            timeout=120,
        )
        if done.returncode not in (0, 1, 2):
            raise RuntimeError(f"bogofilter: {done.stderr!r}")
        return done.stdout

    def score(raw: bytes) -> tuple[float, bool]:
        verdict, spamicity = run(raw, "-t", "--terse-format=%1.1c %0.16f").split()[-2:]
        return float(spamicity), verdict == b"S"

    def learn(raw: bytes, label: str) -> None:
        run(raw, "-s" if label == "spam" else "-n")

    with private_folder() as folder:
        subprocess.run(["bogoutil", "-C", "-l", folder / "wordlist.db"], input=b"", check=True)
        yield Peer(score, learn, folder)


PEERS = {"rspamd": rspamd, "spamassassin": spamd, "spamd": spamd, "bogofilter": bogofilter}
