"""The walk's short cuts must give what the whole walk of RFC 9989 section 4.10 gives."""

import asyncio

from hypothesis import given, settings
from hypothesis import strategies as st

from spamfilter.checks.auth.dmarc import Dmarc
from spamfilter.checks.auth.results import AuthResult, AuthResults

POLICIES = ("none", "quarantine", "reject")


class Answers:
    def __init__(self, records):
        self.records = records

    def ask(self, name, _):
        record = self.records.get(name.removeprefix("_dmarc."))
        answer = asyncio.get_running_loop().create_future()
        answer.set_result(("v=DMARC1; psd={}; p={}".format(*record),) if record else ())
        return answer


def whole_walk(domain, records):
    """The organisational domain, and the name whose policy applies."""
    labels = domain.split(".")
    names = [domain] + [".".join(labels[-n:]) for n in range(min(7, len(labels) - 1), 0, -1)]
    seen = [name for name in names if name in records]
    last = next((name for name in seen if records[name][0] != "u"), seen[-1] if seen else domain)
    organisation = last
    if last != domain and records[last][0] == "y":
        organisation = ".".join(labels[-len(last.split(".")) - 1 :])
    return organisation, next((x for x in (domain, organisation, last) if x in seen), None)


@st.composite
def zones(draw):
    labels = st.lists(st.sampled_from("ab"), max_size=3)
    stem = ["s"] * draw(st.sampled_from([0, 0, 5])) + draw(labels)
    top = draw(st.sampled_from(["example", "co.uk"]))
    domains = [".".join([*draw(labels), *stem, draw(st.sampled_from("xxxy")), top]) for _ in "12"]
    names = sorted({name.split(".", n)[n] for name in domains for n in range(name.count("."))})
    record = st.tuples(st.sampled_from("uuuyn"), st.sampled_from(POLICIES))
    records = draw(st.dictionaries(st.sampled_from(names), record, min_size=1))
    if draw(st.booleans()):
        records[top.rpartition(".")[2]] = ("y", "reject")
    return *domains, records


@settings(max_examples=300)
@given(zones())
def test_any_zone_gives_the_result_of_the_whole_walk(zone):
    author, sender, records = zone
    organisation, source = whole_walk(author, records)
    if source is None:
        wanted = AuthResult("none", author), ""
    elif organisation == whole_walk(sender, records)[0]:
        wanted = AuthResult("pass", author), ""
    else:
        wanted = AuthResult("fail", author), records[source][1]
    proof = AuthResults(spf=AuthResult("pass", sender))
    assert asyncio.run(Dmarc(Answers(records), author).check(proof)) == wanted
