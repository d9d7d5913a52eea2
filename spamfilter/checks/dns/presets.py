"""The well-known DNS lists. Their codes become the signals `dnslist:LIST:CODE`."""

from collections.abc import Mapping
from typing import Literal, NamedTuple


class Preset(NamedTuple):
    zone: str
    kind: Literal["address", "domain"]
    codes: Mapping[int, str]  # by the answer's last number, or by its bits
    listed: str = "127.0.0.2"  # the entry that is always listed (RFC 5782 section 5)
    third: range = range(1)  # the answer's third number
    bits: bool = False
    keyed_zone: str = ""  # for subscribers
    ipv6: bool = False
    whole_host: bool = False  # it holds single hosts too, and answers for all below an entry
    void: str = ""  # an answer that looks like a listing, but is not to be believed


PRESETS = {
    "spamhaus-zen": Preset(
        "zen.spamhaus.org",
        "address",
        {2: "sbl", 3: "css", 4: "xbl", 9: "drop", 10: "pbl", 11: "pbl", 30: "sbl"},
        keyed_zone="zen.dq.spamhaus.net",
        ipv6=True,
    ),
    "spamhaus-dbl": Preset(
        "dbl.spamhaus.org",
        "domain",
        {2: "spam", 4: "phish", 5: "malware", 6: "botnet", 103: "redirector"}
        | dict.fromkeys((102, 104, 105, 106), "abused"),
        listed="dbltest.com",
        third=range(1, 2),
        keyed_zone="dbl.dq.spamhaus.net",
        whole_host=True,
    ),
    "spamcop": Preset("bl.spamcop.net", "address", {2: "listed"}),
    "barracuda": Preset("b.barracudacentral.org", "address", {2: "listed"}),
    "psbl": Preset("psbl.surriel.com", "address", {2: "listed"}),
    "mailspike": Preset("bl.mailspike.net", "address", dict.fromkeys((2, 10, 11, 12), "listed")),
    "dnswl": Preset(
        "list.dnswl.org",
        "address",
        {0: "none", 1: "low", 2: "medium", 3: "high"},
        third=range(2, 21),  # the kind of organisation
        ipv6=True,
        void="127.0.10.3",  # highest trust, which resolvers far over their quota get for everyone
    ),
    "surbl": Preset(
        "multi.surbl.org",
        "domain",
        {8: "phish", 16: "malware", 64: "abuse", 128: "cracked"},
        listed="test.surbl.org",
        bits=True,
        whole_host=True,
    ),
    "uribl": Preset(
        "multi.uribl.com",
        "domain",
        {2: "black", 4: "grey", 8: "red"},
        listed="test.uribl.com",
        bits=True,
    ),
}
