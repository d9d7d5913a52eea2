"""Which addresses a mailbox is found to have."""

import shutil
import sqlite3
from contextlib import closing
from itertools import count

import pytest

from spamfilter.training.delivery_headers import recipients
from spamfilter.training.learner import Learner
from spamfilter.training.mailbox_names import user_of
from spamfilter.training.maildirs import owners
from testkit.lessons import mail
from testkit.mailboxes import deliver, make_maildir, move

ANN, BOB, SALES = "ann@example.net", "bob@example.net", "sales@example.net"
LMTP = "Received: from mx by imap with LMTP\n\tid 1 (envelope-from <a@example.org>)\n\tfor <{}>;\n"
OURS = "X-Spam-Checker-Version: spamfilter\n"
_numbers = count()


def scanned(site, *to, top="", below="", score=1.0):
    """A new message for these recipients, with what delivery put on top."""
    raw = below.encode() + mail(next(_numbers))
    return (top + OURS).encode() + site.scanned(raw, score, to)


def arrive(site, user, *to, **options):
    file = deliver(site.box(user=user), scanned(site, *to, **options))
    site.settle()
    return file


@pytest.fixture
def site(make_site):
    return make_site().start()


@pytest.mark.parametrize(
    ("mailbox", "user"),
    [
        ("/var/vmail/example.net/ann/Maildir", ANN),
        ("/var/vmail/Example.NET/a/an/Ann", ANN),
        ("/var/vmail/ann@example.net/mail", ANN),
        ("/home/ann/.maildir", "ann"),
        ("spamd:Ann+x@example.net", ANN),
        ("spamd:ann", "ann"),
    ],
)
def test_a_name_says_whose_mailbox_it_is(mailbox, user):
    assert user_of(mailbox) == user


@pytest.mark.parametrize("ends", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("head", "found"),
    [
        (f"Return-Path: <>\nX-Original-To: {SALES}\nDelivered-To: {ANN}\n", (ANN, SALES)),
        ("DELIVERED-TO: <Ann+Shop@Example.NET>\n", (ANN,)),
        (LMTP.format(ANN), (ANN,)),
        (f"{OURS}Delivered-To: {BOB}\n", ()),
        (f"Received: from a by mx with ESMTP for <{BOB}>\nDelivered-To: {BOB}\n", ()),
        (LMTP.format(ANN) + LMTP.format(BOB) + f"X-Original-To: {BOB}\n", (ANN,)),
        (f"Delivered-To: {ANN}, {BOB}\n", ()),
    ],
)
def test_only_the_top_of_the_header_is_read(head, found, ends):
    assert recipients(head.replace("\n", ends).encode()).addresses == found


@pytest.mark.parametrize("user", ["bob", "u1001"])
@pytest.mark.parametrize("top", ["", f"Delivered-To: {BOB}\n", LMTP.format(BOB)])
def test_a_mailbox_gets_its_address_and_then_its_aliases(site, user, top):
    arrive(site, user, "Bob+shop@example.net", top=top)
    arrive(site, user, SALES, top=top)
    assert site.addresses(user) == site.start().addresses(user) == (BOB, SALES)


def test_mail_that_was_never_scanned_shows_only_the_address_in_the_mailboxs_name(site):
    for user in ("ann", "u1001"):
        top = f"Delivered-To: {user if user == 'ann' else 'bob'}@example.net\n"
        deliver(site.box(user=user), f"{top}X-Original-To: {SALES}\n".encode() + mail(1))
    assert (site.settle().addresses(), site.addresses("u1001")) == ((ANN,), ())


def test_of_several_recipients_each_mailbox_gets_its_own(site):
    raw = scanned(site, SALES, BOB)
    for user, address in (("u1", SALES), ("u2", BOB)):
        deliver(site.box(user=user), f"Delivered-To: {address}\n".encode() + raw)
    deliver(site.box(user="u3"), raw)
    assert [site.settle().addresses(user) for user in ("u1", "u2", "u3")] == [(SALES,), (BOB,), ()]


def test_what_a_sender_writes_shows_nothing(site):
    arrive(site, "u1", SALES, below=f"Delivered-To: {BOB}\nX-Original-To: {BOB}\nCc: {BOB}\n")
    arrive(site, "u2")  # with no envelope, so the history has its To
    assert (site.addresses("u1"), site.addresses("u2")) == ((SALES,), ())


def test_a_shared_alias_is_nobodys(site):
    arrive(site, "ann", ANN)
    raw = scanned(site, SALES)
    for user in ("ann", "u2"):
        deliver(site.box(user=user), raw)
        site.settle()
    assert (site.addresses(), site.addresses("u2")) == ((ANN,), ())


def test_an_alias_follows_its_mail_to_another_mailbox(site):
    for user in ["u1"] * 3 + ["u2"] * 5:
        arrive(site, user, SALES)
    assert (site.addresses("u1"), site.addresses("u2")) == ((), (SALES,))


@pytest.mark.parametrize("victim", ["bob", "u2", None], ids=["named", "numbered", "unwatched"])
@pytest.mark.parametrize("upload", ["copy", "copy without the top", "edited", "own mail", "new"])
def test_an_uploaded_file_gains_no_colleagues_address(site, victim, upload):
    own = arrive(site, "ann", ANN, top=f"Delivered-To: {ANN}\n").read_bytes()
    top = f"Delivered-To: {BOB}\n"
    for _ in range(3):
        raw = scanned(site, BOB, top=top)
        if victim:
            deliver(site.box(user=victim), raw)
    site.settle()
    uploads = {
        "copy": raw,
        "copy without the top": raw.removeprefix(top.encode()),
        "edited": f"Delivered-To: {ANN}\nX-Original-To: {BOB}\n".encode() + raw,
        "own mail": top.encode() + own,
        "new": top.encode() + mail(next(_numbers)),
    }
    deliver(site.box("Junk"), uploads[upload])
    assert site.settle().addresses() == (ANN,)
    assert not victim or site.addresses(victim) == (BOB,)


def test_a_copy_of_a_colleagues_only_message_takes_nothing_from_them(site):
    file = arrive(site, "u2", BOB, top=f"Delivered-To: {BOB}\n")
    deliver(site.box(user="u1"), file.read_bytes(), age=1)
    assert (site.settle().addresses("u1"), site.addresses("u2")) == ((), (BOB,))


def test_a_copy_of_sent_mail_does_not_show_its_recipient(site):
    raw = mail(1).replace(b"sender1@agenda.example.org", ANN.encode())
    deliver(site.box(), site.scanned(raw, 0.0, ["friend@example.org"]))
    deliver(site.box("Archive", "u2"), raw)
    assert (site.settle().addresses(), site.addresses("u2")) == ((), ())


def test_a_catch_all_gets_a_bounded_list(site, monkeypatch):
    monkeypatch.setattr(owners, "MAX_ADDRESSES", 3)
    for name in ("a", "b", "c", "d", "ann"):
        arrive(site, "ann", f"{name}@example.net")
    assert site.addresses() == (ANN, "a@example.net", "b@example.net", "c@example.net")


def test_the_setting_gives_addresses_for_as_long_as_it_is_there(make_site, tmp_path):
    site = make_site(addresses={str(tmp_path / "mail/u2"): (BOB, SALES), ANN: ("a@example.com",)})
    make_maildir(site.box(user="u2"))
    site.start()
    arrive(site, "ann", ANN)
    arrive(site, "ann", SALES)
    assert (site.addresses(), site.addresses("u2")) == ((ANN, "a@example.com"), (BOB, SALES))
    site.stop()
    site = make_site().start()
    assert (site.addresses(), site.addresses("u2")) == ((ANN, SALES), ())


@pytest.mark.parametrize("lost", ["ledger.db", "folders.db"])
def test_addresses_outlast_either_database(site, lost):
    arrive(site, "u1", BOB).unlink()
    site.stop()
    for path in site.state.glob(f"{lost}*"):
        path.unlink()
    shutil.rmtree(site.state / "history")
    assert site.start().addresses("u1") == (BOB,)


def test_mailboxes_in_an_index_of_the_first_format_get_their_addresses(site, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(owners.Owners, "note", lambda self, delivery: None)
        file = arrive(site, "ann", SALES, top=f"Delivered-To: {ANN}\n")
        raw = move(file, site.box("Junk")).read_bytes()
        site.settle().stop()
    with closing(sqlite3.connect(site.state / "folders.db")) as index:
        index.executescript("DROP INDEX unfetched; ALTER TABLE folders DROP cursor")
        index.executescript("DROP TABLE deliveries; PRAGMA user_version = 1")
    assert site.addresses() == ()
    assert site.start().addresses() == (ANN, SALES)
    assert site.votes(raw) == {("ann", True, "CORRECTION")}


@pytest.mark.parametrize(
    "scans",
    [
        [(9.0, [ANN]), (1.0, [BOB])],
        [(1.0, [ANN, BOB], {ANN: 9.0})],
        [(9.0, [ANN, BOB], {BOB: 1.0})],
        [(1.0, [SALES, "it@example.net"], {SALES: 9.0})],
    ],
)
def test_a_move_is_judged_against_the_mailboxs_own_verdict(site, scans):
    raw = [site.scanned(mail(1), *scan) for scan in scans][-1]
    deliver(site.box("Junk"), f"Delivered-To: {ANN}\n".encode() + raw)
    file = deliver(site.box(user="bob"), f"Delivered-To: {BOB}\n".encode() + raw)
    assert site.settle().votes(raw) == set()
    move(file, site.box("Junk", "bob"))
    assert site.settle().votes(raw) == {("bob", True, "CORRECTION")}


def test_those_who_read_and_kept_a_message_are_counted_beside_one_who_junked_it(site):
    raw = site.scanned(mail(1), 1.0)
    deliver(site.box("Junk"), raw)
    for user, flags in (("bob", "S"), ("carol", "S"), ("dave", "")):
        deliver(site.box(user=user), raw, flags)
    kept = {("bob", False, "PASSIVE"), ("carol", False, "PASSIVE")}
    assert site.settle().settle(days=1).votes(raw) == {("ann", True, "CORRECTION"), *kept}


def test_mail_that_was_trained_by_hand_is_not_reported_as_too_new(site):
    files = [deliver(site.box(), mail(number), "S") for number in range(3)]
    site.settle()
    with Learner(site.config) as learner:
        learner.teach(files[0].read_bytes(), False, "train")
    assert [(it.taught, it.ripening) for it in site.report.folders if it.files] == [(1, 2)]


@pytest.mark.parametrize(
    "entry", ["{}/mail/u2", "{}/*/u[2-3]/Maildir", BOB, "B*@example.net", "u2"]
)
def test_an_excluded_mailbox_is_not_read(make_site, tmp_path, entry):
    site = make_site(exclude=(entry.format(tmp_path),)).start()
    files = [arrive(site, user, to) for user, to in (("ann", ANN), ("u2", BOB))]
    raws = [move(file, file.parent.parent / ".Junk").read_bytes() for file in files]
    assert [bool(site.settle().label(raw)) for raw in raws] == [True, False]
    assert {folder.source for folder in site.report.folders} == {str(site.box())}
