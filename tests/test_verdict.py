import pytest

from spamfilter.verdict import Hit, Verdict


@pytest.mark.parametrize(
    ("points", "counted"),
    [
        ({"BAYES_99": 4, "SPF_FAIL": 2}, 6),
        ({"DMARC_REJECT": 1, "DMARC_FORGED": 4, "SPF_FAIL": 1, "RDNS_NONE": 4.5}, 0),
        ({"DMARC_QUAR": 1, "DMARC_FORWARDED": 3, "BAYES_99": 7}, 7),
    ],
)
def test_a_dmarc_failure_does_not_count_towards_refusal(points, counted):
    hits = tuple(Hit(name, value, "") for name, value in points.items())
    assert Verdict(sum(points.values()), 5, hits).action_score == counted
