import pytest

from spamfilter.message.domains import registered_domain


@pytest.mark.parametrize(
    ("host", "domain"),
    [
        ("Mail.Example.ORG.", "example.org"),
        ("a.b.example.co.uk", "example.co.uk"),
        ("a.shop.github.io", "shop.github.io"),
        ("a.b.unlisted", "b.unlisted"),
        ("a.b.c.kobe.jp", "b.c.kobe.jp"),  # a wildcard
        ("a.city.kobe.jp", "city.kobe.jp"),  # and its exception
        ("a.b.xn--55qx5d.cn", "b.xn--55qx5d.cn"),
        ("co.xn---55qx5d.cn", "xn---55qx5d.cn"),
        ("a.xn--4ca.co.uk", "xn--4ca.co.uk"),
        ("a.b.xn--co-.uk", "xn--co-.uk"),  # which decodes to co, but is another name
        ("a.xn--9999999999.example.org", "example.org"),
        ("a.b.\u516c\u53f8.cn", "b.\u516c\u53f8.cn"),
        ("c.kobe.jp", "c.kobe.jp"),
        ("a..example.org", "a..example.org"),
        ("192.0.2.1", "192.0.2.1"),
        ("[192.0.2.1]", "[192.0.2.1]"),
        ("", ""),
    ],
)
def test_the_registered_domain_is_one_label_below_the_public_suffix(host, domain):
    assert registered_domain(host) == domain
