"""The same files and messages, through SpamAssassin and through what the importer writes."""

import re
import shutil
import subprocess
from email.message import EmailMessage
from pathlib import Path

import pytest

from spamfilter.api import SpamFilter
from spamfilter.sa_import.run import convert, write
from testkit import needs
from testkit.rules import run

CASES = Path(__file__).parent / "cases"
LISTS = ("USER_IN_BLOCKLIST", "USER_IN_BLOCKLIST_TO", "URI_HOST_IN_BLOCKLIST")


def mail(body="Hello.", file="", subtype="plain", charset="utf-8", via="a.example.com", **fields):
    message = EmailMessage()
    message["Received"] = f"from {via} ({via} [93.184.216.34]) by mx.example.net with ESMTP" + (
        f" for <{fields.pop('For', 'bob@example.net')}>; Fri, 1 Jan 2027 12:00:01 +0000"
    )
    usual = {"From": "Eve <eve@example.com>", "To": "bob@example.net", "Subject": "A note"}
    for name, value in (usual | fields).items():
        message[name.replace("_", "-")] = value
    message.set_content(body, subtype, charset)
    if file:
        message.add_attachment(b"data", "application", "octet-stream", filename=file)
        message.get_payload(1).set_param("name", file)
    return message.as_bytes()


MESSAGES = {
    "plain": mail(),
    "thanks": mail("thanks, bonus bonus"),
    "bonuses": mail("bonus bonus\n\nbonus bonus"),
    "ticket": mail(Subject="[Ticket 12] 🎁"),
    "umlaut": mail("Glücksspiel"),
    "umlaut in Latin-1": mail("Glücksspiel", charset="iso-8859-1"),
    "ue": mail("Gluecksspiel"),
    "u": mail("Glucksspiel"),
    "three letters": mail("нет"),
    "two letters": mail("да"),
    "russian": mail("привет"),
    "chinese": mail("你好"),
    "euro": mail("5 € only"),
    "free thrice": mail("free free\n\nand FREE"),
    "free twice": mail("free free freedom"),
    "free in both": mail("free free", Subject="free"),
    "gewinn": mail("Gewinn " * 4),
    "gewinn thrice": mail("Gewinn " * 3),
    "ann": mail(From="Ann <ann@example.com>"),
    "capitals": mail(From="bank@example.com <Ann.Lee@Example.com>", To="Carol@example.net"),
    "to carol": mail(To='"Diaz, Carol" <carol@example.net>, dan@example.com'),
    "to carol second": mail(To="Dan <dan@example.com>, carol@example.net"),
    "cc carol": mail(Cc="carol@example.net"),
    "named carol": mail(To='"carol@example.net" <dan@example.org>'),
    "mailer": mail(X_Mailer="Foo", Resent_Message_ID="<1@resent.example>"),
    "small mailer": mail(X_Mailer="foo"),
    "line end": mail("<p>foo\nbar</p>", subtype="html"),
    "link": mail("See https://www.example-shop.com/a"),
    "bare host": mail("See example-shop.com today"),
    "mailto": mail('<a href="mailto:x@spam.example">Write</a>', subtype="html"),
    "bare address": mail("Write to x@spam.example now"),
    "relay": mail(via="mail.example.org"),
    "blocked host": mail("http://a.shop.example:8080/"),
    "bare blocked host": mail("Go to shop.example."),
    "excepted host": mail("http://www.shop.example/"),
    "other hosts": mail("http://myshop.example/shop.example http://shop.example.com/ click"),
    "ending": mail("http://a.click/ http://friend.example/"),
    "delisted": mail("http://gone.example/"),
    "to old": mail(To="old@example.net, bob@example.net"),
    "blind copy to old": mail(For="old@example.net"),
    "boss": mail(From="Carol Diaz <c@example.com>"),
    "true boss": mail(From="Carol Diaz <chef@example.net>"),
    "bitcoin": mail("My Bitcoin\nwallet", From="eve@gmail.com"),
    "image": mail(file="invoice.iso"),
    "program": mail(file="my invoice.EXE"),
    "harmless": mail(file="a.exe.txt"),
    **{
        author: mail(From=author)
        for author in (
            *("a@example.org", "a@b.top", "a@top.example", "news1@a.example", "a@news.example"),
            *("a@bank.example", "a@good.example", "a@b.example", "c@a-b.example"),
            *("a@comma.example", "a@much.worse.example"),
        )
    },
}
# Each must be a rule on whose line the importer remarks.
DIFFERENCES = {
    "rules.cf": {("free in both", "MANY_FREE"): "__MANY"},
    "site.cf": {},
    "kinds.cf": {(name, "LATIN_ONLY"): "LATIN_ONLY" for name in ("umlaut", "umlaut in Latin-1")},
}


def spamassassin(source, folder, messages):
    """The points of each test, for each message. It makes no lookup."""
    program = needs.program("spamassassin")
    site = folder / "site"
    site.mkdir()
    for path in [*Path("/etc/spamassassin").glob("*.pre"), source]:
        shutil.copy(path, site)
    (site / "zz.cf").write_text(
        "use_bayes 0\nreport_safe 0\nutil_rb_tld example\nenable_compat welcomelist_blocklist\n"
        "clear_headers\nfold_headers 0\nadd_header all Points _HEADER(X-N)_ _TESTSSCORES(,)_\n"
    )
    start = b"From a@example.com Fri Jan  1 12:00:00 2027"
    mbox = b"".join(b"%b\nX-N: %d\n%b\n" % (start, n, m) for n, m in enumerate(messages))
    (folder / "mbox").write_bytes(mbox)
    command = [program, "-L", "-x", f"--siteconfigpath={site}", "--mbox", folder / "mbox"]
    output = subprocess.run(command, capture_output=True, check=True, env={"HOME": folder}).stdout
    # They come out in any order.
    lines = re.findall(r"(?m)^X-Spam-Points: (\d+)\s+(.*)", output.decode("latin-1"))
    lines.sort(key=lambda line: int(line[0]))
    return [summed(re.findall(r"(\w+)=([-\d.]+)", tests)) for _, tests in lines]


def summed(hits):
    totals = {}
    for name, points in hits:
        name = re.sub(r"_\d+_TIMES$", "", name)
        totals[name] = totals.get(name, 0) + float(points)
    return totals


@pytest.mark.parametrize("case", DIFFERENCES)
def test_imported_rules_score_as_in_spamassassin_or_the_importer_says_so(case, tmp_path):
    expected = spamassassin(CASES / case, tmp_path, MESSAGES.values())
    result = convert([CASES / case])
    write(result._replace(settings=result.settings | {"state_dir": "state"}), tmp_path, False)
    assert run("--config", tmp_path / "config.yaml", "rules", "check").exit_code == 0
    own = {name for name, rule in result.rules.items() if isinstance(rule, dict)}
    compared = {name for name in own if not re.search("^__|_TIMES$", name)}
    found = {}
    with SpamFilter(tmp_path / "config.yaml") as scanner:
        for (title, message), theirs in zip(MESSAGES.items(), expected, strict=True):
            ours = summed((hit.name, hit.points) for hit in scanner.scan(message).tests)
            for name in compared.union(LISTS):
                if ours.get(name) != theirs.get(name):
                    found[title, name] = ours.get(name), theirs.get(name)
    assert found.keys() == DIFFERENCES[case].keys(), str(found)
    remarked = {note.line.value.split()[0] for note in result.notes}
    assert remarked >= set(DIFFERENCES[case].values())
    # Every rule is put to the test, but for two that need lookups and one that cannot hit there.
    assert compared.difference(*expected) <= {"L_SPF_BTC", "L_GOOD", "LATIN_ONLY"}
    lost = set(re.findall(r"(?m)^body (\w+)", (CASES / case).read_text())) - own
    assert not any(lost.intersection(theirs) for theirs in expected)


def test_recipients_lists_give_the_verdicts_of_spamassassin(tmp_path):
    source = tmp_path / "local.cf"
    source.write_text(
        "whitelist_to a@example.net\nmore_spam_to b@example.net\nall_spam_to c@example.net\n"
        "welcomelist_to *@example.org\nmore_spam_to d@example.org\nscore USER_IN_MORE_SPAM_TO -30\n"
    )
    recipients = [*(f"{name}@example.net" for name in "abcd"), "d@example.org", "e@example.org"]
    theirs = spamassassin(source, tmp_path, [mail(To=address) for address in recipients])
    write(convert([source]), tmp_path, False)
    with (tmp_path / "config.yaml").open("a") as file:
        file.write("state_dir: state\n")
    with SpamFilter(tmp_path / "config.yaml") as scanner:
        ours = [scanner.scan(mail(), rcpt_to=[address]).threshold for address in recipients]
    taken_off = [sum(p for name, p in each.items() if "USER_IN" in name) for each in theirs]
    assert ours == [5 - points for points in taken_off] == [11, 35, 105, 5, 41, 11]
