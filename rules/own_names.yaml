# Mail from outside that uses the site's own names. No sign flags alone, since people and firms have
# namesakes. Each flags beside a second sign, or beside a request for money or a login.

# The requests.

__WANTS_PAYMENT:
  body:
    - '\b(wire|transfer|remit|(please|you|you to|kindly) (pay|send)|(need|have) to (pay|send))\b.{0,25}([$€£] ?\d|\d ?(k|usd|eur|gbp|dollars|euros|pounds)\b|\b(funds|money|the (amount|balance|sum))\b)|\b(make|process|arrange|initiate|release|handle|send|need|set up|authori[sz]e)\b.{0,30}\b(payment|wire|transfer|remittance)s?\b|\b(pay|settle)\b.{0,25}\b(invoice|supplier|vendor|bill)|\b(payment|transfer)\b.{0,20}\b(made|sent|processed|go out) (today|to a)'
    - 'überweis(en|e|t)\b|(überweisung|zahlung) .{0,40}(ausführ|veranlass|tätig|durchführ|vornehm|anweis)|rechnung .{0,30}(bezahl|begleich)'
    - '(effectue[rz]|faire|faites|fais|procéde[rz]|exécute[rz]|lance[rz]).{0,25}(virement|paiement)|(régle[rz]|paye[rz]) .{0,15}facture'
    - '(hacer|haga|hagas|haz|reali[cz]\w+|efect[uú]\w+|fazer|faça|faz|efetu\w+).{0,25}(transfer[eê]ncia|pago|pagamento|pix)\b|pag(ar|ue|ues|a|are) .{0,15}(factura|fatura|fattura|boleto)'
    - '(fare|fai|effettu\w+|esegu\w+|dispo\w+).{0,25}(bonifico|pagamento)|(betaling|overboeking|overschrijving) .{0,30}(doen|uitvoeren)|over te maken|overmaken|(wykona|zrób|zrobi|zleć)\S* .{0,20}przelew|(göra|gør|gjøre|foretage) .{0,20}(betalning|betaling|överföring|overførsel)'
    - 'переве(ди|сти)\S* .{0,30}(деньги|средства|сумму|руб)|оплати(те|ть)? |(havale|ödeme\S*) yap|振込|振り込|送金|转账|轉帳|汇款|匯款|송금'

__WANTS_CARDS_OR_NEW_ACCOUNT:
  body:
    - '\b(buy|get|purchase|pick up|grab)\b.{0,40}\b(gift ?cards|itunes|steam cards?|vouchers)\b.{0,200}\b(codes?|reimburse|for me|pay you back)\b|\b(new|updated|different|changed) (bank|banking) (account|details|information)|\b(changed|switched) (my |our )?banks?\b|\b(salary|paycheck|wages)\b.{0,40}\b(new|different|another) account'
    - '(gehalt|lohn).{0,50}neue\S* konto|bankverbindung .{0,20}geändert|nouveau (rib|compte bancaire)|nouvelles coordonnées bancaires|nueva cuenta bancaria|nova conta bancária|nuovo iban|nieuwe bankrekening|now(y|e) (numer )?kont[ao] bankow|новые (банковские )?реквизиты|口座.{0,6}変更|(账户|账号)变更'

__TALKS_OF_MONEY:
  body:
    - '\b(wire|ach|iban|swift|payments?|remit\w*|payroll|pay ?(check|run|slip)|my (pay|salary|wages)|direct deposit|gift ?cards?|vouchers|bank(ing)? (account|details|transfer|partner|information)|beneficiary|settlement|(unpaid|overdue|outstanding) (bill|invoice)s?)\b|[$€£] ?\d+[,.]\d{3}|\d[,. ]\d{3} ?(€|eur|usd|gbp)'
    - 'überweisung|zahlung|gehalt|kontostand|geschenkkarte|gutschein|virement|paiement|coupons|cartes? cadeaux?|transfer[eê]ncia|\bpagos?\b|nómina|tarjetas? (de )?regalo|bonifico|pagamento|stipendio|betaling|cadeaukaart|salaris|przelew|\bsaldo\b|betalning|перевод|плат[её]ж|оплат|支払|ギフトカード|残高|付款|余额|결제'

__HURRY_OR_SECRECY:
  body:
    - '\b(urgent(ly)?|asap|immediately|right away|today|this (morning|afternoon)|same.day|between us|discreet(ly)?|keep (this|it) (quiet|confidential)|in a meeting|tied up|take calls|no calls|at your desk)\b|\b(don.t|do not) (discuss|mention|tell)|discrétion|confidencial|riservat|spoed|natychmiast|急ぎ|马上|dringend|sofort|noch heute|heute noch|vertraulich behand|aujourd.hui|immédiatement|urgente|\bhoy\b|\bhoje\b|\boggi\b|vandaag|piln[aeiy]|dzisiaj|\bi ?dag\b|срочно|сегодня|\bacil\b|至急|本日中|紧急|今天|긴급'

__WANTS_LOGIN:
  body:
    - '\b(sign|log) ?(in|on)\b[^.?!]{0,60}\b(your (\w+ )?(password|credentials|account)|to (keep|verify|confirm|avoid|restore|view|review|continue|read|open|see|access|release|update)|here|below|at https?)|\b(enter|confirm|verify|validate|re-?enter) your (\w+ )?(password|credentials|login|sign-in)'
    - '(melden sie sich|melde dich) .{0,60}\ban\b|(passwort|kennwort|zugangsdaten) .{0,30}(bestätig|eingeben)|bestätigen sie ihr (passwort|kennwort)|connecte[z]?-(vous|toi)|(confirme[rz]|saisi\w+) .{0,10}(mot de passe|identifiants)|inici[ea] sesión|confirm\w+ .{0,10}(contraseña|senha)|faça login|acced(i|ere) (con|per|al)|conferma\w* .{0,10}password|log in (met|om)|bevestig .{0,10}wachtwoord|zaloguj się|войдите в|подтвердите пароль|ログインして|请登录|로그인하'

__WANTS_SECRET:
  body: '\b(send|give|tell|text|forward) me (your|the) (\w+ )?(password|credentials|login|(verification|security|one.time) code)|\breply with your (\w+ )?(password|credentials|login)'

# What only a workplace asks of its people.
__WANTS_WORK_LOGIN:
  when: LURE_MAILBOX or LURE_PASSWORD_EXPIRES

__PLAIN_FRAUD_REQUEST:
  when: >
    __WANTS_CARDS_OR_NEW_ACCOUNT or LURE_GIFT_CARDS or LURE_NEW_BANK_DETAILS or __WANTS_SECRET or
    (__WANTS_PAYMENT and __HURRY_OR_SECRECY and not body:long and not __BULK) or (__WANTS_WORK_LOGIN
    and not formatting:link_none)

__ANY_REQUEST:
  when: >
    __PLAIN_FRAUD_REQUEST or __WANTS_PAYMENT or LURE_QUIET_FAVOUR or ((__WANTS_LOGIN or
    __PHISHING_LURE or __CLICK_TO_SIGN_IN) and not formatting:link_none) or (text:spam and
    (text:unsolicited or not formatting:link_none)) or (__TALKS_OF_MONEY and not body:long and not
    text:honest and (__HURRY_OR_SECRECY or text:spam_likely))

# What an honest firm of a like name would not ask: it sends invoices and password resets too.
__DOUBTFUL_REQUEST:
  when: >
    (__PLAIN_FRAUD_REQUEST or ((__TALKS_OF_MONEY or __WANTS_PAYMENT) and text:unsolicited and
    text:spam) or ((__PHISHING_LURE or __WANTS_LOGIN) and text:spam and not formatting:link_none))
    and not __OWN_NEWSLETTER and not (text:honest and formatting:link_to_sender)

# Takes mail that fails DMARC after a list or forwarder over the threshold.
__TIPS_DMARC:
  when: >
    route:forwarded and (((__PHISHING_LURE or __OFFER) and not (text:honest and
    formatting:link_to_sender)) or __DOUBTFUL_REQUEST or (text:unsolicited and text:spam)) and not
    __ANSWER

# The signs.

FROM_PROTECTED_NAME:
  points: 1.0
  description: The name of one of your people, with an address that is not theirs
  when: own:name and not sender:correspondent
  fixed: true
  hit: [{signs: ['own:name']}]
  miss: [{signs: ['own:name', 'sender:correspondent']}, {signs: ['own:name_via_service']}]

OWN_DOMAIN_LOOKALIKE:
  points: 1.5
  description: The sender, the reply address or a link passes for one of your domains
  when: >
    (own:from_lookalike or own:reply_to_lookalike or own:link_lookalike) and not
    sender:correspondent and not FROM_LOOKS_LIKE_YOUR_DOMAIN
  fixed: true
  hit: [{signs: ['own:reply_to_lookalike']}]
  miss: [{signs: ['own:from_variant']}]

FROM_NAME_BRAND_DOMAIN:
  points: 1.0
  description: The sender's name is a brand's domain, but the address is not theirs
  when: >
    header:name_has_brand_domain and not FROM_POSES_AS_BRAND and not __INTERNAL and not __BOUNCE and
    not __REWRITTEN_BY_LIST
  hit: [{from: '"A letter from chase.com" <desk@example.org>'}]
  miss: [{from: '"chase.com" <desk@chase.com>'}]

__LOOKALIKE_ADDRESS:
  feature: [own:from_lookalike, own:reply_to_lookalike]

__VARIANT_DOMAIN:
  feature: [own:from_variant, own:reply_to_variant, own:link_variant]

# A web form of the site's own shows its visitor's address, and sends replies there.
__ADDRESS_AS_NAME:
  when: >
    (own:address_as_name or (FROM_NAME_OTHER_ADDRESS and not header:sender_in_recipient_domain and
    not header:reply_to_other_domain and not header:sender_is_brand)) and not __LIST_POST

__OTHER_DECEIT:
  when: __DISGUISED or __FORGED_HEADERS or __RISKY_FILE or FROM_DISPOSABLE_DOMAIN or FROM_RANDOM_DOMAIN

# Whoever mistypes our domain gets a bounce from its look-alike, with their own words in it.
__RETURNED_TO_US:
  when: __RETURNED_MAIL and not (own:name or own:link_lookalike or formatting:html_only)

# Together.

IMPOSTOR_REQUEST:
  points: 6.5
  description: Asks for money or a login under a name or domain that passes for yours or a brand's
  when: >
    (own:name or __LOOKALIKE_ADDRESS or own:link_lookalike or own:address_as_name or
    FROM_NAME_BRAND_DOMAIN) and __ANY_REQUEST and not sender:correspondent and not __RETURNED_TO_US
  fixed: true
  hit: [{signs: ['own:name'], body: Can you make a payment to a supplier?}]
  miss: [{signs: ['own:name'], body: Shall we have lunch?}]

# These two are not fixed, so that a lure which is only quoted is excused.
IMPOSTOR_LIKELY:
  points: 4.0
  description: Uses a name or domain that resembles yours, beside a doubtful request
  when: >
    (__VARIANT_DOMAIN or __ADDRESS_AS_NAME or (own:domain_as_name and not
    header:reply_to_other_domain) or (own:name_via_service and __PLAIN_FRAUD_REQUEST and not
    header:sender_is_brand)) and __DOUBTFUL_REQUEST and not (__INTERNAL or __LIST_POST or __RETURNED_MAIL
    or sender:correspondent or IMPOSTOR_REQUEST)
  hit: &hurried [{signs: ['own:from_variant'], body: Bitte überweisen Sie den Betrag noch heute.}]
  miss: &invoice [{signs: ['own:from_variant'], body: Please pay the invoice within 30 days.}]

REQUEST_BY_NAMESAKE:
  points: 2.5
  description: Asks for money or a login as an honest firm of a like name would not
  when: __DOUBTFUL_REQUEST and IMPOSTOR_LIKELY
  hit: *hurried
  miss: *invoice

IMPOSTOR_TWO_SIGNS:
  points: 5.0
  description: Passes for one of your people or domains, and shows a second sign of deceit
  when: >
    (own:name or __LOOKALIKE_ADDRESS or own:link_lookalike or own:address_as_name) and at least 2 of
    (own:name, own:from_lookalike or (own:name and own:from_variant and not sender:authenticated),
    own:reply_to_lookalike, own:link_lookalike, own:address_as_name or own:domain_as_name,
    __OTHER_DECEIT, own:reply_to_lookalike and FROM_YOUR_DOMAIN_OUTSIDE, FREEMAIL_REPLYTO or
    FREEMAIL_FORGED_REPLYTO) and not sender:correspondent and not __RETURNED_TO_US and not
    IMPOSTOR_REQUEST
  fixed: true
  hit: [{signs: ['own:name', 'own:from_lookalike']}]
  miss: [{signs: ['own:name']}, {signs: ['own:from_variant', 'own:link_variant']}]
