"""A tagged message is, to the filter, the message that arrived."""

import email.policy

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from spamfilter import headers
from spamfilter.config import Config
from spamfilter.daemon.wiring import load_ruleset, make_pipeline
from spamfilter.facts import Envelope, Facts
from spamfilter.message.identity import identify
from spamfilter.message.parse import parse
from spamfilter.policy import PolicySettings, Tag
from spamfilter.scan import examine
from testkit.daemon import GTUBE, letter

TAGS = st.sampled_from(["***SPAM***", "[Werbung]", "[Спам]", "⚠", "Re:", "a b", "FREE MONEY!!!"])
PIECES = [b" ", b"\t", b"\r\n ", b"Re: ", b"WIN", b"[SPAM]", b"\xe9", b"=?utf-8?q?caf=C3=A9?="]
SUBJECTS = st.lists(st.sampled_from([*PIECES, b"x" * 990]), max_size=5).map(b"".join)


@pytest.fixture(scope="module")
def ruleset(tmp_path_factory):
    return load_ruleset(Config(state_dir=tmp_path_factory.mktemp("state")))


@pytest.fixture(scope="module")
def scan(ruleset, tmp_path_factory):
    state, pipelines = tmp_path_factory.mktemp("state"), {}

    def scan(raw, tag):
        if tag not in pipelines:
            config = Config(state_dir=state, policy=PolicySettings(subject_tag=Tag(tag)))
            pipelines[tag] = make_pipeline(config, ruleset)
        return pipelines[tag].process_offline(raw, Envelope(), "test")

    return scan


def spam(subject):
    field = b"" if subject is None else b"Subject:%b\r\n" % subject
    return letter(GTUBE).replace(b"Subject: Lunch\r\n", field)


def shown(raw):
    return email.message_from_bytes(raw, policy=email.policy.default)["Subject"]


@given(TAGS, st.none() | SUBJECTS)
@example("[Werbung]", None)
@example("[Спам]", b"")
def test_identity_features_and_rules_stay_and_nothing_is_added_twice(scan, ruleset, tag, subject):
    raw = spam(subject)
    tagged = scan(raw, tag).stamped
    assert shown(tagged).startswith(tag) or shown(raw).lstrip().startswith(tag)
    stored = b"Return-Path: <ann@example.org>\n" + tagged.replace(b"\r\n", b"\n")
    assert identify(stored) == identify(raw)
    before, after = (examine(parse(each), Facts(), ruleset) for each in (raw, stored))
    assert before.features.ids.tolist() == after.features.ids.tolist()
    assert before.hits == after.hits
    again = scan(tagged, tag)
    assert again.message.identity == identify(again.stamped) == identify(raw)
    assert shown(again.stamped) == shown(tagged)


@pytest.mark.parametrize(
    ("subject", "expected"),
    [
        (b" Lunch", "[Спам] Lunch"),
        (b"Lunch", "[Спам] Lunch"),
        (b" =?utf-8?q?caf=C3=A9?=", "[Спам] café"),
        (" [Спам] Lunch".encode(), "[Спам] Lunch"),
        (None, "[Спам]"),
    ],
)
def test_what_a_reader_sees(scan, subject, expected):
    assert shown(scan(spam(subject), "[Спам]").stamped) == expected


def test_a_tag_makes_no_line_too_long(scan):
    tagged = scan(spam(b" " + b"x" * 989), "[SPAM]").stamped
    assert max(map(len, tagged.split(b"\r\n"))) <= headers.MAX_LINE


def test_only_the_first_subject_is_tagged_and_never_the_body(scan):
    raw = b"X-Subject: a\nSUBJECT : b\nSubject: c\n\nSubject: d\n" + GTUBE
    assert scan(raw, "[T]").stamped.endswith(raw.replace(b": b", b": [T] b"))


@pytest.mark.parametrize("tag", ["", "[SPAM]"])
def test_a_sender_cannot_hide_a_subject_behind_a_forged_note(scan, tag):
    outcome = scan(b"X-Spam-Tag: prefix=Cheap pills\r\n" + spam(b" Cheap pills here"), tag)
    assert outcome.message.subject == "Cheap pills here"
    assert b"prefix=Cheap" not in outcome.stamped
    assert identify(outcome.stamped) == outcome.message.identity
