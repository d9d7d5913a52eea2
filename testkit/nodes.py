"""Nodes of a cluster that take a step only when told to, and checks that nodes agree."""

from spamfilter.cluster import journal
from spamfilter.cluster.sync import Member
from spamfilter.config import Config
from spamfilter.store import model_reader, state_files
from spamfilter.store.cluster_settings import ClusterSettings, RedisUrl
from spamfilter.store.ledger import peek
from spamfilter.training.learner import Learner
from testkit.lessons import same_model


def site(state, url, cluster=None, **settings):
    section = ClusterSettings(RedisUrl(url), **{"name": state.name} | (cluster or {}))
    return Config(state_dir=state, cluster=section, **settings)


def node(state, url, cluster=None, **settings):
    return Member(site(state, url, cluster, **settings))


def learner(config):
    return Learner(config, Member(config))


def labels(writer):
    return dict(writer.ledger.database.execute("SELECT identity, spam FROM lessons"))


def published(state):
    return model_reader.load(state / state_files.MODEL_FILE)[1]


def agree(*states):
    """Whether these states are at one place, with all of it published, and with one model."""
    found = [peek(state, lambda it: (journal.place(it), it.position())) for state in states]
    if None in found or len(set(found)) > 1:
        return False
    if not all((state / state_files.MODEL_FILE).exists() for state in states):
        return False
    loaded = [model_reader.load(state / state_files.MODEL_FILE) for state in states]
    return all(
        header.position == found[0][1] and same_model(model, loaded[0][1])
        for header, model in loaded
    )


def settle(*nodes):
    """Lets each take its turns, checks that all then agree, and gives their labels."""
    for _ in range(3):
        level = [each.sync() for each in nodes]
    assert all(level)
    first, *others = nodes
    for other in others:
        assert other.place() == first.place()
        assert labels(other) == labels(first)
        assert same_model(published(other.state_dir), published(first.state_dir))
    return labels(first)
