import base64
import random
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spamfilter.features.fingerprint import SIZE, Opening, fingerprint, unpack
from spamfilter.mailfiles import read_index
from spamfilter.message.parse import parse
from spamfilter.models import corrections as module
from spamfilter.models.corrections import Corrections
from spamfilter.models.mailboxes import OPERATOR
from spamfilter.models.sample import Label, Sample
from testkit import needs
from testkit.near_copy import near_copy


def words(seed, count):
    pick = random.Random(seed)
    return " ".join("".join(pick.choices("abcdefghijklmnop", k=5)) for _ in range(count))


TEXT, FOOTER, OPENING = words(1, 80), words(2, 120), words(6, 450)
LIST = "List-Id: <talk.example.org>\n"
PROVEN, FORGED = ("spf:pass", "sender:authenticated"), ("spf:fail", "dmarc:fail")


def mail(
    text=TEXT,
    sender="news@example.org",
    to="Ann <ann@example.net>",
    subject="Your order",
    link="https://www.example.org/t/a1b2",
    more="",
    file=None,
):
    head = f"From: {sender}\nTo: {to}\nSubject: {subject}\n{more}Content-Type: "
    body = f"text/plain; charset=utf-8\n\n{text}\n{link}\n"
    if file:
        body = (
            f"multipart/mixed; boundary=b\n\n--b\nContent-Type: {body}\n--b\n"
            "Content-Type: application/pdf; name=a.pdf\nContent-Transfer-Encoding: base64\n\n"
            f"{base64.b64encode(file).decode()}\n--b--\n"
        )
    return parse((head + body).encode())


def lesson(message, spam, time=1.0, findings=(), correction=True):
    found = fingerprint(message, findings=findings)
    ids = np.empty(0, np.uint32)
    return Sample(message.identity, spam, time, ids, 1, {}, 0.0, findings, correction, found)


def told(sample, source=""):
    return sample.fingerprint, Label(source, sample.spam, True, sample.time, True)


def found(corrections, message, findings=(), mailbox=OPERATOR):
    opening = Opening(message)
    rows = corrections.candidates(opening, corrections.known_anchors(opening), [mailbox])
    covering = corrections.covering(unpack(fingerprint(message, findings)), rows) if rows else []
    return not max(covering).ham if covering else None


def verdict(samples, message, findings=()):
    corrections = Corrections()
    for item in samples:
        corrections.learn(*told(item))
    return found(corrections, message, findings)


CHINESE = "您的账户存在异常请尽快登录确认个人信息否则我们将暂停您的全部服务感谢您的配合"
BOB = "Bob <bob@example.net>"
NEAR = {
    "itself": ({}, {}),
    "recipient": ({"subject": "Ann, your order"}, {"to": BOB, "subject": "Bob, your order"}),
    "greeting": ({"text": f"Dear Ann Lee,\n{TEXT}"}, {"text": f"Hi Bob!\n{TEXT}"}),
    "date": (
        {"text": f"{TEXT} by Monday 4 May", "subject": "Due 4 May"},
        {"text": f"{TEXT} by Friday 12 June", "subject": "Due 12 June"},
    ),
    "sender address": ({}, {"sender": "other@example.org"}),
    "tracking link": ({}, {"link": "https://click.example.org/long/other/path?u=xyz"}),
    "on a list": ({"more": LIST}, {"more": LIST, "sender": "other@example.org"}),
    "short": ({"text": "Hi Ann, are you there?"}, {"text": "Hi Bob, are you there?", "to": BOB}),
    "link only": ({"text": ""}, {"text": "", "link": "https://www.example.org/t/a1b2?u=7"}),
    "attachment only": (
        {"text": "", "link": "", "file": b"one"},
        {"text": "", "link": "", "file": b"one", "subject": "Scan", "to": BOB},
    ),
    "long, with a personal footer": (
        {"text": f"{OPENING} {words(7, 300)} sent to Ann Lee of Leeds"},
        {"text": f"{OPENING} {words(7, 300)} sent to Bob Marsh of York"},
    ),
    "unspaced": ({"text": f"王先生，{CHINESE}"}, {"text": f"李女士，{CHINESE}"}),
}
OTHER = {
    "another text": ({}, {"text": words(3, 80)}),
    "a list's footer": (
        {"text": f"buy now\n{FOOTER}", "more": LIST},
        {"text": f"see you\n{FOOTER}", "more": LIST, "subject": "Lunch"},
    ),
    "a template": (
        {"text": f"{FOOTER} prize", "subject": "Shared with you: prize"},
        {"text": f"{FOOTER} budget", "subject": "Shared with you: budget"},
    ),
    "a form's messages": (
        {"text": f"{words(4, 25)} {FOOTER}"},
        {"text": f"{words(5, 9)} {FOOTER}"},
    ),
    "a newsletter's next issue": (
        {"text": f"{OPENING} {words(7, 300)} {FOOTER}"},
        {"text": f"{OPENING} {words(8, 300)} {FOOTER}"},
    ),
    "an issue with little news": (
        {"text": f"{OPENING} {words(7, 40)} {FOOTER}", "more": LIST},
        {"text": f"{OPENING} {words(8, 40)} {FOOTER}", "more": LIST},
    ),
    "a quoting reply": ({}, {"text": f"Is this real?\n\n{TEXT}", "subject": "Re: Your order"}),
    "two replies": (
        {"text": f"> {TEXT}\nbuy my pills", "subject": "Re: x"},
        {"text": f"> {TEXT}\nI agree with that", "subject": "Re: x"},
    ),
    "short": ({"text": "are you there?", "link": ""}, {"text": "it has come", "link": ""}),
    "another attachment": ({"text": "", "file": b"one"}, {"text": "", "file": b"two"}),
    "unspaced": ({"text": CHINESE}, {"text": CHINESE[::-1]}),
}


@pytest.mark.parametrize("spam", [True, False])
@pytest.mark.parametrize("case", NEAR)
def test_near_copies_follow(case, spam):
    corrected, copy = NEAR[case]
    assert verdict([lesson(mail(**corrected), spam)], mail(**copy)) is spam


@pytest.mark.parametrize("spam", [True, False])
@pytest.mark.parametrize("case", OTHER)
def test_other_mail_does_not(case, spam):
    corrected, other = OTHER[case]
    assert verdict([lesson(mail(**corrected), spam)], mail(**other)) is None


@pytest.mark.parametrize(
    "change",
    [
        {"sender": "news@example.com"},
        {"link": "https://www.example.com/t/a1b2"},
        {"text": f"{TEXT} https://example.com/"},
        {"more": "Reply-To: a@example.com\n"},
        {"file": b"one"},
    ],
    ids=str,
)
def test_a_clone_follows_a_spam_correction_but_not_a_ham_one(change):
    assert verdict([lesson(mail(), True)], mail(**change)) is True
    assert verdict([lesson(mail(), False)], mail(**change)) is None


@pytest.mark.parametrize(
    ("before", "now", "expected"),
    [
        (PROVEN, PROVEN, False),
        (PROVEN, (), False),
        (FORGED, FORGED, False),
        ((), ("spf:none", "dkim:none"), False),
        ((), ("dkim:fail",), None),
        (PROVEN, FORGED, None),
        (PROVEN, ("spf:none", "dkim:none"), None),
    ],
)
def test_a_ham_correction_covers_no_new_authentication_failure(before, now, expected):
    assert verdict([lesson(mail(), False, findings=before)], mail(), now) is expected


@pytest.mark.parametrize("sender", ["news@example.org", "news@example.com"])
def test_junking_a_clone_spares_the_proven_original(sender):
    clone = mail(f"{TEXT} https://example.com/", sender)
    assert verdict([lesson(clone, True, findings=FORGED)], mail(), PROVEN) is None


def test_of_several_corrections_the_closest_and_then_the_latest_counts():
    first, second, third = (mail(to=f"{name}@example.net") for name in ("x", "y", "z"))
    samples = [lesson(first, False, 1), lesson(second, True, 2)]
    assert (verdict(samples, first), verdict(samples, third)) == (False, True)
    assert verdict([samples[0], lesson(mail(sender="a@example.com"), True, 2)], third) is False


@given(st.permutations(range(8)))
def test_the_state_depends_only_on_the_samples_in_force(order):
    samples = [lesson(mail(words(n, 30)), n % 2 == 0, n // 2) for n in range(8)]
    direct, roundabout = Corrections(), Corrections()
    for n in range(6):
        direct.learn(*told(samples[n], f"/{n % 3}"))
    for n in order:
        roundabout.learn(*told(samples[n], f"/{n % 3}"))
    for array in (arrays := roundabout.arrays()).values():
        array.flags.writeable = False
    roundabout = Corrections(arrays)
    for n in (6, 7):
        roundabout.unlearn(*told(samples[n], f"/{n % 3}"))
    assert len(roundabout) == 6
    assert all(np.array_equal(a, direct.arrays()[k]) for k, a in roundabout.arrays().items())


def test_the_oldest_give_way_at_the_limit(monkeypatch):
    monkeypatch.setattr(module, "MAX_CORRECTIONS", 3)
    messages = [mail(words(n, 30)) for n in range(4)]
    samples = [lesson(message, True, n) for n, message in enumerate(messages)][::-1]
    assert [verdict(samples, message) for message in messages] == [None, True, True, True]


def test_no_mailbox_takes_the_place_of_anothers_corrections(monkeypatch):
    monkeypatch.setattr(module, "ROOM", 30)
    corrections, kept = Corrections(), lesson(mail(), False)
    for source in ("", "/ann"):
        corrections.learn(*told(kept, source))
    for n in range(100):  # near copies, which share its anchors
        corrections.learn(*told(lesson(mail(to=f"{n}@example.net"), True, 2 + n), "/eve"))
    assert len(corrections) == 2 + 10
    assert found(corrections, mail()) is False
    assert found(corrections, mail(), mailbox=told(kept, "/ann")[1].mailbox) is False


def test_a_fingerprint_of_the_first_version_still_covers_near_copies():
    corrections, (new, label) = Corrections(), told(lesson(mail(f"{OPENING} {TEXT}"), True))
    corrections.learn(b"\1" + new[1:-66], label)
    assert found(corrections, mail(f"{OPENING} {TEXT}", to=BOB)) is True


def test_saving_changes_nothing_at_the_limit(monkeypatch):
    monkeypatch.setattr(module, "MAX_CORRECTIONS", 3)
    samples = [lesson(mail(words(n, 30)), True, n) for n in range(4)]
    saved, unsaved = module.Corrections(), module.Corrections()
    for each in samples:
        saved.learn(*told(each))
        saved.arrays()
        unsaved.learn(*told(each))
    saved.unlearn(*told(samples[3]))
    unsaved.unlearn(*told(samples[3]))
    assert saved.arrays()["times"].tolist() == unsaved.arrays()["times"].tolist() == [1, 2]


@given(st.binary(max_size=300), st.text(max_size=300))
def test_any_mail_has_a_fingerprint_that_finds_it(head, text):
    message = parse(head + b"\n\n" + text.encode())
    assert len(fingerprint(message)) == SIZE
    assert verdict([lesson(message, True)], message) is True


@pytest.mark.parametrize("corpus", ["spamassassin", "modern-spam"])
def test_near_copies_of_real_mail_follow(corpus):
    entries = random.Random(1).sample(read_index(needs.corpus(corpus) / "index"), 100)
    for spam in (True, False):
        pairs = [(raw := Path(e.path).read_bytes(), near_copy(raw, spam)) for e in entries]
        found = [verdict([lesson(parse(raw), spam)], parse(copy)) for raw, copy in pairs]
        assert found.count(spam) >= 95
