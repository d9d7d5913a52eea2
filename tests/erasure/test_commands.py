"""`erase`, and `backup` with the history and the correspondents, while no daemon runs."""

import random
import time
from contextlib import closing

import pytest
from click.testing import CliRunner
from msgspec import structs

from spamfilter import config
from spamfilter.cli import group
from spamfilter.daemon import erasure
from spamfilter.errors import SpamfilterError
from spamfilter.facts import Envelope, Facts, Finding
from spamfilter.message.identity import identify
from spamfilter.message.parse import parse
from spamfilter.store import change_log, filings, voting
from spamfilter.store.changes import Addresses, Filing, Rank
from spamfilter.store.correspondents import Correspondents
from spamfilter.store.history import blocks
from spamfilter.store.history.recorder import Recorder
from spamfilter.store.history.records import History
from spamfilter.store.ledger import peek
from spamfilter.training.actions import ListSender, Mark, carry_out
from spamfilter.training.learner import Learner
from spamfilter.training.person import identify as identify_person
from spamfilter.verdict import Clue, Hit, Verdict
from testkit import traces
from testkit.daemon import letter

ZELDA, BOB = "zelda@example.net", "bob@example.net"
HAM = Verdict(1.0, 5.0, (Hit("SOME_TEST", 1.0, "A test"),))


class State:
    def __init__(self, folder, settings=""):
        folder.mkdir(exist_ok=True)
        self.file, self.path = folder / "config.yaml", folder / "state"
        self.file.write_text(f"state_dir: {self.path}\n{settings}")
        self.config = config.load(self.file)

    def run(self, *arguments):
        done = CliRunner().invoke(
            group, ["--config", *map(str, (self.file, *arguments))], catch_exceptions=False
        )
        assert done.exit_code == 0, done.output
        return done.output

    def record(self, *mails):
        """Each is its bytes, its recipients and, if need be, its verdict and findings."""
        with closing(Recorder(self.path, self.config.history)) as recorder:
            for raw, to, *more in mails:
                facts = Facts(Envelope("list@example.org", tuple(to)), None, tuple(more[1:]))
                recorder.record(parse(raw), facts, more[0] if more else HAM, 0.001)

    def rows(self):
        with closing(History(self.path)) as history:
            return [history.get(n) for (n,) in sorted(history.query("SELECT id FROM messages"))]

    def teach(self, raw, source="train", rank=Rank.EXPLICIT):
        with Learner(self.config) as learner:
            learner.writer.apply([learner.complete(learner.draft(raw, True, source, rank))])
            learner.writer.publish()

    def voters(self, raw):
        with Learner(self.config) as learner:
            return {vote.source for vote in voting.votes(learner.writer.ledger, identify(raw))}


@pytest.fixture
def state(tmp_path, monkeypatch):
    monkeypatch.setattr(erasure, "_FLUSH", 0.0)
    return State(tmp_path / "site")


def mail(name, author="ann@example.org"):
    return letter(name=name).replace(b"ann@example.org", author.encode())


COPIED = [form.format(ZELDA) for form in ("imap:{}", "mailto:{}", '"{}"', "'{}'", "({})", "“{}”")]


@pytest.mark.parametrize(
    "text", ["", "zelda", "example.net", "@example.net", "*@x.org", "a@b c@d", *COPIED]
)
def test_only_one_address_is_taken(state, text):
    with pytest.raises(SpamfilterError, match="is not one address"):
        state.run("erase", text)
    assert not state.path.exists()


def test_wherever_the_address_stands_it_goes_and_no_other_row_changes(state):
    rng, mails, theirs = random.Random(1), [], set()
    spellings = [ZELDA, "Zelda+x@EXAMPLE.net", "ZELDA@example.net"]
    others = [BOB, "griselda@example.net", "elda@example.net", "zeld@example.net.au"]
    for number in range(2 * blocks.SIZE + 100):
        hers = rng.random() < 0.03
        who = rng.choice(spellings if hers else others)
        text = rng.choice(["{}", "<{}>", 'a\n{}"b', "mailto:{}.", "é {}, x"]).format(who)
        raw = mail(number)
        mails.append(
            rng.choice(
                [
                    (raw, [who]),
                    (raw, [BOB, who]),
                    (mail(number, who), [BOB]),
                    (raw.replace(b"Lunch", f"For {who}!".encode()), [BOB]),
                    (raw, [BOB], structs.replace(HAM, hits=(Hit("A", 1.0, "A test", text),))),
                    (raw, [BOB], structs.replace(HAM, clues=(Clue(f"to:{who}", 1.0),))),
                    (raw, [BOB], HAM, Finding("sender:correspondent", text)),
                ]
            )
        )
        theirs |= {number + 1} if hers else set()
    state.record(*mails)
    with closing(Recorder(state.path, state.config.history)) as recorder:
        own = {ZELDA: Verdict(9.0, 5.0, ()), BOB: Verdict(2.0, 5.0, ())}
        entry = parse(mail("own")), Facts(Envelope("", (ZELDA, BOB))), HAM, 0.001
        key = recorder.record_copies(*entry, own=own, since=time.time(), first=True)
        recorder.record_delivery(key, f"450 <{ZELDA}> is over quota", [ZELDA])
        recorder.record_delivery(key, "250 Ok: queued as 4F", [BOB])
    before = state.rows()
    state.run("erase", ZELDA)
    after = state.rows()
    assert traces.in_files(state.path, ZELDA, "zelda") == {}
    assert {old.id for old, new in zip(before, after, strict=True) if old != new} == {
        *theirs,
        len(before),
    }
    assert [row.score for row in after] == [row.score for row in before]
    assert [BOB in row.recipients for row in after] == [BOB in row.recipients for row in before]
    assert after[-1].verdicts == {BOB: own[BOB]}
    assert [(it.recipients, it.next_id) for it in after[-1].deliveries] == [(BOB, "4F")]


@pytest.mark.parametrize("form", ["bounces+{}@x.org", "list-return-12-{}@x.org", "{}@x.org"])
def test_the_address_goes_from_a_lists_envelope_on_forwarded_mail(state, form):
    with closing(Recorder(state.path, state.config.history)) as recorder:
        for name in ("Zelda", "elda"):
            envelope = Envelope(form.format(f"{name}=example.net"), (BOB,))
            recorder.record(parse(mail(name[1:3])), Facts(envelope, None, ()), HAM, 0.001)
    state.run("erase", ZELDA)
    assert traces.in_files(state.path, "zelda") == {}
    left = [row.detail.envelope_sender for row in state.rows()]
    assert left == [form.format("(erased)"), form.format("elda=example.net")]


def test_what_has_expired_is_gone_from_its_run_and_from_free_pages(state):
    state.record(*((mail(n), [ZELDA if n < 300 else BOB]) for n in range(310)))
    with closing(Recorder(state.path, state.config.history)._open()) as database:
        database.execute("PRAGMA secure_delete = OFF")
        database.execute("DELETE FROM messages WHERE id <= 300")
        database.execute("DELETE FROM details WHERE last <= 300")
    before = state.rows()
    assert traces.in_files(state.path, ZELDA)
    state.run("erase", ZELDA)
    assert traces.in_files(state.path, ZELDA) == {} and state.rows() == before


def test_which_learned_messages_go(state):
    sent, proven, alone, both = mail(1, ZELDA), mail(2, ZELDA), mail(3), mail(4)
    state.record((proven, [BOB], HAM, Finding("sender:authenticated")))
    state.teach(proven)
    for path in state.path.glob("history/*"):
        path.unlink()
    state.record((sent, [BOB]), (alone, [ZELDA]), (both, [ZELDA]), (both, [BOB]))
    for raw in (sent, alone, both):
        state.teach(raw)
    for user in (ZELDA, BOB):
        state.teach(mail(5), f"spamd:{user}", Rank.CORRECTION)
    state.run("erase", ZELDA)
    assert [state.voters(raw) for raw in (sent, proven, alone)] == [set()] * 3
    assert (state.voters(both), state.voters(mail(5))) == ({"train"}, {f"spamd:{BOB}"})
    assert traces.in_files(state.path, ZELDA, "zelda") == {}


def test_the_senders_name_and_envelope_go(state):
    with closing(Recorder(state.path, state.config.history)) as recorder:
        for raw, sender in (
            (mail(1, f"Zelda Quillfeather <{ZELDA}>"), "SRS0=x=example.net=zelda@example.org"),
            (mail(2), ZELDA),
        ):
            recorder.record(parse(raw), Facts(Envelope(sender, (BOB,))), HAM, 0.001)
    state.run("erase", ZELDA)
    assert traces.in_files(state.path, "zelda", "quillfeather") == {}
    assert [row.sender for row in state.rows()] == ["", "ann@example.org"]


@pytest.mark.parametrize("source", ["/vmail/example.net/zelda/Maildir", f"imap:{ZELDA}"])
@pytest.mark.parametrize("rest", [", on 4 January", " and 2 more"])
def test_another_persons_verdict_no_longer_says_whose_correction_applied(state, source, rest):
    hit = Hit("REPORTED_SPAM", 1.0, "A test", f"by {source}{rest}")
    state.record((mail(1), [BOB], structs.replace(HAM, hits=(hit,))))
    state.run("erase", ZELDA)
    assert state.rows()[0].detail.verdict.hits[0].excerpt == f"by (erased){rest}"
    assert traces.in_files(state.path, "zelda") == {}


def test_their_changes_in_the_dashboard_and_their_examples_of_categories_go(state):
    mailbox = "/vmail/example.net/zelda/Maildir"
    with Learner(state.config) as learner:
        for number, action in enumerate(
            [
                Mark("spam", ZELDA, raw=mail(1)),
                ListSender("block", ZELDA),
                ListSender("allow", "example.com", ZELDA),
                Mark("spam", BOB, raw=mail(2)),
            ]
        ):
            carry_out(learner, str(number), action)
        lesson = learner.writer.ledger.sample(identify(mail(2)))
        learner.writer.apply(
            Filing(bytes([number]), source, "topic/a", "moved", 1.0, lesson)
            for number, source in enumerate([mailbox, "train"])
        )
    state.run("erase", ZELDA)
    assert traces.in_files(state.path, ZELDA, "zelda") == {}
    assert [entry.id for entry in change_log.read(state.path)] == ["3"]
    assert [it.source for it in peek(state.path, filings.everything)] == ["train"]


LISTS = {
    "/home/zq/Maildir": (ZELDA, "sales@example.net", "team@example.net"),
    "/home/bob/Maildir": (BOB, "leaver@example.net", "team@example.net"),
    "/home/ann/Maildir": ("ann@example.com",),
    "/home/new/Maildir": (),
    "spamd:zq": (),
    "spamd:root": (),
    "/vmail/example.net/d/da/dan/Maildir": (),
}


@pytest.mark.parametrize(
    ("address", "aliases", "logins", "sources"),
    [
        (ZELDA, ["sales@example.net"], ["zelda", "zq"], ["/home/zq/Maildir", "spamd:zq"]),
        ("new@example.net", [], ["new"], ["/home/new/Maildir"]),
        ("dan@example.net", [], ["dan"], ["/vmail/example.net/d/da/dan/Maildir"]),
        pytest.param("new@example.org", [], [], [], id="a stranger has no login"),
        pytest.param("ann@example.net", [], [], [], id="a namesake in another domain"),
        pytest.param("leaver@example.net", [], ["leaver"], [], id="forwarded to a colleague"),
        pytest.param("team@example.net", [], ["team"], [], id="a shared alias"),
        pytest.param("root@example.net", [], ["root"], [], id="the operator's own training"),
    ],
)
def test_who_is_meant(state, address, aliases, logins, sources):
    with Learner(state.config) as learner:
        learner.writer.apply(Addresses(name, own, 1.0) for name, own in LISTS.items())
        person = identify_person(state.config, learner.writer.ledger, address)
    assert person.addresses == sorted([address, *aliases])
    assert (person.logins, person.sources) == (logins, sources)
    assert person.alias_of == (BOB if "leaver" in address else "")


def test_the_settings_give_aliases_and_a_login_can_be_named(state, tmp_path):
    state = State(tmp_path / "set", f"learning: {{addresses: {{{ZELDA}: [zq@example.net]}}}}")
    state.record((mail(1), ["zq@example.net"]))
    state.teach(mail(2), "spamd:u1234", Rank.CORRECTION)
    said = state.run("erase", f"<{ZELDA}>", "--login", "U1234")
    assert f"{state.file} still names them" in said
    assert traces.in_files(state.path, "zq@example.net", "u1234") == {}


def test_only_the_files_that_name_them_are_pointed_out(state, tmp_path):
    (users := tmp_path / "users").write_bytes(b"\xef\xbb\xbfZelda\r\nbob\r\n")
    master = f"master: {{user: m, password_file: p}}, users_file: {users}, users: [gri{ZELDA}]"
    server = f"{{host: 127.0.0.1, domain: example.net, {master}}}"
    state = State(tmp_path / "set", f"learning: {{imap: [{server}]}}")
    state.teach(mail(1), f"imap:{ZELDA}", Rank.CORRECTION)
    said = state.run("erase", ZELDA)
    assert f"{users} still names them" in said and str(state.file) not in said


def test_an_erasure_that_was_cut_short_is_finished_by_the_next(state, monkeypatch):
    state.record((mail(1, ZELDA), [BOB]))
    state.teach(mail(1, ZELDA))
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(erasure.history, "erase", lambda *_: 1 / 0)
        state.run("erase", ZELDA)
    state.run("erase", "other@example.org")
    assert traces.in_files(state.path, ZELDA) == {} and not state.voters(mail(1, ZELDA))


@pytest.fixture
def filled(state):
    state.record((mail(1), [ZELDA]), (mail(2), [BOB]))
    state.teach(mail(3), f"spamd:{ZELDA}", Rank.CORRECTION)
    state.teach(mail(4))
    Correspondents(state.path).add([ZELDA, "eve@example.org"])
    return state


@pytest.mark.parametrize("options", [(), ("--history",), ("--history", "--correspondents")])
def test_a_backup_has_the_history_and_the_correspondents_on_request(filled, tmp_path, options):
    filled.run("backup", *options, tmp_path / "backup")
    other = State(tmp_path / "other")
    other.record((mail(9), [BOB]))
    own = other.rows()
    with closing(History(other.path)) as reader:  # as a running daemon has
        assert reader.count() == 1
        other.run("restore", tmp_path / "backup")
        assert reader.count() == (2 if options else 1)
    assert other.rows() == (filled.rows() if options else own)
    assert Correspondents(other.path).knows(ZELDA) == ("--correspondents" in options)
    assert other.voters(mail(4)) == {"train"}


def test_an_older_backup_does_not_bring_the_person_back(filled, tmp_path):
    filled.run("backup", "--history", "--correspondents", tmp_path / "backup")
    filled.run("erase", ZELDA)
    filled.run("restore", "--force", tmp_path / "backup")
    assert traces.in_files(filled.path, ZELDA, "zelda") == {}
    assert [row.recipients for row in filled.rows()] == ["", BOB]
    known = Correspondents(filled.path)
    assert known.knows("eve@example.org") and not known.knows(ZELDA)
    assert filled.voters(mail(4)) == {"train"}


def test_a_restore_does_not_discard_allow_and_block_entries_unasked(filled, tmp_path):
    filled.run("backup", tmp_path / "backup")
    other = State(tmp_path / "other")
    other.run("block", "toner.example")
    with pytest.raises(SpamfilterError, match="--force"):
        other.run("restore", tmp_path / "backup")
    assert "toner.example" in other.run("block", "--list")
