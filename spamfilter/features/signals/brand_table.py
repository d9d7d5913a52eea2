"""Names that phishing borrows, and the domains that may use them.

A row is `names: domains`, each list separated by commas or spaces respectively.
- A name that starts with `?` is also an ordinary word or a person's name. It counts only when the
  rest of a display name is words such as "support".
- A domain without a dot stands for that label under any usual suffix (see hosts.py),
  so `amazon` covers amazon.com and amazon.co.jp. Every name, without spaces, is such a label too.
"""

TECHNOLOGY = """
microsoft, office 365, microsoft 365, onedrive, sharepoint, ?outlook, ?hotmail, ?windows, ?teams:
    microsoftonline office office365 sharepointonline windows azure xbox skype bing msn live
    windowsazure dynamics microsoftemail microsoftstore microsoftstoreemail
    microsoftrewards linkedin github
google, gmail, youtube, google drive: googlemail googlegroups withgoogle android nest goo.gl
?apple, icloud, itunes, apple id, apple pay: apple cdn-apple applecard me.com mac.com
amazon, ?prime, prime video, アマゾン:
    amazonaws aws amazonses audible media-amazon ssl-images-amazon
facebook, instagram, whatsapp, ?meta: facebookmail fb metamail fbcdn oculus
linkedin: licdn
netflix: nflxext
spotify: spotifymail scdn
?disney, disney plus: disneyonline go.com hulu
hulu: hulumail
tiktok: tiktokshop bytedance
?yahoo, ?aol: yahooinc yahoo-inc
?adobe: adobesign echosign adobesystems
docusign:
dropbox: dropboxmail hellosign
wetransfer: we.tl
?zoom: zoomgov
cpanel, roundcube, zimbra:
godaddy: secureserver
ionos: 1and1 1und1
?strato:
ovh, ovhcloud:
?aruba: arubanetworks
hostinger:
namecheap:
sendgrid, twilio:
mailchimp: intuit
openai, chatgpt:
?norton, lifelock, norton lifelock: symantec gendigital
mcafee:
avast:
kaspersky:
bitdefender:
totalav:
geek squad, best buy: emailinfo-bestbuy
nintendo, 任天堂:
playstation: sony
?slack:
?telegram:
?twitter: x.com
plesk: webpros
trend micro:
webroot: opentext
hbo, hbo max: hbomax max.com
paramount plus: paramount cbs
siriusxm:
?steam: steampowered steamcommunity valvesoftware
"""

MONEY = """
paypal, venmo: paypalobjects paypal-communication paypalcorp paypalcredit xoom
?stripe:
zelle: zellepay
cash app: square squareup cash.app
quickbooks, intuit, turbotax:
?visa:
mastercard:
american express, amex: aexp
?chase, jpmorgan: jpmchase
wells fargo: wf.com wellsfargoemail
bank of america: bofa ml.com
citibank, ?citi: citigroup citicards
capital one: capitaloneshopping
navy federal:
usaa:
truist:
us bank:
pnc:
td bank: td.com
charles schwab, ?schwab:
?fidelity:
interactive brokers: ibkr
robinhood:
western union:
moneygram:
revolut:
klarna:
hsbc:
barclays, barclaycard: barclaycardus
lloyds, lloyds bank:
natwest:
santander: santanderbank gruposantander bancosantander
rbc, royal bank of canada: rbcroyalbank
scotiabank:
desjardins:
interac:
commbank, commonwealth bank: cba
westpac:
sparkasse, spushtan: s-abmil
volksbank, raiffeisen, raiffeisenbank: vr.de
commerzbank, comdirect:
deutsche bank, postbank: db.com
dkb:
n26:
targobank:
?ing: ing-diba ingdirect
rabobank:
abn amro:
bunq:
international card services, ?ics: icscards
belfius:
kbc:
itsme:
bnp paribas: bnpparibasfortis
credit agricole:
societe generale: socgen sg.fr
banque postale, la banque postale:
credit mutuel:
caisse d epargne: caisse-epargne
boursorama, boursobank:
bbva:
caixabank, ?caixa: lacaixa cgd caixa.gov.br
sabadell: bancsabadell bancosabadell
intesa sanpaolo:
unicredit:
nexi:
bradesco, livelo: pontoslivelo
itau: itau-unibanco
banco do brasil: bb.com.br
nubank:
sicoob, sicredi:
mercado pago, mercado livre, mercado libre:
serasa: serasaexperian
millennium bcp:
mbank:
pko, pko bp, ipko:
nordea:
swedbank:
handelsbanken:
danske bank:
dnb:
bankid, mitid, nemid:
vipps, mobilepay:
ubs:
postfinance:
twint:
?dbs, posb:
ocbc:
uob: uobgroup
sberbank, сбербанк: sber
smbc, 三井住友: vpass smbc-card
mufg, 三菱ufj:
jcb:
rakuten, 楽天: rakuten-card rakuten-bank rakuten-sec
paypay: paypay-card paypay-bank
alipay, 支付宝:
coinbase:
binance:
?kraken:
metamask: consensys
?ledger, ledger live:
trezor: satoshilabs
trust wallet:
?exodus:
?blockchain:
opensea:
pancakeswap:
walletconnect: reown
electrum:
?stellar:
?ripple:
kucoin:
bybit:
bitvavo:
bitpanda:
uniswap:
crypto com: crypto.com
?gemini:
bitget:
okx:
?phantom:
?tether:
ethereum:
?solana:
?wise: transferwise
?discover:
?nationwide:
?halifax:
monzo:
cibc:
bmo:
anz:
nab:
absa:
fnb:
nedbank:
standard bank:
fifth third: 53.com
citizens bank:
regions bank: regions
huntington bank: huntington
keybank: key.com
experian:
equifax:
consorsbank:
hypovereinsbank: unicredit
sparda, sparda bank:
easybank, bawag:
argenta:
sns bank, asn bank, regiobank: sns
knab:
bankinter:
ibercaja:
abanca:
novobanco:
banco inter: inter.co
c6 bank:
picpay:
pagbank, pagseguro:
banca mediolanum: mediolanum
banque populaire:
lcl:
メルカリ, mercari:
イオンカード, イオン銀行: aeon aeonbank
セゾンカード: saisoncard
エポスカード: eposcard
オリコ: orico
みずほ: mizuhobank mizuho-sc
りそな: resonabank resona-gr
ゆうちょ, 日本郵便: japanpost
sbi証券: sbisec
野村證券: nomura
マネックス証券: monex
"""

DELIVERY = """
dhl, mydhl: dpdhl deutschepost dhlecommerce dhlparcel
fedex:
?ups: upsemail
usps, postal service:
dpd: dpdlocal dpdgroup
gls: gls-group gls-pakete gls-italy gls-spain gls-poland
evri, ?hermes: myhermes hermesworld
royal mail, parcelforce:
canada post, postes canada: canadapost-postescanada
australia post, auspost:
singapore post, singpost:
deutsche post: dhl
swiss post, die post: post.ch post.at
la poste, colissimo, chronopost:
mondial relay:
postnl:
bpost:
postnord:
?posten, ?posti: bring
correos: correosexpress
correios:
?ctt: cttexpresso
poste italiane, postepay: poste
?brt, bartolini:
inpost:
poczta polska:
aramex:
maersk:
sf express, 顺丰:
ヤマト運輸, kuronekoyamato:
佐川急便, sagawa: sagawa-exp
"""

SHOPS_AND_CARRIERS = """
ebay:
walmart, sams club, sam s club:
costco:
home depot:
lowes, lowe s:
?target:
kohls, kohl s:
cvs: cvshealth
walgreens:
kroger:
ace hardware:
harbor freight:
tractor supply:
?aaa: aaa-calif acg
aarp:
ray ban: luxottica essilorluxottica
marriott: email-marriott marriott-email
airbnb:
booking com: booking
ikea:
lidl:
aldi: aldi-sued aldi-nord
edeka:
rewe:
mediamarkt:
decathlon:
carrefour:
leroy merlin:
tesco:
temu: temuemail
shein: sheinemail
aliexpress, alibaba:
?allegro: allegromail
adac:
at t, ?att: att-mail
verizon: verizonwireless vzw
xfinity, comcast:
t mobile, telekom: t-online
vodafone:
?orange:
sfr:
swisscom:
?sbb, sbb cff, swisspass: cff ffs
?naver, 네이버: navercorp
kpn:
ziggo:
telstra:
singtel:
e zpass, ezpass, sunpass, fastrak: e-zpassny ezpassnj bayareafastrak
blue cross, blue shield, bluecross, blueshield: bcbs anthem
united healthcare: uhc
uber, uber eats:
deliveroo:
doordash:
starbucks:
mcdonalds, mcdonald s:
coca cola:
oral b: pg.com
?hilton:
delta air lines, delta airlines: delta
southwest airlines: southwest
american airlines: aa.com
lufthansa: miles-and-more
ryanair:
deutsche bahn: bahn
sncf: sncf-connect
state farm:
omaha steaks:
dicks sporting goods, dick s sporting goods: dcsg
macys, macy s:
?shell:
kaufland:
rossmann:
?otto:
?bol, bol com: bol
coolblue:
albert heijn: ah.nl
anwb:
auchan:
leclerc, e leclerc:
fnac, darty:
el corte ingles:
mercadona:
esselunga:
conad:
sephora:
argos:
asda:
currys:
woolworths:
bunnings:
techniker krankenkasse: tk.de
aok:
barmer:
edf:
engie:
enel:
endesa:
iberdrola:
bouygues telecom:
proximus:
telenet:
telenor:
telia:
movistar:
virgin media:
?spectrum: charter.com
vinted:
えきねっと: eki-net
anaマイレージ, 全日空: ana
?jal, 日本航空:
etc利用照会: etc-meisai
東京電力: tepco
ドコモ, docomo: nttdocomo
"""

# Any government domain may use these as well.
AUTHORITIES = """
internal revenue service, ?irs:
social security administration, ?ssa:
federal bureau of investigation, ?fbi:
interpol, europol:
united nations: un.org
international monetary fund, ?imf:
world bank:
hmrc, hm revenue, dvla:
tv licensing:
canada revenue agency: canada.ca
mygov, australian taxation office:
singpass, ?iras:
finanzamt, ?elster, bundeszentralamt: bzst
belastingdienst, digid, mijnoverheid, mijn overheid, cjib: overheid
ameli, assurance maladie, carte vitale:
dgfip, impots gouv, antai:
agencia tributaria, ?dgt:
agenzia delle entrate, agenzia entrate, inps:
receita federal, detran:
autoridade tributaria:
skatteverket, skatteetaten, skattestyrelsen: skat
госуслуги, gosuslugi:
国税庁, e tax: nta
"""

# What a company's own mail adds to its name: English, then other languages without accents.
ROLE_WORDS = """
access account accounts admin administrator alert alerts and app assistance at backup backups bank
banking benefits bill billing business card cards care center centre client cloud club co com
confirmation corp customer customers data de delivery department dept desk do document documents
drive e email exclusive express for free from gift giveaway global group help helpdesk id inc info
international invoice it llc login loyalty ltd mail mailbox mailer manager member members
membership message my net no noreply not notice notices notification notifications offer offers
office official online order orders package parcel partner pay payment payments plus points portal
premium prize program promo promotion protection receipt refund renewal reply reward rewards safety
secure security server service services shipment shipping shop sign signature solutions special
storage store subscription subscriptions support survey system team tech the tracking update
updates us usa user verification verify via wallet web webmail webmaster winner winners your

abteilung adm administrador ag angebot assistenza atencion atendimento aviso banco belohnung
beloning bezorging cadeau cartoes cliente clientes clienti clients colis compte consegna
deutschland entrega envio equipe financeiro gewinner gewinnspiel gmbh klantenservice klienta
konto kundenabteilung kundendienst kundenservice kundeservice kundtjanst lieferung livraison
nederland obsluga pacco paket pakket paquete pontos premio securite seguridad servicio
servizio sicherheit sicurezza sondage soporte spedizione suivi suporte umfrage versand
winnaar zustellung 管理员 系统管理员 邮箱管理员
"""
