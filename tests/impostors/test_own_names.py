"""Mail that uses the site's names: lures, and the honest mail that resembles them."""

import smtplib

import pytest

from spamfilter.errors import SpamfilterError
from spamfilter.facts import Client
from spamfilter.features.lookalikes import Domains, People
from spamfilter.store import own_domains
from testkit import site
from testkit.daemon import Daemon, wait_until
from testkit.lookups import senders
from testkit.next_hop import NextHop
from testkit.site import delivered, points, written

NAMES = {
    "own_domains": ["example.net", "northwind.co.uk"],
    "protected_names": ["Carol Diaz", "Carol Diaz <carol.d@gmail.com>", "Jürgen Weiß", "山田 太郎"],
}
STRANGER = "Carol Diaz <office4471@gmail.com>"
REQUESTS = [
    "Bob, I need you to process a wire to a new vendor. Let me know when you can. Carol",
    "Could you pay the attached invoice before you leave? I will explain later.",
    "Please pick up six gift cards for a client and send me the codes.",
    "I have changed banks. Can this month's salary go to the new account?",
    "Are you at your desk? There is a small task that I need done.",
    "What is our balance? We have to send 38,400 EUR to Hong Kong.",
    "Hallo Bob, können wir heute eine Zahlung von 24.000 Euro veranlassen?",
    "Bonjour, peux-tu effectuer un virement pour un fournisseur ? Je suis en déplacement.",
    "Hola, necesito que hagas una transferencia a un proveedor.",
    "Ciao, puoi effettuare un bonifico per un fornitore?",
    "Olá, preciso que você faça um pagamento a um fornecedor.",
    "Hoi Bob, kun je een betaling naar het buitenland doen?",
    "Cześć, czy możesz wykonać pilny przelew?",
    "Боб, нужно оплатить счёт поставщика.",
    "取引先への振込をお願いできますか。",
    "请帮我给供应商转账，稍后补手续。",
    "I shared the budget with you. Sign in to view it: https://files.other.example/b",
    "Bitte melden Sie sich mit Ihrem Kennwort an: https://other.example/konto",
    "Send me your password for the accounts system, mine has stopped working.",
]
HURRIED = "Please wire $48,000 to the account below today. I cannot take calls."
LOGIN = "Your mailbox password expires today. Sign in to keep your password: https://{}/login"
CHAT = "Thanks for the notes from Tuesday. Shall we go through them next week?"
INVOICE = "Our invoice 114 for December is below. Please pay the invoice within 30 days."
RESET = "You asked to reset your password. Choose a new one here: https://{}/reset/8f2"


def mail(author, body, *fields, host=None):
    return delivered(written(author, body, "A question", *fields), host)


LURES = {
    **{f"name: {body[:30]}": mail(STRANGER, body) for body in REQUESTS},
    **{
        f"written as {name}": mail(f"{name} <ceo@other.example>", REQUESTS[0])
        for name in (
            '"Diaz, Carol"', "CAROL DIAZ", '"Carol M. Diaz (CEO)"', "Carol Díaz", "Cаrol Diaz",
            "CarolDiaz", '"Dr. Juergen Weiss"', "山田太郎", '"Carol Diaz | Head of the Firm"',
        )
    },
    **{
        f"from {domain}": mail(f"Accounts <accounts@{domain}>", HURRIED)
        for domain in (
            "examp1e.net", "exarnple.net", "exampel.net", "exam-ple.net", "example-billing.com",
            "examplegroup.com", "example.co", "example.net.other.example", "example-net.com",
            "northwlnd.co.uk", "north-wind.com", "xn--exmple-4nf.net", "northwind.com",
        )
    },
    **{
        f"link to {host}": mail("Service desk <desk@other.example>", LOGIN.format(host))
        for host in ("exampie.net", "example.net.other.example", "example-sso.com", "example.co")
    },
    "a look-alike in Reply-To": mail(
        "Dan <dan@other.example>", REQUESTS[1], "Reply-To: dan@northwlnd.co.uk"
    ),
    "our address, with replies elsewhere": mail(
        "Carol Diaz <carol@example.net>", REQUESTS[0], "Reply-To: c@b.example", host="a.b.example"
    ),
    "our address as the name": mail('"carol@example.net" <a@other.example>', REQUESTS[1]),
    "our domain as the name": mail('"northwind.co.uk" <a@b.example>', LOGIN.format("b.example")),
    "a brand's domain as the name": mail(
        '"A letter from chase.com" <a@b.example>', "Verify your account: https://b.example/login"
    ),
    "a supplier's address as the name": mail('"ann@supplier.example" <a@b.example>', HURRIED),
    "a name and a look-alike": mail("Carol Diaz <carol@northwlnd.co.uk>", CHAT),
    "a name and replies to another free mailbox": mail(STRANGER, CHAT, "Reply-To: c@yahoo.com"),
    "dressed as a bounce": mail(
        "MAILER-DAEMON@b.example", "550 5.1.1 User unknown. " + LOGIN.format("example-sso.com")
    ),
    "via nothing": mail("Carol Diaz via Docusign <c77@gmail.com>", REQUESTS[0]),
    "via a stranger's service": mail("Carol Diaz via Paymo <no-reply@paymo.example>", HURRIED),
}  # fmt: skip
HONEST = {
    "a namesake": mail(STRANGER, CHAT),
    "a namesake in German": mail("Jürgen Weiß <jw@verein.example>", "Passt dir Dienstag um acht?"),
    "a namesake who has paid": mail(STRANGER, "I paid for my order on Monday. When will it ship?"),
    "a namesake's application": mail(STRANGER, "My CV is at https://cv.example/carol. Thank you."),
    "her private address": mail("Carol Diaz <Carol.D@gmail.com>", REQUESTS[1]),
    "her own address, from a provider": mail(
        "Carol Diaz <carol@example.net>", REQUESTS[1], host="mail-ed1-f54.google.com"
    ),
    "half her name": mail("Carol Smith <cs@other.example>", INVOICE),
    **{
        f"{kind} from {domain}": mail(f"Ann Lee <ann@{domain}>", body.format(domain))
        for domain in ("example.org", "example.de", "northwind-travel.com")
        for kind, body in (("chat", CHAT), ("an invoice", INVOICE), ("a reset", RESET))
    },
    "a German invoice": mail(
        "Buchhaltung <b@example.de>", "Bitte überweisen Sie den Betrag innerhalb von 14 Tagen."
    ),
    "a French invoice": mail("Compta <c@example.fr>", "Merci de régler la facture sous 30 jours."),
    "a shop's offer": mail(
        "Example Shop <shop@example.org>",
        "New this week: garden chairs. Order today and pay 20 EUR less. https://example.org/chairs",
    ),
    "one letter apart": mail("Ann Lee <ann@examples.org>", CHAT),
    "one letter apart, with its own links": mail(
        "Ann <ann@northwine.com>", "See https://northwine.com/list", "Reply-To: a@northwine.com"
    ),
    "via a drive": mail(
        '"Carol Diaz (via Google Docs)" <drive-shares-noreply@google.com>',
        "Carol has shared a document. Sign in to view it: https://docs.google.com/document/d/1",
        "Reply-To: Carol Diaz <carol@example.net>",
    ),
    "via a signing service": mail(
        "Carol Diaz via Signwell <docs@signwell.example>",
        "Please review the contract. Log in to continue: https://signwell.example/d/1",
    ),
    "a tracker's notice": mail(
        "Carol Diaz <notifications@github.com>",
        "We need to process a payment twice in this test. https://github.com/example/shop/pull/4",
    ),
    "via a list": mail(
        "Carol Diaz via Members <members@lists.club.example>",
        "Please pay the invoice for the hall today, or we lose the booking.",
        *("List-Id: <members.lists.club.example>", "Precedence: list"),
        *("List-Post: <mailto:members@lists.club.example>", "Reply-To: carol@example.net"),
    ),
    "our web form": mail(
        "Website <form@example.net>",
        "Name: Dana\nMessage: I would like to pay the invoice today, but cannot log in.",
        "Reply-To: dana1987@gmail.com",
        host="web7.hoster.example",
    ),
    "our web form, named for its visitor": mail(
        '"dana1987@gmail.com" <form@example.net>',
        "Message: how do I make a payment today?",
        "Reply-To: dana1987@gmail.com",
        host="web7.hoster.example",
    ),
    "a form service": mail(
        '"example.net contact form" <forms@formpost.example>',
        "Message: can I make a payment today for the course in May?",
        "Reply-To: dana1987@gmail.com",
    ),
    "our tenant at a service": mail(
        "Ann <ann@other.example>",
        "Sign in to view the plan: https://example-net.sharepoint.com/a https://example.zendesk.com/",
    ),
}  # fmt: skip


@pytest.fixture(scope="module")
def scan(folder):
    with site.scanner(folder, senders=NAMES) as scan:
        yield scan


@pytest.mark.parametrize("name", LURES)
def test_a_lure_is_flagged(scan, name):
    outcome = scan(LURES[name])
    assert outcome.verdict.spam, points(outcome)
    assert any(test.startswith("IMPOSTOR") for test in points(outcome))


@pytest.mark.parametrize("name", HONEST)
def test_honest_mail_passes(scan, name):
    outcome = scan(HONEST[name])
    assert not outcome.verdict.spam, points(outcome)
    assert not any(test.startswith("IMPOSTOR") for test in points(outcome))


def test_our_own_users_may_write_under_any_name(scan):
    assert "FROM_PROTECTED_NAME" not in points(scan(mail(STRANGER, HURRIED), login="carol"))


@pytest.mark.parametrize(
    ("host", "close"),
    [
        *[(host, True) for host in ("acrne.com", "ac-me.com", "acme.com.b.example", "acme-hr.com")],
        *[(host, True) for host in ("nortwind.de", "northwind-de.web.app", "acmecom.net")],
        *[(host, False) for host in ("acme.de", "acme.com.au", "acme-tools.com", "mynorthwind.de")],
        *[(host, None) for host in ("a.acme.com", "acne.com", "acmeology.com", "southwind.de")],
        *[
            (host, None)
            for host in ("acme.com.mail.protection.outlook.com", "acme.b.example", "10.0.0.1")
        ],
    ],
)
def test_how_alike_a_host_is(host, close):
    like = Domains(["mail.acme.com", "northwind.de"]).likeness(host)
    assert (like and like.close) is close


@pytest.mark.parametrize("name", ["Carol", "Carola Diaz", "Carol Diazepam", "", "..."])
def test_another_name_is_not_protected(name):
    assert not People(["Carol Diaz"]).named(name)


@pytest.mark.parametrize(
    "text", ["own_domains: [gmail.com]", "own_domains: [a b]", "protected_names: [c@example.org]"]
)
def test_a_bad_setting_is_refused(text):
    with pytest.raises(SpamfilterError):
        senders(text)


class TestDefaultDomains:
    OUTSIDE = Client(site.CLIENT, "mail.other.example")

    def learned(self, folder, recipients, via="smtp", author="a@other.example", **envelope):
        with site.scanner(folder) as scan:
            envelope.setdefault("client", self.OUTSIDE)
            scan(written(author, CHAT), via, recipients=tuple(recipients), **envelope)
        return own_domains.OwnDomains(folder / "state").current()

    @pytest.mark.parametrize("via", ["smtp", "lmtp", "milter"])
    def test_accepted_recipients_give_them(self, tmp_path, via):
        to = ["Bob@Mail.Northwind.co.uk", "a@gmail.com", "b@acme.onmicrosoft.com", "root", "a@../b"]
        assert self.learned(tmp_path, to, via) == {"northwind.co.uk", "acme.onmicrosoft.com"}

    @pytest.mark.parametrize(
        "how",
        [{"via": "spamd"}, {"via": "http"}, {"login": "bob"}, {"client": Client("10.0.0.7")}],
        ids=str,
    )
    def test_nothing_else_does(self, tmp_path, how):
        assert not self.learned(tmp_path, ["bob@northwind.de"], **how)

    def test_our_mail_that_is_relayed_to_the_world_does_not(self, tmp_path):
        self.learned(tmp_path, ["bob@northwind.de"])
        assert self.learned(tmp_path, ["a@b.example"], author="bob@northwind.de") == {
            "northwind.de"
        }

    def test_a_server_that_accepts_any_domain_keeps_only_so_many(self, tmp_path, monkeypatch):
        monkeypatch.setattr(own_domains, "MAX_DOMAINS", 5)
        assert len(self.learned(tmp_path, [f"a@site{n}.example" for n in range(9)])) == 5

    def test_a_daemon_guards_those_of_its_mailboxes_and_recipients(self, tmp_path):
        for name in ("cur", "new", "tmp"):
            (tmp_path / "vmail/northwind.de/ann/Maildir" / name).mkdir(parents=True)
        learning = {"maildirs": [f"{tmp_path}/vmail/*/*/Maildir"]}
        with (
            NextHop() as hop,
            Daemon(tmp_path, smtp={"next_hop": hop.address}, learning=learning) as daemon,
            smtplib.SMTP(*daemon.smtp, local_hostname="mx.example.net") as smtp,
        ):

            def is_caught(domain):
                smtp.sendmail("a@b.example", "bob@fabrikam.example", mail(f"a@{domain}", HURRIED))
                return b"IMPOSTOR_REQUEST" in hop.deliveries[-1].content

            assert is_caught("fabrlkam.example")
            wait_until(lambda: is_caught("northwlnd.de"))
