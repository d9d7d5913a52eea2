"""Which mail `--ham` and `--spam` name."""

from spamfilter.evaluation.corpus import from_paths
from spamfilter.mailfiles import Skipped
from spamfilter.training.inputs import gather
from testkit.lessons import maildir


def test_a_mailboxs_junk_that_is_named_as_spam_is_not_reported_as_skipped(tmp_path):
    inbox = maildir(tmp_path / "Maildir", [1, 2])
    junk, trash = maildir(inbox / ".Junk", [3], spam=True), maildir(inbox / ".Trash", [4])
    items = list(gather([inbox], [junk], []).items)
    assert [mail.path for mail, _ in items if isinstance(mail, Skipped)] == [str(trash)]
    assert sorted(spam for mail, spam in items if not isinstance(mail, Skipped)) == [0, 0, 1]
    assert not any("junk" in note for note in from_paths([inbox], [junk]).notes)
