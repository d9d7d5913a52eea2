"""Small messages, and their facts as a Checker finds them."""

import asyncio
from contextlib import asynccontextmanager

from spamfilter.checks.runner import Checker
from spamfilter.checks.settings import DnsSettings, SenderSettings
from spamfilter.facts import Envelope
from spamfilter.message.parse import parse
from spamfilter.settings.yamlfile import YamlFile

NO_ENVELOPE = Envelope()


def mail(author="ann@example.org", body="Shall we meet at noon on Friday?\r\n"):
    return (
        f"From: Ann <{author}>\r\nTo: bob@example.net\r\nSubject: Lunch on Friday\r\n"
        "Date: Fri, 1 Jan 2027 12:00:00 +0000\r\nMessage-ID: <lunch.1@example.org>\r\n"
        f"\r\n{body}"
    ).encode()


def received(address="192.0.2.1", helo="out.example.org", protocol="ESMTPS"):
    return (
        f"Received: from {helo} ({helo} [{address}])\r\n\tby mx.example.net (Postfix) "
        f"with {protocol} id 4A1; Fri, 1 Jan 2027 12:00:01 +0000\r\n"
    ).encode()


def arrived(raw, address="192.0.2.1", sender="ann@example.org"):
    return f"Return-Path: <{sender}>\r\n".encode() + received(address) + raw


def senders(text=""):
    return YamlFile(text, "senders").convert(SenderSettings)


@asynccontextmanager
async def checking(server, dns="", sender_settings="", written_to=None):
    """A Checker with these settings, in YAML. It is patient unless they give a deadline."""
    text = f"resolvers: {server.address}\n{dns}" + ("" if "deadline" in dns else "\ndeadline: 20")
    settings = YamlFile(text, "dns").convert(DnsSettings)
    checker = Checker(settings, senders(sender_settings), written_to)
    try:
        yield checker
    finally:
        await checker.close()


async def names(checker, raw, envelope=NO_ENVELOPE):
    return {finding.name for finding in (await checker.facts(parse(raw), envelope)).findings}


def found(server, raw, family="", envelope=NO_ENVELOPE, **settings):
    """The names of the findings that begin with `family`."""

    async def run():
        async with checking(server, **settings) as checker:
            return await names(checker, raw, envelope)

    return {name for name in asyncio.run(run()) if name.startswith(family)}
