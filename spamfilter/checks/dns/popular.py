"""Sites that much good mail links to and no public list holds. Asking only uses up a quota.

The choice is a judgement. Shorteners, link wrappers, free hosting and file sharing must stay out:
lists do hold those, or single hosts under them.
"""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Only the owner names hosts under these.
_DOMAINS = _words("""
    apple.com mozilla.org wikipedia.org wikimedia.org creativecommons.org ietf.org rfc-editor.org
    gnu.org kernel.org python.org stackoverflow.com facebook.com instagram.com linkedin.com
    twitter.com x.com youtube.com pinterest.com tiktok.com amazon.com amazon.ca amazon.co.uk
    amazon.de amazon.es amazon.fr amazon.in amazon.it amazon.co.jp media-amazon.com
    ssl-images-amazon.com ebay.com ebay.co.uk ebay.de paypal.com paypalobjects.com walmart.com
    booking.com airbnb.com uber.com netflix.com spotify.com ups.com fedex.com dhl.com dhl.de
    usps.com americanexpress.com bankofamerica.com chase.com wellsfargo.com visa.com mastercard.com
    bbc.com bbc.co.uk cnn.com nytimes.com wsj.com washingtonpost.com theguardian.com reuters.com
    bloomberg.com spiegel.de lemonde.fr avast.com avg.com
""")

# Under these, other hosts may serve what customers make, as sites.google.com does.
_HOSTS = _words("""
    google.com accounts.google.com maps.google.com myaccount.google.com policies.google.com
    support.google.com meet.google.com gmail.com microsoft.com go.microsoft.com learn.microsoft.com
    privacy.microsoft.com support.microsoft.com teams.microsoft.com office.com outlook.com
    hotmail.com live.com msn.com yahoo.com aol.com adobe.com zoom.us slack.com whatsapp.com
    github.com reddit.com baidu.com qq.com yandex.ru mail.ru gmx.net web.de
""")


def is_popular(host: str, domain: str) -> bool:
    """For a host and its registered domain."""
    return domain in _DOMAINS or host.removeprefix("www.") in _HOSTS
