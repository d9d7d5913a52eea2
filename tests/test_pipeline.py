import asyncio
import json
import re
import signal
from functools import partial

import pytest
from msgspec import structs

from spamfilter import pipeline as module
from spamfilter.config import Config
from spamfilter.daemon.wiring import load_ruleset, make_pipeline
from spamfilter.facts import Client, Envelope, Facts, Finding
from spamfilter.log_line import log_line
from spamfilter.monitoring import metrics
from spamfilter.settings.yamlfile import YamlFile
from spamfilter.store.history.recorder import Recorder
from spamfilter.store.history.records import History

MAIL = b"X-Spam-Flag: YES\r\nMessage-ID: <1@example.org>\r\nSubject: lunch\r\n\r\nsecret words\r\n"


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    return Config(state_dir=tmp_path_factory.mktemp("state"))


@pytest.fixture(scope="module")
def assemble(config):
    return partial(make_pipeline, config, load_ruleset(config))


@pytest.fixture
def alarm():
    def start(pipeline):
        signal.signal(signal.SIGALRM, lambda *_: pipeline.enforce_deadline())
        signal.setitimer(signal.ITIMER_REAL, 0.01, 0.01)

    yield start
    signal.setitimer(signal.ITIMER_REAL, 0)
    signal.signal(signal.SIGALRM, signal.SIG_DFL)


def fail(message, *_):
    raise ValueError(message.text)


def test_a_failed_scan_is_marked_counted_and_keeps_no_arriving_verdict(
    assemble, config, monkeypatch
):
    monkeypatch.setattr(module, "examine", fail)
    pipeline = assemble(recorder=Recorder(config.state_dir, config.history))
    before = metrics.MESSAGES.read("unscanned")
    outcome = pipeline.process_offline(MAIL, Envelope(), "smtp")
    assert outcome.verdict is None and outcome.summary()["score"] is None
    assert b"X-Spam-Status: No, unscanned=error " in outcome.stamped
    assert b"X-Spam-Flag" not in outcome.stamped
    assert outcome.stamped.endswith(MAIL.partition(b"\n")[2])
    assert metrics.MESSAGES.read("unscanned") == before + 1
    line = log_line(outcome, "250 OK")
    assert 'failure="ValueError at test_pipeline.py:' in line and "secret" not in line


def test_a_scan_that_never_ends_is_cut_off(assemble, alarm, monkeypatch):
    def spin(*_):
        while True:
            try:  # noqa: SIM105
                signal.pause()
            except Exception:
                pass

    monkeypatch.setattr(module, "DEADLINE_SECONDS", 0.2)
    monkeypatch.setattr(module, "examine", spin)
    alarm(pipeline := assemble())
    assert b"unscanned=timeout" in pipeline.process_offline(MAIL, Envelope(), "smtp").stamped


def test_the_deadline_does_not_strike_in_the_history(assemble, config, monkeypatch):
    recorder, running = Recorder(config.state_dir, config.history), []
    pipeline = assemble(recorder=recorder)
    monkeypatch.setattr(recorder, "record", lambda *_: running.append(pipeline.enforce_deadline()))
    assert pipeline.process_offline(MAIL, Envelope(), "smtp").verdict
    assert running == [False]


def test_waiting_for_lookups_is_not_charged_to_the_deadline(assemble, monkeypatch):
    clock = [0.0]

    async def lookup(message, envelope):
        await asyncio.sleep(0)
        clock[0] += 30
        pipeline.enforce_deadline()
        return Facts(envelope, findings=(Finding("LISTED", points=7.0),))

    pipeline = assemble(lookup=lookup)
    monkeypatch.setattr(module, "time", type("Clock", (), {"monotonic": lambda: clock[0]}))
    outcome = asyncio.run(pipeline.process(MAIL, Envelope(), "smtp"))
    assert "LISTED" in [hit.name for hit in outcome.verdict.hits]


@pytest.mark.parametrize(("seconds", "label"), [(4, "ham"), (6, "unscanned")])
def test_parsing_and_scoring_share_the_deadline(assemble, monkeypatch, seconds, label):
    clock, pipeline = [0.0], assemble()

    def slow(step, *arguments):
        clock[0] += seconds
        assert pipeline.enforce_deadline()
        return step(*arguments)

    for name in ("parse", "examine"):
        monkeypatch.setattr(module, name, partial(slow, getattr(module, name)))
    monkeypatch.setattr(module, "time", type("Clock", (), {"monotonic": lambda: clock[0]}))
    outcome = pipeline.process_offline(MAIL, Envelope(), "smtp")
    assert (outcome.label, outcome.seconds) == (label, 2 * seconds)


def test_a_fault_in_the_lookups_leaves_the_message_unscanned(assemble):
    async def lookup(message, envelope):
        raise KeyError

    outcome = asyncio.run(assemble(lookup=lookup).process(MAIL, Envelope(), "smtp"))
    assert outcome.verdict is None and b"unscanned=error" in outcome.stamped


def test_only_a_pipeline_with_a_recorder_leaves_a_trace(assemble, config):
    before = metrics.MESSAGE_BYTES.read()
    assemble().process_offline(MAIL, Envelope(), "scan")
    assert metrics.MESSAGE_BYTES.read() == before
    recorder = Recorder(config.state_dir, config.history)
    outcome = assemble(recorder=recorder).process_offline(MAIL, Envelope(), "smtp")
    recorder.close()
    assert metrics.MESSAGE_BYTES.read() == before + len(MAIL)
    assert History(config.state_dir).find(outcome.message.identity).score == outcome.verdict.score


@pytest.mark.parametrize("text", ['a" verdict=ham\n\x1b[2J\x7f\x9b\u202e', "\U0001f600" * 9000])
def test_the_log_line_is_one_line_whatever_the_mail_holds(assemble, capfd, text):
    raw = b"Message-ID: " + text.replace("\n", "").encode() + b"\n\nsecret"
    pipeline = assemble()
    envelope = Envelope(text, (text[:40],), Client(text), text, text)
    pipeline.log(pipeline.process_offline(raw, envelope, "smtp"), text)
    line = capfd.readouterr().err
    assert re.fullmatch(r"[ -~]{1,4095}\n", line) and "secret" not in line
    pairs = re.findall(r'(\w+)=("(?:[^"\\]|\\.)*"|\S+)', line)
    keys = "verdict score required queue_id message_id client size ms via result"
    assert [key for key, _ in pairs] == [
        *keys.split(),
        *["from", "to", "login", "categories", "tests"],
    ]
    assert text.startswith(json.loads(dict(pairs)["queue_id"]))


@pytest.mark.parametrize(("client", "label"), [("192.0.2.1", "skipped"), ("198.51.100.7", "ham")])
def test_a_relay_that_logs_in_does_not_skip_the_scan(config, client, label):
    settings = "{policy: {skip_authenticated: true}, senders: {trusted_relays: [198.51.100.7]}}"
    site = structs.replace(YamlFile(settings, "test").convert(Config), state_dir=config.state_dir)
    envelope = Envelope(client=Client(client), login="ann")
    pipeline = make_pipeline(site, load_ruleset(site))
    assert pipeline.process_offline(MAIL, envelope, "smtp").label == label


def test_categories_reach_every_output_and_a_senders_own_do_not(assemble, config, monkeypatch):
    paths = ("marketing/unheard-of", "büro/post")
    monkeypatch.setattr("spamfilter.scan._categories", lambda *_: paths)
    before = [metrics.CATEGORIES.read(name) for name in ("marketing", "other")]
    recorder = Recorder(config.state_dir, config.history)
    raw = b"x-spam-category: forged,\r\n too\r\n" + MAIL
    outcome = assemble(recorder=recorder).process_offline(raw, Envelope(), "smtp")
    recorder.close()
    assert b"\r\nX-Spam-Category: marketing/unheard-of, b%C3%BCro/post\r\n" in outcome.stamped
    assert b"forged" not in outcome.stamped and b" too" not in outcome.stamped
    assert outcome.summary()["categories"] == list(paths)
    assert " categories=marketing/unheard-of,b%C3%BCro/post " in log_line(outcome, "250")
    assert [metrics.CATEGORIES.read(name) - 1 for name in ("marketing", "other")] == before
    history = History(config.state_dir)
    assert history.find(outcome.message.identity).detail.verdict.categories == paths
    assert history.query("SELECT categories FROM messages")[-1] == (" ".join(paths),)
