import bz2
import gzip
import os

import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from spamfilter.errors import SpamfilterError
from spamfilter.mailfiles import (
    Mail,
    MailFile,
    list_files,
    read_file,
    read_index,
    reading,
)
from spamfilter.mailfiles.folders import role
from testkit.lessons import mail, maildir

FROM = b"From someone@example.org Mon Jan  5 10:00:00 2026\n"
COMPRESSORS = [gzip.compress, bz2.compress, zstandard.compress]


def contents(path, **options):
    files = list_files(path, **options)
    found = [item for it in files for item in (it.read() if isinstance(it, MailFile) else [it])]
    return [item.raw if isinstance(item, Mail) else item.reason for item in found]


@pytest.fixture
def read(tmp_path):
    def read(content, name="file"):
        (tmp_path / name).write_bytes(content)
        return contents(tmp_path / name)

    return read


@pytest.mark.parametrize("compress", COMPRESSORS)
def test_compressed_files(read, compress, monkeypatch):
    assert read(compress(mail(1))) == [mail(1)]
    assert read(compress(mail(1)[:50]) + compress(mail(1)[50:])) == [mail(1)]
    assert read(compress(FROM + mail(1) + b"\n" + FROM + mail(2))) == [mail(1), mail(2)]
    assert read(compress(mail(1))[:-9]) == ["truncated"]
    assert read(compress(mail(1))[:4] + b"\xff" * 99) == ["damaged compressed file"]
    monkeypatch.setattr(reading, "MAX_MESSAGE_BYTES", 1 << 20)
    assert read(compress(b"Subject: " + bytes(3 << 20))) == ["larger than 1 MiB"]


def test_files_that_cannot_be_used(read, tmp_path):
    assert read(b"CRYPTED\x03\x07\x02rest") == ["encrypted"]
    assert read(b"Dovecot-LZ4\x0d\x2a\x9b\xc5") == ["compressed with LZ4 or xz"]
    assert read(b"") == read(b"\r\n") == ["empty"]
    assert read(mail(1), "1.host,S=9000:2,S") == ["truncated"]
    assert contents(tmp_path / "absent") == ["no such file or folder"]
    os.mkfifo(tmp_path / "pipe")
    assert contents(tmp_path / "pipe") == ["not a regular file"]
    (tmp_path / "link").symlink_to("file")
    assert next(read_file(tmp_path / "link", follow=False)).reason == "symbolic link"


def test_one_message_with_from_lines_in_its_body_is_one_message(read):
    raw = FROM + mail(1) + b"\nFrom here on\nNote: this\n\nFrom 10:00 to 11:00\nwe meet\n"
    assert read(raw) == [raw]


@given(
    st.lists(st.lists(st.sampled_from([b"", b"word", b"From x", b">From y"])), min_size=2),
    st.sampled_from([b"\n", b"\r\n"]),
    st.integers(8, 200),
)
def test_an_mbox_gives_back_what_was_put_in(tmp_path_factory, bodies, end, block):
    def message(lines):
        return b"".join(line + end for line in [b"Subject: x", b"", *lines])

    path = tmp_path_factory.getbasetemp() / "mbox"
    escaped = [[b">" + line if b"From" in line else line for line in body] for body in bodies]
    path.write_bytes(b"".join(FROM[:-1] + end + message(body) + end for body in escaped))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(reading, "_BLOCK", block)
        assert [item.raw for item in read_file(path)] == [message(body) for body in bodies]


@given(st.sampled_from(COMPRESSORS), st.integers(4, 400), st.binary(max_size=3))
def test_a_changed_compressed_file_gives_one_message_or_a_reason(
    tmp_path_factory, compress, at, put
):
    path, whole = tmp_path_factory.getbasetemp() / "changed", compress(mail(1))
    path.write_bytes(whole[:at] + put + whole[at + 1 :])
    (item,) = read_file(path)
    assert isinstance(item, Mail) or item.reason in ("truncated", "damaged compressed file")


@given(st.lists(st.sampled_from([b"ham", b"SPAM", *(bytes([b]) for b in b" ,#a/\t\r\n\0\xff")])))
def test_any_index_is_read_or_refused_by_name(tmp_path_factory, pieces):
    path = tmp_path_factory.getbasetemp() / "index"
    path.write_bytes(b"".join(pieces))
    try:
        entries = read_index(path, must_exist=False)
    except SpamfilterError as error:
        assert str(error).startswith(f"{path}:")
    else:
        assert all(entry.name and entry.labels in (("ham",), ("spam",)) for entry in entries)


def test_a_maildir_gives_its_mail_by_age_and_nothing_else(tmp_path):
    maildir(tmp_path, [1])
    maildir(tmp_path / ".Archive", [2])
    os.utime(next((tmp_path / ".Archive/cur").iterdir()), (1, 1))
    for name in ("tmp/3.host", "dovecot.index", "subscriptions", "cur/4.host:2,ST"):
        (tmp_path / name).write_bytes(mail(3))
    (tmp_path / "new/loop").symlink_to(tmp_path)
    assert contents(tmp_path) == ["marked as deleted", "symbolic link", mail(2), mail(1)]


@pytest.mark.parametrize("junk", [".Junk", ".INBOX.spam", "Junk", ".&BCEEPwQwBDw-", ".Junk.Old"])
def test_a_junk_folder_can_be_left_out_unless_it_is_named(tmp_path, junk):
    maildir(tmp_path, [1])
    maildir(tmp_path / junk, [2])
    assert contents(tmp_path, without=["junk"])[1:] == [mail(1)]
    assert contents(tmp_path / junk, without=["junk"]) == [mail(2)]


def test_roles():
    names = [".Gel&APY-schte Elemente", ".Drafts", ".R&-D", ".Junkyard"]
    assert [role(name) for name in names] == ["trash", "drafts", "ordinary", "ordinary"]


def test_other_files_in_a_folder_are_not_mail(tmp_path):
    (tmp_path / "index").write_text("ham 1.eml\n")
    (tmp_path / "notes").write_text("Note: sorted by hand\n\nTo: do\n")
    (tmp_path / "spoilt").write_bytes(b"stray line\n" + mail(1))
    assert contents(tmp_path) == ["not a message", "not a message", b"stray line\n" + mail(1)]


def test_an_index_as_people_save_it(tmp_path):
    (tmp_path / "a b.eml").touch()
    (tmp_path / "index").write_bytes(b"\xef\xbb\xbfHam\ta b.eml \r\n\r\n# note\r\n SPAM  a b.eml")
    entries = read_index(tmp_path / "index")
    assert [(entry.spam, entry.line) for entry in entries] == [(False, 1), (True, 4)]
    assert entries[0].path == str(tmp_path / "a b.eml")
    (tmp_path / "index").write_text("work,travel a b.eml")
    assert read_index(tmp_path / "index", labels=None)[0].labels == ("work", "travel")


@pytest.mark.parametrize("line", ["ham", "hma index", "ham,spam index", "ham absent"])
def test_a_bad_index_line_is_named(tmp_path, line):
    (tmp_path / "index").write_text(f"ham index\n\n{line}\n")
    with pytest.raises(SpamfilterError, match="index:3: "):
        read_index(tmp_path / "index")
