"""The two secrets of the HTTP side: the token in the state folder, and the operator's password."""

import os
import secrets
from contextlib import suppress
from pathlib import Path

from spamfilter.errors import SpamfilterError
from spamfilter.store import state_files

TOKEN = "token"
SHORTEST_SECRET = 12  # a guess at what outlasts online guessing, at the rate that is allowed
_LONGEST_SECRET = 1024


def read_token(state_dir: Path) -> str:
    """The token, or "" if there is none yet. Raises StateError if it cannot be read."""
    path = state_dir / TOKEN
    with state_files.explained(path), suppress(FileNotFoundError):
        descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        with open(descriptor, encoding="utf-8-sig", errors="replace") as file:
            token = file.read(_LONGEST_SECRET).strip()
            return token if len(token) >= SHORTEST_SECRET else ""
    return ""


def ensure_token(state_dir: Path, *, renew: bool = False) -> str:
    """The token, made first if there is none. Renewing it voids every link and sign-in."""
    if not renew and (token := read_token(state_dir)):
        return token
    path, token = state_dir / TOKEN, secrets.token_urlsafe(32)
    draft = path.with_name(f"{TOKEN}.{os.getpid()}")
    with state_files.explained(path):
        state_files.make_folder(state_dir)
        try:
            with open(state_files.create(draft), "w") as file:
                file.write(token + "\n")
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    return token


def read_password(path: Path | None) -> str:
    """The password in `path`, or "" if no file is named."""
    if path is None:
        return ""
    try:
        password = path.read_text("utf-8-sig").strip()
    except (OSError, UnicodeError) as error:
        cause = error.strerror if isinstance(error, OSError) else "is not UTF-8 text"
        raise SpamfilterError(
            f"http.password_file: {path}: {cause}. Put the password in a file that the daemon's "
            "user can read."
        ) from None
    if not SHORTEST_SECRET <= len(password) <= _LONGEST_SECRET or "\n" in password:
        raise SpamfilterError(
            f"http.password_file: {path}: must hold one line of {SHORTEST_SECRET} to "
            f"{_LONGEST_SECRET} characters. `openssl rand -base64 18` makes one."
        )
    return password
