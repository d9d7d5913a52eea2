# Where links lead. No link is ever fetched.

LINK_SHOWS_BRAND:
  points: 2.5
  description: A link shows a brand's address and leads elsewhere
  when: formatting:link_shows_brand
  hit: [{html: '<a href="https://other.example/">https://www.paypal.com/signin</a>'}]
  miss: [{html: '<a href="https://www.paypal.com/x">https://www.paypal.com/signin</a>'}]

LINK_SHOWS_YOUR_DOMAIN:
  points: 2.0
  description: A link shows the recipient's own site and leads elsewhere
  when: formatting:link_shows_recipient_domain
  hit: [{html: '<a href="https://other.example/">https://mail.example.net/</a>'}]
  miss: [{html: '<a href="https://mail.example.net/">https://mail.example.net/</a>'}]

LINK_SHOWS_OTHER_SITE:
  points: 0.7
  description: A link shows one site and leads to another
  when: formatting:link_shows_other_site and not LINK_SHOWS_BRAND
  hit: [{html: '<a href="https://other.example/">www.bank.example</a>'}]
  miss: [{html: '<a href="https://click.example.org/1">www.bank.example</a>'}]

LINK_LOOKALIKE_DOMAIN:
  points: 2.0
  description: Links to a misspelling of a brand's domain, or to letters that pass for Latin
  feature: [formatting:link_imitates_brand, formatting:link_homograph]
  hit: [{url: 'https://arnazon.example/'}, {url: 'https://xn--exmple-4nf.example/'}]
  miss: [{url: 'https://amazon.de/'}, {url: 'https://xn--bcher-kva.example/'}]

LINK_BRAND_IN_HOST:
  points: 0.8
  description: Links to a host that holds a brand's name and is not the brand's
  when: formatting:link_borrows_brand and not formatting:link_to_sender
  hit: [{url: 'https://paypal.com.other.example/'}]
  miss: [{url: 'https://www.paypal.com/'}]

LINK_TO_ADDRESS:
  points: 1.9
  description: Links to a bare IP address
  when: formatting:link_address and not __BOUNCE
  hit: [{url: 'http://11.22.33.44/login'}]
  miss: [{url: 'http://192.168.1.1/'}]

LINK_TO_UNNAMED_SERVER:
  points: 1.5
  description: Links to a rented server by the name that its address gives it
  url: '^https?://[a-z-]*\d+[.-]\d+[.-]\d+[.-]\d+\.[a-z]'
  hit: https://44.33.22.11.host.other.example/a
  miss: https://www.other.example/1.2.3.4.html

LINK_ODD_CASE:
  points: 1.2
  description: A link is written in jumbled letter case, to look new to filters
  case: true
  url: '^(h[a-z]*[TPS]|H[A-Z]+[tps])[A-Za-z]*://|^https?://[^/?#]*([a-z][A-Z]{2}[a-z]|[A-Z]{2}[a-z][A-Z])[^/?#]*\.[^/?#]*\.[a-z]+/'
  hit: hTTps://other.example/
  miss: ['HTTP://OTHER.EXAMPLE/', 'Http://www.OtherShop.example/']

OWN_SITE_UNENCRYPTED:
  points: 1.5
  description: The sender troubles to sign its mail, but its web site is a bare one without TLS
  when: >
    formatting:own_site_unencrypted and __SIGNED and __UNKNOWN_SENDER and (__BULK or __LIST or
    __OFFERS_OPT_OUT or header:sender_novel_suffix) and not __LIST_POST
  hit:
    - {body: Unsubscribe, url: 'http://www.example.org/x7', headers: &signed {DKIM-Signature: v=1}}
  miss:
    - {body: Unsubscribe, url: 'https://www.example.org/x7', headers: *signed}
    - {body: Unsubscribe, url: 'http://click.example.org/x7', headers: *signed}

LINK_SHORTENED:
  points: 0.8
  description: A shortener hides where a link leads
  when: formatting:link_shortener and not formatting:link_to_sender
  hit: [{url: 'https://bit.ly/example'}]
  miss: [{url: ['https://bit.ly/example', 'https://example.org/']}]

LINK_FREE_HOSTING:
  points: 1.3
  description: Links to a page that anyone can put up, and not to the sender's site
  when: formatting:link_free_hosting and not formatting:link_to_sender
  hit: [{url: 'https://other.pages.dev/'}]
  miss: [{url: 'https://example.com/'}]

LINK_PAGE_IN_BUCKET:
  points: 2.2
  description: Links to a web page kept in cloud file storage or IPFS
  url:
    - '^https?://[^/]*(storage\.googleapis\.com|\.core\.windows\.net|\.r2\.dev|digitaloceanspaces\.com|linodeobjects\.com|backblazeb2\.com|appdomain\.cloud)/[^?#]*\.s?html?($|[?#])'
    - '^https?://([^/]*\.)?s3[a-z0-9.-]*\.amazonaws\.com/[^?#]*\.s?html?($|[?#])'
    - '/ipfs/(qm|baf)|^https?://baf[a-z0-9]+\.ipfs\.'
  hit: https://storage.googleapis.com/example/page.html#1
  miss: https://storage.googleapis.com/example/logo.png

LINK_CHEAP_DOMAIN:
  points: 1.0
  description: Links to another's domain with a suffix that is mostly thrown away
  when: formatting:link_cheap_domain and not formatting:link_to_sender
  hit: [{url: 'https://other.icu/'}]
  miss: [{url: 'https://example.com/'}]

LINK_RANDOM_DOMAIN:
  points: 0.8
  description: Links to a domain of random letters
  when: formatting:link_random_domain and not formatting:link_to_sender
  hit: [{url: 'https://qzkvhwxtpj.example/'}]
  miss: [{url: 'https://example.com/'}]

LINK_RANDOM_HOST:
  points: 1.0
  description: Links to a stranger's site under a host name made up for this copy
  when: formatting:link_random_host
  hit: [{url: 'https://5bc95c.other.example/'}, {url: 'https://vqxfo.other.example/'}]
  miss: [{url: 'https://www2.other.example/'}, {url: 'https://cdn.other.example/'}]

__LINK_CHINA_OR_RUSSIA:
  url: '^https?://[^/?#]*\.(cn|ru)([/:?]|$)'

__CHINESE_OR_RUSSIAN:
  body: '[们这请們這您]|[ыэя]'

LINK_FOREIGN_TO_ALL:
  points: 1.5
  description: Its only site is under a country's suffix that fits neither its language nor its sender
  when: >
    __LINK_CHINA_OR_RUSSIA and not __CHINESE_OR_RUSSIAN and formatting:link_one_site and
    formatting:links_all_elsewhere
  hit: [{body: Have a look, url: 'https://other.cn/'}]
  miss: [{body: Это вы, url: 'https://other.ru/'}]

LINK_AFFILIATE_TRACKER:
  points: 2.0
  description: A link is in the form that affiliate spam tools write
  url:
    - '[/#](cl|un|op|oop)/\d+_m[dt]/\d+/|[?&]act=(cl|un|op)&pid=\d'
    - '^https?://[^/]+/(rd|t|track)/[a-z]?\d[a-z]{4,5}\d{2,6}[a-z]{4}\d{2,}[a-z]{4}\d'
    - '\.html?#[a-z0-9/._=?&-]*\d[a-z]*[g-z][a-z]*\d+[a-z]+\d+[a-z]+\d'
  hit: ['https://other.example/cl/123_md/4/5/6', 'https://other.example/a.html#4az12cd345ef6']
  miss: ['https://other.example/a.html#section2']

__LINK_ODD_PORT:
  url: '^https?://[a-z0-9.-]+\.[a-z]+:\d{4,5}([/?]|$)'

LINK_OPEN_REDIRECT:
  points: 1.3
  description: A link is bounced through a well-known site's redirector
  url:
    - '^https?://(www\.|maps\.|images\.)?google\.[a-z.]+/+(url\?|amp/)'
    - '^https?://([a-z]+\.)?(bing\.com/ck/a|baidu\.com/link|youtube\.com/redirect|linkedin\.com/(slink|redir)|vk\.com/away|facebook\.com/l\.php)'
    - '^https?://([a-z.]+\.doubleclick\.net|www\.googleadservices\.com)/.*adurl=|\.cdn\.ampproject\.org/c/'
  when: >
    not header:sender_is_brand and not formatting:link_to_sender and not
    formatting:attached_calendar
  hit: https://www.google.com/amp/s/other.example
  miss: https://www.google.com/maps/place/Example

LINK_HOST_DISGUISED:
  points: 2.0
  description: A link's host is hidden behind a user name, escapes or a single number
  url:
    - '^https?://([^/?#@:]+\.[^/?#@:]+|\d+)@[^/?#]+/'
    - '^https?://[^/?#]*%[46][0-9a-f]'
    - '^https?://([^/?#]*@)?(\d{8,10}|0x[0-9a-f]+|0\d+\.\d[0-9.]+)([:/]|$)'
  hit: ['https://bank.example@other.example/', 'http://185999660/']
  miss: ['https://example.com/@ann', 'https://example.com/%41']

LINK_INTO_HACKED_SITE:
  points: 1.3
  description: Links to a page in the innards of another's WordPress site
  url: '/(wp-(admin|includes)|wp-content/(plugins|themes|languages|upgrade)|\.well-known)/[^?#]*(/|\.php|\.html?)($|[?#])'
  when: not formatting:link_to_sender
  hit: https://other.example/wp-includes/css/bank/index.php
  miss: https://other.example/wp-content/uploads/logo.png

LINK_PREFILLS_LOGIN:
  points: 1.8
  description: A link to a stranger's site carries the recipient's address after the #
  when: formatting:link_fragment_has_recipient and not formatting:link_to_sender
  hit: [{url: 'https://other.example/a#reader@example.net'}]
  miss: [{url: 'https://other.example/leave?who=reader@example.net'}]

LINK_TAKES_YOUR_ADDRESS:
  points: 1.2
  description: A brief notice hands the recipient's address to a stranger's site, and not to unsubscribe
  when: >
    formatting:link_has_recipient and formatting:links_all_elsewhere and __UNKNOWN_SENDER
    and not __BULK and not __OFFERS_OPT_OUT and not body:long and not LINK_PREFILLS_LOGIN
  hit: [{url: 'https://other.example/a?u=reader@example.net'}]
  miss: [{body: Unsubscribe, url: 'https://other.example/a?u=reader@example.net'}]

LINK_TO_PROGRAM:
  points: 1.0
  description: Links to a program or script for Windows
  url: '^https?://[^/]+/[^?#]*\.(exe|scr|msi|vbs|hta|lnk|bat|pif)($|\?)'
  when: not formatting:link_to_sender
  hit: https://other.example/invoice.exe
  miss: https://other.example/invoice.pdf

__LINK_TO_FORM:
  url: '^https?://(forms\.gle|docs\.google\.com/(forms|drawings|presentation)|forms\.office\.com|[a-z.]*(jotform|typeform|wufoo|formstack)\.com|tally\.so)/'

__BUTTON_MAILS_FREE_MAILBOX:
  url: '^mailto:[^?]+@(gmail|hotmail|outlook|yahoo)\.[a-z.]+\?.*subject='

IMAGE_BORROWED:
  points: 0.8
  description: Shows pictures from a brand's site or a public picture host, not the sender's own
  when: (formatting:borrowed_image or __IMAGE_ON_PUBLIC_HOST)
  hit: [{html: '<img src="https://i.imgur.com/example.png">'}]
  miss: [{html: '<img src="https://example.org/logo.png">'}]

__IMAGE_ON_PUBLIC_HOST:
  url: '^https?://(i\.imgur\.com|i\.ibb\.co|i\.postimg\.cc|i\.gyazo\.com|(www\.)?zupimages\.net|upload\.wikimedia\.org|encrypted-tbn\d\.gstatic\.com|logo\.clearbit\.com|pbs\.twimg\.com/media|[a-z.]*(seeklogo|freebiesupply|1000logos|logodownload|logos-world)\.[a-z]+)/'
