"""All sets as one stream in date order, online: do the rules and the models each earn their share?

python -m benchmarks.accuracy_joined
"""

from collections import defaultdict
from email.utils import mktime_tz, parsedate_tz

from benchmarks.accuracy import LARGE, THRESHOLD, OurPlayer, cell, evidence_of, row
from benchmarks.accuracy_peers import messages
from benchmarks.peers.scores import Figures, Message, Score, metrics
from spamfilter import scan
from spamfilter.models.settings import ModelSettings
from testkit.corpora import LIST_SETS

# Not modern-spam, which any model tells from modern-ham by how the two were collected.
SETS = (*LARGE, *LIST_SETS, "modern-mixed", "modern-ham", "scams", "shop-ham")
_SITE_MODELS = ("BAYES_", "SVM_", "SPAM_PASSAGE")


def joined() -> list[Message]:
    """Each message once. A set keeps its own order, as spammers forge dates."""
    dated: dict[bytes, tuple[int, Message]] = {}
    for name in SETS:
        mail = messages(name)
        fields = (evidence_of(each).message.headers.get("date", "") for each in mail)
        dates = sorted(map(mktime_tz, filter(None, map(parsedate_tz, fields))))
        for at, message in enumerate(mail):
            date = dates[at * len(dates) // len(mail)]
            dated.setdefault(evidence_of(message).message.identity, (date, message))
    return [message for _, message in sorted(dated.values(), key=lambda pair: pair[0])]


def weighings(mail: list[Message]) -> dict[str, Figures]:
    """The filter's figures, and those of other sums of the same tests."""
    player = OurPlayer(ModelSettings())
    scores: dict[str, list[Score]] = defaultdict(list)
    for message in mail:
        evidence = evidence_of(message)
        plain = scan.weigh(evidence, player.learner.model, THRESHOLD, 0, plain=True)
        rules = {hit.name for hit in evidence.hits}
        sums = {
            "The filter": player.score(message)[0],
            "With the rules' points halved": plain.score
            - sum(hit.points for hit in plain.hits if hit.name in rules) / 2,
            "The site's models alone": sum(
                hit.points for hit in plain.hits if hit.name.startswith(_SITE_MODELS)
            ),
        }
        for name, score in sums.items():
            verdict = "spam" if score >= THRESHOLD else "ham"
            scores[name].append(Score(message.name, message.label, score, verdict))
        player.learn([(message, message.label)])
    return {name: metrics(each) for name, each in scores.items()}


def main() -> None:
    mail = joined()
    row(f"{len(mail):,} messages, online", "1-ROCA / ham flagged / spam missed")
    row("---", "---")
    for name, figures in weighings(mail).items():
        row(name, cell(figures))


if __name__ == "__main__":
    main()
