"""Settings in, a pipeline out. The workers and the commands that scan are all put together here."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any, TypeAlias

from spamfilter.checks.offline import offline_facts
from spamfilter.cluster.correspondents import written_to
from spamfilter.config import Config
from spamfilter.errors import SpamfilterError
from spamfilter.facts import Envelope
from spamfilter.outcome import ScanOutcome
from spamfilter.pipeline import Lookup, Pipeline
from spamfilter.policy import Policy
from spamfilter.ruleload.loader import load_rules
from spamfilter.rules.ruleset import Ruleset
from spamfilter.store.lists_file import ListsReader
from spamfilter.store.model_reader import ModelReader
from spamfilter.store.own_domains import OwnDomains

if TYPE_CHECKING:
    from spamfilter.checks.antivirus.check import VirusCheck
    from spamfilter.checks.runner import Checker
    from spamfilter.encoder.client import Encoder

Process: TypeAlias = Callable[[bytes, Envelope, str], ScanOutcome]


def load_ruleset(config: Config) -> Ruleset:
    return load_rules(config.rules, config.state_dir / "cache")


def make_checker(config: Config) -> "Checker":
    """Call it inside the running loop."""
    from spamfilter.checks.runner import Checker  # asyncio is slow to import

    return Checker(config.dns, config.senders, written_to(config))


def make_virus_check(config: Config, blocking: bool = False) -> "VirusCheck | None":
    if not (config.antivirus.clamd or config.antivirus.refuse_attachments):
        return None
    from spamfilter.checks.antivirus.check import VirusCheck  # asyncio is slow to import

    return VirusCheck(config.antivirus, blocking)


def make_encoder(config: Config) -> "Encoder | None":
    if not config.model.encoder:
        return None
    from spamfilter.encoder.client import Encoder

    return Encoder(config.state_dir, config.model.encoder)


def make_pipeline(config: Config, ruleset: Ruleset, **options: Any) -> Pipeline:
    """`options` are Pipeline's keyword arguments."""
    return Pipeline(
        ruleset,
        ModelReader(config.state_dir, config.model),
        Policy(config.policy, config.threshold, config.senders.allow, config.senders.block),
        partial(offline_facts, senders=config.senders, written_to=written_to(config)),
        config.senders,
        own_domains=OwnDomains(config.state_dir),
        lists=ListsReader(config.state_dir, config.learning.addresses),
        log_addresses=config.log.addresses,
        **options,
    )


@contextmanager
def open_scanner(config: Config, dns: bool, clues: int = 0) -> Iterator[tuple[Pipeline, Process]]:
    """A pipeline that records nothing, and its `process` for code with no event loop."""
    if dns and not config.dns.enabled:
        raise SpamfilterError("lookups are off. Set dns.enabled to true, or leave out --dns.")
    viruses = make_virus_check(config, blocking=True)
    assemble = partial(
        make_pipeline, config, load_ruleset(config), clues=clues, virus_check=viruses
    )
    with ExitStack() as stack:
        if viruses:
            stack.callback(viruses.close)
        if encoder := make_encoder(config):
            stack.callback(encoder.close)
            assemble = partial(assemble, encoder=encoder.ask)
        if not dns:
            pipeline = assemble()
            yield pipeline, pipeline.process_offline
            return

        import asyncio

        runner = stack.enter_context(asyncio.Runner())

        async def connect() -> Lookup:
            checker = make_checker(config)
            stack.callback(lambda: runner.run(checker.close()))
            await checker.probe()
            return checker.facts

        pipeline = assemble(lookup=runner.run(connect()))
        yield pipeline, lambda *arguments: runner.run(pipeline.process(*arguments))
