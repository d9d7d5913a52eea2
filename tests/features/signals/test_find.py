import pytest
from hypothesis import given
from hypothesis import strategies as st

from spamfilter.features.signals.find import NAMES, find_signals
from spamfilter.message.parse import parse
from spamfilter.rules.examples import compose
from spamfilter.rules.rule import Example

RECEIVED = "from {} ({} [11.22.33.44]) by mx.example.net with {}; Mon, 6 Jan 2025 10:18:00 +0100"


def signals(**parts):
    return find_signals(parse(compose(Example(**parts))))


def arrived(helo="a.example.org", name="a.example.org", protocol="ESMTP"):
    return {"Received": RECEIVED.format(helo, name, protocol)}


@pytest.mark.parametrize(
    ("sender", "poses"),
    [
        ("PayPal <a@example.org>", True),
        ("P a y P a l <a@example.org>", True),
        ("PayPaI_Support <a@example.org>", True),
        ("Ámázón <a@example.org>", True),
        ("𝐍𝐞𝐭𝐟𝐥𝐢𝐱 <a@example.org>", True),
        ("GmailSupportTeam <a@example.org>", True),
        ("Bank of America Alerts <a@example.org>", True),
        ("Apple Support <someone@icloud.com>", True),
        ("ING <a@examplemarketing.com>", True),
        ("PayPal <a@paypal.xyz>", True),
        ("PayPal <a@paypal.support>", True),
        ("MetaMask <a@metamask.firebaseapp.com>", True),
        ("Microsoft <a@microsoft.onmicrosoft.com>", True),
        ("Document via DocuSign <a@example.org>", True),
        ("Ann Lee via DocuSign <dse@docusign.net>", False),
        ("Amazon <a@marketplace.amazon.co.jp>", False),
        ("Yahoo <a@cc.yahoo.com>", False),
        ("Orange <noreply@orange.fr>", False),
        ("Apple Card <a@post.applecard.apple>", False),
        ("Walmart <walmart@myworkday.com>", False),
        ("HMRC <a@tax.service.gov.uk>", False),
        ("Ann Norton <a@example.org>", False),
        ("Orange County Library <a@example.org>", False),
    ],
)
def test_a_name_poses_as_a_brand_only_from_an_address_that_is_not_the_brands(sender, poses):
    assert ("header:name_poses_as_brand" in signals(sender=sender)) == poses


@pytest.mark.parametrize(
    ("signal", "shown", "clean"),
    [
        ("header:client_unnamed", arrived(name="unknown"), arrived()),
        ("header:client_unnamed", arrived(name="unknown"), arrived("pc", "unknown", "ESMTPSA")),
        ("header:helo_other_address", arrived(helo="[11.0.0.1]"), arrived(helo="[11.22.33.44]")),
        ("header:helo_other_domain", arrived(helo="b.example.com"), arrived(helo="b.example.org")),
        ("header:date_invalid", {"Date": "31 Feb 2025 10:00 +0000"}, {"Date": "6 Jan 25 9:05 GMT"}),
        ("header:date_invalid", {"Date": "6 Jan 0102 10:00 +0000"}, {"Date": ""}),
        ("header:date_wrong_weekday", {"Date": "Tue, 6 Jan 2025 10:00:00 +0000"}, {}),
        ("header:id_other_domain", {"Message-ID": "<1@example.com>"}, {}),
        ("header:id_added_on_arrival", arrived() | {"Message-ID": "<1@mx.example.net>"}, arrived()),
    ],
)
def test_header_signals(signal, shown, clean):
    assert signal in signals(headers=shown)
    assert signal not in signals(headers=clean)


@pytest.mark.parametrize(
    ("url", "strange"),
    [
        ("https://other.test/", True),
        ("https://example.pages.dev/", True),
        ("https://sites.google.com/view/a", True),
        ("https://example-mail.com/", False),
        ("https://u1.ct.sendgrid.net/ls/click", False),
        ("https://www.youtube.com/watch", False),
    ],
)
def test_links_lead_elsewhere_unless_to_the_sender_or_a_known_site(url, strange):
    assert ("formatting:links_all_elsewhere" in signals(url=(url,))) == strange


def test_the_recipient_is_found_in_a_link_in_base64():
    found = signals(url=("https://other.test/#cmVhZGVyQGV4YW1wbGUubmV0",))
    assert "formatting:link_fragment_has_recipient" in found


def test_a_hidden_copy_of_shown_text_is_no_filler():
    text = "Our spring range has arrived with coats and boots in every size and colour " * 5
    hidden = f'<div style="display:none">{text}</div>'
    assert "formatting:hidden_filler" in signals(html=f"{hidden}<p>Claim now</p>")
    assert "formatting:hidden_filler" not in signals(html=f"{hidden}<p>{text}</p>")


@pytest.mark.parametrize(
    ("fields", "repeated"),
    [
        ("From Date From", "from"),
        ("Date Subject Date Subject Subject", "subject"),
        ("From X-From To To", None),
    ],
)
def test_the_field_repeated_most_is_named(fields, repeated):
    message = parse("".join(f"{field}: x\n" for field in fields.split()).encode())
    assert find_signals(message).get("header:field_repeated") == repeated


def test_running_past_a_limit_is_a_signal():
    assert "limit:long_text" in signals(body="word " * 100_000)


def test_delivery_changes_no_signal():
    sent = compose(Example(sender="DHL <a@example.icu>", headers=arrived(name="unknown")))
    delivered = (
        b"Return-Path: <a@example.icu>\nDelivered-To: reader@example.net\nX-Spam-Flag: YES\n"
        b"Received: from mx (localhost [127.0.0.1]) by mx.example.net; 1 Jan 2030 1:00 +0000\n"
    ) + sent.replace(b"Subject: ", b"Subject: ***SPAM*** ")
    assert find_signals(parse(delivered)) == find_signals(parse(sent.replace(b"\n", b"\r\n")))


PIECES = [*'<>@.,;:"-_#/ 01aI\u200b\u0430\u0301𝐚楽©', "xn--", "paypal", "via", "com", "http://"]
odd = st.lists(st.sampled_from(PIECES), max_size=25).map("".join)


@given(odd, odd, odd, odd, odd)
def test_any_mail_gives_only_known_signals_with_short_excerpts(sender, to, subject, host, text):
    found = signals(
        sender=sender,
        to=to,
        reply_to=text,
        subject=subject,
        headers=arrived(host, host) | {"Date": text, "Message-ID": subject},
        html=f'{text}<a href="http://{host}">www.{text}</a><img src="http://{to}">',
        attachment=(text.replace("/", ""),),
    )
    assert found.keys() <= NAMES
    assert all(len(excerpt) < 400 for excerpt in found.values())
