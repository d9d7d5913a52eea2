from spamfilter.monitoring import metrics
from spamfilter.web.views import health


def test_each_trouble_gauge_has_its_words():
    assert {f"spamfilter_{name}" for name in health._TROUBLES} == {g.name for g in metrics.TROUBLES}
