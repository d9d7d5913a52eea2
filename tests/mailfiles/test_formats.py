"""No file that is not one message is learned or scanned as one."""

import gzip
import io
import mailbox
import random
import tarfile
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spamfilter.mailfiles import Mail, read_message, read_paths
from spamfilter.training.inputs import gather
from spamfilter.training.settings import LearningSettings
from testkit.daemon import spamfilter
from testkit.lessons import mail, maildir

TWO = mail(1) + mail(2)
FROM = b"From someone@example.org Mon Jan  5 10:00:00 2026\n"


def tar(format):
    with tarfile.open(fileobj=(made := io.BytesIO()), mode="w", format=format) as archive:
        for number in (1, 2):
            entry = tarfile.TarInfo(f"cur/{number}.host:2,S")
            entry.size = len(mail(number))
            archive.addfile(entry, io.BytesIO(mail(number)))
    return made.getvalue()


def zipped():
    with zipfile.ZipFile(made := io.BytesIO(), "w") as archive:
        archive.writestr("1.eml", mail(1))
    return made.getvalue()


FILES = {
    "tar": (tar(tarfile.GNU_FORMAT), "an archive"),
    "tar.gz": (gzip.compress(tar(tarfile.PAX_FORMAT)), "an archive"),
    "zip": (zipped(), "an archive"),
    "pst": (b"!BDN\0\0\0\0SM\n" + TWO, "an Outlook mailbox"),
    "msg": (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1\n" + TWO, "an Outlook or Office file"),
    "mbx": (b"*mbx*\r\n" + TWO, "a mailbox of UW IMAP"),
    "msf": (b'// <!-- <mdb:mork:z v="1.4"/> -->\n' + TWO, "not a message"),
    "cache": (b"\0\0\0\7\0\0\1\x10\n" + TWO, "not a message"),
    "noise": (random.Random(1).randbytes(3000) + b"\n" + TWO, "not a message"),
    "UTF-16": (mail(1).decode().encode("utf-16"), "not a message"),
}


def outcomes(path):
    """What is read of the file when it is named, lies in a folder or Maildir, or is in an index."""
    (index := path.parent.parent / "index").write_text(f"ham {path}\n")
    piles = gather([path], [], []), gather([path.parent], [], []), gather([], [], [index])
    found = [*read_paths([path]), read_message(path), *(i for p in piles for i, _ in p.items)]
    return {getattr(item, "reason", "read") for item in found}


@pytest.mark.parametrize("name", FILES)
def test_other_formats_are_refused_by_name(tmp_path, name):
    content, reason = FILES[name]
    (path := maildir(tmp_path, []) / "cur/file").write_bytes(content)
    (found,) = outcomes(path)
    assert found.startswith(reason)


@pytest.mark.parametrize("kind", [mailbox.MMDF, mailbox.Babyl])
def test_other_mailboxes_are_refused_by_name(tmp_path, kind):
    box = kind(path := maildir(tmp_path, []) / "cur/file")
    box.add(mail(1)), box.add(mail(2)), box.close()
    assert outcomes(path) == {
        f"a{'n' * (kind is mailbox.MMDF)} {kind.__name__} mailbox "
        "(convert it to an mbox or a Maildir)"
    }


def test_a_servers_own_files_are_not_mail(tmp_path):
    (tmp_path / "1.").write_bytes(mail(1))
    (tmp_path / "cyrus.cache").write_bytes(TWO)
    assert [item.raw for item in read_paths([tmp_path])] == [mail(1)]
    (tmp_path / "dovecot-uidlist").write_text("3 V1 N2\n1 :1.host\n")
    assert next(read_paths([tmp_path / "dovecot-uidlist"])).reason == "not a message"


def test_an_mbox_after_blank_lines_is_an_mbox(tmp_path):
    (tmp_path / "mbox").write_bytes(b"\r\n\n" + FROM + mail(1) + b"\n" + FROM + mail(2))
    assert [item.raw for item in read_paths([tmp_path / "mbox"])] == [mail(1), mail(2)]


def test_an_index_gives_each_message_of_an_mbox_and_no_other_text(tmp_path):
    (tmp_path / "mbox").write_bytes(FROM + mail(1) + b"\n" + FROM + mail(2))
    (tmp_path / "index").write_text("ham mbox\nham index\n")
    *both, (itself, _) = gather([], [], [tmp_path / "index"]).items
    assert [item.raw for item, _ in both] == [mail(1), mail(2)]
    assert itself.reason == "not a message"


@given(
    st.sampled_from([b"Received: by mx\n", b"Delivered-To: a\r\n", FROM]),
    st.binary() | st.sampled_from([content for content, _ in FILES.values()]),
)
def test_nothing_that_a_sender_writes_makes_mail_another_format(tmp_path_factory, top, rest):
    (path := tmp_path_factory.getbasetemp() / "delivered").write_bytes(top + rest)
    assert isinstance(read_message(path), Mail)


def test_scan_refuses_an_archive_on_standard_input():
    done = spamfilter("scan", input=FILES["tar"][0])
    assert (done.returncode, done.stdout) == (1, b"")
    assert done.stderr == b"spamfilter: standard input: an archive (unpack it)\n"


def test_train_leaves_out_the_sites_own_trash_and_junk(tmp_path):
    for number, name in enumerate(["", ".Attic", ".Attic.Old", "Work/Bad", ".Deleted Mail"]):
        maildir(tmp_path / name, [number])
    names = LearningSettings(trash_folders=("Attic",), junk_folders=("Work/Bad",))
    items = gather([tmp_path], [], [], names).items
    assert [item.raw for item, _ in items if isinstance(item, Mail)] == [mail(0)]
