import pytest

from benchmarks import accuracy
from testkit import needs


@pytest.mark.parametrize("corpus", accuracy.LARGE)
def test_accuracy_after_bulk_training(corpus):
    needs.corpus(corpus)
    figures = accuracy.ours(accuracy.messages(corpus), "bulk")
    accuracy.evidence_of.cache_clear()
    assert figures["one_minus_roca_pct"] <= 0.3
    assert figures["ham_flagged_pct"] <= 0.5
    assert figures["spam_missed_pct"] <= 15
