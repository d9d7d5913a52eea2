"""Each way in which a real Dovecot stores and moves mail."""

import pytest

from testkit.dovecot import Dovecot
from testkit.lessons import mail

USER = "bob@example.net"
COMPRESSED = "mail_plugins = $mail_plugins zlib\nplugin {{\n  zlib_save = {}\n}}\n"
STORES = {
    "LAYOUT=fs": "mail_location = maildir:~/Maildir:LAYOUT=fs\n",
    "no hard links": "maildir_copy_with_hardlinks = no\n",
    **{kind: COMPRESSED.format(kind) for kind in ("gz", "bz2", "zstd")},
}


@pytest.mark.parametrize("store", STORES)
def test_copying_and_deleting_is_a_move(make_site, store):
    with Dovecot({USER: None}, STORES[store]) as dovecot, dovecot.imap(USER) as client:
        site = make_site(maildirs=(f"{dovecot.folder}/mail/*/*/Maildir",)).start()
        raw = site.scanned(mail(1), 0.0).replace(b"\n", b"\r\n")
        client.append("INBOX", None, None, raw)
        client.create("Archive")
        assert site.settle().label(raw) is None
        for source, target, label in (
            ("INBOX", "Junk", "spam!"),
            ("Junk", "Archive", "ham!"),
            ("Archive", "Junk", "spam!"),
            ("Junk", "Trash", "spam!"),
        ):
            client.select(source)
            assert client.copy("1", target)[0] == "OK"
            client.store("1", "+FLAGS", r"\Deleted")
            client.expunge()
            assert site.settle().label(raw) == label
        assert not site.report.skipped
