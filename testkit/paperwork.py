"""Made-up honest mail whose point is its attachment: invoices, tickets and invitations."""

import random

from testkit import containers
from testkit.containers import UNTYPED, mail

_FIRMS = (
    ("Harlow Plumbing", "harlowplumbing.co.uk", "Boiler service and new valve"),
    ("Nordlicht Design", "nordlicht-design.de", "Website design, second instalment"),
    ("Cedar Dental", "cedardental.com", "Check-up and cleaning"),
    ("Brightline Hosting", "brightline.io", "Annual subscription, hosting and domain"),
    ("Okafor Legal", "okaforlegal.com", "Advice on the estate of the late Mr Reed"),
    ("Pixel IT Services", "pixel-it.net", "Microsoft 365 Business, 5 licences"),
    ("Riverside Gym", "riversidegym.org", "Membership renewal"),
)
_PEOPLE = ("Anna Berg", "Tom Ellis", "Priya Nair", "Luis Ortega", "Mei Tanaka", "Jonas Weber")
_TERMS = (
    "Payment is due within 30 days. Bank transfer to IBAN DE89 3704 0044 0532 0130 00.",
    "Pay by card or PayPal at https://www.paypal.com/invoice/p/{number}",
    "We accept cheques, bank transfer and PayPal. Questions? Call (202) 555-0143.",
    "Your card ending 4242 has been charged. Your plan renews automatically next January.",
    "Paid in full. Thank you for your business! Customer service: (202) 555-0143",
    "This invoice is overdue. Please pay immediately to avoid late fees or suspension of service.",
    "Scan the QR code to pay online. To cancel or change your plan, contact us at 202-555-0143.",
    "Bitte überweisen Sie den Betrag innerhalb von 14 Tagen unter Angabe der Rechnungsnummer.",
    "Paiement à 30 jours. En cas de retard, une indemnité forfaitaire de 40 € sera due.",
    "Wire transfers: First National Bank, account number 12345678, SWIFT FNBAUS33",
)
_PAY_CODES = (
    "",
    "",
    "BCD\n002\n1\nSCT\n\n{firm}\nDE89370400440532013000\nEUR{amount}\n\n{number}",
    "https://{domain}/pay/{number}",
    "https://invoice.stripe.com/i/acct_1Hh/live_YWNjdF8x{number}",
    "https://pay.billfold.example/i/{number}?email=bob@example.net",
)
_EVENTS = ("Spring Jazz Night", "Rail ticket, Leeds to York", "Museum entry", "DevConf 2027")
_TICKET_TERMS = (
    "Scan the QR code at the entrance. This ticket is personal and cannot be refunded.",
    "Show this code on your phone or print it. It expires at midnight. Bring photo ID.",
    "Do not share this barcode: only the first scan gives access. Manage it in your account.",
    "Bitte den QR-Code am Eingang scannen lassen. Nur gültig mit Ausweis.",
    "Congratulations, your place is confirmed! Free drink with this ticket. Wi-Fi password: guest",
)
_TICKET_CODES = (
    "TKT-{number}-8F3A",
    "https://{domain}/t/{number}",
    "https://checkin.gatepass.example/v/{number}",
    "https://checkin.gatepass.example/v/{number}?guest=bob@example.net",
    "https://bit.ly/3t{number}",
    "M1SMITH/BOB E{number} LHRJFKBA 0117 011Y023A0042 100",
)
_MEETINGS = (
    ("Budget review", "Join Zoom Meeting\nhttps://us02web.zoom.us/j/{number}\nPasscode: 4471"),
    (
        "Weekly sync",
        "Microsoft Teams meeting\nJoin on your computer or mobile app\nClick here to join the "
        "meeting <https://teams.microsoft.com/l/meetup-join/{number}>\nOr call in +1 202-555-0143",
    ),
    ("Interview", "Join with Google Meet: https://meet.google.com/abc-defg-hij\nPIN: {number}"),
    ("Your appointment", "Please arrive early. To cancel or reschedule, call (202) 555-0143."),
    ("Birthday dinner", "Come and celebrate! No gifts please. RSVP: https://forms.gle/x{number}"),
    ("Free webinar", "Learn how to grow your sales. Register now: https://{domain}/webinar"),
    ("Password policy", "We will go through the move to two-factor authentication. Room 4."),
)


def paperwork(count, seed=1):
    """Yields the kind, the message, and the same message without its attachment."""
    rng = random.Random(seed)
    for number in range(count):
        firm, domain, item = rng.choice(_FIRMS)
        person = rng.choice(_PEOPLE)
        first, last = person.lower().split()
        values = {
            "firm": firm,
            "domain": domain,
            "number": rng.randrange(10_000, 99_999),
            "amount": f"{rng.uniform(20, 4000):.2f}",
        }
        sender = rng.choice(
            (
                f"{firm} <{rng.choice(('billing', 'info', 'noreply', 'accounts'))}@{domain}>",
                f"{person} <{first}@{domain}>",
                f"{person} <{first}.{last}@gmail.com>",
            )
        )
        make = (_invoice, _ticket, _invitation)[number % 3]
        subject, note, file = make(rng, item, values)
        note = rng.choice((note, f"Hi Bob,\n\n{note}\n\nKind regards,\n{person}\n{firm}"))
        about = {"body": note, "subject": subject, "sender": sender}
        yield make.__name__[1:], mail(file, **about), mail(**about)


def _invoice(rng, item, values):
    text = (
        "{firm}\n12 Mill Lane, Springfield\n"
        + rng.choice(("", "www.{domain}\n", "Phone (202) 555-0143\n"))
        + "INVOICE {number}\nDate: 4 January 2027\nBill to: Bob Smith, bob@example.net\n"
        + f"Description Quantity Price\n{item} 1 ${{amount}}\nTax $0.00\n"
        + rng.choice(("Total due: ${amount}\n", "Amount: {amount} EUR\n", "TOTAL USD {amount}\n"))
        + "\n".join(rng.sample(_TERMS, rng.choice((1, 2))))
    ).format(**values)
    code, name = rng.choice(_PAY_CODES).format(**values), f"Invoice-{values['number']}"
    file = rng.choice(
        3 * [lambda: (f"{name}.pdf", "application/pdf", containers.pdf(text, code))]
        + [lambda: (f"{name}.docx", UNTYPED, containers.docx(text, code))]
        + [lambda: (f"{name}.xlsx", UNTYPED, containers.xlsx(text))]
        + [lambda: (f"{values['number']}.html", "text/html", containers.html(text))]
    )()
    subject = rng.choice(("Invoice {number} from {firm}", "Your receipt", "January"))
    note = rng.choice(("Please find the invoice attached.", "Here is the bill for last month."))
    return subject.format(**values), note, file


def _ticket(rng, _item, values):
    event, terms = rng.choice(_EVENTS), rng.choice(_TICKET_TERMS)
    text = (
        f"E-TICKET\n{event}\n11 January 2027, 19:30\nBob Smith\nOrder {values['number']}\n{terms}"
    )
    code = rng.choice(_TICKET_CODES).format(**values)
    if rng.random() < 0.4:
        return f"Your ticket: {event}", text, ("ticket.png", "image/png", containers.qr(code))
    file = "ticket.pdf", "application/pdf", containers.pdf(text, code, rng.random() < 0.5)
    return f"Your ticket: {event}", "Thank you for your order. Your ticket is attached.", file


def _invitation(rng, _item, values):
    summary, text = rng.choice(_MEETINGS)
    file = "invite.ics", "text/calendar", containers.calendar(text.format(**values), summary)
    return f"Invitation: {summary}", rng.choice(("You have been invited.", "Does this suit?")), file
