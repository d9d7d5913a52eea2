"""Logs in to the IMAP accounts, for when no trainer is there to say how that went."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from spamfilter.training.imap.accounts import Account, find_accounts
from spamfilter.training.imap.session import Session, explain
from spamfilter.training.imap.settings import ImapServer
from spamfilter.training.settings import LearningSettings

_AT_ONCE = 10
_GIVE_UP = 10  # failures on one server. More would take long, and may get this host banned


def try_accounts(learning: LearningSettings) -> tuple[int, dict[str, str]]:
    """The number of folders to learn from, and the troubles by place."""
    accounts, troubles = find_accounts(learning.imap)
    failed: dict[ImapServer, list[str]] = {server: [] for server in learning.imap}

    def count_folders(account: Account) -> int:
        if len(failed[account.server]) >= _GIVE_UP or learning.excludes(account.mailbox):
            return 0
        try:
            with closing(Session(account)) as session:
                return len(session.folders(learning))
        except Exception as error:  # whatever a server says
            troubles[account.mailbox] = explain(error, account, learning)
            failed[account.server].append(account.mailbox)
            return 0

    at_once = min([_AT_ONCE, *(server.connections for server in learning.imap)])
    with ThreadPoolExecutor(at_once) as pool:
        return sum(pool.map(count_folders, accounts.values())), dict(sorted(troubles.items()))
