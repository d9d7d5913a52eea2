import base64
import codecs

import pytest
import webencodings

from spamfilter.message.identity import identify
from spamfilter.message.parse import parse


def labelled(label, data, kind="plain"):
    head = f'Content-Type: text/{kind}; charset="{label}"\nContent-Transfer-Encoding: base64\n\n'
    return parse(head.encode() + base64.encodebytes(data))


def word(label, data):
    return b"=?%b?b?%b?=" % (label.encode(), base64.b64encode(data))


def test_every_label_that_browsers_know_is_read():
    for label, name in webencodings.LABELS.items():
        if name in ("replacement", "x-user-defined"):
            assert labelled(label, b"some words").text == "some words", label
            continue
        codec = webencodings.lookup(label).codec_info.name
        letters = "éłдλשعก日한ş".encode(codec, "ignore").decode(codec)
        data = f"a {letters}".encode(codec)
        message = labelled(label, data)
        assert letters and (message.text, message.defects) == (f"a {letters}", set()), label
        assert parse(b"Subject: " + word(label, data)).subject == f"a {letters}", label


@pytest.mark.parametrize(
    ("label", "codec", "text"),
    [
        ("utf-7", "utf-7", "né"),
        ("unicode-1-1-utf-7", "utf-7", "né"),
        ("utf-32", "utf-32", "né😀"),
        ("iso-2022-kr", "iso2022_kr", "한국"),
        ("hz-gb-2312", "hz", "中文"),
        ("iso-2022-jp", "iso2022_jp_1", "丂あ"),
        ("iso-2022-jp-2", "iso2022_jp_2", "한あ"),
        ("cp850", "cp850", "né"),
        ("cp936", "gbk", "中文"),
        ("us-ascii", "utf-8", "né"),
        ("unicode", "utf-8", "né à Paris"),
    ],
)
def test_labels_that_mail_reads_and_browsers_do_not(label, codec, text):
    message = labelled(label, text.encode(codec))
    assert (message.text, message.defects) == (text, set())


@pytest.mark.parametrize("label", ["utf-16", "utf-16be", "utf-8", "utf-7", "koi8-r", "utf-32", ""])
@pytest.mark.parametrize("codec", ["utf-8", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("kind", ["plain", "html"])
def test_a_byte_order_mark_outranks_any_label(label, codec, kind):
    assert labelled(label, "\ufeffnée да".encode(codec), kind).text == "née да"


@pytest.mark.parametrize(
    ("label", "data", "text"),
    [
        ("euc-jp", b"\xad\xa1\xa4\xa2\xa4\xa4", "①あい"),
        ("eucjp", b"\xad\xea\xf9\xa1\xa4\xa2", "㈱纊あ"),
        ("iso-2022-jp", b'\x1b$B-!$"\x1b(I1\x1b(B', "①あｱ"),
        ("shift_jis", b"\x87\x40\x82\xa0", "①あ"),
        ("gb2312", b"\x80\xa2\xd9\xd6\xd0", "€①中"),
        ("big5", b"\xa3\xe1\xc6\xa1\xa4\xa4", "€①中"),
    ],
)
def test_characters_that_vendors_added(label, data, text):
    message = labelled(label, data)
    assert (message.text, message.defects) == (text, set())


@pytest.mark.parametrize(
    ("label", "bad"),
    [
        ("euc-jp", b"\xa9\xa1"),
        ("euc-jp", b"\xff"),
        ("shift_jis", b"\x85\x9f"),
        ("cp932", b"\x85\x9f"),
        ("gbk", b"\xff"),
        ("big5", b"\x81\xa1"),
        ("euc-kr", b"\xc9\xa1"),
        ("iso-2022-jp", b"\xff"),
        ("iso-2022-jp", b"\x1b"),
    ],
)
def test_what_a_charset_lacks_does_not_garble_the_rest(label, bad):
    message = labelled(label, bad + "日本人".encode(label))
    assert (message.text, message.defects) == ("\ufffd日本人", {"bad_charset"})


def test_neighbouring_words_in_iso_2022_jp():
    one = word("iso-2022-jp", "日本".encode("iso2022_jp"))
    message = parse(b"Subject: %b %b\n\n" % (one, one))
    assert (message.subject, message.defects) == ("日本日本", set())


@pytest.mark.parametrize(
    ("label", "start", "codec"),
    [
        ("", "<meta charset=koi8-r>", "koi8-r"),
        ("us-ascii", "<META HTTP-EQUIV='content-type' content='text/html; charset=x-gbk'>", "gbk"),
        ("nonsense", "<meta name=a><meta charset='x-cp1251'/>", "cp1251"),
        ("", f"<!-- <meta charset=gbk> {'a' * 5000} --><meta charset=koi8-r>", "koi8-r"),
        ("", "<meta charset=iso-2022-jp>", "iso2022_jp"),
        ("windows-1251", "<meta charset=koi8-r>", "cp1251"),
        ("", "<meta charset=utf-16>", "utf-8"),
        ("", "<meta charset=iso-2022-kr>", "utf-8"),
        ("", "<meta charset=iso-8859-1>", "utf-8"),
    ],
    ids=lambda value: value[:30],
)
def test_a_page_may_name_its_own_charset(label, start, codec):
    assert labelled(label, f"{start}привет".encode(codec), "html").text == "привет"


# As version 1 of the identity has them, which stored lessons are filed under.
@pytest.mark.parametrize(
    ("subject", "identity"),
    [
        (word("x-gbk", b"\xd6\xd0"), "0e59f8d771db45264bdc8069bb488529"),
        (word("x-cp1251", b"\xe4\xe0"), "498c1b2cbc87cfbf71aeca4a6a6a4a8f"),
        (word("euc-jp", b"\xad\xa1\xa4\xa2"), "cd7e9c157ef66fa670d97de374bd4670"),
        (word("iso-2022-jp", b"\x1b$B-!!A\x1b(B"), "1db8e65ace15ceaa9dce803b483db9cf"),
        (word("utf-16", codecs.BOM_UTF8 + b"words"), "bb0624d4db3991db95c54106b2db3566"),
        (word("utf-8", codecs.BOM_UTF8 + b"words"), "37ec2cb4da9ddd8a52c007201b27d152"),
        (word("iso-8859-1", b"\x81\xe9"), "36d3c3552988733d9165ba2641a2ef2c"),
        (b"\x81\xe9", "36d3c3552988733d9165ba2641a2ef2c"),
        (codecs.BOM_UTF16_LE + b"ab", "1e97f8860559f4fb1d536eafcad1ee13"),
    ],
)
def test_identity_does_not_follow_how_a_subject_is_read(subject, identity):
    raw = b"Subject: " + subject + b"\n\nText"
    assert parse(raw).identity.hex() == identify(raw).hex() == identity
