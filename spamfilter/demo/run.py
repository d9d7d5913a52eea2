"""The demo: train, serve, send, and show the verdicts. It runs the real commands."""

import json
import os
import queue
import shlex
import signal
import smtplib
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from email.parser import BytesHeaderParser
from email.policy import default
from itertools import islice
from pathlib import Path

import click

from spamfilter.demo.next_hop import next_hop
from spamfilter.demo.ports import free_port
from spamfilter.demo.samples import RECIPIENT, MailGenerator, SampleMail
from spamfilter.demo.traffic import traffic
from spamfilter.errors import SpamfilterError
from spamfilter.message.printable import printable
from spamfilter.settings.address import Address
from spamfilter.web.secret import ensure_token
from spamfilter.web.url import link

TRAINING_MESSAGES = 400  # enough for the model score to count in full
TIMEOUT_SECONDS = 120
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_PROGRAM = (sys.executable, "-P", "-m", "spamfilter")  # -P: never a package in the current folder


def run(once: bool) -> None:
    for number in _STOP_SIGNALS:
        signal.signal(number, _interrupt)
    with tempfile.TemporaryDirectory(prefix="spamfilter-demo-") as folder:
        try:
            _run_in(Path(folder), once)
        except KeyboardInterrupt:
            if once:
                raise
            click.echo("\nStopped.")


def _interrupt(*_: object) -> None:
    for number in _STOP_SIGNALS:  # a second one must not cut the cleaning up short
        signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt


def _run_in(folder: Path, once: bool) -> None:
    smtp, hop, http = free_port(), free_port(), free_port()
    (folder / "config.yaml").write_text(
        "state_dir: state\nworkers: 2\ndns: {enabled: false}\n"
        f"smtp: {{listen: '127.0.0.1:{smtp}', next_hop: '127.0.0.1:{hop}'}}\n"
        f"http: {{listen: '127.0.0.1:{http}'}}\n"
        + ("" if once else "learning: {ham: [ham], spam: [spam]}\n")
    )
    generator = MailGenerator(seed=1)
    mail = generator.samples(start=time.time() - TRAINING_MESSAGES - generator.kinds)
    training = list(islice(mail, TRAINING_MESSAGES))
    fresh = list(islice(mail, generator.kinds))
    _save(folder / "ham", (sample for sample in training if not sample.spam))
    _save(folder / "spam", (sample for sample in training if sample.spam))
    files = _save(folder / "samples", fresh)

    click.echo(f"Scoring {len(fresh)} sample messages with the rules alone ...")
    lines = _spamfilter(folder, "scan", "--json", *files).splitlines()
    untrained = [f"{json.loads(line)['score']:z.1f}" for line in lines]
    click.echo(f"Learning from {TRAINING_MESSAGES} others ...")
    _spamfilter(folder, "train", "--ham", folder / "ham", "--spam", folder / "spam")

    delivered: queue.Queue[bytes] = queue.Queue()
    with next_hop(hop, folder / "Maildir", delivered.put), _serving(folder) as daemon:
        click.echo(f"Sending the {len(fresh)} through the filter on 127.0.0.1:{smtp} ...\n")
        click.echo(_row("Really", "Rules alone", "Trained", "Verdict", "Subject"))
        with smtplib.SMTP("127.0.0.1", smtp, "localhost", TIMEOUT_SECONDS) as client:
            for sample, before in zip(fresh, untrained, strict=True):
                client.sendmail(sample.sender, RECIPIENT, sample.raw)
                last = delivered.get()
                click.echo(_row("spam" if sample.spam else "ham", before, *_verdict(last)))
        added = last.partition(b"\nReceived: ")[0].decode()
        click.echo(f"\nThe last one was delivered with these headers on top:\n\n{added}\n")
        if not once:
            pauses = traffic(mail, smtp, folder)
            click.echo(_instructions(folder, files[-1], smtp, http))
            while daemon.poll() is None:
                with suppress(queue.Empty):
                    click.echo(_row("", "", *_verdict(delivered.get(timeout=next(pauses)))))
            raise _failure(folder, "has stopped")


def _instructions(folder: Path, sample: Path, smtp: int, http: int) -> str:
    config, path = shlex.quote(str(folder / "config.yaml")), shlex.quote(str(sample))
    installed = Path(sys.executable).with_name("spamfilter")
    program = shlex.join([str(installed)] if installed.exists() else _PROGRAM)
    dashboard = link(Address(f"127.0.0.1:{http}"), ensure_token(folder / "state"))
    return (
        f"Dashboard:      {click.style(dashboard, bold=True)}\n"
        f"Send your own:  curl -sS smtp://127.0.0.1:{smtp} --mail-from me@example.org "
        f"--mail-rcpt {RECIPIENT} --crlf -T message.eml\n"
        f"Ask why:        {program} --config {config} explain {path}\n"
        f"Delivered mail: {folder / 'Maildir'}\n"
        f"Log:            {folder / 'serve.log'}\n"
        f"Metrics:        http://127.0.0.1:{http}/metrics\n\n"
        "Made-up mail now flows, to be watched on the dashboard. Verdicts on yours appear here.\n"
        "Ctrl-C stops the demo and removes its folder."
    )


def _save(folder: Path, samples: Iterable[SampleMail]) -> list[Path]:
    folder.mkdir()
    for number, sample in enumerate(samples, 1):
        (folder / f"{number:03}.eml").write_bytes(sample.raw)
    return sorted(folder.iterdir())


def _row(really: str, before: str, score: str, verdict: str, subject: str) -> str:
    line = f"{really:6}  {before:>11}  {score:>7}  {verdict:7}  {subject}"
    return click.style(line, fg="red" if verdict == "SPAM" else None)


def _verdict(raw: bytes) -> tuple[str, str, str]:
    """The score, verdict and subject that the delivered message's own headers give."""
    fields = BytesHeaderParser().parsebytes(raw)
    subject = str(default.header_fetch_parse("X-Subject", str(fields["Subject"] or "")[:1000]))
    verdict = "SPAM" if fields["X-Spam-Flag"] else "ham" if fields["X-Spam-Score"] else "none"
    return fields["X-Spam-Score"] or "", verdict, printable(subject[:60])


def _command(folder: Path, *arguments: str | Path) -> list[str | Path]:
    return [*_PROGRAM, "--config", folder / "config.yaml", *arguments]


def _spamfilter(folder: Path, *arguments: str | Path) -> str:
    done = subprocess.run(_command(folder, *arguments), capture_output=True, text=True)
    if done.returncode:
        raise SpamfilterError(f"the demo's `{arguments[0]}` failed: {done.stderr[-500:]}")
    return done.stdout


@contextmanager
def _serving(folder: Path) -> Iterator["subprocess.Popen[bytes]"]:
    log = folder / "serve.log"
    environment = {name: value for name, value in os.environ.items() if name != "NOTIFY_SOCKET"}
    with (
        log.open("ab") as output,
        subprocess.Popen(_command(folder, "serve"), stderr=output, env=environment) as daemon,
    ):
        try:
            deadline = time.monotonic() + TIMEOUT_SECONDS
            while b" is ready: " not in log.read_bytes():
                if daemon.poll() is not None or time.monotonic() > deadline:
                    raise _failure(folder, "did not start")
                time.sleep(0.05)
            yield daemon
        finally:
            daemon.terminate()
            try:
                daemon.wait(2)
            except subprocess.TimeoutExpired:
                daemon.send_signal(signal.SIGINT)  # do not wait for a client that has stalled
                daemon.wait()


def _failure(folder: Path, what: str) -> SpamfilterError:
    said = (folder / "serve.log").read_text(errors="replace")[-500:]
    return SpamfilterError(f"the demo's daemon {what}: {said}")
