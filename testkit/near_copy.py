"""A message as its sender would send it again, to someone else."""

import re


def near_copy(raw: bytes, spam: bool) -> bytes:
    """With another recipient, date, id, sender address, greeting and tracking codes."""
    head, _, body = raw.replace(b"\r\n", b"\n").partition(b"\n\n")
    for name, value in (
        (b"To", b"Another Reader <another.reader@example.net>"),
        (b"Date", b"Tue, 5 Jan 2027 11:22:33 +0000"),
        (b"Message-ID", b"<another.copy@example.org>"),
    ):
        head = re.sub(rb"(?im)^%b:.*(?:\n[ \t].*)*" % name, name + b": " + value, head)
    # A ham correction covers only its own From domain.
    address = rb"\1someone.else@" + (b"example.com" if spam else rb"\2")
    head = re.sub(rb"(?im)^(From:.*?)[\w.+=-]+@([\w.-]+)", address, head)
    body = re.sub(rb"(https?://[\w.-]+/)(?=[\w~])", rb"\1t/x7Kq93Zp/", body)
    if not re.search(rb"(?im)^content-(?:type:\s*multipart|transfer-encoding:\s*base64)", head):
        body = b"Dear Another Reader,\n\n" + body
    return head + b"\n\n" + body
