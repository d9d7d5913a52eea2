"""Whose verdict a correction changes, from the votes to the scan."""

import random
from itertools import count

import pytest

from spamfilter import scan
from spamfilter.config import Config
from spamfilter.facts import Envelope, Facts, Finding
from spamfilter.message.parse import parse
from spamfilter.models import shares
from spamfilter.ruleload.loader import load_rules
from spamfilter.store import model_reader, sample_codec, state_files, voting
from spamfilter.store.changes import Addresses, Forget, Rank, Vote, Withdraw
from spamfilter.store.history.recorder import Recorder
from spamfilter.store.settings import HistorySettings
from spamfilter.verdict import Verdict
from testkit.lessons import mail, open_writer, same_model, vote

HAM, SPAM = False, True
RULES = load_rules(Config().rules, None)
FIVE = ("ann", "bob", "cy", "di", "eve")


def copy_for(name, number=1):
    """Each name gets a near copy of its own."""
    return parse(mail(number).replace(b"reader", name.encode()).replace(b"<a", f"<{name}".encode()))


class Site:
    def __init__(self, state, names):
        self.writer, self.clock = open_writer(state), count(1)
        for name in names:
            self.has(name, f"{name}@example.net")

    def apply(self, *changes):
        self.writer.apply(changes)

    def has(self, name, *addresses):
        self.apply(Addresses(f"/{name}", addresses, next(self.clock)))

    def votes(self, source, message, spam, rank, correction):
        lesson = sample_codec.pack(scan.sample(scan.examine(message, Facts(), RULES), spam, 1))
        when = next(self.clock)
        self.apply(Vote(message.identity, source, spam, rank, when, correction, lesson=lesson))

    def moves(self, spam, *names, message=None):
        for name in names:
            self.votes(f"/{name}", message or copy_for(name), spam, Rank.CORRECTION, True)

    def keeps(self, *names):
        for name in names:
            self.votes(f"/{name}", copy_for(name), HAM, Rank.PASSIVE, False)

    def trains(self, spam, message, correction=True):
        self.votes("train", message, spam, Rank.EXPLICIT, correction)

    def delivers(self, *addresses, sender="x@example.org"):
        recorder = Recorder(self.writer.state_dir, HistorySettings())
        for address in addresses:
            facts = Facts(Envelope(sender, (address,)))
            recorder.record(copy_for("past"), facts, Verdict(0, 5, ()), 0)
        recorder.close()

    def verdicts(self, names=(*FIVE, ""), points=0.0):
        self.writer.publish()
        model = model_reader.load(self.writer.state_dir / state_files.MODEL_FILE)[1]
        facts = Facts(findings=(Finding("OWN", points=points),))
        thresholds = {name and f"{name}@example.net": 5.0 for name in names}
        found = scan.scan(copy_for("next"), facts, RULES, model, thresholds)
        assert all(v.score == pytest.approx(sum(h.points for h in v.hits)) for v in found.values())
        return {address.partition("@")[0]: verdict for address, verdict in found.items()}

    def flagged(self, *names, points=0.0):
        verdicts = self.verdicts(names or (*FIVE, ""), points)
        return {name for name, verdict in verdicts.items() if verdict.spam}


EVERYONE = {*FIVE, ""}


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path, FIVE)


def test_a_move_holds_for_its_makers_addresses_alone(site):
    site.has("ann", "ann@example.net", "sales@example.net", "team@example.net")
    site.has("bob", "bob@example.net", "team@example.net")
    site.moves(SPAM, "ann")
    theirs = {"ann", "Ann+shop", "sales"}
    assert site.flagged(*theirs, "team", "bob", "stranger", "") == theirs
    excerpt = site.verdicts()["ann"].hits[-1].excerpt
    assert excerpt == f"by /ann on 1970-01-01 00:00 UTC, message {copy_for('ann').identity.hex()}"


def test_three_people_make_it_the_sites_but_for_one_who_said_otherwise(site):
    site.moves(SPAM, "ann", "bob")
    assert site.flagged() == {"ann", "bob"}
    site.moves(SPAM, "cy")
    assert site.flagged() == EVERYONE
    site.moves(HAM, "di")
    assert site.flagged() == EVERYONE - {"di"}
    site.moves(HAM, "eve")
    assert site.flagged() == {"ann", "bob", "cy"}


def test_those_who_kept_it_count_against(site):
    site.keeps("ann", "di", "eve")
    site.moves(SPAM, "ann", "bob", "cy")
    assert site.flagged() == {"ann", "bob", "cy"}
    site.apply(Forget(copy_for("eve").identity, 99))
    assert site.flagged() == EVERYONE


def test_one_person_with_two_sources_and_many_moves_counts_once(site):
    site.has("tell", "ann@example.net")
    site.moves(SPAM, "tell")
    assert site.flagged() == {"ann"}
    site.moves(SPAM, "ann", "bob")
    site.moves(SPAM, "bob", message=copy_for("more"))
    assert site.flagged() == {"ann", "bob"}


def test_other_peoples_rescues_free_no_mail_at_twice_the_threshold(site):
    site.moves(HAM, "ann", "bob", "cy")
    assert site.flagged(points=7) == set()
    assert site.flagged(points=39) == {"di", "eve", ""}
    site.trains(HAM, copy_for("operator"))
    assert site.flagged(points=39) == set()


@pytest.mark.parametrize("correction", [True, False])
def test_only_ones_own_later_move_outranks_the_operator(site, correction):
    message = copy_for("all")
    site.moves(HAM, "ann", message=message)
    site.trains(SPAM, message, correction)
    assert site.flagged() == EVERYONE
    site.moves(HAM, "bob", "cy", "di", message=message)
    assert site.flagged() == {"ann", "eve", ""}
    assert site.writer.ledger.counts() == {"ham": 0, "spam": 1}


def test_one_report_adds_points_only_to_doubtful_mail(site):
    site.moves(SPAM, "ann")
    for points, reported in ((-1, False), (4, True)):
        hits = site.verdicts(points=points)["bob"].hits
        assert ("REPORTED_SPAM" in [hit.name for hit in hits]) == reported


@pytest.mark.parametrize("known", [True, False])
def test_a_site_of_one_person_follows_that_person(tmp_path, known):
    site = Site(tmp_path, ["ann"] if known else [])
    site.delivers(*["ann@example.net"] * 30, "typo@example.net")
    site.moves(SPAM, "ann")
    assert site.flagged("ann", "", "alias") == ({"ann", "", "alias"} if known else {"ann", ""})
    site.moves(HAM, "ann")
    assert site.flagged("ann", "", points=39) == set()


@pytest.mark.parametrize("earlier", [["ann"] * 5, ["ann"] * 30 + ["bob"] * 5])
def test_a_new_address_is_no_alias_unless_one_person_clearly_gets_all_the_mail(tmp_path, earlier):
    site = Site(tmp_path, ["ann"])
    site.delivers(*(f"{name}@example.net" for name in earlier))
    site.moves(SPAM, "ann")
    assert site.flagged("ann", "newcomer") == {"ann"}


def test_a_site_of_two_needs_both(tmp_path):
    site = Site(tmp_path, ["ann", "bob"])
    site.moves(SPAM, "ann")
    assert site.flagged("ann", "bob", "") == {"ann"}
    site.moves(SPAM, "bob")
    assert site.flagged("", "newcomer") == {""}


@pytest.mark.parametrize("known", [True, False])
def test_one_watched_mailbox_does_not_speak_for_many_recipients(tmp_path, known):
    site = Site(tmp_path, ["ann"] if known else [])
    site.delivers(*(f"user{n}@example.net" for n in range(200)))
    site.moves(SPAM, "ann")
    assert site.flagged("ann", "user1", "") == ({"ann"} if known else set())
    assert set(voting.addresses(site.writer.ledger)) <= {"/ann"}


def test_a_withdrawn_mailbox_leaves_no_correction(site):
    site.moves(SPAM, "ann", "bob", "cy")
    site.apply(Withdraw("/cy", 99))
    assert site.flagged() == {"ann", "bob"}


def test_a_mailboxs_share_is_bounded_until_others_agree(site):
    site.apply(*(vote(n, SPAM, "/eve", Rank.CORRECTION, correction=True) for n in range(300)))
    for _ in range(2):
        model = site.writer.model()
        assert (model.spam, model.bayes.messages[1]) == (300, 0)
        assert len(model.svm.arrays()["keys"]) == shares.LIMITS[SPAM][0]
        site.writer.rebuild()
    site.apply(vote(100, SPAM, correction=True))
    site.apply(*(vote(101, SPAM, box, Rank.CORRECTION, correction=True) for box in ("/cy", "/di")))
    assert site.writer.model().bayes.messages[1] == 2
    site.apply(*(Forget(vote(n).identity, 999) for n in range(300)))
    assert (site.writer.model().spam, site.writer.model().bayes.messages[1]) == (0, 0)


def test_withheld_moves_do_not_make_the_built_in_model_fade(site):
    site.apply(*(vote(n, HAM) for n in range(300, 400)))
    site.apply(*(vote(n, SPAM, "/eve", Rank.CORRECTION, correction=True) for n in range(100)))
    model = site.writer.model()
    assert (model.ham, model.spam) == (100, 100)
    assert model.rule_points("TEXT_SPAM", 2.3) == 2.3


def test_a_mailbox_that_goes_against_everyone_is_named(site):
    site.apply(*(vote(n, HAM) for n in range(40)))
    site.apply(*(vote(n, SPAM, "/eve", Rank.CORRECTION, 99, correction=True) for n in range(30)))
    site.apply(*(vote(n, SPAM, "/ann", Rank.CORRECTION, 99, correction=True) for n in (38, 39)))
    site.writer.publish()
    assert voting.disagreeing(site.writer.ledger) == ["/eve"]


@pytest.mark.parametrize("seed", range(3))
def test_the_model_does_not_depend_on_when_it_was_written(tmp_path, seed):
    pick, often, once = random.Random(seed), Site(tmp_path / "a", []), Site(tmp_path / "b", [])
    for step in range(60):
        name, spam, rank = pick.choice(FIVE), pick.random() < 0.5, pick.choice(list(Rank))
        message, kind = copy_for(pick.choice(FIVE[:2]), pick.randrange(3)), pick.randrange(12)
        for site in (often, once):
            if kind == 0:
                site.apply(Forget(message.identity, step))
            elif kind == 1:
                site.has(name, f"{FIVE[step % 5]}@example.net")
            elif kind == 2 and step < 30:
                site.apply(Withdraw(f"/{name}", step))
            else:
                site.votes(f"/{name}", message, spam, rank, rank == Rank.CORRECTION)
        if step % 4 == 0:
            often.writer.publish(interim=True)
            often.writer = open_writer(tmp_path / "a")
    assert same_model(often.writer.model(), once.writer.model())


def issue(number, to="reader", sender="news@shop.example.org"):
    """Each number gives another text from the same proven sender."""
    raw = mail(number).replace(b"sender%d@agenda.example.org" % number, sender.encode())
    raw = raw.replace(b"reader", to.encode()).replace(b"<a", f"<{to}".encode())
    return scan.examine(parse(raw), Facts(findings=(Finding("sender:authenticated"),)), RULES)


def tells(site, source, evidence, spam, rank, day=0):
    lesson = sample_codec.pack(scan.sample(evidence, spam, day * 86400))
    identity, moved = evidence.message.identity, rank == Rank.CORRECTION
    site.apply(Vote(identity, source, spam, rank, next(site.clock), moved, lesson=lesson))


def flags(site, evidence, *names):
    thresholds = {f"{name}@example.net": 5.0 for name in names}
    found = scan.weigh_each(evidence, site.writer.model(), thresholds)
    return [verdict.spam for verdict in found.values()]


def test_junking_two_issues_ends_a_newsletter_for_that_person(site):
    tells(site, "/ann", issue(1), SPAM, Rank.CORRECTION)
    assert flags(site, issue(3), "ann", "bob") == [False, False]
    tells(site, "/ann", issue(2), SPAM, Rank.CORRECTION)
    assert flags(site, issue(3), "ann", "bob") == [True, False]
    site.writer.rebuild()
    assert flags(site, issue(3), "ann", "bob") == [True, False]


@pytest.mark.parametrize(("spam", "test"), [(SPAM, "SENDER_JUNKED"), (HAM, "SENDER_RESCUED")])
def test_a_senders_verdict_says_who_moved_which_message_and_when(site, spam, test):
    site.clock = count(86400)
    for day in (1, 2):
        tells(site, "/ann", issue(day), spam, Rank.CORRECTION, 10 + day)
    (verdict,) = scan.weigh_each(issue(3), site.writer.model(), {"ann@example.net": 5}).values()
    excerpts = {hit.name: hit.excerpt for hit in verdict.hits}
    last = issue(2).message.identity.hex()
    assert excerpts[test] == f"by /ann, last on 1970-01-02 00:00 UTC, message {last}"


def test_a_proven_sender_with_a_good_history_needs_a_tenth_of_its_recipients(site):
    for day in range(0, 50, 10):
        evidence = issue(day)
        for reader in range(50):
            tells(site, f"/{reader}", evidence, HAM, Rank.PASSIVE, day)
    other = scan.examine(
        parse(issue(99).message.raw.replace(b"Subject: agenda", b"Subject: changes")),
        issue(99).facts,
        RULES,
    )
    for reader in range(5):
        assert flags(site, other, "ann") == [False]
        tells(site, f"/{reader}", other, SPAM, Rank.CORRECTION, 50)
    assert flags(site, other, "ann") == [True]


def test_moves_that_mostly_go_against_the_models_leave_no_mark_on_them(site):
    def evidence(number, spam):
        return scan.examine(parse(mail(number, spam)), Facts(), RULES)

    for number in range(120):
        tells(site, "train", evidence(number, number % 2 == 1), number % 2 == 1, Rank.EXPLICIT)
    before = site.writer.model().svm.weights.copy()
    for number in range(200, 230):
        tells(site, "/eve", evidence(number, HAM), SPAM, Rank.CORRECTION)
        model = site.writer.model()
        if number == 200:
            assert abs(model.svm.weights - before).max() > 1e-4
        if number % 3 == 0:
            site.writer.update()
            site.writer.drop_model()
    assert abs(model.svm.weights - before).max() < 1e-6
    assert (model.spam, model.bayes.messages.tolist()) == (90, [60, 60])
    assert model.people.disagreeing() == ["/eve"]


@pytest.mark.parametrize("learned", [30, 120])
def test_one_persons_junking_does_not_reach_the_others_through_the_models(site, learned):
    for number in range(learned):
        evidence = scan.examine(parse(mail(number, number % 2 == 1)), Facts(), RULES)
        tells(site, "train", evidence, number % 2 == 1, Rank.EXPLICIT)

    def code(number):
        head = f"From: login@bank.example\nSubject: Your code\nMessage-ID: <{number}@bank.example>"
        text = f"Use {number} to sign in. Nobody at the bank will ever ask you for this number."
        raw = f"{head}\nTo: a@example.net\nDate: Mon, 5 Jan 2026 10:00:00 +0000\n\n{text}\n"
        return scan.examine(parse(raw.encode()), Facts(), RULES)

    before = scan.weigh(code(0), site.writer.model(), 5.0).score
    for number in range(1, 20):  # half are moved, and half then go to Junk by themselves
        tells(site, "/eve", code(number), SPAM, Rank.CORRECTION if number % 2 else Rank.PASSIVE)
    for _ in range(2):
        assert flags(site, code(0), "eve", "ann") == [True, False]
        assert scan.weigh(code(0), site.writer.model(), 5.0).score < before + 1
        site.writer.rebuild()


def test_a_new_site_learns_in_full_once_three_people_junk_mail_of_unproven_senders(site):
    for number, name in enumerate(FIVE):
        site.moves(SPAM, name, message=parse(mail(number, SPAM)))
    tells(site, "/ann", issue(9), SPAM, Rank.CORRECTION)
    assert (site.writer.model().spam, site.writer.model().bayes.messages[1]) == (6, 3)
