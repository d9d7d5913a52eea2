"""The `learning` settings, and the part of all the settings that learning needs."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Protocol, Self

from msgspec import Meta, Struct, field

from spamfilter.categories import MAX_CATEGORIES, valid_name
from spamfilter.checks.settings import SenderSettings
from spamfilter.errors import SpamfilterError
from spamfilter.models.settings import ModelSettings
from spamfilter.rules.settings import RuleSettings
from spamfilter.store.cluster_settings import ClusterSettings
from spamfilter.store.settings import HistorySettings, LedgerSettings
from spamfilter.training.imap.settings import ImapServer
from spamfilter.training.mailbox_names import is_meant, plain_address


class OwnAddress(str):
    def __new__(cls, text: str) -> Self:
        if not (address := plain_address(text)):
            raise ValueError(f"{text!r} is not one mail address, such as ann@example.org")
        return super().__new__(cls, address)


class CategoryName(str):
    def __new__(cls, text: str) -> Self:
        try:
            return super().__new__(cls, valid_name(text))
        except SpamfilterError as error:
            raise ValueError(str(error).removesuffix(".")) from None


class LearningSettings(Struct, frozen=True):
    # Maildirs or plain folders in which all mail is ham. Here and below, * ? and [] match names.
    ham: tuple[str, ...] = ()
    # Maildirs or plain folders in which all mail is spam.
    spam: tuple[str, ...] = ()
    # Those of the folders above that hold users' reports: the attached messages are learned.
    attached: tuple[str, ...] = ()
    # People's mailboxes, such as /var/vmail/*/*/Maildir. Moving mail to or from Junk trains the
    # filter.
    maildirs: tuple[str, ...] = ()
    # People's mailboxes on IMAP servers, which teach in the same way.
    imap: tuple[ImapServer, ...] = ()
    # Mailboxes from which nothing is learned: by path, by address, or as spamd:USER.
    exclude: tuple[str, ...] = ()
    # Addresses that are not found by themselves, by the mailbox's path, address or spamd:USER.
    addresses: dict[str, tuple[OwnAddress, ...]] = field(default_factory=dict)
    # More names for the Junk folder, beside the usual and translated ones.
    junk_folders: tuple[str, ...] = ()
    # More names for Trash, and any other folders that are not to be learned from.
    trash_folders: tuple[str, ...] = ()
    # More names for the Sent folder, whose recipients become known correspondents.
    sent_folders: tuple[str, ...] = ()
    # By a folder's name, the site's category that moving mail there teaches.
    category_folders: dict[str, CategoryName] = field(default_factory=dict)
    # The mailboxes in which those folders teach, named as in `exclude`. By default, all.
    category_mailboxes: tuple[str, ...] = ()
    # True if `spamfilter trainer` runs by itself, as the mail's owner. `serve` then starts none.
    separate_trainer: bool = False
    # Poll every folder and use no inotify. Network file systems are polled in any case.
    poll: bool = False
    # How often every folder is listed again, in case a change went unnoticed.
    rescan_minutes: Annotated[float, Meta(gt=0)] = 60

    def __post_init__(self) -> None:
        if len(set(self.category_folders.values())) > MAX_CATEGORIES:
            raise ValueError(f"category_folders has more than {MAX_CATEGORIES} categories")

    @property
    def is_set(self) -> bool:
        return bool(self.ham or self.spam or self.maildirs or self.imap)

    def excludes(self, mailbox: str, addresses: Sequence[str] = ()) -> bool:
        return any(is_meant(entry, mailbox, addresses) for entry in self.exclude)

    def teaches_categories(self, mailbox: str, addresses: Sequence[str]) -> bool:
        chosen = self.category_mailboxes
        return not chosen or any(is_meant(entry, mailbox, addresses) for entry in chosen)


class SiteSettings(Protocol):
    """A Config, as the layers below it see one."""

    @property
    def state_dir(self) -> Path: ...
    @property
    def threshold(self) -> float: ...
    @property
    def rules(self) -> RuleSettings: ...
    @property
    def senders(self) -> SenderSettings: ...
    @property
    def model(self) -> ModelSettings: ...
    @property
    def learning(self) -> LearningSettings: ...
    @property
    def ledger(self) -> LedgerSettings: ...
    @property
    def history(self) -> HistorySettings: ...
    @property
    def cluster(self) -> ClusterSettings: ...
