"""The address that belongs to a login, since spamc often names its user without a domain."""

from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from time import monotonic

from spamfilter.store import voting
from spamfilter.store.ledger import peek
from spamfilter.store.model_reader import ModelReader
from spamfilter.store.state_files import StateError
from spamfilter.training.mailbox_names import TELL, is_tell_user, user_of

# A site that learns all the time has a new model more often than new addresses. A guess.
_READ_EVERY = 2.0


class Logins:
    """Follows the mailboxes' addresses in the ledger, which it reads only when it is asked."""

    def __init__(self, state_dir: Path, models: ModelReader) -> None:
        self._state_dir, self._models = state_dir, models
        self._addresses: dict[str, str] = {}
        self._position, self._next_read = 0, 0.0

    def address(self, login: str) -> str:
        """Empty unless all mailboxes of that name, like /home/LOGIN/Maildir, are one person's."""
        if not is_tell_user(TELL + login):  # an operator may be scanning anyone's mail
            return ""
        if self._position != self._models.position and monotonic() >= self._next_read:
            self._next_read = monotonic() + _READ_EVERY
            with suppress(StateError):  # the last list will do, as mail must flow
                self._read()
        return self._addresses.get(login.lower(), "")

    def _read(self) -> None:
        own = defaultdict(set)
        for mailbox, addresses in (peek(self._state_dir, voting.addresses) or {}).items():
            own[user_of(mailbox)].add(addresses[0])
        self._addresses = {login: min(found) for login, found in own.items() if len(found) == 1}
        self._position = self._models.position
