"""What operators write, and what is stored or shared. Each may refuse, but only in its own way."""

import bz2
import gzip
import io
import os
from functools import cache
from unittest.mock import patch

import msgspec
import numpy as np
import xxhash
import yaml
import zstandard

from benchmarks.faults.fuzz.target import as_file, scratch, target
from spamfilter import config
from spamfilter.cluster import entries, verdict_store, verdicts
from spamfilter.cluster.errors import Invalid
from spamfilter.doctor import clamd
from spamfilter.doctor.postfix import postconf
from spamfilter.errors import SpamfilterError
from spamfilter.mailfiles import folders, read_index, reading
from spamfilter.models.ensemble import Model
from spamfilter.models.settings import ModelSettings
from spamfilter.quarantine import entry
from spamfilter.ruleload.loader import SHIPPED, compile_rule_files, read_rule_files
from spamfilter.rules import meta_parser
from spamfilter.rules.hyperscan import translate
from spamfilter.rules.merge import RuleFiles
from spamfilter.sa_import.run import convert
from spamfilter.settings.address import Address
from spamfilter.settings.yamlfile import YamlFile
from spamfilter.store import model_file, sample_codec
from spamfilter.store.changes import Vote
from spamfilter.training.imap import accounts
from spamfilter.training.imap.accounts import ImapTrouble
from testkit import lessons

MBOX = b"From a Fri Jan  1 00:00:00 2027\nSubject: a\n\n>From b\n\n" * 2
CLEARLY = (SpamfilterError,)


@cache
def _shipped() -> RuleFiles:
    return read_rule_files([SHIPPED / "test.yaml"])


def _text(data: bytes) -> str:
    return data.decode(errors="replace")


@target(b"(A or B_1) and not (C and not D)", refusals=(ValueError,))
def rule_conditions(data: bytes) -> None:
    meta_parser.parse(_text(data))


@target(
    "^\\b(?:v[i1í]a+gra|\\d{2,5}?\\s*€|[^a-z\\W].)\\b$".encode(),
    rb"(?s:\x41\u00e9)\S{3,}\.(com|[\w-]+)",
    refusals=(ValueError,),
)
def rule_patterns(data: bytes) -> None:
    for options in ({}, {"case": True, "raw": True}, {"field": "subject"}):
        translate.translate(_text(data), **options)


@target(
    b"AA:\n  points: 1.5\n  description: a\n  body: [b+c, '\\d']\n  hit: bc\n  miss: x\n"
    b"BB: {points: -1, description: b, when: not AA and CC}\n"
    b"CC: {points: 1, description: c, feature: 'limit:depth'}\n",
    refusals=CLEARLY,
)
def rule_files(data: bytes) -> None:
    compile_rule_files(RuleFiles([], [[YamlFile.read(as_file(data))]]), None)


@target(
    b"workers: 2\nthreshold: 5e0\nstate_dir: ~/s\nsmtp: &a {listen: '[::1]:25', allow: [10.0.0.1]}"
    b"\nlearning:\n  ham: [a/*]\nsenders: {allow: ['*@example.org', 192.0.2.0/24]}\n"
    b"dns: {lists: [spamcop]}\ncluster: {redis: 'redis://u:p@localhost:1/0'}\n",
    refusals=CLEARLY,
)
def settings(data: bytes) -> None:
    config.load(as_file(data))


@target(
    b"required_score 5.5\nwhitelist_from *@example.org\ntrusted_networks 10.1. 192.0.2.0/24\n"
    b"rewrite_header Subject [SPAM]\nifplugin X\nheader AA From:addr !~ /a\\@b\\z/i\nendif\n"
    b"body __B m{(?:c|[[:alpha:]])\\x{41}}x\nuri CC /d/\nmeta DD (AA + __B + CC > 1) && !CC\n"
    b"score DD 1 2 3 (4)\ndescribe DD e \\# f\nheader EE exists:X-A\n",
    refusals=CLEARLY,
)
def local_cf(data: bytes) -> None:
    with patch("spamfilter.sa_import.run.read_rule_files", lambda _: _shipped()):
        result = convert([as_file(data)])
    # What was written must load.
    try:
        YamlFile(yaml.safe_dump(result.settings), "imported").convert(config.Config)
    except SpamfilterError as error:
        raise AssertionError(error) from None


@target(b"\xef\xbb\xbfham input\r\n# a\n\nSPAM\t./input\n", refusals=CLEARLY)
def indexes(data: bytes) -> None:
    read_index(as_file(data))


@target(MBOX, gzip.compress(MBOX, mtime=0), bz2.compress(MBOX), zstandard.compress(MBOX))
def mail_files(data: bytes) -> None:
    assert list(reading.read_file(as_file(data)))


@target(b".INBOX.&BCEEPwQwBDw-.a&-b:2,ST")
def folder_names(data: bytes) -> None:
    folders.role(os.fsdecode(data))
    folders.flags(os.fsdecode(data))


@target(b"\xef\xbb\xbf# logins\r\nann\r\n\tbob@example.net\n", refusals=(ImapTrouble,))
def imap_logins(data: bytes) -> None:
    accounts._users(as_file(data))


@target(
    b"smtp/inet/content_filter = scan:[127.0.0.1]:10025\na/b = {inet:localhost:1}, unix:a\n"
    b"LocalSocket /run/a\nTCPSocket 3310\nTCPAddr ::1\nStreamMaxLength 25M\n"
)
def others_settings(data: bytes) -> None:
    """Postfix's and clamd's, as `doctor` reads them."""
    for options in postconf._by_service(_text(data)).values():
        for value in options.values():
            postconf.names(value, Address("127.0.0.1:10025"))
            postconf.milters(value)
    list(clamd._listed_in(str(as_file(data))))


_HELD = entry.Held(id="", time=1, via="smtp", sender="a@b", addressees=(entry.Addressee("c@d"),))


@target(entry.encode_head(_HELD, MBOX) + MBOX, refusals=(entry.Damaged,))
def held_mail(data: bytes) -> None:
    found = entry.Entry(scratch(), io.BytesIO(data))
    found.held.summary(1)
    found.message()


def _small_tables() -> bytes:
    model_file.write(scratch() / "small", "id", 1, {"a": np.ones((2, 2)), "b": np.ones(1, "i4,f4")})
    return (scratch() / "small").read_bytes()


@target(_small_tables(), refusals=CLEARLY)
def tables(data: bytes) -> None:
    # With the checksum put right, or nothing beyond it would be reached.
    checksum = xxhash.xxh3_64_intdigest(data[24:], seed=model_file.FORMAT - 1).to_bytes(8, "little")
    model_file.parse(data[:16] + checksum + data[24:], scratch())


_VOTE = lessons.vote(1, size=8)
_MODEL = Model(ModelSettings())


@target(_VOTE.lesson)
def packed_lessons(data: bytes) -> None:
    if sample_codec.is_sound(data):
        for spam in (False, True):
            lesson = sample_codec.unpack(data, b"%16d" % spam, spam, correction=spam)
            with np.errstate(over="raise", invalid="raise", divide="raise"):
                _MODEL.learn(lesson)
                _MODEL.unlearn(lesson)


@target(
    entries.encode(entries.LogEntry([_VOTE, msgspec.structs.replace(_VOTE, source="é")])),
    entries.encode(
        entries.LogEntry(
            [], True, entries.Refit("a", 1, entries.SharedSettings(ModelSettings(), 9))
        )
    ),
    refusals=(Invalid,),
)
def cluster_entries(data: bytes) -> None:
    entry = entries.decode(data)
    assert entries.decode(entries.encode(entry)) == entry
    for change in entry.changes:
        if isinstance(change, Vote) and change.lesson:
            packed_lessons(change.lesson)


@target(msgspec.msgpack.encode(([[["A", 1.0], ["b", None]]], [(b"x" * 16, 1.0, 2.0, 3.0, 0)])))
def cluster_verdicts(data: bytes) -> None:
    for row in verdicts._unpack(data):
        verdict_store._record({}, *row[:-1])
