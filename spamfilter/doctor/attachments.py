"""Whether a helper process can start here and read a file."""

from collections.abc import Iterator
from contextlib import closing

from msgspec import msgpack

from spamfilter.attachments.contents import Request
from spamfilter.attachments.opener import PATIENT_SECONDS, new_helper
from spamfilter.config import Config
from spamfilter.doctor.results import Diagnosis, ok, problem
from spamfilter.sandbox.helper import HelperError


def check(_: Config) -> Iterator[Diagnosis]:
    try:
        with closing(new_helper()) as helper:
            request = Request("", "", "", memoryview(b"<html>Hello"))
            helper.call(msgpack.encode(request), PATIENT_SECONDS)
    except HelperError as error:
        cure = "Install the filter again, and allow it to set a seccomp filter."
        yield problem(f"none is read, as their helper process fails: {error}. {cure}")
    else:
        yield ok("a confined helper process reads them")
