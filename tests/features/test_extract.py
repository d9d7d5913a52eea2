import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spamfilter.features import hash_space
from spamfilter.features.extract import MAX_FEATURES, extract
from spamfilter.features.tokens import tokenise
from spamfilter.message.parse import parse

MAIL = """\
Received: from relay.example.org (out.example.org [192.0.2.7])
\tby mx.example.net (Postfix) with ESMTP id 4F2A; Mon, 4 Jan 2027 10:00:00 +0000
From: Shop <news@shop.example.org>
Reply-To: help@example.com
Subject: Winter sale
X-Mailer: Sender 2.1
Content-Type: text/html; charset=utf-8

<p>{}</p><a href="https://www.example.com/coats">Coats</a>
"""


def features(body="Warm coats", findings=()):
    return extract(parse(MAIL.format(body).encode()), findings)


def named(found):
    """Each feature's name, and its group."""
    return {
        found.name(at): next(group for group, span in hash_space.GROUPS.items() if id_ in span)
        for at, id_ in enumerate(found.terms.tolist())
    }


def words(body):
    return {name for name in named(features(body)) if name.startswith("body.word:")}


@pytest.mark.parametrize(
    ("name", "group"),
    [
        ("client.address:192.0.2.7", "header"),
        ("client.address:192.0.2.0/24", "header"),
        ("client.helo:relay.example.org", "header"),
        ("from:shop", "header"),
        ("from.sender:example.org", "header"),
        ("reply-to.domain:example.com", "header"),
        ("x-mailer:sender", "header"),
        ("lookup.result:spf:pass", "header"),
        ("mime.part:text/html", "formatting"),
        ("html.tag:p", "formatting"),
        ("body.word:warm", "body"),
        ("body.word:winter", "body"),
        ("link.host:example.com", "body"),
    ],
)
def test_features_have_names_and_groups(name, group):
    assert named(features(findings=["spf:pass"]))[name] == group


@pytest.mark.parametrize(
    "disguised", ["VIAGRA", "vi\u200bagra", "viаgrа", "𝐯𝐢𝐚𝐠𝐫𝐚", "vi<b>ag</b>ra"]
)
def test_a_disguised_word_is_the_word(disguised):
    assert "body.word:viagra" in words(disguised)


def test_words_in_any_script():
    assert {"body.word:скидка", "body.word:免", "body.word:费"} <= words("«Скидка» 免费。")


def test_hidden_text_is_not_learned():
    assert words('Warm <span style="display:none">meeting agenda</span>') == words("Warm")


def test_the_end_of_a_long_text_is_read():
    assert "body.word:jackpot" in words("filler " * 50_000 + "jackpot ")


def test_delivery_changes_no_feature():
    sent = MAIL.format("Warm coats")
    delivered = (
        "Return-Path: <news@shop.example.org>\nDelivered-To: you@example.net\n"
        "Received: from localhost (localhost [127.0.0.1]) by mx.example.net with ESMTP id 9\n"
        "X-Spam-Flag: YES\n" + sent
    )
    at_the_proxy = extract(parse(sent.replace("\n", "\r\n").encode()))
    assert np.array_equal(at_the_proxy.ids, extract(parse(delivered.encode())).ids)


def test_features_are_capped():
    draw = random.Random(0)
    head = "".join(f"X-{n}: {draw.randbytes(90).hex(' ', 3)}\n" for n in range(200))
    body = "".join(chr(draw.randrange(0x4E00, 0x9FFF)) for _ in range(50_000))
    raw = f"{head}Content-Type: text/plain; charset=utf-8\n\n{body}".encode()
    assert len(extract(parse(raw)).ids) == MAX_FEATURES


def test_the_hashes_are_part_of_the_stored_format():
    assert tokenise(b"subject free money").hashes.tolist() == [2357810512, 3714943604, 799475148]


@given(st.lists(st.lists(st.text("abcé", min_size=1), min_size=1), min_size=1))
def test_a_hash_depends_on_the_field_and_the_word_alone(lines):
    hashes = tokenise("\n".join("  ".join(line) for line in lines).encode()).hashes
    alone = [tokenise(f"{line[0]} {word}".encode()).hashes[1] for line in lines for word in line]
    assert hashes.tolist() == alone


@given(st.binary(max_size=500))
def test_any_bytes_give_sorted_distinct_ids_with_names(raw):
    found = extract(parse(raw))
    assert (np.diff(found.ids.astype(np.int64)) > 0).all() and found.ids[-1] < hash_space.SIZE
    assert set(found.terms.tolist()) <= set(found.ids.tolist())
    assert named(found)
