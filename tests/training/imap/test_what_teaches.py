"""Mail on a real Dovecot, in mdbox and over TLS, teaches as it does in a Maildir."""

import random

import pytest

from spamfilter.store.correspondents import Correspondents
from spamfilter.training.imap import bodies, session
from testkit.daemon import wait_until
from testkit.lessons import mail
from testkit.mailboxes import deliver, received

FLAG = b"X-Spam-Flag: YES\n"


@pytest.fixture(params=["dovecot", "plain_dovecot", "dovecot_24"])
def server(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def ann(server):
    return server.new_user()


@pytest.fixture
def site(make_site, server, ann):
    return make_site(server.settings([ann])).start()


def states(site):
    return {it.path.partition("/")[2]: (it.kind, it.state) for it in site.report.folders}


def test_each_move_is_a_correction(site, server, ann, plain_dovecot):
    raw = site.scanned(mail(1), 0.0, to=[ann])
    server.append(ann, "INBOX", raw)
    assert site.settle().label(raw) is None
    for source, target, label in (
        ("INBOX", "Junk", "spam!"),
        ("Junk", "INBOX", "ham!"),
        ("INBOX", "Junk", "spam!"),
        ("Junk", "Trash", "spam!"),
    ):
        server.move(ann, source, target)
        assert site.settle().label(raw) == label
    assert site.votes(raw) == {(f"imap:{ann}", True, "CORRECTION")}
    assert site.addresses(ann) == (ann,)
    assert states(site) == {
        "INBOX": ("ordinary", "polled"),
        "Sent": ("sent", "polled"),
        "Junk": ("junk", "polled" if server is plain_dovecot else "watched"),
    }
    assert not site.report.skipped and not site.troubles


def test_a_copy_with_the_old_one_marked_as_deleted_is_a_move(site, server, ann):
    raw = site.scanned(mail(1), 9.0)
    server.append(ann, "Junk", raw)
    assert site.settle().label(raw) is None
    with server.client(ann) as client:
        client.select_folder("Junk")
        client.copy([1], "INBOX")
        client.delete_messages([1])
    assert site.settle().label(raw) == "ham!"
    assert sum(folder.files for folder in site.report.folders) == 1


def test_mail_is_learned_once_it_is_read_and_a_day_old(site, server, ann):
    read, unread = received(mail(1)), received(mail(2))
    server.append(ann, "INBOX", read, unread)
    site.settle()
    with server.client(ann) as client:
        client.select_folder("INBOX")
        client.add_flags([1], [r"\Seen"])
    assert site.settle().learned == (0, 0)
    site.settle(days=1)
    assert (site.label(read), site.label(unread)) == ("ham", None)


def test_no_flag_is_set_and_nothing_is_expunged(make_site, server, ann):
    server.append(ann, "INBOX", mail(1), mail(2), age=2)
    server.append(ann, "Junk", mail(3), mail(4), age=2)
    server.run(f"doveadm flags add -u {ann} '\\Deleted' mailbox Junk uid 2")
    look = f"doveadm fetch -u {ann} 'mailbox uid flags' all"
    before = server.run(look)
    site = make_site(server.settings([ann])).start()
    assert site.learned == (0, 1) and site.shift.imap.bodies.fetched == 3
    site.stop()
    assert server.run(look) == before and before.count(r"\Recent") == 4


def test_folders_are_known_by_special_use(make_site, dovecot):
    ann, odd = dovecot.new_user(), ['Grüße "x" \\ y', "007", "Yuck/Old", "Spam"]
    with dovecot.client(ann) as client:
        for name in ("Yuck", "Gone", "Outgoing", "Every", "Gone/Old", "Drafts", "Mine", *odd):
            client.create_folder(name)
    site = make_site(dovecot.settings([ann]), trash_folders=("mine",)).start()
    assert {name: kind for name, (kind, _) in states(site).items()} == {
        **dict.fromkeys(["INBOX", 'Gr&APwA3w-e "x" \\ y', "007"], "ordinary"),
        **dict.fromkeys(["Junk", "Yuck", "Yuck/Old", "Spam"], "junk"),
        **dict.fromkeys(["Sent", "Outgoing"], "sent"),
    }
    raw = site.scanned(mail(1), 0.0)
    dovecot.append(ann, odd[0], raw)
    site.settle()
    dovecot.move(ann, odd[0], "Yuck")
    assert site.settle().label(raw) == "spam!"
    dovecot.move(ann, "Yuck", "Gone")
    assert site.settle().label(raw) == "spam!"


def test_recipients_of_sent_mail_become_correspondents(site, server, ann):
    server.append(ann, "Sent", f"From: {ann}\nTo: pat@example.com\nSubject: Hi\n\nHi\n".encode())
    assert Correspondents(site.settle().state).knows("pat@example.com")


@pytest.mark.parametrize("running", [True, False])
def test_a_move_counts_even_if_the_first_place_was_never_seen(make_site, dovecot, running):
    ann = dovecot.new_user()
    site = make_site(dovecot.settings([ann])).start()
    flagged, unscanned = FLAG + site.scanned(mail(1), 9.0), received(mail(2))
    missed = site.scanned(mail(3), 0.0)
    for raw, source, target in ((flagged, "Junk", "INBOX"), (unscanned, "INBOX", "Junk")):
        running or site.stop()
        dovecot.append(ann, source, raw)
        dovecot.move(ann, source, target)
        if raw is flagged:
            dovecot.append(ann, "INBOX", missed)
        site.settle() if running else site.start()
    assert [*map(site.label, (flagged, unscanned, missed))] == ["ham!", "spam!", None]


def test_deleted_junk_does_not_make_flagged_mail_in_the_inbox_a_rescue(make_site, dovecot):
    ann = dovecot.new_user()
    site = make_site(dovecot.settings([ann])).start()
    site.stop()
    dovecot.append(ann, "INBOX", *(FLAG + site.scanned(mail(n), 9.0) for n in (1, 2)))
    dovecot.move(ann, "INBOX", "Junk")
    dovecot.move(ann, "Junk", "Trash")
    assert site.start().learned == (0, 0)


def test_a_restart_fetches_no_body_again_and_sees_the_moves_made_meanwhile(make_site, server, ann):
    wait_until(lambda: not server.sessions)
    before, messages = server.bodies_sent, [received(mail(n)) for n in range(6)]
    server.append(ann, "INBOX", *messages[:3], age=2, seen=True)
    server.append(ann, "INBOX", *messages[3:])
    site = make_site(server.settings([ann])).start()
    assert site.start().learned == (3, 0)
    site.stop()
    server.move(ann, "INBOX", "Junk")
    assert site.start().label(messages[-1]) == "spam!"
    site.stop()
    wait_until(lambda: not server.sessions)
    assert server.bodies_sent - before == 6 + 1


def test_a_changed_uidvalidity_teaches_nothing_and_fetches_nothing(site, server, ann):
    ham, spam = received(mail(1)), site.scanned(mail(2, True), 9.0)
    server.append(ann, "INBOX", ham, age=2, seen=True)
    server.append(ann, "Junk", spam)
    site.settle().stop()
    for number, folder in enumerate(("INBOX", "Junk")):
        server.run(f"doveadm mailbox update -u {ann} --uid-validity {number + 7} {folder}")
    assert site.start().learned == (1, 0) and site.shift.imap.bodies.fetched == 0
    server.move(ann, "Junk", "INBOX")
    assert site.settle().label(spam) == "ham!"


def test_old_uids_of_a_folder_made_anew_are_not_taken_for_known(make_site, dovecot):
    ann = dovecot.new_user()
    site = make_site(dovecot.settings([ann])).start()
    for number in (1, 2):
        raw = site.scanned(mail(10**number), 0.0)
        with dovecot.client(ann) as client:
            number == 1 or client.delete_folder("Yuck")
            client.create_folder("Yuck")
        dovecot.append(ann, "Yuck", raw)
        assert site.settle().label(raw) == "spam!"


def test_renaming_junk_does_not_make_its_mail_good(make_site, dovecot):
    ann, raw = dovecot.new_user(), received(mail(1, True))
    with dovecot.client(ann) as client:
        client.create_folder("Spam")
        dovecot.append(ann, "Spam", raw, age=2, seen=True)
        site = make_site(dovecot.settings([ann])).start()
        client.rename_folder("Spam", "Old")
    assert site.settle(days=2).label(raw) == "spam"


def test_a_large_folder_is_listed_in_pieces(make_site, server, ann, monkeypatch):
    for name in ("_LISTED_AT_ONCE", "_SEARCHED_AT_ONCE", "_FETCHED_AT_ONCE"):
        monkeypatch.setattr(session, name, 3)
    server.append(ann, "INBOX", *map(mail, range(10)), age=2, seen=True)
    site = make_site(server.settings([ann])).start()
    site.until(lambda: site.learned == (10, 0))
    assert site.shift.imap.bodies.fetched == 10 and site.mistakes == {"ham": 0, "spam": 0}


def test_old_mail_is_fetched_within_the_room_for_it(make_site, dovecot, monkeypatch):
    users, held = [dovecot.new_user() for _ in range(3)], []
    for number, user in enumerate(users):
        dovecot.append(user, "INBOX", *(mail(9 * number + n) for n in range(9)), age=2, seen=True)

    def take(self, *arguments, real=bodies.Bodies.take):
        real(self, *arguments)
        held.append(self.held)

    monkeypatch.setattr(bodies, "_ROOM", 4000)
    monkeypatch.setattr(bodies.Bodies, "take", take)
    site = make_site(dovecot.settings(users, connections=2)).start()
    site.until(lambda: site.learned == (27, 0))
    assert 2000 <= max(held) < 2000 + 2 * len(mail(1)) and site.shift.imap.bodies.held == 0


def test_the_index_follows_any_series_of_changes(site, server, ann):
    pick, folders = random.Random(1), ["INBOX", "Junk", "Sent"]
    with server.client(ann) as client:
        for turn in range(6):
            for step in range(5):
                client.append(pick.choice(folders), mail(5 * turn + step), [])
                client.select_folder(pick.choice(folders))
                for uid in pick.sample(uids := client.search(), min(1, len(uids))):
                    flag = [pick.choice([r"\Seen", r"\Deleted"])]
                    pick.choice([client.add_flags, client.add_flags, client.remove_flags])(
                        uid, flag
                    )
                    pick.random() < 0.3 and client.move(uid, pick.choice([*folders, "Trash"]))
            wanted = set()
            for name in folders:
                client.select_folder(name)
                seen = client.search("SEEN")
                wanted |= {f"{name}/{u}{':2,S' * (u in seen)}" for u in client.search("UNDELETED")}
            rows = site.settle().shift.index.run(
                "SELECT folders.name || '/' || files.name FROM files JOIN folders ON folder = id"
                " WHERE files.gone IS NULL"
            )
            assert {row[0] for row in rows} == wanted


@pytest.mark.parametrize("entry", ["{}", "imap:{}", "user*@example.net"])
def test_an_excluded_account_is_forgotten_and_not_opened(make_site, dovecot, entry):
    ann = dovecot.new_user()
    dovecot.append(ann, "Junk", mail(1), age=2)
    assert make_site(dovecot.settings([ann])).start().learned == (0, 1)
    site = make_site(dovecot.settings([ann]), exclude=(entry.format(ann),))
    wait_until(lambda: not dovecot.sessions)
    logins = dovecot.log.count(ann)
    site.start().shift._learner.withdraw_excluded()
    assert site.learned == (0, 0) and not site.report.folders and dovecot.log.count(ann) == logins


def test_addresses_are_found_and_set(make_site, dovecot):
    ann = dovecot.new_user()
    entry = dovecot.settings([ann, "login"], domain="example.com")
    site = make_site(entry, addresses={f"imap:{ann}": (ann, "billing@example.net")}).start()
    dovecot.append("login", "INBOX", site.scanned(mail(1), 0.0, to=["login@example.com"]))
    dovecot.append(ann, "INBOX", site.scanned(mail(2), 0.0, to=["sales@example.net"]))
    assert site.settle().addresses("login@example.com") == ("login@example.com",)
    assert site.addresses(ann) == (ann, "billing@example.net", "sales@example.net")


def test_maildirs_and_imap_work_side_by_side(make_site, dovecot, tmp_path):
    ann, maildirs = dovecot.new_user(), (f"{tmp_path}/mail/*/Maildir",)
    site = make_site(dovecot.settings([ann]), maildirs=maildirs)
    deliver(site.box("Junk"), mail(1), age=2)
    dovecot.append(ann, "Junk", mail(2), age=2)
    assert site.start().learned == (0, 2) and len(site.start().report.folders) == 2 + 3
    assert len(make_site(maildirs=maildirs).start().report.folders) == 2
