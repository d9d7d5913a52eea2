"""Kinds of host and domain. To extend a kind, add a word to its list."""

import re


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Anyone can have a mailbox here. The labels cover each country's suffix, such as yahoo.co.uk.
_FREE_MAIL_LABELS = _words("aol gmx hotmail live outlook yahoo yandex")
_FREE_MAIL = _words("""
    gmail.com googlemail.com ymail.com rocketmail.com msn.com icloud.com me.com mac.com aim.com
    mail.com email.com usa.com post.com consultant.com accountant.com financier.com europe.com
    dr.com engineer.com diplomats.com lawyer.com proton.me protonmail.com protonmail.ch pm.me
    tutanota.com tuta.io tutamail.com zohomail.com zohomail.eu fastmail.com hushmail.com
    web.de t-online.de freenet.de orange.fr wanadoo.fr free.fr laposte.net sfr.fr libero.it
    virgilio.it tiscali.it alice.it wp.pl o2.pl onet.pl interia.pl seznam.cz centrum.cz abv.bg
    mail.ru bk.ru list.ru inbox.ru rambler.ru ya.ru ukr.net inbox.lv qq.com 163.com 126.com
    sina.com sohu.com yeah.net aliyun.com foxmail.com naver.com daum.net hanmail.net
    rediffmail.com uol.com.br bol.com.br terra.com.br ig.com.br sapo.pt excite.com lycos.com
    netscape.net juno.com comcast.net att.net sbcglobal.net verizon.net btinternet.com
    charter.net cox.net bellsouth.net earthlink.net shaw.ca sympatico.ca bigpond.com iinet.net.au
    virginmedia.com bluewin.ch telenet.be skynet.be ziggo.nl kpnmail.nl
""")

# Suffixes that are free or nearly so. The first are seldom seen in good mail at all; under the
# others there are young shops and firms too. The split is estimated, not measured.
_DISPOSABLE_SUFFIXES = _words("""
    autos bar beauty best bid boats bond buzz cam cf cfd christmas click country cricket cyou date
    download faith forum ga gdn gq hair homes icu kim lat loan lol makeup men ml mom monster
    motorcycles mov party pics quest racing rest review sbs skin stream tk top trade uno webcam win
    yachts zip sa.com za.com ru.com eu.com it.com my.id web.id biz.id biz.ua pp.ua co.cc
""")
_CHEAP_SUFFIXES = _DISPOSABLE_SUFFIXES | _words("""
    fun help ink life online pw science shop site space store su vip website work xyz eu.org
""")

# With the names that RFC 2606 and RFC 6762 keep for private use.
_ESTABLISHED_SUFFIXES = _words("""
    com net org edu gov mil int aero app bank cat coop dev museum
    example invalid test localhost local localdomain lan internal
""")
_USUAL_SUFFIX = re.compile(r"com|net|org|bank|(?:(?:com?|org?|net?|gov|gouv)\.)?[a-z]{2}")

SHORTENERS = _words("""
    bit.ly bitly.com bit.do j.mp tinyurl.com tiny.cc tiny.one t.co t.ly is.gd v.gd ow.ly goo.gl
    rb.gy cutt.ly cutt.us rebrand.ly shorturl.at short.gy s.id u.to clck.ru vk.cc x.gd buff.ly
    adf.ly shorte.st ouo.io soo.gd lnkd.in qrco.de q-r.to qr.codes me-qr.com did.li urlz.fr
    lc.cx tny.im shrtco.de surl.li goo.su n9.cl bom.so kutt.it ln.run snip.ly t2m.io reurl.cc
    encurtador.com.br abre.ai linktr.ee fanlink.to bio.link lnk.bio beacons.ai taplink.cc
""")

# Anyone can publish a page at or below these names, under the owner's good reputation.
FREE_HOSTING = _words("""
    storage.googleapis.com firebasestorage.googleapis.com storage.cloud.google.com web.app
    firebaseapp.com appspot.com cloudfunctions.net run.app page.link sites.google.com
    script.google.com translate.goog blogspot.com pages.dev workers.dev r2.dev trycloudflare.com
    netlify.app vercel.app herokuapp.com onrender.com glitch.me repl.co replit.app replit.dev
    fly.dev railway.app surge.sh ngrok.io ngrok.app ngrok-free.app amplifyapp.com on.aws
    azurewebsites.net azurestaticapps.net azurefd.net core.windows.net ondigitalocean.app
    digitaloceanspaces.com linodeobjects.com backblazeb2.com wasabisys.com contabostorage.com
    appdomain.cloud aliyuncs.com myqcloud.com global.ssl.fastly.net weebly.com weeblysite.com
    wixsite.com webflow.io square.site godaddysites.com mystrikingly.com yolasite.com
    jimdosite.com jimdofree.com site123.me webnode.page carrd.co framer.app framer.website
    framer.ai gamma.site canva.site tiiny.site lovable.app gitbook.io telegra.ph
    000webhostapp.com infinityfreeapp.com epizy.com rf.gd wuaze.com hostingersite.com
    mybluehost.me wpenginepowered.com pantheonsite.io cloudwaysapps.com plesk.page cprapid.com
    sslip.io nip.io duckdns.org ddns.net hopto.org zapto.org sytes.net dynv6.net mooo.com
    ipfs.io dweb.link w3s.link nftstorage.link cloudflare-ipfs.com cf-ipfs.com fleek.co
    mypinata.cloud 4everland.app arweave.net cdn.discordapp.com
    csb.app deno.dev edgeone.app pythonanywhere.com wixstudio.io wixstudio.com typedream.app
    softr.app bubbleapps.io mobirisesite.com zyrosite.com brizy.site tilda.ws ukit.me hpage.com
    kro.kr ydns.eu dynu.net publicvm.com linkpc.net servehttp.com myftp.biz myftp.org ddnsking.com
""")

# Mail services and gateways that put their own host in place of a link's.
LINK_WRAPPERS = _words("""
    sendgrid.net list-manage.com mailchi.mp mandrillapp.com rs6.net constantcontact.com
    createsend.com createsend1.com cmail19.com cmail20.com klaviyo.com klclick.com klclick1.com
    klclick3.com kmail-lists.com hubspotlinks.com hubspot.com hs-sites.com exct.net
    exacttarget.com pardot.com salesforce.com mailgun.org mjt.lu awstrack.me pstmrk.it
    sparkpostmail.com sendibt2.com sendibt3.com sendibm1.com sendibm3.com brevo.com mlsend.com
    mailerlite.com convertkit-mail.com convertkit-mail2.com kit-mail3.com aweber.com
    getresponse.com activehosted.com acemlna.com acemlnb.com customeriomail.com
    intercom-mail.com intercom-clicks.com eloqua.com en25.com emltrk.com e2ma.net icptrack.com
    substack.com beehiiv.com govdelivery.com shopify.com myshopify.com zendesk.com
    crlsrv.com cleverreach.com outlook.com urldefense.com proofpoint.com mimecast.com
    mimecastprotect.com cudasvc.com sophos.com cisco.com trendmicro.com
""")

# Firms that write in their customers' names: tracking, surveys, hiring, bills.
AGENTS = LINK_WRAPPERS - {"outlook.com"} | _words("""
    narvar.com aftership.com parcellab.com qualtrics.com qemailserver.com qualtrics-survey.com
    medallia.com medallia.eu surveymonkeyuser.com inmoment.com trustpilot.com bazaarvoice.com
    myworkday.com icims.com greenhouse.io greenhouse-mail.io lever.co successfactors.com
    smartrecruiters.com taleo.net service-now.com cvent.com eventbrite.com synchrony.com
    synchronybank.com digitalriver.com cleverbridge.com shopifyemail.com ccsend.com
""")

# Footers link to these whoever the sender is.
SOCIAL = _words("""
    facebook.com instagram.com twitter.com x.com linkedin.com youtube.com youtu.be pinterest.com
    tiktok.com threads.net bsky.app apple.com w3.org aka.ms avast.com avg.com
""")

# Where a mailbox provider's own servers are, by the label of the address's domain.
PROVIDER_SERVERS = {
    "gmail": ("google.com", "googlemail.com", "gmail.com"),
    "yahoo": ("yahoo.com", "yahoo.co.jp", "yahoo.net", "yahoodns.net"),
    "aol": ("aol.com", "yahoo.com"),
    "hotmail": ("outlook.com", "hotmail.com", "msn.com"),
    "outlook": ("outlook.com", "hotmail.com"),
    "msn": ("outlook.com", "hotmail.com", "msn.com"),
}


def label(domain: str) -> str:
    """The part of a registered domain that its owner chose."""
    return domain.partition(".")[0]


def is_free_mail(domain: str) -> bool:
    return domain in _FREE_MAIL or label(domain) in _FREE_MAIL_LABELS


def is_free_mailbox(host: str, domain: str) -> bool:
    """Whether anyone can have an address at `host`. The provider's own mail comes from below."""
    return host.removeprefix("vip.") == domain and is_free_mail(domain)


def has_usual_suffix(domain: str) -> bool:
    """Whether a registered domain ends as large firms' do: in .com, .de, .co.uk or the like."""
    return bool(_USUAL_SUFFIX.fullmatch(domain.partition(".")[2])) and not is_cheap(domain)


def has_novel_suffix(host: str) -> bool:
    """Whether a host ends in neither a country's suffix nor a long-established one."""
    _, dot, suffix = host.rpartition(".")
    if suffix.startswith("xn--") or not suffix.isascii():  # nearly all in use are a country's
        return False
    return bool(dot) and len(suffix) > 2 and suffix not in _ESTABLISHED_SUFFIXES


def is_cheap(host: str) -> bool:
    return _is_under(host, _CHEAP_SUFFIXES)


def is_disposable(host: str) -> bool:
    return _is_under(host, _DISPOSABLE_SUFFIXES)


def _is_under(host: str, suffixes: frozenset[str]) -> bool:
    rest, dot, last = host.rpartition(".")
    return bool(dot) and (last in suffixes or f"{rest.rpartition('.')[2]}.{last}" in suffixes)


def is_free_hosting(host: str) -> bool:
    if host.endswith(".amazonaws.com"):
        return ".s3" in f".{host}"
    while "." in host and host not in FREE_HOSTING:
        host = host.partition(".")[2]
    return "." in host


def is_government(host: str) -> bool:
    labels = host.rsplit(".", 2)
    return labels[-1] in ("gov", "mil", "int") or (
        len(labels) > 1
        and len(labels[-1]) == 2
        and labels[-2] in ("gov", "gouv", "gob", "go", "gc", "gv", "govt", "admin", "bund")
    )


def are_related(domain: str, other: str) -> bool:
    """Whether two registered domains look like one owner's: shop.example and shop-mail.example."""
    one, two = label(domain).replace("-", ""), label(other).replace("-", "")
    return one == two or (one in two and len(one) >= 4) or (two in one and len(two) >= 4)
