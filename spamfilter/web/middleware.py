"""What every request must pass, and what every response carries."""

from pathlib import Path

from aiohttp import web
from aiohttp.typedefs import Handler

from spamfilter.errors import SpamfilterError
from spamfilter.web.credential import CREDENTIAL, Credential, require
from spamfilter.web.hosts import is_ours, is_own_origin
from spamfilter.web.secret import read_password
from spamfilter.web.settings import HttpSettings

# Trusted Types make the browser refuse any string as markup, should a script ever try.
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",  # with no-referrer, our own Origin could be sent as null
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Server": "spamfilter",
}
# Beyond loopback, only these answer without the credential. The page is then a sign-in form.
_ALWAYS_OPEN = ("/", "/healthz", "/metrics", "/dashboard/sign-in", "/dashboard/access")


def guard(app: web.Application, settings: HttpSettings, state_dir: Path) -> None:
    """Raises SpamfilterError if the password cannot be read."""

    @web.middleware
    async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
        # Health checkers that speak HTTP/1.0 send no Host. A browser always does.
        host, origin = request.headers.get("Host", "localhost"), request.headers.get("Origin")
        if not is_ours(host, settings):
            raise web.HTTPForbidden(
                text="Unknown Host. If the name is ours, add it to http.hosts.\n"
            )
        if origin is not None and not is_own_origin(origin, host, settings):
            raise web.HTTPForbidden(
                text="Unknown Origin. If the name is ours, add it to http.hosts.\n"
            )
        try:
            is_open = request.path in _ALWAYS_OPEN or request.path.startswith("/static/")
            if not (is_open or settings.listen.is_local):
                require(request)
            return await handler(request)
        except SpamfilterError as error:
            raise web.HTTPServiceUnavailable(text=f"{error}\n") from error

    async def add_headers(request: web.Request, response: web.StreamResponse) -> None:
        response.headers.update(_HEADERS)
        response.headers.setdefault("Cache-Control", "no-store")

    app[CREDENTIAL] = Credential(state_dir, read_password(settings.password_file))
    app.middlewares.append(check)
    app.on_response_prepare.append(add_headers)
