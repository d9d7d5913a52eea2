# What opened files do. Their text and links go through all the other rules, as the body's do.

ATTACH_UNREAD:
  points: 0.01
  description: An attachment could not be read in full
  feature: formatting:file_unread
  hit: [formatting:file_unread]
  miss: [formatting:file_form]

ATTACH_SVG_SCRIPT:
  points: 1.7
  description: An SVG picture has a script
  when: formatting:file_svg_script and not __CONVERSATION and not __INTERNAL
  hit: [{signs: ['formatting:file_svg_script']}]
  miss: [{attachment: logo.svg}]

ATTACH_SVG_IS_BAIT:
  points: 1.7
  description: An SVG file has a script and no text, or is a button that leads to another's site
  when: >
    __UNKNOWN_SENDER and not __CONVERSATION and ((ATTACH_SVG_SCRIPT and not formatting:file_text) or
    (formatting:attached_svg and formatting:file_text and formatting:links_all_elsewhere and
    body:short))
  hit: [{signs: ['formatting:file_svg_script']}]
  miss: [{signs: ['formatting:file_svg_script', 'formatting:file_text']}]

ATTACH_REDIRECTS:
  points: 3.3
  description: An attached page shows next to nothing, and sends the browser to a site
  feature: formatting:file_redirect
  hit: [formatting:file_redirect]
  miss: [formatting:file_script]

ATTACH_HIDDEN_CODE:
  points: 3.3
  description: An attached page has a script that hides what it shows, saves or leads to
  feature: formatting:file_hidden_code
  hit: [formatting:file_hidden_code]
  miss: [formatting:file_script]

# Banks' and doctors' encrypted mail is such a page too, but it leads to their own site.
ATTACH_ASKS_PASSWORD:
  points: 3.3
  description: An attached page asks for a password
  when: formatting:file_password_form and not __WELL_KEPT and __UNKNOWN_SENDER
  hit: [{signs: ['formatting:file_password_form']}]
  miss: [{signs: ['formatting:file_form']}]

ATTACH_FORM_WITH_LURE:
  points: 1.0
  description: A lure with an attached form to fill in
  when: formatting:file_form and __PHISHING_LURE and not __WELL_KEPT and __UNKNOWN_SENDER
  hit: [{body: Verify your account, signs: ['formatting:file_form']}]
  miss: [{signs: ['formatting:file_form']}]

# A page under another name, which ATTACH_WEB_PAGE does not see.
ATTACH_UNNAMED_PAGE:
  points: 1.8
  description: A file that is not named as a web page acts as a deceitful one
  when: (ATTACH_REDIRECTS or ATTACH_HIDDEN_CODE or ATTACH_ASKS_PASSWORD) and not ATTACH_WEB_PAGE
  hit: [{attachment: scan.dat, signs: ['formatting:file_redirect']}]
  miss: [{attachment: scan.html, signs: ['formatting:file_redirect']}]

# Honest forms check their fields with scripts.
ATTACH_PDF_SCRIPT:
  points: 0.5
  description: A PDF has a script
  feature: formatting:file_pdf_script
  hit: [formatting:file_pdf_script]
  miss: [formatting:file_form]

ATTACH_STARTS_PROGRAM:
  points: 2.5
  description: A document starts a program, or fetches a part of itself from a site as it opens
  feature: [formatting:file_launch, formatting:file_remote_content]
  hit: [formatting:file_launch, formatting:file_remote_content]
  miss: [formatting:file_form]

ATTACH_BEGS_FOR_MACROS:
  points: 3.5
  description: A document with macros tells the reader to switch them on
  body:
    - '\b(click|press)\b.{0,40}\benable (content|editing|macros?)|\b(protected|encrypted|(earlier|older|previous) version)\b.{0,200}\benable (content|editing|macros?)'
    - '(inhalt|bearbeitung) aktivieren|activer (le contenu|la modification)|habilitar (contenido|edición|conteúdo)|abilita (contenuto|modifica)|コンテンツの有効化|включить содержимое'
  when: (formatting:file_macro or ATTACH_STARTS_PROGRAM) and __UNKNOWN_SENDER and not __CONVERSATION
  hit: [{body: This document is protected. Click Enable Content, signs: ['formatting:file_macro']}]
  miss: [{body: The budget is attached, signs: ['formatting:file_macro']}]

ATTACH_LOCKED_WITH_KEY:
  points: 1.5
  description: A locked document comes with its password, so the lock only keeps scanners out
  when: >
    formatting:file_encrypted and __GIVES_PASSWORD and not ZIP_LOCKED_WITH_KEY and not __WELL_KEPT
    and __UNKNOWN_SENDER and not __CONVERSATION
  hit: [{body: 'Password: 1234', signs: ['formatting:file_encrypted']}]
  miss: [{body: I will ring you with the key, signs: ['formatting:file_encrypted']}]

# The words are in the picture, so the name and the subject are all that there is to go by.
PICTURE_AS_NOTICE:
  points: 2.0
  description: A warning, or a brand's notice, that is only a picture and not from the sender's site
  when: >
    IMAGE_ONLY and (__PHISHING_LURE or __BORROWS_BRAND) and (IMAGE_BORROWED or
    formatting:links_all_elsewhere) and __UNKNOWN_SENDER and not __BULK and not __PASSED_ON
  hit:
    - subject: Verify your account
      html: '<a href="https://other.example/"><img src="https://other.example/a.png"></a>'
  miss:
    - subject: Verify your account
      html: '<a href="https://example.org/"><img src="https://example.org/a.png"></a>'

QR_CODE_LINK:
  points: 0.01
  description: A QR code holds a link
  feature: formatting:qr_link
  hit: [formatting:qr_link]
  miss: [formatting:file_qr_code]

# A phone has no mail filter, shows little of an address, and is often the reader's own.
__ACCOUNT_BUSINESS:
  body:
    - '\b(authenticat(or|ion)|mfa|2fa|(two|multi|2).?(factor|step)|your password (is|will|has|expires)|passwords? (expir\w+|reset|update)|mailbox|voice ?(mail|message)|payroll|salary|compensation|remuneration|handbook|docusign|e.?signature|(review|read|view) and sign|(shared|secured?|encrypted|pending) (document|file|message)s?|(verify|update|confirm|secure) your (account|identity|e-?mail))\b'
    - 'authentifi(zierung|cation)|autentica[cçz]|passwort|kennwort|mot de passe|contraseña|\bsenha\b|wachtwoord|postfach|phototan|pushtan|補貼|补贴|薪资|邮箱|密码|パスワード|認証|парол'
  when: not __TICKET or __PHISHING_LURE

__TICKET:
  body: '\b(e-?ticket|your tickets?|boarding|entrance|admission|admit|at the (door|gate)|check.?in|wi-?fi|wlan|eintritt\w*|fahrkarte|billets?|bigliett[oi])\b'

QR_CODE_FOR_ACCOUNT:
  points: 3.0
  description: A notice about an account, pay or a document, with a QR code that leads to another's site
  when: >
    formatting:qr_link_elsewhere and (__PHISHING_LURE or LURE_STAFF_NOTICE or (__ACCOUNT_BUSINESS
    and not body:long and (__ASKS_TO_SCAN or FROM_NAME_ONLY_ROLES))) and __UNKNOWN_SENDER and not
    __CONVERSATION
  hit: [{body: Scan this to keep your mailbox, signs: ['formatting:qr_link', 'formatting:qr_link_elsewhere']}]
  miss: [{body: Scan this at the door, signs: ['formatting:qr_link', 'formatting:qr_link_elsewhere']}]

__ASKS_TO_SCAN:
  body: '\b(scan|qr|bar ?code|camera)|escane|scansion|二维码|扫码|コード|сканир'

QR_CODE_INSTEAD_OF_LINK:
  points: 1.8
  description: That notice speaks for a department or about pay, and the code is its only link
  when: >
    QR_CODE_FOR_ACCOUNT and formatting:link_one_site and __ASKS_TO_SCAN and not __BULK and
    (LURE_STAFF_NOTICE or FROM_NAME_ONLY_ROLES or __BORROWS_BRAND)
  hit:
    - from: IT Helpdesk <a@example.org>
      body: Scan this to keep your mailbox
      signs: ['formatting:qr_link_elsewhere', 'formatting:link_one_site']
  miss: [{body: Scan this to keep your mailbox, signs: ['formatting:qr_link_elsewhere']}]

# A firm shows a code for setting up an authenticator after the login, and it holds no web link.
QR_CODE_UNDER_THREAT:
  points: 2.2
  description: A QR code with a link must be scanned, or access to an account will end
  body:
    - '\b(expir(e[sd]?|ing|ation|y)|deactivat|suspen[ds]|disabled|locked out|re.?(enrol|authenticat|activat|validat)|interruption|(keep|lose|losing|retain|regain|restore|maintain) (your )?access|within (24|48|72) hours)'
    - 'läuft .{0,30}\bab\b|gesperrt|\bexpir[aeé]|suspendu|bloquead|\bscade|verloopt|过期|失效|有効期限|истека'
  when: >
    formatting:qr_link and __ACCOUNT_BUSINESS and __ASKS_TO_SCAN and not body:long and
    __UNKNOWN_SENDER and not __CONVERSATION and not __BULK and (formatting:qr_link_elsewhere or
    formatting:qr_link_has_recipient or FROM_NAME_ONLY_ROLES or __BORROWS_BRAND)
  hit: [{body: Your password expires. Scan this, signs: ['formatting:qr_link', 'formatting:qr_link_elsewhere']}]
  miss: [{body: Your voucher expires in May. Scan this, signs: ['formatting:qr_link', 'formatting:qr_link_elsewhere']}]

QR_CODE_KNOWS_YOU:
  points: 2.5
  description: A QR code's link carries the reader's address, with which a false login page greets them
  when: >
    formatting:qr_link_has_recipient and __UNKNOWN_SENDER and (__ACCOUNT_BUSINESS or
    __PHISHING_LURE or formatting:link_fragment_has_recipient)
  hit: [{body: Your payroll notice, signs: ['formatting:qr_link_has_recipient']}]
  miss: [{body: Your ticket, signs: ['formatting:qr_link_has_recipient']}]

QR_CODE_TO_THROWAWAY:
  points: 2.0
  description: A QR code leads to an address that costs nothing to abandon, or that imitates a brand
  when: formatting:qr_link_doubtful and __UNKNOWN_SENDER
  hit: [{signs: ['formatting:qr_link_doubtful']}]
  miss: [{signs: ['formatting:qr_link']}]

# A true invoice asks to be paid. A false one says that the money has gone, so that the reader rings.
__SAYS_HOW_TO_PAY:
  body: '\b(iban|sort code|(bank|wire) transfers?|we accept|pay (by|online|via|with|to)|payment (is due|terms|options)|payable (to|within)|remit to|overdue|überweis\w+|virement|transferencia|bonifico)\b'

__DISOWNS_CHARGE:
  body: '\b(did ?n.{1,3}t|did not|not) (authori[sz]e|make|made|recogni[sz]e|place|initiate)|\bunauthori[sz]ed|\brefund'

# Small firms and the self-employed send their invoices from a personal address.
__OWN_PAPERWORK:
  when: >
    formatting:file_names_sender or (formatting:file_text and not __DISOWNS_CHARGE and
    (__SAYS_HOW_TO_PAY or not (__RING_TO_CANCEL or header:name_unrelated)))

__PAPERWORK:
  body:
    - '\b(invoice|receipt|e-?ticket|boarding pass|booking (reference|number)|rechnung|facture|factura|fattura|factuur)\b'
    - '\b(zoom meeting|teams meeting|google meet|webex|agenda|rsvp|reschedule|webinar|appointment)\b'

__INVITATION:
  header: {subject: '^(updated )?(invitation|einladung|invitación|invito|convite|uitnodiging)\b'}

# A site whose ham has no invoices or tickets teaches its models that they are spam. If this holds of
# every file, the models judge the message without them.
__HONEST_FILE:
  when: >
    (text:honest or (__PAPERWORK and not text:spam_likely) or (__INVITATION and not text:spam)) and
    not (__PHISHING_LURE or __OFFER or ADVANCE_FEE_2 or __IMPERSONATES or __DISGUISED or __RISKY_FILE)
