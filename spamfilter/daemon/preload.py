"""Loads all that mail may need, before the supervisor forks.

A file that is opened later fails when descriptors run out, and after an upgrade it is another
version's. What is loaded here is also shared, not held once in each worker.
"""

import concurrent.futures.thread  # noqa: F401  # asyncio imports it at first use
import encodings.idna  # noqa: F401  # for the next hop's name
from importlib import import_module

from spamfilter.checks.antivirus import check  # noqa: F401  # for a worker's start
from spamfilter.config import Config
from spamfilter.daemon.wiring import make_pipeline
from spamfilter.facts import Envelope
from spamfilter.message import parse
from spamfilter.rules import merge  # noqa: F401  # for a reload
from spamfilter.rules.ruleset import Ruleset
from spamfilter.sandbox import helper  # noqa: F401

_FIRST_MESSAGE = (
    b"From: Ann <ann@example.org>\nSubject: =?utf-8?q?caf=C3=A9?=\nContent-Type: text/html\n\n"
    b'<p>See <a href="https://www.example.org/">the menu</a>.</p>\n'
)

parse.preload()


def preload(config: Config, ruleset: Ruleset) -> None:
    """The part that depends on the settings."""
    if config.dns.enabled:
        import_module("spamfilter.checks.online")
        import_module("dns.asyncresolver")
        import_module("dns.asyncbackend").get_backend("asyncio")
        import_module("dns.rdata").load_all_types()
    make_pipeline(config, ruleset).process_offline(_FIRST_MESSAGE, Envelope(), "start")
