from itertools import permutations

import pytest
import yaml

from spamfilter import config as settings
from spamfilter.checks.offline import offline_facts
from spamfilter.daemon.wiring import load_ruleset, make_pipeline
from spamfilter.errors import SpamfilterError
from spamfilter.facts import Client, Envelope, Finding
from spamfilter.policy import Action
from spamfilter.scan import weigh_each
from spamfilter.store.history.recorder import Recorder
from spamfilter.store.history.records import History
from spamfilter.verdict import Hit, Verdict
from testkit.daemon import GTUBE, letter, spamfilter
from testkit.lookups import received
from testkit.recipes import recipe

POLICY = recipe("docs/policy.md", "policy")
MORE = """
    sales.example.net: {threshold: 8, subject_tag: "[JUNK]", allow: [offers.example]}
    Wide@Example.NET: {reject_above: 30}
    "*@bücher.example": {threshold: 9}
    picky@example.net: {block: [ann@example.org]}
"""


@pytest.fixture(scope="module")
def ruleset(tmp_path_factory):
    return load_ruleset(settings.Config(state_dir=tmp_path_factory.mktemp("rules")))


@pytest.fixture
def build(ruleset, tmp_path, monkeypatch):
    def build(text=POLICY + MORE, points=None, **options):
        """With `points`, that is the score of every message, plus what the lists add."""

        def fixed(verdict):
            hits = [hit for hit in verdict.hits if "LIST" in hit.name]
            hits.append(Hit("FIXED", points, "A test"))
            return Verdict(sum(hit.points for hit in hits), verdict.threshold, tuple(hits))

        if points is not None:
            monkeypatch.setattr(
                "spamfilter.pipeline.weigh_each",
                lambda *arguments: {to: fixed(each) for to, each in weigh_each(*arguments).items()},
            )
        path = tmp_path / "config.yaml"
        path.write_text("state_dir: state\n" + text, encoding="utf-8")
        return make_pipeline(settings.load(path), ruleset, **options)

    return build


def process(pipeline, *recipients, raw=letter(), client="198.51.100.7", **envelope):  # noqa: B008
    envelope = Envelope(recipients=recipients, client=Client(client), **envelope)
    return pipeline.process_offline(raw, envelope, "test")


def result(outcome):
    return outcome.threshold, outcome.verdict.spam, outcome.subject_tag, outcome.reject


def test_the_default_only_adds_headers(build):
    outcome = process(build(""), "bob@example.net", raw=letter(GTUBE), login="ann")
    assert result(outcome) == (5.0, True, "", False)
    assert outcome.stamped.endswith(letter(GTUBE))


@pytest.mark.parametrize(
    ("points", "recipients", "expected"),
    [
        (5.5, [], (5, True, "[SPAM]", False)),
        (5.5, ["x@example.com"], (5, True, "[SPAM]", False)),
        (5.5, ["x@notexample.net", "postmaster", ""], (5, True, "[SPAM]", False)),
        (5.5, ["x@example.net"], (6, False, "", False)),
        (5.5, ["X@Deep.Example.NET."], (6, False, "", False)),
        (5.5, ["x@example.com", "x@example.net"], (5, True, "[SPAM]", False)),
        (5.5, ["x@sales.example.net", "x@xn--bcher-kva.example"], (8, False, "", False)),
        (5.5, ["picky@example.net", "x@example.net"], (6, False, "", False)),
        (7, ["x@sales.example.net", "y@sales.example.net"], (8, False, "", False)),
        (7, ["bob@example.net"], (6, True, "", False)),
        (7, ["bob+lists@example.net"], (6, True, "", False)),
        (7, ["bob@example.net", "x@example.net"], (6, True, "[SPAM]", False)),
        (7, ["x@xn--bcher-kva.example"], (9, False, "", False)),
        (9, ["x@sales.example.net"], (8, True, "[JUNK]", False)),
        (9, ["x@sales.example.net", "x@example.com"], (5, True, "[SPAM]", False)),
        (15, ["x@example.net"], (6, True, "[SPAM]", False)),
        (16, ["x@example.net", "x@example.com"], (5, True, "[SPAM]", True)),
        (16, ["x@example.net", "wide@example.net"], (6, True, "[SPAM]", False)),
        (
            999,
            ["x@example.com", "wide@example.net", "abuse@example.net"],
            (5, True, "[SPAM]", False),
        ),
    ],
)
def test_the_narrowest_entry_or_where_they_differ_the_common_one(
    build, points, recipients, expected
):
    pipeline = build(points=points)
    for order in permutations(recipients):
        outcome = process(pipeline, *order)
        assert result(outcome) == expected
        assert f"required={expected[0]:.1f}".encode() in outcome.stamped


def test_each_recipient_has_a_verdict_and_an_action(build):
    wanted = {
        "x@example.net": (6, 16, Action.REJECT),
        "wide@example.net": (6, 16, Action.DELIVER),
        "x@example.com": (5, 16, Action.REJECT),
        "picky@example.net": (6, 116, Action.REJECT),
    }
    outcome = process(build(points=16), *wanted)
    decisions = [(to, outcome.decisions[to]) for to in wanted]
    assert {to: (d.verdict.threshold, d.verdict.score, d.action) for to, d in decisions} == wanted
    assert not outcome.reject


def test_a_scan_that_fails_after_the_decision_refuses_nothing(build, monkeypatch):
    monkeypatch.setattr("spamfilter.headers.verdict_fields", None)
    outcome = process(build(points=999), "x@example.net")
    assert (outcome.label, outcome.reject) == ("unscanned", False)


def test_ham_is_never_refused(build):
    pipeline = build("threshold: 20\npolicy: {reject_above: 10}", points=15)
    assert result(process(pipeline)) == (20, False, "", False)


@pytest.mark.parametrize(
    ("author", "authenticated", "client", "recipients", "listed"),
    [
        ("ann@example.org", False, "198.51.100.7", ["picky"], "USER_IN_BLOCKLIST"),
        ("ann@example.org", False, "198.51.100.7", ["picky", "x"], None),
        ("a@offers.example", False, "198.51.100.7", ["picky", "bob"], "USER_IN_BLOCKLIST"),
        ("a@offers.example", False, "192.0.2.7", ["picky", "bob"], "USER_IN_BLOCKLIST"),
        ("a@offers.example", False, "198.51.100.7", ["x@sales"], "USER_IN_BLOCKLIST"),
        ("a@offers.example", True, "198.51.100.7", ["x@sales", "x"], "USER_IN_BLOCKLIST"),
        ("a@offers.example", True, "198.51.100.7", ["x@sales", "y@sales"], "USER_IN_WELCOMELIST"),
        ("a@example.com", False, "192.0.2.7", ["bob", "x"], None),
        ("a@bad.example", False, "198.51.100.7", ["bob", "x"], "USER_IN_BLOCKLIST"),
        ("a@bad.example", False, "192.0.2.7", ["bob"], "USER_IN_WELCOMELIST"),
    ],
)
def test_lists(build, author, authenticated, client, recipients, listed):
    pipeline = build(POLICY + MORE + "senders: {block: [bad.example]}", points=1)
    if authenticated:
        proof = (Finding("sender:authenticated", author),)
        pipeline._offline = lambda message, envelope: type(
            facts := offline_facts(message, envelope, settings.Config().senders)
        )(envelope, facts.client, proof)
    addresses = [f"{name}{'.' if '@' in name else '@'}example.net" for name in recipients]
    raw = letter().replace(b"ann@example.org", author.encode())
    outcomes = [process(pipeline, *to, raw=raw, client=client) for to in permutations(addresses)]
    assert len({(outcome.verdict, outcome.facts.findings) for outcome in outcomes}) == 1
    assert {hit.name for hit in outcomes[0].verdict.hits} - {"FIXED"} == {listed} - {None}


def test_the_recorded_verdict_is_the_delivered_one(build, tmp_path):
    recorder = Recorder(tmp_path, settings.Config().history)
    outcome = process(build(points=5.5, recorder=recorder), "picky@example.net", "x@example.net")
    recorder.close()
    record = History(tmp_path).find(outcome.message.identity)
    assert (record.spam, record.score, record.detail.verdict.threshold) == (False, 5.5, 6)
    assert not record.detail.findings and b"No, score=5.5 required=6.0" in outcome.stamped


def test_a_submission_skips_the_scan_but_loses_forged_verdicts(build):
    outcome = process(build(), raw=b"X-Spam-Status: No\r\n" + letter(GTUBE), login="ann")
    assert (outcome.label, outcome.reject, outcome.stamped) == ("skipped", False, letter(GTUBE))
    assert process(build(), raw=letter(GTUBE)).reject


@pytest.mark.parametrize(
    ("policy", "cause"),
    [
        ({"reject_above": "high"}, "not a score above zero"),
        ({"reject_above": -1}, "not a score above zero"),
        ({"subject_tag": "a\x1bb"}, "no control codes"),
        ({"subject_tag": "я" * 23}, "longer than 44 bytes"),
        ({"subject_tag": ["SPAM"]}, "Put quotes around"),
        ({"recipients": {"192.0.2.0/24": {"threshold": 6}}}, "is a network"),
        ({"recipients": {"example.net": {"treshold": 6}}}, "Did you mean 'threshold'"),
    ],
)
def test_bad_settings_name_their_line(build, policy, cause):
    with pytest.raises(SpamfilterError, match=rf"config.yaml:\d+: policy.*{cause}"):
        build(yaml.safe_dump({"policy": policy}))


def test_an_imported_subject_tag_is_applied(tmp_path):
    (tmp_path / "local.cf").write_text("rewrite_header Subject *****SPAM(_SCORE_)*****\n")
    done = spamfilter("import-spamassassin", tmp_path / "local.cf", "--output", tmp_path / "new")
    assert done.returncode == 0, done.stderr
    with open(config := tmp_path / "new/config.yaml", "a") as file:
        file.write("state_dir: state\n")
    scanned = spamfilter("scan", config=config, input=letter(GTUBE))
    assert b"\r\nSubject: *****SPAM***** Lunch\r\n" in scanned.stdout, scanned.stderr


@pytest.mark.parametrize(
    ("client", "refused"),
    [("192.0.2.1", True), ("::ffff:192.0.2.1", True), ("198.51.100.7", False), ("::1", False)],
)
def test_mail_that_a_host_of_ours_has_accepted_is_not_refused(build, client, refused):
    pipeline = build("policy: {reject_above: 10}\nsenders: {trusted_relays: 198.51.100.7}", 20)
    outcome = process(pipeline, raw=received("192.0.2.1") + letter(), client=client)
    assert (outcome.label, outcome.reject) == ("spam", refused)
