"""A message made of one HTML part."""

from spamfilter.message.parse import parse


def page(markup):
    return parse(b"Content-Type: text/html; charset=utf-8\n\n" + markup.encode())
