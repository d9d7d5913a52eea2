"""From mail on disk to figures. It makes no DNS lookup, and opens nothing that was learned."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import TypeVar

from msgspec import structs

from spamfilter import scan
from spamfilter.attachments.opener import read_message
from spamfilter.checks.offline import offline_facts
from spamfilter.checks.own_names import OwnNames
from spamfilter.encoder.client import Encoder
from spamfilter.encoder.text import text_of
from spamfilter.errors import SpamfilterError
from spamfilter.evaluation.corpus import Corpus, Item
from spamfilter.evaluation.learners import ExaminedMessage
from spamfilter.evaluation.run import Run, RunPlan, RunResult
from spamfilter.facts import Envelope
from spamfilter.features.extract import extract
from spamfilter.mailfiles import Mail
from spamfilter.message.opened import with_files
from spamfilter.message.types import Message
from spamfilter.models.classifier import Document
from spamfilter.models.ensemble import Model
from spamfilter.ruleload.loader import load_rules
from spamfilter.training.parallel import ordered_map
from spamfilter.training.settings import SiteSettings

T = TypeVar("T")


def measure(corpus: Corpus, plan: RunPlan, site: SiteSettings) -> RunResult:
    """For example: `measure(from_index(index), RunPlan("split"), Config()).figures`."""
    _check(corpus, plan)
    run = Run(plan, corpus.classes, site.model, site.threshold, corpus.track)
    learns = plan.protocol != "untrained"
    examine = examiner(site, learns) if plan.classifier == "filter" else document
    result = run.on(examples(corpus, examine), len(corpus.items))
    result.figures["notes"] = corpus.notes + result.figures["notes"]
    return result


def default_classifier(corpus: Corpus) -> str:
    """The filter, unless the mail has other classes. A lone label among ham and spam is a slip."""
    counts = Counter(item.labels for item in corpus.items)
    others = [count for labels, count in counts.items() if labels not in (("ham",), ("spam",))]
    slips = len(others) < len(counts) and max(others, default=0) <= 1
    return "filter" if slips else "best"


def examples(corpus: Corpus, examine: Callable[[Message], T]) -> Iterator[ExaminedMessage[T]]:
    """Parsed and examined in other processes, a little ahead of the caller."""

    def example(pair: tuple[Item, Mail]) -> ExaminedMessage[T]:
        item, mail = pair
        message = read_message(mail.raw)
        return ExaminedMessage(
            item.name, item.labels, mail.time, message.identity, examine(message)
        )

    return ordered_map(example, corpus.read(), size=lambda pair: len(pair[1].raw))


def examiner(site: SiteSettings, learns: bool = True) -> Callable[[Message], scan.Evidence]:
    """All of a scan that needs no model, by the site's rules.

    If the run `learns`, the encoder reads every message, as it reads every lesson. Its reading
    still counts only where the verdict is in doubt.
    """
    encoder, untrained = None, Model(site.model)
    if site.model.encoder:
        encoder = Encoder(site.state_dir, site.model.encoder)
        encoder.read("Hello")  # figures without it would mislead, so a failure ends the run
    ruleset = load_rules(site.rules, cache=None)
    own_names = OwnNames(site.senders)

    def examine(message: Message) -> scan.Evidence:
        facts = own_names.checked(message, offline_facts(message, Envelope(), site.senders))
        evidence = scan.examine(message, facts, ruleset)
        if encoder and (learns or scan.weigh(evidence, untrained, site.threshold, 0).in_doubt):
            facts = structs.replace(evidence.facts, reading=encoder.read(text_of(message)))
            evidence = structs.replace(evidence, facts=facts)
        # These differ after delivery, so no model may use them, and they are costly to pass on.
        return structs.replace(evidence, message=structs.replace(message, raw=b"", fields=[]))

    return examine


def document(message: Message) -> Document:
    features = extract(with_files(message))
    return Document.of(features.ids, features.terms)


def _check(corpus: Corpus, plan: RunPlan) -> None:
    if plan.classifier == "filter" and not corpus.classes.ham_and_spam:
        item = next(item for item in corpus.items if item.labels not in (("ham",), ("spam",)))
        raise SpamfilterError(
            f"{item.place}: the label is {','.join(item.labels)[:60]!r}, and the filter knows only "
            "ham and spam. Correct it, or choose another classifier, such as --classifier svm."
        )
    if plan.labelled and (plan.classifier != "filter" or plan.protocol not in ("split", "kfold")):
        raise SpamfilterError("--labelled is for the filter, with --protocol split or kfold.")
    if plan.labelled and plan.selections[1:]:
        raise SpamfilterError(
            "--labelled makes a comparison of its own. Give one --select at most."
        )
