"""Greets the next hop as the relay would, and says QUIT."""

import asyncio
import os
from collections.abc import Iterator
from contextlib import suppress
from time import monotonic

from spamfilter.config import Config
from spamfilter.daemon.worker import mail_listeners
from spamfilter.doctor.listeners import TIMEOUT_SECONDS
from spamfilter.doctor.results import Diagnosis, note, ok, problem
from spamfilter.listeners.settings import ProxySettings
from spamfilter.relay.client import HopConnection, HopError
from spamfilter.relay.pool import Pool

_WITHOUT = {
    b"8BITMIME": "your mail server re-encodes 8-bit mail, which breaks DKIM signatures",
    b"SMTPUTF8": "mail with international addresses bounces",
    b"XFORWARD": "its log shows this filter in place of the originating client",
}


def check(config: Config) -> Iterator[Diagnosis]:
    for name, section in mail_listeners(config).items():
        if isinstance(section, ProxySettings):
            yield from _check(name, section)


def _check(name: str, settings: ProxySettings) -> Iterator[Diagnosis]:
    place = f"{name}.next_hop: {settings.next_hop}"
    try:
        hop = asyncio.run(_greet(name, settings))
    except HopError as error:
        yield problem(f"{place} will not take mail: {error}. Check the address, and its log.")
        return
    except TimeoutError:
        yield problem(f"{place} does not answer. Check the address, the firewall and its log.")
        return
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error
        yield problem(
            f"{place} cannot be reached: {cause}. Start the mail server's service for scored "
            "mail, or correct the address. `spamfilter init --dry-run` prints Postfix's lines."
        )
        return
    if hop.greeting.rstrip().endswith(b"MTP spamfilter"):
        yield problem(
            f"{place} is itself a spamfilter, so mail would loop or be scored twice. Set it to "
            "your mail server's re-injection port."
        )
        return
    yield ok(f"{place} speaks {'LMTP' if hop.lmtp else 'SMTP'}")
    for extension, effect in _WITHOUT.items():
        if extension not in hop.extensions and not (hop.lmtp and extension == b"XFORWARD"):
            yield note(f"{place} lacks {extension.decode()}, so {effect}. Turn it on there.")
    if 0 < hop.size_limit < settings.max_size_mb << 20:
        yield note(
            f"{place} takes at most {hop.size_limit:,} bytes, so the added headers can make a "
            "message too large. Lift the limit there: in Postfix, message_size_limit=0."
        )


async def _greet(name: str, settings: ProxySettings) -> HopConnection:
    deadline = monotonic() + min(settings.timeout, TIMEOUT_SECONDS)
    hop = await Pool(settings, name == "lmtp", report=lambda _: None).connect(deadline)
    with suppress(OSError, HopError):
        hop.write(b"QUIT\r\n")
        await hop.reply(deadline)
    hop.close()
    return hop
