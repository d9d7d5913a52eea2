"""The connection to Redis, its keys, and its errors in our words. Nothing connects until used."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import redis
from redis.backoff import NoBackoff
from redis.connection import parse_url
from redis.retry import Retry

from spamfilter.cluster.errors import ClusterError, Invalid
from spamfilter.store.cluster_settings import ClusterSettings

FORMAT = 2  # of all keys, and of the way in which a node applies the log
# A sample waits this long for a silent server, and is then kept for later. Redis answers in
# milliseconds, and the longest blocking read is one second.
_TIMEOUTS = {"socket_connect_timeout": 2.0, "socket_timeout": 3.0}
_KEYS = ("format", "log", "snapshot", "lease", "nodes", "correspondents")
# Every script begins so, and thus none reads or writes the keys of a newer version.
_PROLOGUE = f"""
local {", ".join(_KEYS)} = unpack(KEYS)
local found = redis.call('GET', format)
if found and found ~= '{FORMAT}' and found ~= '1' then
    return redis.error_reply('FORMAT ' .. (string.match(found, '^%d+$') or 'unknown'))
end
local function claim()
    if found ~= '{FORMAT}' then redis.call('SET', format, '{FORMAT}') end
end
"""
_CURES = (
    (("WRONGPASS", "NOAUTH", "uthenticat", "password"), "Check the user and the password."),
    (("NOPERM", "no permissions"), "Allow this user the keys under cluster.prefix, and scripts."),
    (("maxmemory",), "Give it more memory."),
    (("SSL", "certificate"), "Check cluster.ca_file, cert_file and key_file, and the host's name."),
    (("WRONGTYPE",), "Another program uses these keys. Set another cluster.prefix."),
    (("read only",), "Point cluster.redis at the master, or set cluster.sentinels."),
    (("No master",), "Check cluster.sentinels, their password, and the master's name."),
)


class RedisConnection:
    def __init__(self, settings: ClusterSettings) -> None:
        self.settings = settings
        self._scripts: dict[str, Any] = {}
        self._secrets: set[str] = set()

    def __str__(self) -> str:
        return str(self.settings.redis)

    def key(self, name: str) -> str:
        return f"{self.settings.prefix}:{name}"

    def keys_under(self, start: str) -> list[str]:
        """The keys that exist, of those whose name begins so."""
        pattern = re.sub(r"[][*?\\]", r"\\\g<0>", self.key(start)) + "*"
        with self.talking() as client:
            return [key.decode() for key in client.scan_iter(pattern, 1000)]

    @contextmanager
    def talking(self) -> Iterator[Any]:
        """Gives the client. Whatever goes wrong with it, or with what it reads, is ClusterError."""
        try:
            yield self._client
        except redis.RedisError as error:
            raise ClusterError(self._explain(str(error))) from None
        except Invalid as error:
            raise ClusterError(
                f"{self}: holds damaged data ({error}). Run `spamfilter cluster reseed` on a node."
            ) from None

    def run(self, script: str, *arguments: bytes | str | int, more_keys: Any = ()) -> Any:
        """Runs Lua in which each of _KEYS is a variable, and `claim()` sets the format."""
        with self.talking() as client:
            if script not in self._scripts:
                self._scripts[script] = client.register_script(_PROLOGUE + script)
            return self._scripts[script]([*map(self.key, _KEYS), *more_keys], arguments)

    def close(self) -> None:
        if client := self.__dict__.pop("_client", None):
            client.close()
        self._scripts.clear()

    @cached_property
    def _client(self) -> Any:
        settings = self.settings
        assert settings.redis
        try:
            options = _TIMEOUTS | parse_url(settings.redis.text)  # type: ignore[no-untyped-call]
            if settings.password_file:
                options["password"] = _read_secret(settings.password_file)
            self._secrets |= {options.get("password", ""), options.get("ssl_password", "")}
            files = {
                "ssl_ca_certs": settings.ca_file,
                "ssl_certfile": settings.cert_file,
                "ssl_keyfile": settings.key_file,
            }
            options |= {name: str(path) for name, path in files.items() if path}
            # The callers try again, as only they know whether a write may be repeated.
            options |= {"protocol": 2, "retry": Retry(NoBackoff(), 0), "decode_responses": False}
            client = self._through_sentinels(options) if settings.sentinels else _direct(options)
            pool = client.connection_pool
            pool.connection_class(**pool.connection_kwargs)  # which checks the options
            return client
        except (TypeError, ValueError):
            raise ClusterError(f"{self}: cluster.redis has a wrong option after `?`.") from None

    def _through_sentinels(self, options: dict[str, Any]) -> Any:
        settings = self.settings
        assert settings.redis
        for name in ("host", "port", "connection_class"):
            options.pop(name, None)
        options["ssl"] = settings.redis.scheme == "rediss"
        theirs = {k: v for k, v in options.items() if k.startswith(("ssl", "socket_", "protocol"))}
        if settings.sentinel_password_file:
            theirs["password"] = _read_secret(settings.sentinel_password_file)
            self._secrets.add(theirs["password"])
        addresses = [(address.host, address.port) for address in settings.sentinels]
        sentinel: Any = redis.Sentinel
        master = settings.redis.host.partition(":")[0]
        return sentinel(addresses, sentinel_kwargs=theirs, **options).master_for(master)

    def _explain(self, cause: str) -> str:
        if cause.startswith("FORMAT "):
            return (
                f"{self}: holds a cluster in format {cause.split()[1][:20]}, and this version of "
                f"spamfilter knows format {FORMAT}. Upgrade spamfilter. Until then this node "
                "scans with what it has."
            )
        cure = next((cure for signs, cure in _CURES if any(sign in cause for sign in signs)), "")
        if cause.startswith("No master"):
            cause = cause.partition(" : ")[0]  # what follows is the repr of each connection
        for secret in filter(None, self._secrets):
            cause = cause.replace(secret, "***")  # a server may quote the command that it refuses
        cure = cure or "Check that it runs and can be reached."
        return f"{self}: {cause[:300].rstrip('. ')}. {cure}"


def _direct(options: dict[str, Any]) -> Any:
    return redis.Redis.from_pool(redis.ConnectionPool(**options))


def _read_secret(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig").strip()
    except OSError as error:
        raise ClusterError(f"{path}: {error.strerror}. The cluster's password is there.") from None
    except UnicodeDecodeError:
        raise ClusterError(f"{path}: not UTF-8 text. The cluster's password is there.") from None
