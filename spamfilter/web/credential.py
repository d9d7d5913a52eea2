"""Who may see mail details and train: whoever sends `Authorization: Bearer` with the token.

The password buys a key that serves as well. There is no cookie, since a browser would also send
it to any other user's server on loopback, and would let other pages act in the operator's name.
"""

import hmac
import time
from collections import deque
from pathlib import Path

from aiohttp import web

from spamfilter.web.secret import ensure_token, read_token

MAX_GUESSES = 10  # wrong passwords a minute, from all clients together; the token is never held up
CHALLENGE = {"WWW-Authenticate": 'Bearer realm="spamfilter"'}


class Credential:
    """The token is read for each request, so a new one applies at once."""

    def __init__(self, state_dir: Path, password: str) -> None:
        self._state_dir, self._password = state_dir, password
        self.has_password = bool(password)
        self._guesses = deque([float("-inf")] * MAX_GUESSES, maxlen=MAX_GUESSES)

    def admits(self, request: web.Request) -> bool:
        scheme, _, offered = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not (token := read_token(self._state_dir)):
            return False
        return any(_same(offered.strip(), secret) for secret in (token, self._key(token)))

    def sign_in(self, offered: str) -> str:
        """The key for the right password or token. It lasts until either of them changes."""
        if (token := read_token(self._state_dir)) and _same(offered, token):
            return self._key(token)
        if time.monotonic() - self._guesses[0] < 60:
            raise web.HTTPTooManyRequests(
                text="Too many wrong passwords. Wait a minute.\n", headers={"Retry-After": "60"}
            )
        if not self._password or not _same(offered, self._password):
            self._guesses.append(time.monotonic())
            raise web.HTTPUnauthorized(text="That is not right.\n", headers=CHALLENGE)
        return self._key(ensure_token(self._state_dir))

    def _key(self, token: str) -> str:
        return hmac.new(token.encode(), self._password.encode(), "sha256").hexdigest()


CREDENTIAL = web.AppKey("credential", Credential)


def require(request: web.Request) -> None:
    """Raises a 401 unless the request has the credential. Call it before reading the body."""
    if not request.app[CREDENTIAL].admits(request):
        raise web.HTTPUnauthorized(
            text="This needs `Authorization: Bearer TOKEN`. `spamfilter dashboard --token` "
            "prints the token.\n",
            headers=CHALLENGE,
        )


def _same(offered: str, secret: str) -> bool:
    return hmac.compare_digest(offered.encode(errors="replace"), secret.encode())
